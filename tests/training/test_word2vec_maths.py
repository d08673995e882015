"""The kernels against plain NumPy statements of the maths."""

import heapq
import itertools
from collections import Counter
from functools import partial

import numpy as np
import pytest

import embedding_explorer as ee
from embedding_explorer.core.arrays import cut_into_spans
from embedding_explorer.training import word2vec_batches as batches
from embedding_explorer.training import word2vec_kernels as kernels
from embedding_explorer.training import word2vec_tables as tables
from embedding_explorer.training.contexts import context_probabilities
from embedding_explorer.training.word2vec_run import Word2VecRun, scratch_for
from tests.helpers import run_python

COMBINATIONS = list(itertools.product(["skip-gram", "cbow"], ["negative", "hierarchical", "softmax"]))
CONTEXT, CENTRE, NOISE = [3, 9, 5, 3], 7, [1, 12, 7, 1]  # with a repeat, and a draw equal to the target


def stated_loss(inputs, outputs, net, settings):
    def word_vector(word):
        ngrams = (
            net.ngram_rows[net.ngram_starts[word] : net.ngram_starts[word + 1]] if settings.subwords else []
        )
        return inputs[[word, *ngrams]].mean(axis=0)

    def log_sigmoid(x):
        return -np.logaddexp(0, -x)

    hidden = np.array([word_vector(word) for word in CONTEXT])
    scores = (hidden.mean(axis=0, keepdims=True) if settings.architecture == "cbow" else hidden) @ outputs.T
    if settings.loss == "softmax":
        return (np.log(np.exp(scores).sum(axis=1)) - scores[:, CENTRE]).sum()
    if settings.loss == "negative":
        noise = [word for word in NOISE if word != CENTRE or settings.architecture == "skip-gram"]
        return -log_sigmoid(scores[:, CENTRE]).sum() - log_sigmoid(-scores[:, noise]).sum()
    nodes, branches = np.divmod(net.path_steps[net.path_starts[CENTRE] : net.path_starts[CENTRE + 1]], 2)
    return -log_sigmoid(scores[:, nodes] * (1 - 2 * branches)).sum()


def numerical_gradient(loss, matrix):
    gradient = np.zeros_like(matrix)
    for place in np.ndindex(matrix.shape):
        nudge = np.zeros_like(matrix)
        nudge[place] = 1e-5
        gradient[place] = (loss(matrix + nudge) - loss(matrix - nudge)) / 2e-5
    return gradient


def check_one_step(architecture, loss, dim, subwords=False, letters="abcdefghijklmnopqr"):
    corpus = ee.Corpus.from_texts(
        [" ".join(f"{letter}{letter} " * (40 - at) for at, letter in enumerate(letters))]
    )
    settings = ee.Word2Vec(
        architecture=architecture, loss=loss, dim=dim, window=2, negative=4, subwords=subwords
    ).fitted(corpus)
    net, random, rate = Word2VecRun(corpus, settings, None).net, np.random.default_rng(0), 0.1
    for rows in (net.inputs, net.outputs):
        rows.data[:, :dim] = random.normal(size=(len(rows.data), dim)) / dim**0.25
    inputs, outputs = (rows.data[:, :dim].astype(np.float64) for rows in (net.inputs, net.outputs))

    reach = np.array([0, 0, 2, 0, 0], np.int32)
    batch = batches.Batch(
        np.array([*CONTEXT[:2], CENTRE, *CONTEXT[2:]], np.int32), reach, reach, np.array(NOISE * 6, np.int32)
    )
    measured, predictions = kernels.learn(net, batch, 5, scratch_for(net, 0), rate, 1)

    assert measured == pytest.approx(stated_loss(inputs, outputs, net, settings), rel=1e-4)
    assert predictions == (1 if architecture == "cbow" else 4)
    # Each row in a mean takes its whole gradient, as in word2vec and fastText. A word here has 3 n-grams.
    undivided = (4 if architecture == "cbow" else 1) * (4 if subwords else 1)
    input_gradient = numerical_gradient(lambda nudged: stated_loss(nudged, outputs, net, settings), inputs)
    output_gradient = numerical_gradient(lambda nudged: stated_loss(inputs, nudged, net, settings), outputs)
    np.testing.assert_allclose(
        net.inputs.data[:, :dim], inputs - rate * undivided * input_gradient, atol=2e-5
    )
    np.testing.assert_allclose(net.outputs.data[:, :dim], outputs - rate * output_gradient, atol=2e-5)
    assert not net.inputs.data[:, dim:].any() and not net.outputs.data[:, dim:].any()


@pytest.mark.parametrize("subwords", [False, True])
@pytest.mark.parametrize(("architecture", "loss"), COMBINATIONS)
def test_a_step_follows_the_gradient(architecture, loss, subwords):
    check_one_step(architecture, loss, 10, subwords)


