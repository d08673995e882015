"""What every lesson has: its words, something to try, and a button that does the same on the user's text."""

import functools
import tomllib
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QSlider, QWidget

from embedding_explorer.core.places import resource
from embedding_explorer.gui.pages.base import Page
from embedding_explorer.gui.pages.learn.practice import Exercise
from embedding_explorer.gui.session import Session
from embedding_explorer.gui.widgets.parts import button, label, row

Practise = Callable[[Callable[[], Exercise]], None]


@functools.cache
def lesson_texts() -> dict[str, dict[str, str]]:
    return tomllib.loads(resource("lessons/lessons.toml").read_text(encoding="utf-8"))


def slider(name: str, low: int, high: int, start: int) -> QSlider:
    result = QSlider(Qt.Orientation.Horizontal)
    result.setRange(low, high)
    result.setValue(start)
    result.setPageStep(max(1, high // 10))
    result.setAccessibleName(name)
    return result


class Lesson(Page):
    key: str

    def __init__(self, session: Session, practise: Practise) -> None:
        super().__init__(session)
        self.texts = lesson_texts()[self.key]
        self.practise_button = button(self.texts["button"], lambda: practise(self.exercise), "primary")
        *controls, figures = self.build()
        paragraphs = row(*(label(each) for each in self.texts["text"].split("\n\n")), spacing=28)
        foot = row(label(f"Try this: {self.texts['try']}", "soft"), self.practise_button, spacing=20)
        for layout, at in ((paragraphs, 0), (paragraphs, 1), (foot, 0)):
            layout.setStretch(at, 1)
        for at in (0, 1):
            paragraphs.itemAt(at).widget().setAlignment(Qt.AlignmentFlag.AlignTop)  # type: ignore[union-attr]
        paragraphs.setContentsMargins(0, 0, 0, 8)
        self.lay_out(
            label(self.texts["title"], "word"),
            paragraphs,
            *controls,
            self.problem,
            figures,
            foot,
            growing=-2,
            margins=(20, 12, 20, 12),
        )

    def work_out(self, work: Callable[[], Any], show: Callable[[Any], object]) -> None:
        def staged(progress: Any) -> Any:
            progress.stage("Preparing the lesson")
            return work()

        self.run(f"lesson {self.key}", staged, show)

    def build(self) -> list[QWidget | QLayout]:
        """The controls, and last the figures, which take the room that is left."""
        raise NotImplementedError

    def exercise(self) -> Exercise:
        raise NotImplementedError
