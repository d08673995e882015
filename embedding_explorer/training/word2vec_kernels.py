"""The inner loops of word2vec.

`gather` turns spans of the corpus into a batch of words with their windows. `learn` slides along the batch.
A word's input vector is copied into a small ring as it enters the window, trained there, and its change
is written back as it leaves. Subwords differ only in which rows that copy is the mean of.

At each step, a few hidden vectors (skip-gram: each context word; CBOW: their mean) are trained to predict
the centre word: `_score`, then the loss's errors, then `_descend`. The three losses differ only in the output
rows and in how scores become errors. A few steps go through each stage together, because one step alone
leaves the processor waiting on its own results.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from embedding_explorer.core.arrays import Floats, Ints
from embedding_explorer.core.jit import inlined, kernel
from embedding_explorer.core.simd import (
    LANES,
    Rows,
    add_to,
    below,
    exp,
    highest,
    keep_loops_short,
    load,
    low_half,
    maximum,
    prefetch,
    prefetch_to_write,
    products,
    random_bits,
    store,
    total,
    totals,
    zero,
)

NEGATIVE, HIERARCHICAL, SOFTMAX = range(3)
_AHEAD = 4  # how many steps early rows are fetched
_FULL_COPIES = 2
_TILE = 32  # output rows at a time, so that full softmax reuses them while they are in the cache
_CACHED_DEPTH = 5  # the top of the tree is always at hand


class Network(NamedTuple):
    inputs: Rows  # the words, then the n-grams
    outputs: Rows  # the words or the tree's nodes, then each thread's copy of the busiest
    size: int  # of the vocabulary
    busy: int  # how many output rows are copied
    ngram_starts: Ints  # empty without subwords
    ngram_rows: Ints
    path_starts: Ints  # each word's way down the Huffman tree,
    path_steps: Ints  # as 2 × node + branch
    loss: int
    cbow: bool
    window: int
    negative: int
    noise_shift: int  # 2 to this power is how many steps in a row share their negative samples


class Keeping(NamedTuple):
    """Which tokens survive: none past the vocabulary's `size`, and the rest by chance."""

    chances: Ints  # only as far as the first word that is always kept, so that the table stays in the cache
    size: int


class Batch(NamedTuple):
    words: Ints
    before: Ints  # the window's reach on each side; both are 0 for a word that is only context
    after: Ints
    noise: Ints  # the negative samples


class Scratch(NamedTuple):
    """One thread's working memory, small enough to stay in the first-level cache."""

    copies: int  # where its copies of the busy rows start
    hidden: Rows  # the ring, then for each of CBOW's steps its mean and that mean's gradient
    entered: Rows  # each ring row as it came in
    in_ring: Ints  # how many copies of each word the ring holds
    steps: Any  # of STEP
    slots: Ints  # rows of `hidden`: CBOW's means, then each step's context words
    rows: Ints  # the steps' output rows,
    signs: Floats  # +1 where the score should rise, −1 where it should fall, 0 to skip,
    signed: Rows  # and their values times the sign
    partial: Floats  # 16 partial sums for each score
    errors: Floats  # a step's scores, then its errors: one row of outputs for each hidden vector


# Where one step's share of the scratch arrays lies.
STEP = np.dtype(
    [
        (name, np.int64)
        for name in ("target", "members", "context", "slot", "hiddens", "row", "outputs", "score")
    ]
)


@kernel
def gather(
    tokens: Ints, passage_starts: Ints, spans: Ints, keeping: Keeping, window: int, seed: int, batch: Batch
) -> int:
    """Subsample the spans and draw each word's window. Returns the number of words.

    A token's fate depends only on the seed and its position. So a span cut from a long passage can find
    the same neighbours that the spans beside it train on, and no pair is lost at a cut.
    """
    keep_loops_short()
    count = 0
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
        count = _collect(tokens, position, stop, keeping, window, seed, batch, count)
        centres_end, position = count, stop
        while position < passage_starts[passage + 1] and count < centres_end + window:
            count = _collect(tokens, position, position + 1, keeping, window, seed, batch, count)
            position += 1
        for at in range(first, count):
            reach = batch.before[at] if first + margin <= at < centres_end else 0
            batch.before[at], batch.after[at] = min(reach, at - first), min(reach, count - 1 - at)
    return count


