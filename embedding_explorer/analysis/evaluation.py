"""Scoring vectors on analogy questions and on word pairs rated by people.

The rules are those of gensim's evaluators: capitals are ignored, the commonest spelling of a word stands
for it, and items with an unknown word are not scored but counted in the coverage.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from embedding_explorer.analysis.test_sets import Questions, RatedPairs, TestSet
from embedding_explorer.core.arrays import Floats, Ints, unit_rows
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.text.spelling import folded, lower, mend
from embedding_explorer.vectors.word_vectors import OneHotVectors, WordVectors

DEFAULT_TOP = 300_000


class Section(NamedTuple):
    name: str
    questions: int
    scored: int
    accuracy: float | None  # by 3CosAdd
    accuracy_multiply: float | None  # by 3CosMul


class Miss(NamedTuple):
    section: str
    question: tuple[str, ...]
    answer: str


class PairResult(NamedTuple):
    pair: tuple[str, ...]
    rating: float
    similarity: float
    rank_gap: float  # the model's percentile less the raters'


@dataclass(frozen=True)
class Score:
    name: str
    score: float | None  # accuracy by 3CosAdd, or Spearman's ρ; None if too little is covered
    second_score: float | None  # accuracy by 3CosMul, or Pearson's r
    scored: int
    total: int
    unknown_words: tuple[str, ...]
    sections: tuple[Section, ...] = ()
    misses: tuple[Miss, ...] = ()
    pairs: tuple[PairResult, ...] = ()  # the widest disagreement first

    @property
    def coverage(self) -> float:
        return self.scored / self.total


def evaluate(
    vectors: WordVectors, test: TestSet, top: int = DEFAULT_TOP, progress: Progress | None = None
) -> Score:
    """Score on the first `top` words of the vocabulary."""
    if top < 1:
        raise UserError(f"Score on at least one word, not {top}.")
    progress = progress or Progress()
    progress.stage(f"Scoring {test.name}")
    top = min(top, len(vectors))

    def row_of(word: str) -> int:
        row = vectors.folded_index.get(folded(word), top)
        return row if row < top and vectors.usable[row] else -1

    rows = {word: row_of(word) for word in dict.fromkeys(word for item in test.items for word in item)}
    table = np.array([rows[word] for item in test.items for word in item]).reshape(len(test.items), -1)
    covered = np.flatnonzero((table >= 0).all(axis=1))
    unknown = tuple(word for word, row in rows.items() if row < 0)
    if isinstance(test, RatedPairs):
        return _score_pairs(vectors, test, table[covered], covered, unknown)
    return _score_questions(vectors, test, table[covered], covered, unknown, top, progress)


def _score_pairs(
    vectors: WordVectors, test: RatedPairs, rows: Ints, covered: Ints, unknown: tuple[str, ...]
) -> Score:
    import polars as pl

    if isinstance(vectors, OneHotVectors):
        cosines = (rows[:, 0] == rows[:, 1]).astype(np.float32)
    else:
        cosines = np.einsum("ij,ij->i", *(unit_rows(vectors.matrix[side]) for side in rows.T))
    ratings = np.array(test.ratings)[covered]
    ranks = [pl.Series(values).rank().to_numpy() for values in (cosines, ratings)]
    gaps = (ranks[0] - ranks[1]) / max(1, len(covered))
    pairs = tuple(
        PairResult(test.items[covered[at]], float(ratings[at]), float(cosines[at]), float(gaps[at]))
        for at in np.argsort(-np.abs(gaps), kind="stable")
    )
    spearman, pearson = _correlation(*ranks), _correlation(cosines, ratings)
    return Score(test.name, spearman, pearson, len(covered), len(test.items), unknown, pairs=pairs)


def _correlation(model: Floats, people: Floats) -> float | None:
    if len(model) < 2 or np.ptp(people) == 0:
        return None
    return float(np.corrcoef(model, people)[0, 1]) if np.ptp(model) else 0.0


def _score_questions(
    vectors: WordVectors,
    test: Questions,
    rows: Ints,
    covered: Ints,
    unknown: tuple[str, ...],
    top: int,
    progress: Progress,
) -> Score:
    from embedding_explorer.analysis.answering import best_answers  # loads Numba

    # Every spelling of a word counts as that word, both when it is left out and when it is the answer.
    standard = np.arange(top)
    if vectors.folded_index is not vectors.index:
        standard = np.array([vectors.folded_index[lower(mend(word))] for word in vectors.words[:top]])
    answers = best_answers(vectors, rows[:, :3], standard, progress)
    right = (standard[answers] == rows[:, 3:]) & (answers >= 0)

    def accuracies(chosen: Sequence[bool] | np.ndarray) -> list[float | None]:
        return [float(column.mean()) if len(column) else None for column in right[chosen].T]

    names = {name: number for number, name in enumerate(dict.fromkeys(test.sections))}
    of_item = np.array([names[name] for name in test.sections])
    sections = tuple(
        Section(name, int((of_item == number).sum()), int(own.sum()), *accuracies(own))
        for name, number in names.items()
        for own in [of_item[covered] == number]
    )
    misses = tuple(
        Miss(test.sections[item], test.items[item], vectors.words[answer] if answer >= 0 else "")
        for item, answer in zip(
            covered[~right[:, 0]].tolist(), answers[~right[:, 0], 0].tolist(), strict=True
        )
    )
    add, multiply = accuracies(np.ones(len(right), bool))
    return Score(test.name, add, multiply, len(covered), len(test.items), unknown, sections, misses)
