"""How much of the truth a map keeps: the share of each word's nearest neighbours that stay nearest."""

import numpy as np

from embedding_explorer.analysis.layout import Layout
from embedding_explorer.core.arrays import Floats, Ints, unit_rows
from embedding_explorer.core.progress import Progress
from embedding_explorer.vectors.word_vectors import WordVectors

NEIGHBOURS = 10
_EXACT_UP_TO = 12_000
_SAMPLE = 3000


def neighbours_kept(vectors: WordVectors, layout: Layout, progress: Progress | None = None) -> float:
    """The mean over all mapped words, or over an even sample of them on a large map."""
    count = len(layout.rows)
    points = (
        np.arange(count) if count <= _EXACT_UP_TO else np.linspace(0, count - 1, _SAMPLE).astype(np.int64)
    )
    return float(kept_by_word(vectors, layout, points, progress or Progress()).mean())


def kept_by_word(vectors: WordVectors, layout: Layout, points: Ints, progress: Progress) -> Floats:
    """The share of each point's ten nearest mapped words that are also its ten nearest on the map."""
    from scipy.spatial import KDTree

    from embedding_explorer.analysis.nearest import nearest, shared_share

    progress.stage("Measuring the map")
    k = min(NEIGHBOURS, len(layout.rows) - 1)
    if k < 1:
        return np.ones(len(points))
    units = unit_rows(vectors.matrix[layout.rows])
    true, _ = nearest(units[points], units, k, progress.report, points)
    _, drawn = KDTree(layout.xy, balanced_tree=False).query(layout.xy[points], k + 1)
    # Where points coincide, a word need not be first among its own neighbours.
    drawn[(drawn != points[:, None]).all(axis=1), -1] = -1
    return shared_share(true, drawn)
