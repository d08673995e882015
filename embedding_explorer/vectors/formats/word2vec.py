"""word2vec's text and binary formats, and GloVe's text, which is the same without a header.

Only ASCII white space separates anything here: real vocabularies hold words such as U+00A0 and U+0085.
"""

import re
from collections.abc import Iterator
from typing import IO, NamedTuple

import numpy as np
import polars as pl

from embedding_explorer.core import limits
from embedding_explorer.core.arrays import Floats
from embedding_explorer.core.errors import LimitError, UserError
from embedding_explorer.core.wording import counted, quoted
from embedding_explorer.vectors.formats.rows import ReadRows, check_dim

_BLOCK_BYTES = 1 << 24
_LONGEST_ROW_BYTES = 100 * limits.VECTOR_DIMENSIONS
_HEADER = re.compile(rb"\s*(\d{1,18})[ \t]+(\d{1,18})[ \t\r]*(?:\n|\Z)")


class Shape(NamedTuple):
    """What the start of a file shows."""

    promised: int | None  # words, by the header
    dim: int
    binary: bool
    separator: bytes
    labelled: bool
    skip: int  # bytes before the first row
    row_bytes: int


def is_number(field: bytes) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return b"_" not in field


def find_shape(head: bytes, name: str) -> Shape | None:
    """None if the file does not begin as one of these formats does."""
    skip = 3 if head.startswith(b"\xef\xbb\xbf") else 0
    header = _HEADER.match(head, skip)
    skip = header.end() if header else skip
    lines = [line.rstrip(b" \t\r") for line in head[skip:].split(b"\n", 50)[:50] if line.strip()]
    tabs = bool(lines) and b"\t" in lines[0] and is_number(lines[0].rsplit(b"\t", 1)[1])
    separator = b"\t" if tabs else b" "
    rows = [_fields(line, separator) for line in lines]
    labelled = bool(header) or not tabs or not all(is_number(row[0]) for row in rows)
    # A word may itself end in a number, so the shortest run of numbers is the safest.
    found = min((_trailing_numbers(row[labelled:]) for row in rows[: max(1, len(rows) - 1)]), default=0)
    first_found = _trailing_numbers(rows[0][labelled:]) if rows else 0
    row_bytes = len(lines[0]) + 1 if lines else 1
    if header:
        count, dim = int(header[1]), int(header[2])
        check_dim(dim, name)
        body = head[skip : skip + 4096]
        looks_binary = re.search(rb"[\x00-\x08\x0e-\x1f]", body) or not first_found
        if rows and looks_binary and not (first_found >= dim and found):
            return Shape(count, dim, True, b" ", True, skip, 4 * dim + 10)
        if rows and first_found != dim and found != dim:
            raise UserError(
                f"The header of {name} says {dim:,} dimensions, but its first row has {first_found:,}."
            )
        return Shape(count, dim, False, separator, True, skip, row_bytes)
    numbered = tabs and rows[0][1:] == [
        b"%d" % column for column in range(len(rows[0]) - 1)
    ]  # a header from pandas
    if not first_found or (numbered and len(rows[0]) > 2):
        return None
    dim = (
        first_found
        if len(rows[0]) == first_found + labelled and is_number(rows[0][1])
        else found or first_found
    )
    if len(rows) > 2 and sum(len(row) == len(rows[1]) for row in rows) > len(rows) / 2:
        dim = _trailing_numbers(rows[1][labelled:]) or dim
    check_dim(dim, name)
    return Shape(None, dim, False, separator, labelled, skip, row_bytes)


def _fields(line: bytes, separator: bytes) -> list[bytes]:
    first, *others = line.split(separator)
    return [first, *filter(None, others)]


def _trailing_numbers(fields: list[bytes]) -> int:
    return next((count for count, field in enumerate(reversed(fields)) if not is_number(field)), len(fields))


def read_rows(stream: IO[bytes], shape: Shape, name: str, limit: int | None) -> ReadRows:
    rows = ReadRows()
    line = stream.read(shape.skip).count(b"\n") + 1
    size = min(_BLOCK_BYTES, max(1 << 16, 2 * (limit or _BLOCK_BYTES) * shape.row_bytes))
    if shape.binary:
        _read_binary(stream, shape.dim, size, rows, limit)
    else:
        for block in _whole_lines(stream, size, name):
            words, matrix = _parse_regular(block, shape) or _parse_carefully(
                block, shape, rows, name, line, limit
            )
            rows.add(words, matrix)
            if limit is not None and len(rows.words) >= limit:
                break
            line += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
    if shape.promised is not None:
        rows.compare_with_header(shape.promised, limit)
    return rows


