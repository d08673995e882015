"""How much each word differs between two sets of vectors, and how much of that is beyond noise."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from embedding_explorer.analysis.trust.retraining import Run
from embedding_explorer.core.arrays import Bools, Floats, best_turn, unit_rows
from embedding_explorer.core.progress import Progress

FALSE_DISCOVERY_RATE = 0.05
_NEIGHBOURS = 50
_WORDS_IN_A_BAND, _MOST_BANDS = 150, 20
_TAIL = 0.01


class Measures(NamedTuple):
    """NaN for a word that either side lacks."""

    overlap: Floats  # the share of its nearest words that both sides have
    distance: Floats  # one less the cosine of its two vectors, after alignment
    frequency: Floats  # the log of its two counts' harmonic mean, on which its noise depends


def aligned(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """Both centred, and the second turned to lie closest to the first."""
    known = first.any(axis=1) & second.any(axis=1)
    width = max(first.shape[1], second.shape[1])
    first, second = (
        np.pad(
            unit_rows(each - each[known].mean(axis=0)) * each.any(axis=1, keepdims=True),
            [(0, 0), (0, width - each.shape[1])],
        )
        for each in (first, second)
    )
    return first, second @ best_turn(second[known], first[known])


def measure(first: Run, second: Run, progress: Progress) -> Measures:
    from embedding_explorer.analysis.nearest import nearest, shared_share  # loads Numba

    known = np.flatnonzero(first.matrix.any(axis=1) & second.matrix.any(axis=1))
    result = Measures(*np.full((3, len(first.counts)), np.nan))
    k = int(np.clip(len(known) // 8, 1, _NEIGHBOURS))
    if len(known) < 2:
        return result
    sides = aligned(first.matrix[known], second.matrix[known])
    tops = (nearest(side, side, k, progress.within().report, np.arange(len(known)))[0] for side in sides)
    result.overlap[known] = shared_share(*tops)
    result.distance[known] = np.maximum(0, 1 - np.einsum("ij,ij->i", *sides))
    result.frequency[known] = np.log(2 / (1 / first.counts[known] + 1 / second.counts[known]))
    return result


def _against(values: Floats, frequency: Floats, usual: Floats, usual_frequency: Floats) -> Floats:
    """How many deviations each value is above the `usual` ones of words about as frequent."""
    known = np.flatnonzero(np.isfinite(usual))
    bands = np.array_split(
        known[np.argsort(usual_frequency[known])],
        int(np.clip(len(known) // _WORDS_IN_A_BAND, 1, _MOST_BANDS)),
    )
    # The commonest words span a wide range of frequency, so they get bands of their own.
    while len(bands[-1]) >= 2 * _WORDS_IN_A_BAND:
        bands[-1:] = np.array_split(bands[-1], 2)
    middles = [usual_frequency[band].mean() for band in bands]
    mean, spread = (
        np.interp(frequency, middles, [summary(usual[band]) for band in bands])
        for summary in (np.mean, np.std)
    )
    return (values - mean) / np.maximum(
        spread, max(1e-3, 0.7 * float(np.median([usual[band].std() for band in bands])))
    )


def excess(found: Measures, controls: Sequence[Measures]) -> tuple[Floats, Floats]:
    """Both measures as one score, in deviations above controls of like frequency.

    Then the controls' own scores.
    """
    usual = Measures(*np.concatenate([np.array(each) for each in controls], axis=1))

    def combined(each: Measures) -> Floats:
        parts = (-np.sqrt(each.overlap), -np.sqrt(usual.overlap)), (each.distance, usual.distance)
        return np.sum(
            [_against(own, each.frequency, theirs, usual.frequency) for own, theirs in parts], axis=0
        )

    own, noise = combined(found), combined(usual).reshape(len(controls), -1)
    if len(controls) > 1:
        # Words such as “always” shift in every split, so each is allowed its own share.
        filled = np.nan_to_num(noise)
        elsewhere = (filled.sum(axis=0) - filled) / (len(controls) - 1)
        carried = np.clip((filled * elsewhere).sum() / max((elsewhere**2).sum(), 1e-9), 0, 1)
        own, noise = own - carried * filled.mean(axis=0), noise - carried * elsewhere
    spread = max(float(np.nanstd(noise)), 0.5)
    return own / spread, noise[np.isfinite(noise)] / spread


def p_values(scores: Floats, noise: Floats) -> Floats:
    """The share of the noise that is as high.

    Past its top 1%, where it runs out, an exponential tail is fitted.
    """
    noise = np.sort(noise)
    shares = 1 - np.searchsorted(noise, scores) / len(noise)
    tail = noise[-max(min(20, len(noise)), int(_TAIL * len(noise))) :]
    # The tail is drawn a little wide, as its own width is only an estimate.
    beyond = np.maximum(scores - tail[0], 0) / max(1.1 * float(np.mean(tail - tail[0])), 0.3)
    return np.maximum(shares, len(tail) / len(noise) * np.exp(-beyond))


def discoveries(chances: Floats) -> Bools:
    """By Benjamini and Hochberg's rule."""
    from scipy.stats import false_discovery_control

    return false_discovery_control(chances) <= FALSE_DISCOVERY_RATE
