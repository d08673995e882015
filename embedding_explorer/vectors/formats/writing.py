"""Writing vectors for other tools."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl

from embedding_explorer.core.arrays import Floats, blocks
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.files import PathLike, atomic_write
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.sources import COMPRESSORS, plain_suffix
from embedding_explorer.core.wording import counted, listed, quoted
from embedding_explorer.vectors.word_vectors import OneHotVectors, WordVectors

# key → (name, usual ending)
FORMATS = {
    "word2vec": ("word2vec text", ".vec"),
    "word2vec-binary": ("word2vec binary", ".bin"),
    "glove": ("GloVe text", ".txt"),
    "projector": ("TensorBoard Projector", ".tsv"),
    "numpy": ("NumPy with a word list", ".npy"),
    "parquet": ("Parquet table", ".parquet"),
}
_LARGEST_ONE_HOT = 5000


def choose_format(path: PathLike, format: str | None = None) -> str:
    """The format asked for, or the one that the file's name implies."""
    name = Path(path).name
    if format is None and plain_suffix(name) == ".txt":
        return "glove" if "glove" in name.lower() else "word2vec"
    format = format or next(
        (key for key, (_, ending) in FORMATS.items() if ending == plain_suffix(name)), None
    )
    if format not in FORMATS:
        known = ", ".join(f"{key} ({ending})" for key, (_, ending) in FORMATS.items())
        raise UserError(f"Cannot tell which format to give {name}. The formats are {known}.")
    return format


def labels_path(target: Path, format: str) -> Path:
    """Where the words go. A file there is replaced only if it belongs to the vectors being replaced."""
    stem = re.sub(r"(?i)\.\w+(\.(gz|bz2|xz))?$", "", target.name)
    labels = target.with_name(stem + ("_metadata.tsv" if format == "projector" else ".words.txt"))
    if format in ("projector", "numpy") and labels.exists() and not target.exists():
        raise UserError(f"The words would go to {labels.name}, which is already there. Choose another name.")
    return labels


def write_vectors(
    vectors: WordVectors, path: PathLike, *, format: str | None = None, progress: Progress | None = None
) -> list[str]:
    """Add `.gz`, `.bz2` or `.xz` to compress. Returns notices of what the format could not keep."""
    target, format, progress = Path(path), choose_format(path, format), progress or Progress()
    if isinstance(vectors, OneHotVectors) and len(vectors) > _LARGEST_ONE_HOT:
        raise UserError(
            f"One-hot vectors for {len(vectors):,} words would be {len(vectors) ** 2:,} numbers, "
            "nearly all zero. "
            "Save a workspace instead."
        )
    if format == "projector" and vectors.dim < 2:
        raise UserError("The Projector needs at least two dimensions.")
    progress.stage("Writing vectors")
    words, notices = _storable_words(vectors, format)
    if vectors.subwords:
        notices.append(
            "This format holds whole words only. Save a workspace to keep vectors for unseen words."
        )

    def pieces() -> Iterator[tuple[list[str], Floats]]:
        for block in blocks(len(words), max(1, 500_000 // vectors.dim)):
            progress.report(block.start / len(words))
            yield words[block], np.ascontiguousarray(vectors.matrix[block], "<f4")

    with contextlib.ExitStack() as closing:
        stream: IO[bytes] = closing.enter_context(atomic_write(target))
        if format in ("projector", "numpy"):
            labels = labels_path(target, format)
            text = _labels_text(words, vectors if format == "projector" else None)
            closing.enter_context(atomic_write(labels)).write(text.encode())
            notices.append(f"The words are in {labels.name}. Keep the two files together.")
        if compressor := COMPRESSORS.get(target.suffix.lower()):
            stream = closing.enter_context(compressor.open(stream, "wb"))
        if format == "parquet":
            _table(words, vectors).write_parquet(stream)
        elif format == "numpy":
            np.lib.format.write_array(stream, vectors.matrix, allow_pickle=False)
        else:
            if format.startswith("word2vec"):
                stream.write(f"{len(words)} {vectors.dim}\n".encode())
            for names, matrix in pieces():
                stream.write(_rows(names, matrix, format))
    return notices


def _rows(words: list[str], matrix: Floats, format: str) -> bytes:
    if format == "word2vec-binary":
        return b"".join(
            b"%s %s\n" % (word.encode(), row.tobytes()) for word, row in zip(words, matrix, strict=True)
        )
    table = pl.from_numpy(matrix, orient="row")
    if format != "projector":
        table.insert_column(0, pl.Series("word", words))
    separator = "\t" if format == "projector" else " "
    return table.write_csv(include_header=False, separator=separator, quote_style="never").encode()


def _table(words: list[str], vectors: WordVectors) -> pl.DataFrame:
    counts = {} if vectors.counts is None else {"count": vectors.counts}
    own = {"word": words, **counts, "vector": np.ascontiguousarray(vectors.matrix)}
    return pl.DataFrame(
        own | {name: list(values) for name, values in vectors.metadata.items() if name not in own}
    )


def _labels_text(words: list[str], described: WordVectors | None) -> str:
    lines = words
    if described and described.metadata:
        rows = [("word", *described.metadata), *zip(words, *described.metadata.values(), strict=True)]
        lines = ["\t".join(re.sub(r"[\t\r\n]", " ", cell) for cell in row) for row in rows]
    return "\n".join(lines) + "\n"


def _storable_words(vectors: WordVectors, format: str) -> tuple[list[str], list[str]]:
    """The words, with any character that would break the format replaced by “_”."""
    words = list(vectors.words)
    if format == "parquet":
        return words, []
    listed_apart = format in ("projector", "numpy")
    # The Projector skips a blank label, and every later label then names the wrong vector.
    breaking = re.compile(
        r"[\t\r\n\0]|\A\s*\Z|\A\ufeff" if listed_apart else r"[ \t\r\n\v\f\0]|\A\Z|\A\ufeff"
    )
    taken, changed = set(words), []
    for row, word in enumerate(words):
        if breaking.search(word):
            new = breaking.sub("_", word)
            while new in taken:
                new += "_"
            taken.add(new)
            words[row] = new
            changed.append((word, new))
    if not changed:
        return words, []
    return words, [
        f"Changed {counted(len(changed), 'word')} that this format cannot hold: "
        f"{listed([old for old, _ in changed], 3)}. For example, the first is now {quoted(changed[0][1])}."
    ]