def _whole_lines(stream: IO[bytes], size: int, name: str) -> Iterator[bytes]:
    while block := stream.read(size):
        rest = stream.readline(_LONGEST_ROW_BYTES)
        if len(rest) == _LONGEST_ROW_BYTES:
            raise LimitError(f"A line of {name} is too long to be a word and its vector.")
        yield block + rest


def _parse_regular(block: bytes, shape: Shape) -> tuple[list[str], Floats] | None:
    """The fast way, for a block where every line is a plain word and `dim` numbers."""
    numbers = [str(column) for column in range(shape.dim)]
    padded = block[: block.find(b"\n")].rstrip(b"\r").endswith(shape.separator)
    schema: dict[str, type[pl.DataType]] = {"word": pl.String} if shape.labelled else {}
    schema |= dict.fromkeys(numbers, pl.Float32) | ({"rest": pl.String} if padded else {})
    if block.startswith(b"\xef\xbb\xbf"):  # here it is part of a word, and Polars would drop it
        return None
    try:
        table = pl.read_csv(
            block, has_header=False, separator=shape.separator.decode(), quote_char=None, schema=schema
        )
    except pl.exceptions.PolarsError:
        return None
    if table.null_count().row(0) != tuple(len(table) * (name == "rest") for name in schema):
        return None
    words = table["word"].to_list() if shape.labelled else [""] * len(table)
    return words, table.select(numbers).to_numpy(order="c")


def _parse_carefully(
    block: bytes, shape: Shape, rows: ReadRows, name: str, first_line: int, limit: int | None
) -> tuple[list[str], Floats]:
    """The last `dim` fields are the numbers, and whatever comes before them is the word."""
    words, vectors, lines = list[str](), [], block.split(b"\n")
    for number, line in enumerate(lines):
        if not (line := line.rstrip(b" \t\r")):
            continue
        if limit is not None and len(rows.words) + len(words) >= limit:
            break
        fields = (b"- " * (not shape.labelled) + line).rsplit(None, shape.dim)
        if len(fields) == shape.dim and line[:1].isspace():  # the word is itself white space
            fields.insert(0, line[: len(line) - len(line.lstrip()) - 1])
        try:
            vector = [float(field) for field in fields[1:]]
        except ValueError:
            vector = []
        pieces = fields[0].split()
        surplus = len(pieces) > 1 and is_number(pieces[-1]) and (b"." in pieces[-1] or not shape.labelled)
        if len(vector) == shape.dim and not surplus:
            words.append(rows.decode(fields[0]))
            vectors.append(np.array(vector))
        elif number == len(lines) - 1 and len(fields) <= shape.dim and (words or rows.words):
            rows.notices.append("The last line is cut short, and was left out.")
        else:
            found = counted(_trailing_numbers(line.split()[shape.labelled :]), "number")
            raise UserError(
                f"{name}, line {first_line + number:,}, {quoted(line[:30].decode(errors='replace'))}: "
                f"it ends in {found}, where the other rows have {shape.dim:,}."
            )
    with np.errstate(over="ignore"):
        return words, np.array(vectors, np.float32).reshape(-1, shape.dim)


def _read_binary(stream: IO[bytes], dim: int, size: int, rows: ReadRows, limit: int | None) -> None:
    # The C tool ends each record with a newline, and gensim does not.
    record = re.compile(rb"\n*+([^ ]*+) (.{%d})" % (4 * dim), re.DOTALL)
    data = b""
    while (limit is None or len(rows.words) < limit) and (more := stream.read(size)):
        data, position, words, vectors = data + more, 0, [], []
        while found := record.match(data, position):
            words.append(rows.decode(found[1]))
            vectors.append(found[2])
            position = found.end()
        rows.add(words, np.frombuffer(b"".join(vectors), "<f4").reshape(-1, dim))
        data = data[position:]
        if len(data) > _LONGEST_ROW_BYTES:
            break
    if data.strip() and (limit is None or len(rows.words) < limit):
        rows.notices.append("The last vector is cut short or damaged, and was left out.")
