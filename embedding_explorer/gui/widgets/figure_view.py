"""Showing a still figure in the window, with export a right-click away."""

from collections.abc import Callable

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from embedding_explorer.gui.dialogs.export import ExportDialog, copy_figure
from embedding_explorer.gui.figures.style import Figure
from embedding_explorer.gui.theme import current_style
from embedding_explorer.gui.widgets.parts import show_menu, tooltip


class FigureView(QWidget):
    word_clicked = Signal(str)
    clicked = Signal(QPointF)

    def __init__(self, name: str, height: int = 0) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setToolTip(tooltip(f"{name}. Right-click to copy or export."))
        self.figure: Figure | None = None
        self.caption, self.zoom = "", 1.0
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        if height:
            self.setFixedHeight(height)

    def show_figure(self, figure: Figure | None, caption: str = "") -> None:
        self.figure, self.caption = figure, caption
        self.update()

    @property
    def _area(self) -> QRectF:
        return QRectF(0, 0, self.width() / self.zoom, self.height() / self.zoom)

    def export(self) -> None:
        if self.figure:
            ExportDialog(self, self.figure, self.accessibleName(), self.caption).open()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.figure:
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.scale(self.zoom, self.zoom)
                self.figure.paint(painter, self._area, current_style())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.clicked.emit(event.position())
        word_at: Callable[..., str | None] | None = getattr(self.figure, "word_in", None)
        if (
            event.button() == Qt.MouseButton.LeftButton
            and word_at
            and (word := word_at(event.position() / self.zoom, self._area))
        ):
            self.word_clicked.emit(word)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if figure := self.figure:
            own = [("Copy as a picture", lambda: copy_figure(self, figure)), ("Export…", self.export)]
            show_menu(self, event.globalPos(), own)
