"""Opening a vector file of any format, known by its content."""

import codecs
import contextlib
import dataclasses
import io
import re
from pathlib import Path
from typing import NamedTuple

from embedding_explorer.core import limits, npy
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.files import PathLike
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.sources import COMPRESSORS, Source, open_zip, zip_member
from embedding_explorer.core.wording import listed
from embedding_explorer.text.readers import tables
from embedding_explorer.text.readers.walk import is_hidden
from embedding_explorer.vectors.formats import fasttext, word2vec
from embedding_explorer.vectors.formats.rows import LOAD_FEWER, ReadRows
from embedding_explorer.vectors.formats.tabular import find_labels, label_rows, table_rows
from embedding_explorer.vectors.word_vectors import WordVectors

_HEAD_BYTES = 1 << 21
_PICKLE = re.compile(rb"\x80[\x02-\x05]|\(dp\d|c(?:copy_reg|gensim|numpy)[\w.]*\n")
_VECTOR_SUFFIXES = (".vec", ".bin", ".npy", ".npz", ".kv", ".model", ".pkl", ".pickle", ".ftz", ".w2v")


class Size(NamedTuple):
    words: int
    dim: int


def read_vectors(
    path: PathLike,
    *,
    limit: int | None = None,
    labels: PathLike | None = None,
    progress: Progress | None = None,
) -> WordVectors:
    """Read the first `limit` words, or all. `labels` lists the words of a Projector or NumPy file.

    Whatever had to be mended or left out is in the result's `notices`.
    """
    if limit is not None and limit < 1:
        raise UserError(f"Load at least one word, not {limit}.")
    progress = progress or Progress()
    progress.stage("Reading vectors")
    source = dataclasses.replace(Source.from_path(path), on_read=progress.report)
    rows, labelled = _read(source, limit)
    if not labelled:
        label_rows(rows, Source.from_path(labels or find_labels(Path(path))), source.name, limit)
    return rows.finish(source.name, limit)


def estimate_size(path: PathLike) -> Size | None:
    """Roughly what a word2vec, GloVe or `.vec` file holds, from its first bytes."""
    source = Source.from_path(path)
    return _size(source, word2vec.find_shape(source.read(_HEAD_BYTES), source.name))


def looks_like_vectors(path: PathLike) -> bool:
    """Whether a file that the user dropped is vectors and not a corpus."""
    source = Source.from_path(path)
    head = source.read(1 << 16)
    if (
        source.suffix in _VECTOR_SUFFIXES
        or head.startswith((fasttext.MAGIC, npy.MAGIC))
        or _PICKLE.match(head)
    ):
        return True
    if head.startswith(b"PAR1"):
        return tables.parquet_holds_vectors(source)
    if re.match(rb"\d+ \d+\r?\n[^ ]+ .{0,400}[\x00-\x08]", head, re.DOTALL):
        return True
    lines = head.split(b"\n")[1:4]
    decimals = [len(re.findall(rb"[ \t,;]-?\d+[.,]\d", line)) for line in lines if line.strip()]
    words = [len(re.findall(rb"[^\W\d]{2,}", line)) for line in lines]
    return bool(decimals) and min(decimals) >= 2 and max(words) <= 1 + min(decimals) // 10


def _size(source: Source, shape: word2vec.Shape | None) -> Size | None:
    if shape is None:
        return None
    packed = Path(source.name.lower()).suffix in COMPRESSORS
    fitting = source.size * (3 if packed and not shape.binary else 1) // shape.row_bytes
    return Size(min(shape.promised, 2 * fitting + 1) if shape.promised else fitting, shape.dim)


