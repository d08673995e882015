"""The lessons' diagrams: an angle, one step of word2vec, and what each loss scores."""

import itertools
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from embedding_explorer.analysis.lessons.stepping import History, Scoring, Step
from embedding_explorer.core.arrays import Floats
from embedding_explorer.gui.figures.labels import ABOVE, BELOW, LEFT_OF, RIGHT_OF, Occupancy
from embedding_explorer.gui.figures.scene import View
from embedding_explorer.gui.figures.style import (
    CENTRE,
    RIGHT,
    Style,
    draw_arrow,
    draw_dot,
    draw_text,
    faded,
    font,
    mixed,
    pen,
    text_width,
)


@dataclass(frozen=True)
class Angle:
    words: tuple[str, str]
    cosine: float

    def paint(self, painter: QPainter, area: QRectF, style: Style) -> None:
        angle, length = math.acos(np.clip(self.cosine, -1, 1)), min(area.width() / 2 - 50, area.height() - 56)
        origin = QPointF(area.center().x() - 20, area.bottom() - 34)
        painter.setPen(pen(style.muted))
        painter.drawArc(
            QRectF(origin - QPointF(30, 30), origin + QPointF(30, 30)), 0, round(16 * math.degrees(angle))
        )
        for word, turn, colour in zip(self.words, (0, angle), style.hues[2:], strict=False):
            tip = origin + QPointF(math.cos(turn), -math.sin(turn)) * length
            draw_arrow(painter, origin, tip, colour)
            draw_text(painter, tip + QPointF(0, -11 if turn else 12), word, style.ink, CENTRE)
        summary = f"{math.degrees(angle):.0f}°, cosine {self.cosine:z.2f}"
        draw_text(
            painter,
            QPointF(area.center().x(), area.bottom() - 8),
            summary,
            style.ink,
            CENTRE,
            font(bold=True),
        )


def _cells(
    painter: QPainter, box: QRectF, values: Floats, style: Style, marked: Collection[int] = (), hue: int = 0
) -> None:
    width, height = box.width() / values.shape[1], box.height() / len(values)
    for (row, column), value in np.ndenumerate(values):
        colour = mixed(style.panel, style.hues[0 if value > 0 else 1], math.tanh(abs(value)))
        painter.fillRect(
            QRectF(box.left() + column * width, box.top() + row * height, width - 1, height - 1), colour
        )
    painter.setPen(pen(style.hues[hue], 2))
    painter.setBrush(faded(style.ink, 0))
    for row in marked:
        painter.drawRect(QRectF(box.left() - 1, box.top() + row * height - 1, box.width() + 1, height + 1))


@dataclass(frozen=True, eq=False)
class NetworkStep:
    history: History
    number: int

    def paint(self, painter: QPainter, area: QRectF, style: Style) -> None:
        step = self.history.steps[self.number]
        body = area.adjusted(0, 74, 0, -4)
        self._sentence(painter, area, step, style)
        self._network(painter, body.adjusted(0, 0, -0.36 * area.width(), 0), step, style)
        self._points(painter, body.adjusted(0.68 * area.width(), 0, -2, 0), step, style)

    def _sentence(self, painter: QPainter, area: QRectF, step: Step, style: Style) -> None:
        slot, top = 92, area.top() + 4
        first, last = max(0, step.centre - 1), min(len(step.sentence) - 1, step.centre + 1)
        painter.setPen(pen(style.soft_ink))
        painter.drawRoundedRect(
            QRectF(area.left() + 2 + first * slot, top, (last - first + 1) * slot, 34), 7, 7
        )
        for at, word in enumerate(step.sentence):
            box = QRectF(area.left() + 6 + at * slot, top + 4, slot - 8, 26)
            if at in step.given or at == step.target:
                painter.fillRect(box, faded(style.hues[2 if at == step.target else 3], 0.35))
            draw_text(painter, box.center(), word, style.ink, CENTRE, font(15, bold=at == step.centre))
        given = " and ".join(f"“{step.sentence[at]}”" for at in step.given)
        target = step.sentence[step.target]
        told = (
            f"Given {given}, guess “{target}”. "
            f"The network gives it {step.chances[self.history.words.index(target)]:.0%}."
        )
        draw_text(
            painter,
            QPointF(area.left() + 24 + slot * len(step.sentence), top + 17),
            told,
            style.ink,
            face=font(14),
        )

    def _network(self, painter: QPainter, area: QRectF, step: Step, style: Style) -> None:
        words, unit = self.history.words, area.width() / 100
        given = [words.index(step.sentence[at]) for at in step.given]
        target = words.index(step.sentence[step.target])
        height, middle = area.height() / len(words), area.center().y()

        def box(left: float, width: float, title: str) -> QRectF:
            draw_text(
                painter,
                QPointF(area.left() + (left + width / 2) * unit, area.top() - 13),
                title,
                style.soft_ink,
                CENTRE,
            )
            return QRectF(area.left() + left * unit, area.top(), width * unit, area.height())

        one_hot = box(11, 3.5, "In")
        inputs = box(17, 15, "Input weights")
        hidden = box(38, 15, "Hidden layer")
        outputs, chances = box(59, 15, "Output weights"), box(76, 22, "Probability")
        _cells(painter, one_hot, 3.0 * np.isin(np.arange(len(words)), given)[:, None], style)
        _cells(painter, inputs, step.inputs, style, given, 3)
        _cells(
            painter,
            QRectF(hidden.left(), middle - height / 2, hidden.width(), height),
            step.hidden[None],
            style,
            [0],
            3,
        )
        _cells(painter, outputs, step.outputs, style, [target], 2)
        draw_arrow(
            painter, QPointF(hidden.right() + 3, middle), QPointF(outputs.left() + 2, middle), style.soft_ink
        )
        for row, word in enumerate(words):
            y = area.top() + (row + 0.5) * height
            draw_text(
                painter, QPointF(one_hot.left() - 6, y), word, style.ink, RIGHT, font(bold=row in given)
            )
            if row in given:
                draw_arrow(
                    painter, QPointF(inputs.right() + 3, y), QPointF(hidden.left() + 2, middle), style.hues[3]
                )
            bar = QRectF(
                chances.left(), y - 0.3 * height, 0.65 * chances.width() * step.chances[row], 0.6 * height
            )
            painter.fillRect(bar, QColor(style.hues[2] if row == target else style.muted))
            draw_text(
                painter,
                QPointF(bar.right() + 4, y),
                f"{word} {step.chances[row]:.0%}",
                style.ink if row == target else style.soft_ink,
                face=font(11, bold=row == target),
            )

    def _points(self, painter: QPainter, area: QRectF, step: Step, style: Style) -> None:
        before, after = step.inputs @ self.history.plane, step.moved @ self.history.plane
        reach = 1.25 * float(np.abs(after).max())
        view = View(-reach, reach, -reach, reach).widened_to(area)
        taken = Occupancy(area.width(), area.height())
        draw_text(
            painter,
            QPointF(area.center().x(), area.top() - 13),
            "The input weights as points",
            style.soft_ink,
            CENTRE,
        )
        painter.setPen(pen(style.rule))
        painter.setBrush(faded(style.ink, 0))
        painter.drawRect(area)
        points = zip(self.history.words, before, after, strict=True)
        for word, old, new in sorted(points, key=lambda each: (each[1] == each[2]).all()):  # the movers first
            start, at, moved = view.to_area(area, *old), view.to_area(area, *new), bool((old != new).any())
            if moved:
                draw_dot(painter, start, 4, style.paper, style.hues[3])
                painter.drawLine(start, at)
                trail = QRectF(start, at).normalized().translated(-area.topLeft())
                taken.take(trail.left() - 3, trail.top() - 4, trail.right() + 3, trail.bottom() + 4)
            draw_dot(painter, at, 4, style.hues[3 if moved else 0])
            place = at - area.topLeft()
            tries = (
                taken.fit(
                    place.x(),
                    place.y(),
                    text_width(word, font()),
                    14,
                    (RIGHT_OF, LEFT_OF, ABOVE, BELOW),
                    1,
                    gap,
                )
                for gap in (6, 20)
            )
            if found := next(filter(None, tries), None):
                draw_text(
                    painter, found[1].center() + area.topLeft(), word, style.ink, CENTRE, font(bold=moved)
                )