@inlined
def _is_kept(tokens: Ints, position: int, keeping: Keeping, seed: int) -> bool:
    token, chances = tokens[position], keeping.chances
    return (low_half(random_bits(seed, position)) >> 2 < chances[min(token, len(chances) - 1)]) & (
        token < keeping.size
    )


@inlined
def _collect(
    tokens: Ints, start: int, stop: int, keeping: Keeping, window: int, seed: int, batch: Batch, count: int
) -> int:
    for position in range(start, stop):
        # Every token is written and only the kept ones are counted, which avoids a branch on a coin toss.
        batch.words[count] = tokens[position]
        batch.before[count] = 1 + below(random_bits(seed, position), window)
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


@kernel
def learn(
    net: Network, batch: Batch, count: int, scratch: Scratch, rate: float, measure_every: int
) -> tuple[float, float]:
    """Train on a batch. Returns the summed loss of the measured steps, and their number of predictions."""
    keep_loops_short()
    ring, together, rate32 = len(scratch.entered.data), len(scratch.steps) - 1, np.float32(rate)
    loss, predictions, until_measured = 0.0, 0.0, 0
    # CBOW's steps are small, so their shared negatives are trained once for all, in a step of their own.
    negatives_apart = net.cbow and net.loss == NEGATIVE
    for first in range(-net.window // together * together, count + net.window, together):
        steps, rows, scores = 0, 0, 0
        for centre in range(first, first + together):
            _fetch_ahead(net, batch, scratch, centre + _AHEAD, count)
            entering = centre + net.window
            if 0 <= entering < count:
                _enter(net, batch.words[entering], scratch, entering & (ring - 1))
            if 0 <= centre < count and batch.before[centre] + batch.after[centre] > 0:
                step = scratch.steps[steps]
                step.row, step.score = rows, scores
                _choose_hidden(net, batch, centre, scratch, step, steps)
                _choose_outputs(net, batch.words[centre], scratch, step)
                if net.loss == NEGATIVE and not negatives_apart:
                    _add_negatives(net, batch, centre, scratch, step, 1)
                _score(net, scratch, step)
                steps, rows, scores = steps + 1, rows + step.outputs, scores + step.hiddens * step.outputs
        if negatives_apart and steps:
            step = scratch.steps[steps]
            step.slot = 0
            step.hiddens = steps
            step.context = 0
            step.row = rows
            step.outputs = 0
            step.score = scores
            _add_negatives(net, batch, first, scratch, step, steps)
            _score(net, scratch, step)
            steps, scores = steps + 1, scores + step.hiddens * step.outputs
        for at in range(0, scores, LANES):
            store(scratch.errors, at, totals(scratch.partial, at * LANES))

        until_measured -= 1
        for index in range(steps if until_measured <= 0 or net.loss == SOFTMAX else 0):
            step = scratch.steps[index]
            loss += (
                _softmax_errors(scratch, step, rate32)
                if net.loss == SOFTMAX
                else _logistic_loss(scratch, step)
            )
            predictions, until_measured = predictions + step.hiddens * (step.context > 0), measure_every
        if net.loss != SOFTMAX:
            for at in range(0, scores, LANES):
                store(scratch.errors, at, rate32 / (1.0 + exp(load(scratch.errors, at))))

        for index in range(steps - 1, -1, -1):
            _descend(net, scratch, scratch.steps[index])
        for leaving in range(max(0, first - net.window), min(count, first + together - net.window)):
            _leave(net, batch.words[leaving], scratch, leaving & (ring - 1))
    return loss, predictions


@inlined
def _ngrams(net: Network, word: int) -> range:
    return range(net.ngram_starts[word], net.ngram_starts[word + 1]) if len(net.ngram_starts) else range(0, 0)


@inlined
def _own_row(net: Network, scratch: Scratch, row: int) -> int:
    return row + (scratch.copies & (row - net.busy) >> 63)  # without a branch: add `copies` if row < busy


@inlined
def _fetch_ahead(net: Network, batch: Batch, scratch: Scratch, centre: int, count: int) -> None:
    keep_loops_short()
    if centre + net.window < count:
        word = batch.words[centre + net.window]
        prefetch_to_write(net.inputs, word)
        for entry in _ngrams(net, word):
            prefetch_to_write(net.inputs, net.ngram_rows[entry])
    if _AHEAD <= centre < count:
        word = batch.words[centre]
        if net.loss == NEGATIVE:
            prefetch_to_write(net.outputs, word)
            # The next set of samples, spread over the steps that use this one.
            following = ((centre - _AHEAD >> net.noise_shift) + 1) * net.negative
            for draw in range(centre & (1 << net.noise_shift) - 1, net.negative, 1 << net.noise_shift):
                prefetch_to_write(net.outputs, batch.noise[following + draw])
        elif net.loss == HIERARCHICAL:
            for entry in range(net.path_starts[word] + _CACHED_DEPTH, net.path_starts[word + 1]):
                prefetch_to_write(net.outputs, _own_row(net, scratch, net.path_steps[entry] >> 1))


@inlined
def _enter(net: Network, word: int, scratch: Scratch, slot: int) -> None:
    keep_loops_short()
    vector, parts = load(net.inputs, word), 1
    for entry in _ngrams(net, word):
        vector += load(net.inputs, net.ngram_rows[entry])
        parts += 1
    vector *= np.float32(1) / np.float32(parts)
    store(scratch.hidden, slot, vector)
    store(scratch.entered, slot, vector)
    scratch.in_ring[word] += 1


@inlined
def _leave(net: Network, word: int, scratch: Scratch, slot: int) -> None:
    keep_loops_short()
    change = load(scratch.hidden, slot) - load(scratch.entered, slot)
    # A word's copies learn the same thing unaware of each other. Adding up many would overshoot.
    if scratch.in_ring[word] > _FULL_COPIES:
        change *= np.float32(1) / np.float32(scratch.in_ring[word])
    scratch.in_ring[word] -= 1
    add_to(net.inputs, word, change)
    for entry in _ngrams(net, word):
        add_to(net.inputs, net.ngram_rows[entry], change)


@inlined
def _choose_hidden(net: Network, batch: Batch, centre: int, scratch: Scratch, step: Any, number: int) -> None:
    """List the context words in `slots`. They are skip-gram's hidden vectors; their mean is CBOW's."""
    keep_loops_short()
    hidden, slots, ring = scratch.hidden, scratch.slots, len(scratch.entered.data)
    before, start = np.int64(batch.before[centre]), len(scratch.steps) + number * 2 * net.window
    context = before + batch.after[centre]
    for index in range(2 * net.window):  # filling them all is quicker than a loop of unknown length
        slots[start + index] = (centre - before + index + (index >= before)) & (ring - 1)
    step.members, step.context, step.slot, step.hiddens = start, context, start, context
    if net.cbow:
        mean = zero(hidden)
        for index in range(start, start + context):
            mean += load(hidden, slots[index])
        store(hidden, slots[number], mean * (np.float32(1) / np.float32(context)))
        step.slot, step.hiddens = number, 1


@inlined
def _choose_outputs(net: Network, word: int, scratch: Scratch, step: Any) -> None:
    keep_loops_short()
    rows, signs, first = scratch.rows, scratch.signs, step.row
    if net.loss == NEGATIVE:
        outputs, rows[first], signs[first] = 1, word, 1
    elif net.loss == HIERARCHICAL:
        outputs = net.path_starts[word + 1] - net.path_starts[word]
        for depth in range(outputs):
            turn = net.path_steps[net.path_starts[word] + depth]
            rows[first + depth], signs[first + depth] = _own_row(net, scratch, turn >> 1), 1 - 2 * (turn & 1)
    else:
        outputs = net.size
        for row in range(outputs):
            rows[first + row], signs[first + row] = _own_row(net, scratch, row), 1
    step.target, step.outputs = word, outputs


@inlined
def _add_negatives(
    net: Network, batch: Batch, centre: int, scratch: Scratch, step: Any, targets: int
) -> None:
    """A draw that is one of the true targets, which are the first output rows, is skipped."""
    keep_loops_short()
    for draw in range(net.negative):
        other = batch.noise[(centre >> net.noise_shift) * net.negative + draw]
        at = step.row + step.outputs + draw
        scratch.rows[at], scratch.signs[at] = other, -1
        for target in range(targets):
            if scratch.rows[target] == other:
                scratch.signs[at] = 0
    step.outputs += net.negative


@inlined
def _score(net: Network, scratch: Scratch, step: Any) -> None:
    keep_loops_short()
    slot, hiddens, row, outputs, score = step.slot, step.hiddens, step.row, step.outputs, step.score
    for tile in range(0, outputs, _TILE):
        end = min(outputs, tile + _TILE)
        for output in range(row + tile, row + end):
            store(scratch.signed, output, load(net.outputs, scratch.rows[output]) * scratch.signs[output])
        for index in range(hiddens):
            vector = load(scratch.hidden, scratch.slots[slot + index])
            for output in range(tile, end):
                store(
                    scratch.partial,
                    (score + index * outputs + output) * LANES,
                    products(vector, load(scratch.signed, row + output)),
                )


@inlined
def _descend(net: Network, scratch: Scratch, step: Any) -> None:
    """Move the output rows by errorsᵀ × hidden, and the context words by errors × outputs."""
    keep_loops_short()
    hidden, slots, errors = scratch.hidden, scratch.slots, scratch.errors
    slot, hiddens, row, outputs, score = step.slot, step.hiddens, step.row, step.outputs, step.score
    for output in range(outputs):
        gradient = zero(hidden)
        for index in range(hiddens):
            gradient += errors[score + index * outputs + output] * load(hidden, slots[slot + index])
        add_to(net.outputs, scratch.rows[row + output], gradient * scratch.signs[row + output])
    tile, size = 0, outputs if net.cbow else _TILE
    while tile < outputs:  # a range with this step would cost a division
        for index in range(hiddens):
            own = slots[slot + index]
            # CBOW's own step picks up what the shared negatives, which descend first, left for it.
            gradient = load(hidden, own + 1) if net.cbow and step.context else zero(hidden)
            for output in range(tile, min(outputs, tile + size)):
                gradient += errors[score + index * outputs + output] * load(scratch.signed, row + output)
            if not net.cbow:
                add_to(hidden, own, gradient)
            elif not step.context:
                store(hidden, own + 1, gradient)
            else:  # as in word2vec and gensim, each context word takes the mean's whole gradient
                for member in range(step.members, step.members + step.context):
                    add_to(hidden, slots[member], gradient)
        tile += size


@inlined
def _logistic_loss(scratch: Scratch, step: Any) -> float:
    """Negative sampling and hierarchical softmax: −log σ(score) for each signed score."""
    keep_loops_short()
    loss = 0.0
    for at in range(step.hiddens * step.outputs):
        score = scratch.errors[step.score + at]
        if scratch.signs[step.row + at % step.outputs] != 0:
            loss += (abs(score) - score) / 2 + math.log1p(math.exp(-abs(score)))
    return loss


@inlined
def _softmax_errors(scratch: Scratch, step: Any, rate: Any) -> float:
    """Turn the step's scores into errors. Returns the loss."""
    errors, work, outputs, loss = scratch.errors, scratch.partial, step.outputs, 0.0
    for start in range(step.score, step.score + step.hiddens * outputs, outputs):
        for output in range(outputs):
            work[output] = errors[np.uint64(start + output)]
        store(work, outputs, zero(work) - 1e30)
        peaks = load(work, 0)
        for at in range(0, outputs, LANES):
            peaks = maximum(peaks, load(work, at))
        peak, sums = highest(peaks), zero(work)
        for at in range(0, outputs, LANES):
            powers = exp(load(work, at) - peak)
            store(work, at, powers)
            sums += powers
        loss += math.log(total(sums)) + peak - errors[start + step.target]
        scale = -rate / total(sums)
        for output in range(outputs):
            errors[np.uint64(start + output)] = scale * work[output]
        errors[start + step.target] += rate
    return loss
