"""The lessons, and what makes the window one product: undo, memory, names, fit, faults and shortcuts."""

import plistlib
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from PySide6 import QtWidgets
from PySide6.QtWidgets import QApplication

from embedding_explorer.contextual import extra
from embedding_explorer.gui import shortcut
from embedding_explorer.gui.dialogs.fault import report_fault
from embedding_explorer.gui.widgets.figure_view import FigureView


def test_a_class_walks_through_the_lessons(user, text_file, monkeypatch):
    monkeypatch.setattr(extra, "is_installed", lambda: False)
    user.click(user.window.welcome.learn_button)
    page = user.window.learn_page
    meaning, steps, losses, _, context, costs = page.lessons
    assert (
        meaning.analogy.text().endswith("queen")
        and meaning.angles[0].figure.cosine == 0 < meaning.angles[1].figure.cosine
    )
    for number, lesson in enumerate(page.lessons):
        user.click_cell(page.list, number)
        assert all(view.figure for view in lesson.findChildren(FigureView)) and not lesson.problem.plain
        user.window.grab()
    assert "recorded" in context.origin.text() and costs.hint.isVisible()
    user.click_cell(page.list, 1)
    user.click(steps.step_button)
    assert steps.figure.figure.number == 1
    user.click_cell(page.list, 2)
    assert losses.count.text() == "This step scores 2 rows"
    user.click(losses.practise_button)
    assert "Open some text first" in user.banner
    user.drop(text_file)
    user.click(losses.practise_button)
    assert user.session.model.record.settings["loss"] == "hierarchical" and user.window.map_page.shown
    assert user.window.train_panel.settings().loss == "negative"
    user.open_page("Learn")
    user.click_cell(page.list, 5)
    assert costs.models.rows[0][:2] == (user.session.entry.name, user.session.model.record.seconds)


def test_removals_can_be_undone(trained):
    user, session = trained, trained.session
    entry, corpus = session.entry, session.corpus
    session.set_list("mine", ["cat"])
    session.set_list("mine", [])
    session.remove_corpus(corpus)
    assert not session.workspace({}).all_corpora()
    session.jobs.start("about it", lambda progress: progress.pause() or progress.check(), owner=entry.model)
    user.command("Remove")
    assert user.window.welcome.isVisible() and "Removed" in user.banner
    user.click(user.window.banner.buttons[0])
    for _ in range(2):
        user.command("Undo the last removal")
    assert session.entry.corpus is corpus
    assert (session.model, session.corpus, session.word_lists) == (entry.model, corpus, {"mine": ("cat",)})
    assert (
        session.entry.layouts == entry.layouts
        and not user.window.commands["Undo the last removal"].isEnabled()
    )


def test_the_window_remembers_its_size(user):
    user.window.resize(user.window.minimumSizeHint().width() + 7, 555)
    user.window.close()
    assert type(user.window)().height() == 555


def test_every_control_has_a_name_and_no_shortcut_is_shared(labelled):
    window = labelled.window
    kinds = (
        QtWidgets.QLineEdit,
        QtWidgets.QPlainTextEdit,
        QtWidgets.QComboBox,
        QtWidgets.QSlider,
        QtWidgets.QTableView,
        QtWidgets.QTextBrowser,
        FigureView,
    )
    own = [
        each
        for kind in kinds
        for each in window.findChildren(kind)
        if not each.objectName().startswith("qt_")
    ]
    assert len(own) > 100 and not [each for each in own if not each.accessibleName()]
    keys = [key for action in window.commands.values() if (key := action.shortcut().toString())]
    assert len(keys) == len(set(keys))
    for menu in (action.menu() for action in window.menuBar().actions()):
        letters = [
            action.text().partition("&")[2][:1].lower() for action in menu.actions() if "&" in action.text()
        ]
        assert len(letters) == len(set(letters)), menu.title()


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_every_page_fits_a_small_screen(labelled, theme):
    window = labelled.window
    window.set_theme(theme)
    for title, page in window.pages.items():
        labelled.open_page(title)
        for section in range(len(getattr(page, "pages", "1"))):
            if hasattr(page, "pages"):
                page.tabs.setCurrentIndex(section)
            labelled.settle()
            window.grab()
            assert (
                window.size().toTuple() == (1280, 720)
                and page.minimumSizeHint().boundedTo(page.size()) == page.minimumSizeHint()
            ), (title, section)


def test_a_fault_shows_its_log_once_and_offers_to_save(trained, tmp_path):
    user = trained
    for _ in range(3):
        report_fault(user.window, ZeroDivisionError("<b>oops</b>"))
    user.click(user.dialog.copy_button)
    assert QApplication.clipboard().text().count("ZeroDivisionError: <b>oops</b>") == 1
    user.answers.append(tmp_path / "w.eex")
    user.click(user.dialog.save_button)
    assert (tmp_path / "w.eex").exists() and not user.session.unsaved


@pytest.mark.skipif(sys.platform != "linux", reason="it points the home folder elsewhere as Linux does")
def test_shortcuts_start_this_installation(tmp_path, monkeypatch):
    for name in ("HOME", "XDG_DATA_HOME", "APPDATA"):
        monkeypatch.setenv(name, str(tmp_path))
    entry = dict(line.split("=", 1) for line in shortcut.make_shortcut("linux").read_text().splitlines()[1:])
    script = shortcut.make_shortcut("darwin") / "Contents/MacOS/embedding-explorer"
    assert (
        Path(entry["Icon"]).exists()
        and plistlib.loads((script.parent.parent / "Info.plist").read_bytes())["CFBundleExecutable"]
        == script.name
    )
    result = subprocess.run(
        [*shlex.split(entry["Exec"])[:-1], "no such file"], capture_output=True, text=True
    )
    assert (
        "no such file does not exist" in result.stderr
        and shlex.split(script.read_text())[2:] == shlex.split(entry["Exec"])[:-1]
    )
