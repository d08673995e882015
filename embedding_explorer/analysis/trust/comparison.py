"""Comparing two corpora, two slices of one, or two models, word by word."""

import dataclasses
import functools
import itertools
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from embedding_explorer.analysis.layout import Layout, lay_out
from embedding_explorer.analysis.trust import change
from embedding_explorer.analysis.trust.retraining import (
    Plan,
    Run,
    repeatable_settings,
    require_quick,
    run_all,
)
from embedding_explorer.core.arrays import Bools, Floats, frozen, zipf_counts
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.wording import counted
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.text.options import TextOptions
from embedding_explorer.text.resampling import Pool
from embedding_explorer.training.algorithm import Algorithm
from embedding_explorer.training.word2vec import Word2Vec
from embedding_explorer.vectors.model import Model
from embedding_explorer.vectors.word_vectors import OneHotVectors, WordVectors

CONTROLS = 4
_MOST_WORDS, _FEWEST_WORDS = 20_000, 10
_USUAL_LEAST_COUNT = 20
_LONGEST_RUN = 0.03  # that is shuffled whole, as a share of the smaller side
_MAPPED_WORDS = 1500


class Change(NamedTuple):
    word: str
    change: float  # in deviations above the noise for words as frequent
    significant: bool
    overlap: float
    distance: float
    p_value: float | None
    first_count: int | None
    second_count: int | None


class Side(NamedTuple):
    name: str
    vectors: WordVectors  # the words that were compared, then its own others; aligned with the other side's
    corpus: Corpus | None


class _Origin(NamedTuple):
    name: str
    options: TextOptions | None
    corpus: Corpus | None


@dataclass(frozen=True, eq=False)
class Comparison:
    sides: tuple[Side, ...]
    scores: Floats
    overlap: Floats
    distance: Floats
    p_values: Floats | None
    controls: int
    note: str

    def __post_init__(self) -> None:
        sizes = {
            len(self.overlap),
            len(self.distance),
            *(len(side.vectors.words[: len(self.scores)]) for side in self.sides),
        }
        if len(self.sides) != 2 or sizes != {len(self.scores)}:
            raise ValueError("a comparison has two sides with the same words")

    @functools.cached_property
    def significant(self) -> Bools:
        return (
            np.zeros(len(self.scores), bool) if self.p_values is None else change.discoveries(self.p_values)
        )

    def without_text(self) -> "Comparison":
        return dataclasses.replace(self, sides=tuple(side._replace(corpus=None) for side in self.sides))

    def changes(self, k: int | None = None) -> list[Change]:
        """The most changed first."""
        rows = np.argsort(-self.scores, kind="stable")[:k]
        columns = (
            self.scores,
            self.significant,
            self.overlap,
            self.distance,
            self.p_values,
            *(side.vectors.counts for side in self.sides),
        )
        values = ([None] * len(rows) if column is None else column[rows].tolist() for column in columns)
        return [
            Change(self.sides[0].vectors.words[row], *rest) for row, *rest in zip(rows, *values, strict=True)
        ]

    def describe(self) -> str:
        words = counted(len(self.scores), "shared word")
        if not self.controls:
            return f"{words}, ranked against others as frequent. None is marked: {self.note}"
        return (
            f"{int(self.significant.sum()):,} of {words} changed by more than chance. "
            f"Chance was measured on {counted(self.controls, 'shuffled split')} of the same text, "
            f"and about {change.FALSE_DISCOVERY_RATE:.0%} of the marks may be false. {self.note}"
        ).strip()

    def layouts(self, progress: Progress | None = None) -> list[Layout]:
        """One map of both sides' commonest words, as its two halves.

        A word that has not changed stays put.
        """
        count = min(_MAPPED_WORDS, len(self.scores))
        both = WordVectors([""] * 2 * count, np.vstack([side.vectors.matrix[:count] for side in self.sides]))
        joint, xy = lay_out(both, progress=progress).normalised(), np.zeros((2 * count, 2), np.float32)
        xy[joint.rows] = joint.xy
        return [Layout(np.arange(count), half, joint.method) for half in np.split(xy, 2)]


