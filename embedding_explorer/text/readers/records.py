"""JSON and JSON Lines, as tables."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl

from embedding_explorer.core import limits
from embedding_explorer.core.errors import LimitError, UserError
from embedding_explorer.core.sources import Source
from embedding_explorer.core.wording import counted
from embedding_explorer.text.documents import metadata_frame
from embedding_explorer.text.readers.tables import Note

# Numbers stay as they were written. The hook also lets other threads run during a long parse.
_DECODER = json.JSONDecoder(strict=False, parse_int=str, parse_float=str, object_hook=lambda entry: entry)
_MOST_COLUMNS = 2000


def read_json(source: Source, encoding: str, note: Note) -> pl.DataFrame:
    """Either format under either ending, since people use both endings for both."""
    try:
        with source.open_text(encoding) as stream:
            filled = (line for line in stream if line.strip())
            first, second = next(filled, ""), next(filled, "")
        with source.open_text(encoding) as stream:
            # JSON Lines may start with a line that is cut short, but not with one that opens a list.
            by_line = _parses(first) or (
                second[:1] == "{" and _parses(second) and first.count("[") <= first.count("]")
            )
            return _table(
                _line_records(stream, note)
                if second and by_line
                else _whole_records(stream.read(), source.name)
            )
    except RecursionError:
        raise _too_deep() from None


def _parses(line: str) -> bool:
    try:
        _DECODER.decode(line.strip().removesuffix(","))
    except ValueError:
        return False
    return True


def _line_records(lines: Iterable[str], note: Note) -> Iterator[Any]:
    broken = []
    for number, line in enumerate(lines, 1):
        if line := line.strip().removeprefix("\ufeff").removesuffix(","):
            try:
                yield _DECODER.decode(line)
            except ValueError:
                broken.append(number)
    if broken:
        note(f"left out {counted(len(broken), 'line')} of invalid JSON, from line {broken[0]:,}", lost=True)


def _whole_records(text: str, name: str) -> list[Any]:
    values, position, text = [], 0, text.strip()
    try:
        while position < len(text):  # pretty-printed records may simply follow one another
            value, position = _DECODER.raw_decode(text, position)
            values.append(value)
            while text[position : position + 1].isspace():
                position += 1
    except json.JSONDecodeError as error:
        raise UserError(f"{name} is not valid JSON: {error.msg} on line {error.lineno:,}.") from None
    return _records_in(values[0]) if len(values) == 1 else values


def _records_in(value: Any) -> list[Any]:
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    entries = list(value.values())
    lists = [entry for entry in entries if isinstance(entry, list) and entry]
    if (
        len(lists) == len(entries) > 1
        and len({len(entry) for entry in lists}) == 1
        and not isinstance(lists[0][0], dict)
    ):
        return [dict(zip(value, row, strict=True)) for row in zip(*lists, strict=True)]
    if entries and all(isinstance(entry, dict) for entry in entries):
        if all(key.isdigit() for key in entries[0]):  # pandas writes a column at a time
            return [{name: column.get(key) for name, column in value.items()} for key in entries[0]]
        if len(entries) == 1:
            return _records_in(entries[0])
        return [{"key": key, **entry} for key, entry in value.items()]
    if len(entries) > 20 and all(isinstance(entry, str) for entry in entries):
        return [{"key": key, "text": entry} for key, entry in value.items()]
    # A wrapper such as {"version": 2, "data": [...]}, as opposed to one record with a list of tags.
    own_text = sum(len(entry) for entry in entries if isinstance(entry, str))
    if sum(len(str(entry[:100])) for entry in lists) <= own_text:
        return [value]
    keyed = {key: entry for key, entry in value.items() if isinstance(entry, list) and entry}
    if len(keyed) == 1:
        return lists[0]
    return [
        {"key": key, **(each if isinstance(each, dict) else {"text": each})}
        for key, entry in keyed.items()
        for each in entry
    ]


def _table(records: Iterable[Any]) -> pl.DataFrame:
    frames, batch = [], list[Any]()
    for record in records:
        cells: dict[str, list[str]] = {}
        _flatten(record if isinstance(record, dict) else {"text": record}, "", cells, 1)
        batch.append({name: "\n".join(parts) if parts else None for name, parts in cells.items()})
        if len(batch) == 5000:
            frames.append(_frame(batch))
            batch = []
    return pl.concat([*frames, _frame(batch)], how="diagonal")


def _frame(rows: list[Any]) -> pl.DataFrame:
    if len({name for row in rows for name in row}) > _MOST_COLUMNS:
        raise LimitError(f"Its records have more than {_MOST_COLUMNS:,} different keys, the limit.")
    return metadata_frame(rows)


def _flatten(value: Any, name: str, row: dict[str, list[str]], depth: int) -> None:
    """Nested keys become dotted column names. A list's items become lines of one cell."""
    if depth > limits.JSON_DEPTH:
        raise _too_deep()
    if isinstance(value, dict):
        for key, entry in value.items():
            _flatten(entry, f"{name}.{key}" if name else key, row, depth + 1)
    elif isinstance(value, list):
        words = all(isinstance(entry, str) and " " not in entry for entry in value)
        for entry in [" ".join(value)] if words else value:
            _flatten(entry, name, row, depth + 1)
    elif value is None or value != value:
        row.setdefault(name, [])
    else:
        row.setdefault(name, []).append(value if isinstance(value, str) else json.dumps(value))


def _too_deep() -> LimitError:
    return LimitError(f"Its JSON is nested more than {limits.JSON_DEPTH} levels deep, the limit.")
