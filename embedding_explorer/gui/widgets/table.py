"""The one table: its words can be clicked, and it copies and saves as CSV."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QEvent, QModelIndex, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QContextMenuEvent, QKeyEvent, QKeySequence, QPainter, QPalette
from PySide6.QtWidgets import QApplication, QHeaderView, QStyledItemDelegate, QTableView

from embedding_explorer.analysis.intervals import Interval
from embedding_explorer.core.files import table_text, write_table
from embedding_explorer.core.wording import visible
from embedding_explorer.gui.dialogs import asking
from embedding_explorer.gui.figures.style import faded
from embedding_explorer.gui.theme import current_style
from embedding_explorer.gui.widgets.parts import show_menu, tooltip

Role = Qt.ItemDataRole
_SIDES = {
    "left": Qt.AlignmentFlag.AlignLeft,
    "right": Qt.AlignmentFlag.AlignRight,
    "centre": Qt.AlignmentFlag.AlignHCenter,
}


class Column(NamedTuple):
    title: str
    format: str = ""  # for numbers
    word: bool = False
    bar: bool = False  # draw values from 0 to 1 as a bar too
    width: int = 0  # 0 shares out the room that is left
    align: str = ""  # text that is "right" is cut at its start, and text in the "centre" stands out
    soft: bool = False


class _Rows(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.columns: Sequence[Column] = ()
        self.rows: Sequence[Sequence[Any]] = ()

    def rowCount(self, parent: Any = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Any = None) -> int:
        return len(self.columns)

    def _alignment(self, number: int) -> Any:
        column = self.columns[number]
        side = _SIDES[column.align or ("right" if column.format and not column.bar else "left")]
        return side | Qt.AlignmentFlag.AlignVCenter

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        title = self.columns[section].title
        answers: dict[int, Any] = {
            Role.DisplayRole: title,
            Role.ToolTipRole: tooltip(title),
            Role.TextAlignmentRole: self._alignment(section),
        }
        return answers.get(role)

    def data(self, index: Any, role: int = Role.DisplayRole) -> Any:
        if role == Role.TextAlignmentRole:
            return self._alignment(index.column())
        if role not in (Role.DisplayRole, Role.ToolTipRole):
            return None
        value, spec = self.rows[index.row()][index.column()], self.columns[index.column()].format
        text = (
            "–"
            if value is None
            else visible(value[:500])
            if isinstance(value, str) and value
            else value.short(spec)
            if isinstance(value, Interval) and self.columns[index.column()].width < 100
            else format(value, spec if value != "" else "")
        )
        return text if role == Role.DisplayRole else tooltip(text) if len(text) > 16 else None


class _Cells(QStyledItemDelegate):
    def initStyleOption(self, option: Any, index: Any) -> None:
        super().initStyleOption(option, index)
        column = index.model().columns[index.column()]
        if column.align == "right":
            option.textElideMode = Qt.TextElideMode.ElideLeft
        if column.soft or column.align == "centre":
            option.palette.setColor(
                QPalette.ColorRole.Text,
                QColor(current_style().soft_ink if column.soft else current_style().accent),
            )

    def paint(self, painter: QPainter, option: Any, index: Any) -> None:
        super().paint(painter, option, index)
        model = index.model()
        value = model.rows[index.row()][index.column()]
        if model.columns[index.column()].bar and value is not None:
            style = current_style()
            left = option.rect.left() + option.fontMetrics.horizontalAdvance("−0.000") + 4
            track = QRectF(left, option.rect.center().y() - 2, max(0, option.rect.right() - left - 4), 6)
            painter.save()
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            for colour, share in (
                (faded(style.muted, 0.35), 1),
                (QColor(style.accent), min(1, max(0, value))),
            ):
                painter.setBrush(colour)
                painter.drawRoundedRect(
                    QRectF(track.topLeft(), track.size()).adjusted(0, 0, track.width() * (share - 1), 0), 3, 3
                )
            painter.restore()


class Table(QTableView):
    word_clicked = Signal(str)
    row_chosen = Signal(int)

    def __init__(self, name: str, columns: Sequence[Column] = (), visible_rows: int = 0) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self._visible_rows = visible_rows
        self.setTabKeyNavigation(False)
        self.setAccessibleName(name)
        self._model = _Rows(self)
        self.setModel(self._model)
        self.setItemDelegate(_Cells(self))
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setMouseTracking(True)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.horizontalHeader().setSectionsClickable(False)
        self.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideRight)
        self.show_rows((), columns)
        self._fit_the_font()
        self.clicked.connect(self._activate)

    def _fit_the_font(self) -> None:
        line = self.fontMetrics().height() + 5
        self.verticalHeader().setDefaultSectionSize(line)
        if self._visible_rows:
            self.horizontalHeader().setFixedHeight(line + 2)
            self.setMinimumHeight(line + 2 + self._visible_rows * line)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            self._fit_the_font()
        super().changeEvent(event)

    def sizeHint(self) -> QSize:
        return QSize(200, self.minimumHeight() or 150)

    @property
    def rows(self) -> Sequence[Sequence[Any]]:
        return self._model.rows

    def show_rows(self, rows: Sequence[Sequence[Any]], columns: Sequence[Column] | None = None) -> None:
        self._model.beginResetModel()
        self._model.rows, self._model.columns = rows, self._model.columns if columns is None else columns
        self._model.endResetModel()
        header = self.horizontalHeader()
        for number, column in enumerate(self._model.columns):
            header.setSectionResizeMode(
                number, QHeaderView.ResizeMode.Interactive if column.width else QHeaderView.ResizeMode.Stretch
            )
            if column.width:
                header.resizeSection(number, column.width)

    def _activate(self, index: QModelIndex) -> None:
        """The word that was clicked, or else the row's first."""
        if index.isValid():
            self.row_chosen.emit(index.row())
        words = [number for number, column in enumerate(self._model.columns) if column.word]
        if words and index.isValid() and QApplication.keyboardModifiers() == Qt.KeyboardModifier.NoModifier:
            self.word_clicked.emit(
                self.rows[index.row()][index.column() if index.column() in words else words[0]]
            )

    def _flat(self, rows: Sequence[Sequence[Any]]) -> list[list[Any]]:
        """The titles, then the rows, with each interval as three numbers."""
        wide = [
            any(isinstance(row[at], Interval) for row in rows[:100]) for at in range(len(self._model.columns))
        ]
        titles = [
            (each.title, f"{each.title}, low", f"{each.title}, high") if split else each.title
            for each, split in zip(self._model.columns, wide, strict=True)
        ]
        return [
            [
                part
                for cell, split in zip(row, wide, strict=False)
                for part in (cell or [None] * 3 if split else [cell])
            ]
            for row in (titles, *rows)
        ]

    def copy(self) -> None:
        """The selected rows if there are several, and otherwise all."""
        chosen = sorted(index.row() for index in self.selectionModel().selectedRows())
        rows = [self.rows[number] for number in chosen] if len(chosen) > 1 else self.rows
        QApplication.clipboard().setText(table_text(self._flat(rows), "\t"))

    def save(self) -> None:
        if path := asking.file_to_save(self, "Save as CSV", self.accessibleName(), {"CSV": ".csv"}):
            titles, *rows = self._flat(self.rows)
            asking.jobs_of(self).start(f"save {path}", lambda progress: write_table(path, titles, rows))

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        show_menu(self, event.globalPos(), [("Copy", self.copy), ("Save as CSV…", self.save)])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._activate(self.currentIndex())
        else:
            super().keyPressEvent(event)
