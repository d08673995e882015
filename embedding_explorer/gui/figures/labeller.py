"""Choosing which words to label, so that labels neither overlap nor flicker as the view moves."""

import math
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from embedding_explorer.core.arrays import Floats, Ints
from embedding_explorer.gui.figures import labels
from embedding_explorer.gui.figures.labels import Label, Look, Occupancy
from embedding_explorer.gui.figures.scene import MUTED, Scene, View
from embedding_explorer.gui.figures.style import Style, mixed

_FEW = 400  # up to here, every point is offered a label
_NAMES_UNTIL_ZOOM = 2.2
_ALL_SIDES = (labels.ABOVE, labels.BELOW, labels.RIGHT_OF, labels.LEFT_OF)


class Frame(NamedTuple):
    scene: Scene
    view: View
    area: QRectF
    zoom: float  # 1 when the whole scene fits
    points: Ints  # those in view,
    positions: Floats  # and where in `area` they are


class Labeller:
    def __init__(self) -> None:
        self._sides: dict[str, int] = {}  # where the last frame's labels stood
        self._offered: dict[str, int] = {}
        self._scale = 0.0

    def place(self, frame: Frame, style: Style) -> list[Label]:
        """In order: the marked words, the regions' names, then other words by importance."""
        scene, view, area, zoom, *_ = frame
        taken, placed = Occupancy(area.width(), area.height()), []
        before, self._sides = self._sides, {}

        def add(
            word: str, x: float, y: float, look: Look, sides: tuple[int, ...], air: float, gap: float = 3
        ) -> None:
            text, width = labels.measure(word, look.size, look.bold)
            if word in before:  # needing less room to stay than to appear stops it blinking
                sides, air = (before[word], *sides), air * 0.55
            if found := taken.fit(x, y, width, look.size + 2, sides, air, gap):
                self._sides[word] = found[0]
                placed.append(Label(word, text, found[1], QPointF(x, y), look))

        marks = [
            (mark, at)
            for mark in scene.marks
            if area.contains(at := view.to_area(area, *scene.position(mark)))
        ]
        for mark, at in marks:
            if mark.word not in self._sides:
                selected = mark.role == "selected"
                look = Look(
                    style.ink if mark.role == "pinned" else style.accent, 15 if selected else 12, True
                )
                add(mark.word, at.x(), at.y(), look, _ALL_SIDES, 1.5, 8 if selected else 5)
                taken.take(at.x() - 4, at.y() - 4, at.x() + 4, at.y() + 4)
        if not scene.labelled:
            return placed
        named = bool(scene.colouring.places) and zoom < _NAMES_UNTIL_ZOOM and len(frame.points) > _FEW
        if named:
            placed += _region_names(frame, taken, style)

        few = len(frame.points) <= _FEW
        order = self._candidates(frame, before, few)
        if scene.measured and few:
            for x, y in frame.positions.tolist():
                taken.take(x - 2, y - 4, x + 2, y + 4)
        look = Look(style.soft_ink, 11) if named else Look(style.ink)
        air, sides = (
            (1.0, _ALL_SIDES)
            if scene.measured
            else (3.0, _ALL_SIDES)
            if few
            else (22.0 if named else 9.0, (labels.ABOVE,))
        )
        for word, x, y in order:
            if word not in self._sides:
                add(word, x, y, look, sides, air, 7 if scene.measured else 3)
        return placed

    def _candidates(self, frame: Frame, before: dict[str, int], few: bool) -> list[tuple[str, float, float]]:
        from embedding_explorer.gui.figures import raster

        area = frame.area
        x_scale, x_offset, _, y_offset = frame.view.transform(area)
        if few:
            chosen: Ints = np.arange(len(frame.points))
        else:
            chosen = raster.first_in_cells(
                frame.positions, (x_offset, y_offset), (40, 20), (area.width(), area.height())
            )
            labelled = np.array([self._offered[word] for word in before if word in self._offered], np.int32)
            still_here = np.minimum(np.searchsorted(frame.points, labelled), len(frame.points) - 1)
            chosen = np.union1d(chosen, still_here)
        points = frame.points[chosen]
        words = [frame.scene.vocabulary[row] for row in frame.scene.rows[points].tolist()]
        # While panning, what is shown stays. While zooming, it gives way only to a far commoner word.
        panning, self._scale = math.isclose(x_scale, self._scale, rel_tol=1e-6), x_scale
        shown = np.array([word in before for word in words], bool)
        priority = np.where(shown, points / (1e9 if panning else 6) - panning, points)
        priority = priority + 1e7 * (frame.scene.colouring.shades[points] == MUTED)
        self._offered = dict(zip(words, points.tolist(), strict=True))
        positions = frame.positions[chosen].tolist()
        return [(words[at], *positions[at]) for at in np.argsort(priority, kind="stable").tolist()]


def _region_names(frame: Frame, taken: Occupancy, style: Style) -> list[Label]:
    placed = []
    for place in frame.scene.colouring.places:
        look = Look(mixed(style.hues[place.shade], style.ink, 0.5).name(), 13, True)
        lines = [labels.measure(line.upper(), look.size, True) for line in place.lines]
        at = frame.view.to_area(frame.area, *frame.scene.xy[place.point])
        width = max((width for _, width in lines), default=0)
        if lines and (
            found := taken.fit(at.x(), at.y(), width, 15 * len(lines), (labels.ON, *_ALL_SIDES), 3)
        ):
            for number, (text, own_width) in enumerate(lines):
                box = QRectF(
                    found[1].center().x() - own_width / 2, found[1].top() + 15 * number, own_width, 15
                )
                placed.append(Label("", text, box, at, look))
    return placed
