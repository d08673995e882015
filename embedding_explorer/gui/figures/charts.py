"""Charts with axes: the loss curve, and bars."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QPolygonF

from embedding_explorer.core.arrays import Ints
from embedding_explorer.core.wording import visible
from embedding_explorer.gui.figures.legend import draw_legend, legend_height
from embedding_explorer.gui.figures.scene import Colouring, View
from embedding_explorer.gui.figures.style import (
    CENTRE,
    RIGHT,
    Style,
    draw_text,
    draw_turned_text,
    faded,
    font,
    number,
    pen,
    text_width,
    ticks,
)


def draw_grid(
    painter: QPainter, view: View, plot: QRectF, style: Style, *, x_ticks: bool = True, y_ticks: bool = True
) -> None:
    small = font(11)
    for x in ticks(view.left, view.right, max(3, int(plot.width() / 80))) if x_ticks else ():
        at = view.to_area(plot, x, view.bottom)
        painter.setPen(pen(style.muted if x == 0 else faded(style.rule, 0.6)))
        painter.drawLine(at, QPointF(at.x(), plot.top()))
        draw_text(painter, at + QPointF(0, 11), number(x), style.soft_ink, CENTRE, small)
    for y in ticks(view.bottom, view.top, max(3, int(plot.height() / 45))) if y_ticks else ():
        at = view.to_area(plot, view.left, y)
        painter.setPen(pen(style.muted if y == 0 else faded(style.rule, 0.6)))
        painter.drawLine(at, QPointF(plot.right(), at.y()))
        draw_text(painter, at - QPointF(5, 0), number(y), style.soft_ink, RIGHT, small)


def draw_group_names(painter: QPainter, plot: QRectF, names: Sequence[str], style: Style) -> None:
    """Under evenly spaced slots, skipping some if they would collide."""
    slot, small = plot.width() / max(1, len(names)), font(11)
    every = int(
        np.ceil(min(90, max((text_width(name, small) + 8 for name in names), default=1)) / max(slot, 0.01))
    )
    for at in range(0, len(names), every):
        place = QPointF(plot.left() + (at + 0.5) * slot, plot.bottom() + 11)
        draw_text(painter, place, visible(names[at]), style.ink, CENTRE, small, every * slot)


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
    parts: Mapping[str, Sequence[tuple[float, float]]] = field(default_factory=dict)  # drawn instead, if any

    def paint(self, painter: QPainter, area: QRectF, style: Style) -> None:
        if len(self.points) < 2:
            return
        curves = list(self.parts.values()) or [self.points]
        legend = Colouring.legend(categories=tuple(self.parts))
        losses = [loss for curve in curves for _, loss in curve]
        margin, below = (
            max(0.08 * (max(losses) - min(losses)), 0.03),
            legend_height(legend, style, area.width()),
        )
        view = View(0, max(self.epochs, self.points[-1][0]), min(losses) - margin, max(losses) + margin)
        plot = area.adjusted(50, 6, -10, -34 - below)
        draw_grid(painter, view, plot, style)
        draw_axis_titles(painter, plot, ("Epoch", "Loss"), style, (42, 26))
        for curve, colour in zip(curves, style.hues if self.parts else [style.accent], strict=False):
            painter.setPen(pen(colour, 1.8))
            painter.drawPolyline(QPolygonF([view.to_area(plot, *point) for point in curve]))
        draw_legend(painter, legend, area.adjusted(0, area.height() - below, 0, 0), style)


@dataclass(frozen=True, eq=False)
class Shares:
    """A stacked bar for each group, under its count. The table's last column has no category."""

    groups: tuple[str, ...]
    categories: tuple[str, ...]
    table: Ints

    def paint(self, painter: QPainter, area: QRectF, style: Style) -> None:
        legend = Colouring.legend(
            categories=self.categories, muted_means="none" * bool(self.table[:, -1].any())
        )
        below = legend_height(legend, style, area.width())
        plot, view = area.adjusted(50, 18, -8, -22 - below), View(0, max(1, len(self.groups)), 0, 100)
        draw_grid(painter, view, plot, style, x_ticks=False)
        draw_axis_titles(painter, plot, ("", "% of uses"), style, (40, 0))
        slot, small = plot.width() / view.right, font(10)
        draw_group_names(painter, plot, self.groups, style)
        for at, counts in enumerate(self.table):
            edges = np.concatenate([[0], 100 * np.cumsum(counts) / counts.sum()])
            for colour, low, high in zip(
                [*style.hues[: len(self.categories)], style.muted], edges, edges[1:], strict=False
            ):
                painter.fillRect(
                    QRectF(view.to_area(plot, at + 0.1, high), view.to_area(plot, at + 0.9, low)),
                    QColor(colour),
                )
            middle = view.to_area(plot, at + 0.5, 0).x()
            if slot >= 16:
                draw_text(
                    painter, QPointF(middle, plot.top() - 8), str(counts.sum()), style.soft_ink, CENTRE, small
                )
        draw_legend(painter, legend, area.adjusted(0, area.height() - below, 0, 0), style)


@dataclass(frozen=True)
class ScoreBars:
    tests: tuple[str, ...]
    models: tuple[str, ...]
    scores: tuple[tuple[float | None, ...], ...]  # a row for each model

    def paint(self, painter: QPainter, area: QRectF, style: Style) -> None:
        legend = Colouring.legend(categories=self.models)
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
