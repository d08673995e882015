"""Saving results such as classifiers, which are plain trees of typed fields, and reading them back.

What is built on reading is decided by the field's declared type alone, never by the file.
"""

import dataclasses
import functools
import types
import typing
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import polars as pl

from embedding_explorer.core.arrays import Floats, Ints
from embedding_explorer.text.options import TextOptions
from embedding_explorer.workspace.container import Reader, Writer, require

# For values that are stored elsewhere, or in a way of their own.
Special = Mapping[type, Callable[[Any], Any]]


@functools.cache
def _fields(kind: Any) -> dict[str, Any]:
    return typing.get_type_hints(kind)


def packed(out: Writer, value: Any, special: Special) -> Any:
    """JSON, with arrays and columns of text as the names of their members."""
    if own := next((write for kind, write in special.items() if isinstance(value, kind)), None):
        return own(value)
    if isinstance(value, np.ndarray):
        return out.array(np.atleast_1d(value))
    if isinstance(value, pl.Series):
        return out.table({"text": value})
    if dataclasses.is_dataclass(value) or hasattr(value, "_fields"):
        value = {name: getattr(value, name) for name in _fields(value.__class__)}
    if isinstance(value, dict):
        return {name: packed(out, each, special) for name, each in value.items()}
    return [packed(out, each, special) for each in value] if isinstance(value, tuple | list) else value


def unpacked(read: Reader, kind: Any, data: Any, special: Special) -> Any:
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        return None if data is None else unpacked(read, parts[0], data, special)
    if kind in special:
        return special[kind](data)
    if kind in (Floats, Ints):
        return read.numbers(data, np.floating if kind == Floats else np.integer)
    if kind is pl.Series:
        return read.table(data)["text"]
    if origin is dict:
        return {name: unpacked(read, parts[1], each, special) for name, each in data.items()}
    if origin is tuple:
        return tuple(unpacked(read, parts[0], each, special) for each in data)
    if kind is TextOptions:
        return TextOptions.from_json(data)
    if kind in (str, int, float, bool):
        require(isinstance(data, str) == (kind is str))
        return kind(data)
    return kind(**{name: unpacked(read, each, data[name], special) for name, each in _fields(kind).items()})
