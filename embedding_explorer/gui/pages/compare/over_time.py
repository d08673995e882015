"""A pair's similarity, or a word's place on an axis, over several periods."""

from typing import Any

from embedding_explorer.analysis.intervals import Interval
from embedding_explorer.analysis.trust.periods import Division, divisions, train_periods
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.wording import listed, quoted
from embedding_explorer.gui.figures.plots import Series
from embedding_explorer.gui.pages.base import Page
from embedding_explorer.gui.session import Session
from embedding_explorer.gui.widgets.figure_view import FigureView
from embedding_explorer.gui.widgets.parts import (
    STRETCH,
    Choice,
    boxed,
    button,
    debounced,
    label,
    line_edit,
    row,
)
from embedding_explorer.gui.widgets.table import Column, Table
from embedding_explorer.text.word_lists import parse_pairs

_JOB, _CHART_JOB = "learn periods", "period chart"
_PURPOSE = "Train several models on each period, then follow any pair of words through them, with intervals."


class OverTime(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session, "Follow a word over time", _PURPOSE)
        self.column = Choice("Divide by", letters=9)
        self.count = Choice("How many parts", {n: f"Up to {n} parts" for n in range(2, 13)}, 10)
        self.runs = Choice("How many models for each part", {n: f"{n} runs each" for n in (5, 10, 20)}, 9)
        self.train_button = button("Train", self.train, "primary")
        self.word = line_edit("Word to follow", "A word")
        self.other = line_edit(
            "What to measure it against", "Another word, or an axis: poor -> rich; cheap -> dear"
        )
        self.word.setFixedWidth(170)
        self.chart = FigureView("Over time")
        self.table = Table("Values over time")
        self.remark = label(kind="small")
        self.table.setFixedWidth(280)
        self._asking = boxed(
            row(
                self.word,
                label("against", "soft", wrap=False),
                self.other,
                button("Export…", self.chart.export),
            )
        )
        top = row(
            label("Divide by", "soft", wrap=False),
            self.column,
            self.count,
            self.runs,
            STRETCH,
            self.train_button,
        )
        self.lay_out(top, self._asking, self.problem, self.remark, row(self.chart, self.table, spacing=14))
        self.follow(session.corpus_changed, session.results_changed)
        soon = debounced(self, self._measure)
        for box in (self.word, self.other):
            box.textChanged.connect(soon)
        session.jobs.polled.connect(lambda: self.train_button.setEnabled(_JOB not in session.jobs))
        self.count.set_key(4)
        self.runs.set_key(10)

    def refresh(self) -> None:
        corpus = self.session.corpus
        self.lacks(corpus=self.session.periods is None)

        def offer(found: list[Division]) -> None:
            self.column.set_options({each.column: each.column for each in found})

        self.session.jobs.start("period columns", lambda progress: divisions(corpus) if corpus else [], offer)
        self._measure()

    def train(self) -> None:
        corpus, name, count, runs = self.session.corpus, self.column.key, self.count.key, self.runs.key
        if corpus and name:
            self.remark.setText(f"Training takes about as long as {runs} models of the whole text.")
            self.run(
                _JOB,
                lambda progress: train_periods(corpus, name, count, runs=runs, progress=progress),
                lambda found: self.session.keep_findings(periods=found),
            )
        else:
            self.fail(
                UserError("This text has no dates or groups to divide it by. Add metadata under Prepare…")
            )

    def _measure(self) -> None:
        periods, word, other = self.session.periods, self.word.text().strip(), self.other.text().strip()
        self.session.jobs.drop(_CHART_JOB)
        self._asking.setVisible(periods is not None)
        self.chart.show_figure(None)
        self.table.show_rows([], [])
        self.remark.setText("Type a word, and what to measure it against." if periods else _PURPOSE)
        if not (periods and word and other):
            return
        is_axis = any(arrow in other for arrow in ("->", "→", "=>"))
        title = (
            f"{quoted(word)} on the axis {other}"
            if is_axis
            else f"Cosine of {quoted(word)} and {quoted(other)}"
        )

        def work(progress: Progress) -> list[Interval | None]:
            for each in [word] if is_axis else [word, other]:
                if not any(each in ensemble.vectors for ensemble in periods.ensembles):
                    raise UserError(f"{quoted(each)} is not frequent enough in any part.")
            return (
                periods.on_axis(word, parse_pairs(other.replace(";", "\n")))
                if is_axis
                else periods.similarity(word, other)
            )

        def show(values: list[Interval | None]) -> None:
            gaps = [name for name, each in zip(periods.names, values, strict=True) if each is None]
            remark = (
                f"{periods.source}. Means, with {periods.ensembles[0].describe()}"
                + f" A word is too rare in {listed(gaps)}." * bool(gaps)
            )
            self.remark.setText(remark)
            self.chart.show_figure(
                Series(periods.names, values, ("", title), "line" if periods.ordered else "points"),
                f"{title}. {remark}",
            )
            self.table.show_rows(
                list(zip(periods.names, values, strict=True)),
                [Column("Part"), Column("Cosine", ".2f", width=170)],
            )

        self.run(_CHART_JOB, work, show)

    def remembered(self) -> dict[str, tuple[Any, Any]]:
        return {
            "word": (self.word, ""),
            "other": (self.other, ""),
            "count": (self.count, 4),
            "runs": (self.runs, 10),
        }
