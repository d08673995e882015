"""The lessons, and what makes the window one product: undo, memory, names, fit, faults and shortcuts."""

import plistlib
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PySide6 import QtWidgets
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QTextDocument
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
    user.answers.append(text_file)
    user.click(user.window.banner.buttons[0])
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


def test_ctrl_z_after_a_removal_brings_it_back_and_leaves_typing_alone(trained):
    user, model = trained, trained.session.model
    user.type(user.window.analogy_panel.boxes[0], "cat")
    user.click(user.window.train_panel.train_button)
    user.session.choose_model(model)
    user.window.analogy_panel.boxes[0].setFocus()
    user.command("Remove")
    user.qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert user.session.model is model and user.window.analogy_panel.boxes[0].text() == "cat"


def test_a_lesson_trains_full_softmax_on_few_words_and_grows_on_a_projector(user, tmp_path):
    words = np.random.default_rng(0).zipf(1.3, 20_000) % 3000
    (tmp_path / "many.txt").write_text(" ".join(f"w{word}" for word in words))
    user.drop(tmp_path / "many.txt")
    page = user.open_page("Learn")
    user.click_cell(page.list, 2)
    lesson, height = page.lessons[2], page.lessons[2].count.fontMetrics().height()
    user.window.resize(1920, 1080)
    user.settle()
    assert lesson.figure.zoom == 1.5 and lesson.count.fontMetrics().height() > 1.3 * height
    user.pick(lesson.loss, "Full softmax")
    user.click(lesson.practise_button, settle=False)
    assert "commonest words" in user.banner
    user.wait(lambda: user.session.live)
    assert 400 <= len(user.session.live) < len(user.session.corpus.words) / 2
    user.window.show_page("Learn")
    user.click(lesson.practise_button, settle=False)
    assert "One model trains at a time" in user.banner


def test_every_way_to_train_says_why_not_during_a_run(trained):
    user, model = trained, trained.session.model
    user.window.train_panel.train(epochs=100_000)
    user.session.choose_model(model)
    for command in ("Try the sample", "Train more…", "Train"):
        user.window.banner.hide()
        user.window.commands[command].trigger()
        assert "One model trains at a time" in user.banner, command
    assert "sample" not in user.session.jobs


def test_the_first_window_fits_the_screen_even_when_it_is_not_maximised(user):
    window = type(user.window)()
    user.windows.append(window)
    room = window.screen().availableSize().height()
    assert window.height() > room
    window.show_fitted()
    assert window.isMaximized()
    window.showNormal()
    user.wait(lambda: not window.isMaximized())
    assert window.height() < room


def test_the_manual_opens_with_its_pictures_and_links(user):
    user.command("Manual")
    manual = user.dialog
    assert manual.list.item(0).text() == "Tutorial" and "error bars" in manual.browser.toPlainText()
    picture = manual.browser.loadResource(
        QTextDocument.ResourceType.ImageResource.value, QUrl("images/axes.png")
    )
    assert picture.width() == 720
    user.click_cell(manual.list, 3)
    for key in (Qt.Key.Key_Tab, Qt.Key.Key_Return):  # the page's first link
        manual.browser.setFocus()
        user.qtbot.keyClick(manual.browser, key)
    user.settle()
    assert manual.list.currentItem().text() == "Methods" and manual.browser.verticalScrollBar().value() > 0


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
        assert window.tabs.sizeHint().width() <= window.tabs.width(), title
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
