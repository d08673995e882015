"""A lesson's last step: the same thing on the user's own text."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from PySide6.QtCore import QObject, Qt

if TYPE_CHECKING:
    from embedding_explorer.gui.window import MainWindow


class Exercise(NamedTuple):
    page: str
    preset: str = ""  # the model to train, if any
    settings: Mapping[str, Any] = {}
    remark: str = ""


class Practice(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        self._waiting: Callable[[], Exercise] | None = None  # for some text
        window.session.corpus_changed.connect(self._go_on, Qt.ConnectionType.QueuedConnection)

    def start(self, plan: Callable[[], Exercise]) -> None:
        """`plan` is called again once there is text, since its settings may depend on it."""
        window, session, exercise = self._window, self._window.session, plan()
        if session.corpus is None and (exercise.preset or session.model is None):
            ways = {"Open my text…": window.opener.ask_for_files, "Use the sample": window.opener.open_sample}
            offers = ((title, partial(self._wait_for, plan, way)) for title, way in ways.items())
            window.banner.tell("This needs some text to learn from.", *offers)
        elif not exercise.preset or window.trainer.confirm_idle():
            window.show_page(exercise.page)
            if exercise.page == "Bias":
                window.bias_page.tabs.setCurrentIndex(0)
            if exercise.remark:
                window.banner.tell(exercise.remark)
            if exercise.preset:
                window.train_panel.choose(exercise.preset)
                window.train_panel.train(**exercise.settings)

    def _wait_for(self, plan: Callable[[], Exercise], open_text: Callable[[], object]) -> None:
        self._waiting = plan
        open_text()

    def _go_on(self) -> None:
        plan, self._waiting = self._waiting, None
        if plan and self._window.session.corpus and self._window.page_title == "Learn":
            self.start(plan)
