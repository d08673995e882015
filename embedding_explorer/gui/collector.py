"""Collecting garbage on the window's thread alone, since on a worker it could destroy Qt objects there."""

import gc
import sys

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QApplication

from embedding_explorer.gui.jobs import Jobs

# Often, because a pass takes as long as there are new objects, and a library that is loading makes many.
_TICK_MILLISECONDS = 100
_TICKS_TO_A_FULL_PASS = 300


class Collector(QObject):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self._jobs, self._ticks, self._modules = jobs, 0, 0
        gc.disable()
        timer = QTimer(self, interval=_TICK_MILLISECONDS)
        timer.timeout.connect(self._collect)
        timer.start()

    def _collect(self) -> None:
        self._ticks += 1
        quiet = not list(self._jobs) and not QApplication.mouseButtons()
        if quiet and self._ticks >= _TICKS_TO_A_FULL_PASS:
            self._ticks = 0
            gc.collect()
        else:
            gc.collect(1)
        # Libraries' objects last for ever, and walking them would make each full pass a stall.
        if len(sys.modules) > self._modules:
            self._modules = len(sys.modules)
            gc.freeze()
