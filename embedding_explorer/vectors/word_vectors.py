"""Words with one vector each, and the questions that they answer by cosine."""

import copy
import functools
import heapq
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from embedding_explorer.core.arrays import (
    Bools,
    Floats,
    Ints,
    frozen,
    largest,
    lengths_of,
    unit_rows,
    zipf_counts,
)
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.settings import require_one_of
from embedding_explorer.core.wording import listed, quoted
from embedding_explorer.text.options import TextOptions
from embedding_explorer.text.spelling import lower, mend, spellings_of
from embedding_explorer.text.word_lists import english_stop_words
from embedding_explorer.vectors.expressions import parse_expression

if TYPE_CHECKING:
    from embedding_explorer.vectors.subwords import Subwords

ANALOGY_METHODS = {"add": "3CosAdd", "multiply": "3CosMul"}
COSMUL_EPSILON = 1e-6


class Neighbour(NamedTuple):
    word: str
    similarity: float


class LeftOut(NamedTuple):
    """An input word, with the rank that it would have had among the answers, counting from 1."""

    word: str
    similarity: float
    rank: int


@dataclass(frozen=True)
class Answer:
    terms: dict[str, float]  # each input word's weight
    words: list[Neighbour]
    left_out: list[LeftOut]


class UnknownWord(UserError, KeyError):
    def __init__(self, word: str, suggestions: list[str], reason: str = "is not in the vocabulary") -> None:
        self.word, self.suggestions, self.reason = word, suggestions, f"{quoted(word)} {reason}."
        super().__init__(word)

    def __str__(self) -> str:
        return f"{self.reason} Did you mean {listed(self.suggestions)}?" if self.suggestions else self.reason


