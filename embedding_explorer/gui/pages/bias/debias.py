"""Taking a direction out of the model, and showing what that does."""

from embedding_explorer.analysis.axes import known_words
from embedding_explorer.analysis.captions import describe_model
from embedding_explorer.analysis.test_sets import available_test_sets
from embedding_explorer.analysis.trust.debiasing import (
    Audit,
    Debiasing,
    audit_debiasing,
    bias_direction,
    debias,
)
from embedding_explorer.core.progress import Progress
from embedding_explorer.gui.figures.plots import DotPlot
from embedding_explorer.gui.pages.bias.direction import Direction, WithLists, leaning_plot, leans_of
from embedding_explorer.gui.session import Session
from embedding_explorer.gui.trainer import Trainer
from embedding_explorer.gui.widgets.parts import (
    button,
    column,
    label,
    row,
)
from embedding_explorer.gui.widgets.table import Column, Table
from embedding_explorer.text.word_lists import parse_pairs, parse_words
from embedding_explorer.vectors.model import Model
from embedding_explorer.workspace.workspace import Entry

_JOB = "learn debiasing"
_HOW = (
    "Debiasing takes the direction out of every word but those that rightly lean, "
    "and sets pairs such as “king” and “queen” evenly about it. "
    "The result is a new model. You then see how the words moved, what it cost in quality, "
    "and how much of the bias can still be recovered."
)


class Debias(WithLists):
    def __init__(self, session: Session, trainer: Trainer, direction: Direction) -> None:
        super().__init__(
            session,
            ("equalise", "exempt"),
            "Take a direction out",
            "Hard debiasing makes a new model in which neutral words no longer lean.",
        )
        self._trainer, self._direction = trainer, direction
        self._models: tuple[Model, ...] = ()
        self.make_button = button("Make a debiased model", self.make, "primary")
        self.verdict = label()
        self.table = Table(
            "Before and after",
            [Column("Measure"), Column("Before", ".3f", width=60), Column("After", ".3f", width=60)],
        )
        self.table.setFixedHeight(112)
        top = row(label("It uses the pairs and words of the Direction tab.", "soft"), self.make_button)
        top.setStretch(0, 1)
        self.lay_out(
            top, self.problem, row(self.side, column(self.verdict, self.table, self.chart), spacing=14)
        )
        self.follow(session.model_changed)
        self.restore({})

    def refresh(self) -> None:
        self.lacks(model=True)
        if self.session.model not in self._models:
            self._models = ()
            self.verdict.setText(_HOW)
            self.table.show_rows([])
            self.chart.show_figure(None)
        self.table.setVisible(bool(self._models))

    def make(self) -> None:
        if not (entry := self.session.entry):
            return
        typed = {name: box.toPlainText() for name, box in (self.boxes | self._direction.boxes).items()}
        before, own_tests = entry.model.vectors, dict(self.session.test_sets)

        def work(progress: Progress) -> tuple[Model, Audit, DotPlot | None]:
            progress.stage("Debiasing")
            lists = Debiasing(
                parse_pairs(typed["pairs"]), parse_pairs(typed["equalise"]), parse_words(typed["exempt"])
            )
            model = debias(entry.model, lists)
            words = known_words(before, parse_words(typed["occupations"]))[0]
            model.vectors.prepare()
            direction = bias_direction(before, lists.pairs)
            series = [leans_of(each, words, direction) for each in (before, model.vectors)]
            audit = audit_debiasing(before, model.vectors, lists, available_test_sets(own_tests), progress)
            return (
                model,
                audit,
                leaning_plot(before, lists.pairs, words, series, "Before", "After") if words else None,
            )

        def done(result: tuple[Model, Audit, DotPlot | None]) -> None:
            model, audit, plot = result
            self._models = entry.model, model
            self._trainer.keep(
                Entry(f"{entry.name}, debiased", model, entry.corpus), show=self.session.model is entry.model
            )
            self.verdict.setText(audit.describe())
            recovered = (
                [
                    (
                        "A classifier recovers the side (chance is 0.5)",
                        *(each.value for each in audit.recovered),
                    )
                ]
                if audit.recovered
                else []
            )
            quality = [
                (f"{old.name}, without the equalised words", old.score, new.score)
                for old, new in audit.quality
            ]
            self.table.show_rows(
                [
                    ("Mean lean of neutral words", *audit.lean),
                    *recovered,
                    ("Share of neighbours kept", 1.0, audit.neighbours_kept),
                    *quality,
                ]
            )
            self.chart.show_figure(
                plot, f"Before and after hard debiasing. {audit.describe()} {describe_model(entry.model)}"
            )
            self.outdate()

        self.run(_JOB, work, done)
