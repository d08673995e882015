"""Exact nearest neighbours for many words at once: matrix products in tiles, and a running top-k."""

from collections.abc import Callable

import numpy as np

from embedding_explorer.core.arrays import Floats, Ints, blocks
from embedding_explorer.core.jit import inlined, kernel
from embedding_explorer.core.simd import LANES, highest, load, maximum

_QUERIES, _CANDIDATES = 512, 2048  # a tile of scores that stays in the cache
_GROUP = 4 * LANES


def nearest(
    queries: Floats, candidates: Floats, k: int, report: Callable[[float], None], own_rows: Ints | None = None
) -> tuple[Ints, Floats]:
    """For each unit query, the `k` candidates of highest cosine, best first, leaving out its own row."""
    own_rows = np.full(len(queries), -1) if own_rows is None else own_rows.astype(np.int64)
    rows, scores = np.zeros((len(queries), k), np.int32), np.full((len(queries), k), -np.inf, np.float32)
    memory = np.zeros(_QUERIES * _CANDIDATES + _GROUP, np.float32)
    for some in blocks(len(queries), _QUERIES):
        for others in blocks(len(candidates), _CANDIDATES):
            height, width = some.stop - some.start, others.stop - others.start
            np.matmul(
                queries[some], candidates[others].T, out=memory[: height * width].reshape(height, width)
            )
            _keep_best(memory, width, others.start, own_rows[some], rows[some], scores[some])
            report((some.start + height * others.stop / len(candidates)) / len(queries))
    return rows, scores


def shared_share(first: Ints, second: Ints) -> Floats:
    """For each row, the share of its entries that the other's row has too. No row repeats an entry."""
    return (np.diff(np.sort(np.hstack([first, second]), axis=1), axis=1) == 0).sum(axis=1) / first.shape[1]


@kernel
def _keep_best(tile: Floats, width: int, first: int, own_rows: Ints, rows: Ints, scores: Floats) -> None:
    """Nearly every group of scores is below the k-th best so far, and is dismissed in one comparison."""
    last = rows.shape[1] - 1
    for query in range(len(rows)):
        base = query * width
        for group in range(base, base + width, _GROUP):
            halves = maximum(load(tile, group), load(tile, group + LANES))
            peak = maximum(halves, maximum(load(tile, group + 2 * LANES), load(tile, group + 3 * LANES)))
            if highest(peak) <= scores[query, last]:
                continue
            for block in range(group, group + _GROUP, LANES):
                if highest(load(tile, block)) > scores[query, last]:
                    for at in range(block, min(block + LANES, base + width)):
                        if tile[at] > scores[query, last] and first + at - base != own_rows[query]:
                            _insert(rows, scores, query, first + at - base, tile[at])


@inlined
def _insert(rows: Ints, scores: Floats, query: int, row: int, score: float) -> None:
    place = rows.shape[1] - 1
    while place > 0 and scores[query, place - 1] < score:
        rows[query, place], scores[query, place] = rows[query, place - 1], scores[query, place - 1]
        place -= 1
    rows[query, place], scores[query, place] = row, score
