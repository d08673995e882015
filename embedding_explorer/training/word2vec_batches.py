"""What word2vec trains on: the words that survive subsampling, their windows, and negative samples."""

from typing import NamedTuple

import numpy as np

from embedding_explorer.core.arrays import Ints
from embedding_explorer.core.jit import inlined, kernel
from embedding_explorer.core.simd import LANES, below, item, keep_loops_short, low_half, prefetch, random_bits


class Keeping(NamedTuple):
    """Which tokens survive: none past the vocabulary's `size`, and the rest by chance."""

    chances: Ints  # only as far as the first word that is always kept, so that the table stays in the cache
    size: int


class Batch(NamedTuple):
    words: Ints
    before: Ints  # the window's reach on each side; both are 0 for a word that is only context
    after: Ints
    noise: Ints  # the negative samples


@kernel
def gather(
    tokens: Ints, passage_starts: Ints, spans: Ints, keeping: Keeping, window: int, seed: int, batch: Batch
) -> int:
    """Subsample the spans and give each word its window. Returns the number of words.

    A token's fate depends only on the seed and its position. So a span cut from a long passage can find
    the same neighbours that the spans beside it train on, and no pair is lost at a cut.

    Words take each reach in turn, from a random start. The shares are those of random reaches, and the
    processor can predict the loops.
    """
    keep_loops_short()
    count, turn = 0, below(random_bits(seed, spans[0, 0] if len(spans) else 0), window)
    for span in range(len(spans)):
        start, stop, passage = spans[span, 0], spans[span, 1], spans[span, 2]
        coming = min(span + 2, len(spans) - 1)
        prefetch(passage_starts, spans[coming, 2])
        for position in range(spans[coming, 0], min(spans[coming, 1], spans[coming, 0] + 128), LANES):
            prefetch(tokens, position)
        first, position, margin = count, start, 0
        while position > passage_starts[passage] and margin < window:
            position -= 1
            margin += _is_kept(tokens, position, keeping, seed)
        count = _collect(tokens, position, stop, keeping, seed, batch, count)
        centres_end, position = count, stop
        while position < passage_starts[passage + 1] and count < centres_end + window:
            count = _collect(tokens, position, position + 1, keeping, seed, batch, count)
            position += 1
        for at in range(first, count):
            turn = turn + 1 if turn < window else 1
            reach = turn if first + margin <= at < centres_end else 0
            batch.before[np.uint64(at)] = min(reach, at - first)
            batch.after[np.uint64(at)] = min(reach, count - 1 - at)
    return count


@inlined
def _is_kept(tokens: Ints, position: int, keeping: Keeping, seed: int) -> bool:
    token, chances = item(tokens, position), keeping.chances
    return (low_half(random_bits(seed, position)) >> 2 < item(chances, min(token, len(chances) - 1))) & (
        token < keeping.size
    )


@inlined
def _collect(
    tokens: Ints, start: int, stop: int, keeping: Keeping, seed: int, batch: Batch, count: int
) -> int:
    for position in range(start, stop):
        # Every token is written and only the kept ones are counted, which avoids a branch on a coin toss.
        batch.words[np.uint64(count)] = item(tokens, position)
        count += _is_kept(tokens, position, keeping, seed)
    return count


@kernel
def draw_noise(aliases: Ints, seed: int, noise: Ints) -> None:
    """Walker's alias method: pick a word evenly, then keep it or take its alias."""
    keep_loops_short()
    for at in range(len(noise)):
        bits = random_bits(seed, at)
        word = below(bits, len(aliases))
        # An index, where an `if` would be a branch that the processor cannot predict.
        noise[at] = aliases[word, 1 + (low_half(bits) >> 2 < aliases[word, 0])]
