"""The last two lessons: context, and bias with the cost of training."""

import functools
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtWidgets import QLayout, QWidget

from embedding_explorer.analysis.evaluation import evaluate
from embedding_explorer.analysis.lessons import context, toy
from embedding_explorer.analysis.test_sets import builtin_analogies
from embedding_explorer.contextual import extra
from embedding_explorer.core.arrays import Floats
from embedding_explorer.core.places import resource
from embedding_explorer.gui.figures.diagrams import HeatMap
from embedding_explorer.gui.figures.plots import DotPlot, exact
from embedding_explorer.gui.pages.learn.lesson import Lesson, slider
from embedding_explorer.gui.pages.learn.practice import Exercise
from embedding_explorer.gui.widgets.figure_view import FigureView
from embedding_explorer.gui.widgets.parts import (
    STRETCH,
    boxed,
    button,
    column,
    debounced,
    label,
    line_edit,
    row,
)
from embedding_explorer.gui.widgets.table import Column, Table
from embedding_explorer.workspace.opening import open_workspace
from embedding_explorer.workspace.workspace import Entry


@functools.cache
def _tiny_models() -> tuple[Entry, ...]:
    return open_workspace(resource(context.MODELS_FILE)).models


class Context(Lesson):
    key = "context"

    def build(self) -> list[QWidget | QLayout]:
        self.found: dict[str, Floats] = {}
        self.layer, self.layer_name = slider("Layer", 0, 4, 4), label(wrap=False)
        self.own = line_edit(
            "Your own sentence",
            "Add one in the corpus's words: the muddy bank lends gold",
        )
        self.origin, self.listing = label(kind="small"), label()
        self.titles = {name: label(kind="name") for name in ("word2vec", "ELMo", "BERT")}
        self.grids = {name: FigureView(f"Cosines in {name}") for name in self.titles}
        self.layer.valueChanged.connect(self._draw)
        self.own.textChanged.connect(debounced(self, self.outdate, 400))
        sides = row(
            column(self.listing, self.origin, STRETCH, spacing=16),
            *(column(self.titles[name], self.grids[name]) for name in self.titles),
            spacing=10,
        )
        for at in range(4):
            sides.setStretch(at, 1)
        return [row(self.layer_name, self.layer, self.own, spacing=14), sides]

    def refresh(self) -> None:
        live = extra.is_installed()
        texts = (*context.SENTENCES, *filter(None, [self.own.text().strip()[:200] * live]))
        self.own.setVisible(live)
        self.origin.setText(
            "Worked out on this computer."
            if live
            else "PyTorch is not installed, so ELMo's and BERT's numbers are recorded outputs."
        )

        def work() -> dict[str, Floats]:
            contextual = (
                {each.name: context.cosines(each.model, texts) for each in _tiny_models()}
                if live
                else context.recorded()
            )
            return {"word2vec": context.cosines(toy.dense_model(), texts), **contextual}

        def show(found: dict[str, Floats]) -> None:
            self.found = found
            self.listing.setText("\n\n".join(f"{number}.  {text}" for number, text in enumerate(texts, 1)))
            self._draw()

        self.work_out(work, show)

    def _draw(self) -> None:
        self.layer_name.setText(f"Layer {self.layer.value()}")
        least = min((float(layers.min()) for layers in self.found.values()), default=0)  # one scale for all
        for name, layers in self.found.items():
            layer = min(self.layer.value(), len(layers) - 1)
            numbers = tuple(map(str, np.arange(layers.shape[1]) + 1))
            self.titles[name].setText(f"{name}, layer {layer}" if len(layers) > 1 else name)
            self.grids[name].show_figure(
                HeatMap(numbers, layers[layer], with_diagonal=True, floor=min(0.8, least)),
                f"{self.titles[name].text()}. {toy.NAME}.",
            )

    def exercise(self) -> Exercise:
        return Exercise("Senses", "ELMo")


class Costs(Lesson):
    key = "costs"

    def build(self) -> list[QWidget | QLayout]:
        self.share, self.share_name = slider("How often the stereotype holds", 5, 10, 9), label(wrap=False)
        self.leans = FigureView("How the jobs lean")
        numbers = [
            Column(title, spec)
            for title, spec in (
                ("Seconds", ",.1f"),
                ("Size, MB", ",.2f"),
                ("App's peak, MB", ",.0f"),
                ("Analogies", ".0%"),
                ("Covered", ".0%"),
            )
        ]
        self.models = Table("Models by time, size and score", [Column("Model", width=330), *numbers])
        offers = {
            "Train on the sample": "Try the sample",
            "Add the starter vectors": "Open the starter vectors",
        }
        buttons = (
            button(text, partial(self.session.command_wanted.emit, command))
            for text, command in offers.items()
        )
        self.hint = boxed(
            row(
                label("Each model that you train or open is listed here.", "soft", wrap=False),
                *buttons,
                STRETCH,
            )
        )
        self.follow(self.session.models_changed)
        self.share.valueChanged.connect(self._lean)
        sharing = row(self.share, self.share_name, spacing=14)
        for at in (0, 1):
            sharing.setStretch(at, 1)
        return [sharing, column(self.leans, self.hint, self.models)]

    def _lean(self) -> None:
        tenths = self.share.value()
        self.share_name.setText(f"The stereotype holds in {tenths} of every 10 of those sentences")

        def show(leans: list[float]) -> None:
            self.leans.show_figure(
                DotPlot(
                    list(toy.JOBS),
                    [exact(leans)],
                    "← she      cosine with the direction      he →",
                    reach=0.7,
                ),
                toy.NAME,
            )

        self.work_out(lambda: toy.job_leans(tenths), show)

    def refresh(self) -> None:
        entries = list(self.session.entries)

        def described(entry: Entry) -> tuple[Any, ...]:
            record, score = entry.model.record, evaluate(entry.model.vectors, builtin_analogies())
            return (
                entry.name,
                record.seconds or None,
                entry.model.size / 1e6,
                record.peak_memory / 1e6 or None,
                score.score,
                score.coverage,
            )

        self._lean()
        self.hint.setVisible(len(entries) < 2)
        self.session.jobs.start(
            "model costs",
            lambda progress: [described(each) for each in entries],
            self.models.show_rows,
        )

    def exercise(self) -> Exercise:
        return Exercise("Bias", "" if self.session.model else "word2vec")
