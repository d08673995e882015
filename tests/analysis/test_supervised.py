import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

import embedding_explorer as ee
from embedding_explorer.analysis.intervals import wilson
from embedding_explorer.analysis.supervised import dense, scores, svm
from embedding_explorer.analysis.supervised.baselines import ONE_HOT, TF_IDF, bag_predictions
from embedding_explorer.analysis.supervised.splitting import held_out
from embedding_explorer.text.tagged import entities_in
from tests.helpers import (
    DATA,
    MINILM,
    needs_data,
    pretrained,
    run_python,
    topic_table,
    topic_tags,
    topic_texts,
)


@pytest.fixture
def table(tmp_path):
    return ee.read_corpus(topic_table(tmp_path / "topics.csv", 300, seed=1))


@pytest.fixture
def corpus_of(tmp_path):
    def make(rows, name="rows.csv"):
        pl.DataFrame(rows, ["text", "label"], orient="row").write_csv(tmp_path / name)
        return ee.read_corpus(tmp_path / name, options=ee.TextOptions(text_columns=["text"]))

    return make


class TestBaselines:
    @staticmethod
    def sparse_examples(count):
        from scipy.sparse import csr_array

        random = np.random.default_rng(count)
        classes = np.arange(600) % count
        cells = random.random((600, 80)) * (random.random((600, 80)) < 0.1)
        cells[np.arange(600), classes] += random.random(600)
        cells[0] = 0
        return csr_array(cells.astype(np.float32)), classes

    @pytest.mark.parametrize("count", [2, 16, 35])
    def test_the_machines_are_scikit_learns(self, count, monkeypatch):
        from sklearn.svm import LinearSVC

        monkeypatch.setattr(svm, "_TOLERANCE", 1e-5)
        rows, classes = self.sparse_examples(count)
        expected = LinearSVC(dual=False, tol=1e-10).fit(rows[:400], classes[:400])
        # For two classes it keeps only the second's weights.
        found = svm._fit(rows[:400], classes[:400], ee.Progress())[:, 1 if count == 2 else slice(16)]
        np.testing.assert_allclose(
            found.T, np.column_stack([expected.coef_, expected.intercept_])[:16].squeeze(), atol=1e-3
        )
        np.testing.assert_array_equal(
            svm.predict(rows[:400], classes[:400], rows[400:], ee.Progress()), expected.predict(rows[400:])
        )

    def test_they_can_be_cancelled(self):
        rows, classes = self.sparse_examples(3)
        (progress := ee.Progress()).cancel()
        with pytest.raises(ee.Cancelled):
            svm._fit(rows, classes, progress)

    @needs_data
    def test_real_texts_get_the_labels_that_scikit_learn_gives(self):
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.pipeline import make_pipeline
        from sklearn.svm import LinearSVC

        rows = pl.read_csv(DATA / "tasks/banking77/test.csv")
        texts = rows["text"].str.to_lowercase().str.replace_all("[^a-z]+", " ").to_numpy()
        classes, testing = np.unique(rows["category"], return_inverse=True)[1], np.arange(len(rows)) % 4 == 0
        found = bag_predictions(list(texts), classes, ~testing, testing, ee.Progress())
        for name, options in (
            (TF_IDF, {"ngram_range": (1, 2), "sublinear_tf": True}),
            (ONE_HOT, {"binary": True, "use_idf": False}),
        ):
            peer = make_pipeline(TfidfVectorizer(token_pattern=r"\w+", **options), LinearSVC())
            expected = peer.fit(texts[~testing], classes[~testing]).predict(texts[testing])
            assert np.mean(found[name] == expected) > 0.99


