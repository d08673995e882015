"""Words along a direction that pairs define."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtWidgets import QTabWidget

from embedding_explorer.analysis.axes import Pair, known_words
from embedding_explorer.analysis.captions import describe_model
from embedding_explorer.analysis.trust.debiasing import (
    bias_direction,
    bias_list,
    known_pairs,
)
from embedding_explorer.core.arrays import Floats
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.wording import counted, listed
from embedding_explorer.gui.figures.plots import DotPlot, Values, exact
from embedding_explorer.gui.pages.base import Page
from embedding_explorer.gui.session import Session
from embedding_explorer.gui.widgets.figure_view import FigureView
from embedding_explorer.gui.widgets.parts import (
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

_JOB = "bias direction"
_TITLES = {
    "pairs": "Pairs that define the direction",
    "occupations": "Words to place along it",
    "equalise": "More pairs to set evenly about it",
    "exempt": "Words that rightly lean, to leave alone",
}


class WithLists(Page):
    """A page with some of the lists down its side."""

    def __init__(self, session: Session, names: Sequence[str], title: str, purpose: str) -> None:
        super().__init__(session, title, purpose)
        self.boxes = {name: text_box(_TITLES[name]) for name in names}
        self.side = boxed(
            column(
                *(each for name, box in self.boxes.items() for each in (label(_TITLES[name], "small"), box)),
                spacing=3,
            )
        )
        self.side.setFixedWidth(200)
        self.chart = FigureView("Words along the direction")
        self.chart.word_clicked.connect(session.select)
        for box in self.boxes.values():
            box.textChanged.connect(lambda box=box: session.touch() if box.hasFocus() else None)

    def remembered(self) -> dict[str, tuple[Any, Any]]:
        return {
            name: (box, text.strip() if "->" in text else " ".join(text.split()))
            for name, box in self.boxes.items()
            for text in [bias_list(name)]
        }


def leaning_plot(
    vectors: WordVectors, pairs: Sequence[Pair], words: Sequence[str], series: Sequence[Values], *names: str
) -> DotPlot:
    order = sorted(range(len(words)), key=lambda at: -(series[0][at] or (0,))[0])
    low, high = (vectors.words[row] for row in known_pairs(vectors, pairs)[0])
    return DotPlot(
        [words[at] for at in order],
        [[each[at] for at in order] for each in series],
        f"← {low}      cosine with the direction      {high} →",
        names,
    )


def leans_of(vectors: WordVectors, words: Sequence[str], direction: Floats) -> Values:
    return exact(
        [float(vectors.unit(word) @ direction) if vectors.has_direction(word) else 0 for word in words]
    )


class Direction(WithLists):
    def __init__(self, session: Session) -> None:
        super().__init__(
            session,
            ("pairs", "occupations"),
            "Which way do words lean?",
            "This page places words along a direction, such as from “she” to “he”.",
        )
        self.table, self.tabs, self.remark = Table("Leanings"), QTabWidget(), label(kind="small")
        self.tabs.addTab(self.chart, "Chart")
        self.tabs.addTab(self.table, "Numbers")
        self.tabs.setCornerWidget(button("Export…", self.chart.export))
        self.lay_out(self.problem, row(self.side, self.tabs, spacing=14), self.remark, growing=1)
        self.follow(session.model_changed, session.results_changed)
        self.table.word_clicked.connect(session.select)
        soon = debounced(self, self.outdate, 300)
        for box in self.boxes.values():
            box.textChanged.connect(soon)
        self.restore({})

    def refresh(self) -> None:
        self.session.jobs.drop(_JOB)
        if self.lacks(model=True) or not (entry := self.session.entry):
            return
        vectors = entry.model.vectors
        ensemble = entry.ensemble
        typed = {name: box.toPlainText() for name, box in self.boxes.items()}

        def work(progress: Progress) -> tuple[DotPlot, str]:
            pairs = parse_pairs(typed["pairs"])
            words, missing = known_words(vectors, parse_words(typed["occupations"]))
            direction = bias_direction(vectors, pairs)
            if not words:
                raise UserError("Give some words that the model knows.")
            values = (
                ensemble.along(words, lambda run: bias_direction(run, pairs))
                if ensemble
                else leans_of(vectors, words, direction)
            )
            remark = (
                "The direction is the first principal component of "
                f"{counted(len(known_pairs(vectors, pairs)), 'known pair')}. "
            )
            remark += f"Dots are means, with {ensemble.describe()} " if ensemble else ""
            if rare := [word for word, each in zip(words, values, strict=True) if each is None]:
                remark += f"Too rare to measure in enough runs: {listed(rare)}. "
            return leaning_plot(
                vectors, pairs, words, [values]
            ), remark + f"Not in the vocabulary: {listed(missing)}." * bool(missing)

        def show(result: tuple[DotPlot, str]) -> None:
            plot, remark = result
            self.chart.show_figure(plot, f"{remark} {describe_model(entry.model)}")
            self.remark.setText(remark)
            rows = [
                (word, each if ensemble or not each else each.value)
                for word, each in zip(plot.words, plot.series[0], strict=True)
            ]
            self.table.show_rows(rows, [Column("Word", word=True), Column("Cosine", ".3f", width=220)])

        self.run(_JOB, work, show)

    def fail(self, error: UserError) -> None:
        super().fail(error)
        self.chart.show_figure(None)
        self.table.show_rows([])
        self.remark.clear()