def _read(source: Source, limit: int | None) -> tuple[ReadRows, bool]:
    """The rows, and whether the file itself names their words."""
    head, name = source.read(_HEAD_BYTES), source.name
    if not head.strip():
        raise UserError(f"{name} is empty.")
    if _PICKLE.match(head):
        raise _pickle_refusal(name)
    if head.startswith(b"PK\x03\x04"):
        return _read_archive(source, limit)
    if head.startswith(b"PAR1"):
        return table_rows(tables.read_parquet(source)[:limit], name), True
    if head.startswith(fasttext.MAGIC):
        with source.open() as stream:
            return fasttext.read_fasttext(stream, name, limit), True
    if head.startswith(npy.MAGIC):
        return _matrix_rows(source, limit), False
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or (b"\r" in head and b"\n" not in head):
        text = source.read_text().encode()
        return _read(Source(name, len(text), lambda: io.BytesIO(text)), limit)

    first_line = head.lstrip().split(b"\n", 1)[0]
    delimited = source.suffix == ".csv" or (b" " not in first_line and first_line.count(b",") > 1)
    shape = None if delimited else word2vec.find_shape(head, name)
    if shape is None:
        notes = tables.Notes()
        if not re.search(rb"\d\"?[,;\t] ?\"?-?\d", head):
            raise UserError(
                f"{name} is not a vector file: its lines are not a word followed by numbers. "
                "If it is text, open it as a corpus and train a model on it."
            )
        rows = table_rows(tables.read_delimited(source, source.guess_encoding(), notes), name)
        rows.notices += [f"{name}: {note}." for note, _ in notes if "header row" not in note]
        return rows, True
    if size := _size(source, shape):
        limits.require_memory(
            8 * min(size.words, limit or size.words) * size.dim, f"Opening {name}", LOAD_FEWER
        )
    with source.open() as stream:
        return word2vec.read_rows(stream, shape, name, limit), shape.labelled


def _matrix_rows(source: Source, limit: int | None) -> ReadRows:
    with source.open() as stream:
        matrix = npy.read_array(stream, source.name, limit)
    if matrix.ndim != 2 or matrix.dtype.kind not in "fiu":
        raise UserError(f"{source.name} is not a matrix of numbers with one row for each word.")
    rows = ReadRows()
    rows.add([""] * len(matrix), matrix)
    return rows


def _read_archive(source: Source, limit: int | None) -> tuple[ReadRows, bool]:
    with contextlib.ExitStack() as closing:
        archive = open_zip(source, closing)
        members = [
            dataclasses.replace(zip_member(lambda: archive, info), on_read=source.on_read)
            for info in archive.infolist()
            if not info.is_dir() and not any(map(is_hidden, info.filename.split("/")))
        ]
        if any(member.suffix == ".pkl" for member in members):
            raise _pickle_refusal(source.name)
        if len(members) == 1 and members[0].read(2) != b"PK":
            return _read(members[0], limit)
        if members and all(member.suffix == ".npy" for member in members):
            return _read_npz(members, source.name, limit), True
    names = listed([member.name for member in members], 4)
    raise UserError(
        f"{source.name} does not hold exactly one vector file ({names}). Unpack it, and open one."
    )


def _read_npz(members: list[Source], name: str, limit: int | None) -> ReadRows:
    arrays = []
    for member in members:
        with member.open() as stream:
            arrays.append(npy.read_array(stream, name, limit))
    words = next((array for array in arrays if array.ndim == 1 and array.dtype.kind in "US"), None)
    matrix = next((array for array in arrays if array.ndim == 2 and array.dtype.kind in "fiu"), None)
    if words is None or matrix is None:
        raise UserError(f"{name} needs an array of words and a matrix of numbers.")
    if len(words) != len(matrix):
        raise UserError(f"{name} has {len(matrix):,} vectors, but {len(words):,} words.")
    rows = ReadRows()
    rows.add([rows.decode(word) if isinstance(word, bytes) else word for word in words.tolist()], matrix)
    return rows


def _pickle_refusal(name: str) -> UserError:
    return UserError(
        f"{name} is a Python pickle, which could run any code, so it is never loaded. "
        'Export it from gensim with model.wv.save_word2vec_format("vectors.bin", binary=True), and open that.'
    )