def test_full_softmax_over_more_than_one_tile_of_words():
    check_one_step("skip-gram", "softmax", 10, letters="abcdefghijklmnopqrstuvwxyz0123456789")


def test_cbow_steps_that_share_negatives_follow_the_gradient_of_their_summed_loss():
    corpus = ee.Corpus.from_texts([" ".join(f"w{number} " * (20 - number) for number in range(18))])
    net = Word2VecRun(
        corpus, ee.Word2Vec(architecture="cbow", dim=10, window=1, negative=3).fitted(corpus), None
    ).net
    for rows in (net.inputs, net.outputs):
        rows.data[:, :10] = (
            np.random.default_rng(len(rows.data) + (rows is net.inputs)).normal(size=(18, 10)) / 2
        )
    inputs, outputs = (rows.data[:, :10].astype(np.float64) for rows in (net.inputs, net.outputs))
    words, noise = [2, 4, 6, 8], [1, 3, 5]

    def loss(inputs, outputs):
        means = np.array([inputs[4], (inputs[2] + inputs[6]) / 2, (inputs[4] + inputs[8]) / 2, inputs[6]])
        return (
            np.logaddexp(0, -(means * outputs[words]).sum(axis=1)).sum()
            + np.logaddexp(0, means @ outputs[noise].T).sum()
        )

    batch = batches.Batch(
        *(np.array(each, np.int32) for each in (words, [0, 1, 1, 1], [1, 1, 1, 0], noise * 4))
    )
    assert kernels.learn(net, batch, 4, scratch_for(net, 0), 0.1, 1) == pytest.approx(
        (loss(inputs, outputs), 4), rel=1e-4
    )
    expected = outputs - 0.1 * numerical_gradient(lambda nudged: loss(inputs, nudged), outputs)
    np.testing.assert_allclose(net.outputs.data[:, :10], expected, atol=2e-5)
    # These two words are each in one mean only, and a mean of two.
    expected = inputs - 0.2 * numerical_gradient(lambda nudged: loss(nudged, outputs), inputs)
    np.testing.assert_allclose(net.inputs.data[[2, 8], :10], expected[[2, 8]], atol=2e-5)


@pytest.mark.parametrize("window", [1, 3, 12])
def test_skip_gram_steps_that_share_negatives_count_a_word_once_for_each_window(window):
    size, random = 2 * window + 4, np.random.default_rng(window)
    corpus = ee.Corpus.from_texts([" ".join(f"w{number} " * (40 - number) for number in range(size))])
    settings = ee.Word2Vec(architecture="skip-gram", dim=6, window=window, negative=3).fitted(corpus)
    centres, noise = (window + 1 & ~1) + np.arange(2), [1, 3, 5]
    for _ in range(5):
        net, (before, after) = Word2VecRun(corpus, settings, None).net, np.zeros((2, size), np.int32)
        for rows in (net.inputs, net.outputs):
            rows.data[:, :6] = random.normal(size=(size, 6)) / 2
        inputs, outputs = (rows.data[:, :6].astype(np.float64) for rows in (net.inputs, net.outputs))
        before[centres], after[centres] = random.integers(window + 1, size=(2, 2))
        pairs = [(at, c) for c in centres for at in range(c - before[c], c + after[c] + 1) if at != c]

        def loss(inputs, outputs, pairs=pairs):
            return sum(
                np.logaddexp(0, -inputs[at] @ outputs[centre])
                + np.logaddexp(0, outputs[noise] @ inputs[at]).sum()
                for at, centre in pairs
            )

        batch = batches.Batch(np.arange(size, dtype=np.int32), before, after, np.array(noise * 4, np.int32))
        measured = kernels.learn(net, batch, size, scratch_for(net, 0), 0.1, 1)
        assert measured == pytest.approx((loss(inputs, outputs), len(pairs)), rel=1e-4)
        for rows, old, slope in (
            (net.inputs, inputs, numerical_gradient(partial(loss, outputs=outputs), inputs)),
            (net.outputs, outputs, numerical_gradient(partial(loss, inputs), outputs)),
        ):
            np.testing.assert_allclose(rows.data[:, :6], old - 0.1 * slope, atol=5e-5)


def test_other_widths_cached_by_another_process_do_not_get_mixed_up():
    check_one_step("skip-gram", "negative", 10)
    code = "import sys; from tests.training.test_word2vec_maths import check_one_step as check\n"
    code += "for dim in sys.argv[1:]: check('skip-gram', 'negative', int(dim))"
    for dims in ([50], [300, 50, 10]):
        result = run_python(code, *dims)
        assert result.returncode == 0, result.stderr


def test_a_processor_without_wide_vectors_gets_the_same_maths():
    code = (
        "from tests.training.test_word2vec_maths import *\nfor each in COMBINATIONS: "
        "check_one_step(*each, 20)"
    )
    result = run_python(code, NUMBA_CPU_NAME="generic")
    assert result.returncode == 0, result.stderr


