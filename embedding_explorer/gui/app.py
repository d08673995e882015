"""Starting the window."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from embedding_explorer.core.places import TITLE
from embedding_explorer.gui.collector import Collector
from embedding_explorer.gui.dialogs.fault import report_fault
from embedding_explorer.gui.warm_up import prepare_everything
from embedding_explorer.gui.window import MainWindow


def start() -> MainWindow:
    """Show the window. The caller runs Qt's event loop."""
    if not QApplication.instance():
        QApplication(["embedding-explorer"])
    QApplication.setApplicationName(TITLE)
    QApplication.setStyle("Fusion")
    # Painting a frame takes the GIL many times, and would wait 5 ms for it each time.
    sys.setswitchinterval(0.0001)
    window = MainWindow()
    window.show_fitted()
    Collector(window.session.jobs)
    QTimer.singleShot(100, window, lambda: window.session.jobs.start("warm up", prepare_everything))
    return window


def run(paths: Sequence[Path]) -> None:
    window = start()
    sys.excepthook = lambda kind, error, trace: report_fault(window, error)
    window.opener.open(paths)
    code = QApplication.exec()
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.flush()
    # Everything is saved by now. A worker in the middle of compiling would only delay the exit.
    os._exit(code)
