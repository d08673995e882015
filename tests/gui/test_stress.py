"""A user who never waits."""

import gc
import random

import psutil
from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QApplication, QFileDialog, QInputDialog

import embedding_explorer as ee
from embedding_explorer.core.places import data_folder
from embedding_explorer.gui.dialogs import asking
from embedding_explorer.workspace import autosave
from tests.helpers import TOPIC_OF, topic_table, topic_tags

ACTIONS = 2000


class Hasty:
    def __init__(self, user, folder, monkeypatch):
        self.user, self.random, self.saved = user, random.Random(0), folder / "saved.eex"
        self.tables = [topic_table(folder / f"{name}.csv", 200, seed) for seed, name in enumerate("ab")]
        self.tags = topic_tags(folder / "tags.conll", 40)
        monkeypatch.setattr(
            asking, "choose", lambda parent, question, answers: self.random.choice([*answers, None])
        )
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *a: (str(self.saved), ""))
        monkeypatch.setattr(QInputDialog, "getInt", lambda *a: (2, True))

    def word(self):
        return self.random.choice([*TOPIC_OF, "zzz"])

    def press(self, page, section, button):
        self.user.window.show_page(page)
        sections = self.user.window.pages[page]
        sections.tabs.setCurrentWidget(sections.pages[section])
        if (widget := getattr(sections.pages[section], button)).isVisible():
            widget.click()

    def train(self):
        panel = self.user.window.train_panel
        panel.choose(kind := self.random.choice(["Skip-gram", "CBOW", "GloVe", "One-hot"]))
        panel.train(**{} if kind == "One-hot" else {"dim": 16, "epochs": self.random.choice([3, 60])})

    def search(self):
        self.user.window.show_page("Search")
        self.user.window.search_page.tabs.setCurrentIndex(self.random.randrange(2))
        self.user.window.search_page.query.setText(self.word())

    def turn_page(self):
        window = self.user.window
        window.show_page(title := self.random.choice(list(window.pages)))
        if tabs := getattr(window.pages[title], "tabs", None):
            tabs.setCurrentIndex(self.random.randrange(tabs.count()))

    def tag(self):
        self.user.window.classify_page.pages["words"].source.choose(self.tags)
        self.press("Classify", "words", "train_button")

    def debias(self):
        self.user.window.bias_page.pages["direction"].boxes["pairs"].setPlainText("cat -> saw")
        self.press("Bias", "debias", "make_button")

    def act(self):
        window, session, choice = self.user.window, self.user.session, self.random.choice
        weighted = [
            (10, self.train),
            (8, self.turn_page),
            (5, self.search),
            (6, lambda: session.select(self.word(), seek=True)),
            (4, lambda: window.opener.open([choice(self.tables)])),
            (
                3,
                lambda: (
                    list(session.jobs)
                    and session.jobs.cancel(choice([key for key, job in session.jobs if job.shown] or [""]))
                ),
            ),
            (1, window.train_panel.stop_button.click),
            (1, window.train_panel.pause_button.click),
            (4, lambda: session.entries and session.choose_model(choice(session.entries).model)),
            (2, lambda: session.corpora and session.choose_corpus(choice(session.corpora))),
            (1, lambda: session.corpus and session.remove_corpus(session.corpus)),
            (
                8,
                lambda: window.commands[
                    choice(
                        [
                            "Remove",
                            "Undo the last removal",
                            "Save workspace",
                            "Check stability…",
                            "Train more…",
                            "Back",
                        ]
                    )
                ].trigger(),
            ),
            (
                3,
                lambda: self.press(
                    "Classify", "texts", choice(["train_button", "train_button", "remove_button"])
                ),
            ),
            (1, self.tag),
            (1, self.debias),
            (1, lambda: self.press("Compare", "changes", "compare_button")),
            (1, lambda: self.saved.exists() and window.opener.open([self.saved])),
            (0.5, window.keeper.new),
            (0.3, window.close),
        ]
        self.random.choices([action for _, action in weighted], [weight for weight, _ in weighted])[0]()
        self.user.qtbot.wait(self.random.choice([0, 1, 1, 20]))
        reopen_if_closed(self.user)


