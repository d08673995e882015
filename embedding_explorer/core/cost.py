"""What a piece of work costs, and the versions of the software that did it."""

import contextlib
import functools
import importlib.metadata
import platform
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass


@dataclass
class Cost:
    """Of the whole process, so it includes whatever else the program was doing and holding."""

    cpu_seconds: float = 0
    peak_memory: int = 0


@contextlib.contextmanager
def measured() -> Iterator[Cost]:
    """The cost is kept current while the block runs."""
    import psutil

    cost, process, began, ended = Cost(), psutil.Process(), time.process_time(), threading.Event()

    def look() -> None:
        cost.cpu_seconds = time.process_time() - began
        cost.peak_memory = max(cost.peak_memory, process.memory_info().rss)

    def watch() -> None:
        while not ended.wait(0.05):
            look()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield cost
    finally:
        ended.set()
        watcher.join()
        look()


@functools.cache
def versions(*packages: str) -> dict[str, str]:
    return {"Python": platform.python_version()} | {
        name: importlib.metadata.version(name) for name in packages
    }
