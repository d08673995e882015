"""Finding the files in folders and zip archives."""

import contextlib
import io
import os
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from embedding_explorer.core import limits
from embedding_explorer.core.errors import LimitError, UserError
from embedding_explorer.core.sources import Source, open_zip, zip_member

Skip = Callable[[UserError], None]
_SYSTEM_FILES = {"__macosx", "thumbs.db", "desktop.ini"}


def is_hidden(name: str) -> bool:
    """What operating systems and editors leave behind, and users do not think of as their files."""
    return name.startswith((".", "~$")) or name.lower() in _SYSTEM_FILES


def files_in(path: Path, skip: Skip, label: str = "") -> Iterator[Source]:
    """The file itself, or a folder's files in name order."""
    if not path.is_dir():
        yield Source.from_path(path)
        return
    seen = set()

    def unreadable(error: OSError) -> None:
        skip(UserError(f"Cannot read {error.filename}: {error.strerror}."))

    for place, folders, names in os.walk(path, onerror=unreadable, followlinks=True):
        parts = Path(place).relative_to(path).parts
        if len(parts) > limits.FOLDER_DEPTH:
            raise LimitError(
                f"{path.name} has folders nested more than {limits.FOLDER_DEPTH} deep, the limit."
            )
        if (real := Path(place).resolve()) in seen:  # a link back into the tree
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not is_hidden(name))
        folder = "/".join(filter(None, (label, *parts))).encode(errors="replace").decode()
        for name in sorted(name for name in names if not is_hidden(name)):
            try:
                yield Source.from_path(Path(place, name), folder)
            except UserError as error:
                skip(error)


class _OneAtATime:
    """Keeps only the last archive open, as a folder may hold more zips than a process may have files."""

    def __init__(self) -> None:
        self._source: Source | None = None
        self._closing = contextlib.ExitStack()

    def open(self, source: Source) -> zipfile.ZipFile:
        if source is not self._source:
            self.close()
            self._archive = open_zip(source, self._closing)
            self._source = source
        return self._archive

    def close(self) -> None:
        self._source = None
        self._closing.close()


@contextlib.contextmanager
def unpacker(skip: Skip) -> Iterator[Callable[[Source], Iterator[Source]]]:
    """A function that gives a source itself, or the files in it if it is a zip archive."""

    def members_of(source: Source, depth: int = 1) -> Iterator[Source]:
        if source.suffix != ".zip":
            yield source
            return
        try:
            if depth > limits.ARCHIVE_DEPTH:
                raise LimitError(
                    f"{source.name} lies inside more than {limits.ARCHIVE_DEPTH} archives, the limit."
                )
            if depth > 1:  # seeking inside a compressed member would unpack it again each time
                limits.require_memory(source.size, f"Opening {source.name}", "Unpack it first.")
                data = source.read()
                source = replace(source, open_stored=lambda: io.BytesIO(data))
            listing = sorted(archives.open(source).infolist(), key=lambda info: info.filename)
        except UserError as error:
            skip(error)
            return
        for info in listing:
            if not info.is_dir() and not any(map(is_hidden, info.filename.removeprefix("./").split("/"))):
                yield from members_of(
                    zip_member(lambda: archives.open(source), info, source.folder), depth + 1
                )

    with contextlib.closing(_OneAtATime()) as archives:
        yield members_of
