"""GloVe and the counts model against plain NumPy."""

import numpy as np
import pytest

import embedding_explorer as ee
from embedding_explorer.core.simd import padded
from embedding_explorer.training import glove_run
from embedding_explorer.training.cooccurrence import counted
from tests.helpers import passages


def stated_counts(corpus, size, window):
    counts = np.zeros((size, size))
    for words in passages(corpus):
        ids = [corpus.index[word] for word in words if corpus.index[word] < size]
        for left in range(len(ids)):
            for right in range(left + 1, min(len(ids), left + window + 1)):
                counts[ids[left], ids[right]] += 1 / (right - left)
    return counts + counts.T


def test_counts_are_weighted_by_distance_and_stop_at_passage_ends(topic_corpus):
    size = topic_corpus.vocabulary_size(2)
    dense = np.zeros((size, size))
    with counted(topic_corpus, size, 3, 2, ee.Progress()) as table:
        dense[np.repeat(np.arange(size), np.diff(table.row_starts)), table.cells["column"]] = np.exp(
            table.cells["log_count"]
        )
        np.testing.assert_allclose(table.totals, dense.sum(axis=1), rtol=1e-5)
    np.testing.assert_allclose(dense, stated_counts(topic_corpus, size, 3), rtol=1e-5)


def test_a_words_row_can_be_shown(topic_corpus, topic_model):
    size = len(topic_model.vectors)
    stated = stated_counts(topic_corpus, size, topic_model.record.settings["window"])[
        topic_corpus.index["cat"]
    ]
    row = ee.cooccurrence_row(topic_model, topic_corpus, "Cat")
    assert {each.word: each.weight for each in row} == pytest.approx(
        {topic_corpus.words[at]: stated[at] for at in np.flatnonzero(stated)}
    )


@pytest.mark.parametrize("count", [0.5, 40.0])
def test_a_glove_step_is_adagrad_on_the_weighted_squared_error(count):
    random, dim, rate, x_max = np.random.default_rng(0), 10, 0.1, 10
    word, context = random.normal(size=(2, 1, dim)) / 2
    extras = np.array([[0.3, 4, 9, 0], [-0.2, 16, 25, 0]], np.float32)
    sides = [
        glove_run.Side(padded(vector), own.copy())
        for vector, own in zip((word, context), extras, strict=True)
    ]
    cells = np.array([(0, np.log(count))], [("column", np.int32), ("log_count", np.float32)])
    loss = glove_run.fit_cells(
        *sides, cells, np.array([[0, 1, 0]]), rate, np.log(x_max), dim, np.zeros(16, np.float32)
    )

    error = word[0] @ context[0] + 0.3 - 0.2 - np.log(count)
    slope = min(1, (count / x_max) ** 0.75) * error
    assert loss == pytest.approx(slope * error / 2, rel=1e-4)
    for side, (bias, bias_squares, squares, _), own, other in zip(
        sides, extras, (word, context), (context, word), strict=True
    ):
        np.testing.assert_allclose(
            side.vectors.data[:, :dim], own - rate * slope * other / squares**0.5, atol=1e-5
        )
        expected = [
            bias - slope / bias_squares**0.5,
            bias_squares + slope**2,
            squares + np.mean((slope * other) ** 2),
        ]
        np.testing.assert_allclose(side.extras[:3], expected, rtol=1e-4)


def test_glove_fits_the_log_counts_and_sums_its_two_sides(topic_corpus):
    model = ee.train(topic_corpus, ee.GloVe(dim=16, window=3, min_count=2))
    weights, counts = model.weights, stated_counts(topic_corpus, len(model.vectors), 3)
    fitted = (
        weights["input"] @ weights["output"].T
        + weights["input_extras"][:, :1]
        + weights["output_extras"][:, 0]
    )
    assert np.abs(fitted[counts > 5] - np.log(counts[counts > 5])).mean() < 0.1
    np.testing.assert_array_equal(model.vectors.matrix, weights["input"] + weights["output"])


def test_the_counts_model_is_the_svd_of_positive_pmi(topic_corpus):
    vectors = ee.train(topic_corpus, ee.Counts(dim=4, window=3, min_count=2)).vectors
    counts = stated_counts(topic_corpus, len(vectors), 3)
    smoothed = counts.sum(axis=0) ** 0.75
    with np.errstate(divide="ignore"):
        ppmi = np.maximum(0, np.log(counts / counts.sum(axis=1, keepdims=True) / (smoothed / smoothed.sum())))
    left, strengths, _ = np.linalg.svd(ppmi)
    expected = left[:, :4] * strengths[:4] ** 0.5
    np.testing.assert_allclose(vectors.matrix @ vectors.matrix.T, expected @ expected.T, atol=1e-3)
    again = ee.train(topic_corpus, ee.Counts(dim=4, window=3, min_count=2, threads=1)).vectors
    np.testing.assert_array_equal(again.matrix, vectors.matrix)
