"""The first four lessons: vectors, word2vec's steps, its losses, and GloVe."""

import itertools
from typing import Any

import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QGridLayout, QLayout, QSizePolicy, QWidget

from embedding_explorer.analysis.lessons import stepping, toy
from embedding_explorer.core.settings import described
from embedding_explorer.gui.figures.diagrams import HeatMap, VectorStrips
from embedding_explorer.gui.figures.plots import Series, exact
from embedding_explorer.gui.figures.teaching import Angle, NetworkStep, Scored
from embedding_explorer.gui.pages.learn.lesson import Lesson, slider
from embedding_explorer.gui.pages.learn.practice import Exercise
from embedding_explorer.gui.widgets.figure_view import FigureView
from embedding_explorer.gui.widgets.parts import STRETCH, Choice, button, column, label, row
from embedding_explorer.gui.widgets.table import Column, Table
from embedding_explorer.training.word2vec import Word2Vec
from embedding_explorer.vectors.word_vectors import WordVectors

_ARCHITECTURES, _LOSSES = (described(Word2Vec)[name].choices or {} for name in ("architecture", "loss"))
_SOFTMAX_WORDS = 400
_DIGIT_SPACE = "\u2007"  # keeps a label's width, so that its slider stays put
_STEP_KEY = (
    "Pink words go in, and the green one is to be guessed. Blue weights are above zero, and orange below. "
    "A ring shows where a point was before this step."
)


class Meaning(Lesson):
    key = "meaning"

    def build(self) -> list[QWidget | QLayout]:
        self.words = [
            Choice(f"{which} word", {word: word}, 10)
            for which, word in (("First", "king"), ("Second", "queen"))
        ]
        self.titles, self.analogy = [label(kind="name"), label(kind="name")], label(kind="name", wrap=False)
        self.strips = [FigureView(f"{kind} vectors") for kind in ("One-hot", "Dense")]
        self.angles = [FigureView(f"Angle between the {kind} vectors") for kind in ("one-hot", "dense")]
        grid = QGridLayout()
        grid.setHorizontalSpacing(28)
        for side, widgets in enumerate(zip(self.titles, self.strips, self.angles, strict=True)):
            for place, widget in enumerate(widgets):
                grid.addWidget(widget, place, side)
            grid.setColumnStretch(side, 1)
        self.follow(*(each.chosen for each in self.words))
        return [
            row(self.words[0], label("and", "soft", wrap=False), self.words[1], STRETCH, self.analogy),
            grid,
        ]

    def refresh(self) -> None:
        self.work_out(lambda: (toy.one_hot_model().vectors, toy.dense_model().vectors), self._show)

    def _show(self, both: tuple[WordVectors, WordVectors]) -> None:
        pair = self.words[0].key, self.words[1].key
        for choice in self.words:
            choice.set_options({word: word for word in sorted(both[0].words)})
        for at, (kind, vectors) in enumerate(zip(("One-hot", "Dense"), both, strict=True)):
            self.titles[at].setText(f"{kind}: {vectors.dim} numbers a word")
            self.strips[at].show_figure(
                VectorStrips(pair, np.array([vectors[word] for word in pair])), toy.NAME
            )
            self.angles[at].show_figure(Angle(pair, vectors.similarity(*pair)), toy.NAME)
        self.analogy.setText(
            "With the dense vectors, king − man + woman is nearest to "
            f"{both[1].analogy('man', 'king', 'woman')[0].word}"
        )

    def exercise(self) -> Exercise:
        return Exercise("Map", "word2vec")


class Steps(Lesson):
    key = "steps"

    def build(self) -> list[QWidget | QLayout]:
        self._history: stepping.History | None = None
        self.architecture, self.position = Choice("Architecture", _ARCHITECTURES, 9), slider("Step", 0, 1, 0)
        self.step_button = button("One step", lambda: self.position.setValue(self.position.value() + 1))
        self.play_button = button("Play", lambda: self._play(not self._player.isActive()))
        self.count, self.figure = label(kind="soft", wrap=False), FigureView("One step of word2vec")
        self._player = QTimer(self, interval=40)
        self._player.timeout.connect(self.step_button.click)
        self.follow(self.architecture.chosen)
        self.position.valueChanged.connect(self._draw)
        return [
            row(self.architecture, self.step_button, self.play_button, self.position, self.count, spacing=10),
            column(self.figure, label(_STEP_KEY, "small")),
        ]

    def refresh(self) -> None:
        architecture = self.architecture.key
        self.work_out(lambda: stepping.history(architecture), self._show)

    def _show(self, history: stepping.History) -> None:
        self._history = history
        self.position.setMaximum(len(history.steps) - 1)
        # At a sentence's edge CBOW has only one neighbour, and looks like skip-gram.
        self.position.setValue(int(self.architecture.key == "cbow"))
        self._draw()

    def _draw(self) -> None:
        if history := self._history:
            self.count.setText(
                f"Step {self.position.value() + 1:{_DIGIT_SPACE}>5,} of {len(history.steps):,}"
            )
            self.figure.show_figure(
                NetworkStep(history, self.position.value()),
                f"Full softmax, on made-up sentences. {_STEP_KEY}",
            )
        if self.position.value() == self.position.maximum():
            self._play(False)

    def _play(self, playing: bool) -> None:
        if playing and self.position.value() == self.position.maximum():
            self.position.setValue(0)
        self.play_button.setText("Pause" if playing else "Play")
        (self._player.start if playing else self._player.stop)()

    def hideEvent(self, event: object) -> None:
        self._play(False)

    def exercise(self) -> Exercise:
        return Exercise("Map", _ARCHITECTURES[self.architecture.key])


