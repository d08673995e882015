"""word2vec one update at a time, by the real kernel, on a corpus small enough to see whole."""

import functools
from typing import NamedTuple

import numpy as np

from embedding_explorer.analysis.lessons.toy import expand
from embedding_explorer.core.arrays import Floats, Ints, zipf_counts
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.training.word2vec import Word2Vec

_TEMPLATES = (
    "{kings queens} rule castles",
    "{cats dogs} drink {milk water}",
    "{kings queens} drink wine",
    "{cats dogs} chase mice",
)
_DIM, _EPOCHS, _RATE = 4, 30, 0.2
NEGATIVES = 3


class Step(NamedTuple):
    sentence: tuple[str, ...]
    centre: int  # the place of the window's middle
    given: tuple[int, ...]  # the places of the words that go in
    target: int  # the place of the word to guess
    inputs: Floats  # before the update, like the next three
    outputs: Floats
    hidden: Floats
    chances: Floats
    moved: Floats  # the input weights after it


class History(NamedTuple):
    words: tuple[str, ...]
    steps: tuple[Step, ...]
    plane: Floats  # (dim, 2): the plane in which the vectors end most spread out


class Scoring(NamedTuple):
    """What each loss looks at to train one word."""

    words: tuple[str, ...]
    counts: list[int]
    paths: list[list[int]]  # each word's steps down the Huffman tree, as 2 × node + branch
    negatives: list[list[int]]  # a draw for each word


def sentences() -> list[str]:
    return expand(_TEMPLATES)


@functools.cache
def _corpus() -> Corpus:
    return Corpus.from_texts(sentences())


@functools.cache
def history(architecture: str) -> History:
    """Full softmax, with a window of one word on each side."""
    from embedding_explorer.training import word2vec_kernels as kernels  # loads Numba
    from embedding_explorer.training.word2vec_batches import Batch
    from embedding_explorer.training.word2vec_run import Word2VecRun, scratch_for

    corpus, random, steps = _corpus(), np.random.default_rng(1), []
    settings = Word2Vec(architecture=architecture, loss="softmax", dim=_DIM, window=2, min_count=1, threads=1)
    net = Word2VecRun(corpus, settings.fitted(corpus), None).net
    scratch, inputs, outputs = scratch_for(net, 0), net.inputs.data[:, :_DIM], net.outputs.data[:, :_DIM]
    outputs[:] = random.uniform(-0.3, 0.3, outputs.shape)  # from zero, the first update would move no point
    for passage in (at for _ in range(_EPOCHS) for at in random.permutation(len(corpus.source))):
        sentence = tuple(corpus.passage_words(passage))
        for centre in range(len(sentence)):
            near = tuple(at for at in (centre - 1, centre + 1) if 0 <= at < len(sentence))
            for given, target in (
                [(near, centre)] if architecture == "cbow" else [((centre,), at) for at in near]
            ):
                # The kernel predicts a batch's word from those before it.
                rows = np.array([corpus.index[sentence[at]] for at in (*given, target)], np.int32)
                reach = np.array([0] * len(given) + [len(given)], np.int32)
                hidden = inputs[rows[:-1]].mean(axis=0)
                before, odds = (inputs.copy(), outputs.copy()), np.exp(outputs @ hidden)
                kernels.learn(net, Batch(rows, reach, 0 * reach, rows[:0]), len(rows), scratch, _RATE, 1)
                steps.append(
                    Step(sentence, centre, given, target, *before, hidden, odds / odds.sum(), inputs.copy())
                )
    axes = np.linalg.svd(inputs - inputs.mean(axis=0))[2][:2].T
    return History(corpus.words, tuple(steps), axes * np.sign(axes.sum(axis=0)))


@functools.cache
def scoring() -> Scoring:
    from embedding_explorer.training.word2vec_batches import draw_noise  # loads Numba
    from embedding_explorer.training.word2vec_tables import alias_table, huffman_paths

    corpus = _corpus()
    starts, steps = huffman_paths(corpus.counts)
    noise = np.zeros(len(corpus.words) * NEGATIVES, np.int32)
    draw_noise(alias_table(corpus.counts), 1, noise)
    return Scoring(
        corpus.words,
        corpus.counts.tolist(),
        [path.tolist() for path in np.split(steps, starts[1:-1])],
        noise.reshape(-1, NEGATIVES).tolist(),
    )


def rows_scored(counts: Ints) -> tuple[float, float, float]:
    """The output rows in an average step: of full softmax, hierarchical softmax and negative sampling."""
    from embedding_explorer.training.word2vec_tables import huffman_paths  # loads Numba

    return len(counts), float(np.diff(huffman_paths(counts)[0]) @ counts / counts.sum()), NEGATIVES + 1


@functools.cache
def rows_scored_for_a_million_words() -> tuple[float, float, float]:
    return rows_scored(zipf_counts(10**6))
