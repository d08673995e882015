import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import embedding_explorer as ee
from embedding_explorer.analysis.encoding import encode
from embedding_explorer.text.excerpts import LONGEST, excerpts_of
from tests.helpers import DATA, MINILM, TOPIC_OF, needs_data, pretrained, topic_texts


@pytest.fixture(scope="module")
def index(topic_corpus, topic_model):
    return ee.SearchIndex(topic_corpus).using(topic_model)


@pytest.mark.parametrize("text_options", [{}, {"keep_case": True}, {"numbers": "mask"}])
@pytest.mark.parametrize(
    "model_options", [{}, {"keep_case": True}, {"phrases": [("new", "york")]}, {"stop_words": ["the"]}]
)
def test_a_corpus_is_encoded_as_its_texts_would_be_one_by_one(text_options, model_options):
    words = ["the", "The", "new", "york", "new_york", "cat", "Cat", "12", "<number>"]
    matrix = np.random.default_rng(0).normal(size=(len(words), 8))
    model = ee.Model(ee.WordVectors(words, matrix, options=ee.TextOptions(**model_options)))
    texts = ["The Cat of New York", "the new york cat is 12", "nothing known", "cat\r\ncat the"]
    corpus = ee.Corpus.from_texts(texts, ee.TextOptions(**text_options))
    seen = ee.SearchIndex(corpus).excerpts.whole_texts()
    alone = [ee.encoder_of(model).encode_texts([text], ee.Progress())[0] for text in seen]
    np.testing.assert_allclose(ee.document_vectors(corpus, model), alone, atol=1e-6)


def test_keyword_scores_are_bm25s():
    import bm25s

    texts = [text[4 : 20 + at % 30] for at, text in enumerate(topic_texts(200))]
    peer = bm25s.BM25()
    peer.index([text.split() for text in texts], show_progress=False)
    expected = peer.get_scores(["cat", "milk", "rome"])
    hits = ee.SearchIndex(ee.Corpus.from_texts(texts)).search("Cat, milk; ROME?", 500, "keywords").hits
    assert len(hits) == np.count_nonzero(expected)
    np.testing.assert_allclose(
        [hit.score for hit in hits], expected[[hit.document for hit in hits]], rtol=1e-5
    )


def test_english_matches_by_stem_but_prefers_the_word_typed():
    index = ee.SearchIndex(
        ee.Corpus.from_texts(["it is an important thing", "it is an imported thing", "it is the end"])
    )
    assert [(hit.document, hit.matched) for hit in index.search("the imported", 5, "keywords").hits] == [
        (1, ("imported",)),
        (0, ("important",)),
    ]


@pytest.mark.parametrize("weighting", ["mean", "sif"])
def test_static_pooling_is_the_formula(topic_model, weighting):
    vectors, words = topic_model.vectors, ["the", "cat", "cat", "milk"]
    shares = vectors.counts[vectors.rows_of(words)] / vectors.counts.sum()
    total = (0.001 / (0.001 + shares) if weighting == "sif" else np.ones(4)) @ np.array(
        [vectors[word] for word in words]
    )
    found = ee.document_vectors(
        ee.Corpus.from_texts(["The cat, cat zzz milk", "", "zzz"]), topic_model, weighting=weighting
    )
    np.testing.assert_allclose(found, [total / np.linalg.norm(total), 0 * total, 0 * total], atol=1e-6)


@needs_data
def test_sif_removes_the_first_singular_direction(glove):
    texts = pl.read_csv(DATA / "tasks/banking77/test.csv")["text"].head(400).to_list()
    model, corpus = ee.Model(glove), ee.Corpus.from_texts(texts)
    both = np.vstack(
        [ee.document_vectors(each, model) for each in (corpus, ee.Corpus.from_texts(["lost card"]))]
    )
    common = np.linalg.svd(both[:-1], full_matrices=False)[2][0]
    both -= np.outer(both @ common, common)
    both /= np.linalg.norm(both, axis=1, keepdims=True)
    hits = ee.SearchIndex(corpus).using(model).search("lost card", 5, "meaning").hits
    np.testing.assert_allclose([hit.score for hit in hits], np.sort(both[:-1] @ both[-1])[:-6:-1], atol=1e-4)