class TestClassifying:
    @pytest.mark.parametrize(
        ("model", "head"),
        [
            *(("topic_model", head) for head in ("linear", "feed-forward", "lstm", "transformer")),
            ("elmo", "linear"),
            ("elmo", "layer-mix"),
            ("bert", "fine-tune"),
        ],
    )
    def test_every_head_learns_explains_and_survives_a_workspace(self, request, table, tmp_path, model, head):
        model, texts = request.getfixturevalue(model), ["the bread and honey", "paris oslo rome the", ""]
        before = ee.encoder_of(model).encode_texts(texts, ee.Progress())
        found = ee.train_classifier(table, model, "topic", head=head)
        assert (
            found.report.accuracy > 0.95 and len(found.report.true) == 60 and found.report.trained_on == 240
        )
        assert [each.label for each in found.predict(texts)] == ["food", "places", None]
        assert max(found.explain("the hammer").words, key=lambda word: word.effect).word == "hammer"
        np.testing.assert_array_equal(before, ee.encoder_of(model).encode_texts(texts, ee.Progress()))
        ee.save_model(ee.Entry("m", model, classifiers=(found,)), tmp_path / "m.eex")
        (again,) = ee.open_model(tmp_path / "m.eex").classifiers
        np.testing.assert_allclose(again.probabilities(texts), found.probabilities(texts), atol=1e-6)
        assert again.report.scores == found.report.scores and again.report.texts.equals(found.report.texts)

    def test_aggregators_see_word_order(self, corpus_of, topic_model):
        pairs = zip(topic_texts(1200)[::4], topic_texts(1200)[1::4], strict=True)
        rows = [
            row
            for one, other in pairs
            for a, b in [(one.split()[1:3], other.split()[1:3])]
            for row in ((" ".join(a + b), "x"), (" ".join(b + a), "y"))
        ]
        found = {
            head: ee.train_classifier(corpus_of(rows), topic_model, "label", head=head).report.accuracy
            for head in ("linear", "lstm", "transformer")
        }
        assert found["linear"] < 0.6 and min(found["lstm"], found["transformer"]) > 0.95

    def test_the_solver_is_logistic_regression(self, monkeypatch):
        from sklearn.linear_model import LogisticRegression

        monkeypatch.setattr(dense, "MARGIN", 0)
        random = np.random.default_rng(0)
        inputs, targets = random.normal(size=(300, 5)).astype(np.float32), random.integers(3, size=300)
        inputs[:, 0] += targets
        copies = random.integers(1, 4, size=300).astype(np.float32)
        found = dense._minimise(
            inputs, targets, copies, copies @ inputs**2, 0.1, np.zeros((6, 3)), 1e-9, ee.Progress()
        )
        expected = LogisticRegression(C=0.1, tol=1e-8).fit(inputs, targets, sample_weight=copies)
        np.testing.assert_allclose(found[:-1].T, expected.coef_, atol=2e-3)

    def test_equal_examples_count_as_often_as_they_occur(self):
        """A slight jitter stops them being merged. Each word has several tags, in unequal shares."""
        random = np.random.default_rng(0)
        table, words = random.normal(size=(40, 8)), random.zipf(1.5, 4000) % 40
        targets = (table[words, :3] + random.normal(size=(4000, 3))).argmax(axis=1)
        merged, apart = (
            dense.probabilities(
                dense.fit_linear(each, targets, 3, np.arange(4000) < 400, ee.Progress()), table
            )
            for each in (table[words], table[words] + random.normal(0, 1e-4, (4000, 8)))
        )
        np.testing.assert_allclose(merged, apart, atol=0.01)

    def test_probabilities_are_calibrated(self):
        random = np.random.default_rng(0)
        targets = random.integers(2, size=8000)
        vectors = (random.normal(size=(8000, 4)) + targets[:, None] * [1.5, 0, 0, 0]).astype(np.float32)
        weights = dense.fit_linear(vectors, targets, 2, np.arange(8000) < 1500, ee.Progress())
        true = 1 / (1 + np.exp(-1.5 * (vectors[:, 0] - 0.75)))
        assert np.abs(dense.probabilities(weights, vectors)[:, 1] - true).mean() < 0.03

    def test_copies_cannot_inflate_a_score(self, corpus_of, topic_model):
        random = np.random.default_rng(0)
        rows = [
            (form(f"{text} u{at}"), label)
            for at, text in enumerate(topic_texts(400))
            for label in [random.choice(["a", "b"])]
            for form in (str, str.upper, "{}!".format)
        ]
        report = ee.train_classifier(corpus_of(rows), topic_model, "label").report
        assert (
            report.baseline_accuracy < 0.65
            and "800 duplicates" in report.notes[0]
            and "not clearly better than always guessing" in report.verdict
        )
        assert report.scores[0].accuracy == pytest.approx(wilson(report.accuracy, len(report.true) / 3))

    def test_nothing_is_fitted_on_test_rows(self, corpus_of, topic_model):
        rows = [(text, "ab"[at % 2]) for at, text in enumerate(topic_texts(200))]
        tests = [
            corpus_of([*rows[:5], (text, label)], "test.csv")
            for text, label in (("cat", "a"), ("rome " * 50, "new"))
        ]
        first, second = (
            ee.train_classifier(corpus_of(rows), topic_model, "label", test=test) for test in tests
        )
        np.testing.assert_array_equal(first.weights["output"], second.weights["output"])
        assert (
            second.report.trained_on == 195
            and second.labels == ("a", "b")
            and second.report.accuracy == 5 / 6
        )
        assert (
            "5 texts that the test file has too" in second.report.notes[0]
            and "always wrong: “new”" in second.report.notes[1]
        )

    def test_a_long_text_is_quoted_with_a_mark_where_it_is_cut(self, corpus_of, topic_model):
        rows = [(text, "ab"[at % 2]) for at, text in enumerate(topic_texts(40))]
        test = corpus_of([("cat " * 300, "a"), ("rome", "b")], "test.csv")
        texts = ee.train_classifier(corpus_of(rows), topic_model, "label", test=test).report.texts
        assert texts.to_list() == ["cat " * 250 + "…", "rome"]

    def test_untidy_labels_are_handled_and_reported(self, corpus_of, topic_model):
        labels = ["Yes", " yes", "1", "1.0"] * 20 + ["", "N/A", "lone"]
        found = ee.train_classifier(
            corpus_of(list(zip(topic_texts(83), labels, strict=True))), topic_model, "LABEL"
        )
        notes = " ".join(found.report.notes)
        assert (
            found.labels == ("1", "Yes", "lone")
            and "2 documents with no label" in notes
            and "not scored" in notes
            and "“1.0”" in notes
        )

    def test_labels_from_folders_and_labelling_a_file(self, tmp_path, topic_model):
        for at, text in enumerate(topic_texts(80)):
            (folder := tmp_path / "texts" / ["animals", "food", "tools", "=places"][at % 4]).mkdir(
                parents=True, exist_ok=True
            )
            (folder / f"{at}.txt").write_text(text)
        corpus = ee.read_corpus(tmp_path / "texts")
        (tmp_path / "new.csv").write_text("body,id\nthe cat and the dog,1\n,2\nzzz qqq,3\nrome or oslo,4")
        assert "2 of 4" in ee.train_classifier(corpus, topic_model).label_file(
            tmp_path / "new.csv", tmp_path / "out.csv"
        )
        out = pl.read_csv(tmp_path / "out.csv")
        assert out.columns == ["body", "id", "predicted label", "probability"]
        assert out["predicted label"].to_list() == ["animals", None, None, "'=places"]

    def test_a_new_file_is_read_by_the_column_that_was_learnt(self, table, tmp_path, topic_model):
        (tmp_path / "new.csv").write_text("notes,text\n" + "rome oslo lima paris " * 5 + ",cat")
        assert "“text”" in ee.train_classifier(table, topic_model, "topic").label_file(
            tmp_path / "new.csv", tmp_path / "out.csv"
        )
        assert pl.read_csv(tmp_path / "out.csv")["predicted label"][0] == "animals"

    @pytest.mark.parametrize(
        ("given", "learnt"), [("yes no NA -", "no yes"), ("EU NA", "EU NA"), ("+ - 0", "+ - 0")]
    )
    def test_marks_for_a_missing_label(self, corpus_of, topic_model, given, learnt):
        rows = list(zip(topic_texts(60), given.split() * 30, strict=False))
        assert ee.train_classifier(corpus_of(rows), topic_model, "label").labels == tuple(learnt.split())

    @pytest.mark.parametrize(
        ("labels", "options", "message"),
        [
            ("aaaaaa", {}, "only one label"),
            ("abcdef", {}, "too little to hold"),
            ("ababab", {"head": "fine-tune"}, "needs BERT"),
            ("ababab", {"label_column": "text"}, "read as its text"),
            ("ababab", {"label_column": "nope"}, "no column"),
        ],
    )
    def test_mistakes_name_their_cause(self, corpus_of, topic_model, labels, options, message):
        with pytest.raises(ee.UserError, match=message):
            ee.train_classifier(
                corpus_of(list(zip(topic_texts(6), labels, strict=True))),
                topic_model,
                **{"label_column": "label"} | options,
            )

    def test_static_models_need_no_pytorch(self, tmp_path, topic_model):
        ee.write_vectors(topic_model.vectors, tmp_path / "m.vec")
        code = """
import sys, embedding_explorer as ee
model, corpus = ee.open_model(sys.argv[1]).model, ee.read_corpus(sys.argv[2])
ee.SearchIndex(corpus).using(model).search("cat")
ee.train_classifier(corpus, model, "topic", head="feed-forward").explain("cat")
ee.train_tagger(ee.read_tagged(sys.argv[3]), model, probe=True).tag("cat")
print("torch" in sys.modules)"""
        result = run_python(
            code, tmp_path / "m.vec", topic_table(tmp_path / "t.csv", 100), topic_tags(tmp_path / "t.conll")
        )
        assert result.stdout == "False\n", result.stderr


