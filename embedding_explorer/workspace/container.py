"""The `.eex` container: a zip of one JSON manifest, NumPy arrays and Parquet tables. It holds no pickle."""

import io
import json
import zipfile
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from embedding_explorer.core import limits
from embedding_explorer.core.npy import read_array
from embedding_explorer.core.progress import Progress

MANIFEST = "workspace.json"


class Writer:
    """Each method stores one member and returns its name, for the manifest to refer to."""

    def __init__(self, archive: zipfile.ZipFile, progress: Progress) -> None:
        self.archive, self.progress = archive, progress

    def _open(self, suffix: str) -> Any:
        self.progress.check()
        return self.archive.open(f"{len(self.archive.filelist)}{suffix}", "w", force_zip64=True)

    def array(self, array: NDArray[Any]) -> str:
        with self._open(".npy") as member:
            np.lib.format.write_array(member, array, allow_pickle=False)
        return self.archive.filelist[-1].filename

    def table(self, columns: Any) -> str:
        packed = io.BytesIO()
        pl.DataFrame(columns).write_parquet(packed, compression="zstd", compression_level=1, statistics=False)
        with self._open(".parquet") as member:
            member.write(packed.getbuffer())
        return self.archive.filelist[-1].filename

    def data(self, data: bytes) -> str:
        with self._open(".bytes") as member:
            member.write(data)
        return self.archive.filelist[-1].filename

    def manifest(self, content: dict[str, Any]) -> None:
        self.archive.writestr(MANIFEST, json.dumps(content, indent=1))


class Reader:
    """Raises ValueError for a member that is not what the manifest says."""

    def __init__(self, archive: zipfile.ZipFile, name: str, progress: Progress) -> None:
        self.archive, self.name, self.progress = archive, name, progress
        self.size, self.done = sum(info.file_size for info in archive.infolist()), 0
        limits.require_memory(1.5 * self.size, f"Opening {name}", "Close other programs, and try again.")

    def _open(self, member: str) -> Any:
        self.progress.report(self.done / max(1, self.size))
        self.done += self.archive.getinfo(member).file_size
        return self.archive.open(member)

    def array(self, member: str, dtype: type, *shape: int | None) -> NDArray[Any]:
        array = self.numbers(member, np.generic)
        require(
            array.ndim == len(shape)
            and all(size in (None, found) for size, found in zip(shape, array.shape, strict=True))
        )
        array = np.ascontiguousarray(array.astype(dtype, casting="same_kind", copy=False))
        array.flags.writeable = False
        return array

    def numbers(self, member: str, kind: type) -> NDArray[Any]:
        """An array of any shape."""
        with self._open(member) as stream:
            array = read_array(stream, self.name)
            require(not stream.read(1))  # reaching the end also checks the CRC
        require(np.issubdtype(array.dtype, kind))
        array.flags.writeable = False
        return array

    def indices(self, member: str, dtype: type, bound: int, *shape: int | None) -> NDArray[Any]:
        """The kernels check no index, so every one is checked here."""
        array = self.array(member, dtype, *shape)
        require(array.min(initial=0) >= 0 and (not array.size or array.max() < bound))
        return array

    def offsets(self, member: str, total: int) -> NDArray[Any]:
        array = self.array(member, np.int64, None)
        require(len(array) > 0 and array[0] == 0 and array[-1] == total and (np.diff(array) >= 0).all())
        return array

    def data(self, member: str) -> bytes:
        with self._open(member) as stream:
            return stream.read()

    def table(self, member: str) -> pl.DataFrame:
        return pl.read_parquet(self.data(member))

    def manifest(self) -> Any:
        return json.loads(self.archive.read(MANIFEST))


def require(condition: object) -> None:
    if not condition:
        raise ValueError("its parts do not fit together")
