"""Tables of text: CSV and its relatives, workbooks and Parquet. Every cell is read as text."""

import contextlib
import csv
import io
import itertools
import re
import statistics
from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

import polars as pl

from embedding_explorer.core import limits
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.sources import Source, open_zip
from embedding_explorer.core.wording import counted, listed, quoted, unused_name
from embedding_explorer.text.documents import text_column
from embedding_explorer.text.metadata import find_column


class Note(Protocol):
    """Tells the user what a reader did. `lost` means that some of their text could not be read."""

    def __call__(self, message: str, /, *, lost: bool = False) -> None: ...


class Notes(list[tuple[str, bool]]):
    """A `Note` that only collects."""

    def __call__(self, message: str, /, *, lost: bool = False) -> None:
        self.append((message, lost))


_DELIMITERS = ",;\t|"
_SAMPLE_ROWS = 200
_TEXT_NAMES = re.compile(r"(?i)\b(text|body|content|review|sentence|message|comment|abstract|tweet)s?\b")
_NUMBER = re.compile(r"[-+]?[\d.,/: -]*\d")


def read_delimited(source: Source, encoding: str, note: Note) -> pl.DataFrame:
    csv.field_size_limit(limits.LINE_CHARACTERS)
    with source.open_text(encoding) as stream:
        sample = stream.read(1 << 16)
    declared = re.match(r'"?sep=(.)"?\n', sample)
    delimiter = declared[1] if declared else _guess_delimiter(sample, source.suffix)

    def parse(**dialect: int) -> pl.DataFrame:
        with source.open_text(encoding) as stream:
            lines = itertools.islice(stream, 1 if declared else 0, None)
            return _table(_rows(lines, delimiter, dialect), delimiter, note)

    try:
        return parse(strict=True)
    except csv.Error as error:
        # In tab-separated files, quotation marks are usually just part of the text.
        if delimiter == "\t":
            return parse(quoting=csv.QUOTE_NONE)
        raise UserError(
            f"{source.name}, {error}: a quotation mark opens a cell and does not close it properly. "
            'Inside a quoted cell, each " must be doubled.'
        ) from None


def _rows(lines: Iterable[str], delimiter: str, dialect: dict) -> Iterator[list[str]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, **dialect)
    last_good = 0
    try:
        for row in reader:
            last_good = reader.line_num
            yield row
    except csv.Error:
        raise csv.Error(f"line {last_good + 1:,}") from None


def _guess_delimiter(sample: str, suffix: str) -> str:
    """The delimiter that gives the most rows the same number of cells, header included."""

    def regularity(delimiter: str) -> tuple[float, int]:
        rows = csv.reader(io.StringIO(sample), delimiter=delimiter, skipinitialspace=True)
        widths = [len(row) for row in itertools.islice(rows, _SAMPLE_ROWS) if any(row)]
        usual = statistics.mode(reversed(widths or [1]))
        share = widths.count(usual) / max(1, len(widths))
        return (round(share, 1) if usual > 1 and share > 0.5 else 0), usual

    usual = "\t" if suffix in (".tsv", ".tab") else ","
    best = max(usual + _DELIMITERS, key=regularity)
    return best if regularity(best)[0] else usual


