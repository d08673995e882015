"""A scatter of words that can be dragged, zoomed, hovered over and lassoed.

pyqtgraph's view box handles the mouse and the range. The scene is painted by `Scatter`, as in exports.
"""

import dataclasses
from typing import Any

import numpy as np
import pyqtgraph as pg
import PySide6.QtWidgets  # noqa: F401 (first, so that pyqtgraph uses PySide6)
from PySide6.QtCore import QEasingCurve, QEvent, QPoint, QPointF, QRectF, Qt, QVariantAnimation, Signal
from PySide6.QtGui import QColor, QFontMetricsF, QImage, QKeyEvent, QMouseEvent, QPainter, QPolygonF

from embedding_explorer.analysis.selection import inside
from embedding_explorer.core.arrays import Floats
from embedding_explorer.core.wording import visible
from embedding_explorer.gui.dialogs.export import copy_figure
from embedding_explorer.gui.figures.scatter import Scatter
from embedding_explorer.gui.figures.scene import HIDDEN, Scene, View
from embedding_explorer.gui.figures.style import Style, draw_dot, faded, font, pen
from embedding_explorer.gui.theme import current_style
from embedding_explorer.gui.widgets.parts import Action, debounced, show_menu

pg.setConfigOptions(mouseRateLimit=0)
_PAN_KEYS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, 1),
    Qt.Key.Key_Down: (0, -1),
}
_ZOOM_KEYS = {Qt.Key.Key_Plus: 0.7, Qt.Key.Key_Equal: 0.7, Qt.Key.Key_Minus: 1 / 0.7}
_CLICK_SLOP = 4


