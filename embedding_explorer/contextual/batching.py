"""Putting texts of different lengths through a network, and getting words back from pieces."""

from collections.abc import Iterator, Sequence

import numpy as np
from torch import Tensor

from embedding_explorer.contextual.device import device, tensor
from embedding_explorer.core.arrays import Floats, Ints
from embedding_explorer.core.progress import Progress
from embedding_explorer.text.locating import Sentence, Span


def by_length(lengths: Ints, progress: Progress) -> Iterator[list[int]]:
    """Batches of positions with like lengths, longest first, so that little work goes on padding."""
    tokens = 1024 if device().type == "cpu" else 16_384  # on a processor, a batch should fit the cache
    order, done, total = np.argsort(-lengths, kind="stable").tolist(), 0, max(1, int(lengths.sum()))
    while order:
        count = max(1, tokens // max(1, int(lengths[order[0]])))
        batch, order = order[:count], order[count:]
        yield batch
        done += int(lengths[batch].sum())
        progress.report(done / total)


def padded_ids(rows: Sequence[Sequence[int]], padding: int) -> tuple[Tensor, Tensor]:
    """(batch, time) ids, and 1 where an id is real."""
    lengths = np.array([len(row) for row in rows])
    present = np.arange(lengths.max()) < lengths[:, None]
    ids = np.full(present.shape, padding)
    ids[present] = np.concatenate(rows)
    return tensor(ids), tensor(present)


def pool_by_offsets(
    states: Floats, pieces: Sequence[Sequence[Span]], sentences: Sequence[Sentence]
) -> Floats:
    """The mean of the pieces that overlap each span. `states` is (layer, every piece in order, dim)."""
    result = np.zeros(
        (len(states), sum(len(sentence.spans) for sentence in sentences), states.shape[2]), np.float32
    )
    first_piece, filled = 0, 0
    for places, sentence in zip(pieces, sentences, strict=True):
        starts, ends = np.array(places, np.int64).reshape(-1, 2).T
        for start, end in sentence.spans:
            if len(overlapping := np.flatnonzero((starts < end) & (ends > start))):
                result[:, filled] = states[:, first_piece + overlapping].mean(axis=1)
            filled += 1
        first_piece += len(places)
    return result
