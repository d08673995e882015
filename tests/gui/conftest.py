import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QInputDialog, QMenu

import embedding_explorer as ee
from embedding_explorer.gui.dialogs import asking
from embedding_explorer.gui.window import MainWindow
from tests.helpers import clustered_vectors, topic_table, topic_texts

LEFT = Qt.MouseButton.LeftButton


class User:
    """Works a real window with the mouse and keys. Only the system's own dialogs are answered for it."""

    def __init__(self, qtbot, monkeypatch):
        self.qtbot, self.windows = qtbot, []
        self.answers, self.questions = [], []
        monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *a: ([str(self.answers.pop(0))], ""))
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *a: (str(self.answers.pop(0)), ""))
        monkeypatch.setattr(QInputDialog, "getText", lambda *a, **k: (self.answers.pop(0), True))
        monkeypatch.setattr(QInputDialog, "getInt", lambda *a: (self.answers.pop(0), True))
        monkeypatch.setattr(asking, "choose", self._choose)
        self.open_window()

    def _choose(self, parent, question, answers):
        self.questions.append(question)
        assert self.answers[0] in (None, *answers)
        return self.answers.pop(0)

    def open_window(self):
        self.window = MainWindow()
        self.session = self.window.session
        self.windows.append(self.window)
        self.window.resize(1280, 720)
        with self.qtbot.waitActive(self.window):
            self.window.show()
            self.window.activateWindow()
        return self.window

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=180_000)

    def settle(self):
        def busy():
            timers = any(
                timer.isActive()
                and timer.isSingleShot()
                and type(timer.parent()).__module__.startswith("embedding")
                for timer in self.window.findChildren(QTimer)
            )
            return (
                timers
                or list(self.session.jobs)
                or self.window.map_page.canvas.is_moving
                or self.window.axes_page.canvas.is_moving
            )

        for _ in range(2):
            self.qtbot.wait(5)
            self.wait(lambda: not busy())

    def click(self, widget, at=None, *, settle=True, button=LEFT):
        assert widget.isVisible() and widget.isEnabled()
        self.qtbot.mouseClick(widget, button, pos=at or widget.rect().center())
        if settle:
            self.settle()

    def click_cell(self, view, row, column=0):
        self.click(view.viewport(), view.visualRect(view.model().index(row, column)).center())

    def click_tab(self, bar, title):
        self.click(bar, bar.tabRect([bar.tabText(at) for at in range(bar.count())].index(title)).center())

    def type(self, box, text, *, enter=False):
        box.setFocus()
        box.selectAll()
        self.qtbot.keyClick(box, Qt.Key.Key_Delete)
        self.qtbot.keyClicks(box, text)
        if enter:
            self.qtbot.keyClick(box, Qt.Key.Key_Return)
        self.settle()

    def open_page(self, title, section=None):
        self.click_tab(self.window.tabs, title)
        page = self.window.pages[title]
        if section:
            self.click_tab(page.tabs.tabBar(), section)
        return page.tabs.currentWidget() if section else page

    def pick(self, choice, title):
        assert choice.findText(title) >= 0
        self.qtbot.keyClick(choice, Qt.Key.Key_Home)
        for _ in range(choice.findText(title)):
            self.qtbot.keyClick(choice, Qt.Key.Key_Down)
        self.settle()

    def drag(self, widget, points, modifier=Qt.KeyboardModifier.NoModifier):
        self.qtbot.mousePress(widget, LEFT, modifier, points[0])
        for point in points[1:]:
            self.qtbot.mouseMove(widget, point)
        self.qtbot.mouseRelease(widget, LEFT, modifier, points[-1])
        self.settle()

    def command(self, title, *answers):
        self.answers += answers
        assert self.window.commands[title].isEnabled()
        self.window.commands[title].trigger()
        self.settle()

    def menu_item(self, start):
        (menu,) = (menu for menu in self.window.findChildren(QMenu) if menu.isVisible())
        self.click(
            menu,
            menu.actionGeometry(
                next(item for item in menu.actions() if item.text().startswith(start))
            ).center(),
        )

    def drop(self, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        rest = (Qt.DropAction.CopyAction, data, LEFT, Qt.KeyboardModifier.NoModifier)
        QApplication.sendEvent(self.window, QDragEnterEvent(QPoint(600, 300), *rest))
        QApplication.sendEvent(self.window, QDropEvent(QPointF(600, 300), *rest))
        self.settle()

    @property
    def dialog(self):
        (dialog,) = (each for each in self.window.findChildren(QDialog) if each.isVisible())
        return dialog

    @property
    def banner(self):
        return self.window.banner.text.text() if self.window.banner.isVisible() else ""


@pytest.fixture
def user(qtbot, monkeypatch):
    user = User(qtbot, monkeypatch)
    yield user
    for window in user.windows:
        window.session.jobs.shut_down(60)
        window.hide()
        window.deleteLater()
    qtbot.wait(1)


@pytest.fixture
def text_file(tmp_path):
    (tmp_path / "topics.txt").write_text("\n".join([*topic_texts(), "the aardvark cat"]))
    return tmp_path / "topics.txt"


@pytest.fixture
def trained(user, text_file):
    """A user who has trained skip-gram on the topics."""
    user.drop(text_file)
    user.window.train_panel.form.set_values({"dim": 16, "epochs": 20, "min_count": 2})
    user.click(user.window.train_panel.train_button)
    return user


@pytest.fixture
def labelled(user, tmp_path):
    """A user who has trained skip-gram on a table of the topics, in which cat and saw trade places in
    1990.
    """
    user.drop(topic_table(tmp_path / "topics.csv", swap=True))
    user.window.train_panel.form.set_values({"dim": 16, "epochs": 20, "min_count": 2})
    user.click(user.window.train_panel.train_button)
    return user


@pytest.fixture
def mapped(user, tmp_path):
    """A user looking at the map of 1,200 words in eight clusters."""
    ee.write_vectors(clustered_vectors(1200), tmp_path / "clusters.parquet")
    user.drop(tmp_path / "clusters.parquet")
    user.window.grab()
    return user
