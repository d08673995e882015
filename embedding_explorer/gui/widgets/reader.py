"""Running text with some stretches marked. Any word in it can be clicked."""

import html
from collections.abc import Iterable

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QTextCursor
from PySide6.QtWidgets import QTextBrowser

from embedding_explorer.gui.figures.style import LIGHT
from embedding_explorer.gui.theme import current_style
from embedding_explorer.gui.widgets.parts import debounced

_MARKUP_AT_ONCE = 30_000  # characters, which Qt parses in about 10 ms


def tinted(text: str, hue: int, strength: float = 0.3) -> str:
    """Translucent, so that it suits both themes."""
    colour = QColor(LIGHT.hues[hue % len(LIGHT.hues)])
    tint = f"rgba({colour.red()}, {colour.green()}, {colour.blue()}, {strength:.0%})"
    return f'<span style="background-color: {tint}">{html.escape(text)}</span>'


def marked(text: str, marks: Iterable[tuple[int, int, int, float]]) -> str:
    """Each mark is (start, end, hue, strength), in the text's order."""
    parts, done = [], 0
    for start, end, hue, strength in marks:
        if start >= done:
            parts += [html.escape(text[done:start]), tinted(text[start:end], hue, strength)]
            done = end
    return "".join(parts) + html.escape(text[done:])


def soft(text: str) -> str:
    return f'<span class="soft">{html.escape(text)}</span>'


def link(text: str, target: int) -> str:
    return f'<a href="{target}">{html.escape(text)}</a>'


class Reader(QTextBrowser):
    word_clicked = Signal(str)
    link_clicked = Signal(int)

    def __init__(self, name: str) -> None:
        super().__init__(openLinks=False)
        self.setAccessibleName(name)
        self._paragraphs: list[str] = []
        self._shown = 0
        self._add_more_soon = debounced(self, self._add_more, 0)
        self.anchorClicked.connect(lambda url: self.link_clicked.emit(int(url.toString())))

    def show_paragraphs(self, paragraphs: Iterable[str]) -> None:
        """Each must come from the functions above, which escape the user's text."""
        self._paragraphs, style = list(paragraphs), current_style()
        self.document().setDefaultStyleSheet(
            f"p {{ margin: 0 0 12px 0; line-height: 118% }} a "
            f"{{ color: {style.accent}; text-decoration: none; font-size: 12px }}"
            f" .soft {{ color: {style.soft_ink}; font-size: 12px }}"
        )
        self._shown = 0
        self.setHtml(self._next_markup())

    def _next_markup(self) -> str:
        markup = ""
        while self._shown < len(self._paragraphs) and len(markup) < _MARKUP_AT_ONCE:
            markup += f"<p>{self._paragraphs[self._shown]}</p>"
            self._shown += 1
        if self._shown < len(self._paragraphs):
            self._add_more_soon()
        return markup

    def _add_more(self) -> None:
        if markup := self._next_markup():
            cursor = QTextCursor(self.document())
            cursor.movePosition(QTextCursor.MoveOperation.End)
            cursor.insertBlock()
            cursor.insertHtml(markup)

    def reveal(self, after: int) -> None:
        """Scroll to the place that has this many characters after it."""
        cursor = self.textCursor()
        cursor.setPosition(max(0, self.document().characterCount() - after - 1))
        self.setTextCursor(cursor)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange and getattr(self, "_paragraphs", None):
            self.show_paragraphs(self._paragraphs)
        super().changeEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        at = event.position().toPoint()
        plain_click = event.button() == Qt.MouseButton.LeftButton and not self.anchorAt(at)
        super().mouseReleaseEvent(event)
        if plain_click and not self.textCursor().hasSelection():
            cursor = self.cursorForPosition(at)
            near = (self.cursorRect(cursor).center() - at).manhattanLength() < 20
            cursor.select(QTextCursor.SelectionType.WordUnderCursor)
            if near and any(map(str.isalnum, cursor.selectedText())):
                self.word_clicked.emit(cursor.selectedText())