class WordVectors:
    """`words` by falling frequency, and `matrix` with one float32 row for each."""

    def __init__(
        self,
        words: Sequence[str],
        matrix: Floats,
        counts: Ints | None = None,
        *,
        subwords: "Subwords | None" = None,
        options: TextOptions | None = None,
        rare_words: Mapping[str, int] | None = None,
        metadata: Mapping[str, Sequence[str]] | None = None,
        notices: Sequence[str] = (),
    ) -> None:
        self.words = tuple(words)
        self.matrix = frozen(np.asarray(matrix, np.float32))
        if self.matrix.ndim != 2 or len(self.matrix) != len(self.words) or not self.matrix.size:
            raise UserError(
                f"{len(self.words):,} words cannot go with a matrix of shape {self.matrix.shape}."
            )
        self.counts = None if counts is None else frozen(np.asarray(counts))
        self.subwords = subwords
        self.options = options  # how the corpus was spelt
        self.rare_words = rare_words or {}  # in the corpus, but too rare for a vector
        self.metadata = dict(metadata or {})  # columns with one value a word
        self.notices = tuple(notices)  # what a reader had to mend or leave out

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self):,} words, {self.dim} dimensions>"

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: str) -> bool:
        return self.find(word) is not None

    def __getitem__(self, word: str) -> Floats:
        if (position := self.find(word)) is not None:
            return self.matrix[position]
        if self.subwords and (vector := self.subwords.compose(self._spelt(word))) is not None:
            return vector
        raise self.unknown(word)

    @property
    def dim(self) -> int:
        return self.matrix.shape[1]

    @property
    def frequencies(self) -> Ints:
        """The counts. A vector file has none, but is sorted by frequency, so Zipf's law stands in."""
        return zipf_counts(len(self)) if self.counts is None else self.counts

    @functools.cached_property
    def index(self) -> dict[str, int]:
        """Each word's row. `find` is the forgiving way in."""
        return {word: position for position, word in enumerate(self.words)}

    @functools.cached_property
    def folded_index(self) -> dict[str, int]:
        """The first row for each word when capitals and typography are ignored."""
        if self.options and not self.options.keep_case:
            return self.index
        return {lower(mend(self.words[position])): position for position in range(len(self) - 1, -1, -1)}

    @functools.cached_property
    def lengths(self) -> Floats:
        return frozen(lengths_of(self.matrix))

    @functools.cached_property
    def usable(self) -> Bools:
        """False for zero and non-finite vectors, which have no direction and are never ranked."""
        return frozen(np.isfinite(self.lengths) & (self.lengths > 1e-30) & (self.lengths < 1e38))

    @functools.cached_property
    def _scaling(self) -> tuple[Floats, Ints]:
        return (1 / np.where(self.usable, self.lengths, 1)).astype(np.float32), np.flatnonzero(~self.usable)

    def equals(self, other: "WordVectors") -> bool:
        """The same words with the same numbers, bit for bit, so that NaN equals itself."""
        return self.words == other.words and np.array_equal(
            self.matrix.view(np.uint32), other.matrix.view(np.uint32)
        )

    def respelt(self, options: TextOptions | None) -> "WordVectors":
        """The same vectors with other text options, and no memory of the corpus's rare words."""
        result = copy.copy(self)
        result.options, result.rare_words = options, {}
        return result

    def with_matrix(self, matrix: Floats) -> "WordVectors":
        """The same words with other vectors, and so with no subwords."""
        result = WordVectors(
            self.words,
            matrix,
            self.counts,
            options=self.options,
            rare_words=self.rare_words,
            metadata=self.metadata,
        )
        result.index, result.folded_index = self.index, self.folded_index
        return result

    def prepare(self) -> None:
        """Build the indexes now, so that the first query is as quick as the rest."""
        _ = self.index, self.folded_index, self._scaling, self.subwords and self.subwords.compose("a")

    def find(self, word: str) -> int | None:
        """The row of a typed word: “Paris” finds “paris”, and “new york” finds “new_york”."""
        for form in spellings_of(word, self.options):
            if form in self.index:
                return self.index[form]
        if self.folded_index is self.index:
            return None
        return next(
            (self.folded_index[form] for form in spellings_of(word, None) if form in self.folded_index), None
        )

    def resolve(self, word: str) -> str:
        """The word as the model spells it. Raises `UnknownWord` if no vector can be had for it."""
        self[word]
        position = self.find(word)
        return self._spelt(word) if position is None else self.words[position]

    def example_word(self) -> str:
        """A frequent word with some meaning in it, to show first."""
        dull = {*english_stop_words(), "said", "first"}
        rows = np.flatnonzero(self.usable[:2000])
        words = [self.words[row] for row in rows] or self.words
        return next(
            (word for word in words if len(word) > 3 and word.isalpha() and word.lower() not in dull),
            words[0],
        )

    def starting_with(self, prefix: str, k: int) -> list[str]:
        """The commonest words that begin with a lower-case prefix, an exact match first."""
        rows = heapq.nsmallest(k, (row for form, row in self.folded_index.items() if form.startswith(prefix)))
        exact = [self.folded_index[prefix]] if prefix in self.folded_index else []
        return [self.words[row] for row in dict.fromkeys(exact + rows)][:k]

    def rows_of(self, words: Sequence[str]) -> Ints:
        """The rows of those of the typed words that are in the vocabulary."""
        return np.array([row for word in words if (row := self.find(word)) is not None], np.int64)

    def has_direction(self, word: str) -> bool:
        """Whether the word has a usable vector, its own or a composed one."""
        if (row := self.find(word)) is not None:
            return bool(self.usable[row])
        return self.subwords is not None and self.subwords.compose(self._spelt(word)) is not None

    def is_composed(self, word: str) -> bool:
        """Whether the word's vector is put together from character n-grams alone."""
        return self.resolve(word) not in self.index

    def unknown(self, word: str) -> UnknownWord:
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        typed, folded = lower(mend(word)).strip(), self.folded_index
        close = process.extract(
            typed, folded.keys(), scorer=OSA.distance, score_cutoff=1 if len(typed) < 5 else 2, limit=200
        )
        rows = [row for _, row in sorted((distance, folded[form]) for form, distance, _ in close)][:5]
        if len(typed) > 2 and len(rows) < 5:
            containing = sorted((len(form), row) for form, row in folded.items() if typed in form)
            rows += [row for _, row in containing if row not in rows][: 5 - len(rows)]
        suggestions = [self.words[row] for row in rows]
        forms = list(spellings_of(word, self.options))
        if count := next((self.rare_words[form] for form in forms if form in self.rare_words), 0):
            times = "once" if count == 1 else f"{count} times"
            reason = (
                f"is in the corpus only {times}, too rare for a vector. Lower the minimum count to include it"
            )
            return UnknownWord(word, suggestions, reason)
        if self.options and typed in map(lower, self.options.stop_words):
            return UnknownWord(word, [], "was left out as a stop word")
        return UnknownWord(word, suggestions)

    def unit(self, word: str) -> Floats:
        vector = unit_rows(self[word][None])[0]
        if not vector.any():
            raise UserError(f"The vector of {quoted(word)} is zero or not finite, so it has no direction.")
        return vector

    def cosines(self, directions: Floats, rows: slice = slice(None)) -> Floats:
        """The cosine of each unit vector with each word in `rows`; −∞ for words that are not usable."""
        scales, unusable = self._scaling
        with np.errstate(all="ignore"):
            scores = directions @ self.matrix[rows].T
            scores *= scales[rows]
        if len(unusable):
            scores[..., ~self.usable[rows]] = -np.inf
        return scores

    def word_cosines(self, positions: Ints, rows: slice = slice(None)) -> Floats:
        return self.cosines(unit_rows(self.matrix[positions]), rows)

    def similarity(self, first: str, second: str) -> float:
        return float(np.clip(self.unit(first) @ self.unit(second), -1, 1))

    def neighbours(self, word: str, k: int = 10, *, hide_variants: bool = False) -> list[Neighbour]:
        """The nearest words by cosine. `hide_variants` skips mere respellings and inflections."""
        word = self.resolve(word)
        scores = self.cosines(self.unit(word))
        if word in self.index:
            scores[self.index[word]] = -np.inf
        if not hide_variants:
            return self._ranked(scores, k)
        return [found for found in self._ranked(scores, k + 500) if not _is_variant(word, found.word)][:k]

    def analogy(self, a: str, b: str, c: str, k: int = 10, method: str = "add") -> list[Neighbour]:
        """`a` is to `b` as `c` is to what?"""
        return self.combine([(b, 1), (a, -1), (c, 1)], k, method).words

    def calculate(self, expression: str, k: int = 10, method: str = "add") -> Answer:
        """The answer to an expression such as `king - man + woman`."""
        return self.combine(parse_expression(expression, self.__contains__), k, method)

    def combine(self, weighted: Sequence[tuple[str, float]], k: int = 10, method: str = "add") -> Answer:
        """Rank words against a weighted sum ("add") or product ("multiply") of words."""
        scores, terms = self.scores(weighted, method), self._terms(weighted)
        rows = [self.index[word] for word in terms if word in self.index]
        left_out = [LeftOut(self.words[row], float(scores[row]), 1 + _above(scores, row)) for row in rows]
        scores[rows] = -np.inf
        return Answer(terms, self._ranked(scores, k), sorted(left_out, key=lambda entry: entry.rank))

    def scores(self, weighted: Sequence[tuple[str, float]], method: str = "add") -> Floats:
        require_one_of("The method", method, ANALOGY_METHODS)
        direction = self.direction(weighted)
        return self.cosines(direction) if method == "add" else self._products(self._terms(weighted))

    def direction(self, weighted: Sequence[tuple[str, float]]) -> Floats:
        """The weighted sum of the words' unit vectors, scaled to length one."""
        terms = self._terms(weighted)
        weights = np.array(list(terms.values()))
        total = weights @ np.array([self.unit(word) for word in terms])
        if np.linalg.norm(total) <= 1e-6 * np.abs(weights).max():
            raise UserError("The words cancel out, so nothing is left to look for.")
        return unit_rows(total[None])[0]

    def _terms(self, weighted: Sequence[tuple[str, float]]) -> dict[str, float]:
        terms = Counter[str]()
        for word, weight in weighted:
            terms[self.resolve(word)] += weight  # type: ignore[assignment]
        return dict(terms)

    def _products(self, terms: dict[str, float]) -> Floats:
        above, below = np.ones(len(self)), np.ones(len(self))
        for word, weight in terms.items():
            side = above if weight > 0 else below
            side *= np.clip((1 + self.cosines(self.unit(word))) / 2, 0, 1) ** abs(weight)
        return np.where(self.usable, above / (below + COSMUL_EPSILON), -np.inf)

    def _ranked(self, scores: Floats, k: int) -> list[Neighbour]:
        if k < 1:
            raise UserError(f"Ask for at least one word, not {k}.")
        return [Neighbour(self.words[row], float(scores[row])) for row in largest(scores, k)]

    def _spelt(self, word: str) -> str:
        word = "_".join(mend(word).split())
        return lower(word) if self.options and not self.options.keep_case else word


