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
_CACHED_DEPTH = 5  # the top of the tree is always at hand


class Network(NamedTuple):
    inputs: Rows  # the words, then the n-grams
    outputs: Rows  # the words, or the tree's nodes and then each thread's copy of the busiest
    size: int  # of the vocabulary
    busy: int  # how many nodes are copied
    ngram_starts: Ints  # empty without subwords
    ngram_rows: Ints
    path_starts: Ints  # each word's way down the Huffman tree,
    path_steps: Ints  # as 2 × node + branch
    loss: int
    cbow: bool
    window: int
    negative: int
    noise_shift: int  # 2 to this power is how many steps in a row share their negative samples


class Batch(NamedTuple):
    words: Ints
    before: Ints  # the window's reach on each side; both are 0 for a word that is only context
    after: Ints
    noise: Ints  # the negative samples


class Scratch(NamedTuple):
    """One thread's working memory, small enough to stay in the first-level cache."""

    copies: int  # where its copies of the busy nodes start
    hidden: Rows  # the ring, then CBOW's mean for each step
    entered: Rows  # each ring row as it came in
    in_ring: Ints  # how many copies of each word the ring holds
    steps: Any  # of STEP
    slots: Ints  # the steps' context words, as rows of `hidden`
    rows: Ints  # the steps' output rows,
    signs: Floats  # +1 where the score should rise, −1 where it should fall, 0 to skip,
    signed: Rows  # and their values times the sign
    partial: Floats  # 16 partial sums for each score
    errors: Floats  # a step's scores, then its errors: one row of outputs for each hidden vector


# Where one step's share of the scratch arrays lies.
STEP = np.dtype(
    [(name, np.int64) for name in ("target", "slot", "context", "hiddens", "row", "outputs", "score")]
)


@kernel
def gather(
    tokens: Ints, passage_starts: Ints, spans: Ints, keep_below: Ints, window: int, seed: int, batch: Batch
) -> int:
    """Subsample the spans and draw each word's window. Returns the number of words.

    A token's fate depends only on the seed and its position. So a span cut from a long passage can find
    the same neighbours that the spans beside it train on, and no pair is lost at a cut.
    """
    keep_loops_short()
    count = 0
    for span in range(len(spans)):
        start, stop, passage = spans[span, 0], spans[span, 1], spans[span, 2]
        first, position, margin = count, start, 0
        while position > passage_starts[passage] and margin < window:
            position -= 1
            margin += _is_kept(tokens, position, keep_below, seed)
        count = _collect(tokens, position, stop, keep_below, window, seed, batch, count)
        centres_end, position = count, stop
        while position < passage_starts[passage + 1] and count < centres_end + window:
            count = _collect(tokens, position, position + 1, keep_below, window, seed, batch, count)
            position += 1
        for at in range(first, count):
            reach = batch.before[at] if first + margin <= at < centres_end else 0
            batch.before[at], batch.after[at] = min(reach, at - first), min(reach, count - 1 - at)
    return count


@inlined
def _is_kept(tokens: Ints, position: int, keep_below: Ints, seed: int) -> bool:
    return low_half(random_bits(seed, position)) >> 2 < keep_below[tokens[position]]


@inlined
def _collect(
    tokens: Ints, start: int, stop: int, keep_below: Ints, window: int, seed: int, batch: Batch, count: int
) -> int:
    for position in range(start, stop):
        # Every token is written and only the kept ones are counted, which avoids a branch on a coin toss.
        batch.words[count] = tokens[position]
        batch.before[count] = 1 + below(random_bits(seed, position), window)
        count += _is_kept(tokens, position, keep_below, seed)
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
    ring, together, rate32 = len(scratch.entered.data), len(scratch.steps), np.float32(rate)
    loss, predictions, until_measured = 0.0, 0.0, 0
    for first in range(-net.window, count + net.window, together):
        steps, rows, scores = 0, 0, 0
        for centre in range(first, first + together):
            _fetch_ahead(net, batch, scratch, centre + _AHEAD, count)
            entering = centre + net.window
            if entering < count:
                _enter(net, batch.words[entering], scratch, entering & (ring - 1))
            if 0 <= centre < count and batch.before[centre] + batch.after[centre] > 0:
                step = scratch.steps[steps]
                step.slot, step.row, step.score = steps * (2 * net.window + 1), rows, scores
                _choose_hidden(net, batch, centre, scratch, step, ring + steps)
                _choose_outputs(net, batch, centre, scratch, step)
                _score(net, scratch, step)
                steps, rows, scores = steps + 1, rows + step.outputs, scores + step.hiddens * step.outputs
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
            predictions, until_measured = predictions + step.hiddens, measure_every
        if net.loss != SOFTMAX:
            for at in range(0, scores, LANES):
                store(scratch.errors, at, rate32 / (1.0 + exp(load(scratch.errors, at))))

        for index in range(steps):
            _descend(net, scratch, scratch.steps[index])
        for leaving in range(max(0, first - net.window), min(count, first + together - net.window)):
            _leave(net, batch.words[leaving], scratch, leaving & (ring - 1))
    return loss, predictions


