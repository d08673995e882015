"""What an unexpected exception shows: a log to copy, and a way to save."""

import platform
import sys
import traceback
from typing import TYPE_CHECKING

from PySide6 import __version__ as qt_version
from PySide6.QtWidgets import QApplication

from embedding_explorer import __version__
from embedding_explorer.gui.dialogs.base import Dialog
from embedding_explorer.gui.widgets.parts import button, column, label, text_box

if TYPE_CHECKING:
    from embedding_explorer.gui.window import MainWindow

_MOST_FAULTS = 20


class FaultDialog(Dialog):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window, "Something went wrong", (720, 440))
        self._logged: set[str] = set()
        self.log = text_box("Log")
        self.log.setReadOnly(True)
        self.log.setPlainText(
            f"Embedding Explorer {__version__}, Python {platform.python_version()}, "
            f"PySide6 {qt_version}, {platform.platform()}\n"
        )
        self.copy_button = button(
            "Copy the log", lambda: QApplication.clipboard().setText(self.log.toPlainText())
        )
        self.save_button = button("Save my work", window.keeper.save, "primary")
        self.save_button.setEnabled(window.session.unsaved)
        about = (
            "This is a fault in the app. Your work is still here, "
            "and you can go on. Nothing has been sent anywhere. "
            "If you report it, read the log first: it may quote file names or words of yours."
        )
        self.lay_out(
            column(label(about), self.log, spacing=10), self.copy_button, self.save_button, close="Close"
        )

    def add(self, trace: str) -> None:
        if trace not in self._logged and len(self._logged) < _MOST_FAULTS:
            self._logged.add(trace)
            self.log.appendPlainText(trace)


def report_fault(window: "MainWindow", error: BaseException) -> None:
    """One dialog gathers them all, since a fault in painting repeats with every frame."""
    trace = "".join(traceback.format_exception(error))
    print(trace, file=sys.stderr)
    dialog = next(
        (each for each in window.findChildren(FaultDialog) if each.isVisible()), None
    ) or FaultDialog(window)
    dialog.add(trace)
    dialog.show()