class Canvas(pg.GraphicsView):
    word_clicked = Signal(str)
    points_picked = Signal(object, bool)  # and whether to add to those already picked
    menu_wanted = Signal(QPoint, str)  # with the word under the pointer, if any

    def __init__(self, name: str, *, equal_scales: bool) -> None:
        self.scatter: Scatter | None = None  # the base class already sends events
        self.box = pg.ViewBox(enableMenu=False, lockAspect=equal_scales, defaultPadding=0)
        super().__init__(background=None)
        self.setAccessibleName(name)
        self.tool = "pan"
        self.follows_scene = True  # until the user moves the view
        self._frame: tuple[Style, QImage] | None = None
        self._hovered: tuple[str, QPointF] | None = None
        self._outline: list[QPointF] = []
        self._pressed_at: QPointF | None = None
        self._target: Scene | None = None
        self._settled = True
        self._from_xy: Floats = np.empty((0, 2), np.float32)
        self._glide = self._animation(self._glide_to)
        self._flight = self._animation(lambda share: self._set_view(self._flight_path(share)))
        self._flight_path: Any = None
        self._repaint_soon = debounced(self, self.repaint_scene, 15)
        self.box.disableAutoRange()
        self.box.setLimits(minXRange=1e-5, minYRange=1e-5, maxXRange=1e3, maxYRange=1e3)
        self.addItem(self.box)
        self.box.sigRangeChanged.connect(self.repaint_scene)
        self.box.sigRangeChangedManually.connect(self._taken_over)
        self.setCacheMode(self.CacheModeFlag.CacheNone)
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)

    def _animation(self, step: Any) -> QVariantAnimation:
        animation = QVariantAnimation(self, startValue=0.0, endValue=1.0)
        animation.valueChanged.connect(step)
        return animation

    @property
    def view(self) -> View:
        (left, right), (bottom, top) = self.box.viewRange()
        return View(left, right, bottom, top)

    @property
    def is_moving(self) -> bool:
        return any(each.state() == QVariantAnimation.State.Running for each in (self._glide, self._flight))

    def show_scene(self, scene: Scene | None, glide_milliseconds: int = 0, *, settled: bool = True) -> None:
        """If the points have moved, they glide from where the same words stood."""
        previous, earlier_target, self._target = self.scatter and self.scatter.scene, self._target, scene
        self._settled, self._hovered = settled, None
        if scene is None:
            self._glide.stop()
            self.scatter = None
            self.repaint_scene()
            return
        self.scatter = self.scatter or Scatter(scene)
        self.scatter.again = self._repaint_soon
        if previous and earlier_target and earlier_target.xy is scene.xy:
            self.scatter.scene = dataclasses.replace(scene, xy=previous.xy)
            self.scatter.moving = previous.xy is not scene.xy or not settled
        else:
            self._glide.stop()
            self._from_xy = _starting_points(previous, scene) if previous and glide_milliseconds else scene.xy
            self._glide_to(1.0 if self._from_xy is scene.xy else 0.0)
            if self._from_xy is not scene.xy:
                self._glide.setEasingCurve(
                    QEasingCurve.Type.InOutCubic if settled else QEasingCurve.Type.Linear
                )
                self._glide.setDuration(glide_milliseconds)
                self._glide.start()
        self._fit_box()
        self.repaint_scene()

    def _glide_to(self, share: float) -> None:
        if self.scatter and (target := self._target):
            xy = target.xy if share >= 1 else self._from_xy + np.float32(share) * (target.xy - self._from_xy)
            self.scatter.scene = dataclasses.replace(target, xy=xy)
            self.scatter.moving = share < 1 or not self._settled
            if self.follows_scene:
                self._set_view(self.scatter.whole_view())
            self.repaint_scene()

    def set_view(self, view: View) -> None:
        self._taken_over()
        self._set_view(view)

    def _set_view(self, view: View) -> None:
        self.box.setRange(xRange=view[:2], yRange=view[2:], padding=0)

    def _taken_over(self) -> None:
        self.follows_scene = False
        self._flight.stop()

    def fit(self) -> None:
        if self.scatter:
            self._fly(self.scatter.whole_view())
            self.follows_scene = True

    def fly_to(self, x: float, y: float, *, close_in: bool) -> None:
        """Centre on a spot. `close_in` also zooms until there is room for its neighbours' labels."""
        view, scale = self.view, 1.0
        if close_in and self.scatter:
            xy = self.scatter.scene.xy
            reach = np.maximum(
                np.abs(xy[:, 0] - x) / (view.right - view.left),
                np.abs(xy[:, 1] - y) / (view.top - view.bottom),
            )
            scale = float(
                np.clip(2 * np.partition(reach, min(350, len(reach) - 1))[min(350, len(reach) - 1)], 1e-3, 1)
            )
        half_width, half_height = scale * (view.right - view.left) / 2, scale * (view.top - view.bottom) / 2
        self.follows_scene = False
        self._fly(View(x - half_width, x + half_width, y - half_height, y + half_height))

    def _fly(self, view: View) -> None:
        start, end = np.array(self.view), np.array(view)
        self._flight.stop()
        self._flight_path = lambda share: View(*(start + share * (end - start)).tolist())
        self._flight.setEasingCurve(QEasingCurve.Type.InOutCubic)
        self._flight.setDuration(550)
        self._flight.start()

    def position_of(self, x: float, y: float) -> QPointF:
        return self.view.to_area(self.box.geometry(), x, y)

    def figure(self) -> Scatter | None:
        """What is on show, for export."""
        return Scatter(self._target, None if self.follows_scene else self.view) if self._target else None

    def repaint_scene(self) -> None:
        self._frame, self._hovered = None, None
        self.viewport().update()

    def _fit_box(self) -> None:
        area = QRectF(self.rect())
        area = self.scatter.plot_area(area, current_style()) if self.scatter else area
        if area != self.box.geometry() and area.isValid():
            self.box.setGeometry(area)
            if self.scatter and self.follows_scene:
                self._set_view(self.scatter.whole_view())

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        self._fit_box()
        self.repaint_scene()

    def drawBackground(self, painter: QPainter, exposed: Any) -> None:
        style, ratio = current_style(), self.devicePixelRatioF()
        if self._frame is None or self._frame[0] is not style or self._frame[1].devicePixelRatio() != ratio:
            image = QImage(self.size() * ratio, QImage.Format.Format_RGB32)
            image.setDevicePixelRatio(ratio)
            image.fill(QColor(style.paper))
            if self.scatter:
                self.scatter.view = self.view
                with QPainter(image) as frame:
                    self.scatter.paint(frame, QRectF(self.rect()), style)
            self._frame = style, image
        painter.drawImage(0, 0, self._frame[1])

    def drawForeground(self, painter: QPainter, exposed: Any) -> None:
        style = current_style()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if self._outline:
            painter.setPen(pen(style.accent, 1.5))
            painter.setBrush(faded(style.accent, 0.12))
            painter.drawPolygon(QPolygonF(self._polygon()))
        elif self._hovered:
            word, at = self._hovered
            face = font(13, bold=bool(self.scatter and self.scatter.scene.labelled))
            wrap = Qt.TextFlag.TextWordWrap.value
            text = visible(word[:500])
            box = (
                QFontMetricsF(face)
                .boundingRect(QRectF(0, 0, min(380, self.width() - 20), 1e4), wrap, text)
                .adjusted(0, 0, 17, 9)
            )
            away = box.height() / 2 + 9
            middle = min(max(at.x(), box.width() / 2), self.width() - box.width() / 2)
            box.moveCenter(QPointF(middle, at.y() + (-away if at.y() > 2 * away else away)))
            draw_dot(painter, at, 5, style.ink, style.paper)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.drawRoundedRect(box, 6, 6)
            painter.setFont(face)
            painter.setPen(QColor(style.paper))
            painter.drawText(box.adjusted(8, 4, -8, 0), wrap, text)

    def show_export_menu(self, at: QPoint, export: Action, *before: tuple[str, Action]) -> None:
        if figure := self.figure():
            own = [
                ("Show all", self.fit),
                ("Copy as a picture", lambda: copy_figure(self, figure)),
                ("Export…", export),
            ]
            show_menu(self, at, [*before, *own])

    def _polygon(self) -> list[QPointF]:
        if self.tool != "box":
            return self._outline
        box = QRectF(self._outline[0], self._outline[-1])
        return [box.topLeft(), box.topRight(), box.bottomRight(), box.bottomLeft()]

    def _word_at(self, at: QPointF) -> tuple[str, QPointF] | None:
        return self.scatter.word_at(at) if self.scatter else None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.RightButton:
            return
        self._pressed_at = event.position()
        drawing = self.tool != "pan" or event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        if drawing and event.button() == Qt.MouseButton.LeftButton:
            self._outline = [event.position()]
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._outline:
            self._outline.append(event.position())
            self.viewport().update()
        elif event.buttons():
            super().mouseMoveEvent(event)
        elif (hovered := self._word_at(event.position())) != self._hovered:
            self._hovered = hovered
            idle = Qt.CursorShape.ArrowCursor if self.tool == "pan" else Qt.CursorShape.CrossCursor
            self.viewport().setCursor(Qt.CursorShape.PointingHandCursor if hovered else idle)
            self.viewport().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pressed_at, self._pressed_at = self._pressed_at, None
        if pressed_at is None:
            return
        polygon, travelled = self._polygon() if self._outline else [], [*self._outline, event.position()]
        if not polygon:
            super().mouseReleaseEvent(event)
        self._outline = []
        if all((at - pressed_at).manhattanLength() <= _CLICK_SLOP for at in travelled):
            if found := self._word_at(event.position()):
                self.word_clicked.emit(found[0])
        elif polygon and self.scatter:
            scene = self.scatter.scene
            outline = np.array([self.box.mapSceneToView(at).toTuple() for at in polygon])
            points = inside(scene.xy, outline)
            adding = bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)
            self.points_picked.emit(points[scene.colouring.shades[points] != HIDDEN], adding)
        self.viewport().update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        self._hovered = None
        self.viewport().update()

    def contextMenuEvent(self, event: Any) -> None:
        found = self._word_at(QPointF(event.pos()))
        self.menu_wanted.emit(event.globalPos(), found[0] if found else "")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, view = Qt.Key(event.key()), self.view
        if key in _PAN_KEYS and not event.modifiers() & Qt.KeyboardModifier.AltModifier:
            self._taken_over()
            x, y = _PAN_KEYS[key]
            self.box.translateBy(x=x * (view.right - view.left) / 8, y=y * (view.top - view.bottom) / 8)
        elif key in _ZOOM_KEYS:
            self._taken_over()
            self.box.scaleBy((_ZOOM_KEYS[key], _ZOOM_KEYS[key]))
        elif key in (Qt.Key.Key_0, Qt.Key.Key_Home):
            self.fit()
        elif key == Qt.Key.Key_Escape:
            self.points_picked.emit(np.empty(0, np.int64), False)
        else:
            event.ignore()


def _starting_points(old: Scene, new: Scene) -> Floats:
    """Where each of the new scene's words stands now. Words that are new start at their place."""
    if old.vocabulary[:100] != new.vocabulary[:100]:
        return new.xy
    if len(old.rows) == len(new.rows) and np.array_equal(old.rows, new.rows):
        return old.xy
    start, at = new.xy.copy(), np.minimum(np.searchsorted(new.rows, old.rows), len(new.rows) - 1)
    same = new.rows[at] == old.rows
    start[at[same]] = old.xy[same]
    return start
