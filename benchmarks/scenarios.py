"""What window.py times. Each function starts the app, as a user would."""

import json
import os
import statistics
import time
from pathlib import Path

from PySide6.QtCore import QEvent, QEventLoop, QPointF, Qt, QTimer
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication, QDialog

from embedding_explorer.gui.app import start
from embedding_explorer.gui.dialogs import asking

from shared import QUERY, QUESTIONS, RUNS, WORD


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
        timer = QTimer(interval=5, timeout=lambda: condition() and loop.quit())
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


def concordance(workspace):
    app = App()
    window = app.window
    app.read_the_welcome_page()
    window.opener.open([Path(workspace)])
    app.until(lambda: app.session.model)
    app.session.select("the")
    began, app.stall = app.idle(), 0
    window.show_page("Text")
    seconds = app.until(lambda: window.text_page.pages["uses"].lines.table.rows) - began
    app.idle()
    return f"the concordance of “the” {seconds:.3f} s; {app.stalls}"


def pretrained_encoder():
    app = App()
    began = app.read_the_welcome_page()
    app.window.opener.open_encoder("sentence-transformers/all-MiniLM-L6-v2")
    seconds = app.until(lambda: app.session.model) - began
    app.idle()
    return f"PyTorch and MiniLM loaded in {seconds:.1f} s; {app.stalls}"


def every_feature(folder):
    """Each feature's seconds and longest stall, as JSON. The inputs are those that features.py writes."""
    app, folder, results = App(), Path(folder), {}
    window, session = app.window, app.session
    app.read_the_welcome_page()

    def measure(name, act, shown=None, *, then_idle=True):
        began, app.stall = app.idle() if name != "map" else time.perf_counter(), 0
        act()
        seconds = (app.until(shown) if shown else app.idle()) - began
        if then_idle:
            app.idle()
        results[name] = seconds, app.stall

    def section(title, key):
        window.show_page(title)
        window.pages[title].tabs.setCurrentWidget(page := window.pages[title].pages[key])
        return page

    def answer(owner, question, reply):
        setattr(owner, question, lambda *ignored: reply)

    def open_text(name):
        window.opener.open([folder / name])
        app.idle()

    measure("read", lambda: window.opener.open([folder / "text.txt"]), lambda: session.corpus)
    measure("phrases", window.corpus_panel.phrases)
    for dialog in window.findChildren(QDialog):
        dialog.reject()
    measure("train", window.train_panel.train, lambda: session.model, then_idle=False)
    measure("map", lambda: None, lambda: session.entry.layouts)
    rows = window.word_panel.neighbours.rows
    measure("neighbours", lambda: session.select(WORD), lambda: window.word_panel.neighbours.rows is not rows)
    session.test_sets["questions"] = QUESTIONS.read_text()
    measure("evaluate", lambda: window.show_page("Quality"))
    answer(asking, "file_and_kind_to_save", (folder / "window.vec", "word2vec text"))
    measure("export", window.models_panel.export)
    window.keeper.path = folder / "window.eex"
    measure("save", window.keeper.save)
    measure(
        "concordance",
        lambda: window.show_page("Text"),
        lambda: window.text_page.pages["uses"].lines.table.rows,
    )
    window.search_page.query.setText(QUERY)
    measure("search", lambda: window.show_page("Search"))
    measure("bias", lambda: section("Bias", "association"))
    model = session.model
    measure("debias", section("Bias", "debias").make)
    session.choose_model(model)
    answer(asking, "number", RUNS)
    measure("stability", window.models_panel.check_stability, lambda: session.entry.ensemble)
    section("Classify", "words").source.choose(folder / "tags.conll")
    measure("tag", section("Classify", "words").train, lambda: session.entry.taggers)
    open_text("rows.csv")
    measure("classify", section("Classify", "texts").train, lambda: session.entry.classifiers)
    for name in ("first.txt", "second.txt"):
        open_text(name)
    changes = section("Compare", "changes")
    changes.sides.kind.setCurrentIndex(1)
    for choice, corpus in zip((changes.sides.first, changes.sides.second), session.corpora[-2:], strict=True):
        choice.set_key(corpus)
    measure("compare", changes.compare, lambda: changes.table.rows)
    return json.dumps(results)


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
