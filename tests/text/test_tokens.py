import re
import textwrap
import unicodedata
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import embedding_explorer as ee
from embedding_explorer.text import tokens
from tests.helpers import DATA, check_text, needs_data, passages, words_in

PROSE = (
    "It was a bright morning, and the miller had gone down early to the river. Nobody saw him leave the "
    "house, or noticed that he carried a small brown parcel under his arm. By noon the whole village "
    "was talking about it, although not one of them could have said what the parcel held."
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hello, World! It's 3.14 or 1,000.", "hello world it's 3.14 or 1,000"),
        ("don’t ‘quote’ _stress_ new_york well-known", "don't quote stress new_york well known"),
        ("cafe\u0301 CAFÉ", "café café"),
        ("ﬁne oﬃce Congreſs ＡＢＣ Acme™", "fine office congress abc acme"),
        ("in\u00advis\u200bible\ufeff a\u00a0b\tc", "invisible a b c"),
        ("Привет, МИР! İstanbul", "привет мир istanbul"),
        ("नमस्ते दुनिया। हिन्दी", "नमस्ते दुनिया हिन्दी"),
        ("مَرْحَبًا، بالعـالم", "مَرْحَبًا بالعالم"),
        ("שָׁלוֹם, צה״ל", "שָׁלוֹם צה״ל"),
        ("می\u200cخواهم", "می\u200cخواهم"),
        ("我们喜欢音乐。", "我们 喜欢 音乐"),
        ("私は東京に行く", "私 は 東京 に 行く"),
        ("ฉันดื่มน้ำ", "ฉัน ดื่ม น้ำ"),
        ("iPhone很好", "iphone 很好"),
    ],
)
def test_words_in_any_script(text, expected):
    assert words_in(text) == unicodedata.normalize("NFC", expected).split()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"keep_case": True}, "The U S paid 12 for Colour"),
        ({"numbers": "mask"}, "the u s paid <number> for colour"),
        ({"numbers": "drop"}, "the u s paid for colour"),
        ({"stop_words": ["The", "for"]}, "u s paid 12 colour"),
        ({"pretokenised": True}, "the u.s. paid $12 for colour."),
        ({"token_pattern": r"[A-Z]{3,}"}, "the paid for colour"),
        ({"token_pattern": r"paid \S+"}, ["paid $12"]),
        (
            {"replacements": [("colour", "color"), ("U.S.", "united states"), ("for", "")]},
            "the united states paid 12 color",
        ),
        ({"phrases": [("u", "s"), ("u", "s", "paid")]}, "the u_s_paid 12 for colour"),
    ],
)
def test_options(options, expected):
    assert words_in("The U.S. paid $12 for Colour.", **options) == (
        expected.split() if isinstance(expected, str) else expected
    )


def test_links_are_masked():
    assert words_in("See https://example.org/a?b=1 or (ann.b@example.org).", mask_links=True) == [
        "see",
        "<url>",
        "or",
        "<email>",
    ]


def test_masking_spares_text_that_has_no_spaces():
    text = "我们https://t.cn/abc，喜欢a@b.com音乐"
    assert words_in(text, mask_links=True) == ["我们", "<url>", "喜欢", "<email>", "音乐"]


def test_a_replacement_that_would_change_other_words_is_refused():
    with pytest.raises(ee.UserError, match="Cannot replace “C\\+\\+”"):
        words_in("C++ or C", replacements=[("C++", "cpp")])
    assert words_in("C++ or C", replacements=[("C++", "cpp")], pretokenised=True) == ["cpp", "or", "c"]


def test_a_bad_pattern_names_its_fault():
    with pytest.raises(ee.UserError, match="unclosed"):
        words_in("text", token_pattern="(a")


@given(st.lists(st.text("abcAB .,;!\t-\n", max_size=40), min_size=1, max_size=6))
def test_ascii_tokens_match_a_plain_regular_expression(texts):
    corpus = ee.Corpus.from_texts(texts, ee.TextOptions(line_breaks="keep"))
    lines = [line for text in texts for line in text.split("\n") if line.strip()]
    expected = [re.findall("[a-z]+", line.lower()) for line in lines]
    assert passages(corpus) == expected
    assert dict(corpus.commonest(10**6)) == Counter(word for line in expected for word in line)
    assert (np.diff(corpus.counts) <= 0).all()


@given(st.text(max_size=60))
def test_any_text_gives_clean_words_whatever_its_normal_form(text):
    words = words_in(text)
    assert all(word and not re.search(r"\s", word) for word in words)
    assert words_in(unicodedata.normalize("NFD", text)) == words


