import re

import pytest

import embedding_explorer as ee
from tests.helpers import DATA, needs_data, topic_table


def lines(texts, query, order="text", **options):
    corpus = ee.Corpus.from_texts(texts, ee.TextOptions(**options))
    return [tuple(line) for line in ee.concordance(corpus, query).ordered(order).lines()]


def test_lines_are_the_original_text():
    assert lines(["A Cat's cat-flap.", "", "“CAT!”"], "cat") == [
        (0, "A Cat's ", "cat", "-flap."),
        (2, "“", "CAT", "!”"),
    ]


@pytest.mark.parametrize(
    ("text", "query", "options", "match"),
    [
        ("In New York, today", "new york", {}, "New York"),
        ("In New York, today", "new york", {"phrases": [("new", "york")]}, "New York"),
        ("The Colour, red", "color", {"replacements": [("colour", "color")]}, "Colour"),
        ("An exam-\nple, here", "example", {}, "exam- ple"),
        ("The ﬁnal, word", "final", {}, "ﬁnal,"),
        ("我们喜欢学习。", "喜欢", {}, "喜欢"),
        ("Of the Cat, too", "cat", {"stop_words": ["of", "the"]}, "Cat"),
    ],
)
def test_matches_survive_preparation(text, query, options, match):
    ((_, left, found, right),) = lines([text], query, **options)
    assert found == match and left + found + right == " ".join(text.split())


def test_sorting_stops_at_the_passage():
    texts = ["b x c", "z\n\nx b", "a x a"]
    assert [line[0] for line in lines(texts, "x", "left")] == [1, 2, 0]
    assert [line[0] for line in lines(texts, "x", "right")] == [2, 1, 0]
    assert lines(texts, "z x") == lines(texts, "nope") == []


def test_filters_and_frequencies(tmp_path):
    corpus = ee.read_corpus(topic_table(tmp_path / "t.csv"))
    uses, early = (
        ee.concordance(corpus, "cat"),
        sum(corpus.source.text(at).split().count("cat") for at in range(300)),
    )
    assert len(uses.where(ee.RowFilter("year", "<=", "1900"))) == early
    assert uses.frequencies("year", "decade")[0] == ("1890s", early, pytest.approx(1e6 * early / 2400))


@needs_data
def test_novels_agree_with_a_regular_expression_and_flag_one_documents_words():
    corpus = ee.read_corpus(DATA / "corpus/novels")
    found, text = ee.concordance(corpus, "rabbit"), " ".join(corpus.source.text(0).split())
    own = [line for line in found.lines() if line.document == 0]
    assert len(own) == len(re.findall(r"(?i)\brabbit\b(?!['’]s)", text)) > 40
    assert all("".join(line[1:]) in text for line in own)
    assert "alice.txt" in found.caution() and "moby" in ee.concordance(corpus, "whale").caution()
    assert not ee.concordance(corpus, "the").caution()


def test_shared_contexts_and_those_that_part():
    texts = (
        ["drink hot tea leaves"] * 20 + ["drink hot coffee beans"] * 20 + ["some other words go here"] * 200
    )
    found = ee.shared_contexts(ee.Corpus.from_texts(texts), "tea", "coffee")
    assert set(found.shared) == {("drink", 20, 20), ("hot", 20, 20)}
    assert (found.first_only, found.second_only) == ([("leaves", 20, 0)], [("beans", 0, 20)])
    assert len(found.examples("beans", 1)) == 20 and not len(found.examples("beans", 0))
