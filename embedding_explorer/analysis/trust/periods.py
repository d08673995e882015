"""A corpus in several periods or groups, each with an ensemble, for following a measure across them."""

from collections.abc import Sequence
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np
import polars as pl

from embedding_explorer.analysis.axes import Pair
from embedding_explorer.analysis.intervals import Interval
from embedding_explorer.analysis.trust.comparison import alike_settings
from embedding_explorer.analysis.trust.stability import Ensemble, check_stability
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.wording import quoted
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.text.metadata import find_column, groups, holds_dates
from embedding_explorer.text.options import RowFilter
from embedding_explorer.training.algorithm import Algorithm

RUNS = 10
_MOST_GROUPS = 100


class Division(NamedTuple):
    """A column that divides the documents: into groups, or by year."""

    column: str
    values: tuple[str, ...] = ()  # the largest groups first
    middle_year: int | None = None


class Periods(NamedTuple):
    source: str
    ordered: bool  # they are spans of years, and not groups
    names: tuple[str, ...]
    ensembles: tuple[Ensemble, ...]

    def similarity(self, first: str, second: str) -> list[Interval | None]:
        """None for a period in which a word is too rare."""
        return [each.interval(lambda run: run.similarity(first, second)) for each in self.ensembles]

    def on_axis(self, word: str, pairs: Sequence[Pair]) -> list[Interval | None]:
        return [each.on_axis([word], pairs)[0] for each in self.ensembles]


def _sizes(corpus: Corpus, column: str) -> tuple[pl.DataFrame, bool]:
    """Each value with its number of tokens, in order, and whether the values are years."""
    dated = column != "file" and holds_dates(corpus.metadata[column])
    values = (
        groups(corpus.metadata, column, "year").cast(pl.Int64) if dated else groups(corpus.metadata, column)
    )
    table = (
        pl.DataFrame({"value": values, "size": np.diff(corpus.document_starts)})
        .drop_nulls()
        .filter(pl.col("size") > 0)
    )
    return table.group_by("value").sum().sort("value"), dated


def divisions(corpus: Corpus) -> list[Division]:
    """Dates first, and then the columns with the fewest groups."""
    found = []
    for column in corpus.metadata.columns:
        table, dated = _sizes(corpus, column)
        if dated and len(table) > 1:
            so_far = table["size"].cum_sum().to_numpy()
            middle = np.searchsorted(so_far, so_far[-1] / 2)
            found.append(Division(column, middle_year=table["value"][max(1, int(middle))]))
        elif 2 <= len(table) <= _MOST_GROUPS:
            found.append(
                Division(column, tuple(table.sort("size", descending=True, maintain_order=True)["value"]))
            )
    return sorted(found, key=lambda each: len(each.values))


def slices(corpus: Corpus, column: str, count: int) -> dict[str, tuple[RowFilter, ...]]:
    """Runs of years with about as much text in each, or else a column's largest groups.

    Up to `count` of them.
    """
    column = find_column(corpus.metadata.columns, column)
    table, dated = _sizes(corpus, column)
    if len(table) < 2 or count < 2:
        raise UserError(f"The column {quoted(column)} does not divide the documents into two or more parts.")
    if not dated:
        largest = table.sort("size", descending=True, maintain_order=True)["value"].head(count).sort()
        return {value: (RowFilter(column, "=", value),) for value in largest}
    years, sizes = table["value"].to_numpy(), table["size"].to_numpy()
    parts = (np.cumsum(sizes) - sizes / 2) * count // sizes.sum()
    spans = [years[parts == part][[0, -1]].tolist() for part in np.unique(parts)]
    return {
        f"{first}–{last}" if last > first else str(first): (
            RowFilter(column, ">=", str(first)),
            RowFilter(column, "<=", str(last)),
        )
        for first, last in spans
    }


def train_periods(
    corpus: Corpus,
    column: str,
    count: int = 4,
    settings: Algorithm | None = None,
    *,
    runs: int = RUNS,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Periods:
    progress, parts = progress or Progress(), slices(corpus, column, count)
    progress.stage(f"Training {runs} models on each of {len(parts)} parts")
    corpora = [corpus.where(*filters, progress=progress.within()) for filters in parts.values()]
    ensembles = (
        check_stability(
            each,
            settings,
            runs,
            executor=executor,
            progress=progress.within(at / len(parts), (at + 1) / len(parts)),
        )
        for at, (each, settings) in enumerate(zip(corpora, alike_settings(corpora, settings), strict=True))
    )
    return Periods(
        corpus.name, next(iter(parts.values()))[0].comparison == ">=", tuple(parts), tuple(ensembles)
    )
