"""Turning hundreds of thousands of points into pixels within one frame."""

import math
from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter

from embedding_explorer.core.arrays import Floats, Ints, frozen
from embedding_explorer.core.jit import inlined, kernel
from embedding_explorer.gui.figures.scene import HIDDEN, MUTED, View

_DENSITY_CELLS = 420
_DENSITY_POINTS = 60_000


def on_screen(
    xy: Floats, shades: Ints, transform: tuple[float, ...], width: float, height: float
) -> tuple[Ints, Floats]:
    """The points within the area, in order of importance, and their positions in it."""
    points, positions = np.empty(len(xy) + 1, np.int32), np.empty((len(xy) + 1, 2), np.float32)
    count = _project(_fixed(xy), _fixed(shades), *map(float, (*transform, width, height)), points, positions)
    return points[:count], positions[:count]


def draw_points(
    pixels: Any, positions: Floats, colours: Ints, scale: float, radius: float, opacity: float
) -> None:
    """Blend discs into premultiplied ARGB pixels. `colours` are 0xRRGGBB, one a point."""
    _draw_discs(pixels, positions, colours, float(scale), float(radius * scale), float(opacity))


def first_in_cells(
    positions: Floats, origin: tuple[float, float], cell: tuple[int, int], size: tuple[float, float]
) -> Ints:
    """The most important position in each cell of a grid that moves with the map."""
    firsts = np.full((int(size[1] / cell[1]) + 3, int(size[0] / cell[0]) + 3), -1, np.int32)
    _fill_cells(
        positions,
        cell[0] - origin[0] % cell[0],
        cell[1] - origin[1] % cell[1],
        1 / cell[0],
        1 / cell[1],
        firsts,
    )
    return np.sort(firsts[firsts >= 0])


def closest(positions: Floats, x: float, y: float, reach: float) -> int:
    """The position nearest to (x, y), or −1 if none is within reach. A near tie goes to the earlier."""
    return int(_closest(positions, float(x), float(y), float(reach)))


def density_image(xy: Floats, shades: Ints, table: Ints, around: View) -> Any:
    """Soft land masses in the colours of their points, as premultiplied BGRA rows from the top."""
    shown = np.flatnonzero(shades[:_DENSITY_POINTS] != HIDDEN)
    size, corner = _DENSITY_CELLS, np.array([around.left, around.top])
    cells = np.clip(
        ((xy[shown] - corner) / [around.right - around.left, around.bottom - around.top] * size).astype(int),
        0,
        size - 1,
    )
    flat, spread = cells[:, 1] * size + cells[:, 0], float(np.clip(480 / math.sqrt(len(shown) + 1), 3.2, 16))
    weights = np.where(shades[shown] == MUTED, 0.4, 1)

    def blurred(values: Floats) -> Floats:
        grid = np.bincount(flat, weights * values, size * size).reshape(size, size).astype(np.float32)
        return gaussian_filter(grid, spread, truncate=3, mode="constant")

    density = blurred(np.ones(len(shown))) + 1e-9
    relative = density / (np.median(density.ravel()[flat]) if len(flat) else 1)
    coast = np.clip((relative - 0.13) / 0.12, 0, 1)
    alpha = coast * (0.10 + 0.13 * np.clip(relative / 1.6, 0, 1))
    channels = [blurred(table[shades[shown], channel]) / density * alpha for channel in (2, 1, 0)]
    return np.stack([*channels, 255 * alpha], axis=2).astype(np.uint8)


def warm_up() -> None:
    """Compile the kernels, which must not happen on the window's thread."""
    _, positions = on_screen(np.zeros((1, 2), np.float32), np.zeros(1, np.uint8), (1, 0, 1, 0), 2, 2)
    draw_points(np.zeros((2, 2), np.uint32), positions, np.zeros(1, np.uint32), 1, 1, 1)
    first_in_cells(positions, (0.0, 0.0), (1, 1), (2, 2))
    closest(positions, 0, 0, 1)


def _fixed(array: Any) -> Any:
    """Always contiguous and read-only, so that Numba needs only the version that `warm_up` compiled."""
    return frozen(np.ascontiguousarray(array))


@kernel
def _project(
    xy: Floats,
    shades: Ints,
    x_scale: float,
    x_offset: float,
    y_scale: float,
    y_offset: float,
    width: float,
    height: float,
    points: Ints,
    positions: Floats,
) -> Any:
    count = np.uint64(0)
    for point in range(len(xy)):
        x, y = xy[point, 0] * x_scale + x_offset, xy[point, 1] * y_scale + y_offset
        points[count], positions[count, 0], positions[count, 1] = point, x, y
        count += np.uint64((x >= 0) & (x < width) & (y >= 0) & (y < height) & (shades[point] != HIDDEN))
    return np.int64(count)


@inlined
def _blend(pixels: Any, row: int, column: int, colour: int, weight: int) -> None:
    """`weight` is out of 256. Two channels go through each multiplication."""
    old, rest, new = np.int64(pixels[row, column]), 256 - weight, np.int64(colour) | 0xFF000000
    red_blue = ((old & 0xFF00FF) * rest + (new & 0xFF00FF) * weight) >> 8 & 0xFF00FF
    alpha_green = ((old >> 8 & 0xFF00FF) * rest + (new >> 8 & 0xFF00FF) * weight) & 0xFF00FF00
    pixels[row, column] = red_blue | alpha_green


@kernel
def _draw_discs(
    pixels: Any, positions: Floats, colours: Ints, scale: float, radius: float, opacity: float
) -> None:
    height, width = pixels.shape
    for index in range(len(positions) - 1, -1, -1):
        x, y = positions[index, 0] * scale, positions[index, 1] * scale
        if radius < 1.05:
            _blend(
                pixels, min(int(y), height - 1), min(int(x), width - 1), colours[index], int(256 * opacity)
            )
            continue
        for row in range(max(0, int(y - radius)), min(height, int(y + radius) + 1)):
            for column in range(max(0, int(x - radius)), min(width, int(x + radius) + 1)):
                squared = (column + 0.5 - x) ** 2 + (row + 0.5 - y) ** 2
                cover = min(1.0, max(0.0, 0.5 + (radius * radius - squared) * (0.5 / radius)))
                _blend(pixels, row, column, colours[index], int(256 * opacity * cover))


@kernel
def _fill_cells(
    positions: Floats, x_shift: float, y_shift: float, per_x: float, per_y: float, firsts: Ints
) -> None:
    for index in range(len(positions) - 1, -1, -1):
        row, column = (positions[index, 1] + y_shift) * per_y, (positions[index, 0] + x_shift) * per_x
        firsts[np.uint32(row), np.uint32(column)] = index


@kernel
def _closest(positions: Floats, x: float, y: float, reach: float) -> int:
    best, least = -1, reach * reach
    for index in range(len(positions)):
        squared = (positions[index, 0] - x) ** 2 + (positions[index, 1] - y) ** 2
        if squared < least:
            best, least = index, squared - 2
    return best
