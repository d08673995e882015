"""t-SNE of GloVe's commonest words, beside openTSNE's defaults."""

import numpy as np

import embedding_explorer as ee
from embedding_explorer.analysis.distortion import kept_by_word
from embedding_explorer.core.arrays import unit_rows
from embedding_explorer.core.threads import cores

from shared import glove, timed, versus


def beside_opentsne(count):
    from openTSNE import TSNE

    vectors, rows = glove(), np.arange(count)
    ee.layout(vectors, top=100)  # compiles the kernels
    ours = timed(lambda: ee.layout(vectors, top=count), 3)
    theirs = timed(
        lambda: np.array(TSNE(n_jobs=cores(), random_state=1).fit(unit_rows(vectors.matrix[:count])))
    )
    kept = [
        kept_by_word(vectors, ee.Layout(rows, xy, "tsne"), rows, ee.Progress()).mean()
        for _, xy in (ours, theirs)
    ]
    return f"{versus(ours[0], theirs[0], 'openTSNE')}; neighbours kept {kept[0]:.3f} against {kept[1]:.3f}"


def tsne_10k():
    return beside_opentsne(10_000)


def tsne_50k():
    return beside_opentsne(50_000)


ROWS = [tsne_10k, tsne_50k]
