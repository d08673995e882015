"""Files as streams of bytes or text, whether on disk, compressed or inside a zip archive."""

import bz2
import codecs
import contextlib
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

from embedding_explorer.core import limits
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.files import PathLike

COMPRESSORS: dict[str, Any] = {".gz": gzip, ".bz2": bz2, ".xz": lzma}
_SIGNATURES = {rb"\x1f\x8b\x08": gzip, rb"BZh\d(1AY&SY|\x17rE8P)": bz2, rb"\xfd7zXZ\x00": lzma}
DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, gzip.BadGzipFile, NotImplementedError)
ENCODING_SAMPLE_BYTES = 1 << 24


def plain_suffix(name: str) -> str:
    """The ending that says what a file holds: `.csv` for `Reviews.CSV.gz`."""
    path = PurePosixPath(name.lower())
    return (path.with_suffix("") if path.suffix in COMPRESSORS else path).suffix


@dataclass(frozen=True)
class Source:
    name: str
    size: int  # as stored, so before unpacking
    open_stored: Callable[[], IO[bytes]]
    folder: str = ""
    on_read: Callable[[float], None] = lambda fraction: None

    @classmethod
    def from_path(cls, path: PathLike, folder: str = "") -> "Source":
        file = Path(path)
        if not file.is_file():
            problem = "is not a file" if file.exists() else "does not exist"
            raise UserError(f"{file} {problem}.")
        # A name that is not valid Unicode must still be storable as text.
        name = file.name.encode(errors="replace").decode()
        return cls(name, file.stat().st_size, lambda: file.open("rb"), folder)

    @property
    def suffix(self) -> str:
        return plain_suffix(self.name)

    @contextlib.contextmanager
    def open(self) -> Iterator[io.BufferedReader]:
        """The unpacked bytes. Damage found while reading becomes a `UserError`."""
        limits.check_unpacked(self.name, self.size, self.size)
        try:
            with self.open_stored() as stored:
                head = stored.read(10)
                stored.seek(0)
                module = next((found for sign, found in _SIGNATURES.items() if re.match(sign, head)), None)
                with module.open(stored) if module else contextlib.nullcontext(stored) as unpacked:
                    yield io.BufferedReader(_Watched(self, stored, unpacked), 1 << 16)
        except DAMAGE as error:
            raise UserError(f"{self.name} is damaged or cut short ({error}).") from error
        except OSError as error:
            raise UserError(f"Cannot read {self.name}: {error.strerror or error}.") from error

    def read(self, most: int = -1) -> bytes:
        with self.open() as stream:
            return stream.read(most)

    def guess_encoding(self) -> str:
        import chardet

        found = chardet.detect(
            self.read(ENCODING_SAMPLE_BYTES),
            max_bytes=ENCODING_SAMPLE_BYTES,
            encoding_era=chardet.EncodingEra.MODERN_WEB,
            prefer_superset=False,
        )["encoding"]
        if found is None:
            raise UserError(f"{self.name} does not look like text. If it is, name its encoding.")
        return "utf-8" if found == "ascii" else found

    @contextlib.contextmanager
    def open_text(self, encoding: str) -> Iterator[io.TextIOWrapper]:
        """Line ends become LF, a byte-order mark is dropped, and undecodable bytes become U+FFFD."""
        with self.open() as stream:
            codec = text_codec(encoding)
            try:
                yield io.TextIOWrapper(stream, "utf-8-sig" if codec == "utf-8" else codec, errors="replace")
            except UnicodeError as error:
                raise UserError(f"{self.name} is not in the encoding {encoding} ({error}).") from error

    def read_text(self) -> str:
        with self.open_text(self.guess_encoding()) as stream:
            return stream.read()


def text_codec(encoding: str) -> str:
    try:
        "".encode(encoding)
        return codecs.lookup(encoding).name
    except (LookupError, ValueError):
        raise UserError(f"“{encoding}” is not an encoding. Try utf-8, utf-16 or windows-1252.") from None


def open_zip(source: Source, closing: contextlib.ExitStack) -> zipfile.ZipFile:
    """The archive, once the sizes that it declares are within the limits."""
    try:
        archive = closing.enter_context(zipfile.ZipFile(closing.enter_context(source.open_stored())))
    except (*DAMAGE, OSError, UnicodeError) as error:
        raise UserError(f"{source.name} is damaged, cut short or locked with a password.") from error
    limits.check_unpacked(source.name, source.size, sum(info.file_size for info in archive.infolist()))
    return archive


def zip_member(archive: Callable[[], zipfile.ZipFile], info: zipfile.ZipInfo, folder: str = "") -> Source:
    path = PurePosixPath(info.filename.replace("\\", "/"))

    def open_member() -> IO[bytes]:
        if info.flag_bits & 1:
            raise UserError(f"{path.name} is locked with a password.")
        return archive().open(info)

    within = "/".join(part for part in (folder, *path.parts[:-1]) if part)
    return Source(path.name, info.file_size, open_member, within)


class _Watched(io.RawIOBase):
    """Reports progress, and enforces the limit on unpacked size as the bytes arrive."""

    def __init__(self, source: Source, stored: IO[bytes], unpacked: IO[bytes]) -> None:
        self._source, self._stored, self._unpacked = source, stored, unpacked
        self._count = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._unpacked.read(min(len(buffer), 1 << 20))
        buffer[: len(data)] = data
        self._count += len(data)
        position = self._stored.tell()
        limits.check_unpacked(self._source.name, position, self._count)
        self._source.on_read(position / max(1, self._source.size))
        return len(data)
