"""The manual's pages, read from the Markdown that ships with the app."""

import itertools
import re
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, QUrl
from PySide6.QtGui import (
    QColor,
    QImage,
    QTextCursor,
    QTextDocument,
    QTextTable,
)
from PySide6.QtWidgets import QListWidget, QTextBrowser, QWidget

from embedding_explorer.core.places import resource
from embedding_explorer.gui.dialogs.base import Dialog
from embedding_explorer.gui.theme import current_style
from embedding_explorer.gui.widgets.parts import row

PAGES = ("tutorial", "window", "tasks", "trust", "formats", "commands", "python", "methods", "benchmarks")
_PICTURE_WIDTH = 720


def _path_of(page: str) -> Path:
    return (resource(".").parent / "docs" / f"{page}.md").resolve()


def _rule(table: QTextTable) -> None:
    look = table.format()
    look.setCellPadding(5)
    look.setBorder(0)
    look.setBorderCollapse(True)
    look.setTopMargin(10)
    look.setBottomMargin(10)
    table.setFormat(look)
    for place in itertools.product(range(table.rows()), range(table.columns())):
        cell = table.cellAt(*place)
        edges = cell.format().toTableCellFormat()
        edges.setBottomBorder(1)
        edges.setBottomBorderStyle(look.BorderStyle.BorderStyle_Solid)
        edges.setBottomBorderBrush(QColor(current_style().rule))
        cell.setFormat(edges)


class _Browser(QTextBrowser):
    def loadResource(self, kind: int, name: Any) -> Any:
        if kind != QTextDocument.ResourceType.ImageResource.value:
            return super().loadResource(kind, name)
        image = QImage(self.source().resolved(name).toLocalFile())
        image = image.scaledToWidth(
            round(_PICTURE_WIDTH * self.devicePixelRatioF()), Qt.TransformationMode.SmoothTransformation
        )
        image.setDevicePixelRatio(self.devicePixelRatioF())
        return image


class ManualDialog(Dialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, "Manual", (1060, 640))
        self.list, self.browser = QListWidget(), _Browser()
        self.list.setAccessibleName("Pages of the manual")
        self.browser.setAccessibleName("Manual")
        self.list.setFixedWidth(230)
        self.list.setWordWrap(True)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._paths = list(map(_path_of, PAGES))
        self.list.addItems(
            [path.read_text(encoding="utf-8").partition("\n")[0].lstrip("# ") for path in self._paths]
        )
        self.lay_out(row(self.list, self.browser, spacing=16), close="Close")
        self.list.currentRowChanged.connect(
            lambda at: self.browser.setSource(QUrl.fromLocalFile(self._paths[at]))
        )
        self.browser.sourceChanged.connect(self._arrived)
        self.list.setCurrentRow(0)

    def _arrived(self, url: QUrl) -> None:
        """Qt's Markdown has no anchors on headings, and little room between things."""
        if (path := Path(url.toLocalFile()).resolve()) in self._paths:
            with QSignalBlocker(self.list):
                self.list.setCurrentRow(self._paths.index(path))
        document = self.browser.document()
        for table in document.rootFrame().childFrames():
            if isinstance(table, QTextTable):
                _rule(table)
        block = document.begin()
        while block.isValid():
            spacing = block.blockFormat()
            if spacing.headingLevel() or spacing.nonBreakableLines():
                spacing.setNonBreakableLines(False)
                spacing.setTopMargin(18 if spacing.headingLevel() > 1 else 0)
                QTextCursor(block).setBlockFormat(spacing)
            if spacing.headingLevel() and re.sub(r"\W+", "-", block.text().lower()) == url.fragment():
                top = round(document.documentLayout().blockBoundingRect(block).top())
                QTimer.singleShot(0, self, partial(self.browser.verticalScrollBar().setValue, top))
            block = block.next()
