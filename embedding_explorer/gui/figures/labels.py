"""Measuring a label, finding room for it, and drawing it."""

import functools
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter

from embedding_explorer.core.wording import shortened, visible
from embedding_explorer.gui.figures.style import (
    CENTRE,
    TEXT_PIXELS,
    Style,
    draw_text,
    faded,
    font,
    text_width,
)

_CELL = 2  # pixels
_LONGEST = 40
_HALO = 3
ABOVE, BELOW, RIGHT_OF, LEFT_OF, ON = range(5)


class Look(NamedTuple):
    colour: str
    size: int = TEXT_PIXELS
    bold: bool = False


class Label(NamedTuple):
    word: str  # empty for a region's name, which is not a word to click
    text: str
    box: QRectF
    anchor: QPointF
    look: Look


@functools.lru_cache(maxsize=50_000)
def measure(word: str, size: int, bold: bool) -> tuple[str, float]:
    text = visible(shortened(word, _LONGEST))
    return text, text_width(text, font(size, bold=bold))


class Occupancy:
    """Which parts of an area are taken, as one Python integer of bits for each row of cells."""

    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self._rows = [0] * (int(height / _CELL) + 1)

    def is_free(self, left: float, top: float, right: float, bottom: float) -> bool:
        bits = (2 << int(right / _CELL)) - (1 << max(0, int(left / _CELL)))
        rows = self._rows[max(0, int(top / _CELL)) : int(bottom / _CELL) + 1]
        # Nothing taken is under four rows high, so most rows need no look.
        return not (any(row & bits for row in rows[::4]) or (rows and rows[-1] & bits))

    def take(self, left: float, top: float, right: float, bottom: float) -> None:
        bits = (2 << max(0, int(right / _CELL))) - (1 << max(0, int(left / _CELL)))
        for row in range(max(0, int(top / _CELL)), min(len(self._rows), int(bottom / _CELL) + 1)):
            self._rows[row] |= bits

    def fit(
        self,
        x: float,
        y: float,
        width: float,
        height: float,
        sides: tuple[int, ...],
        air: float,
        gap: float = 4,
    ) -> tuple[int, QRectF] | None:
        """Take the first side of (x, y) that has room for a box, with `air` around it."""
        for side in sides:
            left = (
                x + gap + 1 if side == RIGHT_OF else x - gap - 1 - width if side == LEFT_OF else x - width / 2
            )
            top = y - gap - height if side == ABOVE else y + gap if side == BELOW else y - height / 2
            right, bottom = left + width, top + height
            inside = left >= 0 and top >= 0 and right <= self.width and bottom <= self.height
            if inside and self.is_free(left - air, top - air * 0.6, right + air, bottom + air * 0.6):
                self.take(left, top, right, bottom)
                return side, QRectF(left, top, width, height)
        return None


def draw_label(painter: QPainter, label: Label, style: Style) -> None:
    if style.for_export:
        # A plate, where the screen has an outline, so that the text can still be edited in a drawing program.
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(faded(style.paper, 0.72))
        painter.drawRoundedRect(label.box.adjusted(-1.5, 0, 1.5, 0), 3, 3)
        face = font(label.look.size, bold=label.look.bold)
        draw_text(painter, label.box.center(), label.text, label.look.colour, CENTRE, face)
    else:
        ratio = painter.device().devicePixelRatioF()
        image = _outlined(label.text, label.look, style.paper, ratio)
        corner = (label.box.center() * ratio - QPointF(image.width(), image.height()) / 2).toPoint()
        painter.drawImage(QPointF(corner) / ratio, image)


@functools.lru_cache(maxsize=4000)
def _outlined(text: str, look: Look, paper: str, ratio: float) -> QImage:
    face = font(look.size, bold=look.bold)
    width, height = text_width(text, face) + 2 * _HALO, 1.6 * look.size + 2 * _HALO
    letters, image = (_blank(width, height, ratio) for _ in range(2))
    with QPainter(letters) as painter:
        draw_text(painter, QPointF(width / 2, height / 2), text, paper, CENTRE, face)
    with QPainter(image) as painter:
        # Stamping the letters around themselves is ten times quicker than stroking their outline.
        for x, y in ((-1, -1), (1, -1), (-1, 1), (1, 1), (-2, 0), (2, 0), (0, -1), (0, 1)):
            painter.drawImage(QPointF(x, y), letters)
        draw_text(painter, QPointF(width / 2, height / 2), text, look.colour, CENTRE, face)
    return image


def _blank(width: float, height: float, ratio: float) -> QImage:
    image = QImage(round(width * ratio), round(height * ratio), QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(ratio)
    image.fill(0)
    return image