def test_meaning_finds_what_keywords_miss_and_both_adds_their_z_scores(index):
    hits = index.search("cat", 150, "meaning").hits
    assert all(TOPIC_OF.get(hit.text.split()[-1]) == "animals" for hit in hits)
    assert any(hit.keyword_rank is None and hit.related and not hit.matched for hit in hits)
    parts = np.zeros((3, len(index.excerpts)))
    for row, mode in zip(parts, ("meaning", "keywords", "both"), strict=True):
        for hit in index.search("cat milk", 1000, mode).hits:
            row[hit.passage] = hit.score
    np.testing.assert_allclose(parts[2], sum((row - row.mean()) / row.std() for row in parts[:2]), atol=1e-3)


def test_more_like_this_leaves_itself_out(index):
    hits = index.more_like(1, 20).hits
    assert all(hit.passage != 1 and TOPIC_OF[hit.text.split()[1]] == "food" for hit in hits)


@pytest.mark.parametrize("mode", ["both", "meaning", "keywords"])
def test_a_query_with_no_known_word_says_so(index, mode):
    with pytest.raises(ee.UserError, match=r"No word of the query is known.*zzz"):
        index.search("zzz", mode=mode)
    assert "zzz" in index.search("zzz cat", mode=mode).notes[0]
    assert index.search("zzz hamm", mode=mode, unfinished=True).hits[0].matched == ("hammer",)


@given(
    st.lists(
        st.lists(
            st.tuples(st.sampled_from(["ab ", "One two. ", "語", "é"]), st.integers(0, 900)), max_size=4
        ),
        min_size=1,
        max_size=4,
    )
)
def test_passages_lose_no_text_and_stay_short(shapes):
    texts = ["\n\n".join(piece * count for piece, count in document) for document in shapes]
    found = excerpts_of(ee.Corpus.from_texts(texts), ee.Progress())
    assert [text.replace(" ", "") for text in found.whole_texts()] == [
        "".join(text.split()) for text in texts
    ]
    assert all(0 < len(text.encode()) < 1.7 * LONGEST for text in found.texts)


def test_documents_are_numbered_as_rows_are_and_export_with_their_ids(tmp_path, topic_model):
    (tmp_path / "rows.csv").write_text("id,text\n=a,the cat and dog\nb,\n-7,a hammer and saw\n")
    corpus = ee.read_corpus(tmp_path / "rows.csv")
    index = ee.SearchIndex(corpus).using(topic_model)
    assert corpus.document_count == 2 and index.search("hammer").hits[0].document == 2
    for name, read, ids in (
        ("out.csv", pl.read_csv, ["'=a", "-7"]),
        ("out.parquet", pl.read_parquet, ["=a", "-7"]),
    ):
        ee.write_document_vectors(corpus, index.document_vectors(), tmp_path / name)
        table = read(tmp_path / name)
        assert table["document"].to_list() == [0, 2] and table["id"].to_list() == ids
        np.testing.assert_allclose(table[:, -16:].to_numpy(), index.document_vectors()[[0, 2]], atol=1e-6)


def test_encoding_goes_on_from_where_it_was_cancelled(elmo, topic_corpus, monkeypatch):
    class Impatient(ee.Progress):
        def check(self):
            if self.snapshot:
                raise ee.Cancelled

    excerpts, progress = excerpts_of(topic_corpus, ee.Progress()), Impatient()
    whole = encode(excerpts, elmo, "sif", (), ee.Progress())
    with pytest.raises(ee.Cancelled):
        encode(excerpts, elmo, "sif", (), progress)
    encoder, sizes = ee.encoder_of(elmo), []
    real = encoder.encode_texts
    monkeypatch.setattr(
        encoder, "encode_texts", lambda texts, progress: sizes.append(len(texts)) or real(texts, progress)
    )
    np.testing.assert_allclose(
        encode(excerpts, elmo, "sif", (progress.snapshot,), ee.Progress()).matrix, whole.matrix, atol=1e-5
    )
    assert 0 < sum(sizes) == len(excerpts) - len(progress.snapshot.matrix) < len(excerpts)
    assert not whole.fits(excerpts_of(ee.Corpus.from_texts(topic_texts(601, seed=1)), ee.Progress()), "sif")


def test_masked_text_is_never_shown_to_a_model():
    corpus = ee.Corpus.from_texts(["Write to ann@example.org today"], ee.TextOptions(mask_links=True))
    assert excerpts_of(corpus, ee.Progress()).whole_texts() == ["write to <email> today"]


def test_a_sentence_encoder_needs_no_shared_word():
    corpus = ee.Corpus.from_texts(
        ["My card was stolen.", "What is the exchange rate?", "How do I close an account?"]
    )
    found = ee.SearchIndex(corpus).using(pretrained(MINILM)).search("thief took wallet")
    assert found.hits[0].document == 0 and "nearest in meaning" in found.notes[0]
