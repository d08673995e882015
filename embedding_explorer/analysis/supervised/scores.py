"""Accuracy and F1 with intervals.

Examples that are not independent, such as copies, are resampled together.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from embedding_explorer.analysis.intervals import Interval, from_resamples, wilson
from embedding_explorer.core.arrays import Bools, Floats, Ints, blocks

NOTHING = -1  # in place of a class: there is no entity here, or none was predicted
_RESAMPLES = 1000


class ClassScore(NamedTuple):
    label: str
    examples: int
    precision: float | None
    recall: float | None
    f1: float


class Scores(NamedTuple):
    name: str
    accuracy: Interval
    f1: Interval


def _resampled(groups: Ints, classes: Sequence[Ints], count: int) -> Floats:
    """(tally, resample, class): how often each class occurs. Resample 0 is the data as it stands.

    Groups are reweighted and not redrawn (the Bayesian bootstrap), so that a rare class never drops out.
    """
    from scipy.sparse import csr_array

    _, groups = np.unique(groups, return_inverse=True)
    size, random = int(groups.max(initial=0)) + 1, np.random.default_rng(0)
    tables = [
        csr_array(
            (np.ones(len(groups), np.float32)[each >= 0], (each[each >= 0], groups[each >= 0])), (count, size)
        )
        for each in classes
    ]
    result = np.zeros((len(classes), _RESAMPLES, count))
    for block in blocks(_RESAMPLES, 100):
        weights = random.standard_exponential((size, block.stop - block.start), np.float32)
        if block.start == 0:
            weights[:, 0] = 1
        result[:, block] = [(table @ weights).T for table in tables]
    return result


def accuracy(right: Bools, groups: Ints, *, copies: bool) -> Interval:
    """`copies` says that a group is one example repeated, and not several that go together."""
    if copies:
        sizes = np.unique(groups, return_counts=True)[1]
        return wilson(float(right.mean()), float(sizes.sum() ** 2 / (sizes**2).sum()))
    wrong, correct = _resampled(groups, [right.astype(np.int64)], 2)[0].T
    return from_resamples(float(right.mean()), correct / (wrong + correct), groups)


def f1(true: Ints, predicted: Ints, groups: Ints, count: int, *, pooled: bool = False) -> Interval:
    """The mean over the classes that occur or are predicted (macro), or with `pooled`, micro-F1."""
    tallies: Any = _resampled(
        groups, [np.where(true == predicted, true, NOTHING), true, predicted], max(1, count)
    )
    right, actual, claimed = tallies.sum(axis=2, keepdims=True) if pooled else tallies
    values = (2 * right / np.maximum(actual + claimed, 1e-30)).sum(axis=1)
    values /= np.maximum(np.count_nonzero(actual + claimed, axis=1), 1)
    return from_resamples(float(values[0]), values, groups)


def by_class(true: Ints, predicted: Ints, labels: Sequence[str]) -> tuple[ClassScore, ...]:
    tallies = (
        np.bincount(each[each >= 0], minlength=len(labels)).tolist()
        for each in (true[true == predicted], true, predicted)
    )
    return tuple(
        ClassScore(
            label,
            actual,
            right / claimed if claimed else None,
            right / actual if actual else None,
            2 * right / (actual + claimed),
        )
        for label, right, actual, claimed in zip(labels, *tallies, strict=True)
        if actual + claimed
    )


def beats(right: Bools, other: Bools, groups: Ints) -> bool:
    """By a two-sided sign test at 5%, on the groups where the two differ."""
    from scipy.special import bdtr

    lead = np.bincount(groups, right.astype(float) - other)
    wins, losses = int((lead > 0).sum()), int((lead < 0).sum())
    return bool(wins and lead.sum() > 0 and bdtr(losses, wins + losses, 0.5) < 0.025)


def verdict(right: Bools, baseline_right: Bools, groups: Ints, baseline: str) -> str:
    clear = beats(right, baseline_right, groups) or beats(baseline_right, right, groups)
    return _worded(float(right.mean() - baseline_right.mean()), clear, "accuracy", baseline)


def verdict_by_f1(own: Interval, other: Interval, baseline: str) -> str:
    """Most words are in no entity, so accuracy would hide what matters."""
    return _worded(own.value - other.value, own.low > other.high or own.high < other.low, "F1", baseline)


def _worded(gain: float, clear: bool, measure: str, baseline: str) -> str:
    if not clear:
        return f"No clear difference from {baseline}: {100 * gain:+.1f} points of {measure} could be chance."
    return (
        f"The embeddings {'helped' if gain > 0 else 'did not help'}: "
        f"{100 * gain:+.1f} points of {measure} against {baseline}."
    )
