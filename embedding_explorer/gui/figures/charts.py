"""The figures that are not scatters: the loss curve, score bars, a heat map and vector strips."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPolygonF

from embedding_explorer.analysis.axes import Path
from embedding_explorer.core.arrays import Floats
from embedding_explorer.core.wording import visible
from embedding_explorer.gui.figures.labels import ABOVE, BELOW, LEFT_OF, RIGHT_OF, Look, Occupancy, measure
from embedding_explorer.gui.figures.legend import draw_legend, legend_height
from embedding_explorer.gui.figures.scene import Colouring, View
from embedding_explorer.gui.figures.style import (
    CENTRE,
    RIGHT,
    Style,
    draw_arrow,
    draw_dot,
    draw_text,
    draw_turned_text,
    faded,
    font,
    mixed,
    number,
    pen,
    text_width,
    ticks,
)

_NO_POINTS = np.empty(0, np.uint8)


def draw_grid(painter: QPainter, view: View, plot: QRectF, style: Style, *, x_ticks: bool = True) -> None:
    small = font(11)
    for x in ticks(view.left, view.right, max(3, int(plot.width() / 80))) if x_ticks else ():
        at = view.to_area(plot, x, view.bottom)
        painter.setPen(pen(style.muted if x == 0 else faded(style.rule, 0.6)))
        painter.drawLine(at, QPointF(at.x(), plot.top()))
        draw_text(painter, at + QPointF(0, 11), number(x), style.soft_ink, CENTRE, small)
    for y in ticks(view.bottom, view.top, max(3, int(plot.height() / 45))):
        at = view.to_area(plot, view.left, y)
        painter.setPen(pen(style.muted if y == 0 else faded(style.rule, 0.6)))
        painter.drawLine(at, QPointF(plot.right(), at.y()))
        draw_text(painter, at - QPointF(5, 0), number(y), style.soft_ink, RIGHT, small)


def draw_axis_titles(
    painter: QPainter, plot: QRectF, titles: tuple[str, str], style: Style, away: tuple[int, int]
) -> None:
    draw_text(
        painter,
        QPointF(plot.center().x(), plot.bottom() + away[1]),
        titles[0],
        style.ink,
        CENTRE,
        most_width=plot.width(),
    )
    draw_turned_text(
        painter,
        QPointF(plot.left() - away[0], plot.center().y()),
        -90,
        titles[1],
        style.ink,
        CENTRE,
        plot.height(),
    )


@dataclass(frozen=True)
class LossCurve:
    points: Sequence[tuple[float, float]]  # (epoch, loss)
    epochs: float

    def paint(self, painter: QPainter, area: QRectF, style: Style) -> None:
        if len(self.points) < 2:
            return
        losses = [loss for _, loss in self.points]
        margin = 0.08 * (max(losses) - min(losses)) or 0.1
        view = View(0, max(self.epochs, self.points[-1][0]), min(losses) - margin, max(losses) + margin)
        plot = area.adjusted(50, 6, -10, -34)
        draw_grid(painter, view, plot, style)
        draw_axis_titles(painter, plot, ("Epoch", "Loss"), style, (42, 26))
        painter.setPen(pen(style.accent, 1.8))
        painter.drawPolyline(QPolygonF([view.to_area(plot, *point) for point in self.points]))


@dataclass(frozen=True)
class ScoreBars:
    tests: tuple[str, ...]
    models: tuple[str, ...]
    scores: tuple[tuple[float | None, ...], ...]  # a row for each model

    def paint(self, painter: QPainter, area: QRectF, style: Style) -> None:
        legend = Colouring(_NO_POINTS, categories=self.models)
        below = legend_height(legend, style, area.width() - 60)
        plot = area.adjusted(52, 14, -8, -26 - below)
        known = [score for row in self.scores for score in row if score is not None]
        view = View(0, max(1, len(self.tests)), min([0, *known]) * 1.15, max([0.1, *known]) * 1.08)
        draw_grid(painter, view, plot, style, x_ticks=False)
        draw_axis_titles(painter, plot, ("", "Accuracy or ρ"), style, (42, 0))
        slot = plot.width() / view.right
        width = min(46, 0.8 * slot / max(1, len(self.models)))
        for column, test in enumerate(self.tests):
            foot = view.to_area(plot, column + 0.5, 0)
            draw_text(
                painter, QPointF(foot.x(), plot.bottom() + 12), test, style.ink, CENTRE, most_width=slot - 8
            )
            for row, scores in enumerate(self.scores):
                if (score := scores[column]) is None:
                    continue
                left, tip = foot.x() + (row - len(self.models) / 2) * width, view.to_area(plot, 0, score).y()
                bar = QRectF(QPointF(left + 1, tip), QPointF(left + width - 1, foot.y())).normalized()
                painter.fillRect(bar, QColor(style.hues[row % len(style.hues)]))
                if width >= 24:
                    draw_text(
                        painter,
                        QPointF(bar.center().x(), bar.top() - 8),
                        f"{score:.2f}",
                        style.soft_ink,
                        CENTRE,
                        font(10),
                    )
        draw_legend(
            painter, legend, QRectF(plot.left(), area.bottom() - below, area.width() - 60, below), style
        )


@dataclass(frozen=True, eq=False)
class HeatMap:
    words: tuple[str, ...]
    cosines: Floats

    def _grid(self, area: QRectF) -> tuple[QPointF, float, float]:
        """The top left corner, the size of a cell, and the room for names."""
        names = min(130, max(text_width(visible(word), font()) for word in self.words)) + 12
        side = max(10, min(area.width() - names - 12, area.height() - names - 34))
        cell = min(56, side / len(self.words))
        spare = area.width() - names - cell * len(self.words)
        return QPointF(area.left() + names + spare / 2, area.top() + names), cell, names

    def word_in(self, at: QPointF, area: QRectF) -> str | None:
        corner, cell, _ = self._grid(area)
        along = at.x() - corner.x() if at.y() < corner.y() else at.y() - corner.y()
        return self.words[int(along / cell)] if 0 <= along < cell * len(self.words) else None

    def paint(self, painter: QPainter, area: QRectF, style: Style) -> None:
        corner, cell, names = self._grid(area)
        others = self.cosines[~np.eye(len(self.words), dtype=bool)]
        low, high = min(0.0, float(others.min())), max(0.1, float(others.max()))
        colours = [style.on_ramp(step / 63) for step in range(64)]
        steps = np.rint(np.clip((self.cosines - low) / (high - low), 0, 1) * 63).astype(int).tolist()
        every, small, seam = int(np.ceil(12 / cell)), font(10), 1 if cell > 9 else 0
        for row, word in enumerate(self.words):
            middle = (row + 0.5) * cell
            if row % every == 0:
                draw_text(
                    painter,
                    corner + QPointF(-6, middle),
                    visible(word),
                    style.ink,
                    RIGHT,
                    most_width=names - 10,
                )
                draw_turned_text(
                    painter, corner + QPointF(middle, -6), -90, visible(word), style.ink, 0, names - 10
                )
            for column, step in enumerate(steps[row]):
                box = QRectF(corner.x() + column * cell, corner.y() + row * cell, cell - seam, cell - seam)
                painter.fillRect(box, QColor(style.rule) if row == column else colours[step])
                if cell >= 29 and row != column:
                    ink = "#111111" if colours[step].lightnessF() > 0.42 else "#ffffff"
                    draw_text(painter, box.center(), f"{self.cosines[row, column]:.2f}", ink, CENTRE, small)
        legend = Colouring(_NO_POINTS, "Cosine", ends=(f"{low:.2f}", f"{high:.2f}"))
        left = min(corner.x(), area.right() - 250)
        draw_legend(painter, legend, QRectF(left, corner.y() + cell * len(self.words) + 8, 250, 20), style)


@dataclass(frozen=True, eq=False)
class Arrows:
    """Word arithmetic. The dotted line runs from where the sum lands to the nearest word."""

    path: Path

    def _places(self, area: QRectF) -> list[QPointF]:
        low, high = self.path.xy.min(axis=0) - 1e-6, self.path.xy.max(axis=0) + 1e-6
        plot = area.adjusted(34, 22, -34, -22)
        return [View(low[0], high[0], low[1], high[1]).to_area(plot, x, y) for x, y in self.path.xy]

    def word_in(self, at: QPointF, area: QRectF) -> str | None:
        distance, word = min(
            ((place - at).manhattanLength(), word)
            for place, word in zip(self._places(area), self.path.words, strict=False)
        )
        return word if distance < 36 else None

    def paint(self, painter: QPainter, area: QRectF, style: Style) -> None:
        *places, total = everything = self._places(area)
        dotted = pen(style.soft_ink)
        dotted.setStyle(Qt.PenStyle.DotLine)
        painter.setPen(dotted)
        painter.drawLine(total, places[-1])
        for start, end in self.path.arrows:
            draw_arrow(painter, everything[start], everything[end], style.accent)
        draw_dot(painter, total, 3, style.paper, style.accent)
        taken = Occupancy(area.width(), area.height())
        for word, at in reversed(list(zip(self.path.words, places, strict=True))):
            is_answer = at is places[-1]
            look = Look(style.accent if is_answer else style.ink, bold=is_answer)
            draw_dot(painter, at, 3.5, look.colour)
            text, width = measure(word, look.size, look.bold)
            sides = (
                (ABOVE, BELOW, LEFT_OF, RIGHT_OF)
                if at.y() < area.center().y()
                else (BELOW, ABOVE, LEFT_OF, RIGHT_OF)
            )
            if found := taken.fit(at.x() - area.left(), at.y() - area.top(), width, 14, sides, 1, 6):
                draw_text(
                    painter,
                    found[1].center() + area.topLeft(),
                    text,
                    look.colour,
                    CENTRE,
                    font(bold=is_answer),
                )


@dataclass(frozen=True, eq=False)
class VectorStrips:
    """Each word's numbers as a strip: one hue above zero, another below."""

    words: tuple[str, ...]
    matrix: Floats

    def paint(self, painter: QPainter, area: QRectF, style: Style) -> None:
        # Far more dimensions than pixels, as in one-hot vectors: each stripe shows its largest value.
        edges = np.unique(np.linspace(0, self.matrix.shape[1], 301).astype(int))[:-1]
        high, low = (
            np.maximum.reduceat(self.matrix, edges, axis=1),
            np.minimum.reduceat(self.matrix, edges, axis=1),
        )
        values = np.where(high >= -low, high, low)
        values = values / max(float(np.abs(values).max()), 1e-30)
        step, width = (area.height() - 22) / len(self.words), area.width() / len(edges)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setPen(Qt.PenStyle.NoPen)
        for row, word in enumerate(self.words):
            top = area.top() + row * step
            draw_text(
                painter, QPointF(area.left(), top + 8), visible(word), style.ink, most_width=area.width()
            )
            for column, value in enumerate(values[row].tolist()):
                colour = mixed(style.panel, style.hues[0 if value > 0 else 1], abs(value) ** 0.7)
                painter.fillRect(
                    QRectF(area.left() + column * width, top + 18, width + 0.6, step - 24), colour
                )
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        legend = Colouring(_NO_POINTS, categories=("above zero", "below zero"))
        draw_legend(painter, legend, QRectF(area.left(), area.bottom() - 20, area.width(), 20), style)
