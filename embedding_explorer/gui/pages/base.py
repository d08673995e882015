"""What pages share: working only while on show, problems inline, and saying what they lack."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtWidgets import QLayout, QStackedWidget, QTabWidget, QWidget

from embedding_explorer.core.errors import UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.gui.session import Session
from embedding_explorer.gui.widgets.figure_view import FigureView
from embedding_explorer.gui.widgets.parts import (
    STRETCH,
    Choice,
    Deck,
    WordLinks,
    boxed,
    button,
    centred,
    column,
    label,
    row,
)
from embedding_explorer.vectors.encoder import WEIGHTINGS

_WAYS_TO_TEXT = {"Open text…": "Open…", "Try the sample": "Try the sample"}
_WAYS_TO_A_MODEL = {
    "Train on my text": "Train",
    "Starter vectors": "Open the starter vectors",
    "A pretrained encoder…": "Open a pretrained encoder…",
}


class Page(QWidget):
    def __init__(self, session: Session, title: str = "", purpose: str = "") -> None:
        """The title and purpose show in place of the page while it lacks a corpus or a model."""
        super().__init__()
        self.session, self.problem = session, WordLinks("problem")
        self._stale, self._purpose = True, purpose
        self.explanation = label(kind="soft")
        self.ways_in = {
            text: button(text, partial(session.command_wanted.emit, command))
            for text, command in (_WAYS_TO_TEXT | _WAYS_TO_A_MODEL).items()
        }
        invitation = boxed(
            column(label(title, "word"), self.explanation, row(*self.ways_in.values(), STRETCH), spacing=12)
        )
        self._stack = QStackedWidget()
        self._stack.addWidget(boxed(centred(invitation, 480)))
        self.setLayout(column(self._stack))

    def lay_out(
        self, *items: QWidget | QLayout, growing: int = -1, margins: tuple[int, int, int, int] = (0, 8, 0, 0)
    ) -> None:
        layout = column(*items, margins=margins)
        layout.setStretch(growing % len(items), 1)
        self._stack.setCurrentIndex(self._stack.addWidget(boxed(layout)))

    def follow(self, *signals: Any) -> None:
        for signal in signals:
            signal.connect(self.outdate)

    def outdate(self) -> None:
        self._stale = not self.isVisible()
        if self.isVisible():
            self.refresh()

    def showEvent(self, event: object) -> None:
        if self._stale:
            self.outdate()

    def refresh(self) -> None:
        raise NotImplementedError

    def lacks(self, *, corpus: bool = False, model: bool = False) -> bool:
        """Whether something asked for is missing. If so, the page says what."""
        session = self.session
        no_text, no_model = corpus and session.corpus is None, model and session.entry is None
        needs = (
            "It needs some text."
            if no_text
            else "It is ready when training ends."
            if session.watching
            else "It needs a model."
        )
        self.explanation.setText(f"{self._purpose} {needs}")
        for text, each in self.ways_in.items():
            offered = text in _WAYS_TO_TEXT if no_text else text in _WAYS_TO_A_MODEL and not session.watching
            each.setVisible(offered and (session.corpus is not None or text != "Train on my text"))
        self._stack.setCurrentIndex(int(not (no_text or no_model)))
        return no_text or no_model

    def run(
        self,
        key: str,
        work: Callable[[Progress], Any],
        done: Callable[[Any], object],
        *,
        shown: bool = True,
        **options: Any,
    ) -> None:
        self.problem.show_problem(None)
        self.session.jobs.start(key, work, done, self.fail, shown=shown, **options)

    def fail(self, error: UserError) -> None:
        self.problem.show_problem(error)

    def export(self) -> None:
        if view := next(
            (each for each in self.findChildren(FigureView) if each.isVisible() and each.figure), None
        ):
            view.export()
        else:
            self.session.notice.emit("There is no figure on show. To save a table, right-click it.")

    def remembered(self) -> dict[str, tuple[Any, Any]]:
        """The inputs that a workspace keeps, each with its starting value."""
        return {}

    def state(self) -> dict[str, Any]:
        values = {
            name: getattr(widget, _accessors(widget)[0]) for name, (widget, _) in self.remembered().items()
        }
        return {name: value() if callable(value) else value for name, value in values.items()}

    def restore(self, state: dict[str, Any]) -> None:
        for name, (widget, start) in self.remembered().items():
            getattr(widget, _accessors(widget)[1])(state.get(name, start))
        self.outdate()


def _accessors(widget: Any) -> tuple[str, str]:
    pairs = (
        ("key", "set_key"),
        ("toPlainText", "setPlainText"),
        ("isChecked", "setChecked"),
        ("currentIndex", "setCurrentIndex"),
    )
    return next((pair for pair in pairs if hasattr(widget, pair[1])), ("text", "setText"))


class Sections(QWidget):
    """Several pages under one title."""

    def __init__(self, *instead: QWidget, **pages: tuple[str, Any]) -> None:
        """`deck` can show one of `instead` in their place."""
        super().__init__()
        self.pages, self.tabs = {key: page for key, (_, page) in pages.items()}, QTabWidget()
        for title, page in pages.values():
            self.tabs.addTab(page, title)
        self.deck = Deck(self.tabs, *instead)
        self.setLayout(column(self.deck, margins=(12, 6, 12, 8)))

    def export(self) -> None:
        list(self.pages.values())[self.tabs.currentIndex()].export()

    def state(self) -> dict[str, Any]:
        return {"tab": self.tabs.currentIndex()} | {key: page.state() for key, page in self.pages.items()}

    def restore(self, state: dict[str, Any]) -> None:
        self.tabs.setCurrentIndex(state.get("tab", 0))
        for key, page in self.pages.items():
            page.restore(state.get(key, {}))


def weighting_choice() -> Choice:
    return Choice("How a text's words are pooled. With SIF, common words count less", WEIGHTINGS, 9)
