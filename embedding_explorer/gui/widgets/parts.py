"""Small builders for the widgets that every panel uses. Users' words never reach Qt as markup."""

import html
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from embedding_explorer.core.errors import UserError
from embedding_explorer.core.wording import visible
from embedding_explorer.gui.theme import icon
from embedding_explorer.vectors.word_vectors import UnknownWord

STRETCH = None
Action = Callable[[], object]


def tooltip(text: str) -> str:
    return f"<qt>{html.escape(text)}</qt>" if text else ""


def literal(text: str) -> str:
    """For buttons and menus, where & would mark a shortcut."""
    return text.replace("&", "&&")


def label(text: str = "", kind: str = "", *, wrap: bool = True) -> QLabel:
    result = QLabel(text, wordWrap=wrap, textFormat=Qt.TextFormat.PlainText)
    result.setProperty("kind", kind)
    if wrap:  # a long word must not widen its panel
        result.setMinimumWidth(1)
    return result


def heading(text: str) -> QLabel:
    return label(text.upper(), "heading", wrap=False)


def button(text: str, action: Action, kind: str = "", tip: str = "") -> QPushButton:
    result = QPushButton(text, autoDefault=False)
    result.setProperty("kind", kind)
    result.setToolTip(tooltip(tip))
    result.setCursor(Qt.CursorShape.PointingHandCursor)
    result.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    result.clicked.connect(lambda: action())
    return result


def tool(icon_name: str, tip: str, action: Action | None = None, *, checkable: bool = False) -> QToolButton:
    result = QToolButton()
    result.setIcon(icon(icon_name))
    result.setCheckable(checkable)
    result.setToolTip(tooltip(tip))
    result.setAccessibleName(tip)
    if action:
        result.clicked.connect(lambda: action())
    return result


def fill_menu(menu: QMenu, entries: Iterable[tuple[str, Action]]) -> None:
    menu.clear()
    for title, action in entries:
        menu.addAction(literal(title)).triggered.connect(lambda checked=False, action=action: action())
    if menu.isEmpty():
        menu.addAction("None yet").setEnabled(False)


def show_menu(parent: QWidget, at: Any, entries: Iterable[tuple[str, Action]]) -> None:
    """`at` is a point on the screen, or a widget to open beneath."""
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    fill_menu(menu, entries)
    menu.popup(at.mapToGlobal(at.rect().bottomLeft()) if isinstance(at, QWidget) else at)


def line_edit(name: str, placeholder: str = "", tip: str = "") -> QLineEdit:
    result = QLineEdit(placeholderText=placeholder)
    result.setAccessibleName(name)
    result.setToolTip(tooltip(tip))
    return result


def text_box(name: str, placeholder: str = "", height: int = 0) -> QPlainTextEdit:
    result = QPlainTextEdit(placeholderText=placeholder, tabChangesFocus=True)
    result.setAccessibleName(name)
    if height:
        result.setFixedHeight(height)
    return result


class Choice(QComboBox):
    """A drop-down of keys with titles. `chosen` fires only for the user's own choice."""

    chosen = Signal()

    def __init__(self, name: str, options: Mapping[Any, str] | None = None, letters: int = 8) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setToolTip(tooltip(name))
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(letters)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.keys: list[Any] = []
        self.set_options(options or {})
        self.currentIndexChanged.connect(lambda: self.chosen.emit())

    def set_options(self, options: Mapping[Any, str]) -> None:
        key, self.keys = self.key, list(options)
        with QSignalBlocker(self):
            self.clear()
            self.addItems(list(options.values()))
        self.view().setMinimumWidth(min(420, self.view().sizeHintForColumn(0) + 30))
        self.set_key(key)

    @property
    def key(self) -> Any:
        return self.keys[self.currentIndex()] if self.keys else None

    def set_key(self, key: Any) -> None:
        with QSignalBlocker(self):
            self.setCurrentIndex(self.keys.index(key) if key in self.keys else 0)

    def wheelEvent(self, event: Any) -> None:
        event.ignore()  # scrolling a panel must not change a setting


