"""The one object through which a long function reports, pauses, stops and is cancelled."""

import threading
import time
from typing import Any

from embedding_explorer.core.errors import Cancelled


class Progress:
    """Shared by a job and its watcher. The job writes; the watcher polls, from any thread.

    `stop` asks the job to finish early and keep what it has. `cancel` throws the work away.
    """

    def __init__(self, *, wants_snapshots: bool = False) -> None:
        self.wants_snapshots = wants_snapshots
        self.label = ""
        self.fraction: float | None = None
        self.snapshot: Any = None  # the latest partial result
        self.curve: list[tuple[float, float]] = []  # (epoch, loss) so far
        self.curve_parts: dict[str, list[tuple[float, float]]] = {}  # where the loss is a sum, its terms
        self.can_stop = False  # whether there is yet anything for `stop` to keep
        self.stopping = False
        self.cancelled = False
        self._unpaused = threading.Event()
        self._unpaused.set()
        self._paused_at = 0.0
        self._paused_seconds = 0.0
        self._stage_began = self.clock()

    def stage(self, label: str, *, can_stop: bool = False) -> None:
        """Begin a step of the job. Its length is unknown until the first `report`."""
        self.can_stop = can_stop
        self.label, self.fraction, self._stage_began = label, None, self.clock()
        self.check()

    def report(self, fraction: float) -> None:
        self.fraction = min(1.0, fraction)
        self.check()

    def check(self) -> None:
        """Wait while paused, and raise `Cancelled` if cancelled."""
        self._unpaused.wait()
        if self.cancelled:
            raise Cancelled

    def within(self, start: float | None = None, end: float = 1) -> "Progress":
        """For a step of this stage: it pauses and cancels with it, and fills `start` to `end` of the bar."""
        return _Step(self, start, end)

    def clock(self) -> float:
        """Seconds on a clock that stands still while the job is paused."""
        return (self._paused_at if self.paused else time.perf_counter()) - self._paused_seconds

    @property
    def seconds_left(self) -> float | None:
        fraction, spent = self.fraction, self.clock() - self._stage_began
        if not fraction or spent < 0.3:
            return None
        return spent * (1 - fraction) / fraction

    @property
    def paused(self) -> bool:
        return not self._unpaused.is_set()

    def pause(self) -> None:
        if not (self.paused or self.stopping or self.cancelled):
            self._paused_at = time.perf_counter()
            self._unpaused.clear()

    def resume(self) -> None:
        if self.paused:
            self._paused_seconds += time.perf_counter() - self._paused_at
            self._unpaused.set()

    def stop(self) -> None:
        self.stopping = True
        self.resume()

    def cancel(self) -> None:
        self.cancelled = True
        self.resume()


class _Step(Progress):
    def __init__(self, whole: Progress, start: float | None, end: float) -> None:
        super().__init__()
        self._whole, self._start, self._end = whole, start, end

    def check(self) -> None:
        if self._start is not None and self.fraction is not None:
            self._whole.report(self._start + self.fraction * (self._end - self._start))
        self._whole.check()
