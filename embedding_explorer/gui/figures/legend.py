"""Legends: a row of swatches, or a ramp with its two ends named."""

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QLinearGradient, QPainter

from embedding_explorer.core.wording import visible
from embedding_explorer.gui.figures.scene import Colouring
from embedding_explorer.gui.figures.style import Style, draw_dot, draw_text, font, text_width

_LINE = 19
_RAMP_WIDTH = 90
_WIDEST_NAME = 260


def _items(colouring: Colouring, style: Style) -> list[tuple[str, str | None]]:
    """(text, swatch), where a swatch is a colour, "ramp" or nothing."""
    items: list[tuple[str, str | None]] = [(colouring.title, None)] if colouring.title else []
    if colouring.ends:
        items += [(colouring.ends[0], None), (colouring.ends[1], "ramp")]
    items += [
        (visible(name), style.hues[at % len(style.hues)]) for at, name in enumerate(colouring.categories)
    ]
    return items + [(colouring.muted_means, style.muted)] * bool(colouring.muted_means)


def _flow(colouring: Colouring, style: Style, width: float) -> list[tuple[str, str | None, QRectF]]:
    placed, x, y = [], 0.0, 0.0
    for at, (text, swatch) in enumerate(_items(colouring, style)):
        lead = {None: 0, "ramp": _RAMP_WIDTH + 6}.get(swatch, 14)
        size = lead + text_width(text, font(bold=at == 0 and bool(colouring.title)))
        size = min(size, width, _WIDEST_NAME if lead == 14 else width)
        x -= 8 * (swatch == "ramp")
        if x and x + size > width:
            x, y = 0, y + _LINE
        placed.append((text, swatch, QRectF(x, y, size, _LINE)))
        x += size + 14
    return placed


def legend_height(colouring: Colouring, style: Style, width: float) -> float:
    return max((box.bottom() for _, _, box in _flow(colouring, style, width)), default=0)


def draw_legend(painter: QPainter, colouring: Colouring, area: QRectF, style: Style) -> None:
    for at, (text, swatch, box) in enumerate(_flow(colouring, style, area.width())):
        box = box.translated(area.topLeft())
        start = QPointF(box.left(), box.center().y())
        if swatch == "ramp":
            gradient = QLinearGradient(start, start + QPointF(_RAMP_WIDTH, 0))
            for step, colour in enumerate(style.ramp):
                gradient.setColorAt(step / (len(style.ramp) - 1), QColor(colour))
            painter.fillRect(QRectF(start.x(), start.y() - 4, _RAMP_WIDTH, 8), gradient)
            start += QPointF(_RAMP_WIDTH + 6, 0)
        elif swatch:
            draw_dot(painter, start + QPointF(5, 0), 4.5, swatch)
            start += QPointF(14, 0)
        heading = at == 0 and bool(colouring.title) and not colouring.places
        colour = style.ink if heading else style.soft_ink
        draw_text(
            painter, start, text, colour, face=font(bold=heading), most_width=box.right() - start.x() + 1
        )
