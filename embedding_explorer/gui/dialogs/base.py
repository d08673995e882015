"""What every dialog shares: a line for problems, Cancel, and jobs that end when it closes."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QLayout, QWidget

from embedding_explorer.core.errors import UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.gui.dialogs import asking
from embedding_explorer.gui.widgets.parts import STRETCH, WordLinks, button, column, row
from embedding_explorer.gui.widgets.status import JobStrip


class Dialog(QDialog):
    def __init__(self, parent: QWidget, title: str, size: tuple[int, int]) -> None:
        super().__init__(parent.window())
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(*size)
        self.jobs = asking.jobs_of(parent)
        self.problem = WordLinks("problem")
        self._job = f"dialog {id(self)}"

    def lay_out(self, body: QLayout, *buttons: QWidget, close: str = "Cancel") -> None:
        footer = row(STRETCH, JobStrip(self.jobs), button(close, self.reject), *buttons)
        layout = column(body, self.problem, footer, spacing=10, margins=(16, 16, 16, 14))
        layout.setStretch(0, 1)
        self.setLayout(layout)

    def run(self, work: Callable[[Progress], Any], done: Callable[[Any], object]) -> None:
        """Replaces this dialog's last job."""
        self.problem.show_problem(None)
        self.jobs.start(self._job, work, done, self.fail, shown=True)

    def fail(self, error: UserError) -> None:
        self.jobs.drop(self._job)
        self.problem.show_problem(error)

    def done(self, result: int) -> None:
        self.jobs.drop(self._job)
        super().done(result)
