"""Counting how often words occur near each other, in bounded memory.

Rows are counted one at a time, from an index of each word's positions into a dense accumulator, so there
is no hash table and no sort. Finished rows go to a temporary file that the system pages in as it can.
"""

import contextlib
import tempfile
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from embedding_explorer.core import limits
from embedding_explorer.core.arrays import Floats, Ints, offsets, weighted_blocks
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.jit import inlined, kernel
from embedding_explorer.core.places import cache_folder
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.simd import below, prefetch, random_bits
from embedding_explorer.core.threads import in_parallel
from embedding_explorer.text.corpus import Corpus

_END = -1  # of a passage
_CELL = np.dtype([("column", np.int32), ("log_count", np.float32)])
_POSITIONS_AT_A_TIME = 100_000


class Table(NamedTuple):
    """A symmetric sparse matrix of log counts. Each row's cells are in random order."""

    row_starts: Ints
    cells: Any  # of _CELL
    totals: Floats  # each row's summed counts


@contextlib.contextmanager
def counted(corpus: Corpus, size: int, window: int, threads: int, progress: Progress) -> Iterator[Table]:
    """The table for the corpus's first `size` words, which lasts as long as the `with` block."""
    progress.stage("Counting neighbours")
    limits.require_memory(8 * len(corpus.tokens), "Counting this corpus", "Open a part of it.")
    stream, counts = _known_words(corpus, size), corpus.counts[:size]
    first_position = offsets(counts)
    positions = np.empty(first_position[-1], np.uint32 if len(stream) < 2**32 else np.int64)
    _index_positions(stream, first_position[:-1].copy(), positions)
    lengths, totals = np.zeros(size, np.int64), np.zeros(size)

    def count(rows: slice) -> Any:
        cells = np.empty(np.minimum(size, 2 * window * counts[rows]).sum(), _CELL)
        edges = first_position[rows.start : rows.stop + 1]
        work = (np.zeros(size), np.empty(size + 1, np.int32))
        return cells[
            : _count_rows(stream, positions, edges, window, *work, cells, lengths[rows], totals[rows])
        ]

    parts = weighted_blocks(counts, max(1, _POSITIONS_AT_A_TIME * 10 // window))
    with contextlib.ExitStack() as closing:
        try:
            file = closing.enter_context(tempfile.TemporaryFile(dir=cache_folder("counts")))
            for rows, cells in zip(parts, in_parallel(count, parts, threads), strict=True):
                file.write(cells.data)
                progress.report(first_position[rows.stop] / first_position[-1])
            file.flush()
        except OSError as error:
            raise UserError(f"Cannot write the counts to the cache folder: {error.strerror}.") from error
        stream = positions = np.empty(0, np.int32)
        yield Table(offsets(lengths), np.asarray(np.memmap(file, _CELL, "r")), totals)


def count_row(corpus: Corpus, size: int, window: int, row: int) -> Floats:
    stream, weights = _known_words(corpus, size), np.zeros(size)
    _tally_row(stream, np.flatnonzero(stream == row), window, weights, np.empty(size + 1, np.int32))
    return weights


def _known_words(corpus: Corpus, size: int) -> Ints:
    """The tokens without the rare words, and with an end mark around every passage."""
    stream = np.empty(int(corpus.counts[:size].sum()) + len(corpus.passage_starts), np.int32)
    _fill_stream(corpus.tokens, corpus.passage_starts, size, stream)
    return stream


@kernel
def _fill_stream(tokens: Ints, passage_starts: Ints, size: int, stream: Ints) -> None:
    stream[0], filled = _END, 1
    for passage in range(len(passage_starts) - 1):
        for position in range(passage_starts[passage], passage_starts[passage + 1]):
            stream[filled] = tokens[position]
            filled += tokens[position] < size
        stream[filled] = _END
        filled += 1


@kernel
def _index_positions(stream: Ints, next_free: Ints, positions: Ints) -> None:
    for position in range(len(stream)):
        word = stream[position]
        if word != _END:
            positions[next_free[word]] = position
            next_free[word] += 1


@inlined
def _tally(stream: Ints, positions: Ints, window: int, weights: Floats, columns: Ints) -> int:
    """Add the neighbours of `positions` to `weights`. Lists the columns touched, and returns their number."""
    touched = 0
    for at in range(len(positions)):
        prefetch(stream, max(0, np.int64(positions[min(at + 8, len(positions) - 1)]) - 8))
        for side in (-1, 1):
            for distance in range(1, window + 1):
                other = stream[np.int64(positions[at]) + side * distance]
                if other == _END:
                    break
                columns[touched] = other
                touched += weights[other] == 0
                weights[other] += 1 / distance
    return touched


@kernel
def _tally_row(stream: Ints, positions: Ints, window: int, weights: Floats, columns: Ints) -> None:
    _tally(stream, positions, window, weights, columns)


@kernel
def _count_rows(
    stream: Ints,
    positions: Ints,
    edges: Ints,
    window: int,
    weights: Floats,
    columns: Ints,
    cells: Any,
    lengths: Ints,
    totals: Floats,
) -> int:
    filled = 0
    for row in range(len(lengths)):
        lengths[row] = _tally(stream, positions[edges[row] : edges[row + 1]], window, weights, columns)
        for left in range(lengths[row], 0, -1):  # a Fisher–Yates shuffle
            pick = below(random_bits(0, edges[row] * 1009 + left), left)
            column, columns[pick] = columns[pick], columns[left - 1]
            cells[filled].column, cells[filled].log_count = column, np.log(np.float32(weights[column]))
            totals[row] += weights[column]
            weights[column] = 0
            filled += 1
    return filled
