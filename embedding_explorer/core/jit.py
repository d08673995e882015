"""How every Numba kernel is compiled and cached."""

import functools
import hashlib
import os
import threading
from collections.abc import Callable
from typing import Any

import numba

from embedding_explorer.core.places import PACKAGE, cache_folder

# Everything but the flags that assume away NaN and infinity, which is how divergence is noticed.
FAST_MATH = {"reassoc", "contract", "nsz", "arcp", "afn"}
# Kernels allocate nothing, and without Numba's runtime an array passed to a helper costs no atomic count.
_OPTIONS: dict[str, Any] = {"fastmath": FAST_MATH, "error_model": "numpy", "_nrt": False}
_DECORATING = threading.Lock()  # workers import kernels side by side


@functools.cache
def _cache_folder() -> str:
    """Named after all the kernels' source, as Numba misses edits to helpers in other files."""
    digest = hashlib.sha256()
    for path in sorted(PACKAGE.rglob("*.py")):
        if b"core.jit" in (source := path.read_bytes()) or path.name == "jit.py":
            digest.update(source)
    try:
        folder = cache_folder(f"compiled/{digest.hexdigest()[:16]}")
    except OSError:
        return ""
    return str(folder) if os.access(folder, os.W_OK) else ""


def kernel(function: Callable[..., Any]) -> Any:
    """A serial function that Python calls, and that releases the GIL."""
    # Numba reads this setting while it decorates, so other libraries keep their own caches.
    with _DECORATING:
        shared, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _cache_folder()
        try:
            return numba.njit(nogil=True, cache=bool(_cache_folder()), no_cfunc_wrapper=True, **_OPTIONS)(
                function
            )
        finally:
            numba.config.CACHE_DIR = shared


def inlined(function: Callable[..., Any]) -> Any:
    """A helper that only kernels call."""
    return numba.extending.register_jitable(forceinline=True, **_OPTIONS)(function)
