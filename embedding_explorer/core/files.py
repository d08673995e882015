"""Writing files so that a failure never damages what was there."""

import contextlib
import csv
import io
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from embedding_explorer.core.errors import UserError

PathLike = str | os.PathLike[str]
TABLE_ENDINGS = (".csv", ".parquet")

_FORMULA, _NUMBER = r"^\s*[=+@-]", r"^-\d+([.,]\d+)?$"


def check_destination(path: PathLike, inputs: Iterable[Path] = ()) -> None:
    """Fail before a long job, not after it."""
    target = Path(path).resolve()
    # An earlier model in a folder of text is not input. Anything that could be read as text is.
    readable = target.exists() and target.suffix.lower() not in (".eex", ".vec", ".bin", ".npy")
    if any(
        target == source or (readable and source in target.parents) for source in map(Path.resolve, inputs)
    ):
        raise UserError(f"{target.name} is also the input, and would be overwritten. Choose another name.")
    if target.is_dir():
        raise UserError(f"{path} is a folder. Give the name of a file.")
    if not target.parent.is_dir():
        raise UserError(f"Cannot save {target.name}: the folder {target.parent} does not exist.")
    if not os.access(target if target.exists() else target.parent, os.W_OK):
        raise UserError(f"Cannot save {target.name}: you may not write there.")


def require_ending(path: PathLike, what: str, endings: Sequence[str]) -> str:
    """Returns the one that the name has."""
    if (ending := Path(path).suffix.lower()) not in endings:
        choice = " or ".join(filter(None, [", ".join(endings[:-1]), endings[-1]]))
        raise UserError(f"{what}'s name must end in {choice}, which {Path(path).name} does not.")
    return ending


def check_new_folder(path: PathLike) -> None:
    target = Path(path).resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise UserError(f"{path} already exists, and would be overwritten. Name a new or empty folder.")
    if not os.access(target.parent, os.W_OK):
        raise UserError(
            f"Cannot save {target.name}: {target.parent} does not exist, or you may not write there."
        )


@contextlib.contextmanager
def atomic_write(path: PathLike) -> Iterator[BinaryIO]:
    """Write beside `path`, and take its place only once every byte is on the disk."""
    check_destination(path)
    target = Path(path).resolve()
    partial = target.with_name(f".{target.name[:50]}.{secrets.token_hex(4)}.partial")
    try:
        with partial.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, partial)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(target)
    except OSError as error:
        kept = " The earlier file is unchanged." if target.exists() else ""
        # Windows will not replace a file that a spreadsheet or a PDF reader has open.
        busy = " If another program has it open, close it there." * (
            isinstance(error, PermissionError) and target.exists()
        )
        raise UserError(f"Cannot save {target.name}: {error.strerror or error}.{kept}{busy}") from error
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def spreadsheet_cell(value: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if isinstance(value, str) and re.match(_FORMULA, value) and not re.match(_NUMBER, value):
        return "'" + value
    return value


def table_text(rows: Iterable[Sequence[object]], delimiter: str = ",") -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(map(spreadsheet_cell, row) for row in rows)
    return text.getvalue()


def write_table(path: PathLike, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    text = table_text([header]) + table_text(rows)
    with atomic_write(path) as stream:
        # Without the byte-order mark, Excel misreads anything but ASCII.
        stream.write(text.encode("utf-8" if text.isascii() else "utf-8-sig"))


def write_frame(path: PathLike, frame: Any) -> None:
    """A Polars table, as Parquet if the name says so and otherwise as CSV for spreadsheets."""
    import polars as pl

    text = pl.col(pl.String)
    runs = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    with atomic_write(path) as stream:
        if Path(path).suffix.lower() == ".parquet":
            frame.write_parquet(stream)
        else:
            safe = frame.with_columns(pl.when(runs).then(text.str.replace("^", "'")).otherwise(text))
            safe.rename(lambda name: str(spreadsheet_cell(name))).write_csv(stream, include_bom=True)
