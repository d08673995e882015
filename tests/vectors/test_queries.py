import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import embedding_explorer as ee
from embedding_explorer.vectors.expressions import parse_expression
from embedding_explorer.vectors.word_vectors import OneHotVectors
from tests.helpers import DATA, needs_data


def assert_same_ranking(ours, theirs):
    assert [word for word, _ in ours] == [word for word, _ in theirs]
    np.testing.assert_allclose([score for _, score in ours], [score for _, score in theirs], atol=1e-5)


def test_queries_match_gensim(glove, gensim_glove):
    assert_same_ranking(glove.neighbours("tariff", 25), gensim_glove.most_similar("tariff", topn=25))
    assert_same_ranking(
        glove.analogy("man", "king", "woman"), gensim_glove.most_similar(["king", "woman"], ["man"])
    )
    assert_same_ranking(
        glove.analogy("man", "king", "woman", method="multiply"),
        gensim_glove.most_similar_cosmul(["king", "woman"], ["man"]),
    )
    assert_same_ranking(
        glove.calculate("2 paris - (france - italy) / 2").words,
        gensim_glove.most_similar([("paris", 2.0), ("france", -0.5), ("italy", 0.5)]),
    )
    assert glove.similarity("good", "great") == pytest.approx(
        gensim_glove.similarity("good", "great"), abs=1e-6
    )


def test_inputs_are_left_out_but_their_rank_is_shown(glove):
    answer = glove.calculate("King − man + woman")
    units = glove.matrix / np.linalg.norm(glove.matrix, axis=1, keepdims=True)
    target = units[glove.index["king"]] - units[glove.index["man"]] + units[glove.index["woman"]]
    order = [glove.words[row] for row in np.argsort(-(units @ target))]
    assert answer.words[0].word == "queen"
    assert {each.word: each.rank for each in answer.left_out} == {
        word: order.index(word) + 1 for word in ("king", "man", "woman")
    }


def test_typed_words_are_spelt_as_the_vocabulary_is():
    vectors = ee.WordVectors(["paris", "Apple", "apple", "don't", "café", "New_York"], np.eye(6))
    typed = ["Paris", "Apple", "APPLE", "don’t", "cafe\u0301", " new york "]
    assert [vectors.resolve(word) for word in typed] == list(vectors.words)


def test_unknown_words_get_close_spellings_and_a_reason(topic_model):
    with pytest.raises(ee.UnknownWord, match="Did you mean “horse”"):
        topic_model.vectors.neighbours("hrose")
    with pytest.raises(ee.UnknownWord, match="only once, too rare"):
        topic_model.vectors.neighbours("Aardvark")
    with pytest.raises(KeyError, match="/c/en/cat"):
        ee.WordVectors(["/c/en/cat", "/c/en/dog"], np.eye(2))["cat"]


def test_vectors_without_a_direction_are_never_ranked():
    vectors = ee.WordVectors(list("abcde"), [[1, 0], [0, 0], [np.nan, 1], [np.inf, 0], [-1e30, 1e30]])
    assert vectors.neighbours("a") == [("e", pytest.approx(-(0.5**0.5)))]
    assert [word for word, _ in vectors.combine([("a", 1)], method="multiply").words] == ["e"]
    with pytest.raises(ee.UserError, match="no direction"):
        vectors.neighbours("b")


def test_spelling_variants_can_be_hidden():
    vectors = ee.WordVectors(["tariff", "tariffs", "tarif", "duty"], [[1, 0], [1, 0.1], [1, 0.2], [1, 0.9]])
    assert [word for word, _ in vectors.neighbours("tariff", hide_variants=True)] == ["duty"]


def test_one_hot_words_are_equally_unlike_without_a_square_matrix():
    words = [f"w{number}" for number in range(50_000)]
    tracemalloc.start()
    vectors = OneHotVectors(words)
    assert (
        {found.similarity for found in vectors.neighbours("w7", 50)}
        == {0}
        == {vectors.similarity("w1", "w2")}
    )
    assert np.flatnonzero(vectors["w7"]).tolist() == [7]
    assert ee.evaluate(vectors, ee.parse_test_set("w1 w2 w3 w9", "t")).score == 0
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 300e6  # the matrix would take 10 GB


class TestExpressions:
    def parse(self, text):
        return parse_expression(text, {"well-known", "c++", "2 pac"}.__contains__)

    @pytest.mark.parametrize(
        ("text", "terms"),
        [
            ("king-man+woman", [("king", 1), ("man", -1), ("woman", 1)]),
            ("-2*(a - 0.5 b) + c/4", [("a", -2), ("b", 1), ("c", 0.25)]),
            ('"new york" - well-known + c++', [("new york", 1), ("well-known", -1), ("c++", 1)]),
            ("new york − “a+b” + don't", [("new york", 1), ("a+b", -1), ("don't", 1)]),
            ("1990 - 1980 + 2 pac", [("1990", 1), ("1980", -1), ("2 pac", 1)]),
        ],
    )
    def test_terms(self, text, terms):
        assert self.parse(text) == terms

    @pytest.mark.parametrize(
        ("text", "message"),
        [
            ("", "Type some"),
            ("a +", "ends where"),
            ("(a", "not closed"),
            ("a)", "no “\\(”"),
            ('"a', "quotation"),
            ("a * b", "by a number"),
            ("a / 0", "zero"),
            ("(" * 999 + "a" + ")" * 999, "nested"),
            ("__import__('os').system('x')", "missing"),
        ],
    )
    def test_mistakes(self, text, message):
        with pytest.raises(ee.UserError, match=message):
            self.parse(text)

    @given(
        st.recursive(
            st.sampled_from("abc").map(lambda word: (word, np.eye(3)["abc".index(word)])),
            lambda inner: (
                st.builds(lambda x, y: (f"({x[0]} - {y[0]})", x[1] - y[1]), inner, inner)
                | st.builds(lambda x, y: (f"({x[0]}+{y[0]})", x[1] + y[1]), inner, inner)
                | st.builds(lambda n, x: (f"({n} * {x[0]})", n * x[1]), st.integers(0, 4), inner)
            ),
            max_leaves=6,
        )
    )
    def test_weights_follow_the_algebra(self, case):
        terms = self.parse(case[0])
        assert [sum(weight for word, weight in terms if word == name) for name in "abc"] == case[1].tolist()

    @given(st.text("ab1.0 +-*/()\"'−", max_size=20) | st.text(max_size=12))
    def test_anything_gives_terms_or_a_message(self, text):
        try:
            assert all(np.isfinite(weight) for _, weight in self.parse(text))
        except ee.UserError as error:
            assert str(error)


class TestStarterVectors:
    def test_king_minus_man_plus_woman(self):
        vectors = ee.starter_model().vectors
        assert len(vectors) == 30_000
        assert vectors.calculate("king - man + woman").words[0].word == "queen"

    @needs_data
    def test_analogy_score(self):
        assert (
            ee.evaluate(ee.starter_model().vectors, ee.read_test_set(DATA / "eval/questions-words.txt")).score
            >= 0.53
        )
