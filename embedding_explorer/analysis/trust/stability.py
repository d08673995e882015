"""Error bars, from models trained on bootstrap samples of the text (Antoniak and Mimno 2018)."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from embedding_explorer.analysis.axes import Pair, make_axis
from embedding_explorer.analysis.intervals import Interval, across_runs, fewest_runs
from embedding_explorer.analysis.trust.retraining import Plan, repeatable_settings, require_quick, run_all
from embedding_explorer.analysis.trust.weat import BiasTest, effect_size
from embedding_explorer.core.arrays import Floats, Ints, frozen, largest, unit_rows
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.wording import counted
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.text.resampling import Pool
from embedding_explorer.training.algorithm import Algorithm, vocabulary_of
from embedding_explorer.vectors.model import Model
from embedding_explorer.vectors.word_vectors import WordVectors

RUNS, MOST_RUNS = 20, 1000
TOP = 10
_FEWEST_DOCUMENTS = 20
_MAPPED_WORDS = 20_000


class StableWord(NamedTuple):
    word: str
    similarity: Interval | None  # None if too few runs had vectors for the words
    share: float  # of the runs in which it made the top ten


@dataclass(frozen=True, eq=False)
class Ensemble:
    vectors: WordVectors  # whose words the runs have
    matrices: Floats  # (run, word, dim): unit rows, or zeros where a word was too rare in that sample
    unit: str  # what was resampled: "documents" or "passages"
    seed: int

    def __post_init__(self) -> None:
        if self.matrices.ndim != 3 or self.matrices.shape[1] != len(self.vectors):
            raise ValueError("each run has a row for each word")

    def __len__(self) -> int:
        return len(self.matrices)

    @functools.cached_property
    def runs(self) -> tuple[WordVectors, ...]:
        return tuple(self.vectors.with_matrix(matrix) for matrix in self.matrices)

    def describe(self) -> str:
        return f"95% intervals from {counted(len(self), 'run')} on bootstrap samples of the {self.unit}."

    def interval(self, measure: Callable[[WordVectors], float], bound: float = 1) -> Interval | None:
        """For any measure within ±`bound`. Runs in which it raises `UserError` are passed over."""
        return self.intervals(lambda run: np.array([measure(run)]), 1, bound)[0]

    def intervals(
        self, measure: Callable[[WordVectors], Floats], count: int, bound: float = 1
    ) -> list[Interval | None]:
        values = np.full((len(self), count), np.nan)
        for row, run in zip(values, self.runs, strict=True):
            with contextlib.suppress(UserError):
                row[:] = measure(run)
        return [across_runs(column, bound) for column in values.T]

    def along(
        self, words: Sequence[str], direction: Callable[[WordVectors], Floats]
    ) -> list[Interval | None]:
        """Each word's cosine with a direction that is worked out afresh in each run."""
        rows = [self.vectors.find(word) for word in words]

        def measure(run: WordVectors) -> Floats:
            cosines = run.cosines(direction(run))
            return np.array([np.nan if row is None else cosines[row] for row in rows])

        return self.intervals(measure, len(rows))

    def on_axis(self, words: Sequence[str], pairs: Sequence[Pair]) -> list[Interval | None]:
        return self.along(words, lambda run: make_axis(run, pairs).direction)

    def neighbours(self, word: str, k: int = 10, *, among: Sequence[str] | None = None) -> list[StableWord]:
        """The nearest on average, or else the words `among`."""
        return self.combine([(word, 1)], k, among=among)

    def combine(
        self,
        weighted: Sequence[tuple[str, float]],
        k: int = 10,
        method: str = "add",
        *,
        among: Sequence[str] | None = None,
    ) -> list[StableWord]:
        """The answers to word arithmetic, as `WordVectors.combine` takes it."""
        own = [self.vectors.index.get(self.vectors.resolve(word)) for word, _ in weighted]
        scores = np.full((len(self), len(self.vectors)), -np.inf, np.float32)
        for row, run in zip(scores, self.runs, strict=True):
            with contextlib.suppress(UserError):
                row[:] = run.scores(weighted, method)
        scores[:, [row for row in own if row is not None]] = -np.inf
        tops, known = np.concatenate([largest(row, TOP) for row in scores]), np.isfinite(scores)
        if among is not None:
            rows: Ints = self.vectors.rows_of(among)
        elif known.any(axis=1).sum() < fewest_runs(len(self)):
            raise UserError("That is too rare: too few of the samples had enough uses of it for a vector.")
        else:
            means = np.where(known, scores, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
            rows = largest(np.where(known.sum(axis=0) >= fewest_runs(len(self)), means, -np.inf), k)
        bound = 1 if method == "add" else np.inf
        return [
            StableWord(
                self.vectors.words[row],
                across_runs(scores[:, row], bound),
                int((tops == row).sum()) / len(self),
            )
            for row in rows
        ]

    def effect_size(self, test: BiasTest) -> Interval | None:
        x, y = (max(1, len(self.vectors.rows_of(words))) for words in (test.x, test.y))
        return self.interval(lambda run: effect_size(run, test), (x + y) / (x * y) ** 0.5)

    def steadiness(self, progress: Progress | None = None) -> Floats:
        """The share of each word's ten neighbours that a run keeps, on average.

        NaN past the 20,000 commonest.
        """
        from embedding_explorer.analysis.nearest import nearest, shared_share  # loads Numba

        if "_steadiness" not in vars(self):
            progress, rows = progress or Progress(), np.arange(min(len(self.vectors), _MAPPED_WORDS))
            k, tops = min(TOP, len(self.vectors) - 1), list[Ints]()
            for at, units in enumerate([unit_rows(self.vectors.matrix), *self.matrices]):
                part = progress.within(at / (len(self) + 1), (at + 1) / (len(self) + 1))
                tops.append(nearest(units[: len(rows)], units, k, part.report, rows)[0])
            result = np.full(len(self.vectors), np.nan)
            kept = (
                shared_share(tops[0], top) * run.usable[rows]
                for top, run in zip(tops[1:], self.runs, strict=True)
            )
            result[rows] = np.mean(list(kept), axis=0)
            vars(self)["_steadiness"] = frozen(result)
        return vars(self)["_steadiness"]


def check_stability(
    corpus: Corpus,
    like: Model | Algorithm,
    runs: int = RUNS,
    *,
    seed: int = 1,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Ensemble:
    """Train `runs` models like a finished one, or with these settings. Any executor gives the same result."""
    progress = progress or Progress()
    if not 2 <= runs <= MOST_RUNS:
        raise UserError(f"The number of runs must be from 2 to {MOST_RUNS:,}, not {runs}.")
    if isinstance(like, Model):
        settings = require_quick(repeatable_settings(like))
        if corpus.fingerprint != like.record.corpus_fingerprint:
            raise UserError(
                f"This model was trained on “{like.record.source}”, and its runs need that same text."
            )
    else:
        settings = require_quick(like).fitted(corpus)
    progress.stage(f"Training {runs} models on resamples")
    pool, unit = Pool.of(corpus), "documents"
    # Documents of very unequal size count as fewer.
    if pool.sizes.sum() ** 2 / (pool.sizes.astype(float) ** 2).sum() < _FEWEST_DOCUMENTS:
        pool, unit = Pool.of(corpus, 1), "passages"
    count, size = len(pool.sizes), settings.vocabulary_size(corpus)
    if count < 2:
        raise UserError("The text is one short passage, so there is nothing to resample. Add more text.")
    randoms = [np.random.default_rng([seed, run]) for run in range(runs)]
    plans = [
        Plan(np.sort(random.integers(count, size=count)), settings, int(random.integers(2**31)))
        for random in randoms
    ]
    found = [run.matrix for run in run_all(pool, plans, corpus.words[:size], executor, progress)]
    # A count model of a tiny sample may have fewer dimensions than the rest.
    matrices = np.zeros((runs, size, max(each.shape[1] for each in found)), np.float32)
    for matrix in matrices[::-1]:
        last = found.pop()
        matrix[:, : last.shape[1]] = last
    vectors = (
        like.vectors
        if isinstance(like, Model)
        else WordVectors(matrix=matrices[0], **vocabulary_of(corpus, size))
    )
    return Ensemble(vectors, frozen(matrices), unit, seed)
