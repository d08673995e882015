"""Train word embeddings on your own text, and understand them. docs/python.md is the guide."""

import os
from typing import TYPE_CHECKING

__version__ = "0.1.0"

# NumPy and SciPy each bring a pool of BLAS threads, which by default spin long after their work is done.
# With few cores they starve each other, and fitting a classifier takes three times as long.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")

if TYPE_CHECKING:
    from embedding_explorer.api import *  # noqa: F403
else:
    # The window and the commands start faster if nothing is loaded until it is used.
    def __getattr__(name: str) -> object:
        from importlib import import_module

        api = None if name.startswith("_") and name != "__all__" else import_module("embedding_explorer.api")
        if api is None or name not in (*api.__all__, "__all__"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(api, name)

    def __dir__() -> list[str]:
        return __getattr__("__all__")
