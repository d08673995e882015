"""Error bars, the concordance and comparison."""

import numpy as np

import embedding_explorer as ee
from embedding_explorer.core.threads import cores, in_parallel
from embedding_explorer.text.resampling import Pool

from shared import SIMPLE_WIKI, scratch, timed, versus, wiki


def bootstrap():
    """Like ours, each of gensim's runs is one thread, with one on each core.

    It does enough of the twenty to fill the cores, and its time is scaled up. Writing its files is not timed.
    """
    from gensim.models import Word2Vec

    corpus, random = ee.sample_corpus(), np.random.default_rng(0)
    settings, pool = ee.Word2Vec().fitted(corpus), Pool.of(corpus)
    paths = [scratch() / f"resample-{run}.txt" for run in range(np.clip(cores(), 4, 20))]
    for path in paths:
        drawn = pool.corpus_of(random.integers(len(pool.sizes), size=len(pool.sizes)))
        passages = np.split(np.array(drawn.words, object)[drawn.tokens], drawn.passage_starts[1:-1])
        path.write_text("\n".join(map(" ".join, passages)), encoding="utf-8")
    same = {name: getattr(settings, name) for name in ("window", "min_count", "negative", "sample", "epochs")}

    def peer(path):
        Word2Vec(
            corpus_file=str(path),
            sg=1,
            vector_size=settings.dim,
            alpha=settings.learning_rate,
            workers=1,
            **same,
        )

    ee.train(ee.Corpus.from_texts(["a b c d"]), ee.Word2Vec(dim=settings.dim))
    return versus(
        timed(lambda: ee.check_stability(corpus, settings))[0],
        20 / len(paths) * timed(lambda: list(in_parallel(peer, paths)))[0],
        "gensim",
    )


def concordance():
    corpus = wiki().prepared()
    words = [corpus.words[rank] for rank in np.geomspace(1, len(corpus.words), 60).astype(int) - 1]
    times = [timed(lambda word=word: ee.concordance(corpus, word).lines(0, 100))[0] for word in words]
    return (
        f"the first 100 lines in {1000 * np.median(times):.0f} ms, "
        f"and {1000 * max(times):.0f} for the slowest of {len(words)} words"
    )


def comparison():
    """Random halves of the documents, and then the same with two words swapped in the second."""
    lines = []
    for corpus, swapped in (
        (ee.sample_corpus(), ("navy", "tariff")),
        (ee.read_corpus(SIMPLE_WIKI), ("river", "guitar")),
    ):
        texts = [corpus.source.text(at) for at in np.random.default_rng(1).permutation(len(corpus.source))]
        first, swap = ee.Corpus.from_texts(texts[::2]), ee.TextOptions(replacements=[swapped, swapped[::-1]])
        seconds, plain = timed(
            lambda first=first, texts=texts: ee.compare(first, ee.Corpus.from_texts(texts[1::2]))
        )
        ranking = [each.word for each in ee.compare(first, ee.Corpus.from_texts(texts[1::2], swap)).changes()]
        ranks = ", ".join(f"{word} {ranking.index(word) + 1}" for word in swapped)
        lines.append(
            f"\n  {corpus.name}, {seconds:.0f} s: {plain.significant.sum()} of "
            f"{len(plain.scores):,} marked; swapped, they rank {ranks}"
        )
    return "".join(lines)


ROWS = [bootstrap, concordance, comparison]
