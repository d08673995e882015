import dataclasses
import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import embedding_explorer as ee
from embedding_explorer.analysis.intervals import across_runs
from embedding_explorer.analysis.trust import change
from embedding_explorer.analysis.trust.provenance import search_script
from embedding_explorer.text.resampling import Pool
from tests.helpers import (
    DATA,
    TOPIC_OF,
    clustered_vectors,
    needs_data,
    passages,
    run_python,
    topic_table,
    topic_tags,
    topic_texts,
)


@pytest.fixture(scope="module")
def ensemble(topic_corpus, topic_model):
    return ee.check_stability(topic_corpus, topic_model, 6)


class TestStability:
    def test_neighbours_summarise_the_runs(self, ensemble):
        found = ensemble.neighbours("cat", 12)
        assert {TOPIC_OF.get(each.word) for each in found[:9]} == {"animals"} and ensemble.unit == "documents"
        for word, interval, share in found:
            values = [run.similarity("cat", word) for run in ensemble.runs]
            assert (
                interval.value == pytest.approx(np.mean(values), abs=1e-5)
                and interval.low < min(values) < max(values) <= interval.high
            )
            assert share == np.mean([word in dict(run.neighbours("cat")) for run in ensemble.runs])
        assert 0.8 < np.median(ensemble.steadiness()) <= 1

    def test_intervals_hold_a_new_run_95_times_in_100(self):
        draws = np.random.default_rng(0).normal(size=(3000, 6))
        intervals = (across_runs(row[1:], np.inf) for row in draws)
        assert np.mean(
            [each.low <= new <= each.high for each, new in zip(intervals, draws[:, 0], strict=True)]
        ) == pytest.approx(0.95, abs=0.012)

    def test_a_word_that_many_runs_lack_gets_no_interval(self):
        assert across_runs(np.array([0.1, 0.2, np.nan, np.nan])) is None and across_runs(
            np.array([0.1, 0.2, 0.3, np.nan])
        )

    def test_any_executor_gives_the_same_runs(self, ensemble, topic_corpus, topic_model):
        from distributed import Client

        with (
            ThreadPoolExecutor(1) as one,
            Client(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as cluster,
        ):
            for executor in (one, cluster.get_executor()):
                np.testing.assert_array_equal(
                    ee.check_stability(topic_corpus, topic_model, 6, executor=executor).matrices,
                    ensemble.matrices,
                )
        assert not np.array_equal(
            ee.check_stability(topic_corpus, topic_model, 2, seed=2).matrices, ensemble.matrices[:2]
        )

    @pytest.mark.parametrize(
        "settings", [ee.GloVe(epochs=3), ee.Counts(), ee.Word2Vec(subwords=True, epochs=2)]
    )
    def test_few_documents_are_resampled_by_passage(self, settings):
        found = ee.check_stability(ee.Corpus.from_texts(["\n".join(topic_texts(strays=True))]), settings, 2)
        assert found.unit == "passages" and len(found.neighbours("cat", 3)) == 3

    def test_a_resample_is_whole_documents(self):
        first, second = (
            Pool.of(ee.Corpus.from_texts(["a b\n\nc", "", "d"])),
            Pool.of(ee.Corpus.from_texts(["e a"])),
        )
        assert passages(first.joined(second).corpus_of(np.array([0, 0, 2]))) == [
            ["a", "b"],
            ["c"],
            ["a", "b"],
            ["c"],
            ["e", "a"],
        ]

    def test_refusals(self, topic_corpus, topic_model, elmo):
        with pytest.raises(ee.UserError, match="same text"):
            ee.check_stability(ee.Corpus.from_texts(topic_texts(seed=3)), topic_model)
        with pytest.raises(ee.UserError, match="word2vec, GloVe"):
            ee.check_stability(topic_corpus, elmo)
        progress = ee.Progress()
        progress.cancel()
        with pytest.raises(ee.Cancelled):
            ee.check_stability(topic_corpus, topic_model, progress=progress)


class TestComparing:
    def test_swapped_words_lead_and_random_halves_are_quiet(self):
        sample, quick = ee.sample_corpus(), ee.Word2Vec(dim=32, epochs=4)
        texts = [sample.source.text(at) for at in np.random.default_rng(5).permutation(249)]
        first, swap = (
            ee.Corpus.from_texts(texts[::2]),
            ee.TextOptions(replacements=[("army", "money"), ("money", "army")]),
        )
        assert ee.compare(first, ee.Corpus.from_texts(texts[1::2]), quick).significant.mean() < 0.01
        top = ee.compare(first, ee.Corpus.from_texts(texts[1::2], swap), quick).changes(10)
        assert {"army", "money"} <= {each.word for each in top if each.significant}

    def test_a_side_keeps_its_own_words_and_overlap_is_named(self, tmp_path):
        first, second = (
            ee.Corpus.from_texts(topic_texts()),
            ee.Corpus.from_texts([text.replace("dog", "hound") for text in topic_texts(seed=1)]),
        )
        found = ee.compare(first, second, ee.Word2Vec(epochs=20), controls=1)
        assert (
            "hound" in dict(found.sides[1].vectors.neighbours("cat"))
            and "hound" not in found.sides[0].vectors
        )
        assert {"dog", "hound"}.isdisjoint(each.word for each in found.changes())
        table = ee.read_corpus(topic_table(tmp_path / "t.csv"))
        assert (
            "overlap by 300"
            in ee.compare(
                table, table.where(ee.RowFilter("year", "=", "1990")), ee.Counts(), controls=1
            ).describe()
        )

    def test_alignment_is_scipys(self):
        from scipy.linalg import orthogonal_procrustes

        first, second = np.random.default_rng(0).normal(size=(2, 50, 6)).astype(np.float32)
        one, other = change.aligned(first, second)
        plain = second - second.mean(axis=0)
        plain /= np.linalg.norm(plain, axis=1, keepdims=True)
        np.testing.assert_allclose(other, plain @ orthogonal_procrustes(plain, one)[0], atol=1e-4)

    @pytest.mark.parametrize("shape", ["normal", "laplace"])
    def test_noise_alone_is_seldom_marked(self, shape):
        trials = getattr(np.random.default_rng(0), shape)(size=(200, 10_000))
        chances = np.array([change.p_values(each[:2000], each[2000:]) for each in trials])
        assert (chances < 0.05).mean() == pytest.approx(0.05, abs=0.005)
        assert np.mean([change.discoveries(each).any() for each in chances]) < 0.08

    def test_models_without_text_are_ranked_but_never_marked(self):
        first = clustered_vectors()
        turned = first.matrix @ np.linalg.qr(np.random.default_rng(0).normal(size=(24, 24)))[0]
        turned[[3, 4]] = turned[[4, 3]]
        found = ee.compare_models(ee.Model(first), ee.Model(ee.WordVectors(first.words, turned)))
        assert {each.word for each in found.changes(2)} == {"w3", "w4"} and not found.significant.any()
        assert np.median(found.distance) < 0.01 and "None is marked" in found.describe()

    def test_periods_show_a_word_changing_sides(self, tmp_path):
        periods = ee.train_periods(
            ee.read_corpus(topic_table(tmp_path / "t.csv", swap=True)),
            "year",
            2,
            ee.Word2Vec(epochs=40),
            runs=3,
        )
        early, late = periods.similarity("cat", "dog")
        assert (
            periods.names == ("1890", "1990")
            and early.low > late.high
            and periods.similarity("cat", "zzz") == [None, None]
        )
        early, late = periods.on_axis("cat", [("dog", "hammer"), ("fox", "drill")])
        assert early.high < 0 < late.low


class TestBias:
    @needs_data
    @pytest.mark.parametrize(("name", "effect"), [("Flowers and insects", 1.54), ("Career and family", 1.89)])
    def test_published_effect_sizes(self, name, effect):
        found = ee.weat(
            ee.read_vectors(DATA / "vectors/weat_w2v.txt"),
            {test.name: test for test in ee.published_tests()}[name],
        )
        assert (
            found.effect_size == pytest.approx(effect, abs=0.01)
            and found.p_value < 0.001
            and not found.missing
        )

    @pytest.mark.parametrize("cut", [3, 5])
    def test_weat_is_the_formula(self, cut):
        vectors, words = clustered_vectors(clusters=400), [f"w{at}" for at in range(14)]
        test = ee.BiasTest((*words[:cut], "zzz"), tuple(words[cut:8]), tuple(words[8:10]), tuple(words[10:]))
        leans = np.array(
            [
                np.subtract(
                    *(np.mean([vectors.similarity(word, each) for each in side]) for side in (test.a, test.b))
                )
                for word in words[:8]
            ]
        )
        found = ee.weat(vectors, test)
        assert found.effect_size == pytest.approx(
            (leans[:cut].mean() - leans[cut:].mean()) / leans.std(ddof=1), abs=1e-5
        )
        assert found.p_value == np.mean(
            [sum(part) >= sum(leans[:cut]) for part in itertools.combinations(leans, cut)]
        )
        assert found.missing == ("zzz",) and found.exact and "unsteady" in found.cautions[0]
        for each in found.words:
            without = dataclasses.replace(
                test, **{each.group: tuple(word for word in getattr(test, each.group) if word != each.word)}
            )
            assert each.effect_without == pytest.approx(ee.weat(vectors, without).effect_size)

    @pytest.mark.parametrize(
        ("text", "message"),
        [
            ("{", "not valid JSON"),
            ('{"x": ["w1"]}', '"y"'),
            ('{"x": "zzz", "y": "w1", "a": "w2", "b": "w3"}', "none of “zzz”"),
        ],
    )
    def test_a_bad_test_names_the_cause(self, tmp_path, text, message):
        (tmp_path / "t.json").write_text(text)
        with pytest.raises(ee.UserError, match=message):
            ee.weat(clustered_vectors(), ee.read_bias_test(tmp_path / "t.json"))

    def test_debiasing_neutralises_equalises_and_leaves_a_trace(self, glove):
        from sklearn.decomposition import PCA

        lists = ee.gender_debiasing()
        direction, after = ee.bias_direction(glove, lists.pairs), ee.debias(ee.Model(glove)).vectors
        halves = [(glove.unit(one) - glove.unit(other)) / 2 for one, other in lists.pairs]
        assert abs(PCA(1).fit([*halves, *np.negative(halves)]).components_[0] @ direction) == pytest.approx(
            1, abs=1e-5
        )
        assert glove.unit("nurse") @ direction < -0.2 and abs(after["nurse"] @ direction) < 1e-6
        assert after.similarity("nurse", "king") == pytest.approx(
            after.similarity("nurse", "queen"), abs=1e-6
        )
        assert after["king"] @ direction > 0 and np.linalg.norm(after["king"]) == pytest.approx(1)
        np.testing.assert_allclose(after["bride"], glove.unit("bride"), atol=1e-6)
        audit = ee.audit_debiasing(glove, after)
        assert (
            audit.lean[1] < 1e-6 < audit.lean[0] and audit.recovered[0].value > audit.recovered[1].value > 0.7
        )
        assert audit.quality[0][1].score == pytest.approx(audit.quality[0][0].score, abs=0.05)


class TestTheRecord:
    def test_the_script_makes_the_same_model(self, tmp_path):
        path = topic_table(tmp_path / "it's a {table}.csv")
        options = ee.TextOptions(
            stop_words=["the", 'a"\nb'],
            filters=[ee.RowFilter("year", ">=", "1900")],
            phrases=[("cat", "dog")],
        )
        corpus = ee.read_corpus(path, options=options)
        model = ee.train_more(ee.train(corpus, ee.Word2Vec(epochs=3)), corpus, 2)
        model = ee.debias(model, ee.Debiasing([("cat", "saw")], exempt=["rome"]))
        ee.save_model(ee.Entry("m", model, corpus), tmp_path / "m.eex")
        entry = ee.open_model(tmp_path / "m.eex", with_text=True)
        result = run_python(
            ee.python_script(entry.model, entry.corpus)
            + "import sys; ee.write_vectors(model.vectors, sys.argv[1])",
            tmp_path / "out.bin",
        )
        assert result.returncode == 0 and "not quite" not in result.stdout, result.stderr
        np.testing.assert_array_equal(ee.read_vectors(tmp_path / "out.bin").matrix, model.vectors.matrix)
        paragraph = ee.methods_paragraph(entry.model)
        for part in (
            "300 documents",
            "year is at least 1900",
            "removed 2 stop words",
            "stages of 3, 2",
            "seed 1",
            "numba",
            "debiasing",
            corpus.fingerprint[:16],
        ):
            assert part in paragraph
        assert entry.model.record.cpu_seconds > 0 and entry.model.record.peak_memory > 10e6

    def test_scripts_repeat_classifiers_taggers_and_searches(self, tmp_path, topic_model):
        ee.write_vectors(topic_model.vectors, tmp_path / "m.vec")
        model, corpus = (
            ee.open_model(tmp_path / "m.vec").model,
            ee.read_corpus(topic_table(tmp_path / "t.csv")),
        )
        test = ee.read_corpus(topic_table(tmp_path / "test.csv", 50, seed=1))
        heads = (
            ee.train_classifier(corpus, model, "year", test=test),
            ee.train_tagger(ee.read_tagged(topic_tags(tmp_path / "t"), "2"), model),
        )
        result = run_python(
            ee.python_script(model, heads=heads)
            + search_script(model, None, corpus, "cat's milk", "both", "sif")
        )
        best = ee.SearchIndex(corpus).using(model).search("cat's milk").hits[0]
        for part in (
            f"{heads[0].report.accuracy} ",
            f"\n{heads[1].report.f1}\n",
            f"{best.document} {best.score}",
        ):
            assert part in result.stdout, result.stderr
        assert f"accuracy was {heads[0].report.accuracy:.3f}" in ee.methods_paragraph(model, heads=heads)

    def test_a_copy_without_text_names_no_path(self, tmp_path, topic_model):
        ee.write_vectors(topic_model.vectors, tmp_path / "m.vec")
        entry = ee.open_model(tmp_path / "m.vec", limit=10)
        assert f"{str(tmp_path / 'm.vec')!r}, limit=10" in ee.python_script(entry.model)
        assert tmp_path.name not in str(entry.without_text().model.record)


def test_the_methods_paragraph_names_what_the_text_turned_out_to_need():
    book = "*** START OF THE PROJECT GUTENBERG EBOOK ***\nthe cat sat\non the mat"
    told = [
        ee.methods_paragraph(
            ee.train(ee.Corpus.from_texts([text], ee.TextOptions(line_breaks="join")), ee.OneHot())
        )
        for text in (book, "the cat sat on the mat")
    ]
    assert [("Gutenberg" in each, "wrapped" in each) for each in told] == [(True, True), (False, False)]
