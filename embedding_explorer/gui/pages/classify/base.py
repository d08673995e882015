"""What classifying and tagging share: choosing a head, the list of results, scores, and trying a sentence."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from PySide6.QtWidgets import QLayout, QTabWidget, QWidget

from embedding_explorer.contextual.head_kinds import HeadKind, suits
from embedding_explorer.core.progress import Progress
from embedding_explorer.gui.pages.base import Page
from embedding_explorer.gui.session import Session
from embedding_explorer.gui.widgets.parts import (
    Choice,
    boxed,
    button,
    column,
    debounced,
    label,
    line_edit,
    row,
)
from embedding_explorer.gui.widgets.reader import Reader, soft
from embedding_explorer.gui.widgets.table import Column, Table
from embedding_explorer.vectors.model import Model


class SupervisedPage(Page):
    field: str  # of an entry, which holds this page's results
    heads: Mapping[str, HeadKind]

    def __init__(self, session: Session, title: str, purpose: str) -> None:
        super().__init__(session, title, purpose)
        self.job, self._try_job = f"learn {self.field}", f"try {self.field}"
        self.head = Choice("Head: what learns from the vectors", letters=10)
        self.chooser = Choice("Result", letters=24)
        self.train_button = button("Train", self.train, "primary")
        self.remove_button = button("Remove", self.remove, "link")
        self.verdict, self.facts = label(kind="name"), label(kind="small")
        self.scores = Table("Scores")
        shares = [Column(title, ".2f", bar=True, width=130) for title in ("Precision", "Recall", "F1")]
        self.classes = Table("Scores by class", [Column("Label"), Column("Examples", ",", width=76), *shares])
        self.sentence, self.answer = line_edit("A sentence to try", "Type a sentence"), Reader("Prediction")
        self.tabs, self.advice = QTabWidget(), label(purpose, "soft")
        self.follow(session.corpus_changed, session.model_changed, session.results_changed)
        self.head.chosen.connect(lambda: self.problem.show_problem(None))
        self.chooser.chosen.connect(self._show_result)
        self.sentence.textChanged.connect(debounced(self, self._try))
        self.answer.word_clicked.connect(session.select)
        session.jobs.polled.connect(lambda: self.train_button.setEnabled(self.job not in session.jobs))
        self._shown: Any = None

    def arrange(self, controls: QLayout, tabs: Mapping[str, QWidget], *actions: QWidget) -> None:
        trying = boxed(column(self.sentence, self.answer, margins=(0, 8, 0, 0)))
        for title, widget in {**tabs, "By class": self.classes, "Try it": trying}.items():
            self.tabs.addTab(widget, title)
        choosing = row(self.chooser, *actions, self.remove_button, spacing=12)
        choosing.setStretch(0, 1)
        layout = column(choosing, self.verdict, self.scores, self.facts, self.tabs, margins=(0, 6, 0, 0))
        layout.setStretch(4, 1)
        self._results = boxed(layout)
        self.lay_out(controls, self.problem, self.advice, column(self._results, QWidget()))

    @property
    def result(self) -> Any:
        return self.chooser.key

    def offer(self) -> None:
        """The heads that suit the current model, and the results that it has."""
        entry = self.session.entry
        self.head.set_options(
            {key: kind.title for key, kind in self.heads.items() if entry and suits(entry.model, kind)}
        )
        results, before = getattr(entry, self.field, ()), self.chooser.keys
        self.chooser.set_options({each: each.name for each in reversed(results)})
        if results and results[-1] not in before:  # just trained, or brought back
            self.chooser.set_key(results[-1])
        self._show_result()

    def learn(self, model: Model, work: Callable[[Progress], Any], **options: Any) -> None:
        self.run(self.job, work, partial(self.session.add_result, model, self.field), owner=model, **options)
        self.train_button.setEnabled(False)

    def _show_result(self) -> None:
        result = self.result
        self._results.setVisible(result is not None)
        self.advice.setVisible(result is None)
        if result is not self._shown:
            self._shown = result
            self._try()
            if result:
                self.verdict.setText(result.report.verdict)
                self.classes.show_rows(result.report.classes)
                self.show_result(result)

    def show_scores(self, report: Any, f1: str, facts: str) -> None:
        titles = [
            Column("Method, then baselines"),
            Column("Accuracy (95% interval)", ".3f", width=210),
            Column(f"{f1} (95% interval)", ".3f", width=210),
        ]
        self.scores.show_rows(report.scores, titles)
        self.scores.setFixedHeight(
            26 + len(report.scores) * self.scores.verticalHeader().defaultSectionSize()
        )
        self.facts.setText(" ".join([facts, *report.notes]))

    def _try(self) -> None:
        result, text, jobs = self.result, self.sentence.text(), self.session.jobs
        jobs.drop(self._try_job)
        self.answer.show_paragraphs([])
        if result and text.strip():
            jobs.start(
                self._try_job,
                lambda progress: self.tried(result, text),
                self.answer.show_paragraphs,
                lambda error: self.answer.show_paragraphs([soft(str(error))]),
            )

    def remove(self) -> None:
        if self.result:
            self.session.remove_result(self.result.model, self.field, self.result)

    def remembered(self) -> dict[str, tuple[Any, Any]]:
        return {"sentence": (self.sentence, ""), "tab": (self.tabs, 0)}

    def train(self) -> None:
        raise NotImplementedError

    def show_result(self, result: Any) -> None:
        raise NotImplementedError

    @staticmethod
    def tried(result: Any, text: str) -> list[str]:
        """Paragraphs for the reader. This runs on a worker."""
        raise NotImplementedError
