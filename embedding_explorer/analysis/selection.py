"""Choosing words on a map: by a drawn outline, or by a filter."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from embedding_explorer.core.arrays import Bools, Floats, Ints
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.wording import quoted
from embedding_explorer.vectors.word_vectors import WordVectors


def inside(xy: Floats, outline: Floats) -> Ints:
    """The points within a polygon, by the even–odd rule."""
    near = np.flatnonzero(((xy >= outline.min(axis=0)) & (xy <= outline.max(axis=0))).all(axis=1))
    near = near[np.argsort(xy[near, 1])]
    x, y, within = xy[near, 0], xy[near, 1].astype(np.float64), np.zeros(len(near), bool)
    for (x0, y0), (x1, y1) in zip(outline, np.roll(outline, 1, axis=0), strict=True):
        level = slice(*np.searchsorted(y, sorted((y0, y1))))
        if y0 != y1:
            within[level] ^= x[level] < x0 + (y[level] - y0) * (x1 - x0) / (y1 - y0)
    return np.sort(near[within])


def passing_filter(
    vectors: WordVectors, *, top: int | None = None, pattern: str = "", words: Sequence[str] | None = None
) -> Bools:
    """`pattern` is text to contain, a wildcard such as `*ing`, or a regular expression such as `^un`."""
    passing = np.arange(len(vectors)) < (top or len(vectors))
    if words is not None:
        passing &= np.isin(np.arange(len(vectors)), vectors.rows_of(words))
    if pattern:
        wildcard = re.search(r"[*?]", pattern) and not re.search(r"[.^$+()\[\]{}|\\]", pattern)
        expression = f"^{pattern.replace('*', '.*').replace('?', '.')}$" if wildcard else pattern
        try:
            passing &= pl.Series(list(vectors.words)).str.contains(f"(?i){expression}").to_numpy()
        except pl.exceptions.PolarsError:
            raise UserError(f"{quoted(pattern)} is not a valid pattern. Try: *ing") from None
    return passing
