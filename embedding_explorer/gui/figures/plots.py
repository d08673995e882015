"""Charts of measured values: a series over groups, words along a line, and a confusion matrix."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from embedding_explorer.analysis.intervals import Interval
from embedding_explorer.core.arrays import Ints
from embedding_explorer.core.wording import visible
from embedding_explorer.gui.figures.charts import draw_axis_titles, draw_grid, draw_group_names
from embedding_explorer.gui.figures.legend import draw_legend
from embedding_explorer.gui.figures.scene import Colouring, View
from embedding_explorer.gui.figures.style import (
    CENTRE,
    RIGHT,
    Style,
    draw_dot,
    draw_text,
    draw_turned_text,
    faded,
    font,
    mixed,
    pen,
    text_width,
)

Values = Sequence[Interval | None]
_CONFUSION_HEAD = 32


def exact(values: Sequence[float]) -> list[Interval]:
    return [Interval(value, value, value) for value in values]


def _range(series: Sequence[Values], *also: float) -> tuple[float, float]:
    edges = [*also, *(edge for values in series for each in values if each for edge in each)] or [0]
    margin = 0.07 * (max(edges) - min(edges)) or 0.1
    return min(edges) - margin, max(edges) + margin


def draw_interval(painter: QPainter, low: QPointF, high: QPointF, colour: str | QColor) -> None:
    if (length := (high - low).manhattanLength()) > 1:
        cap = QPointF(high.y() - low.y(), high.x() - low.x()) * (2.5 / length)
        painter.setPen(pen(faded(colour, 0.6), 1.2))
        for ends in ((low, high), (low - cap, low + cap), (high - cap, high + cap)):
            painter.drawLine(*ends)


@dataclass(frozen=True, eq=False)
class Series:
    """A value for each group, as points with intervals or as bars."""

    groups: Sequence[str]
    values: Values
    titles: tuple[str, str]
    style: str = "line"  # or "points", for groups with no order, or "bars"

    def paint(self, painter: QPainter, area: QRectF, style: Style) -> None:
        low, high = _range([self.values], *[0] * (self.style == "bars"))
        view = View(0, max(1, len(self.groups)), 0 if self.style == "bars" else low, high)
        plot = area.adjusted(62, 10, -10, -42 if self.titles[0] else -24)
        draw_grid(painter, view, plot, style, x_ticks=False)
        draw_axis_titles(painter, plot, self.titles, style, (52, 32))
        draw_group_names(painter, plot, self.groups, style)
        before = None
        for at, each in enumerate(self.values):
            places = [view.to_area(plot, at + 0.5, value) for value in each or ()]
            if each and self.style == "bars":
                half = min(0.42, 30 * view.right / plot.width())
                painter.fillRect(
                    QRectF(
                        view.to_area(plot, at + 0.5 - half, each.value),
                        view.to_area(plot, at + 0.5 + half, 0),
                    ),
                    QColor(style.hues[0]),
                )
            elif each:
                if before is not None and self.style == "line":
                    painter.setPen(pen(style.hues[0], 1.6))
                    painter.drawLine(before, places[0])
                draw_interval(painter, places[1], places[2], style.hues[0])
                draw_dot(painter, places[0], 4, style.hues[0])
            before = places[0] if each else None


@dataclass(frozen=True, eq=False)
class DotPlot:
    """A row for each word, and a dot in it for each series."""

    words: Sequence[str]
    series: Sequence[Values]
    title: str
    names: tuple[str, ...] = ()  # of the series
    reach: float = 0  # the least that the scale spans on each side of zero

    def _plot(self, area: QRectF) -> QRectF:
        names = min(170, max(text_width(visible(word), font()) for word in self.words))
        return area.adjusted(names + 14, 4, -16, -40 - 20 * bool(self.names))

    def word_in(self, at: QPointF, area: QRectF) -> str | None:
        plot = self._plot(area)
        share = (at.y() - plot.top()) / plot.height()
        return self.words[int(share * len(self.words))] if 0 <= share < 1 else None

    def paint(self, painter: QPainter, area: QRectF, style: Style) -> None:
        plot, view = self._plot(area), View(*_range(self.series, -self.reach, self.reach), 0, 1)
        step = plot.height() / len(self.words)
        draw_grid(painter, view, plot, style, y_ticks=False)
        draw_axis_titles(painter, plot, (self.title, ""), style, (0, 30))
        face, every = font(int(np.clip(step - 1, 9, 12))), int(np.ceil(9 / max(step, 0.01)))
        for row, word in enumerate(self.words):
            y = plot.top() + (row + 0.5) * step
            if row % every == 0:
                draw_text(
                    painter,
                    QPointF(plot.left() - 8, y),
                    visible(word),
                    style.ink,
                    RIGHT,
                    face,
                    plot.left() - area.left() - 8,
                )
                painter.setPen(pen(faded(style.rule, 0.45)))
                painter.drawLine(QPointF(plot.left(), y), QPointF(plot.right(), y))
            for values, colour in zip(self.series, style.hues, strict=False):
                if each := values[row]:
                    middle, low, high = (QPointF(view.to_area(plot, value, 0).x(), y) for value in each)
                    draw_interval(painter, low, high, colour)
                    draw_dot(painter, middle, float(np.clip(step / 3, 1.5, 4)), colour)
        draw_legend(
            painter,
            Colouring.legend(categories=self.names),
            QRectF(plot.left(), area.bottom() - 20, plot.width(), 20),
            style,
        )


@dataclass(frozen=True, eq=False)
class Confusion:
    """A row for each true label. A cell's shade is its share of `totals`."""

    labels: Sequence[str]
    counts: Ints
    totals: Ints
    chosen: tuple[int, int] | None = None

    def _grid(self, area: QRectF) -> QRectF:
        """The first cell."""
        left = min(0.5 * area.width(), max(text_width(visible(each), font(11)) for each in self.labels) + 46)
        room = area.width() - left - 4, area.height() - _CONFUSION_HEAD - 2
        size = (float(np.clip(each / len(self.labels), 1, 64)) for each in room)
        return QRectF(area.left() + left, area.top() + _CONFUSION_HEAD, *size)

    def cell_in(self, at: QPointF, area: QRectF) -> tuple[int, int] | None:
        cell = self._grid(area)
        row, column = int((at.y() - cell.top()) // cell.height()), int((at.x() - cell.left()) // cell.width())
        return (row, column) if min(row, column) >= 0 and max(row, column) < len(self.labels) else None

    def paint(self, painter: QPainter, area: QRectF, style: Style) -> None:
        cell, half = self._grid(area), len(self.labels) / 2
        draw_text(
            painter,
            QPointF(cell.left() + half * cell.width(), area.top() + 8),
            "Predicted",
            style.soft_ink,
            CENTRE,
        )
        draw_turned_text(
            painter,
            QPointF(area.left() + 8, cell.top() + half * cell.height()),
            -90,
            "True",
            style.soft_ink,
            CENTRE,
            100,
        )
        # Names that do not fit above their columns are numbered instead.
        numbered = any(text_width(visible(each), font(11)) > cell.width() for each in self.labels)
        face = font(int(np.clip(cell.height(), 7, 11)))
        for row, name in enumerate(map(visible, self.labels)):
            beside = QPointF(cell.left() - 5, cell.center().y() + row * cell.height())
            above = QPointF(cell.center().x() + row * cell.width(), cell.top() - 8)
            if numbered:
                draw_text(painter, beside, str(row + 1), style.soft_ink, RIGHT, face)
                beside -= QPointF(19, 0)
            draw_text(painter, beside, name, style.ink, RIGHT, face, beside.x() - area.left() - 17)
            draw_text(
                painter,
                above,
                str(row + 1) if numbered else name,
                style.soft_ink if numbered else style.ink,
                CENTRE,
                face,
            )
            for column, count in enumerate(self.counts[row].tolist()):
                box = cell.translated(column * cell.width(), row * cell.height()).adjusted(0, 0, -1, -1)
                painter.fillRect(
                    box,
                    mixed(
                        style.panel,
                        style.hues[0 if row == column else 5],
                        0.75 * (count / max(1, self.totals[row])) ** 0.5,
                    ),
                )
                if count and text_width(str(count), font(10)) < cell.width():
                    draw_text(
                        painter, box.center(), str(count), style.ink, CENTRE, font(min(10, face.pixelSize()))
                    )
                if (row, column) == self.chosen and not style.for_export:
                    painter.setPen(pen(style.ink, 1.5))
                    painter.setBrush(faded(style.ink, 0))
                    painter.drawRect(box)
