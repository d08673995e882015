"""Which group of documents, such as a party or a decade, each word is most typical of."""

from typing import NamedTuple

import numpy as np
import polars as pl

from embedding_explorer.core.arrays import Ints, weighted_blocks
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.text.metadata import date_columns, groups

_MOST_GROUPS = 60
_CLEAR_EXCESS = 2.0  # in standard deviations


class Grouping(NamedTuple):
    column: str
    period: str | None

    @property
    def title(self) -> str:
        return f"{self.column} by {self.period}" if self.period else self.column


def groupings(corpus: Corpus) -> list[Grouping]:
    """The ways to split the documents into a handful of groups."""
    dated = date_columns(corpus.metadata)
    ways = [
        Grouping(column, period)
        for column in corpus.metadata.columns
        for period in (("decade", "year") if column in dated else (None,))
    ]
    kept = corpus.metadata.filter(pl.Series(corpus.kept_documents))
    sample = kept.gather_every(max(1, len(kept) // 5000))
    return [way for way in ways if 2 <= groups(sample, *way).drop_nulls().n_unique() <= _MOST_GROUPS]


def document_groups(corpus: Corpus, grouping: Grouping) -> tuple[list[str], Ints]:
    """The groups' names, and each document's group, or −1."""
    values = groups(corpus.metadata, *grouping)
    commonest = values.drop_nulls().alias("name").value_counts().sort(["count", "name"], descending=True)
    names = sorted(commonest["name"].head(_MOST_GROUPS))
    numbers = {name: at for at, name in enumerate(names)}
    return names, values.replace_strict(numbers, default=-1, return_dtype=pl.Int64).to_numpy()


def typical_groups(corpus: Corpus, grouping: Grouping, size: int) -> tuple[list[str], Ints]:
    """The groups' names, and for each of the first `size` words the group that overuses it most, or −1."""
    names, of_document = document_groups(corpus, grouping)
    of_passage = of_document[corpus.passage_documents] % (len(names) + 1)
    lengths = np.diff(corpus.passage_starts)
    table = np.zeros((len(names) + 1) * (size + 1), np.int64)
    for block in weighted_blocks(lengths, 1 << 22):
        words = np.minimum(
            corpus.tokens[corpus.passage_starts[block.start] : corpus.passage_starts[block.stop]], size
        )
        table += np.bincount(
            np.repeat(of_passage[block], lengths[block]) * (size + 1) + words, minlength=len(table)
        )
    counts = table.reshape(-1, size + 1)[:-1, :-1]
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / max(1, counts.sum())
    excess = (counts - expected) / np.sqrt(expected + 1)
    return names, np.where(excess.max(axis=0) >= _CLEAR_EXCESS, excess.argmax(axis=0), -1)
