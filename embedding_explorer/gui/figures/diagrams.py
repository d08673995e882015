"""Pictures of a few words: a heat map, word arithmetic, and vectors as strips."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from embedding_explorer.analysis.axes import SumPath
from embedding_explorer.core.arrays import Floats
from embedding_explorer.core.wording import visible
from embedding_explorer.gui.figures.labels import ABOVE, BELOW, LEFT_OF, RIGHT_OF, Look, Occupancy, measure
from embedding_explorer.gui.figures.legend import draw_legend
from embedding_explorer.gui.figures.scene import Colouring, View
from embedding_explorer.gui.figures.style import (
    CENTRE,
    RIGHT,
    Style,
    draw_arrow,
    draw_dot,
    draw_text,
    draw_turned_text,
    font,
    mixed,
    pen,
    text_width,
)


@dataclass(frozen=True, eq=False)
class HeatMap:
    words: tuple[str, ...]
    values: Floats
    title: str = "Cosine"
    with_diagonal: bool = False
    digits: int = 2
    floor: float = 0  # the scale starts here, or lower if a value is

    def _grid(self, area: QRectF) -> tuple[QPointF, float, float]:
        """The top left corner, the size of a cell, and the room for names."""
        names = min(130, max(text_width(visible(word), font()) for word in self.words)) + 12
        side = max(10, min(area.width() - names - 12, area.height() - names - 34))
        cell = min(64, side / len(self.words))
        spare = area.width() - names - cell * len(self.words)
        return QPointF(area.left() + names + spare / 2, area.top() + names), cell, names

    def word_in(self, at: QPointF, area: QRectF) -> str | None:
        corner, cell, _ = self._grid(area)
        along = at.x() - corner.x() if at.y() < corner.y() else at.y() - corner.y()
        return self.words[int(along / cell)] if 0 <= along < cell * len(self.words) else None

    def paint(self, painter: QPainter, area: QRectF, style: Style) -> None:
        corner, cell, names = self._grid(area)
        drawn = np.isfinite(self.values) & (~np.eye(len(self.words), dtype=bool) | self.with_diagonal)
        others = self.values[drawn]
        low, high = float(others.min(initial=self.floor)), float(others.max(initial=0.1))
        colours = [style.on_ramp(step / 63) for step in range(64)]
        steps = (
            np.rint(np.clip((np.nan_to_num(self.values) - low) / (high - low), 0, 1) * 63)
            .astype(int)
            .tolist()
        )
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
                angle, align = (0, CENTRE) if names < cell else (-90, 0)
                draw_turned_text(
                    painter,
                    corner + QPointF(middle, -6 if angle else -10),
                    angle,
                    visible(word),
                    style.ink,
                    align,
                    names - 10,
                )
            for column, step in enumerate(steps[row]):
                shown = drawn[row, column]
                box = QRectF(corner.x() + column * cell, corner.y() + row * cell, cell - seam, cell - seam)
                painter.fillRect(box, colours[step] if shown else QColor(style.rule))
                if cell >= 13 + 8 * self.digits and shown:
                    ink = "#111111" if colours[step].lightnessF() > 0.42 else "#ffffff"
                    draw_text(
                        painter,
                        box.center(),
                        f"{self.values[row, column]:z.{self.digits}f}",
                        ink,
                        CENTRE,
                        small,
                    )
        legend = Colouring.legend(self.title, ends=(f"{low:.2f}", f"{high:.2f}"))
        left = max(area.left(), min(corner.x(), area.right() - 250))
        draw_legend(painter, legend, QRectF(left, corner.y() + cell * len(self.words) + 8, 250, 20), style)


@dataclass(frozen=True, eq=False)
class Arrows:
    """Word arithmetic. The dotted line runs from where the sum lands to the nearest word."""

    path: SumPath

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
        high = np.maximum.reduceat(self.matrix, edges, axis=1)
        low = np.minimum.reduceat(self.matrix, edges, axis=1)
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
        legend = Colouring.legend(categories=("above zero", "below zero"))
        draw_legend(painter, legend, QRectF(area.left(), area.bottom() - 20, area.width(), 20), style)
