"""Reading NumPy's `.npy` format from a stream that may lie about its size."""

import math
import tokenize
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from embedding_explorer.core import limits
from embedding_explorer.core.errors import UserError

MAGIC = b"\x93NUMPY"


def read_array(stream: IO[bytes], name: str, first_rows: int | None = None) -> NDArray[Any]:
    """Never unpickles. `np.load` would allocate whatever the header claims before reading a byte."""
    formats = np.lib.format
    try:
        read_header = (
            formats.read_array_header_1_0
            if formats.read_magic(stream) == (1, 0)
            else formats.read_array_header_2_0
        )
        shape, by_column, dtype = read_header(stream)
    except (ValueError, SyntaxError, TypeError, tokenize.TokenError) as error:
        raise UserError(f"{name} is damaged, or is not a NumPy array.") from error
    if dtype.hasobject:
        raise UserError(
            f"{name} holds pickled Python objects, which could run code. Save plain arrays instead."
        )
    if min(shape, default=0) < 0 or not dtype.itemsize:
        raise UserError(f"{name} is damaged, or is not a NumPy array.")
    if shape and first_rows is not None and not by_column:
        shape = (min(shape[0], first_rows), *shape[1:])
    size = math.prod(shape) * dtype.itemsize
    limits.require_memory(size, f"An array of shape {shape} in {name}", "Load only its first words.")
    # The system commits this memory only as the bytes arrive.
    data, filled = np.empty(size, np.uint8), 0
    while filled < size and (more := stream.read(min(size - filled, 1 << 22))):
        data[filled : filled + len(more)] = np.frombuffer(more, np.uint8)
        filled += len(more)
    if filled < size:
        rows = shape[0] if shape else 1
        raise UserError(f"The header of {name} promises {rows:,} rows, but it has {filled * rows // size:,}.")
    array = data.view(dtype).reshape(shape, order="F" if by_column else "C")
    return array[:first_rows] if shape else array
