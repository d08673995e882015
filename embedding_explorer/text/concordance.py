"""Every use of a word or phrase, in the words of the original text."""

import dataclasses
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from embedding_explorer.core.arrays import Bools, Ints
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.settings import require_one_of
from embedding_explorer.core.wording import quoted
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.text.locating import Occurrence, place_uses
from embedding_explorer.text.metadata import groups, passing
from embedding_explorer.text.options import RowFilter
from embedding_explorer.text.spelling import lower, split_text

ORDERS = {
    "text": "In the order of the text",
    "left": "By the words before",
    "right": "By the words after",
    "random": "Shuffled",
}
_REACH = 80  # characters on either side
_FEWEST_TO_FLAG = 5


class Line(NamedTuple):
    document: int
    left: str
    match: str
    right: str


class Frequency(NamedTuple):
    group: str
    uses: int
    per_million: float


@dataclass(frozen=True, eq=False)
class Concordance:
    corpus: Corpus
    words: tuple[str, ...]  # as the corpus spells them
    everywhere: Ints  # the first token of each use, ascending
    positions: Ints  # those on show, in their order

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def documents(self) -> Ints:
        return np.searchsorted(self.corpus.document_starts, self.positions, side="right") - 1

    def at(self, positions: Ints) -> "Concordance":
        return dataclasses.replace(self, positions=positions)

    def where(self, *filters: RowFilter) -> "Concordance":
        kept: Bools = np.ones(len(self.corpus.source), bool)
        for each in filters:
            kept &= passing(self.corpus.metadata, each, self.corpus.options.date_order)
        return self.at(self.positions[kept[self.documents]]) if filters else self

    def ordered(self, order: str) -> "Concordance":
        require_one_of("The order", order, ORDERS)
        if order == "text":
            return self if self.positions is self.everywhere else self.at(np.sort(self.positions))
        if order == "random":
            return self.at(np.random.default_rng(0).permutation(self.positions))
        alphabet = np.append(pl.Series(self.corpus.words).str.to_lowercase().rank("dense").to_numpy(), 0)
        steps = -np.arange(1, 4) if order == "left" else len(self.words) + np.arange(3)
        return self.at(self.positions[np.lexsort(alphabet[self.around(steps)].T[::-1])])

    def around(self, steps: Ints) -> Ints:
        """(use, step): the token that many places from each use, or −1 beyond its passage."""
        starts, tokens = self.corpus.passage_starts, self.corpus.tokens
        passages = np.searchsorted(starts, self.positions, side="right")[:, None]
        places = self.positions[:, None] + steps
        inside = (places >= starts[passages - 1]) & (places < starts[passages])
        return np.where(inside, tokens.take(places, mode="clip"), -1)

    def lines(self, start: int = 0, stop: int | None = None, reach: int = _REACH) -> list[Line]:
        """With up to `reach` characters of the passage on each side."""
        return [
            _line(each, reach)
            for each in place_uses(self.corpus, self.words, self.everywhere, self.positions[start:stop])
        ]

    def per_document(self) -> Ints:
        return np.diff(np.searchsorted(np.sort(self.positions), self.corpus.document_starts))

    def frequencies(self, column: str | None = None, period: str | None = None) -> list[Frequency]:
        """For each value of a column, each "year" or "decade" of it, or else each document."""
        corpus = self.corpus
        names = groups(corpus.metadata, column, period) if column else corpus.document_names
        table = pl.DataFrame(
            {"group": names, "uses": self.per_document(), "size": np.diff(corpus.document_starts)}
        )
        table = table.filter(pl.col("size") > 0).drop_nulls()
        if column:
            table = (
                table.group_by("group")
                .sum()
                .sort(pl.col("group").str.extract(r"^(\d+)").cast(pl.Float64), "group")
            )
        return [Frequency(name, uses, 1e6 * uses / size) for name, uses, size in table.iter_rows()]

    def caution(self) -> str:
        """Says so if most uses are in one document that is a far smaller part of the text."""
        uses = self.at(self.everywhere).per_document()
        document, total = int(uses.argmax()), len(self.everywhere)
        share = uses[document] / max(1, total)
        size = np.diff(self.corpus.document_starts)[document] / len(self.corpus.tokens)
        if total < _FEWEST_TO_FLAG or share <= 0.5 or share - size < 0.5 * (1 - size) or size > 0.9:
            return ""
        return f"{share:.0%} of its uses are in one document, {quoted(self.corpus.document_name(document))}."


def _line(placed: Occurrence, reach: int) -> Line:
    document, text, start, end = placed
    left, right = text[max(0, start - reach) : start], text[end : end + reach]
    if start > reach:
        left = left[left.find(" ", 0, 20) + 1 :]
    if end + reach < len(text) and (space := right.rfind(" ", -20)) > 0:
        right = right[:space]
    return Line(document, left, text[start:end], right)


def concordance(corpus: Corpus, query: str) -> Concordance:
    """The uses of a word, or of several in a row. It is empty if there are none."""
    corpus.require_words()
    spelt = corpus.spelling_of(query)
    words = (
        [spelt]
        if spelt
        else [
            corpus.spelling_of(word) or word for word in split_text(query.replace("_", " "), corpus.options)
        ]
    )
    if not words:
        raise UserError(f"There is no word in {quoted(query)}. Type a word or a phrase.")
    ids = [corpus.index.get(word, -2) for word in words]
    positions = np.flatnonzero(corpus.tokens == ids[0])
    found = Concordance(corpus, tuple(words), positions, positions)
    if len(ids) > 1:
        positions = positions[(found.around(np.arange(1, len(ids))) == ids[1:]).all(axis=1)]
    return Concordance(corpus, tuple(words), positions, positions)


def why_absent(corpus: Corpus, query: str) -> str:
    if lower(query.strip()) in map(lower, corpus.options.stop_words):
        return f"{quoted(query)} was left out of {corpus.name} as a stop word."
    return f"{quoted(query)} does not occur in {corpus.name}."