def pairs_trained(tokens, starts, longest_span, keep, window):
    spans = cut_into_spans(starts, longest_span)
    batch = batches.Batch(*np.empty((4, len(tokens) + 2 * window * len(spans) + 1), np.int32))
    count = batches.gather(
        tokens,
        starts,
        spans,
        batches.Keeping((keep * tables.CERTAIN).astype(np.int32), len(keep)),
        window,
        5,
        batch,
    )
    return Counter(
        (int(batch.words[at]), int(batch.words[other]))
        for at in range(count)
        for other in range(at - batch.before[at], at + batch.after[at] + 1)
        if other != at
    )


def test_a_long_line_trains_whole_however_it_is_cut():
    tokens, starts = np.arange(20_000, dtype=np.int32), np.array([0, 20_000])
    everything = pairs_trained(tokens, starts, 1000, np.ones(20_000), 1)
    assert everything == Counter(pair for at in range(19_999) for pair in ((at, at + 1), (at + 1, at)))
    half = np.full(20_000, 0.5)
    assert pairs_trained(tokens, starts, 7, half, 1) == pairs_trained(tokens, starts, 20_000, half, 1)


def test_a_wide_window_reaches_as_far_across_a_cut_as_anywhere_else():
    tokens, starts, half = np.arange(80_000, dtype=np.int32), np.array([0, 80_000]), np.full(80_000, 0.5)
    kept = sorted({centre for centre, _ in pairs_trained(tokens, starts, 80_000, half, 1)})
    place, pairs = {word: at for at, word in enumerate(kept)}, pairs_trained(tokens, starts, 7, half, 5)
    offsets = np.array([place[other] - place[centre] for centre, other in pairs])
    assert set(pairs.values()) == {1}
    shares = np.bincount(offsets + 5) / len(kept)
    np.testing.assert_allclose(shares, [0.2, 0.4, 0.6, 0.8, 1, 0, 1, 0.8, 0.6, 0.4, 0.2], atol=0.01)


def test_windows_are_dynamic_and_stop_at_a_passage_end():
    pairs = pairs_trained(
        np.arange(40_000, dtype=np.int32), np.arange(0, 40_001, 1000), 300, np.ones(40_000), 4
    )
    assert all(centre // 1000 == other // 1000 for centre, other in pairs)
    by_distance = np.bincount([abs(centre - other) for centre, other in pairs]) / 80_000
    np.testing.assert_allclose(by_distance, [0, 1, 0.75, 0.5, 0.25], atol=0.01)


def test_subsampling_keeps_the_stated_share():
    tokens = np.tile(np.arange(3, dtype=np.int32), 30_000)
    centres = Counter()
    for (centre, _), count in pairs_trained(
        tokens, np.array([0, len(tokens)]), 1000, np.array([1, 0.3, 0]), 1
    ).items():
        centres[centre] += count / 60_000
    assert centres == pytest.approx({0: 1, 1: 0.3}, abs=0.01)


@pytest.mark.parametrize(
    "counts", [[5, 5], [9, 1], [1000, 400, 400, 30, 7, 7, 7, 1], 100_000 // np.arange(1, 300)]
)
def test_negative_samples_follow_the_counts_to_the_three_quarters(counts):
    counts, noise = np.array(counts), np.empty(1_000_000, np.int32)
    batches.draw_noise(tables.alias_table(counts), 1, noise)
    np.testing.assert_allclose(
        np.bincount(noise) / len(noise), counts**0.75 / (counts**0.75).sum(), atol=0.0015
    )


@pytest.mark.parametrize("counts", [[3, 1], [4, 4, 4, 4, 4], 10_000 // np.arange(1, 200)])
def test_huffman_codes_are_as_short_as_possible(counts):
    heap, least = sorted(counts), 0
    while len(heap) > 1:
        least += (merged := heapq.heappop(heap) + heapq.heappop(heap))
        heapq.heappush(heap, merged)
    starts, steps = tables.huffman_paths(np.array(counts))
    assert np.diff(starts) @ counts == least
    assert len({tuple(steps[a:b] % 2) for a, b in itertools.pairwise(starts)}) == len(counts)
    assert set(steps[starts[:-1]] // 2) == {0} and steps.max() // 2 == len(counts) - 2


@pytest.mark.parametrize("loss", ["negative", "hierarchical", "softmax"])
def test_predicted_contexts_approach_the_true_ones(loss):
    corpus = ee.Corpus.from_texts(["sun hot"] * 300 + ["sun bright"] * 100 + ["ice cold", "ice hard"] * 200)
    model = ee.train(corpus, ee.Word2Vec(loss=loss, dim=16, sample=0, epochs=30))
    predicted = dict(zip(model.vectors.words, context_probabilities(model, "sun"), strict=True))
    assert (predicted["hot"], predicted["bright"]) == pytest.approx((0.75, 0.25), abs=0.05)
    assert ee.predicted_contexts(model, "sun", 1)[0].word == "hot"