class WordLinks(QLabel):
    """Text in which some words can be clicked."""

    clicked = Signal(str)

    def __init__(self, kind: str = "") -> None:
        super().__init__(wordWrap=True, textFormat=Qt.TextFormat.RichText)
        self.setProperty("kind", kind)
        self.setMinimumWidth(1)
        self.setTextInteractionFlags(
            Qt.TextInteractionFlag.LinksAccessibleByMouse | Qt.TextInteractionFlag.LinksAccessibleByKeyboard
        )
        self.words: list[str] = []
        self.plain = ""
        self.linkActivated.connect(lambda number: self.clicked.emit(self.words[int(number)]))
        self.hide()

    def show_words(
        self, before: str, words: Iterable[str] = (), notes: Iterable[str] | None = None, after: str = ""
    ) -> None:
        self.words = list(words)
        notes = [""] * len(self.words) if notes is None else list(notes)
        links = (
            f'<a href="{number}" style="text-decoration: '
            f'none">{html.escape(visible(word[:40]))}</a>{html.escape(note)}'
            for number, (word, note) in enumerate(zip(self.words, notes, strict=True))
        )
        self.plain = before + ", ".join(map(str.__add__, self.words, notes)) + after
        self.setText(html.escape(before) + ", ".join(links) + html.escape(after))
        self.setVisible(bool(self.plain))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:  # links keep the colour that they were first given
            text = self.text()
            self.clear()
            self.setText(text)
        super().changeEvent(event)

    def show_problem(self, error: UserError | None) -> None:
        if isinstance(error, UnknownWord) and error.suggestions:
            self.show_words(f"{error.reason} Did you mean ", error.suggestions, after="?")
        else:
            self.show_words(str(error or ""))


def row(
    *items: QWidget | QLayout | None, spacing: int = 6, margins: tuple[int, int, int, int] = (0, 0, 0, 0)
) -> QHBoxLayout:
    return _filled(QHBoxLayout(), items, spacing, margins)


def column(
    *items: QWidget | QLayout | None, spacing: int = 6, margins: tuple[int, int, int, int] = (0, 0, 0, 0)
) -> QVBoxLayout:
    return _filled(QVBoxLayout(), items, spacing, margins)


def _filled(
    layout: Any, items: Iterable[QWidget | QLayout | None], spacing: int, margins: tuple[int, ...]
) -> Any:
    layout.setSpacing(spacing)
    layout.setContentsMargins(*margins)
    for item in items:
        if item is STRETCH:
            layout.addStretch(1)
        elif isinstance(item, QWidget):
            layout.addWidget(item)
        else:
            layout.addLayout(item)
    return layout


def boxed(layout: QLayout, name: str = "") -> QWidget:
    widget = QWidget()
    widget.setObjectName(name)
    widget.setLayout(layout)
    return widget


class Deck(QWidget):
    """Shows one of several widgets.

    Qt's own stack measures the hidden ones too, whenever any label changes.
    """

    def __init__(self, *widgets: QWidget) -> None:
        super().__init__()
        self._widgets = widgets
        self.setLayout(column(*widgets, spacing=0))
        self.turn_to(0)

    def turn_to(self, number: int) -> None:
        for at, widget in sorted(enumerate(self._widgets), key=lambda each: each[0] == number):
            widget.setVisible(at == number)


def rule() -> QFrame:
    line = QFrame()
    line.setObjectName("rule")
    line.setFixedHeight(1)
    return line


def scrolling(layout: QBoxLayout, name: str = "sideBody") -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    body = boxed(layout, name)
    body.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    area.setWidget(body)
    return area


def debounced(parent: QObject, action: Action, milliseconds: int = 250) -> Callable[..., None]:
    """A slot that runs `action` once the calls have paused."""
    timer = QTimer(parent, singleShot=True, interval=milliseconds)
    timer.timeout.connect(action)
    return lambda *ignored: timer.start()


def centred(body: QWidget, width: int) -> QLayout:
    body.setFixedWidth(width)
    return column(STRETCH, row(STRETCH, body, STRETCH), STRETCH)
