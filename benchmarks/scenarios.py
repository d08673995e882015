"""What window.py times. Each function starts the app, as a user would."""

import os
import statistics
import time
from pathlib import Path

from PySide6.QtCore import QEvent, QEventLoop, QPointF, Qt, QTimer
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication

from embedding_explorer.gui.app import start


class App:
    def __init__(self):
        self.window = start()
        self.map, self.session = self.window.map_page, self.window.session
        QApplication.processEvents()
        self.shown = time.time() - float(os.environ["LAUNCHED"])
        self.stall, self.beat = 0, time.perf_counter()
        self.pulse = QTimer(interval=5, timeout=self.feel_pulse)
        self.pulse.start()

    def feel_pulse(self):
        now = time.perf_counter()
        self.stall, self.beat = max(self.stall, now - self.beat), now

    def until(self, condition):
        """The time at which it became true."""
        loop = QEventLoop()
        timer = QTimer(interval=20, timeout=lambda: condition() and loop.quit())
        timer.start()
        loop.exec()
        timer.stop()
        return time.perf_counter()

    def idle(self):
        return self.until(lambda: not list(self.session.jobs) and not self.map.canvas.is_moving)

    def settled(self):
        return self.until(lambda: self.map.source.layout and self.map.source.layout.settled)

    def read_the_welcome_page(self):
        end = time.perf_counter() + 1
        return self.until(lambda: time.perf_counter() > end)

    @property
    def stalls(self):
        return f"longest stall {self.stall * 1000:.0f} ms"


def sample():
    app = App()
    clicked = app.read_the_welcome_page()
    app.window.welcome.sample_button.click()
    seconds = app.settled() - clicked
    app.idle()
    return f"window shown in {app.shown:.1f} s; sample to settled map {seconds:.1f} s; {app.stalls}"


def train_and_save(corpus, workspace):
    app = App()
    began = app.read_the_welcome_page()
    app.window.opener.open([Path(corpus)])
    read = app.until(lambda: app.session.corpus)
    app.window.train_panel.train()
    trained = app.until(lambda: app.session.model)
    app.window.analogy_panel.ask(("man", "king", "woman"))
    app.idle()
    app.window.keeper.path = Path(workspace)
    app.window.keeper.save()
    app.idle()
    answer = app.window.analogy_panel.answer.text()
    return (
        f"read in {read - began:.1f} s, trained in {trained - read:.1f} s; "
        f"king − man + woman = {answer}; {app.stalls}"
    )


def reopen(workspace):
    app = App()
    began = app.read_the_welcome_page()
    app.window.opener.open([Path(workspace)])
    seconds = app.until(lambda: app.map.canvas.scatter and app.map.canvas.scatter.labels) - began
    app.idle()
    return f"workspace to labelled map {seconds:.1f} s; {app.stalls}"


def pages(workspace):
    app = App()
    window = app.window
    app.read_the_welcome_page()
    window.opener.open([Path(workspace)])
    app.until(lambda: app.session.model)
    steps = {
        "concordance": lambda: (app.session.select("the"), window.show_page("Text")),
        "why close": window.word_panel.why_button.click,
        "index and encode": lambda: window.show_page("Search"),
        "a query": lambda: window.search_page.query.setText("floods on the river"),
        "bias": lambda: window.show_page("Bias"),
    }
    lines = []
    for name, step in steps.items():
        began, app.stall = app.idle(), 0
        step()
        if name == "a query":
            app.until(lambda: window.search_page.hits)
        lines.append(f"{name} {app.idle() - began:.2f} s, {app.stalls}")
    return "; ".join(lines)


def large_map(vectors):
    app = App()
    app.read_the_welcome_page()
    app.window.opener.open([Path(vectors)])
    began = app.until(lambda: app.session.model)
    placed = app.until(lambda: app.map.source.layout and app.map.source.layout.placed) - began
    settled = app.settled() - began
    app.idle()
    report = f"{app.map.shown:,} words placed in {placed:.1f} s, refined in {settled:.1f} s; {app.stalls}"

    canvas, left, none = app.map.canvas, Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton

    def mouse(kind, step, button, held):
        """Milliseconds to handle the event and paint the result."""
        at, before = QPointF(300 + 2 * step, 300 + step), time.perf_counter()
        event = QMouseEvent(
            kind, at, canvas.viewport().mapToGlobal(at), button, held, Qt.KeyboardModifier.NoModifier
        )
        QApplication.sendEvent(canvas.viewport(), event)
        for _ in range(2):
            QApplication.processEvents()
        return 1000 * (time.perf_counter() - before)

    for zoom in (1, 4, 16):
        hover = [mouse(QEvent.Type.MouseMove, 3 * step, none, none) for step in range(40)]
        mouse(QEvent.Type.MouseButtonPress, 0, left, left)
        frames = [mouse(QEvent.Type.MouseMove, abs(30 - step % 60), none, left) for step in range(90)]
        mouse(QEvent.Type.MouseButtonRelease, 0, left, none)
        report += (
            f"\n  {canvas.width()} × {canvas.height()}, zoom {zoom}, "
            f"{len(canvas.scatter.labels)} labels: frame "
            f"{statistics.median(frames):.1f} ms (slowest tenth "
            f"{statistics.quantiles(frames, n=10)[-1]:.1f}), "
            f"hover {statistics.median(hover):.1f} ms"
        )
        canvas.box.scaleBy((0.25, 0.25))
        canvas.repaint()
    return report
