"""Values with 95% intervals."""

import math
from typing import NamedTuple

import numpy as np

from embedding_explorer.core.arrays import Floats, Ints

_Z = 1.959964


class Interval(NamedTuple):
    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        return f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}})" if spec else repr(self)

    def short(self, spec: str) -> str:
        return f"{self.value:{spec}} ± {max(self.high - self.value, self.value - self.low):{spec}}"


def wilson(share: float, count: float) -> Interval:
    """For a share of `count` independent trials. It keeps its width at 0 and at 1."""
    centre, room = share + _Z**2 / (2 * count), 1 + _Z**2 / count
    half = _Z * math.sqrt(share * (1 - share) / count + (_Z / (2 * count)) ** 2)
    return Interval(
        share, max(0, min(share, (centre - half) / room)), min(1, max(share, (centre + half) / room))
    )


def from_resamples(value: float, resamples: Floats, groups: Ints) -> Interval:
    """For a share.

    With nothing wrong, or nothing right, resamples cannot vary, and only their number tells.
    """
    if np.ptp(resamples) < 1e-6:
        return wilson(min(1, value), max(1, len(np.unique(groups))))
    low, high = np.quantile(resamples, [0.025, 0.975]).tolist()
    return Interval(value, min(low, value), max(high, value))


def fewest_runs(runs: int) -> int:
    """That must have a value for there to be an interval. A word missing from more is too rare to judge."""
    return max(2, math.ceil(2 * runs / 3))


def across_runs(values: Floats, bound: float = 1) -> Interval | None:
    """The runs' mean, and the range in which one more run would fall. NaN marks a run with no value.

    Twenty runs are too few to read the tails from, so the range is Student's prediction interval.
    """
    from scipy.special import stdtrit

    known = values[np.isfinite(values)].astype(np.float64)
    if len(known) < fewest_runs(len(values)):
        return None
    mean = float(np.clip(known.mean(), -bound, bound))
    half = float(stdtrit(len(known) - 1, 0.975) * known.std(ddof=1) * math.sqrt(1 + 1 / len(known)))
    return Interval(mean, max(-bound, mean - half), min(bound, mean + half))
