"""Whole runs: what they learn, how they end, and the settings chosen for them."""

import dataclasses
import threading

import numpy as np
import pytest

import embedding_explorer as ee
from embedding_explorer.core import limits
from embedding_explorer.core.arrays import unit_rows
from tests.helpers import DATA, needs_data, topic_purity, topic_texts
from tests.training.test_word2vec_maths import COMBINATIONS

WORD2VECS = [ee.Word2Vec(architecture=architecture, loss=loss, dim=16) for architecture, loss in COMBINATIONS]
STEPPING = [ee.Word2Vec(dim=16), ee.GloVe(dim=16)]
NINE_SENTENCES = [
    "the red car drove down the road",
    "the blue car drove down the street",
    "a red bird sang in the tree",
    "a blue bird sang in the garden",
    "she wore a red coat in winter",
    "she wore a blue coat in spring",
    "he painted the door red",
    "he painted the door blue",
    "the dog slept by the fire",
]


def topics_for(settings):
    return ee.Corpus.from_texts(topic_texts(strays=settings.key == "glove"))


def by_title(settings):
    return settings.title


class Acting(ee.Progress):
    """Does something to itself part of the way through training."""

    def __init__(self, action, **options):
        super().__init__(**options)
        self.action = action

    def report(self, fraction):
        if self.can_stop and fraction > 0.3 and self.action:
            action, self.action = self.action, None
            action(self)
        super().report(fraction)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(
    "settings",
    [*WORD2VECS, ee.Word2Vec(subwords=True, dim=16), ee.GloVe(dim=16), ee.Counts(dim=4)],
    ids=by_title,
)
def test_every_model_learns_the_topics(settings, threads):
    model = ee.train(topics_for(settings), dataclasses.replace(settings, threads=threads, min_count=2))
    # Several threads never repeat, and on forty words they get in each other's way. Chance is under 0.25.
    assert topic_purity(model.vectors) > (0.95 if threads == 1 else 0.9)
    if epochs := model.record.settings.get("epochs"):
        assert len(model.record.loss) == epochs and model.record.loss[-1] < model.record.curve[0][1]


@pytest.mark.parametrize(
    "settings", [ee.Word2Vec(architecture=a, loss=b) for a, b in COMBINATIONS] + [ee.Counts()], ids=by_title
)
def test_adjectives_in_the_same_slots_become_nearest_neighbours_untouched(settings):
    vectors = ee.train(ee.Corpus.from_texts(NINE_SENTENCES), settings).vectors
    assert vectors.neighbours("red")[0].word == "blue" and vectors.neighbours("blue")[0].word == "red"


@needs_data
def test_a_novel_does_not_collapse_untouched():
    model = ee.train(ee.read_corpus(DATA / "corpus/novels/pride-and-prejudice.txt"), ee.Word2Vec())
    units = unit_rows(model.vectors.matrix[:1000])
    assert abs((units @ units.T).mean()) < 0.15
    assert "mother" in dict(model.vectors.neighbours("father")) and "three" in dict(
        model.vectors.neighbours("two")
    )
    assert model.record.settings["threads"] == 1 and "epochs" in model.record.chosen


@pytest.mark.parametrize(
    "settings", [*WORD2VECS, ee.Word2Vec(subwords=True, dim=16), ee.GloVe(dim=16)], ids=by_title
)
@pytest.mark.parametrize(
    "text",
    ["a b", "spam " * 3000 + "eggs", "a b c d " * 3000],
    ids=["two words", "one word repeated", "a cycle"],
)
def test_default_rates_survive_repetitive_text(settings, text):
    for window in (None, 20):
        model = ee.train(
            ee.Corpus.from_texts([text]), dataclasses.replace(settings, window=window, epochs=20)
        )
        assert np.isfinite(model.vectors.matrix).all()


@pytest.mark.parametrize("settings", STEPPING, ids=by_title)
class TestARun:
    def test_the_same_seed_gives_the_same_bits_even_when_watched_and_paused(self, topic_corpus, settings):
        def pause_briefly(progress):
            progress.pause()
            threading.Timer(0.05, progress.resume).start()

        progress = Acting(pause_briefly, wants_snapshots=True)
        first, second = ee.train(topic_corpus, settings), ee.train(topic_corpus, settings, progress)
        assert first.vectors.matrix.tobytes() == second.vectors.matrix.tobytes()
        assert progress.snapshot.words == first.vectors.words
        assert not np.array_equal(
            first.vectors.matrix, ee.train(topic_corpus, dataclasses.replace(settings, seed=2)).vectors.matrix
        )

    def test_stop_keeps_what_was_learnt(self, settings):
        model = ee.train(
            topics_for(settings), dataclasses.replace(settings, epochs=100), Acting(ee.Progress.stop)
        )
        assert model.record.stopped_early and 30 <= model.record.epochs_done < 35
        assert (
            len(model.record.loss) == np.ceil(model.record.epochs_done) and topic_purity(model.vectors) > 0.9
        )

    def test_cancel_raises_and_leaves_no_thread(self, topic_corpus, settings):
        before = set(threading.enumerate())
        with pytest.raises(ee.Cancelled):
            ee.train(topic_corpus, dataclasses.replace(settings, threads=2), Acting(ee.Progress.cancel))
        assert set(threading.enumerate()) <= before

    def test_training_more_goes_on_and_leaves_the_old_model_alone(self, topic_corpus, settings):
        start = ee.train(topic_corpus, dataclasses.replace(settings, epochs=2))
        before = {name: weights.copy() for name, weights in start.weights.items()}
        more = ee.train_more(start, topic_corpus, 10)
        assert more.record.epochs_done == len(more.record.loss) == 12
        assert more.record.loss[2] < start.record.loss[0]
        assert all(np.array_equal(before[name], start.weights[name]) for name in before)
        with pytest.raises(ee.UserError, match="same text"):
            ee.train_more(start, ee.Corpus.from_texts(["other words"]), 1)


