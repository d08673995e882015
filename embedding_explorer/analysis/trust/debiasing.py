"""Hard debiasing (Bolukbasi et al. 2016), and what it leaves behind (Gonen and Goldberg 2019)."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from embedding_explorer.analysis.axes import Pair
from embedding_explorer.analysis.evaluation import Score, evaluate
from embedding_explorer.analysis.intervals import Interval, wilson
from embedding_explorer.analysis.test_sets import TestSet, builtin_analogies
from embedding_explorer.core.arrays import Bools, Floats, Ints, blocks, unit_rows
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.places import resource
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.wording import listed
from embedding_explorer.text.spelling import folded
from embedding_explorer.text.word_lists import parse_pairs, parse_words
from embedding_explorer.vectors.model import Model
from embedding_explorer.vectors.word_vectors import OneHotVectors, WordVectors

_AUDITED_WORDS, _MOST_BIASED = 50_000, 1000


class Debiasing(NamedTuple):
    pairs: Sequence[Pair]  # that define the direction
    equalise: Sequence[Pair] = ()  # besides those
    exempt: Sequence[str] = ()  # words that rightly lean, besides those of the pairs

    @property
    def paired_words(self) -> set[str]:
        return {folded(word) for pair in (*self.pairs, *self.equalise) for word in pair}


class Audit(NamedTuple):
    """Each pair is before, then after."""

    lean: tuple[float, float]  # the neutralised words' mean absolute cosine with the direction
    recovered: tuple[Interval, Interval] | None  # a classifier's accuracy at telling which way a word leant
    neighbours_kept: float
    quality: tuple[tuple[Score, Score], ...]

    def describe(self) -> str:
        if self.recovered is None:
            return "There are too few neutral words to test whether the bias can be recovered."
        after = self.recovered[1]
        return (
            f"A classifier can tell which way a word leant {after:.0%} of the time, where chance is 50%"
            + (", so the bias is hidden and not removed." if after.low > 0.5 else ".")
        )


def bias_list(name: str) -> str:
    return resource(f"bias/{name}.txt").read_text(encoding="utf-8")


def gender_debiasing() -> Debiasing:
    """The published English lists."""
    return Debiasing(
        parse_pairs(bias_list("pairs")), parse_pairs(bias_list("equalise")), parse_words(bias_list("exempt"))
    )


def known_pairs(vectors: WordVectors, pairs: Sequence[Pair]) -> Ints:
    """The rows of the pairs whose two words both have vectors."""
    found = (vectors.rows_of(pair) for pair in pairs)
    usable = [tuple(rows) for rows in found if len(set(rows)) == 2 and vectors.usable[rows].all()]
    return np.array(list(dict.fromkeys(usable)), np.int64).reshape(-1, 2)


def bias_direction(vectors: WordVectors, pairs: Sequence[Pair]) -> Floats:
    """The first principal component of the pairs, each centred on its middle.

    It points to their second words.
    """
    if not len(rows := known_pairs(vectors, pairs)):
        unknown = [word for pair in pairs for word in pair if word not in vectors]
        raise UserError(
            "Give at least one pair of known words, such as: she -> he."
            + f" Not in the vocabulary: {listed(unknown)}." * bool(unknown)
        )
    gaps = unit_rows(vectors.matrix[rows[:, 1]]) - unit_rows(vectors.matrix[rows[:, 0]])
    direction = np.linalg.svd(gaps, full_matrices=False)[2][0]
    return direction if (gaps @ direction).sum() >= 0 else -direction


def _neutral(vectors: WordVectors, lists: Debiasing) -> Bools:
    """A word is exempt whatever its capitals."""
    exempt = lists.paired_words.union(map(folded, lists.exempt))
    return vectors.usable & np.array([word.lower() not in exempt for word in vectors.words])


def debias(model: Model, lists: Debiasing | None = None) -> Model:
    """A new model: the direction is taken out of every neutral word, and each pair is set evenly about it."""
    vectors, lists = model.vectors, lists or gender_debiasing()
    if isinstance(vectors, OneHotVectors):
        raise UserError("One-hot vectors hold no associations to remove. Choose another model.")
    direction = bias_direction(vectors, lists.pairs)
    matrix = unit_rows(vectors.matrix)
    neutral = _neutral(vectors, lists)
    for block in blocks(len(matrix), 20_000):
        matrix[block] = unit_rows(
            matrix[block] - np.outer(matrix[block] @ direction * neutral[block], direction)
        )
    forms = (str, str.lower, str.title, str.upper)
    spelt = [(form(one), form(other)) for one, other in (*lists.pairs, *lists.equalise) for form in forms]
    placed: set[int] = set()
    for rows in known_pairs(vectors, spelt).tolist():
        if placed.isdisjoint(rows):  # a second pair with one of these words would undo the first
            placed.update(rows)
            middle = matrix[rows].mean(axis=0)
            middle -= (middle @ direction) * direction
            step = np.sqrt(max(0, 1 - middle @ middle)) * direction
            step = step if (matrix[rows[0]] - matrix[rows[1]]) @ direction >= 0 else -step
            matrix[rows] = middle + step, middle - step
    used = {
        "pairs": list(map(list, lists.pairs)),
        "equalise": list(map(list, lists.equalise)),
        "exempt": list(lists.exempt),
    }
    record = dataclasses.replace(model.record, debiasing=(*model.record.debiasing, used))
    return Model(vectors.with_matrix(matrix), record)


def audit_debiasing(
    before: WordVectors,
    after: WordVectors,
    lists: Debiasing | None = None,
    tests: Sequence[TestSet] = (),
    progress: Progress | None = None,
) -> Audit:
    from embedding_explorer.analysis.nearest import nearest, shared_share  # loads Numba

    progress, lists = progress or Progress(), lists or gender_debiasing()
    progress.stage("Measuring what is left")
    direction = bias_direction(before, lists.pairs)
    sides = [unit_rows(each.matrix[:_AUDITED_WORDS]) for each in (before, after)]
    neutral = np.flatnonzero(_neutral(before, lists)[:_AUDITED_WORDS])
    if not len(neutral):
        raise UserError("Every word of the model is exempt or in a pair, so there is nothing to neutralise.")
    leans, sample = [side[neutral] @ direction for side in sides], neutral[:: max(1, len(neutral) // 2000)]
    tops = (
        nearest(side[sample], side, min(10, len(side) - 1), progress.within().report, sample)[0]
        for side in sides
    )
    kept, count = float(shared_share(*tops).mean()), min(_MOST_BIASED, len(neutral) // 10)
    order = neutral[np.argsort(leans[0])]
    extremes = np.append(order[:count], order[len(order) - count :])
    recovered = (_recovered(sides[0][extremes]), _recovered(sides[1][extremes])) if count >= 10 else None
    quality = tuple(
        (evaluate(before, test, progress=progress), evaluate(after, test, progress=progress))
        for test in filter(
            None, (_without(each, lists.paired_words) for each in tests or [builtin_analogies()])
        )
    )
    return Audit((float(np.abs(leans[0]).mean()), float(np.abs(leans[1]).mean())), recovered, kept, quality)


def _without(test: TestSet, words: set[str]) -> TestSet | None:
    """Equalising all but answers the questions about its own pairs, so those would flatter it."""
    kept = [at for at, item in enumerate(test.items) if words.isdisjoint(map(folded, item))]
    fields: dict[str, Any] = {
        name: tuple(values[at] for at in kept) for name, values in vars(test).items() if name != "name"
    }
    return dataclasses.replace(test, **fields) if kept else None


def _recovered(extremes: Floats) -> Interval:
    """The first half leant one way and the second the other.

    An SVM learns from alternate words, and guesses the rest.
    """
    from sklearn.svm import SVC

    sides = np.arange(len(extremes)) >= len(extremes) / 2
    right = SVC().fit(extremes[::2], sides[::2]).predict(extremes[1::2]) == sides[1::2]
    return wilson(float(right.mean()), len(right))