def reopen_if_closed(user):
    if not (window := user.window).isVisible():
        user.windows.remove(window)
        window.session.jobs.shut_down(60)
        window.deleteLater()
        user.open_window()


def check_that_the_views_are_current(user):
    if progress := user.window.trainer.progress:
        progress.resume()
    user.settle()
    reopen_if_closed(user)  # it closes only once it has saved
    window, session = user.window, user.session
    assert window.models_panel.list.count() == len(session.entries) and not session.watching
    if not (session.corpus and (entry := session.entry)) or entry.model.record.algorithm == "one-hot":
        return 0
    session.select("cat")
    window.search_page.query.setText("cat")
    for title in ("Map", "Search", "Text", "Classify"):
        window.show_page(title)
        getattr(window.pages[title], "tabs", window.search_page.tabs).setCurrentIndex(0)
        user.settle()
    vectors, index = entry.model.vectors, window.search_page.indexer.index
    assert [row[:2] for row in window.word_panel.neighbours.rows[:3]] == vectors.neighbours("cat", 3)
    assert (scatter := window.map_page.canvas.scatter) is None or scatter.scene.vocabulary is vectors.words
    assert window.text_page.pages["uses"].lines.uses.corpus is session.corpus
    assert window.classify_page.pages["texts"].result in (session.entry.classifiers or [None])
    if index and index.encoding:  # unless the user cancelled it
        assert (
            window.search_page.hits
            == ee.SearchIndex(session.corpus).using(entry.model).search("cat", 30).hits
        )
    return 1


def check_that_a_crash_would_lose_nothing(user):
    files = sorted(data_folder("autosave").glob("*/*.eex"), key=lambda file: file.name)
    if not user.session.unsaved:
        return 0
    found = autosave.recover(files, ee.Progress())
    parts = [found.saved, *found.parts.values()]
    assert not found.problems and found.saved_as == user.window.keeper.path
    for entry in user.session.entries:
        assert any(kept.supersedes(entry) for part in parts for kept in part.models), entry.name
    return 1


def what_is_held(user):
    user.session.jobs.shut_down(60)
    user.session.load(ee.Workspace())
    user.settle()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    values = sum(type(each) in (ee.Model, ee.Corpus) for each in gc.get_objects())
    return values, len(user.window.findChildren(QObject)), psutil.Process().memory_info().rss


def test_two_thousand_random_actions(user, tmp_path, monkeypatch):
    hasty, checked, recovered, held = Hasty(user, tmp_path, monkeypatch), 0, 0, []
    for number in range(1, ACTIONS + 1):
        hasty.act()
        if number % 100 == 0:
            checked += check_that_the_views_are_current(user)
            recovered += check_that_a_crash_would_lose_nothing(user)
        if number in (ACTIONS // 4, ACTIONS):
            held.append(what_is_held(user))
    growth = [late - early for early, late in zip(*held, strict=True)]
    assert checked >= 5 and growth[0] < 25 and growth[1] < 50 and growth[2] < 200e6, (checked, held)
    assert recovered >= 5 and ee.open_workspace(hasty.saved).all_corpora()


def test_training_layout_and_search_at_once(labelled):
    user, window = labelled, labelled.window
    model = user.session.model
    window.train_panel.train(epochs=100_000)
    user.session.choose_model(model)
    window.map_page.seed = 7
    window.map_page.map_only([])
    window.show_page("Search")
    window.search_page.query.setText("rome")
    assert {"train", "layout", "search index"} <= {key for key, _ in user.session.jobs}
    user.wait(
        lambda: (
            window.search_page.hits
            and window.search_page.hits[0].related
            and len(user.session.entry.layouts) == 2
        )
    )
    user.click(window.train_panel.stop_button)
    assert user.session.entries[1].model.record.stopped_early and user.session.model is model