def test_a_huge_line_is_one_whole_passage(monkeypatch):
    monkeypatch.setattr(tokens, "_BATCH_BYTES", 64)
    words = [f"w{number}" for number in range(3000)]
    assert passages(ee.Corpus.from_texts(["a b", " ".join(words), "c"])) == [["a", "b"], words, ["c"]]


def test_hard_wrapped_prose_is_joined_into_paragraphs():
    wrapped = "\n\n".join([textwrap.fill(PROSE, 60)] * 2)
    corpus = ee.Corpus.from_texts([wrapped])
    assert passages(corpus) == [words_in(PROSE)] * 2
    assert corpus.passage_text(1) == textwrap.fill(PROSE, 60)


@pytest.mark.parametrize("ending", ["", "."])
def test_one_sentence_a_line_stays_as_lines(ending):
    lines = [
        f"the {animal} walked slowly across the wide green field{ending}"
        for animal in ("cat", "dog", "cow", "hen")
    ]
    assert len(passages(ee.Corpus.from_texts(["\n".join(lines)]))) == 4


def test_line_end_hyphens_are_mended_unless_both_halves_are_words():
    text = "a good exam-\nple of a well-\nknown case\n\nit is well that it is known"
    assert passages(ee.Corpus.from_texts([text]))[0] == [
        "a",
        "good",
        "example",
        "of",
        "a",
        "well",
        "known",
        "case",
    ]


def test_gutenberg_matter_is_left_out_visibly_and_reversibly():
    book = (
        "Licence blurb\n*** START OF THE PROJECT GUTENBERG EBOOK X ***\n{}\n*** "
        "END OF THE PROJECT GUTENBERG EBOOK X ***\nterms\n"
    )
    corpus = ee.Corpus.from_texts([book.format("first story") + book.format("second tale")])
    assert passages(corpus) == [["first", "story"], ["second", "tale"]]
    assert "Gutenberg" in check_text(corpus)
    assert corpus.with_options(ee.TextOptions(keep_gutenberg=True)).count("licence") == 2


def test_duplicates_and_boilerplate_are_reported_and_can_be_dropped():
    texts = [f"story {word}\nSent from my telephone" for word in ("one", "two", "three", "one")]
    assert "1 duplicate document" in check_text(ee.Corpus.from_texts(texts))
    assert "4 × Sent from my telephone" in check_text(ee.Corpus.from_texts(texts))
    cleaned = ee.Corpus.from_texts(texts, ee.TextOptions(drop_duplicates=True, drop_boilerplate=True))
    assert passages(cleaned) == [["story", "one"], ["story", "two"], ["story", "three"]]
    assert cleaned.document_count == 3


def test_passages_lead_back_to_their_documents():
    corpus = ee.Corpus.from_texts(["A b.\nC d.", "", "E f."])
    assert corpus.passage_documents.tolist() == [0, 0, 2]
    assert corpus.source.text(0) == "A b.\nC d."


@needs_data
def test_novels_lose_their_licences_and_sentence_files_keep_their_lines():
    novel = ee.read_corpus(DATA / "corpus/novels/alice.txt")
    assert novel.count("gutenberg") == 0 and 700 < len(novel.passage_lines) < 1000
    for file in (DATA / "corpus/languages").iterdir():
        lines = [line for line in file.read_text(encoding="utf-8").split("\n") if line.strip()]
        corpus = ee.read_corpus(file)
        assert len(corpus.passage_lines) == len(lines)
        assert 12 < len(corpus.tokens) / len(lines) < 30


class TestPhrases:
    def test_scores_match_gensim(self):
        from gensim.models.phrases import Phrases

        random = np.random.default_rng(0)
        filler = [f"word{number}" for number in range(40)]
        sentences = [
            [*random.choice(filler, 4), *random.choice(["new york", "hong kong", "new car"]).split()]
            for _ in range(300)
        ]
        reference = Phrases(
            [list(map(str, words)) for words in sentences], min_count=5, threshold=0.3, scoring="npmi"
        )
        found = ee.find_phrases(ee.Corpus.from_texts(map(" ".join, sentences)), threshold=0.3)
        assert {"_".join(each.words): each.score for each in found} == pytest.approx(
            reference.export_phrases()
        )

    def test_a_pair_below_the_minimum_count_or_across_lines_is_no_phrase(self):
        assert ee.find_phrases(ee.Corpus.from_texts(["alpha beta"]), min_count=5) == []
        assert ee.find_phrases(ee.Corpus.from_texts(["alpha", "beta"] * 9), min_count=5) == []

    def test_typing_the_words_finds_the_phrase(self):
        corpus = ee.Corpus.from_texts(["we saw new york today"] * 6).with_phrases([("New", "York")])
        assert ee.train(corpus, ee.Counts()).vectors.resolve("New York") == "new_york"
