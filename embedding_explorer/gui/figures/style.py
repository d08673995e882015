"""Colours and type, for the window and for exported figures."""

import dataclasses
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPen, QPolygonF

# Figures are laid out around text of this size. An export with other text scales the whole figure.
TEXT_PIXELS = 12
HUE_COUNT = 8
LEFT, CENTRE, RIGHT = 0.0, 0.5, 1.0


@dataclass(frozen=True)
class Style:
    paper: str
    panel: str
    ink: str
    soft_ink: str
    rule: str
    muted: str
    accent: str
    on_accent: str
    warning: str
    hues: tuple[str, ...]  # after Okabe and Ito, and Tol: distinct with colour blindness
    ramp: tuple[str, ...]  # from low to high, steady in lightness
    for_export: bool = False  # keep text as text, and points as shapes

    def on_ramp(self, share: float) -> QColor:
        stops = np.array([QColor(stop).getRgb() for stop in self.ramp])
        return QColor(*(round(np.interp(share, np.linspace(0, 1, len(stops)), part)) for part in stops.T))


LIGHT = Style(
    paper="#ffffff",
    panel="#f5f6f8",
    ink="#1b2130",
    soft_ink="#5d6678",
    rule="#dde1e8",
    muted="#c3c9d4",
    accent="#2458d3",
    on_accent="#ffffff",
    warning="#a84a00",
    hues=("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#5d4aa8", "#999933"),
    ramp=("#f2e98a", "#7ad151", "#22a884", "#2a788e", "#414487", "#440154"),
)
DARK = Style(
    paper="#12151c",
    panel="#1a1e27",
    ink="#e9ecf2",
    soft_ink="#9ba4b5",
    rule="#2d3340",
    muted="#454d5e",
    accent="#7aa5ff",
    on_accent="#0d1220",
    warning="#ffb066",
    hues=("#3d9be0", "#f0b030", "#25bf94", "#e292be", "#8fd3f7", "#f07c34", "#a291ee", "#c2c255"),
    ramp=("#3b2f63", "#414487", "#2a788e", "#22a884", "#7ad151", "#fde725"),
)
PRINT = dataclasses.replace(LIGHT, for_export=True)
GREYSCALE = dataclasses.replace(
    PRINT,
    panel="#f5f5f5",
    ink="#111111",
    soft_ink="#555555",
    rule="#dddddd",
    muted="#dadada",
    accent="#000000",
    warning="#000000",
    hues=("#202020", "#a8a8a8", "#646464", "#c0c0c0", "#424242", "#868686", "#535353", "#979797"),
    ramp=("#e8e8e8", "#101010"),
)


class Figure(Protocol):
    def paint(self, painter: QPainter, area: QRectF, style: Style) -> None: ...


def font(size: int = TEXT_PIXELS, *, bold: bool = False) -> QFont:
    result = QFont()
    result.setPixelSize(size)
    result.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    # Hinted widths would differ between the preview and the file.
    result.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)
    return result


def faded(colour: str | QColor, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result


def mixed(colour: str | QColor, other: str | QColor, share: float) -> QColor:
    pairs = zip(QColor(colour).getRgb(), QColor(other).getRgb(), strict=True)  # type: ignore[call-overload]
    return QColor(*(round(own + share * (theirs - own)) for own, theirs in pairs))


def pen(colour: str | QColor, width: float = 1) -> QPen:
    return QPen(QColor(colour), width, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin)


def text_width(text: str, face: QFont) -> float:
    return QFontMetricsF(face).horizontalAdvance(text)


def draw_text(
    painter: QPainter,
    at: QPointF,
    text: str,
    colour: str | QColor,
    align: float = LEFT,
    face: QFont | None = None,
    most_width: float = 1e6,
) -> None:
    """One line of plain text, centred vertically on `at`."""
    face = face or font()
    metrics = QFontMetricsF(face)
    text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, most_width + 0.5)
    painter.setFont(face)
    painter.setPen(QColor(colour))
    painter.drawText(at + QPointF(-align * metrics.horizontalAdvance(text), metrics.capHeight() / 2), text)


def draw_turned_text(
    painter: QPainter,
    at: QPointF,
    angle: float,
    text: str,
    colour: str,
    align: float,
    most: float,
    face: QFont | None = None,
) -> None:
    painter.save()
    painter.translate(at)
    painter.rotate(angle)
    draw_text(painter, QPointF(), text, colour, align, face, most)
    painter.restore()


def draw_dot(
    painter: QPainter, at: QPointF, radius: float, fill: str | QColor, edge: str | None = None
) -> None:
    painter.setPen(pen(edge, 1.5) if edge else Qt.PenStyle.NoPen)
    painter.setBrush(QColor(fill))
    painter.drawEllipse(at, radius, radius)


def draw_arrow(painter: QPainter, start: QPointF, end: QPointF, colour: str | QColor) -> None:
    step = end - start
    length = float(np.hypot(step.x(), step.y()))
    if length < 8:
        return
    along = step / length
    across, tip = QPointF(-along.y(), along.x()), end - along * 5
    painter.setPen(pen(colour, 1.5))
    painter.drawLine(start, tip - along * 6)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    painter.drawPolygon(QPolygonF([tip, tip - along * 9 + across * 3.6, tip - along * 9 - across * 3.6]))


def ticks(low: float, high: float, most: int) -> list[float]:
    """Round numbers between `low` and `high`."""
    rough = max(high - low, 1e-12) / max(1, most)
    unit = 10 ** np.floor(np.log10(rough))
    step = unit * next(factor for factor in (1, 2, 5, 10) if unit * factor >= rough * 0.999)
    return [
        round(index * step, 12) + 0.0
        for index in range(int(np.ceil(low / step)), int(np.floor(high / step)) + 1)
    ]


def number(value: float) -> str:
    return f"{value:g}".replace("-", "−")
