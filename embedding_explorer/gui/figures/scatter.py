"""Painting a scene of words: the map, an axes plot or a relation."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from embedding_explorer.core.arrays import Floats, Ints
from embedding_explorer.gui.figures import labels
from embedding_explorer.gui.figures import style as drawing
from embedding_explorer.gui.figures.charts import draw_axis_titles, draw_grid
from embedding_explorer.gui.figures.labeller import Frame, Labeller
from embedding_explorer.gui.figures.labels import Label
from embedding_explorer.gui.figures.legend import draw_legend, legend_height
from embedding_explorer.gui.figures.plots import draw_interval
from embedding_explorer.gui.figures.scene import MUTED, Scene, View, shade_table
from embedding_explorer.gui.figures.style import Style, draw_dot, faded, pen

_MOST_SHAPES = 12_000  # more points than this go into an exported figure as one picture
_CROWD = 4000
_ATLAS_FROM_POINTS = 300


class Scatter:
    """A figure that remembers its last frame, so that it can say which word is under the pointer."""

    def __init__(self, scene: Scene, view: View | None = None) -> None:
        self.scene, self.view = scene, view
        self.moving = False  # the points are in motion, so the costly shading waits
        # For a live view: asks for another frame, so that new shading and new labels need not share one.
        self.again: Callable[[], object] | None = None
        self.label_edits: dict[str, QPointF | None] = {}  # by text: moved by this much, or hidden
        self.labels: list[Label] = []
        self._area, self._painted = QRectF(), scene
        self._points: Ints = np.empty(0, np.int32)
        self._positions: Floats = np.empty((0, 2), np.float32)
        self._labeller = Labeller()
        self._whole: tuple[Any, View] | None = None
        self._shading: tuple[tuple[Any, ...], View, QImage] | None = None

    def copy(self) -> "Scatter":
        """One that will place its labels afresh, so that a preview and its file agree."""
        result = Scatter(self.scene, self.view)
        result.label_edits = dict(self.label_edits)
        return result

    def word_in(self, at: QPointF, area: QRectF) -> str | None:
        return found[0] if (found := self.word_at(at)) else None

    def whole_view(self) -> View:
        if self._whole is None or self._whole[0] is not self.scene.xy:
            self._whole = self.scene.xy, self.scene.whole_view()
        return self._whole[1]

    def plot_area(self, area: QRectF, style: Style) -> QRectF:
        below = legend_height(self.scene.colouring, style, area.width() - 24)
        below += 8 if below else 0
        if not self._has_axes(style):
            return area.adjusted(0, 0, 0, -below)
        room = (58, 42) if self.scene.measured else (22, 22)
        return area.adjusted(room[0], 8, -10, -room[1] - below)

    def _has_axes(self, style: Style) -> bool:
        return any(self.scene.axis_titles) and (self.scene.measured or style.for_export)

    def word_at(self, at: QPointF) -> tuple[str, QPointF] | None:
        """The word whose label or point is under `at`, and where its point is."""
        from embedding_explorer.gui.figures import raster

        for label in self.labels:
            if label.word and label.box.contains(at):
                return label.word, label.anchor
        inside = at - self._area.topLeft()
        index = raster.closest(self._positions, inside.x(), inside.y(), 9)
        if index < 0:
            return None
        return self._painted.word(self._points[index]), self._area.topLeft() + QPointF(
            *self._positions[index].tolist()
        )

    def paint(self, painter: QPainter, area: QRectF, style: Style) -> None:
        from embedding_explorer.gui.figures import raster  # loads Numba

        scene, plot = self.scene, self.plot_area(area, style)
        if plot.width() < 20 or plot.height() < 20:
            return
        view = self.view or self.whole_view()
        view = view if scene.measured else view.widened_to(plot)
        local = QRectF(0, 0, plot.width(), plot.height())
        self._area, self._painted = plot, scene
        self._points, self._positions = raster.on_screen(
            scene.xy, scene.colouring.shades, view.transform(local), plot.width(), plot.height()
        )
        whole = self.whole_view().widened_to(plot)
        zoom = (whole.right - whole.left) / (view.right - view.left)

        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        if self._has_axes(style):
            _draw_axes(painter, scene, view, plot, style)
        old_shading = self._shading
        self._draw_points(painter, view, plot, zoom, style)
        painter.save()
        painter.setClipRect(plot)
        self._draw_marks(painter, view, plot, style)
        painter.restore()
        if self.again and self._shading is not old_shading:
            self.again()
        else:
            frame = Frame(scene, view, local, zoom, self._points, self._positions)
            self.labels = self._edited(self._labeller.place(frame, style), plot.topLeft())
        for label in self.labels:
            if self.label_edits.get(label.text):
                painter.setPen(pen(style.soft_ink, 0.7))
                painter.drawLine(label.anchor, _nearest_on(label.box, label.anchor))
            elif label.word and not label.look.bold and len(self._points) > _CROWD:
                draw_dot(painter, label.anchor, 1.6, label.look.colour)  # which speck the label belongs to
            labels.draw_label(painter, label, style)
        height = legend_height(scene.colouring, style, area.width() - 24)
        draw_legend(
            painter,
            scene.colouring,
            QRectF(area.left() + 12, area.bottom() - height - 4, area.width() - 24, height),
            style,
        )

    def _draw_points(self, painter: QPainter, view: View, plot: QRectF, zoom: float, style: Style) -> None:
        from embedding_explorer.gui.figures import raster

        scene, count = self.scene, len(self._points)
        table = shade_table(style, scene.colouring.ends is not None)
        room = math.sqrt(plot.width() * plot.height() / max(1, count))  # pixels between points
        radius = float(np.clip(0.42 * room**0.7, 0.5, 4))
        opacity = float(np.clip(0.25 + room / 12, 0.35, 0.92))
        as_shapes = style.for_export and count <= _MOST_SHAPES
        ratio = 3.0 if style.for_export else painter.device().devicePixelRatioF()
        shades = scene.colouring.shades.take(self._points)
        strength = (
            min(1, 2 - math.log2(max(zoom, 1)) / 1.5)
            if len(scene.xy) >= _ATLAS_FROM_POINTS and scene.labelled and not scene.measured
            else 0
        )

        if strength > 0 or not as_shapes:
            # One picture for shading and points, as SVG viewers do not all clip or blend alike.
            pixels = np.full(
                (round(plot.height() * ratio), round(plot.width() * ratio)),
                QColor(style.paper).rgb(),
                np.uint32,
            )
            image = QImage(
                pixels.data, pixels.shape[1], pixels.shape[0], QImage.Format.Format_ARGB32_Premultiplied
            )
            if strength > 0 and not self.moving:
                self._shade(image, view, table, strength)
            if not as_shapes:
                colours = (table.astype(np.uint32) @ np.array([1 << 16, 1 << 8, 1], np.uint32)).take(shades)
                raster.draw_points(pixels, self._positions, colours, ratio, radius, opacity)
            if scene.measured:  # let the grid show through
                pixels[pixels == QColor(style.paper).rgb()] = 0
            painter.drawImage(plot, image.copy() if style.for_export else image)
        if as_shapes:
            painter.setPen(Qt.PenStyle.NoPen)
            for shade in sorted(np.unique(shades), key=lambda shade: shade != MUTED):
                painter.setBrush(faded(QColor(*table[shade].tolist()), opacity))
                for x, y in self._positions[shades == shade].tolist():
                    painter.drawEllipse(plot.topLeft() + QPointF(x, y), radius, radius)

    def _shade(self, image: QImage, view: View, table: Ints, strength: float) -> None:
        from embedding_explorer.gui.figures import raster

        key = (self.scene.xy, self.scene.colouring.shades, table)
        if self._shading is None or any(
            old is not new for old, new in zip(self._shading[0], key, strict=True)
        ):
            left, right, bottom, top = self.whole_view().widened_to(QRectF(0, 0, 1, 1))
            edge = 0.06 * (right - left)
            around = View(left - edge, right + edge, bottom - edge, top + edge)
            pixels = raster.density_image(*key, around)
            shading = QImage(pixels.data, len(pixels), len(pixels), QImage.Format.Format_ARGB32_Premultiplied)
            self._shading = key, around, shading.copy()
        _, around, shading = self._shading
        area = QRectF(image.rect())
        with QPainter(image) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.setOpacity(strength)
            corners = (
                view.to_area(area, around.left, around.top),
                view.to_area(area, around.right, around.bottom),
            )
            painter.drawImage(QRectF(*corners), shading)

    def _draw_marks(self, painter: QPainter, view: View, plot: QRectF, style: Style) -> None:
        scene = self.scene
        for start, end in scene.arrows:
            ends = (view.to_area(plot, *scene.xy[point]) for point in (start, end))
            drawing.draw_arrow(painter, next(ends), next(ends), style.accent)
        for (x, y), (across, up) in zip(
            scene.xy, () if scene.error_bars is None else scene.error_bars[:600], strict=False
        ):
            draw_interval(
                painter, view.to_area(plot, across[0], y), view.to_area(plot, across[1], y), style.hues[0]
            )
            draw_interval(painter, view.to_area(plot, x, up[0]), view.to_area(plot, x, up[1]), style.hues[0])
        if len(scene.picked):
            painter.setPen(pen(faded(style.ink, 0.75), 1))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            for point in scene.picked[:600]:
                if plot.contains(at := view.to_area(plot, *scene.xy[point])):
                    painter.drawEllipse(at, 4, 4)
        places = [(mark.role, view.to_area(plot, *scene.position(mark))) for mark in scene.marks]
        centre = next((at for role, at in places if role == "selected"), None)
        for role, at in places:
            if role == "neighbour" and centre is not None:
                painter.setPen(pen(faded(style.accent, 0.55), 1.1))
                painter.drawLine(centre, at)
        for role, at in reversed(places):
            if plot.contains(at):
                if role == "selected":
                    draw_dot(painter, at, 11, faded(style.accent, 0.25))
                draw_dot(
                    painter,
                    at,
                    5.5 if role == "selected" else 4,
                    style.ink if role == "pinned" else style.accent,
                    style.paper,
                )

    def _edited(self, placed: list[Label], corner: QPointF) -> list[Label]:
        shifts = ((label, self.label_edits.get(label.text, QPointF())) for label in placed)
        return [
            Label(
                label.word,
                label.text,
                label.box.translated(corner + shift),
                label.anchor + corner,
                label.look,
            )
            for label, shift in shifts
            if shift is not None
        ]


def _nearest_on(box: QRectF, to: QPointF) -> QPointF:
    return QPointF(min(max(to.x(), box.left()), box.right()), min(max(to.y(), box.top()), box.bottom()))


def _draw_axes(painter: QPainter, scene: Scene, view: View, plot: QRectF, style: Style) -> None:
    if scene.measured:
        draw_grid(painter, view, plot, style)
    painter.setPen(pen(style.rule))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(plot.adjusted(-0.5, -0.5, 0.5, 0.5))
    draw_axis_titles(painter, plot, scene.axis_titles, style, (48, 31) if scene.measured else (12, 12))
