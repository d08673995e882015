"""A word's concordance, and its frequency across the documents."""

from typing import Any

from PySide6.QtWidgets import QTabWidget

from embedding_explorer.analysis.word_groups import Grouping, groupings
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.wording import quoted
from embedding_explorer.gui.figures.plots import Series, exact
from embedding_explorer.gui.pages.base import Page
from embedding_explorer.gui.session import Session
from embedding_explorer.gui.widgets.figure_view import FigureView
from embedding_explorer.gui.widgets.lines import Lines
from embedding_explorer.gui.widgets.parts import STRETCH, Choice, debounced, label, line_edit, row
from embedding_explorer.gui.widgets.table import Column, Table
from embedding_explorer.text.concordance import ORDERS, Concordance, Frequency, concordance, why_absent
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.text.metadata import date_columns
from embedding_explorer.text.options import COMPARISONS, RowFilter

_JOB, _CHART_JOB, _GROUPS_JOB = "concordance", "frequencies", "concordance groups"
_MOST_BARS = 300


class Uses(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(
            session, "See it in the text", "This page shows every use of a word, in the original wording."
        )
        self._corpus_offered: Corpus | None = None
        self.query = line_edit("Word or phrase", "A word or a phrase")
        self.order = Choice("Order of the lines", ORDERS, 16)
        self.column, self.comparison = Choice("Filter by", letters=10), Choice("Comparison", COMPARISONS, 7)
        self.value, self.caution = line_edit("Value to filter by", "Value"), label(kind="problem")
        self.lines, self.grouping = Lines(session, "Concordance"), Choice("Count the uses by", letters=14)
        self.chart = FigureView("Frequency")
        self.numbers = Table(
            "Frequencies",
            [Column("Group"), Column("Uses", ",", width=80), Column("In a million words", ",.1f", width=130)],
        )
        self.frequency = QTabWidget()
        self.frequency.addTab(self.chart, "Frequency")
        self.frequency.addTab(self.numbers, "Numbers")
        self.frequency.setCornerWidget(self.grouping)
        self.frequency.setFixedHeight(170)
        filtering = row(
            label("Only where", "soft", wrap=False), self.column, self.comparison, self.value, STRETCH
        )
        self.lay_out(
            row(self.query, self.order),
            filtering,
            self.problem,
            self.caution,
            self.lines,
            self.frequency,
            growing=4,
        )
        self.follow(session.corpus_changed, self.order.chosen, self.column.chosen, self.comparison.chosen)
        soon = debounced(self, self.outdate)
        self.query.textEdited.connect(soon)
        self.value.textEdited.connect(soon)
        self.query.returnPressed.connect(lambda: session.select(self.query.text().strip()))
        self.grouping.chosen.connect(self._count)
        session.word_changed.connect(self._take_word)

    def _take_word(self) -> None:
        self.query.setText(self.session.word or "")
        self.outdate()

    def refresh(self) -> None:
        corpus, query, order = self.session.corpus, self.query.text().strip(), self.order.key
        self.session.jobs.drop(_JOB, _CHART_JOB)
        if self.lacks(corpus=True) or corpus is None:
            self._corpus_offered = None
            self._show(None)
            return
        if self._corpus_offered is not corpus:
            self.column.set_options({"": "No filter"} | {name: name for name in corpus.metadata.columns})
            self.grouping.set_options({})
            self.session.jobs.start(
                _GROUPS_JOB,
                lambda progress: (date_columns(corpus.metadata), groupings(corpus)),
                lambda found: self._offer_groups(corpus, *found),
            )
        for widget in (self.comparison, self.value):
            widget.setEnabled(bool(self.column.key))
        filters = (
            [RowFilter(self.column.key, self.comparison.key, self.value.text())]
            if self.column.key and self.value.text().strip()
            else []
        )

        def work(progress: Progress) -> tuple[Concordance, str]:
            if not query:
                raise UserError("Type a word, or click one anywhere.")
            if not len(uses := concordance(corpus, query)):
                raise UserError(why_absent(corpus, query))
            return uses.where(*filters).ordered(order), uses.caution()

        self.run(_JOB, work, lambda result: self._show(*result))

    def _offer_groups(self, corpus: Corpus, dated: list[str], ways: list[Grouping]) -> None:
        self._corpus_offered = corpus
        ways = [*ways, *(Grouping(name, "year") for name in dated)]
        self.grouping.set_options(
            {
                way: f"By {way.period or way.column}" if len(dated) < 2 else way.title
                for way in ways
                if way.column != "file"
            }
            | {(None, None): "By document"}
        )
        self._count()

    def _show(self, uses: Concordance | None, caution: str = "") -> None:
        self.lines.show_uses(uses, f" in {uses.corpus.name}. Click a line for its passage." if uses else "")
        self.caution.setText(caution)
        self.caution.setVisible(bool(caution))
        self._count()

    def fail(self, error: UserError) -> None:
        super().fail(error)
        self._show(None)

    def _count(self) -> None:
        uses, way = self.lines.uses, self.grouping.key
        self.session.jobs.drop(_CHART_JOB)
        self.chart.show_figure(None)
        self.numbers.show_rows([])
        if not (uses and way):
            return

        def show(found: list[Frequency]) -> None:
            drawn = found if len(found) <= _MOST_BARS else sorted(found, key=lambda each: -each.uses)[:30]
            title = "The 30 with the most uses" * (drawn is not found)
            figure = Series(
                [each.group for each in drawn],
                exact([each.per_million for each in drawn]),
                (title, "In a million"),
                "bars",
            )
            self.chart.show_figure(
                figure, f"Uses of {quoted(' '.join(uses.words))} in a million words of {uses.corpus.name}."
            )
            self.numbers.show_rows(found)

        self.session.jobs.start(_CHART_JOB, lambda progress: uses.frequencies(*way), show)

    def remembered(self) -> dict[str, tuple[Any, Any]]:
        return {"order": (self.order, "text"), "query": (self.query, self.session.word or "")}