class TestScores:
    @given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=40))
    def test_f1_is_scikit_learns(self, pairs):
        true, predicted = np.array(pairs).T
        found = scores.f1(true, predicted, np.arange(len(true)), 5)
        assert (
            found.low <= found.value == pytest.approx(metrics.f1_score(true, predicted, average="macro"))
            and found.value <= found.high
        )
        assert [each.f1 for each in scores.by_class(true, predicted, "abcde")] == pytest.approx(
            metrics.f1_score(true, predicted, average=None)
        )

    def test_f1s_interval_allows_for_rare_classes_and_tiny_tests(self):
        true = np.array([0, 1] * 100 + [2])
        assert scores.f1(true, true % 2, np.arange(201), 3).high < 0.67
        assert scores.f1(true[:2], true[:2], np.arange(2), 2).low < 0.4

    @pytest.mark.parametrize("right", [0, 13, 40])
    def test_wilson_is_scipys(self, right):
        from scipy.stats import binomtest

        assert wilson(right / 40, 40)[1:] == pytest.approx(
            tuple(binomtest(right, 40).proportion_ci(method="wilson")), abs=1e-6
        )

    @given(
        st.lists(st.tuples(st.integers(0, 3), st.integers(0, 25)), min_size=1, max_size=80), st.integers(0, 5)
    )
    def test_a_split_parts_no_group_and_trains_every_class(self, pairs, seed):
        classes, groups = np.array(pairs).T
        testing = held_out(classes, groups, 0.2, seed)
        assert set(groups[testing]).isdisjoint(groups[~testing]) and set(classes[~testing]) == set(classes)


