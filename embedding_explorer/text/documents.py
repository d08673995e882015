"""Documents as they were read: original text and metadata, before any choice about tokens."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from embedding_explorer.core import limits
from embedding_explorer.core.arrays import Ints, offsets
from embedding_explorer.core.errors import LimitError
from embedding_explorer.core.wording import unused_name

_BATCH_CHARACTERS = 1 << 21


@dataclass(frozen=True)
class Finding:
    """One line of the corpus check. A warning may spoil results; a note says what was done."""

    level: Literal["warning", "note"]
    message: str
    details: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Documents:
    lines: pl.Series  # every document's lines, in order
    starts: Ints  # each document's first line, then the number of lines
    metadata: pl.DataFrame  # one row a document; every column is text
    findings: tuple[Finding, ...] = ()
    encodings: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()  # all that the tables offered
    text_columns: tuple[str, ...] = ()  # those read as text

    def __len__(self) -> int:
        return len(self.starts) - 1

    def text(self, document: int) -> str:
        return "\n".join(self.lines[int(self.starts[document]) : int(self.starts[document + 1])])

    def as_table(self) -> pl.DataFrame:
        """Text and metadata, under the names and in the order that a table had them."""
        frame = pl.DataFrame({"line": self.lines, "document": self.line_documents()})
        texts = frame.group_by("document", maintain_order=True).agg(pl.col("line").str.join("\n"))["line"]
        telling = [
            column
            for column in self.metadata
            if column.name not in ("file", "folder") or column.n_unique() > 1 or not self.columns
        ]
        name = unused_name(" and ".join(self.text_columns) or "text", self.metadata.columns)
        places = {column: at for at, column in enumerate(self.columns)}
        return pl.DataFrame(
            sorted(
                [*telling, texts.alias(name)],
                key=lambda column: places.get(column.name, len(places) if column.name == name else -1),
            )
        )

    def line_documents(self) -> Ints:
        return np.repeat(np.arange(len(self), dtype=np.int32), np.diff(self.starts))

    @classmethod
    def from_texts(cls, texts: Iterable[str]) -> "Documents":
        lines = LineStore()
        lengths = lines.add_each(text_column("text", list(texts)))
        return cls(lines.finish(), offsets(lengths), pl.DataFrame({"file": [""] * len(lengths)}))


class LineStore:
    """Gathers text into one column of lines, without ever holding much of it as Python strings."""

    def __init__(self) -> None:
        self._columns: list[pl.Series] = []
        self._waiting: list[str] = []
        self._waiting_size = 0
        self.count = 0
        self.undecodable = 0

    def add(self, pieces: Iterable[str]) -> int:
        """Add one document, which may arrive in pieces. Returns its number of lines."""
        before, unfinished, unfinished_size = self.count, list[str](), 0
        for piece in pieces:
            if "\r" in piece:
                piece = piece.replace("\r\n", "\n").replace("\r", "\n")
            self.undecodable += piece.count("\ufffd")
            *whole, rest = piece.split("\n")
            if whole:
                whole[0] = "".join([*unfinished, whole[0]])
                unfinished, unfinished_size = [], 0
            unfinished.append(rest)
            unfinished_size += len(rest)
            _check_line(unfinished_size)
            self._extend(whole, len(piece))
        if unfinished_size or self.count == before:
            self._extend(["".join(unfinished)], 0)
        return self.count - before

    def add_each(self, texts: pl.Series) -> Ints:
        """Add many documents. Returns their numbers of lines."""
        self._flush()
        self.undecodable += int(texts.str.count_matches("\ufffd", literal=True).sum())
        parts = texts.str.replace_all("\r\n?", "\n").str.strip_suffix("\n").str.split("\n")
        lines = parts.explode(empty_as_null=False).alias("line")
        _check_line(int(lines.str.len_chars().to_numpy().max(initial=0)))
        self._columns.append(lines)
        self.count += len(lines)
        return parts.list.len().to_numpy().astype(np.int64)

    def rewind(self, count: int) -> None:
        """Forget the lines after the first `count`, when their file turns out to be unreadable."""
        if count < self.count:
            self._columns, self.count = [self.finish().head(count)], count

    def finish(self) -> pl.Series:
        self._flush()
        return pl.concat(self._columns, rechunk=True)

    def _extend(self, lines: list[str], size: int) -> None:
        self._waiting += lines
        self.count += len(lines)
        self._waiting_size += size
        if self._waiting_size > _BATCH_CHARACTERS:
            self._flush()
            limits.require_memory(300e6, "Reading more of this text", "Open a part of it.")

    def _flush(self) -> None:
        self._columns.append(text_column("line", self._waiting))
        self._waiting, self._waiting_size = [], 0


def _check_line(characters: int) -> None:
    if characters > limits.LINE_CHARACTERS:
        raise LimitError(f"A line is longer than {limits.LINE_CHARACTERS:,} characters, the limit.")


def text_column(name: str, values: list[str] | list[str | None]) -> pl.Series:
    try:
        return pl.Series(name, values, pl.String)
    except UnicodeError:  # JSON and PDF can hold half of a surrogate pair, which UTF-8 cannot
        return pl.Series(
            name, [text and text.encode(errors="replace").decode() for text in values], pl.String
        )


def metadata_frame(rows: list[Mapping[str, str | None]]) -> pl.DataFrame:
    names = dict.fromkeys(name for row in rows for name in row)
    return pl.DataFrame([text_column(name, [row.get(name) for row in rows]) for name in names])