class Losses(Lesson):
    key = "losses"

    def build(self) -> list[QWidget | QLayout]:
        self.loss, self.word = Choice("Loss", _LOSSES, 16), Choice("The word to guess", {0: ""}, 8)
        self.loss.set_key("hierarchical")
        self.count, self.figure = label(kind="name", wrap=False), FigureView("What the loss scores")
        formats = {"Full softmax": ",", "Hierarchical softmax": ".1f", "Negative sampling": ","}
        self.costs = Table(
            "Cost of a step",
            [
                Column("Rows scored in an average step"),
                *itertools.starmap(Column, formats.items()),
            ],
            visible_rows=3,
        )
        self.costs.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.follow(self.loss.chosen, self.word.chosen, self.session.corpus_changed)
        return [
            row(self.loss, label("to guess", "soft", wrap=False), self.word, STRETCH, self.count),
            column(self.figure, self.costs),
        ]

    def refresh(self) -> None:
        own = self.session.corpus

        def work() -> tuple[stepping.Scoring, list[tuple[Any, ...]]]:
            scoring = stepping.scoring()
            costs = {
                "These words": stepping.rows_scored(np.array(scoring.counts)),
                "A million words, by Zipf's law": stepping.rows_scored_for_a_million_words(),
            }
            if own and len(own.words) > 1:
                costs[own.name] = stepping.rows_scored(own.counts)
            return scoring, [(name, *rows) for name, rows in costs.items()]

        self.work_out(work, lambda found: self._show(*found))

    def _show(self, scoring: stepping.Scoring, costs: list[tuple[Any, ...]]) -> None:
        self.word.set_options(dict(enumerate(scoring.words)))
        word = self.word.key
        rows = {
            "softmax": len(scoring.words),
            "hierarchical": len(scoring.paths[word]),
            "negative": len({word, *scoring.negatives[word]}),
        }
        self.count.setText(f"This step scores {rows[self.loss.key]} rows")
        self.figure.show_figure(Scored(scoring, self.loss.key, word), "On made-up sentences.")
        self.costs.show_rows(costs)

    def exercise(self) -> Exercise:
        corpus, loss = self.session.corpus, self.loss.key
        if loss != "softmax" or corpus is None or len(corpus.words) <= _SOFTMAX_WORDS:
            return Exercise("Map", "Skip-gram", {"loss": loss})
        least = int(corpus.counts[_SOFTMAX_WORDS - 1])
        size = corpus.vocabulary_size(least)
        remark = f"Full softmax is slow, so this run learns only the {size:,} commonest words."
        return Exercise("Map", "Skip-gram", {"loss": loss, "min_count": least}, remark)


class Counting(Lesson):
    key = "glove"

    def build(self) -> list[QWidget | QLayout]:
        self.window_size, self.x_max = slider("Window", 1, 6, 4), slider("x_max", 1, 30, 10)
        self.values = [label(wrap=False), label(wrap=False)]
        self.match = label(kind="small")
        self.counts = FigureView("Co-occurrence table")
        self.weights = FigureView("Weight of each cell")
        self.curve = FigureView("Weight of a count")
        self.follow(self.window_size.valueChanged, self.x_max.valueChanged)
        figures = row(self.counts, self.weights, column(self.curve, self.match), spacing=14)
        for at in range(3):
            figures.setStretch(at, 1)
        return [row(self.values[0], self.window_size, self.values[1], self.x_max, spacing=14), figures]

    def refresh(self) -> None:
        window, x_max = self.window_size.value(), self.x_max.value()
        self.values[0].setText(f"Window {window}")
        self.values[1].setText(f"x_max {x_max:{_DIGIT_SPACE}<2}")
        self.work_out(lambda: toy.glove_fit(window, x_max), self._show)

    def _show(self, fit: toy.Fit) -> None:
        self.counts.show_figure(
            HeatMap(toy.TABLE_WORDS, fit.counts, "Counted", with_diagonal=True, digits=1), toy.NAME
        )
        self.weights.show_figure(
            HeatMap(toy.TABLE_WORDS, fit.weights, "Weight", with_diagonal=True, digits=1), toy.NAME
        )
        missed = np.nanmean(np.abs(fit.learnt / fit.counts - 1))
        self.match.setText(
            f"Trained on the table, GloVe's vectors give these counts back to within {missed:.1%} on average."
        )
        self.curve.show_figure(
            Series(
                [str(count + 1) for count in range(len(fit.curve))],
                exact(fit.curve.tolist()),
                ("Count", "Weight"),
                "bars",
            )
        )

    def exercise(self) -> Exercise:
        return Exercise("Map", "GloVe")