@dataclass(frozen=True, eq=False)
class Scored:
    """The words in a row, with those that a loss looks at lit, under the tree if it has one."""

    scoring: Scoring
    loss: str
    target: int

    def paint(self, painter: QPainter, area: QRectF, style: Style) -> None:
        words, counts, paths, negatives = self.scoring
        order = sorted(range(len(words)), key=lambda word: [step % 2 for step in paths[word]])
        slot, floor = area.width() / len(words), area.bottom() - 46
        places = {word: QPointF(area.left() + (at + 0.5) * slot, floor) for at, word in enumerate(order)}
        against = {"softmax": range(len(words)), "negative": negatives[self.target], "hierarchical": ()}[
            self.loss
        ]
        top = QPointF(area.center().x(), area.top() + 26)
        draw_text(
            painter,
            top - QPointF(0, 16),
            "The hidden layer is scored against the lit "
            + ("nodes" if self.loss == "hierarchical" else "words"),
            style.soft_ink,
            CENTRE,
        )
        if self.loss == "hierarchical":
            self._tree(painter, paths, places, top.y() + 6, style)
        else:
            for word in (*against, self.target):
                draw_arrow(painter, top, places[word], style.hues[2 if word == self.target else 1])
        for word, at in places.items():
            draw_dot(
                painter,
                at,
                5,
                style.hues[2] if word == self.target else style.hues[1] if word in against else style.muted,
            )
            draw_text(
                painter, at + QPointF(0, 18), words[word], style.ink, CENTRE, font(bold=word == self.target)
            )
            draw_text(painter, at + QPointF(0, 34), f"seen {counts[word]}×", style.soft_ink, CENTRE, font(11))

    def _tree(
        self,
        painter: QPainter,
        paths: Sequence[Sequence[int]],
        places: dict[int, QPointF],
        top: float,
        style: Style,
    ) -> None:
        under: dict[tuple[int, int], list[float]] = {}
        for word, path in enumerate(paths):
            for depth, step in enumerate(path):
                under.setdefault((step // 2, depth), []).append(places[word].x())
        level = (places[0].y() - top) / max(map(len, paths))
        nodes = {
            node: QPointF(float(np.mean(xs)), top + depth * level) for (node, depth), xs in under.items()
        }
        for word in sorted(range(len(paths)), key=lambda word: word == self.target):
            colour = style.hues[2] if word == self.target else style.muted
            points = [*(nodes[step // 2] for step in paths[word]), places[word]]
            for start, end in itertools.pairwise(points):
                painter.setPen(pen(colour, 2.2 if word == self.target else 1))
                painter.drawLine(start, end)
                draw_dot(painter, start, 5, colour)
