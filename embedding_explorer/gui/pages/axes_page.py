"""Words on axes that the user defines, relations as arrows, and a list's similarities."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtWidgets import QStackedWidget, QTabBar

from embedding_explorer.analysis import axes
from embedding_explorer.analysis.captions import describe_model
from embedding_explorer.analysis.trust.stability import Ensemble
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.wording import listed, quoted
from embedding_explorer.gui.dialogs.export import ExportDialog
from embedding_explorer.gui.figures.diagrams import HeatMap
from embedding_explorer.gui.figures.scene import Mark, Scene
from embedding_explorer.gui.figures.style import Figure
from embedding_explorer.gui.pages.base import Page
from embedding_explorer.gui.session import Session
from embedding_explorer.gui.warm_up import prepare_map
from embedding_explorer.gui.widgets.canvas import Canvas
from embedding_explorer.gui.widgets.figure_view import FigureView
from embedding_explorer.gui.widgets.parts import (
    STRETCH,
    Choice,
    boxed,
    button,
    column,
    debounced,
    label,
    row,
    text_box,
)
from embedding_explorer.gui.widgets.table import Column, Table
from embedding_explorer.text.word_lists import parse_pairs, parse_words
from embedding_explorer.vectors.word_vectors import WordVectors

_JOB = "axes"
_LARGEST_HEAT_MAP = 100
# name → (title, example)
_BOXES = {
    "x": ("Across, left to right", "poor -> rich\npoverty -> wealth\nhunger -> abundance"),
    "y": ("Up, bottom to top", "war -> peace\nenemy -> friend\nfear -> hope"),
    "pairs": (
        "Pairs, one a line",
        "france -> paris\nengland -> london\nspain -> madrid\nitaly "
        "-> rome\ngermany -> berlin\njapan -> tokyo",
    ),
    "words": (
        "Words",
        "farmer soldier banker teacher doctor judge worker merchant "
        "gold bread church school army navy railroad factory",
    ),
}
_MODES = {"Axes": ("x", "y", "words"), "Relation": ("pairs",), "Heat map": ("words",)}


class Plot(NamedTuple):
    drawing: Scene | HeatMap
    remark: str
    columns: list[Column]
    rows: list[tuple[Any, ...]]
    missing: list[str]


class AxesPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(
            session,
            "Put words on your own axes",
            "This page plots words along directions such as poor to rich.",
        )
        self.plot: Plot | None = None
        self.mode = QTabBar(expanding=False)
        for name in _MODES:
            self.mode.addTab(name)
        self.boxes = {name: text_box(title, height=78) for name, (title, _) in _BOXES.items()}
        self._columns = {
            name: boxed(column(label(title, "small"), self.boxes[name], spacing=2))
            for name, (title, _) in _BOXES.items()
        }
        self.word_list = Choice("Which words to plot", letters=13)
        self.numbers_button = button("Numbers", self._arrange, tip="Show the values as a table")
        self.numbers_button.setCheckable(True)
        self.export_button = button("Export…", self.export)
        self.remark = label(kind="small")
        self.canvas = Canvas("Axes plot", equal_scales=False)
        self.heat_map = FigureView("Heat map")
        self.table = Table("Values")
        self._views = QStackedWidget()
        for widget in (self.canvas, self.heat_map, self.table):
            self._views.addWidget(widget)
            widget.word_clicked.connect(session.select)
        top = row(self.mode, STRETCH, self.word_list, self.numbers_button, self.export_button)
        boxes = row(*self._columns.values(), spacing=10)
        self.lay_out(top, boxes, self.problem, self._views, self.remark, growing=3, margins=(12, 8, 12, 8))
        self.edited = debounced(self, self.outdate, 300)
        for box in self.boxes.values():
            box.textChanged.connect(self.edited)
            box.textChanged.connect(lambda box=box: session.touch() if box.hasFocus() else None)
        self.follow(
            self.mode.currentChanged, self.word_list.chosen, session.model_changed, session.results_changed
        )
        session.lists_changed.connect(self._offer_lists)
        session.word_changed.connect(self._draw)
        self.canvas.menu_wanted.connect(lambda at: self.canvas.show_export_menu(at, self.export))
        self.restore({})

    def axis_maker(self) -> Callable[[int], axes.Axis]:
        """Reads the boxes now. The function that it returns is safe on a worker."""
        texts, vectors = [self.boxes[name].toPlainText() for name in "xy"], self.session.vectors

        def make(number: int) -> axes.Axis:
            assert vectors is not None
            return axes.make_axis(vectors, parse_pairs(texts[number]))

        return make

    def _offer_lists(self) -> None:
        self.word_list.set_options(
            {None: "The typed words"} | {name: f"List: {name}" for name in self.session.word_lists}
        )
        self.outdate()

    def _arrange(self) -> None:
        needed = list(_MODES.values())[self.mode.currentIndex()]
        for name, widget in self._columns.items():
            widget.setVisible(name in needed and not (name == "words" and self.word_list.key))
        self.word_list.setVisible("words" in needed)
        drawing = self.heat_map if self.mode.currentIndex() == 2 else self.canvas
        self._views.setCurrentWidget(self.table if self.numbers_button.isChecked() else drawing)

    def refresh(self) -> None:
        self._arrange()
        session, mode, make_axis = self.session, self.mode.currentIndex(), self.axis_maker()
        if self.lacks(model=True) or (entry := session.entry) is None:
            session.jobs.drop(_JOB)
            self._show(None)
            return
        vectors, pairs = entry.model.vectors, self.boxes["pairs"].toPlainText()
        words = session.word_lists.get(self.word_list.key) or parse_words(self.boxes["words"].toPlainText())

        def work(progress: Progress) -> Plot:
            prepare_map()
            if mode == 1:
                return _relation_plot(axes.relation(vectors, parse_pairs(pairs)))
            known, missing = axes.known_words(vectors, words)
            if len(known) < 1 + (mode == 2):
                raise UserError(f"Give {'two or more' if mode else 'some'} words that the model knows.")
            return (
                _heat_plot(vectors, known, missing)
                if mode
                else _axes_plot(vectors, known, missing, make_axis(0), make_axis(1), entry.ensemble)
            )

        session.jobs.start(_JOB, work, self._show, lambda error: self._show(None, error))

    def _show(self, plot: Plot | None, error: UserError | None = None) -> None:
        self.plot = plot
        self.problem.show_problem(
            UserError(f"Not in the vocabulary, so left out: {listed(plot.missing)}.")
            if plot and plot.missing
            else error
        )
        self.remark.setText(plot.remark if plot else "")
        self.table.show_rows(*((plot.rows, plot.columns) if plot else ([], [])))
        self.export_button.setEnabled(plot is not None)
        self.canvas.follows_scene = True
        self._draw()

    def _draw(self) -> None:
        drawing, word = self.plot and self.plot.drawing, self.session.word
        self.heat_map.show_figure(drawing if isinstance(drawing, HeatMap) else None, self._caption())
        if isinstance(drawing, Scene) and word and word in drawing.vocabulary:
            drawing = dataclasses.replace(
                drawing, marks=(Mark(word, "selected", drawing.vocabulary.index(word)),)
            )
        self.canvas.show_scene(drawing if isinstance(drawing, Scene) else None, 400)

    def _caption(self) -> str:
        entry = self.session.entry
        return f"{self.plot.remark} {describe_model(entry.model)}" if self.plot and entry else ""

    def _figure(self) -> Figure | None:
        return self.canvas.figure() or self.heat_map.figure

    def export(self) -> None:
        if figure := self._figure():
            ExportDialog(self, figure, self.mode.tabText(self.mode.currentIndex()), self._caption()).open()

    def state(self) -> dict[str, Any]:
        return {"mode": self.mode.currentIndex(), "list": self.word_list.key} | {
            name: box.toPlainText() for name, box in self.boxes.items()
        }

    def restore(self, state: dict[str, Any]) -> None:
        for name, box in self.boxes.items():
            box.setPlainText(state.get(name, _BOXES[name][1]))
        self.mode.setCurrentIndex(state.get("mode", 0))
        self._offer_lists()
        self.word_list.set_key(state.get("list"))


def _agreement(axis: axes.Axis) -> str:
    if axis.agreement is None:
        return "one pair, which is unsteady; add more"
    each = ", ".join(
        f"{low} → {high} {value:z.2f}"
        for (low, high), value in zip(axis.pairs[:6], axis.pair_agreement, strict=False)
    )
    return f"the pairs agree at cosine {axis.agreement:.2f} ({each}{', …' * (len(axis.pairs) > 6)})"


def _axes_plot(
    vectors: WordVectors,
    words: list[str],
    missing: list[str],
    x: axes.Axis,
    y: axes.Axis,
    ensemble: Ensemble | None,
) -> Plot:
    places = axes.positions_on(vectors, words, x, y).tolist()
    titles = (f"Cosine with {x.title}", f"Cosine with {y.title}")
    scene = Scene.of_words(words, np.array(places), titles)
    remark = f"Across: {_agreement(x)}. Up: {_agreement(y)}."
    if ensemble:
        intervals = list(zip(*(ensemble.on_axis(words, axis.pairs) for axis in (x, y)), strict=True))
        table = np.array(
            [
                [each or [value] * 3 for each, value in zip(*pair, strict=True)]
                for pair in zip(intervals, places, strict=True)
            ]
        )
        scene = dataclasses.replace(Scene.of_words(words, table[:, :, 0], titles), error_bars=table[:, :, 1:])
        rare = [word for word, pair in zip(words, intervals, strict=True) if None in pair]
        remark += f" Too rare for error bars: {listed(rare)}." * bool(rare)
        places, remark = intervals, f"Points are means, with {ensemble.describe()} {remark}"
    return Plot(
        scene,
        remark,
        [Column("Word", word=True), Column(x.title, ".3f", width=220), Column(y.title, ".3f", width=220)],
        [(word, *place) for word, place in zip(words, places, strict=True)],
        [*x.missing, *y.missing, *missing],
    )


def _relation_plot(relation: axes.Relation) -> Plot:
    pairs = relation.axis.pairs
    titles = ("Along the pairs' mean offset", "Main difference between the pairs")
    arrows = tuple((2 * number, 2 * number + 1) for number in range(len(pairs)))
    return Plot(
        Scene.of_words([word for pair in pairs for word in pair], relation.xy, titles, arrows),
        f"This plane shows {relation.shown:.0%} of the arrows' squared length. "
        f"In the full space, {_agreement(relation.axis)}.",
        [Column("From", word=True), Column("To", word=True), Column("Cosine with the other pairs", ".3f")],
        [(*pair, value) for pair, value in zip(pairs, relation.axis.pair_agreement or [None], strict=True)],
        list(relation.axis.missing),
    )


def _heat_plot(vectors: WordVectors, words: list[str], missing: list[str]) -> Plot:
    found = axes.similarities(vectors, words[:_LARGEST_HEAT_MAP])
    odd = f" The odd one out is {quoted(found.odd_one_out)}." if found.odd_one_out else ""
    cut = f" These are the first {_LARGEST_HEAT_MAP} of {len(words):,} words." * (
        len(words) > _LARGEST_HEAT_MAP
    )
    return Plot(
        HeatMap(found.words, found.cosines),
        f"Cosines, with similar words side by side.{odd}{cut}",
        [Column("Word", word=True, width=110), *(Column(word, ".2f", width=70) for word in found.words)],
        [(word, *cosines) for word, cosines in zip(found.words, found.cosines.tolist(), strict=True)],
        missing,
    )
