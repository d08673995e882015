"""The stated limits on input. docs/formats.md lists them for users."""

from embedding_explorer.core.errors import LimitError
from embedding_explorer.core.wording import byte_size

FILE_BYTES = 16 * 10**9  # before and after unpacking
LINE_CHARACTERS = 10**9
# Text packs about 4 to 1 and logs 100 to 1. Small files may pack as well as they like.
UNPACK_RATIO = 300
UNPACK_RATIO_FROM_BYTES = 256 * 10**6
FILES = 10**6
FOLDER_DEPTH = 64
ARCHIVE_DEPTH = 3
JSON_DEPTH = 100
VECTOR_DIMENSIONS = 65_536
EXPRESSION_CHARACTERS = 10_000
EXPRESSION_DEPTH = 50


def available_memory() -> int:
    import psutil

    return int(psutil.virtual_memory().available)


def require_memory(needed: float, job: str, way_out: str) -> None:
    """Refuse a job that would make the computer swap."""
    if needed > 50e6 and needed > (free := available_memory()):
        raise LimitError(
            f"{job} needs about {byte_size(needed)} of memory, and {byte_size(free)} is free. {way_out}"
        )


def check_unpacked(name: str, packed: int, unpacked: int) -> None:
    if unpacked > FILE_BYTES:
        raise LimitError(f"{name} holds more than {byte_size(FILE_BYTES)}, the limit for one file.")
    if unpacked > max(UNPACK_RATIO_FROM_BYTES, UNPACK_RATIO * packed):
        raise LimitError(
            f"{name} unpacks to over {UNPACK_RATIO} times its size, which is past the limit. "
            "If you trust it, unpack it yourself and open the result."
        )
