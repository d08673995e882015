"""The inner loops of word2vec.

`learn` slides along a batch of words. A word's input vector is copied into a small ring as it enters the
window, trained there, and its change is written back as it leaves. Subwords differ only in which rows that
copy is the mean of.

At each step, a few hidden vectors (skip-gram: each context word; CBOW: their mean) are trained to predict
the centre word: `_score`, the loss's errors, `_move_outputs` and `_move_hidden`. The three losses differ
only in the output rows and in how scores become errors. A group of steps goes through each stage together,
because one step alone leaves the processor waiting on its own results. Negative samples are one more step
for the group.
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
    exp,
    highest,
    item,
    keep_loops_short,
    lanes_below,
    load,
    log_one_plus,
    maximum,
    prefetch_to_write,
    products,
    store,
    total,
    totals,
    zero,
)
from embedding_explorer.training.word2vec_batches import Batch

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


class Scratch(NamedTuple):
    """One thread's working memory, small enough to stay in the first-level cache."""

    copies: int  # where its copies of the busy rows start
    ring: int  # a power of two
    hidden: Rows  # the ring, then CBOW's means
    entered: Rows  # each of those as it came in
    in_ring: Ints  # how many copies of each word the ring holds
    steps: Any  # of STEP
    rows: Ints  # the steps' output rows,
    signs: Floats  # +1 where the score should rise and −1 where it should fall,
    signed: Rows  # and their values times the sign
    partial: Floats  # 16 partial sums for each score
    errors: Floats  # a step's scores, then its errors: for each output row, one a hidden vector
    weights: Floats  # how many times each score counts


# A step's hidden vectors are `hiddens` places from `first` on, passing over the one `gap` places along.
STEP = np.dtype(
    [(name, np.int64) for name in ("target", "first", "gap", "hiddens", "row", "outputs", "score")]
)