class OneHotVectors(WordVectors):
    """Each word is its own axis, so every pair of words has cosine zero."""

    def __init__(
        self,
        words: Sequence[str],
        counts: Ints | None = None,
        *,
        options: TextOptions | None = None,
        rare_words: Mapping[str, int] | None = None,
    ) -> None:
        # Every row is a window on one line of zeros with a 1 in its middle: the identity, in linear memory.
        line = np.zeros(2 * len(words) - 1, np.float32)
        line[len(words) - 1] = 1
        identity = np.lib.stride_tricks.sliding_window_view(line, len(words))[::-1]
        super().__init__(words, identity, counts, options=options, rare_words=rare_words)
        self.lengths = frozen(np.ones(len(words)))

    def equals(self, other: WordVectors) -> bool:
        return isinstance(other, OneHotVectors) and self.words == other.words

    def cosines(self, directions: Floats, rows: slice = slice(None)) -> Floats:
        return directions[..., rows].copy()

    def word_cosines(self, positions: Ints, rows: slice = slice(None)) -> Floats:
        return (positions[:, None] == np.arange(len(self))[rows]).astype(np.float32)


def _above(scores: Floats, row: int) -> int:
    return int(np.count_nonzero(scores > scores[row]))


def _is_variant(word: str, other: str) -> bool:
    from rapidfuzz.distance import OSA, Prefix

    shorter, longer = sorted((lower(word), lower(other)), key=len)
    return (
        (len(shorter) >= 4 and shorter in longer)
        or Prefix.similarity(shorter, longer) >= max(3, 0.7 * len(shorter), len(longer) - 5)
        or OSA.distance(shorter, longer) <= (len(shorter) + 1) // 4
    )
