"""Fitting GloVe: weighted least squares of w·c + b + b′ against the log counts, by AdaGrad."""

import math
from typing import Any, NamedTuple

import numpy as np

from embedding_explorer.core import limits
from embedding_explorer.core.arrays import Floats, Ints, cut_into_spans
from embedding_explorer.core.jit import kernel
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.simd import (
    LANES,
    Rows,
    dot,
    exp,
    load,
    minimum,
    padded,
    prefetch,
    prefetch_to_write,
    store,
)
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.training.algorithm import vocabulary_of
from embedding_explorer.training.cooccurrence import counted
from embedding_explorer.training.schedule import CHUNK_SECONDS, Chunk, Learner, run_epochs
from embedding_explorer.vectors.model import Model
from embedding_explorer.vectors.word_vectors import WordVectors

# A span is a few cells of one row. The row's vector stays in registers throughout.
SPAN_CELLS = LANES
# The columns of `Side.extras`: the bias, and AdaGrad's sums of squared gradients, one for the whole vector.
BIAS, BIAS_SQUARES, VECTOR_SQUARES, _EXTRAS = 0, 1, 2, 4


class Side(NamedTuple):
    """The parameters of the words, or those of the contexts."""

    vectors: Rows
    extras: Floats  # flat, `_EXTRAS` a word


WEIGHT_POWER = 0.75


def train_glove(corpus: Corpus, settings: Any, progress: Progress, start: Model | None) -> Model:
    size, dim = settings.vocabulary_size(corpus), settings.dim
    limits.require_memory(20 * size * (dim + LANES), "Training this model", "Raise the minimum count.")
    random = np.random.default_rng([settings.seed, len(start.record.loss) if start else 0])

    def side(name: str) -> Side:
        if start:
            return Side(padded(start.weights[name]), start.weights[f"{name}_extras"].flatten())
        extras = np.ones((size, _EXTRAS), np.float32)
        extras[:, BIAS] = 0
        return Side(padded((random.random((size, dim), np.float32) - 0.5) / dim), extras.ravel())

    words, contexts = side("input"), side("output")

    def matrix(count: int) -> Floats:
        return words.vectors.data[:count, :dim] + contexts.vectors.data[:count, :dim]

    def vectors(matrix: Floats) -> WordVectors:
        return WordVectors(matrix=matrix, **vocabulary_of(corpus, size))

    with counted(corpus, size, settings.window, settings.threads, progress) as table:

        def learn(chunk: Chunk) -> tuple[float, float]:
            rate = settings.learning_rate
            log_x_max = math.log(settings.x_max)
            scratch = np.zeros(LANES, np.float32)
            loss = fit_cells(words, contexts, table.cells, chunk.spans, rate, log_x_max, dim, scratch)
            return loss, float((chunk.spans[:, 1] - chunk.spans[:, 0]).sum())

        limits.require_memory(
            6 * len(table.cells), "Ordering the counts", "Narrow the window, or raise the minimum count."
        )
        spans = cut_into_spans(table.row_starts, SPAN_CELLS)
        learn(Chunk(spans[:0], 0, 0, 0, 0))  # compiles the kernel, so that the time left is honest
        ceiling = 10 + math.log(len(corpus.tokens) * settings.window) ** 2
        result, record = run_epochs(
            Learner(learn, matrix, vectors, corpus.words[:size], corpus.options, ceiling),
            spans,
            epochs=settings.epochs,
            chunk_size=int(CHUNK_SECONDS / settings.seconds_a_cell),
            threads=settings.threads,
            random=random,
            progress=progress,
        )
    weights: dict[str, Floats] = {}
    for name, each in (("input", words), ("output", contexts)):
        weights |= {name: each.vectors.data[:, :dim], f"{name}_extras": each.extras.reshape(size, _EXTRAS)}
    return Model(vectors(result), record, weights)


@kernel
def fit_cells(
    words: Side,
    contexts: Side,
    cells: Any,
    spans: Ints,
    rate: float,
    log_x_max: float,
    dim: int,
    weights: Floats,
) -> float:
    """One AdaGrad step for each cell of the spans. Returns the summed loss."""
    loss, rate32, per_dimension = 0.0, np.float32(rate), np.float32(1 / dim)
    for span in range(len(spans)):
        start, stop, row = spans[span, 0], spans[span, 1], spans[span, 2]
        following, later = min(span + 1, len(spans) - 1), min(span + 2, len(spans) - 1)
        prefetch_to_write(words.vectors, spans[following, 2])
        prefetch_to_write(words.extras, spans[following, 2] * _EXTRAS)
        for cell in (spans[later, 0], (spans[later, 0] + spans[later, 1]) // 2, spans[later, 1] - 1):
            prefetch(cells, cell)
        for cell in range(start, stop):
            weights[cell - start] = cells[cell].log_count
        store(weights, 0, minimum(exp((load(weights, 0) - log_x_max) * WEIGHT_POWER), 1.0))

        word, own = load(words.vectors, row), row * _EXTRAS
        bias, bias_squares = words.extras[own + BIAS], words.extras[own + BIAS_SQUARES]
        squares, word_size = words.extras[own + VECTOR_SQUARES], dot(word, word) * per_dimension
        for cell in range(start, stop):
            coming = cells[min(spans[following, 0] + cell - start, spans[following, 1] - 1)].column
            prefetch_to_write(contexts.vectors, coming)
            prefetch_to_write(contexts.extras, coming * _EXTRAS)
            column = cells[cell].column
            context, other = load(contexts.vectors, column), column * _EXTRAS
            error = dot(word, context) + (bias + contexts.extras[other + BIAS] - cells[cell].log_count)
            slope = weights[cell - start] * error
            loss += 0.5 * slope * error

            context_step = slope * (rate32 / math.sqrt(contexts.extras[other + VECTOR_SQUARES]))
            store(contexts.vectors, column, context - context_step * word)
            word -= slope * (rate32 / math.sqrt(squares)) * context
            bias -= slope / math.sqrt(bias_squares)
            contexts.extras[other + BIAS] -= slope / math.sqrt(contexts.extras[other + BIAS_SQUARES])

            squares += slope * slope * dot(context, context) * per_dimension
            contexts.extras[other + VECTOR_SQUARES] += slope * slope * word_size
            bias_squares += slope * slope
            contexts.extras[other + BIAS_SQUARES] += slope * slope
        store(words.vectors, row, word)
        words.extras[own + BIAS], words.extras[own + BIAS_SQUARES] = bias, bias_squares
        words.extras[own + VECTOR_SQUARES] = squares
    return loss