@inlined
def _ngrams(net: Network, word: int) -> range:
    return range(net.ngram_starts[word], net.ngram_starts[word + 1]) if len(net.ngram_starts) else range(0, 0)


@inlined
def _node_row(net: Network, scratch: Scratch, node: int) -> int:
    return node + (scratch.copies & (node - net.busy) >> 63)  # without a branch: add `copies` if node < busy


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
                prefetch_to_write(net.outputs, _node_row(net, scratch, net.path_steps[entry] >> 1))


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
def _choose_hidden(
    net: Network, batch: Batch, centre: int, scratch: Scratch, step: Any, spare_row: int
) -> None:
    """List the context words in `slots`. CBOW's one hidden vector, their mean, is listed just before them."""
    keep_loops_short()
    hidden, slots, ring = scratch.hidden, scratch.slots, len(scratch.entered.data)
    before, start = np.int64(batch.before[centre]), step.slot + 1
    context = before + batch.after[centre]
    for index in range(2 * net.window):  # filling them all is quicker than a loop of unknown length
        slots[start + index] = (centre - before + index + (index >= before)) & (ring - 1)
    if net.cbow:
        mean = zero(hidden)
        for index in range(start, start + context):
            mean += load(hidden, slots[index])
        store(hidden, spare_row, mean * (np.float32(1) / np.float32(context)))
        slots[start - 1] = spare_row
    step.slot, step.context, step.hiddens = start - net.cbow, context, 1 if net.cbow else context


@inlined
def _choose_outputs(net: Network, batch: Batch, centre: int, scratch: Scratch, step: Any) -> None:
    keep_loops_short()
    word, rows, signs, first = batch.words[centre], scratch.rows, scratch.signs, step.row
    if net.loss == NEGATIVE:
        outputs = net.negative + 1
        rows[first], signs[first] = word, 1
        for draw in range(net.negative):
            other = batch.noise[(centre >> net.noise_shift) * net.negative + draw]
            rows[first + 1 + draw], signs[first + 1 + draw] = other, 0 if other == word else -1
    elif net.loss == HIERARCHICAL:
        outputs = net.path_starts[word + 1] - net.path_starts[word]
        for depth in range(outputs):
            turn = net.path_steps[net.path_starts[word] + depth]
            rows[first + depth], signs[first + depth] = _node_row(net, scratch, turn >> 1), 1 - 2 * (turn & 1)
    else:
        outputs = net.size
        for row in range(outputs):
            rows[first + row], signs[first + row] = row, 1
    step.target, step.outputs = word, outputs


@inlined
def _score(net: Network, scratch: Scratch, step: Any) -> None:
    keep_loops_short()
    first, last, at = step.row, step.row + step.outputs, step.score
    for output in range(first, last):
        store(scratch.signed, output, load(net.outputs, scratch.rows[output]) * scratch.signs[output])
    for slot in range(step.slot, step.slot + step.hiddens):
        vector = load(scratch.hidden, scratch.slots[slot])
        for output in range(first, last):
            store(scratch.partial, at * LANES, products(vector, load(scratch.signed, output)))
            at += 1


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
    for index in range(hiddens):
        gradient = zero(hidden)
        for output in range(outputs):
            gradient += errors[score + index * outputs + output] * load(scratch.signed, row + output)
        # As in word2vec and gensim, each of CBOW's context words takes the mean's whole gradient.
        for member in range(1, step.context + 1) if net.cbow else range(index, index + 1):
            add_to(hidden, slots[slot + member], gradient)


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
