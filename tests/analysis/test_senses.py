import numpy as np
import pytest

import embedding_explorer as ee
from embedding_explorer.analysis.senses import sense_counts
from embedding_explorer.analysis.word_groups import Grouping
from embedding_explorer.text.locating import find_occurrences, locate_words
from tests.helpers import TOPIC_OF, two_sense_table


def test_words_are_located_in_the_original_text():
    text = "“Don’t,” said Mr. O'Neil—the ﬁne well-known 我们喜欢."
    located = locate_words([text], ee.TextOptions())[0]
    assert [text[start:end] for _, start, end in located] == [
        "Don’t",
        "said",
        "Mr",
        "O'Neil",
        "the",
        "ﬁne",
        "well",
        "known",
        "我们",
        "喜欢",
    ]


def test_each_occurrence_comes_with_its_own_sentence():
    corpus = ee.Corpus.from_texts(
        [
            "Nothing here.",
            "It rained. Mr. Hill left the Bank at 5 p.m. today! The bank's bank shut.  Then he slept.",
        ]
    )
    found = find_occurrences(corpus, "bank", 10, ee.Progress())
    assert [(each.document, each.sentence, each.start) for each in found] == [
        (1, "Mr. Hill left the Bank at 5 p.m. today!", 18),
        (1, "The bank's bank shut.", 11),
    ]
    assert len(find_occurrences(corpus, "bank", 1, ee.Progress())) == 1


def test_hidden_text_is_not_quoted():
    corpus = ee.Corpus.from_texts(
        ["Write to ann@example.org about the bank."], ee.TextOptions(mask_links=True)
    )
    assert find_occurrences(corpus, "bank", 1, ee.Progress())[0].sentence == "write to <email> about the bank"


@pytest.mark.parametrize("rows", [12, 200])
@pytest.mark.parametrize("kind", ["topic_model", "elmo"])
def test_planted_senses_are_found_with_their_telling_words_and_shares(request, tmp_path, kind, rows):
    corpus = ee.read_corpus(two_sense_table(tmp_path, rows))
    found = ee.find_senses(corpus, "Mouse", ee.encoder_of(request.getfixturevalue(kind)))
    assert sorted({TOPIC_OF[word] for word in sense.words}.pop() for sense in found.senses) == [
        "animals",
        "tools",
    ]
    assert all(len(set(sense.members % 2)) == 1 and len(sense.members) == rows / 2 for sense in found.senses)
    names, table = sense_counts(found, corpus, Grouping("year", "decade"))
    assert names == ["1900s", "1990s"] and np.array_equal(np.sort(table, axis=1), [[0, 0, rows / 2]] * 2)


def test_requests_that_cannot_be_met(topic_model, tmp_path):
    corpus, encoder = ee.read_corpus(two_sense_table(tmp_path, 4)), ee.encoder_of(topic_model)
    assert len(ee.find_senses(corpus, "mouse", encoder, count=3).senses) == 3
    for word, options, message in (
        ("unicorn", {}, "does not occur"),
        ("mouse", {"count": 5}, "1 to 4"),
        ("mouse", {"layer": 3}, "layers are"),
    ):
        with pytest.raises(ee.UserError, match=message):
            ee.find_senses(corpus, word, encoder, **options)
