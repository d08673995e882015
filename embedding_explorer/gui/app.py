"""Starting the window."""

import gc
import itertools
import os
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from embedding_explorer.core.places import TITLE
from embedding_explorer.gui.dialogs.fault import report_fault
from embedding_explorer.gui.warm_up import prepare_everything
from embedding_explorer.gui.window import MainWindow


def start() -> MainWindow:
    """Show the window. The caller runs Qt's event loop."""
    app = QApplication.instance() or QApplication(["embedding-explorer"])
    QApplication.setApplicationName(TITLE)
    QApplication.setStyle("Fusion")
    # Painting a frame takes the GIL many times, and would wait 5 ms for it each time.
    sys.setswitchinterval(0.0005)
    window = MainWindow()
    if screen := window.screen():
        window.resize(window.size().boundedTo(screen.availableSize()))
    window.show()

    # A collection on a worker could destroy Qt objects there, so they all run on this thread.
    gc.disable()
    collector = QTimer(app, interval=1000)
    collector.timeout.connect(partial(_collect, window, itertools.count(1)))
    collector.start()
    # The libraries' objects last for ever, and walking them would make each full collection a stall.
    QTimer.singleShot(
        100,
        window,
        lambda: window.session.jobs.start("warm up", prepare_everything, lambda result: gc.freeze()),
    )
    return window


def _collect(window: MainWindow, ticks: Iterator[int]) -> None:
    """A full pass over all that Numba and PyTorch load takes a moment, so it waits for a quiet one."""
    idle = not list(window.session.jobs) and not QApplication.mouseButtons()
    gc.collect(2 if next(ticks) % 30 == 0 and idle else 1)


def run(paths: Sequence[Path]) -> None:
    window = start()
    sys.excepthook = lambda kind, error, trace: report_fault(window, error)
    window.opener.open(paths)
    code = QApplication.exec()
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.flush()
    # Everything is saved by now. A worker in the middle of compiling would only delay the exit.
    os._exit(code)