def read_workbook(source: Source, wanted: Sequence[str], note: Note) -> pl.DataFrame:
    """The sheet with the wanted columns or the most text, and any others with the same header."""
    import fastexcel

    if source.read(2) == b"PK":
        with contextlib.ExitStack() as closing:
            open_zip(source, closing)
    sheets, notes = {}, {}
    try:
        book = fastexcel.read_excel(source.read())
        for name in book.sheet_names:
            cells = book.load_sheet(name, header_row=None, dtypes="string").to_polars().fill_null("")
            notes[name] = Notes()
            sheets[name] = _table(map(list, cells.iter_rows()), " ", notes[name])
    except fastexcel.FastExcelError as error:
        raise UserError(
            f"{source.name} is damaged or locked with a password, or is not a workbook."
        ) from error

    def merit(name: str) -> tuple[bool, int]:
        columns = {column.casefold() for column in sheets[name].columns}
        size = sum(int(column.str.len_bytes().sum()) for column in sheets[name])
        return all(column.casefold() in columns for column in wanted), size

    best = max(sheets, key=merit)
    alike = [name for name, sheet in sheets.items() if sheet.columns == sheets[best].columns]
    for message, lost in itertools.chain.from_iterable(notes[name] for name in alike):
        note(message, lost=lost)
    if others := [name for name, sheet in sheets.items() if name not in alike and len(sheet)]:
        lost_text = sum(merit(name)[1] for name in others) > 0.05 * merit(best)[1]
        note(
            f"read the sheet {quoted(best)}, and left out {listed(others)}, whose columns differ",
            lost=lost_text,
        )
    if len(alike) == 1 or sheets[best].is_empty():
        return sheets[best]
    label = unused_name("sheet", sheets[best].columns)
    return pl.concat(sheets[name].with_columns(pl.lit(name).alias(label)) for name in alike)


def read_parquet(source: Source) -> pl.DataFrame:
    try:
        return pl.read_parquet(source.read())
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise UserError(f"{source.name} is damaged, or is not a Parquet file.") from error


def as_text(table: pl.DataFrame, note: Note) -> pl.DataFrame:
    columns = []
    for column in table:
        if column.dtype == pl.List(pl.String):
            columns.append(column.list.join(" "))
        elif column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Object, pl.Duration):
            note(f"left out the column {quoted(column.name)}, which is not text, numbers or dates")
        else:
            columns.append(column.cast(pl.String))
    return pl.DataFrame(columns)


def _table(rows: Iterable[list[str]], delimiter: str, note: Note) -> pl.DataFrame:
    rows = iter(rows)
    sample = list(itertools.islice(rows, _SAMPLE_ROWS))
    if not any(map(_filled, sample)):
        return pl.DataFrame()
    top = _first_table_row(sample)
    if skipped := sum(1 for row in sample[:top] if _filled(row)):
        note(f"left out {counted(skipped, 'row')} above the header")
    width = len(sample[top])
    if _is_header(sample[top], [row for row in sample[top + 1 :] if _filled(row)]):
        header, top = sample[top], top + 1
    else:
        header = [""] * width
        note("found no header row, so the columns are numbered")
    names: list[str] = []
    for number, name in enumerate(header, 1):
        names.append(unused_name(" ".join(name.split()) or f"column {number}", names))

    # Cells past the header's width come from unquoted delimiters, most likely in the wordiest column.
    wordiest = max(range(width), key=lambda at: sum(len(row[at]) for row in sample[top:] if at < len(row)))
    body, frames, overflowing = filter(_filled, itertools.chain(sample[top:], rows)), [], 0
    while batch := list(itertools.islice(body, 10_000)):
        for row in batch:
            while len(row) > width and not row[-1].strip():
                row.pop()
            if (extra := len(row) - width) > 0:
                overflowing += 1
                cells = slice(wordiest, wordiest + extra + 1)
                row[cells] = [f"{delimiter} ".join(row[cells])]
            row += [""] * -extra
        frames.append(
            pl.DataFrame([text_column(name, [row[at] for row in batch]) for at, name in enumerate(names)])
        )
    if overflowing and width > 1:
        note(f"kept the extra cells of {counted(overflowing, 'row')} in {quoted(names[wordiest])}")
    table = pl.concat(frames) if frames else pl.DataFrame(schema=dict.fromkeys(names, pl.String))
    unnamed = (name for name, given in zip(names, header, strict=True) if not given.strip())
    return table.drop(name for name in unnamed if (table[name].str.strip_chars() == "").all())


def _filled(row: list[str]) -> int:
    return sum(1 for cell in row if cell and not cell.isspace())


