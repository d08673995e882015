"""Array types and the few array helpers that several packages share."""

from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from embedding_explorer.core.threads import in_parallel

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Array = TypeVar("Array", bound=NDArray[Any])


def frozen(array: Array) -> Array:
    """A read-only view, so that values shared between threads and views cannot change."""
    view = array.view()
    view.flags.writeable = False
    return view


def offsets(lengths: Ints | Bools) -> Ints:
    """Where each run starts, and after them the total."""
    result = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=result[1:])
    return result


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """`arange(start, start + length)` for each pair, joined."""
    edges = offsets(lengths)
    result = np.repeat(starts - edges[:-1], lengths)
    result += np.arange(edges[-1])
    return result


def cut_into_spans(starts: Ints, longest: int) -> Ints:
    """Cut each run between `starts` into spans of at most `longest`. A span's owner is its run."""
    pieces = -(-np.diff(starts) // longest)
    owners = np.repeat(np.arange(len(pieces)), pieces)
    first = starts[owners] + ranges(np.zeros_like(pieces), pieces) * longest
    return np.column_stack([first, np.minimum(first + longest, starts[owners + 1]), owners])


def blocks(count: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def weighted_blocks(weights: Ints, size: int) -> list[slice]:
    """Consecutive slices that each hold about `size` of weight, and at least one item."""
    before = offsets(weights)[:-1] // size
    edges = [*np.flatnonzero(np.diff(before, prepend=-1)).tolist(), len(weights)]
    return [slice(*edges[index : index + 2]) for index in range(len(edges) - 1)]


def count_ids(ids: Ints, size: int) -> Ints:
    """`bincount` in blocks, as it would otherwise make an int64 copy of everything."""
    parts = in_parallel(lambda block: np.bincount(ids[block], minlength=size), blocks(len(ids), 1 << 21))
    return sum(parts, np.zeros(size, np.int64))


def copies_of(keys: Iterable[object]) -> Ints:
    """The same number for equal keys, counting from 0 as they first appear."""
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)


def run_sums(matrix: Floats, lengths: Ints) -> Floats:
    """The sum of each run of consecutive rows. An empty run gives zeros."""
    result = np.zeros((len(lengths), matrix.shape[1]), matrix.dtype)
    if lengths.any():
        result[lengths > 0] = np.add.reduceat(matrix, offsets(lengths)[:-1][lengths > 0])
    return result


def lengths_of(matrix: Floats) -> Floats:
    """Each row's length, summed in float64 so that very large or small values survive."""
    return np.sqrt(np.einsum("ij,ij->i", matrix, matrix, dtype=np.float64))


def unit_rows(matrix: Floats) -> Floats:
    """Rows scaled to length one, as float32. Zero and non-finite rows become zero."""
    lengths = lengths_of(matrix)
    usable = (lengths > 0) & np.isfinite(lengths)
    result = np.zeros(matrix.shape, np.float32)
    np.divide(matrix, lengths[:, None], out=result, where=usable[:, None], casting="same_kind")
    return result


def largest(scores: Floats, k: int) -> Ints:
    """Positions of the `k` highest scores, best first; ties go to the earlier one. Skips −∞."""
    k = min(k, len(scores))
    if k <= 0:
        return np.empty(0, np.int64)
    # The k-th best of a sample is a floor for the k-th best of all, and spares a full partition.
    sample = scores[:: max(1, int((len(scores) / k) ** 0.5))]
    floor = np.partition(sample, -k)[-k]
    candidates = np.flatnonzero(scores >= floor if floor > -np.inf else scores > floor)
    return candidates[np.argsort(-scores[candidates], kind="stable")[:k]]


def best_turn(points: Floats, like: Floats) -> Floats:
    """The rotation or mirroring that brings `points` closest to `like`: orthogonal Procrustes."""
    left, _, right = np.linalg.svd(points.T @ like)
    return left @ right


def zipf_counts(size: int) -> Ints:
    """Stand-ins for the counts of words that are known only by their rank."""
    return 10**9 // np.arange(2, size + 2)
