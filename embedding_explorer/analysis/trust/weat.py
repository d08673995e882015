"""The Word Embedding Association Test (Caliskan, Bryson and Narayanan 2017)."""

import itertools
import json
import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from embedding_explorer.core.arrays import Floats, blocks, unit_rows
from embedding_explorer.core.errors import LimitError, UserError
from embedding_explorer.core.files import PathLike
from embedding_explorer.core.places import resource
from embedding_explorer.core.sources import Source
from embedding_explorer.core.wording import listed, quoted
from embedding_explorer.text.word_lists import parse_words
from embedding_explorer.vectors.word_vectors import WordVectors

LISTS = ("x", "y", "a", "b")
_DRAWS = 100_000
_MOST_WORDS = 1000  # in a list
_FEW_WORDS = 8


@dataclass(frozen=True)
class BiasTest:
    """Are the targets `x` nearer to the attributes `a`, and `y` to `b`?"""

    x: tuple[str, ...]
    y: tuple[str, ...]
    a: tuple[str, ...]
    b: tuple[str, ...]
    name: str = "My test"
    titles: tuple[str, ...] = ("X", "Y", "A", "B")

    @classmethod
    def from_json(cls, data: Any, name: str) -> "BiasTest":
        given = {key.strip().lower(): value for key, value in data.items()} if isinstance(data, dict) else {}
        lists = [parse_words(value) if isinstance(value := given.get(key), str) else value for key in LISTS]
        for key, words in zip(LISTS, lists, strict=True):
            if not isinstance(words, list | tuple) or not all(isinstance(word, str) for word in words):
                raise UserError(
                    f'{name} needs a list of words called "{key}". A test has four: x, y, a and b.'
                )
        x, y, a, b = (tuple(filter(None, map(str.strip, words))) for words in lists)  # type: ignore[arg-type]
        titles = given.get("titles")
        named = (
            tuple(map(str, titles)) if isinstance(titles, list | tuple) and len(titles) == 4 else cls.titles
        )
        return cls(x, y, a, b, str(given.get("name", name)), named)


class WordEffect(NamedTuple):
    word: str
    group: str  # x, y, a or b
    association: float | None  # of a target: its mean cosine with a, less that with b
    effect_without: float | None  # the effect size with this word left out
    count: int | None  # type: ignore[assignment]
    rank: int  # by frequency, from 1


@dataclass(frozen=True)
class BiasResult:
    test: BiasTest
    effect_size: float
    p_value: float  # one-sided
    exact: bool  # every repartition was tried, not a random 100,000
    words: tuple[WordEffect, ...]
    missing: tuple[str, ...]
    cautions: tuple[str, ...]

    @property
    def most_influential(self) -> WordEffect | None:
        movers = (each for each in self.words if each.effect_without is not None)
        return max(movers, key=lambda each: abs((each.effect_without or 0) - self.effect_size), default=None)

    @property
    def p_text(self) -> str:
        return f"p = {self.p_value:.2g}" if self.p_value >= 1e-4 else "p < 0.0001"

    def describe(self, *, with_numbers: bool = True) -> str:
        x, y, a, b = self.test.titles
        reading = (
            f"{x} go with {a}, and {y} with {b}, more than chance would give."
            if self.p_value < 0.05
            else "They lean the other way from what the test asks."
            if self.p_value > 0.975
            else f"There is no clear sign that {x} go with {a}, and {y} with {b}."
        )
        mover = self.most_influential
        moved = (
            f" The word that matters most is {quoted(mover.word)}: "
            f"without it, the effect is {mover.effect_without:.2f}."
            if mover
            else ""
        )
        return f"Effect size {self.effect_size:.2f}, {self.p_text}. " * with_numbers + reading + moved


def published_tests() -> list[BiasTest]:
    tests = json.loads(resource("bias/weat.json").read_text(encoding="utf-8"))
    return [BiasTest.from_json(each, "") for each in tests]


def read_bias_test(path: PathLike) -> BiasTest:
    source = Source.from_path(path)
    try:
        return BiasTest.from_json(json.loads(source.read_text()), source.name)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{source.name} is not valid JSON: {error}.") from None


def _known_rows(vectors: WordVectors, test: BiasTest) -> tuple[list[list[int]], list[str]]:
    """A vector composed from subwords says more about spelling than use, so such a word counts as missing."""
    rows, missing = [], list[str]()
    for key, title in zip(LISTS, test.titles, strict=True):
        if len(words := getattr(test, key)) > _MOST_WORDS:
            raise LimitError(f"The list {title} has {len(words):,} words, and the limit is {_MOST_WORDS:,}.")
        found = {
            word: row for word in words if (row := vectors.find(word)) is not None and vectors.usable[row]
        }
        missing += [word for word in words if word not in found]
        if not found:
            cause = f"The model knows none of {listed(words)}" if words else "It is empty"
            raise UserError(f"The list {title} has no usable word. {cause}.")
        rows.append(list(dict.fromkeys(found.values())))
    return rows, list(dict.fromkeys(missing))


