"""The list of lessons, beside the one on show."""

from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QSizePolicy, QWidget

from embedding_explorer.analysis.lessons import stepping, toy
from embedding_explorer.gui.dialogs.simple import ReadingDialog
from embedding_explorer.gui.pages.learn.later_lessons import Context, Costs
from embedding_explorer.gui.pages.learn.lesson import Practise
from embedding_explorer.gui.pages.learn.static_lessons import Counting, Losses, Meaning, Steps
from embedding_explorer.gui.session import Session
from embedding_explorer.gui.theme import enlarged_text
from embedding_explorer.gui.widgets.figure_view import FigureView
from embedding_explorer.gui.widgets.parts import Deck, boxed, button, column, heading, label, row

_USUAL_WIDTH, _USUAL_HEIGHT = 1260, 620
_MADE_UP = (
    "The lessons run the app's real code on sentences that were made up for them. "
    "They are no evidence about real language."
)


class LearnPage(QWidget):
    def __init__(self, session: Session, practise: Practise) -> None:
        super().__init__()
        self.lessons = [
            kind(session, practise) for kind in (Meaning, Steps, Losses, Counting, Context, Costs)
        ]
        self.list, self._stack = QListWidget(), Deck(*self.lessons)
        self.list.setAccessibleName("Lessons")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for number, lesson in enumerate(self.lessons, 1):
            self.list.addItem(f"{number}. {lesson.texts['title']}")
        self.corpus_button = button(
            "Read the corpus",
            self._read_corpus,
            "link",
        )
        self._side = side = boxed(
            column(
                heading("Lessons"),
                self.list,
                label(_MADE_UP, "small"),
                self.corpus_button,
                margins=(14, 14, 10, 12),
            ),
            "side",
        )
        self.zoom = 0.0
        self._stack.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setLayout(row(side, self._stack, spacing=0))
        self.list.currentRowChanged.connect(self._stack.turn_to)
        self.list.setCurrentRow(0)

    def _read_corpus(self) -> None:
        source = stepping if isinstance(self.lessons[self.list.currentRow()], Steps | Losses) else toy
        ReadingDialog(self, toy.NAME, "\n".join(source.sentences())).open()

    def resizeEvent(self, event: object) -> None:
        """Everything grows with the page, so that a class can read it from a projector."""
        zoom = max(1, min(self.width() // (_USUAL_WIDTH / 4), self.height() // (_USUAL_HEIGHT / 4)) / 4)
        if zoom != self.zoom:
            self.zoom = zoom
            self._side.setFixedWidth(round(250 * zoom))
            self.setStyleSheet(enlarged_text(zoom))
            for view in self.findChildren(FigureView):
                view.zoom = zoom

    def export(self) -> None:
        self.lessons[self.list.currentRow()].export()

    def state(self) -> dict[str, Any]:
        return {"lesson": self.list.currentRow()}

    def restore(self, state: dict[str, Any]) -> None:
        self.list.setCurrentRow(int(state.get("lesson", 0)) % len(self.lessons))
