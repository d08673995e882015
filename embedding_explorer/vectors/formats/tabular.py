"""Vectors in a table, and vectors whose words are in a file of their own."""

import re
from pathlib import Path

import numpy as np
import polars as pl

from embedding_explorer.core.errors import UserError
from embedding_explorer.core.sources import Source
from embedding_explorer.core.wording import listed, quoted
from embedding_explorer.vectors.formats.rows import ReadRows

_WORD_NAMES = ("word", "words", "token", "term", "label", "key", "name", "text")
_COUNT_NAMES = ("count", "counts", "frequency", "freq")
_NOT_DIMENSIONS = (*_COUNT_NAMES, "id", "index", "rank", "__index_level_0__")


def table_rows(table: pl.DataFrame, name: str) -> ReadRows:
    """One column of words, and either one column of lists or many of numbers. Others become metadata."""
    table = table.with_columns(_as_lists(column) for column in table if _holds_written_lists(column))
    numbers = {column.name: parsed for column in table if (parsed := _as_numbers(column)) is not None}
    texts = [column.name for column in table if column.name not in numbers and not column.dtype.is_nested()]
    named = [column for column in table.columns if column.lower() in _WORD_NAMES]
    word_column = next(iter(named + texts), None)
    lists = [column for column in table if column.dtype.is_nested() and column.dtype != pl.Struct]
    dimensions = [
        values
        for column, values in numbers.items()
        if column != word_column
        and column.lower() not in _NOT_DIMENSIONS
        and not (values.name == table.columns[0] and len(table) > 2 and (values.diff()[1:] == 1).all())
    ]
    # Whole numbers beside fractions are labels, such as a cluster's number. Two rows are too few to tell.
    labels = [values.name for values in dimensions if len(values) > 4 and (values == values.round()).all()]
    if len(labels) < len(dimensions) / 2:
        texts, dimensions = texts + labels, [values for values in dimensions if values.name not in labels]
    if word_column is None or not (lists or dimensions):
        raise UserError(
            f"{name} needs a column of words and columns of numbers. It has {listed(table.columns)}."
        )
    try:
        if lists:
            width = len(lists[0][0])
            matrix = lists[0].cast(pl.Array(pl.Float32, width)).to_numpy().reshape(len(table), width)
        else:
            matrix = pl.DataFrame(
                [_checked(table[values.name], values, name) for values in dimensions]
            ).to_numpy()
    except (pl.exceptions.PolarsError, TypeError, IndexError) as error:
        raise UserError(f"The vectors in {name} are not all lists of numbers of one length.") from error

    # pandas names its columns 0, 1, 2…, which looks like a row of data.
    numbered = matrix.shape[1] > 1 and matrix[0, 0] in (0, 1) and (np.diff(matrix[0]) == 1).all()
    if numbered and not named and str(table[word_column][0]).lower() in ("", *_WORD_NAMES):
        table, matrix = table[1:], matrix[1:]
    text = {column: table[column].cast(pl.String).fill_null("").to_list() for column in {word_column, *texts}}
    rows = ReadRows(metadata={column: text[column] for column in texts if column != word_column})
    counts = next((values for column, values in numbers.items() if column.lower() in _COUNT_NAMES), None)
    if counts is not None:
        rows.counts = (
            counts.tail(len(table)).fill_null(0).cast(pl.Int64, strict=False).fill_null(0).to_numpy()
        )
    rows.add(text[word_column], matrix)
    return rows


def _holds_written_lists(column: pl.Series) -> bool:
    return column.dtype == pl.String and bool(column.str.contains(r"^\s*\[\s*-?\d[^\]]*\]\s*$").all())


def _as_lists(column: pl.Series) -> pl.Series:
    """pandas writes a vector into a CSV cell as “[0.1, 0.2]” or “[0.1 0.2]”."""
    return column.str.extract_all(r"[^\s,\[\]]+")


def _as_numbers(column: pl.Series) -> pl.Series | None:
    if column.dtype != pl.String:
        return column if column.dtype.is_numeric() else None
    parsed = column.str.strip_chars().str.replace_many([",", "−"], [".", "-"]).cast(pl.Float64, strict=False)
    return parsed if parsed.null_count() < len(column) / 2 else None


def _checked(cells: pl.Series, values: pl.Series, name: str) -> pl.Series:
    if cells.dtype == pl.String and values.null_count():
        row = int(values.is_null().arg_true()[0])
        raise UserError(
            f"{name}, row {row + 1:,}, column {quoted(cells.name)}: {quoted(cells[row])} is not a number."
        )
    return values.cast(pl.Float32)


def find_labels(path: Path) -> Path:
    """The file beside `path` that lists its words."""
    stem = re.sub(r"(?i)(\.(tsv|npy|txt|gz|bz2|xz))+$", "", path.name)
    kinds = ["metadata", "meta", "labels", "vocab", "words"][:: -1 if ".npy" in path.name.lower() else 1]
    stems = [f"{stem}{mark}{kind}" for kind in kinds for mark in "_."]
    for kind in kinds:
        stems.append(
            re.sub(r"(?i)(vectors?|vecs?|tensors?|embeddings?)(?!.*(vec|tensor|embedding))", kind, stem)
        )
    stems += [stem, *kinds]
    endings = [
        f"{kind}{packing}" for kind in (".tsv", ".txt", ".vocab") for packing in ("", ".gz", ".bz2", ".xz")
    ]
    candidates = (path.with_name(each + ending) for each in stems for ending in endings)
    found = next((each for each in candidates if each != path and each.is_file()), None)
    if found is None:
        raise UserError(
            f"{path.name} holds numbers but no words. Put them beside it, one a line, as {stem}_metadata.tsv."
        )
    return found


def label_rows(rows: ReadRows, labels: Source, name: str, limit: int | None) -> None:
    """Give the rows their words. As in the Projector, there is a header only if there are several columns."""
    lines, count = labels.read_text().removesuffix("\n").split("\n"), len(rows.words)
    whole = limit is None or count < limit
    if "\t" in lines[0]:
        header, *cells = (line.split("\t") for line in lines if line.strip())
        columns = {
            title: [row[at] if at < len(row) else "" for row in cells] for at, title in enumerate(header)
        }
        lines = columns.pop(next((title for title in columns if title.lower() in _WORD_NAMES), header[0]))
        rows.metadata = columns
    elif len(lines) != count:
        lines = [line for line in lines if line.strip(" ")]
        if whole and len(lines) == count + 1 and lines[0].lower() in _WORD_NAMES:
            lines = lines[1:]
    if len(lines) < count if not whole else len(lines) != count:
        raise UserError(f"{name} has {count:,} vectors, but {labels.name} has {len(lines):,} words.")
    rows.words = lines[:count]
