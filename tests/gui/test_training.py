import gzip
import socket

import numpy as np
import pytest
from gensim.models import KeyedVectors
from PySide6.QtCore import Qt

from tests.helpers import TOPIC_OF, run_python, topic_purity


def test_the_sample_ends_on_a_labelled_map_with_one_click_and_no_network(user, monkeypatch):
    monkeypatch.setattr(
        socket.socket, "connect", lambda *arguments: pytest.fail("the sample used the network")
    )
    window = user.window
    user.click(window.welcome.sample_button)
    window.grab()
    labels = window.map_page.canvas.scatter.labels
    assert len(labels) > 40 and user.session.word in [label.word for label in labels]
    assert len(window.word_panel.neighbours.rows) >= 10
    assert (
        window.analogy_panel.answer.text() == "her"
        and "need more text" in window.analogy_panel.small_corpus.text()
    )
    assert "of true neighbours" in window.map_page.status.text() and not user.banner

    user.click(window.analogy_panel.starter_button, settle=False)
    user.wait(lambda: window.analogy_panel.answer.text() == "queen")
    assert not window.analogy_panel.starter_button.isVisible()


def test_a_dropped_file_shows_its_size_and_trains_with_typed_settings(user, text_file, tmp_path):
    (tmp_path / "mine.txt.gz").write_bytes(gzip.compress(text_file.read_bytes()))
    user.drop(tmp_path / "mine.txt.gz")
    corpus, panel = user.window.corpus_panel, user.window.train_panel
    assert "4,803 words" in corpus.size_label.text() and corpus.commonest.words[0] == "the"
    assert "window 3" in panel.chosen.text()

    user.pick(panel.algorithm, "CBOW")
    user.click(panel.fold_button)
    assert panel.form.inputs["epochs"].placeholderText().startswith("auto: ")
    user.type(panel.form.inputs["dim"], "lots")
    assert "whole number" in panel.problem.plain and not panel.train_button.isEnabled()
    user.type(panel.form.inputs["dim"], "12")
    user.click(panel.train_button)
    model = user.session.model
    assert (model.vectors.dim, model.record.settings["architecture"]) == (12, "cbow") and topic_purity(
        model.vectors
    ) > 0.95
    assert panel.curve.figure.points == model.record.curve


class TestALongRun:
    @pytest.fixture
    def running(self, user, text_file):
        user.drop(text_file)
        user.window.train_panel.form.set_values({"dim": 16, "epochs": 100_000, "window": 30, "threads": 1})
        user.click(user.window.train_panel.train_button, settle=False)
        user.wait(lambda: user.session.live is not None and user.window.train_panel.stop_button.isEnabled())
        return user

    def test_it_shows_neighbours_and_a_map_as_they_form(self, running):
        window, first = running.window, running.session.live
        running.session.select("cat")
        running.wait(lambda: running.session.live is not first and window.map_page.canvas.scatter)
        running.wait(
            lambda: (
                window.word_panel.neighbours.rows
                and TOPIC_OF.get(window.word_panel.neighbours.rows[0][0]) == "animals"
            )
        )
        running.wait(lambda: "left" in window.train_panel.status.text())

    def test_pause_resume_and_stop(self, running, qtbot):
        panel, progress = running.window.train_panel, running.window.trainer.progress
        running.click(panel.pause_button, settle=False)
        qtbot.wait(100)
        paused_at = progress.fraction
        qtbot.wait(150)
        assert progress.fraction == paused_at and panel.status.text() == "Paused"
        running.click(panel.pause_button, settle=False)
        running.wait(lambda: progress.fraction > paused_at)
        running.click(panel.stop_button)
        assert running.session.model.record.stopped_early and "stopped early" in running.session.entry.name

    def test_cancel_keeps_nothing_and_allows_another_run(self, running):
        running.click(running.window.train_panel.cancel_button)
        assert running.session.entries == [] and running.session.vectors is None
        assert (
            running.window.train_panel.train_button.isEnabled()
            and not running.window.word_panel.neighbours.rows
        )

    def test_a_cancelled_run_frees_its_memory_without_the_collector(self, running):
        job = dict(running.session.jobs)["train"]
        running.window.trainer.cancel()
        job.thread.join(10)
        assert job.error.__traceback__ is None

    def test_closing_the_window_ends_the_run(self, running):
        thread = dict(running.session.jobs)["train"].thread
        running.answers += [None, "Discard it"]
        assert not running.window.close() and thread.is_alive()
        assert running.window.close()
        thread.join(10)
        assert not thread.is_alive()


def test_the_real_program_exits_cleanly_in_mid_run(text_file):
    code = """
import sys
from PySide6.QtCore import QTimer
from embedding_explorer.cli.main import main
from embedding_explorer.gui import app
from embedding_explorer.gui.dialogs import asking
asking.choose = lambda parent, question, answers: answers[0]
def start(start=app.start):
    window = start()
    def step():
        if window.session.live is not None:
            print("closing in mid-run")
            window.close()
        elif window.session.corpus:
            window.train_panel.form.set_values({"dim": 16, "epochs": 100_000, "threads": 2})
            window.train_panel.train()
    timer = QTimer(window, interval=50)
    timer.timeout.connect(step)
    timer.start()
    return window
app.start = start
main()
"""
    result = run_python(code, text_file)
    assert (result.returncode, "closing in mid-run" in result.stdout, "Traceback" in result.stderr) == (
        0,
        True,
        False,
    )


def test_a_diverging_run_is_explained_beside_the_button(user, text_file):
    user.drop(text_file)
    user.window.train_panel.form.set_values({"dim": 16, "learning_rate": 1000})
    user.click(user.window.train_panel.train_button)
    assert "diverged" in user.window.train_panel.problem.plain
    assert all(np.isfinite(entry.model.vectors.matrix).all() for entry in user.session.entries)


def test_several_models_can_be_trained_switched_continued_exported_and_removed(trained, tmp_path, qtbot):
    user, window = trained, trained.window
    for title in ("GloVe", "Counts (PPMI + SVD)", "One-hot"):
        user.pick(window.train_panel.algorithm, title)
        qtbot.keyClick(window, Qt.Key.Key_T, Qt.KeyboardModifier.ControlModifier)
        user.settle()
        assert user.session.entry.name.startswith(title)
    assert (
        "no map" in window.map_page.placeholder.message.text()
        and window.map_page.placeholder.message.isVisible()
    )

    user.click_cell(window.models_panel.list, 0)
    first = user.session.entries[0].model
    assert [row[:2] for row in window.word_panel.neighbours.rows[:5]] == first.vectors.neighbours(
        user.session.word, 5
    )
    user.command("Export vectors…", tmp_path / "out.bin")
    np.testing.assert_array_equal(
        KeyedVectors.load_word2vec_format(tmp_path / "out.bin", binary=True).vectors, first.vectors.matrix
    )
    user.command("Train more…", 3)
    assert user.session.model.record.epochs_done == 23
    user.command("Rename…", "<b>Best</b>")
    assert window.models_panel.list.currentItem().text() == "<b>Best</b>"
    user.command("Remove", "Remove")
    assert window.models_panel.list.count() == 4