@kernel
def learn(
    net: Network, batch: Batch, count: int, scratch: Scratch, rate: float, measure_every: int
) -> tuple[float, float]:
    """Train on a batch. Returns the summed loss of the measured steps, and their number of predictions."""
    keep_loops_short()
    together, rate32 = len(scratch.steps) - 1, np.float32(rate)
    loss, predictions, until_measured, drawn = 0.0, 0.0, 0, 0
    for first in range(-net.window // together * together, count + net.window, together):
        for centre in range(first, first + together):
            _fetch_ahead(net, batch, scratch, centre + _AHEAD, count)
        for entering in range(max(0, first + net.window), min(count, first + net.window + together)):
            _enter(net, item(batch.words, entering), scratch, entering & (scratch.ring - 1))

        start, stop = max(0, first), min(count, first + together)
        steps, scores, made = _plan_steps(net, batch, start, stop, scratch)
        if net.loss == NEGATIVE and steps:
            scores = _share_negatives(net, batch, drawn, scratch, steps, scores)
            steps, drawn = steps + 1, drawn + net.negative
        for index in range(steps):
            _score(net, batch, drawn, scratch, scratch.steps[index])
        for at in range(0, scores, LANES):
            store(scratch.errors, at, totals(scratch.partial, at * LANES))

        until_measured -= 1
        if steps and net.loss == SOFTMAX:
            loss, predictions = loss + _softmax_errors(scratch, scratch.steps[0], rate32), predictions + made
        elif steps:
            if until_measured <= 0:
                loss, predictions = loss + _logistic_loss(scratch, scores), predictions + made
                until_measured = measure_every
            _logistic_errors(scratch, scores, rate32)

        for index in range(steps):
            _move_outputs(net, scratch, scratch.steps[index])
        for index in range(steps):
            _move_hidden(net, scratch, scratch.steps[index])
        for centre in range(start, stop if net.cbow else start):
            _share_out(batch, scratch, centre)
        for leaving in range(max(0, first - net.window), min(count, first + together - net.window)):
            _leave(net, item(batch.words, leaving), scratch, leaving & (scratch.ring - 1))
    return loss, predictions


@inlined
def _plan_steps(net: Network, batch: Batch, start: int, stop: int, scratch: Scratch) -> tuple[int, int, int]:
    """A step for each centre that has any context. Returns the numbers of steps, scores and predictions."""
    keep_loops_short()
    steps, rows, scores, predictions = 0, 0, 0, 0
    for centre in range(start, stop):
        before = np.int64(item(batch.before, centre))
        context = before + item(batch.after, centre)
        if context:
            step = scratch.steps[steps]
            step.first, step.gap, step.hiddens = centre - before, before, context
            step.row, step.score = rows, scores
            if net.cbow:
                _take_mean(scratch, step, centre)
            _choose_outputs(net, item(batch.words, centre), scratch, step)
            steps, rows, predictions = steps + 1, rows + step.outputs, predictions + step.hiddens
            scores += step.hiddens * step.outputs
    return steps, scores, predictions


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
        word = item(batch.words, centre + net.window)
        prefetch_to_write(net.inputs, word)
        for entry in _ngrams(net, word):
            prefetch_to_write(net.inputs, item(net.ngram_rows, entry))
    if _AHEAD <= centre < count:
        word = item(batch.words, centre)
        if net.loss == NEGATIVE:
            prefetch_to_write(net.outputs, word)
        elif net.loss == HIERARCHICAL:
            for entry in range(net.path_starts[word] + _CACHED_DEPTH, net.path_starts[word + 1]):
                prefetch_to_write(net.outputs, _own_row(net, scratch, item(net.path_steps, entry) >> 1))


@inlined
def _enter(net: Network, word: int, scratch: Scratch, slot: int) -> None:
    keep_loops_short()
    vector, parts = load(net.inputs, word), 1
    for entry in _ngrams(net, word):
        vector += load(net.inputs, item(net.ngram_rows, entry))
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
        add_to(net.inputs, item(net.ngram_rows, entry), change)


@inlined
def _slot(scratch: Scratch, first: int, gap: int, index: int) -> int:
    return (first + index + (index >= gap)) & (scratch.ring - 1)


@inlined
def _take_mean(scratch: Scratch, step: Any, centre: int) -> None:
    """CBOW's one hidden vector, in place of the step's context words."""
    keep_loops_short()
    mean, slot = zero(scratch.hidden), scratch.ring + (centre & (scratch.ring - 1))
    for index in range(step.hiddens):
        mean += load(scratch.hidden, _slot(scratch, step.first, step.gap, index))
    mean *= np.float32(1) / np.float32(step.hiddens)
    store(scratch.hidden, slot, mean)
    store(scratch.entered, slot, mean)
    step.first, step.gap, step.hiddens = centre, 1, 1


@inlined
def _share_out(batch: Batch, scratch: Scratch, centre: int) -> None:
    """As in word2vec and gensim, each context word takes the whole of the mean's change."""
    keep_loops_short()
    slot, before = scratch.ring + (centre & (scratch.ring - 1)), np.int64(item(batch.before, centre))
    change = load(scratch.hidden, slot) - load(scratch.entered, slot)
    for index in range(before + item(batch.after, centre)):
        add_to(scratch.hidden, _slot(scratch, centre - before, before, index), change)


@inlined
def _choose_outputs(net: Network, word: int, scratch: Scratch, step: Any) -> None:
    keep_loops_short()
    first = step.row
    if net.loss == NEGATIVE:
        outputs = 1
        _set_output(scratch, first, word, 1)
    elif net.loss == HIERARCHICAL:
        path = item(net.path_starts, word)
        outputs = item(net.path_starts, word + 1) - path
        for depth in range(outputs):
            turn = item(net.path_steps, path + depth)
            _set_output(scratch, first + depth, _own_row(net, scratch, turn >> 1), 1 - 2 * (turn & 1))
    else:
        outputs = net.size
        for row in range(outputs):
            _set_output(scratch, first + row, _own_row(net, scratch, row), 1)
    step.target, step.outputs = word, outputs


@inlined
def _set_output(scratch: Scratch, at: int, row: int, sign: int) -> None:
    scratch.rows[np.uint64(at)], scratch.signs[np.uint64(at)] = row, sign


@inlined
def _share_negatives(
    net: Network, batch: Batch, drawn: int, scratch: Scratch, steps: int, scores: int
) -> int:
    """One more step, which trains the others' hidden vectors against one set of samples.

    A word that is in several of their windows is scored once, and counts that many times.
    Returns the new number of scores.
    """
    keep_loops_short()
    shared, times, weights = scratch.steps[steps], scratch.partial, scratch.weights
    low, high = scratch.steps[0].first, 0
    for step in scratch.steps[:steps]:
        low, high = min(low, step.first), max(high, step.first + step.hiddens + (step.gap < step.hiddens))
    hiddens = high - low
    shared.first, shared.gap, shared.hiddens = low, hiddens, hiddens
    shared.row, shared.outputs, shared.score = steps, net.negative, scores
    for at in range(0, scores, LANES):
        store(weights, at, zero(weights) + 1.0)
    for at in range(0, hiddens, LANES):
        windows = zero(weights)
        for step in scratch.steps[:steps]:
            first = step.first - low - at
            gap, end = first + step.gap, first + step.hiddens + 1
            windows += lanes_below(end) - lanes_below(gap + 1) + lanes_below(gap) - lanes_below(first)
        store(times, at, windows)
    for draw in range(net.negative):
        other, wanted = item(batch.noise, drawn + draw), True
        # CBOW learns more if it skips a draw that is a true target. In skip-gram those are also the
        # hidden words, and in short passages would never be pushed away from themselves.
        for index in range(steps if net.cbow else 0):
            wanted &= item(scratch.rows, index) != other
        _set_output(scratch, steps + draw, other, -1)
        for at in range(0, hiddens, LANES):
            store(weights, scores + draw * hiddens + at, load(times, at) * wanted)
    return scores + hiddens * net.negative


@inlined
def _score(net: Network, batch: Batch, drawn: int, scratch: Scratch, step: Any) -> None:
    keep_loops_short()
    base, first, gap, hiddens = scratch.ring * net.cbow, step.first, step.gap, step.hiddens
    row, outputs, score = step.row, step.outputs, step.score
    for output in range(outputs):
        if row + output < net.negative:  # later samples, one at a time so that the requests do not queue
            prefetch_to_write(net.outputs, item(batch.noise, drawn + net.negative + row + output))
        signed = load(net.outputs, item(scratch.rows, row + output)) * item(scratch.signs, row + output)
        store(scratch.signed, row + output, signed)
        for index in range(hiddens):
            vector = load(scratch.hidden, base + _slot(scratch, first, gap, index))
            store(scratch.partial, (score + output * hiddens + index) * LANES, products(vector, signed))


@inlined
def _move_outputs(net: Network, scratch: Scratch, step: Any) -> None:
    """By errorsᵀ × hidden."""
    keep_loops_short()
    base, first, gap, hiddens = scratch.ring * net.cbow, step.first, step.gap, step.hiddens
    row, outputs, score = step.row, step.outputs, step.score
    for output in range(outputs):
        gradient = zero(scratch.hidden)
        for index in range(hiddens):
            vector = load(scratch.hidden, base + _slot(scratch, first, gap, index))
            gradient += item(scratch.errors, score + output * hiddens + index) * vector
        add_to(net.outputs, item(scratch.rows, row + output), gradient * item(scratch.signs, row + output))


@inlined
def _move_hidden(net: Network, scratch: Scratch, step: Any) -> None:
    """By errors × outputs."""
    keep_loops_short()
    base, first, gap, hiddens = scratch.ring * net.cbow, step.first, step.gap, step.hiddens
    row, outputs, score = step.row, step.outputs, step.score
    for tile in range(0, outputs, _TILE):
        for index in range(hiddens):
            slot = base + _slot(scratch, first, gap, index)
            vector = load(scratch.hidden, slot)
            for output in range(tile, min(outputs, tile + _TILE)):
                vector += item(scratch.errors, score + output * hiddens + index) * load(
                    scratch.signed, row + output
                )
            store(scratch.hidden, slot, vector)


@inlined
def _logistic_errors(scratch: Scratch, scores: int, rate: Any) -> None:
    keep_loops_short()
    for at in range(0, scores, LANES):
        store(scratch.errors, at, rate * load(scratch.weights, at) / (1.0 + exp(load(scratch.errors, at))))


@inlined
def _logistic_loss(scratch: Scratch, scores: int) -> float:
    """Negative sampling and hierarchical softmax: −log σ(score) for each signed score."""
    keep_loops_short()
    losses = zero(scratch.errors)
    for at in range(0, scores, LANES):
        score = load(scratch.errors, at)
        wrong = maximum(0.0, 0.0 - score)
        each = wrong + log_one_plus(exp(0.0 - score - 2.0 * wrong))
        losses += each * load(scratch.weights, at) * lanes_below(scores - at)
    return total(losses)


@inlined
def _softmax_errors(scratch: Scratch, step: Any, rate: Any) -> float:
    """Turn the step's scores into errors. Returns the loss."""
    errors, work, outputs, hiddens, loss = scratch.errors, scratch.partial, step.outputs, step.hiddens, 0.0
    for index in range(hiddens):
        for output in range(outputs):
            work[output] = errors[np.uint64(output * hiddens + index)]
        store(work, outputs, zero(work) - 1e30)
        peaks = load(work, 0)
        for at in range(0, outputs, LANES):
            peaks = maximum(peaks, load(work, at))
        peak, sums = highest(peaks), zero(work)
        for at in range(0, outputs, LANES):
            powers = exp(load(work, at) - peak)
            store(work, at, powers)
            sums += powers
        loss += math.log(total(sums)) + peak - errors[step.target * hiddens + index]
        scale = -rate / total(sums)
        for output in range(outputs):
            errors[np.uint64(output * hiddens + index)] = scale * work[output]
        errors[step.target * hiddens + index] += rate
    return loss
