"""The strip that shows long jobs, and the banner for messages that belong to no one panel."""

import time
from functools import partial

from PySide6.QtWidgets import QFrame, QProgressBar, QWidget

from embedding_explorer.core.progress import Progress
from embedding_explorer.core.wording import time_left
from embedding_explorer.gui.jobs import Jobs
from embedding_explorer.gui.widgets.parts import STRETCH, Action, button, label, row, tool

_SHOW_AFTER_SECONDS = 0.25


def describe_progress(progress: Progress) -> str:
    if progress.paused:
        return "Paused"
    left = progress.seconds_left
    return f"{progress.label or 'Working'}…" + (f" {time_left(left)}" if left else "")


class Meter(QProgressBar):
    def __init__(self) -> None:
        super().__init__(textVisible=False)
        self.setAccessibleName("Progress")

    def follow(self, progress: Progress) -> None:
        self.setMaximum(0 if progress.fraction is None else 200)
        self.setValue(round(200 * (progress.fraction or 0)))


class JobStrip(QWidget):
    """Shows the newest long job."""

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs, self._key = jobs, ""
        self.text, self._meter = label(kind="small", wrap=False), Meter()
        self._meter.setFixedWidth(150)
        self.cancel_button = button("Cancel", lambda: jobs.cancel(self._key), "link")
        self.setLayout(
            row(STRETCH, self.text, self._meter, self.cancel_button, spacing=10, margins=(0, 0, 10, 0))
        )
        self.hide()
        jobs.polled.connect(self._refresh)

    def _refresh(self) -> None:
        shown = [
            (key, job)
            for key, job in self._jobs
            if job.shown and time.perf_counter() - job.began > _SHOW_AFTER_SECONDS
        ]
        self.setVisible(bool(shown))
        if shown:
            self._key, job = shown[-1]
            self.text.setText(describe_progress(job.progress))
            self._meter.follow(job.progress)


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.text = label()
        self._actions: list[Action] = []
        self.buttons = [button("", partial(self._choose, number)) for number in range(2)]
        layout = row(self.text, *self.buttons, tool("close", "Dismiss", self.hide), margins=(16, 7, 8, 7))
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.hide()

    def tell(self, message: str, *offers: tuple[str, Action], problem: bool = False) -> None:
        self.text.setText(message)
        self._actions = [action for _, action in offers]
        for number, each in enumerate(self.buttons):
            each.setVisible(number < len(offers))
            each.setText(offers[number][0] if number < len(offers) else "")
        self.setProperty("problem", problem)
        self.style().polish(self)
        self.show()

    def _choose(self, number: int) -> None:
        self.hide()
        self._actions[number]()
