import numpy as np
import pytest

import embedding_explorer as ee
from embedding_explorer.analysis.axes import arithmetic_path

CAPITALS = [("france", "paris"), ("italy", "rome"), ("japan", "tokyo"), ("egypt", "cairo")]


def test_an_axis_is_the_mean_of_its_pairs_and_reports_their_agreement():
    vectors = ee.WordVectors(["a", "b", "c", "d"], [[-1, 0], [1, 0], [0, -1], [0, 1]])
    axis = ee.make_axis(vectors, [("a", "b"), ("c", "d"), ("a", "missing")])
    np.testing.assert_allclose(axis.direction, [0.5**0.5] * 2, atol=1e-6)
    assert axis.agreement == pytest.approx(0) and axis.missing == ("missing",)
    assert ee.make_axis(vectors, [("a", "b"), ("a + c", "b + c")]).agreement == pytest.approx(1)
    with pytest.raises(ee.UserError, match="cancel out"):
        ee.make_axis(vectors, [("a", "b"), ("b", "a")])


def test_words_fall_on_the_expected_side(glove):
    axis = ee.make_axis(glove, [("he", "she"), ("man", "woman"), ("king", "queen")])
    uncle, aunt = ee.positions_on(glove, ["uncle", "aunt"], axis)[:, 0]
    assert uncle < 0 < aunt


def test_a_relations_arrows_all_point_the_same_way(glove):
    found = ee.relation(glove, CAPITALS)
    arrows = found.xy[:, 1] - found.xy[:, 0]
    assert (arrows[:, 0] > np.abs(arrows[:, 1])).all() and 0.5 < found.shown <= 1


def test_a_list_is_clustered_and_its_odd_one_out_matches_gensim(glove, gensim_glove):
    words = ["cat", "paris", "dog", "rome", "horse", "london"]
    order = ee.similarities(glove, words).words
    assert {"cat", "dog", "horse"} in (set(order[:3]), set(order[3:]))
    meals = ["breakfast", "cereal", "dinner", "lunch"]
    assert ee.similarities(glove, meals).odd_one_out == gensim_glove.doesnt_match(meals)


def test_an_analogy_is_drawn_as_a_true_parallelogram(glove):
    path = arithmetic_path(glove, glove.calculate("king - man + woman"))
    (a, b), (c, total) = path.arrows
    assert [path.words[at] for at in (a, b, c, -1)] == ["man", "king", "woman", "queen"]
    np.testing.assert_allclose(path.xy[b] - path.xy[a], path.xy[total] - path.xy[c], atol=1e-5)
    assert np.linalg.norm(path.xy[b] - path.xy[a]) == pytest.approx(
        np.linalg.norm(glove.unit("king") - glove.unit("man")), abs=1e-5
    )
