"""Figures as SVG and PDF with real text, and as pixels."""

import re
from dataclasses import dataclass

from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QImage, QPageSize, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator

from embedding_explorer.core.errors import UserError
from embedding_explorer.core.files import PathLike, atomic_write, require_ending
from embedding_explorer.core.settings import Setting, setting, switch, validate
from embedding_explorer.gui.figures.style import GREYSCALE, PRINT, TEXT_PIXELS, Figure, font

FIGURE_SUFFIXES = (".svg", ".pdf", ".png")
_MM_AN_INCH, _POINTS_AN_INCH = 25.4, 72
_MOST_PIXELS = 200_000_000
_WRAP = Qt.TextFlag.TextWordWrap.value


@dataclass(frozen=True)
class Page:
    width: float = setting(
        170.0, Setting("Width (mm)", "85 mm is one column of a journal, and 170 mm is two.", float, 40, 1200)
    )
    height: float = setting(130.0, Setting("Height (mm)", "The caption is included.", float, 30, 1200))
    font_size: float = setting(
        7.0, Setting("Text size (pt)", "Smaller text makes room for more labels.", float, 4, 36)
    )
    dpi: int = setting(
        300, Setting("PNG resolution (dpi)", "Dots an inch, for PNG and the clipboard.", int, 30, 1200)
    )
    greyscale: bool = switch("Greyscale", "For print without colour.")
    caption: str = ""

    def __post_init__(self) -> None:
        validate(self)

    @property
    def area(self) -> QRectF:
        """The page in the figure's own units."""
        scale = _POINTS_AN_INCH / _MM_AN_INCH * TEXT_PIXELS / self.font_size
        return QRectF(0, 0, self.width * scale, self.height * scale)

    @property
    def pixels(self) -> tuple[int, int]:
        return round(self.width / _MM_AN_INCH * self.dpi), round(self.height / _MM_AN_INCH * self.dpi)


def paint_page(painter: QPainter, figure: Figure, page: Page, width: float) -> None:
    """Paint the page `width` device units wide."""
    style, area = GREYSCALE if page.greyscale else PRINT, page.area
    painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.TextAntialiasing)
    painter.scale(width / area.width(), width / area.width())
    painter.fillRect(area, QColor(style.paper))
    area = area.adjusted(6, 6, -6, -6)
    if page.caption:
        height = QFontMetricsF(font(11)).boundingRect(area, _WRAP, page.caption).height()
        painter.setFont(font(11))
        painter.setPen(QColor(style.soft_ink))
        painter.drawText(
            QRectF(QPointF(area.left(), area.bottom() - height), area.bottomRight()), _WRAP, page.caption
        )
        area.setBottom(area.bottom() - height - 8)
    figure.paint(painter, area, style)


def figure_image(figure: Figure, page: Page, width: int | None = None) -> QImage:
    """At the page's resolution, or `width` pixels wide."""
    width, height = (
        (max(1, width), max(1, round(width * page.height / page.width))) if width is not None else page.pixels
    )
    if width * height > _MOST_PIXELS:
        raise UserError(f"{width:,} × {height:,} pixels is too large. Lower the resolution, or save as PDF.")
    image = QImage(width, height, QImage.Format.Format_RGB32)
    image.fill(Qt.GlobalColor.white)
    with QPainter(image) as painter:
        paint_page(painter, figure, page, width)
    image.setDotsPerMeterX(round(page.dpi / _MM_AN_INCH * 1000))
    image.setDotsPerMeterY(image.dotsPerMeterX())
    return image


def save_figure(figure: Figure, page: Page, path: PathLike) -> None:
    suffix = require_ending(path, "A figure", FIGURE_SUFFIXES)
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    if suffix == ".png":
        figure_image(figure, page).save(buffer, "PNG")  # type: ignore[call-overload]
    else:
        device = _pdf(buffer, page) if suffix == ".pdf" else _svg(buffer, page)
        with QPainter(device) as painter:
            paint_page(painter, figure, page, device.width() if suffix == ".pdf" else page.area.width())
    data = bytes(buffer.data().data())
    if suffix == ".svg":  # Qt rounds the physical size to whole pixels
        data = re.sub(
            rb'<svg width="[^"]*" height="[^"]*"',
            b'<svg width="%gmm" height="%gmm"' % (page.width, page.height),
            data,
            count=1,
        )
    with atomic_write(path) as stream:
        stream.write(data)


def _pdf(buffer: QBuffer, page: Page) -> QPdfWriter:
    writer = QPdfWriter(buffer)
    writer.setPageSize(
        QPageSize(
            QSizeF(page.width, page.height),
            QPageSize.Unit.Millimeter,
            "",
            QPageSize.SizeMatchPolicy.ExactMatch,
        )
    )
    writer.setPageMargins(QMarginsF())
    writer.setCreator("Embedding Explorer")
    return writer


def _svg(buffer: QBuffer, page: Page) -> QSvgGenerator:
    generator = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # the first version that can clip
    generator.setOutputDevice(buffer)
    generator.setSize(page.area.size().toSize())
    generator.setViewBox(page.area)
    generator.setTitle("Figure")
    generator.setDescription("Made with Embedding Explorer")
    return generator
