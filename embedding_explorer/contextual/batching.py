"""Putting texts of different lengths through a network, and getting words back from pieces."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from embedding_explorer.contextual.device import device, tensor
from embedding_explorer.core.arrays import Floats, Ints, offsets, ranges
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.threads import in_parallel
from embedding_explorer.text.locating import Sentence, Span

Result = TypeVar("Result")

_TOKENS_ON_A_PROCESSOR = 1024  # in a batch, which should fit the cache


def by_length(lengths: Ints, progress: Progress) -> Iterator[list[int]]:
    """Batches of positions with like lengths, longest first, so that little work goes on padding."""
    tokens = _TOKENS_ON_A_PROCESSOR if device().type == "cpu" else 16_384
    order, done, total = np.argsort(-lengths, kind="stable").tolist(), 0, max(1, int(lengths.sum()))
    start = 0
    while start < len(order):
        batch = order[start : start + max(1, tokens // max(1, int(lengths[order[start]])))]
        start += len(batch)
        yield batch
        done += int(lengths[batch].sum())
        progress.report(done / total)


def each_batch(
    work: Callable[[list[int]], Result], lengths: Ints, progress: Progress
) -> Iterator[tuple[list[int], Result]]:
    """`work` on each of `by_length`'s batches, with no gradients.

    On a processor each core takes a batch of its own. Cores that share one wait for each other at every
    layer, and nearly stop when anything else is running.
    """
    threads, batches = torch.get_num_threads(), by_length(lengths, progress)
    apart = device().type == "cpu" and threads > 1 and lengths.sum() > _TOKENS_ON_A_PROCESSOR * threads

    def run(batch: list[int]) -> tuple[list[int], Result]:
        if apart and torch.get_num_threads() > 1:
            torch.set_num_threads(1)
        with torch.inference_mode():
            return batch, work(batch)

    if not apart:
        yield from map(run, batches)
        return
    # A worker's setting is also what new threads start with, so it is put back once the workers have it.
    try:
        for number, result in enumerate(in_parallel(run, batches, threads)):
            if number == threads:
                torch.set_num_threads(threads)
            yield result
    finally:
        torch.set_num_threads(threads)


def padded_ids(rows: Sequence[Sequence[int]], padding: int) -> tuple[Tensor, Tensor]:
    """(batch, time) ids, and 1 where an id is real."""
    lengths = np.array([len(row) for row in rows])
    present = np.arange(lengths.max()) < lengths[:, None]
    ids = np.full(present.shape, padding)
    ids[present] = np.concatenate(rows)
    return tensor(ids), tensor(present)


def mirrored(lengths: Tensor, longest: int) -> tuple[Tensor, Tensor]:
    """Indices that reverse each row within its own length, so that its padding stays behind it."""
    time, last = torch.arange(longest, device=lengths.device), lengths[:, None] - 1
    return torch.arange(len(lengths), device=lengths.device)[:, None], torch.where(
        time <= last, last - time, time
    )


def overlapping(pieces: Sequence[Span], spans: Sequence[Span]) -> tuple[Ints, Ints]:
    """For each span, the first piece that it overlaps, and how many. Pieces are in the text's order."""
    (starts, ends), (lefts, rights) = (np.array(each, np.int64).reshape(-1, 2).T for each in (pieces, spans))
    first = np.searchsorted(ends, lefts, side="right")
    return first, np.maximum(np.searchsorted(starts, rights) - first, 0)


def pool_by_offsets(
    states: Floats, pieces: Sequence[Sequence[Span]], sentences: Sequence[Sentence]
) -> Floats:
    """The mean of the pieces that overlap each span. `states` is (layer, every piece in order, dim)."""
    from scipy.sparse import csr_array

    found = [overlapping(own, sentence.spans) for own, sentence in zip(pieces, sentences, strict=True)]
    before = offsets(np.array([len(own) for own in pieces], np.int64))
    none = np.empty(0, np.int64)
    first = np.concatenate([none, *(own + start for (own, _), start in zip(found, before, strict=False))])
    counts = np.concatenate([none, *(own for _, own in found)])
    shares = np.repeat(1 / np.maximum(counts, 1), counts).astype(np.float32)
    pooling = csr_array((shares, ranges(first, counts), offsets(counts)), (len(counts), states.shape[1]))
    return np.stack([pooling @ layer for layer in states])
