"""What a scatter of words shows, apart from where it is looked at from."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor

from embedding_explorer.core.arrays import Floats, Ints
from embedding_explorer.gui.figures.style import Style

RAMP_STEPS = 64
PLAIN, MUTED, HIDDEN = 253, 254, 255  # shades with a meaning of their own


class Place(NamedTuple):
    """A region's name, drawn at one of the points."""

    lines: tuple[str, ...]
    point: int
    shade: int


@dataclass(frozen=True, eq=False)
class Colouring:
    """A shade for each point: a category's number, or a step on the ramp if `ends` names its two ends."""

    shades: Ints
    title: str = ""
    categories: tuple[str, ...] = ()
    ends: tuple[str, str] | None = None
    muted_means: str = ""
    places: tuple[Place, ...] = ()

    @classmethod
    def legend(cls, title: str = "", **named: Any) -> "Colouring":
        """For a figure that has a legend but no points."""
        return cls(np.empty(0, np.uint8), title, **named)

    @classmethod
    def plain(cls, count: int) -> "Colouring":
        return cls(np.full(count, PLAIN, np.uint8))

    @classmethod
    def ramp(
        cls, title: str, values: Floats, low: float, high: float, ends: tuple[str, str], muted_means: str = ""
    ) -> "Colouring":
        """Values that are not finite are muted."""
        known = np.isfinite(values)
        steps = np.clip((np.where(known, values, low) - low) / max(high - low, 1e-9), 0, 1) * (RAMP_STEPS - 1)
        shades = np.where(known, np.rint(steps), MUTED).astype(np.uint8)
        return cls(shades, title, ends=ends, muted_means="" if known.all() else muted_means)


@functools.cache
def shade_table(style: Style, ramp: bool) -> Ints:
    """Red, green and blue for each of the 256 shades."""
    colours = (
        [style.on_ramp(step / (RAMP_STEPS - 1)) for step in range(RAMP_STEPS)]
        if ramp
        else map(QColor, style.hues)
    )
    table = np.resize(np.array([colour.getRgb() for colour in colours], np.uint8), (256, 4))[:, :3].copy()
    for shade, name in ((PLAIN, style.hues[0]), (MUTED, style.muted)):
        table[shade] = np.array(QColor(name).getRgb())[:3]
    return table


class Mark(NamedTuple):
    """A word that is always drawn and labelled. `point` is −1 if it is not one of the scene's points."""

    word: str
    role: Literal["selected", "neighbour", "pinned"]
    point: int
    xy: tuple[float, float] = (0, 0)


class View(NamedTuple):
    """The rectangle of the data that is on show."""

    left: float
    right: float
    bottom: float
    top: float

    def transform(self, area: QRectF) -> tuple[float, float, float, float]:
        """(x scale, x offset, y scale, y offset) from data to `area`."""
        x_scale = area.width() / max(self.right - self.left, 1e-12)
        y_scale = -area.height() / max(self.top - self.bottom, 1e-12)
        return x_scale, area.left() - self.left * x_scale, y_scale, area.top() - self.top * y_scale

    def to_area(self, area: QRectF, x: float, y: float) -> QPointF:
        x_scale, x_offset, y_scale, y_offset = self.transform(area)
        return QPointF(float(x) * x_scale + x_offset, float(y) * y_scale + y_offset)

    def widened_to(self, area: QRectF) -> "View":
        """The smallest view around this one in which x and y have the same scale."""
        scale = max((self.right - self.left) / area.width(), (self.top - self.bottom) / area.height())
        x, y = (self.left + self.right) / 2, (self.bottom + self.top) / 2
        half_width, half_height = scale * area.width() / 2, scale * area.height() / 2
        return View(x - half_width, x + half_width, y - half_height, y + half_height)


@dataclass(frozen=True, eq=False)
class Scene:
    vocabulary: Sequence[str]
    rows: Ints  # each point's word; earlier points matter more
    xy: Floats
    colouring: Colouring
    axis_titles: tuple[str, str] = ("", "")
    measured: bool = False  # the axes mean something, so they get ticks and may be stretched
    labelled: bool = True  # not where the "words" are whole sentences, which show on hover instead
    marks: tuple[Mark, ...] = ()
    picked: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    arrows: tuple[tuple[int, int], ...] = ()
    error_bars: Floats | None = None  # (point, x or y, low or high)

    @classmethod
    def of_words(
        cls,
        words: Sequence[str],
        xy: Floats,
        titles: tuple[str, str],
        arrows: tuple[tuple[int, int], ...] = (),
    ) -> "Scene":
        points = np.ascontiguousarray(xy, np.float32).reshape(-1, 2)
        return cls(
            words, np.arange(len(words)), points, Colouring.plain(len(words)), titles, True, arrows=arrows
        )

    def word(self, point: int) -> str:
        return self.vocabulary[self.rows[point]]

    def position(self, mark: Mark) -> tuple[float, float]:
        return mark.xy if mark.point < 0 else (float(self.xy[mark.point, 0]), float(self.xy[mark.point, 1]))

    def whole_view(self) -> View:
        extent = self.xy if self.error_bars is None else np.vstack(list(self.error_bars.transpose(2, 0, 1)))
        low, high = (np.array([pick(column) for column in extent.T]) for pick in (np.min, np.max))
        margin = np.where(high > low, high - low, 1) * (0.14 if len(self.xy) < 300 else 0.04)
        return View(*(float(edge) for pair in zip(low - margin, high + margin, strict=True) for edge in pair))
