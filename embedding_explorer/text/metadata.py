"""Working with documents' metadata: filtering, grouping, and joining a spreadsheet of it."""

import operator
import re
import unicodedata
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import polars as pl

from embedding_explorer.core.arrays import Bools
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.sources import COMPRESSORS, plain_suffix
from embedding_explorer.core.wording import counted, listed, quoted, unused_name
from embedding_explorer.text.dates import parse_dates, parse_year
from embedding_explorer.text.documents import Finding
from embedding_explorer.text.options import RowFilter


def find_column(columns: list[str], name: str) -> str:
    """The column called `name`, give or take capitals and spaces."""
    for column in sorted(columns, key=lambda column: column != name):
        if column.strip().casefold() == name.strip().casefold():
            return column
    raise UserError(f"There is no column {quoted(name)}. The columns are {listed(columns, 20)}.")


def holds_dates(column: pl.Series) -> bool:
    sample = column.drop_nulls().filter(column.drop_nulls() != "").unique(maintain_order=True).head(50)
    # Day counts and Unix times look like postcodes and ids, so only the column's name can vouch for them.
    vouched = re.search(r"(?i)dat|time|day|year|created|published", column.name)
    years = [
        parse_year(value) if vouched or not re.fullmatch(r"\d{5}|\d{9,}", value) else None for value in sample
    ]
    return bool(years) and sum(year is not None and year <= 2200 for year in years) >= 0.8 * len(years)


def date_columns(metadata: pl.DataFrame) -> list[str]:
    return [column.name for column in metadata if column.name != "file" and holds_dates(column)]


def groups(metadata: pl.DataFrame, column: str, period: str | None = None) -> pl.Series:
    """Each document's group: its value in `column`, or that date's "year" or "decade"."""
    values = metadata[find_column(metadata.columns, column)].str.strip_chars().replace("", None)
    if period is None:
        return values
    if period not in ("year", "decade"):
        raise UserError(f"Dates group by year or decade, not {quoted(period)}.")
    years = {value: year for value in values.drop_nulls().unique() if (year := parse_year(value))}
    names = {value: str(year) if period == "year" else f"{year // 10}0s" for value, year in years.items()}
    return values.replace_strict(names, default=None, return_dtype=pl.String)


def passing(metadata: pl.DataFrame, row_filter: RowFilter, date_order: str) -> Bools:
    values = groups(metadata, row_filter.column)
    wanted = row_filter.value.strip()
    folded = values.fill_null("").str.to_lowercase()
    if row_filter.comparison == "~":
        return folded.str.contains(wanted.lower(), literal=True).to_numpy()
    if row_filter.comparison in ("=", "!="):
        same = (folded == wanted.lower()).to_numpy()
        if (number := _number(wanted)) is not None:
            same = same | (values.cast(pl.Float64, strict=False) == number).fill_null(False).to_numpy()
        return same if row_filter.comparison == "=" else ~same

    key: Callable[[str], Any] = _number
    if holds_dates(values):
        key = parse_year if wanted.isdigit() else parse_dates([*values, wanted], date_order).get
    if (bound := key(wanted)) is None:
        raise UserError(
            f"To compare {quoted(values.name)} with {quoted(wanted)}, both must be numbers or dates."
        )
    compare = operator.ge if row_filter.comparison == ">=" else operator.le
    keys = {value: key(value) for value in values.drop_nulls().unique()}
    return np.array([keys.get(value) is not None and compare(keys[value], bound) for value in values], bool)


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def join_metadata(
    metadata: pl.DataFrame, table: pl.DataFrame, name: str
) -> tuple[pl.DataFrame, list[Finding]]:
    """Add the columns of `table`, whose rows name files, with or without folder and ending."""
    paths = [
        f"{folder}/{file}" if folder else file
        for folder, file in metadata.select("folder", "file").iter_rows()
    ]
    forms = {path: _name_forms(path) for path in paths}
    known = {form for names in forms.values() for form in names}
    keys = max(
        ([_name_key(value or "") for value in column] for column in table),
        key=lambda column: len(known.intersection(column)),
        default=[],
    )
    if known.isdisjoint(keys):
        raise UserError(
            f"No column of {name} holds the corpus's file names, such as {listed(list(forms), 2)}."
        )
    row_of = {key: row for row, key in reversed(list(enumerate(keys)))}
    rows = {
        path: next((row_of[form] for form in names if form in row_of), None) for path, names in forms.items()
    }

    findings = []
    used = set(rows.values())
    if unmatched := [keys[row] or f"row {row + 1}" for row in range(len(table)) if row not in used]:
        message = f"{counted(len(unmatched), 'row')} of {name} matched no file, or repeated an earlier row."
        findings.append(Finding("warning", message, tuple(unmatched)))
    if bare := [path for path, row in rows.items() if row is None]:
        findings.append(
            Finding("warning", f"{counted(len(bare), 'file')} had no row in {name}.", tuple(bare))
        )
    added = table.select(pl.all().gather(pl.Series([rows[path] for path in paths], dtype=pl.Int64)))
    return beside(metadata, added), findings


def beside(metadata: pl.DataFrame, more: pl.DataFrame) -> pl.DataFrame:
    """Both sets of columns. A clashing name gets a number."""
    for column in more:
        metadata = metadata.with_columns(column.alias(unused_name(column.name, metadata.columns)))
    return metadata


def _name_key(name: str) -> str:
    # macOS stores accents in file names decomposed.
    return unicodedata.normalize("NFC", name).strip().replace("\\", "/").removeprefix("./").casefold()


def _name_forms(path: str) -> list[str]:
    """The ways that a spreadsheet may name this file, the most exact first."""
    file = PurePosixPath(_name_key(path) or "?")
    unpacked = file.with_suffix("") if file.suffix in COMPRESSORS else file
    bare = unpacked.with_suffix("") if plain_suffix(file.name) else unpacked
    return ["/".join(form.parts[skip:]) for skip in range(len(file.parts)) for form in (file, unpacked, bare)]
