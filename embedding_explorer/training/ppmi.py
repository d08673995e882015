"""Positive PMI and its truncated SVD, with the choices of Levy, Goldberg and Dagan (2015).

The SVD is by subspace iteration from a fixed start. PMI is worked out from the log counts as it is needed,
so the matrix is never held in memory.
"""

from typing import Any

import numpy as np

from embedding_explorer.core import limits
from embedding_explorer.core.arrays import Floats, Ints, weighted_blocks
from embedding_explorer.core.jit import kernel
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.simd import Rows, load, padded, prefetch, store, zero, zero_rows
from embedding_explorer.core.threads import in_parallel
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.training.algorithm import vocabulary_of
from embedding_explorer.training.cooccurrence import counted
from embedding_explorer.vectors.model import Model, Record
from embedding_explorer.vectors.word_vectors import WordVectors

CONTEXT_SMOOTHING = 0.75
SINGULAR_VALUE_POWER = 0.5
_ROUNDS = 6
_SPARE_DIRECTIONS = 28


def reduce_ppmi(corpus: Corpus, settings: Any, progress: Progress) -> Model:
    size, dim = settings.vocabulary_size(corpus), settings.dim
    width = min(size, dim + _SPARE_DIRECTIONS)
    limits.require_memory(40 * size * width, "Training this model", "Raise the minimum count.")
    with counted(corpus, size, settings.window, settings.threads, progress) as table:
        progress.stage("Finding the main directions", can_stop=True)
        totals = np.maximum(table.totals, 1e-30)
        smoothed = totals**CONTEXT_SMOOTHING
        by_word, by_context = (-np.log(x).astype(np.float32) for x in (totals, smoothed / smoothed.sum()))
        parts = weighted_blocks(np.diff(table.row_starts), 500_000)

        def times(dense: Floats, row_terms: Floats, column_terms: Floats) -> Floats:
            rows, result = padded(dense), zero_rows(*dense.shape)

            def multiply(part: slice) -> None:
                _multiply(
                    table.row_starts,
                    table.cells,
                    row_terms,
                    column_terms,
                    rows,
                    part.start,
                    part.stop,
                    result,
                )

            for _ in in_parallel(multiply, parts, settings.threads):
                progress.check()
            return result.data[:, :width]

        contexts = np.random.default_rng(0).standard_normal((size, width), np.float32)
        for done in range(1, _ROUNDS + 1):
            # The counts are symmetric, so swapping the two terms transposes the matrix.
            contexts = _directions(times(times(contexts, by_word, by_context), by_context, by_word))[0]
            progress.report(done / (_ROUNDS + 0.5))
            if progress.stopping:
                break
        words, strengths = _directions(times(contexts, by_word, by_context))

    matrix = np.zeros((size, dim), np.float32)
    matrix[:, :width] = (words * strengths**SINGULAR_VALUE_POWER)[:, :dim]
    return Model(
        WordVectors(matrix=matrix, **vocabulary_of(corpus, size)), Record(stopped_early=done < _ROUNDS)
    )


def _directions(tall: Floats) -> tuple[Floats, Floats]:
    """Left singular vectors and singular values, largest first, with signs that do not vary."""
    precise = tall.astype(np.float64)
    squares, rotation = np.linalg.eigh(precise.T @ precise)
    strengths = np.sqrt(np.maximum(squares[::-1], 0))
    strengths[strengths <= 1e-6 * strengths[0]] = 0
    vectors = precise @ (rotation[:, ::-1] / np.where(strengths > 0, strengths, np.inf))
    return (vectors * np.where(vectors.sum(axis=0) < 0, -1, 1)).astype(np.float32), strengths


@kernel
def _multiply(
    row_starts: Ints,
    cells: Any,
    row_terms: Floats,
    column_terms: Floats,
    dense: Rows,
    first: int,
    last: int,
    result: Rows,
) -> None:
    for row in range(first, last):
        sums = zero(dense)
        for cell in range(row_starts[row], row_starts[row + 1]):
            column = cells[cell].column
            prefetch(dense, cells[min(cell + 8, len(cells) - 1)].column)
            sums += max(np.float32(0), cells[cell].log_count + row_terms[row] + column_terms[column]) * load(
                dense, column
            )
        store(result, row, sums)