def alike_settings(corpora: list[Corpus], settings: Algorithm | None) -> list[Algorithm]:
    """Fitted to each corpus, but with the smallest one's choices wherever they shape the meaning."""
    settings = require_quick(settings or Word2Vec())
    for corpus in corpora:
        corpus.require_words()
    smallest = dataclasses.asdict(settings.fitted(min(corpora, key=lambda corpus: len(corpus.tokens))))
    shared = {
        name: smallest[name]
        for name in ("architecture", "dim", "window", "vectors", "min_count")
        if name in smallest
    }
    return [settings.filled(**shared).fitted(corpus) for corpus in corpora]


def compare(
    first: Corpus,
    second: Corpus,
    settings: Algorithm | None = None,
    *,
    controls: int = CONTROLS,
    seed: int = 1,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Train on each corpus, and on `controls` shuffled splits of the two together.

    `Corpus.where` makes slices.
    """
    progress, corpora = progress or Progress(), [first, second]
    if not 1 <= controls <= 100:
        raise UserError(f"The number of controls must be from 1 to 100, not {controls}.")
    fitted = alike_settings(corpora, settings)
    least = fitted[0].min_count or 1
    words, count, note = _words(
        [dict(each.commonest(each.vocabulary_size(least))) for each in corpora], has_counts=True
    )
    if first.fingerprint == second.fingerprint:
        note += " The two sides are the same text."
    elif first.source is second.source and (
        both := int((first.kept_documents & second.kept_documents).sum())
    ):
        note += f" The sides overlap by {counted(both, 'document')}, which hides change."
    runs = _train(corpora, fitted, words, controls, seed, executor, progress, with_real_split=True)
    names = [
        each.name.rpartition(", ")[2] if first.source is second.source else each.name for each in corpora
    ]
    origins = [_Origin(name, each.options, each) for name, each in zip(names, corpora, strict=True)]
    return _compared(origins, words, runs, count, note, progress)


def compare_models(
    first: Model,
    second: Model,
    corpora: tuple[Corpus | None, Corpus | None] = (None, None),
    *,
    names: tuple[str, str] = ("First", "Second"),
    seed: int = 1,
    progress: Progress | None = None,
) -> Comparison:
    """Marking change takes controls, and so the two different corpora that they were trained on."""
    progress, models = progress or Progress(), (first, second)
    if any(isinstance(model.vectors, OneHotVectors) for model in models):
        raise UserError("One-hot vectors have no neighbours to compare. Choose another model.")
    has_counts = all(model.vectors.counts is not None for model in models)
    frequencies = [_frequencies(model.vectors, has_counts) for model in models]
    words, count, note = _words(frequencies, has_counts=has_counts)
    runs = [
        Run.of(model.vectors, words)._replace(counts=np.array([counts.get(word, 0) for word in words]))
        for model, counts in zip(models, frequencies, strict=True)
    ]
    settings = [each for model in models if (each := repeatable_settings(model))]
    texts = [
        corpus
        for corpus, model in zip(corpora, models, strict=True)
        if corpus and corpus.fingerprint == model.record.corpus_fingerprint
    ]
    if len(settings) < 2 or len(texts) < 2:
        note = "a control needs two word2vec, GloVe or count models, each with its text."
    elif texts[0].fingerprint == texts[1].fingerprint:
        note = "both learnt from one text, so what differs comes from their settings and from chance."
    else:
        runs += _train(texts, settings, words, CONTROLS, seed, None, progress, with_real_split=False)
    origins = list(map(_Origin, names, (model.vectors.options for model in models), corpora))
    return _compared(origins, words, runs, count, note, progress, has_counts)


def _frequencies(vectors: WordVectors, use_counts: bool) -> dict[str, int]:
    counts = vectors.frequencies if use_counts else zipf_counts(len(vectors))
    return {
        vectors.words[row]: max(1, count) for row, count in enumerate(counts.tolist()) if vectors.usable[row]
    }


def _words(frequencies: list[dict[str, int]], *, has_counts: bool) -> tuple[list[str], int, str]:
    """The shared words followed by each side's others, how many are shared, and a note."""
    first, second = frequencies
    shared = sorted(
        ((min(count, second[word]), word) for word, count in first.items() if word in second),
        key=lambda pair: -pair[0],
    )
    if len(shared) < _FEWEST_WORDS:
        raise UserError(
            f"The two have only {counted(len(shared), 'frequent word')} in common, "
            "which is too few to compare."
        )
    least = min(_USUAL_LEAST_COUNT, shared[:500][-1][0]) if has_counts else 0
    chosen = [pair for pair in shared[:_MOST_WORDS] if pair[0] >= least]
    words = dict.fromkeys(
        [
            *(word for _, word in chosen),
            *(word for side in frequencies for word in itertools.islice(side, _MOST_WORDS)),
        ]
    )
    note = (
        f"Each has at least {counted(chosen[-1][0], 'use')} on both sides."
        + " That is little text, so expect noise." * (least < 5)
    )
    return list(words), len(chosen), note * has_counts


def _train(
    corpora: list[Corpus],
    settings: list[Algorithm],
    words: list[str],
    controls: int,
    seed: int,
    executor: Executor | None,
    progress: Progress,
    *,
    with_real_split: bool,
) -> list[Run]:
    """Two runs for each split. Whole documents are shuffled, or long runs of them, as topics come in runs."""
    progress.stage("Training on both sides and on shuffled controls")
    longest = max(1, _LONGEST_RUN * min(len(each.tokens) for each in corpora))
    first, second = (Pool.of(each, longest) for each in corpora)
    pool, random = first.joined(second), np.random.default_rng(seed)
    splits = [np.split(np.arange(len(pool.sizes)), [len(first.sizes)])] * with_real_split
    for _ in range(controls):
        order = random.permutation(len(pool.sizes))
        cut = np.abs(np.cumsum(pool.sizes[order])[:-1] - len(first.tokens)).argmin() + 1
        splits.append(np.split(order, [cut]))
    plans = [
        Plan(np.sort(units), own, int(random.integers(2**31)))
        for split in splits
        for units, own in zip(split, settings, strict=True)
    ]
    return list(run_all(pool, plans, words, executor, progress))


def _compared(
    origins: list[_Origin],
    words: list[str],
    runs: list[Run],
    count: int,
    note: str,
    progress: Progress,
    has_counts: bool = True,
) -> Comparison:
    progress.stage("Measuring change")
    measures = []
    for at in range(0, len(runs), 2):
        measures.append(change.measure(runs[at].first(count), runs[at + 1].first(count), progress))
        progress.report((at + 2) / len(runs))
    found, *controls = measures
    scores, noise = change.excess(found, controls or [found])
    scores, matrices = np.nan_to_num(scores), change.aligned(runs[0].matrix, runs[1].matrix)
    sides = []
    for (name, options, corpus), matrix, run in zip(origins, matrices, runs, strict=False):
        rows = np.flatnonzero((np.arange(len(matrix)) < count) | matrix.any(axis=1))
        counts = run.counts[rows] if has_counts else None
        vectors = WordVectors([words[row] for row in rows], matrix[rows], counts, options=options)
        sides.append(Side(name, vectors, corpus))
    chances = change.p_values(scores, noise) if controls else None
    return Comparison(
        tuple(sides),
        frozen(scores),
        np.nan_to_num(found.overlap),
        np.nan_to_num(found.distance),
        chances,
        len(controls),
        note,
    )