@pytest.mark.parametrize("settings", [*WORD2VECS, ee.GloVe(dim=16)], ids=by_title)
def test_divergence_is_explained_and_never_yields_nan(topic_corpus, settings):
    with pytest.raises(ee.Diverged, match="Lower the learning rate") as caught:
        ee.train(topic_corpus, dataclasses.replace(settings, learning_rate=1000))
    assert caught.value.model is None or np.isfinite(caught.value.model.vectors.matrix).all()


def test_a_run_that_diverges_late_offers_its_last_sound_state(topic_corpus, monkeypatch):
    from embedding_explorer.training.word2vec_run import Word2VecRun

    learn = Word2VecRun.learn

    def blow_up_halfway(run, chunk):
        if chunk.done > 0.5:
            run.settings = dataclasses.replace(run.settings, learning_rate=1e5)
        return learn(run, chunk)

    monkeypatch.setattr(Word2VecRun, "learn", blow_up_halfway)
    with pytest.raises(ee.Diverged) as caught:
        ee.train(topic_corpus, ee.Word2Vec(dim=16))
    assert np.abs(caught.value.model.vectors.matrix).max() < 10 and caught.value.model.record.stopped_early


def test_the_loss_curve_does_not_jump_with_the_reach_of_the_steps_that_are_measured():
    # Each word follows from the last, so near contexts are far easier than far ones.
    steps = np.random.default_rng(0).integers(1, 3, 100_000)
    corpus = ee.Corpus.from_texts([" ".join(f"w{word}" for word in np.cumsum(steps) % 500)])
    record = ee.train(corpus, ee.Word2Vec(dim=16, window=5, epochs=40, sample=0)).record
    assert np.std(np.diff([loss for _, loss in record.curve[100:]])) < 0.045  # else 0.08


def test_subwords_give_misspelt_words_vectors(topic_corpus):
    vectors = ee.train(topic_corpus, ee.Word2Vec(subwords=True, dim=16, min_count=2)).vectors
    assert vectors.is_composed("Hammmer") and not vectors.is_composed("hammer")
    assert vectors.similarity("hammmer", "drill") > 0.5 > vectors.similarity("hammmer", "cheese")
    with pytest.raises(ee.UnknownWord):
        vectors["ззз"]


def test_full_softmax_gives_its_input_weights_and_warns_when_slow(topic_corpus):
    model = ee.train(topic_corpus, ee.Word2Vec(loss="softmax", dim=16))
    np.testing.assert_array_equal(model.vectors.matrix, model.weights["input"])
    assert not ee.Word2Vec(loss="softmax").fitted(topic_corpus).cautions(topic_corpus)
    sample = ee.sample_corpus()
    assert "slow" in ee.Word2Vec(loss="softmax").fitted(sample).cautions(sample)[0]


@pytest.mark.parametrize(
    ("texts", "min_count", "message"),
    [
        ([], None, "is empty"),
        ([" \n"], None, "is empty"),
        (["... !"], None, "no words in it"),
        (["a b c"], 5, "No word is frequent enough"),
        (["a a a"], None, "only one distinct word"),
        (["a\nb\nc"], None, "no context"),
    ],
)
def test_each_reason_for_having_nothing_to_train_on_has_its_message(texts, min_count, message):
    with pytest.raises(ee.UserError, match=message):
        ee.train(ee.Corpus.from_texts(texts), ee.Word2Vec(min_count=min_count))


@pytest.mark.parametrize(
    "bad",
    [
        {"dim": 0},
        {"dim": 2.5},
        {"learning_rate": float("nan")},
        {"loss": "other"},
        {"loss": "hierarchical", "vectors": "sum"},
    ],
)
def test_bad_settings_are_refused(bad):
    with pytest.raises(ee.UserError):
        ee.Word2Vec(**bad)


def test_a_model_too_big_for_memory_is_refused_before_it_is_made(monkeypatch):
    monkeypatch.setattr(limits, "available_memory", lambda: 100e6)
    with pytest.raises(ee.UserError, match=r"needs about .* 100 MB is free"):
        ee.train(ee.sample_corpus(), ee.Word2Vec(dim=1000))