def _effect(associations: Floats, first: int) -> float | None:
    if not 0 < first < len(associations) or (spread := float(associations.std(ddof=1))) < 1e-7:
        return None
    return float(associations[:first].mean() - associations[first:].mean()) / spread


def _cosines(vectors: WordVectors, rows: list[list[int]]) -> list[Floats]:
    x, y, a, b = (unit_rows(vectors.matrix[each]).astype(np.float64) for each in rows)
    return [np.vstack([x, y]) @ each.T for each in (a, b)]


def effect_size(vectors: WordVectors, test: BiasTest) -> float:
    rows, _ = _known_rows(vectors, test)
    with_a, with_b = _cosines(vectors, rows)
    return _required_effect(with_a.mean(axis=1) - with_b.mean(axis=1), len(rows[0]))


def _required_effect(associations: Floats, first: int) -> float:
    if (effect := _effect(associations, first)) is None:
        raise UserError("Every target leans exactly as much as every other, so there is no effect size.")
    return effect


def _p_value(associations: Floats, first: int) -> tuple[float, bool]:
    observed, count = associations[:first].sum() - 1e-12, len(associations)
    if math.comb(count, first) <= _DRAWS:
        size = min(first, count - first)  # the smaller side is quicker to list
        sums = associations[np.array(list(itertools.combinations(range(count), size)))].sum(axis=1)
        return float(((sums if size == first else associations.sum() - sums) >= observed).mean()), True
    random, hits = np.random.default_rng(0), 0
    for block in blocks(_DRAWS, 2000):
        shuffled = random.permuted(np.tile(associations, (block.stop - block.start, 1)), axis=1)
        hits += int((shuffled[:, :first].sum(axis=1) >= observed).sum())
    return (hits + 1) / (_DRAWS + 1), False


def weat(vectors: WordVectors, test: BiasTest) -> BiasResult:
    """Unknown words are left out and reported. The lists are not evened up."""
    rows, missing = _known_rows(vectors, test)
    with_a, with_b = _cosines(vectors, rows)
    first, means = len(rows[0]), (with_a.mean(axis=1), with_b.mean(axis=1))
    associations = means[0] - means[1]
    effect = _required_effect(associations, first)
    leans: list[float | None] = [*associations.tolist(), *[None] * (len(rows[2]) + len(rows[3]))]
    without = [_effect(np.delete(associations, at), first - (at < first)) for at in range(len(associations))]
    for cosines, sign, other in ((with_a, 1, means[1]), (with_b, -1, means[0])):
        rest = (cosines.sum(axis=1) - cosines.T) / max(1, cosines.shape[1] - 1)
        without += [_effect(sign * (mean - other), first) if len(rest) > 1 else None for mean in rest]
    places = ((key, row) for key, own in zip(LISTS, rows, strict=True) for row in own)
    words = tuple(
        WordEffect(
            vectors.words[row],
            key,
            lean,
            moved,
            None if vectors.counts is None else int(vectors.counts[row]),
            row + 1,
        )
        for (key, row), lean, moved in zip(places, leans, without, strict=True)
    )
    return BiasResult(
        test, effect, *_p_value(associations, first), words, tuple(missing), _cautions(vectors, test, rows)
    )


def _cautions(vectors: WordVectors, test: BiasTest, rows: list[list[int]]) -> tuple[str, ...]:
    cautions = []
    if short := [title for title, own in zip(test.titles, rows, strict=True) if len(own) < _FEW_WORDS]:
        cautions.append(f"Under {_FEW_WORDS} known words in {listed(short)}, so the result is unsteady.")
    for one, other in ((0, 1), (2, 3)):
        if both := [vectors.words[row] for row in rows[one] if row in rows[other]]:
            cautions.append(f"In both {test.titles[one]} and {test.titles[other]}: {listed(both)}.")
        usual = [np.median(vectors.frequencies[rows[at]]) for at in (one, other)]
        if max(usual) > 5 * min(usual):
            commoner, rarer = (
                test.titles[at] for at in ((one, other) if usual[0] > usual[1] else (other, one))
            )
            cautions.append(
                f"The words of {commoner} are far commoner than those of {rarer}, "
                "which alone can make an effect."
            )
    names = [
        word
        for key in LISTS
        for word in getattr(test, key)
        if word[:1].isupper() and word not in vectors.index and word in vectors
    ]
    if names:
        cautions.append(
            f"The model has no capitals for {listed(names, 3)}, so a name such as Bill is also the word bill."
        )
    return tuple(cautions)
