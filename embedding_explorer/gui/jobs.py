"""Running work off the window's thread.

Workers never touch Qt. The window polls them, so every callback runs on the window's own thread.
"""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from embedding_explorer.core.errors import Cancelled, UserError, explain
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.threads import give_way

_POLL_MILLISECONDS = 15


@dataclass(eq=False)
class Job:
    work: Callable[[Progress], Any]
    done: Callable[[Any], object]
    failed: Callable[[UserError], object]
    on_snapshot: Callable[[Any], object] | None
    shown: bool  # in the status bar
    progress: Progress
    owner: object  # what the job is about, and pointless without
    thread: threading.Thread = field(init=False)
    began: float = field(default_factory=time.perf_counter)
    result: Any = None
    error: BaseException | None = None
    last_snapshot: Any = None

    def run(self) -> None:
        give_way()
        try:
            self.result = self.work(self.progress)
        except (Cancelled, UserError, MemoryError) as error:
            # A traceback would keep every array of the abandoned work alive.
            error.__cause__ = error.__context__ = None
            self.error = error.with_traceback(None)
        except BaseException as error:  # Polars' panics are not `Exception`s
            self.error = error


class Jobs(QObject):
    polled = Signal()
    problem = Signal(object)  # a UserError that its job did not handle
    cancelled = Signal(str)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._running: dict[str, Job] = {}
        self._abandoned: list[threading.Thread] = []
        self._timer = QTimer(self, interval=_POLL_MILLISECONDS)
        self._timer.timeout.connect(self._poll)

    def __contains__(self, key: str) -> bool:
        return key in self._running

    def __iter__(self) -> Iterator[tuple[str, Job]]:
        return iter(list(self._running.items()))

    def progress_of(self, key: str) -> Progress | None:
        return self._running[key].progress if key in self._running else None

    def start(
        self,
        key: str,
        work: Callable[[Progress], Any],
        done: Callable[[Any], object] = lambda result: None,
        failed: Callable[[UserError], object] | None = None,
        *,
        on_snapshot: Callable[[Any], object] | None = None,
        shown: bool = False,
        owner: object = None,
    ) -> None:
        """Replaces any job with the same key, whose callbacks then never run."""
        self.drop(key)
        progress = Progress(wants_snapshots=on_snapshot is not None)
        job = self._running[key] = Job(
            work, done, failed or self.problem.emit, on_snapshot, shown, progress, owner
        )
        job.thread = threading.Thread(target=job.run, name=key, daemon=True)
        job.thread.start()
        self._timer.start()

    def drop(self, *keys: str) -> None:
        for key in keys:
            if job := self._running.pop(key, None):
                job.progress.cancel()
                self._abandoned = [thread for thread in (*self._abandoned, job.thread) if thread.is_alive()]

    def cancel(self, key: str) -> None:
        """As `drop`, but at the user's request, so that the job's owner is told."""
        if key in self._running:
            self.drop(key)
            self.cancelled.emit(key)
            self.polled.emit()

    def shut_down(self, patience: float = 2) -> None:
        self.drop(*self._running)
        self._timer.stop()
        deadline = time.perf_counter() + patience
        for thread in self._abandoned:
            thread.join(max(0, deadline - time.perf_counter()))

    def _poll(self) -> None:
        for key, job in self:
            if self._running.get(key) is not job:  # an earlier callback replaced it
                continue
            ended = not job.thread.is_alive()
            if job.on_snapshot and job.progress.snapshot is not job.last_snapshot:
                job.last_snapshot = job.progress.snapshot
                job.on_snapshot(job.last_snapshot)
            if ended and self._running.get(key) is job:
                del self._running[key]
                self._finish(job)
        if not self._running:
            self._timer.stop()
        self.polled.emit()

    def _finish(self, job: Job) -> None:
        error = job.error
        if error is None:
            job.done(job.result)
        elif isinstance(error, UserError):
            job.failed(error)
        elif isinstance(error, MemoryError):
            job.failed(UserError(explain(error)))
        elif not isinstance(error, Cancelled):
            sys.excepthook(type(error), error, error.__traceback__)
            job.failed(UserError(explain(error)))