def _first_table_row(rows: list[list[str]]) -> int:
    """Skip titles and notes: rows much emptier than the table's, or set apart by a blank row."""
    counts = [_filled(row) for row in rows]
    first = next(at for at, count in enumerate(counts) if count)
    usual = statistics.mode(count for count in reversed(counts) if count)
    below = [count for count in counts[first + 1 :] if count]
    # A lone name above rows of prose heads a single column, whatever commas the prose has.
    if len(rows[first]) == 1 and _is_name(rows[first][0]) and counts[first + 1 : first + 2] != [0]:
        second = rows[first + 1] if below else []
        if usual == 1 or (len(set(below)) > 1 and not all(map(_is_name, second))):
            return first
    for at in range(first, min(first + 20, len(rows))):
        cells = [cell.strip() for cell in rows[at] if cell.strip()]
        # A title that is followed by a blank row and then a row of names is not itself the header.
        gap = next((below for below in range(at, min(at + 8, len(rows))) if not counts[below]), None)
        resumes = next((below for below in range(gap or len(rows), len(rows)) if counts[below]), None)
        set_apart = (
            resumes is not None
            and len(cells) <= min(2, counts[resumes])
            and counts[resumes] >= usual
            and all(_is_name(cell) for cell in rows[resumes])
            and not all(_is_name(cell) for row in rows[resumes + 1 : resumes + 4] for cell in row)
        )
        remark = bool(cells) and cells[0].startswith("# ")
        if len(cells) >= max(min(usual, 2), 0.6 * usual) and not set_apart and not remark:
            return at
    return first


def _is_name(cell: str) -> bool:
    cell = cell.strip()
    return (
        len(cell.split()) <= 3
        and len(cell) <= 30
        and not _NUMBER.fullmatch(cell)
        and cell[-1:] not in (*".!?",)
    )


def _is_header(first: list[str], rest: list[list[str]]) -> bool:
    """A header holds no value that recurs in its own column, and is not as wordy as the rows."""
    if all(_is_name(cell) for cell in first) or not rest:
        return True
    alike = 0
    for at, cell in enumerate(first):
        below = [row[at] for row in rest if at < len(row) and row[at].strip()]
        if not cell.strip() or not below:
            continue
        numbers = sum(bool(_NUMBER.fullmatch(value.strip())) for value in below) > 0.8 * len(below)
        if numbers and not _NUMBER.fullmatch(cell.strip()):
            return True
        alike += numbers or cell in below or (not _is_name(cell) and not cell.strip().endswith("?"))
    return alike <= len(first) / 2 and not (len(first) == 2 and alike)


def choose_text_columns(table: pl.DataFrame, wanted: Sequence[str]) -> list[str]:
    """The columns asked for, or else the one with the most words, preferring a telling name."""
    if wanted:
        return list(dict.fromkeys(find_column(table.columns, name) for name in wanted))
    sample = table.gather_every(max(1, len(table) // 500))

    def wordiness(name: str) -> float:
        values = sample[name].drop_nulls().unique().str.head(5000)
        values = values.filter(~values.str.contains(r"^\s*(?:https?://|[\da-fA-F-]{16,})\S*\s*$"))
        letters = int((values.str.count_matches(r"\p{L}") + 3 * values.str.count_matches(r"\p{L} ")).sum())
        return letters * (3 if _TEXT_NAMES.search(name.replace("_", " ")) else 1)

    best = max(table.columns, key=wordiness)
    if not wordiness(best):
        raise UserError(f"None of its columns holds words. They are {listed(table.columns)}.")
    return [best]


def parquet_holds_vectors(source: Source) -> bool:
    try:
        with source.open_stored() as stream:
            kinds = list(pl.read_parquet_schema(stream).values())
    except pl.exceptions.PolarsError:
        return False
    lists = [
        kind
        for kind in kinds
        if isinstance(kind, pl.List | pl.Array) and kind.inner in (pl.Float32, pl.Float64)
    ]
    return kinds.count(pl.String()) <= 2 and (bool(lists) or sum(kind.is_float() for kind in kinds) >= 8)