class TestTagging:
    def test_words_without_a_vector_are_reported(self, tmp_path, topic_model):
        text = ee.read_tagged(topic_tags(tmp_path / "train.conll"))
        (tmp_path / "test.conll").write_text("zzz O\ncat B-animals\n! O\n\n! O\nthe O\n")
        assert not ee.train_tagger(text, topic_model).report.notes
        (note,) = ee.train_tagger(
            text, topic_model, test=ee.read_tagged(tmp_path / "test.conll")
        ).report.notes
        assert "3 test words" in note and "zzz" not in note

    @given(
        st.lists(
            st.sampled_from(["O", *(f"{place}-{kind}" for place in "BIES" for kind in ("a", "b-c"))]),
            max_size=12,
        )
    )
    def test_entities_are_seqevals(self, tags):
        from seqeval.metrics.sequence_labeling import get_entities

        assert [(kind, start, stop - 1) for start, stop, kind in entities_in(tags)] == get_entities(tags)

    @needs_data
    def test_real_files_and_entity_f1(self, glove):
        from seqeval.metrics import f1_score

        treebank = ee.read_tagged(DATA / "tasks/ud_ewt/en_ewt-ud-dev.conllu")
        assert (
            len(treebank.words) == 2001
            and treebank.tags[0][:2] == ("ADP", "DET")
            and len({tag for tags in treebank.tags for tag in tags}) == 17
        )
        train, test = (
            ee.read_tagged(DATA / "tasks/wnut17" / name)
            for name in ("emerging.dev.conll", "emerging.test.annotated")
        )
        assert (len(test.words), sum(map(len, test.words))) == (1287, 23394)
        tagger = ee.train_tagger(train, ee.Model(glove), test=test)
        assert (
            0
            < tagger.report.f1
            == pytest.approx(f1_score(list(map(list, test.tags)), tagger.tag_words(test.words)))
        )

    @pytest.mark.parametrize(
        "text",
        [
            "#\tSYM\nAnn\tB-p\n\n#tag\tO\n",
            "\ufeff-DOCSTART- -X- O\r\n\r\n# x SYM \r\nAnn x B-p\r\n \r\n\r\n#tag x O",
            "# id = 1\n1\t#\t_\tSYM{0}\n2-3\tA\t_\t_{0}\n2\tAnn\t_\tB-p{0}\n\n1\t#tag\t_\tO{0}\n".format(
                "\t_" * 6
            ),
        ],
    )
    def test_dialects_read_alike(self, tmp_path, text):
        (tmp_path / "t").write_bytes(text.encode())
        found = ee.read_tagged(tmp_path / "t")
        assert (found.words, found.tags) == ((("#", "Ann"), ("#tag",)), (("SYM", "B-p"), ("O",)))

    @pytest.mark.parametrize(
        ("text", "message"), [("one\ntwo\n", "not a CoNLL file"), ("a O\nb\nc O\n", "line 2")]
    )
    def test_a_bad_file_names_the_cause(self, tmp_path, text, message):
        (tmp_path / "t").write_text(text)
        with pytest.raises(ee.UserError, match=message):
            ee.read_tagged(tmp_path / "t")

    def test_the_probe_shows_that_only_later_layers_see_context(self, elmo, topic_model, tmp_path):
        text = ee.read_tagged(topic_tags(tmp_path / "t.conll"), "2")
        tagger = ee.train_tagger(text, elmo, probe=True)
        scored, mix = tagger.report.probe
        assert (
            scored[0].accuracy.value < 0.87
            and tagger.layer > 0
            and tagger.report.accuracy > 0.97
            and "helped" in tagger.report.verdict
        )
        assert sum(mix) == pytest.approx(1) and mix[0] < 0.2
        assert ee.train_tagger(text, topic_model).report.accuracy < 0.87

    @pytest.mark.parametrize("head", ["layer-mix", "fine-tune"])
    def test_learnt_heads_tag_long_sentences_after_reopening(self, bert, tmp_path, head):
        tagger = ee.train_tagger(ee.read_tagged(topic_tags(tmp_path / "t.conll")), bert, head=head)
        ee.save_model(ee.Entry("m", bert, taggers=(tagger,)), tmp_path / "m.eex")
        (again,) = ee.open_model(tmp_path / "m.eex").taggers
        assert tagger.report.f1 > 0.95 and again.report.scores == tagger.report.scores
        assert again.tag("cat dog fox the")[2:] == [("fox", "B-animals"), ("the", "O")]
        tags = again.tag_words([["rome", "oslo", "lima", "the"] * 100])[0]
        assert len(tags) == 400 and tags.count("B-places") > 270

    def test_typed_text_is_split_as_treebanks_are(self, tmp_path):
        tagger = ee.train_tagger(
            ee.read_tagged(topic_tags(tmp_path / "t.conll", 40)), pretrained(MINILM), layer=1
        )
        assert [word for word, _ in tagger.tag("Ann’s cat isn't 3.5 m!")] == [
            "Ann",
            "'s",
            "cat",
            "is",
            "n't",
            "3.5",
            "m",
            "!",
        ]
