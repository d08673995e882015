"""Every model's scores side by side, and the current model's misses."""

import weakref
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSpinBox, QTabWidget, QWidget

from embedding_explorer.analysis.captions import describe_settings
from embedding_explorer.analysis.evaluation import DEFAULT_TOP, Score, evaluate
from embedding_explorer.analysis.test_sets import (
    BUILTIN_NAME,
    TestSet,
    available_test_sets,
    parse_test_set,
)
from embedding_explorer.core.downloads import DOWNLOADS, fetch
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.sources import Source
from embedding_explorer.core.wording import unused_name
from embedding_explorer.gui.dialogs import asking
from embedding_explorer.gui.dialogs.simple import TextDialog
from embedding_explorer.gui.figures.charts import ScoreBars
from embedding_explorer.gui.session import Session
from embedding_explorer.gui.widgets.figure_view import FigureView
from embedding_explorer.gui.widgets.parts import (
    STRETCH,
    Action,
    Choice,
    WordLinks,
    button,
    column,
    debounced,
    label,
    row,
    show_menu,
    tooltip,
)
from embedding_explorer.gui.widgets.table import Column, Table
from embedding_explorer.vectors.model import Model
from embedding_explorer.vectors.word_vectors import ANALOGY_METHODS

_JOB = "quality"
_PUBLIC_SETS = [download for download in DOWNLOADS.values() if download.kind == "test"]
_HELP = (
    "One item a line: either four words (man king woman queen), under optional headings such as “: royalty”, "
    "or two words and how alike you rate them (cup mug 8.5). Leave it empty to remove the set."
)


class QualityPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._tests: list[TestSet] = []
        self._scores: weakref.WeakKeyDictionary[Model, dict[tuple[TestSet, int], Score]] = (
            weakref.WeakKeyDictionary()
        )
        self._by_model: list[list[Score]] = []
        self.method = Choice("How analogies are answered", ANALOGY_METHODS, 7)
        self.top = QSpinBox(minimum=10, maximum=10**8, value=DEFAULT_TOP, singleStep=10_000, suffix=" words")
        self.top.setGroupSeparatorShown(True)
        self.top.setAccessibleName("Vocabulary limit")
        self.top.setToolTip(
            tooltip("Questions and answers come from this many of each model's commonest words.")
        )
        self.add_button = button("Test sets…", self._show_menu)
        self.problem = WordLinks("problem")
        self.chart = FigureView("Scores", 170)
        self.table = Table("Scores")
        self.test, self.summary = Choice("Test set", letters=16), label(kind="small")
        self.sections, self.misses = Table("Sections"), Table("Misses")
        self.unknown = Table("Unknown words", [Column("Not among the model's words", word=True)])
        self.table.setTextElideMode(Qt.TextElideMode.ElideMiddle)  # names differ at their ends
        self.tabs = QTabWidget()
        for title, table in (
            ("Sections", self.sections),
            ("Misses", self.misses),
            ("Unknown words", self.unknown),
        ):
            self.tabs.addTab(table, title)
            table.word_clicked.connect(session.select)
        top = row(
            self.method,
            label("among the first", "soft", wrap=False),
            self.top,
            STRETCH,
            self.add_button,
            button("Export…", self.export),
        )
        details = row(self.test, self.summary, spacing=10)
        details.setStretch(1, 1)
        self.setLayout(
            column(top, self.problem, self.chart, self.table, details, self.tabs, margins=(12, 8, 12, 8))
        )
        self.top.valueChanged.connect(debounced(self, self.refresh, 400))
        session.models_changed.connect(self.refresh)
        session.model_changed.connect(self._show_details)
        self.method.chosen.connect(self._show_scores)
        self.test.chosen.connect(self._show_details)
        self.table.clicked.connect(lambda index: session.choose_model(session.entries[index.row()].model))

    def showEvent(self, event: object) -> None:
        self.refresh()

    def refresh(self) -> None:
        session, top = self._session, self.top.value()
        self._by_model = []
        self._show_scores()
        if not self.isVisible():
            session.jobs.drop(_JOB)
            return
        own = dict(session.test_sets)
        known = [(each.model, self._scores.setdefault(each.model, {})) for each in session.entries]

        def work(progress: Progress) -> tuple[list[TestSet], list[list[Score]]]:
            tests = available_test_sets(own)
            for model, scores in known:
                for test in tests:
                    if (test, top) not in scores:
                        scores[test, top] = evaluate(model.vectors, test, top, progress)
            return tests, [[scores[test, top] for test in tests] for _, scores in known]

        def done(result: tuple[list[TestSet], list[list[Score]]]) -> None:
            self._tests, self._by_model = result
            self.problem.show_words(
                "" if known else "There is no model to score yet. Train one, or open a vector file."
            )
            self.test.set_options({at: test.name for at, test in enumerate(self._tests)})
            self._show_scores()

        session.jobs.start(_JOB, work, done, self.problem.show_problem, shown=True)

    def _value(self, score: Score) -> float | None:
        return score.second_score if score.sections and self.method.key == "multiply" else score.score

    def _show_scores(self) -> None:
        entries = self._session.entries[: len(self._by_model)]
        names = [test.name.removesuffix(".txt").removesuffix(".tsv") for test in self._tests]
        columns = [Column("Model", width=170), Column("Seconds", ",.1f", width=62)]
        for name in names:
            columns += [
                Column(name, ".3f", width=min(140, 14 + self.fontMetrics().horizontalAdvance(f"{name:6}"))),
                Column("covers", ".0%", width=52),
            ]
        columns += [
            Column("Words", ",", width=70),
            Column("Settings", width=700),
        ]
        rows = [
            (
                entry.name,
                entry.model.record.seconds if entry.model.record.algorithm else None,
                *(value for score in scores for value in (self._value(score), score.coverage)),
                len(entry.model.vectors),
                describe_settings(entry.model),
            )
            for entry, scores in zip(entries, self._by_model, strict=True)
        ]
        self.table.show_rows(rows, columns)
        self.table.setFixedHeight(
            38 + self.table.verticalHeader().defaultSectionSize() * min(6, max(1, len(rows)))
        )
        values = tuple(tuple(map(self._value, scores)) for scores in self._by_model)
        caption = (
            f"Accuracy on analogies ({ANALOGY_METHODS[self.method.key]}) and "
            "Spearman's ρ on rated pairs, among each model's "
            f"first {self.top.value():,} words. Items with an unknown word are not scored. Coverage: "
            + "; ".join(
                f"{entry.name} {', '.join(f'{score.coverage:.0%}' for score in scores)}"
                for entry, scores in zip(entries, self._by_model, strict=True)
            )
            + "."
        )
        self.chart.show_figure(
            ScoreBars(tuple(names), tuple(entry.name for entry in entries), values) if rows else None, caption
        )
        self._show_details()

    def _show_details(self) -> None:
        entry = self._session.entry
        if entry is None or len(self._by_model) != len(self._session.entries):
            self.summary.clear()
            for table in (self.sections, self.misses, self.unknown):
                table.show_rows([])
            return
        position = self._session.entries.index(entry)
        score = self._by_model[position][self.test.key]
        self.table.selectRow(position)
        origin = " This set is model-labelled." * (score.name == BUILTIN_NAME)
        origin += " Debiasing flatters it on analogies about the equalised pairs." * bool(
            entry.model.record.debiasing
        )
        self.summary.setText(
            f"The current model knows every word of {score.scored:,} of its {score.total:,} items. "
            f"Only those are scored.{origin}"
        )
        self.tabs.setTabVisible(0, bool(score.sections))
        self.unknown.show_rows([(word,) for word in score.unknown_words])
        if score.sections:
            counts = [Column(title, ",", width=72) for title in ("Questions", "Scored")]
            self.sections.show_rows(
                score.sections,
                [
                    Column("Section"),
                    *counts,
                    *(Column(name, ".3f", bar=True, width=130) for name in ANALOGY_METHODS.values()),
                ],
            )
            words = [
                Column(title, word=True)
                for title in ("This", "is to this", "as this", "should be to", "3CosAdd said")
            ]
            self.misses.show_rows(
                [(*miss.question, miss.answer, miss.section) for miss in score.misses],
                [*words, Column("Section")],
            )
        else:
            numbers = [Column("Rated", ".2f"), Column("Cosine", ".2f"), Column("Rank gap", "+.0%")]
            self.misses.show_rows(
                [(*each.pair, *each[1:]) for each in score.pairs],
                [Column("Word", word=True), Column("Word", word=True), *numbers],
            )

    def _show_menu(self) -> None:
        entries: list[tuple[str, Action]] = [
            ("Write your own…", self.write),
            ("Open a file…", self.open_files),
        ]
        if not all(each.path.exists() for each in _PUBLIC_SETS):
            entries.append(("Download the public test sets (1 MB)", self.download))
        entries += [
            (f"Edit or remove {name}…", partial(self.write, name)) for name in self._session.test_sets
        ]
        show_menu(self, self.add_button, entries)

    def write(self, old_name: str = "") -> None:
        sets = self._session.test_sets

        def accept(name: str, text: str) -> None:
            if text.strip():
                parse_test_set(text, name)
            if (old := sets.pop(old_name, None)) and not text.strip():
                self._session.removed(old_name, lambda: self._add({old_name: old}))
            self._add({name: text} if text.strip() else {})

        TextDialog(self, "Your test set", _HELP, accept, old_name or "My test", sets.get(old_name, "")).open()

    def open_files(self) -> None:
        paths = asking.files_to_open(self, "Open test sets")

        def read(progress: Progress) -> dict[str, str]:
            texts = {Path(path).name: Source.from_path(path).read_text() for path in paths}
            for name, text in texts.items():
                parse_test_set(text, name)
            return texts

        if paths:
            self._session.jobs.start("read tests", read, self._add, self.problem.show_problem)

    def _add(self, texts: dict[str, str]) -> None:
        sets = self._session.test_sets
        for name, text in texts.items():
            sets[unused_name(name, list(sets))] = text
        self._session.touch()
        self.refresh()

    def download(self) -> None:
        self._session.jobs.start(
            "download tests",
            lambda progress: [fetch(each, progress) for each in _PUBLIC_SETS],
            lambda paths: self.refresh(),
            self.problem.show_problem,
            shown=True,
        )

    def export(self) -> None:
        self.chart.export()

    def state(self) -> dict[str, Any]:
        return {"top": self.top.value(), "method": self.method.key}

    def restore(self, state: dict[str, Any]) -> None:
        self.top.setValue(state.get("top", DEFAULT_TOP))
        self.method.set_key(state.get("method"))
