"""The selected word: its neighbours, its contexts, and its likeness to any other word."""

from collections.abc import Callable
from typing import Any

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QApplication, QCheckBox, QTabWidget, QWidget

from embedding_explorer.analysis.trust.retraining import repeatable_settings
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.files import table_text
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.wording import counted, visible
from embedding_explorer.gui.figures.diagrams import VectorStrips
from embedding_explorer.gui.session import Session
from embedding_explorer.gui.widgets.figure_view import FigureView
from embedding_explorer.gui.widgets.finder import WordBox
from embedding_explorer.gui.widgets.parts import (
    STRETCH,
    Choice,
    WordLinks,
    boxed,
    button,
    column,
    debounced,
    label,
    row,
    tool,
    tooltip,
)
from embedding_explorer.gui.widgets.table import Column, Table
from embedding_explorer.text.concordance import concordance
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.training.contexts import cooccurrence_row, predicted_contexts
from embedding_explorer.vectors.word_vectors import OneHotVectors, WordVectors

_LISTED = 100
_JOB, _CAUTION_JOB = "word", "word caution"
_CONTEXTS = {
    "distinctive": "Predicted, most telling",
    "likely": "Predicted, most likely",
    "counted": "Counted in the text",
}
Shown = Callable[[], None]


def stability_columns(title: str) -> list[Column]:
    return [
        Column(title, ".2f", width=52),
        Column("Resampled", ".2f", width=82),
        Column("Top 10", ".0%", width=54),
    ]


class WordPanel(QWidget):
    # With the word to explain its closeness to ("" for the nearest), or None for its uses.
    evidence_wanted = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._cautioned: tuple[Corpus | None, str | None] | None = None
        self.word, self.facts, self.problem = label(kind="word"), label(kind="small"), WordLinks("problem")
        self.back_button = tool("back", "Back to the previous word", lambda: session.step(-1))
        self.forward_button = tool("forward", "Forward to the next word", lambda: session.step(1))
        self.neighbours, self.caution = Table("Neighbours", visible_rows=6), label(kind="problem")
        self.text_button = button(
            "In the text", lambda: self.evidence_wanted.emit(None), "link", "Every use of this word"
        )
        self.why_button = button(
            "Why are these close?",
            self._ask_why,
            "link",
            "The contexts that it shares with the second word, or else a near neighbour",
        )
        self.stability_button = button(
            "Error bars…",
            lambda: session.command_wanted.emit("Check stability…"),
            "link",
            "Check whether these neighbours survive retraining",
        )
        self.hide_variants = QCheckBox("Hide spelling variants")
        self.hide_variants.setToolTip(tooltip("Leave out misspellings and other forms of the same word."))
        self.context_kind = Choice("Kind of context", _CONTEXTS)
        self.contexts = Table("Contexts", visible_rows=6)
        self.other = WordBox(session, "Second word", "Another word")
        self.cosine = label(kind="name", wrap=False)
        self.strips = FigureView("Vectors", 104)
        self.copy_button = button("Copy the numbers", self._copy_vectors, "link")
        self.tabs = QTabWidget()
        margins = (0, 6, 0, 0)
        self.tabs.addTab(
            boxed(
                column(
                    self.neighbours,
                    row(self.hide_variants, STRETCH, self.stability_button),
                    spacing=4,
                    margins=margins,
                )
            ),
            "Neighbours",
        )
        self.tabs.addTab(boxed(column(self.context_kind, self.contexts, margins=margins)), "Contexts")
        self.tabs.addTab(
            boxed(
                column(row(self.other, self.cosine), self.strips, self.copy_button, STRETCH, margins=margins)
            ),
            "Similarity",
        )
        title = row(self.word, self.back_button, self.forward_button, spacing=0)
        title.setStretch(0, 1)
        self.setLayout(
            column(
                title,
                self.facts,
                self.caution,
                row(self.text_button, self.why_button, STRETCH, spacing=14),
                self.problem,
                self.tabs,
                spacing=2,
            )
        )

        for source in (self.neighbours.word_clicked, self.contexts.word_clicked):
            source.connect(session.select)
        self.problem.clicked.connect(self._correct)
        session.corpus_changed.connect(self._offer_evidence)
        self.other.textChanged.connect(debounced(self, self._refresh, 200))
        changes = (
            session.word_changed,
            session.model_changed,
            session.live_changed,
            session.results_changed,
            self.tabs.currentChanged,
        )
        for signal in (*changes, self.hide_variants.toggled, self.context_kind.chosen):
            signal.connect(self._refresh)
        self._refresh()

    def _correct(self, word: str) -> None:
        vectors, selected = self._session.vectors, self._session.word
        if self.tabs.currentIndex() == 2 and vectors and selected and vectors.has_direction(selected):
            self.other.setText(word)
        else:
            self._session.select(word, seek=True)

    def _refresh(self) -> None:
        session = self._session
        vectors, word = session.vectors, session.word
        self.back_button.setEnabled(session.can_step(-1))
        self.forward_button.setEnabled(session.can_step(1))
        self._offer_evidence()
        self.word.setText(visible(word) if word else "No word yet")
        if vectors is None or word is None:
            session.jobs.drop(_JOB)
            self._fail(None)
            self.facts.setText(
                "Click a word on the map, or find one."
                if vectors
                else "Neighbours appear once a model has vectors."
            )
            return
        self.facts.setText(self._describe(vectors, word))
        ask = (self._ask_neighbours, self._ask_contexts, self._ask_similarity)[self.tabs.currentIndex()]

        def show(shown: Shown) -> None:
            self.problem.show_problem(None)
            shown()

        session.jobs.start(_JOB, ask(vectors, word), show, self._fail)

    def _fail(self, error: UserError | None) -> None:
        self.problem.show_problem(error)
        self.neighbours.show_rows([])
        self.contexts.show_rows([])
        self.cosine.clear()
        self.strips.show_figure(None)

    def _describe(self, vectors: WordVectors, word: str) -> str:
        if self._session.watching:
            return "Its neighbours, as training goes on"
        if isinstance(vectors, OneHotVectors):
            return "One-hot: every other word is equally unlike it, so the order below means nothing."
        if (position := vectors.find(word)) is None:
            return "Not in the vocabulary: composed from its subwords." if vectors.subwords else ""
        count = "" if vectors.counts is None else f"{counted(int(vectors.counts[position]), 'occurrence')}, "
        return f"{count}rank {position + 1:,} of {len(vectors):,}"

    # Each of these reads its widgets now, and returns work for a thread. That returns how to show the result.

    def _ask_neighbours(self, vectors: WordVectors, word: str) -> Callable[[Progress], Shown]:
        hide, entry = self.hide_variants.isChecked(), self._session.entry

        def work(progress: Progress) -> Shown:
            found = vectors.neighbours(word, _LISTED, hide_variants=hide)
            more: list[tuple[Any, ...]] = [()] * len(found)
            columns = [Column("Word", word=True), Column("Cosine", ".2f", bar=True, width=96)]
            if entry and entry.ensemble:
                more = [
                    each[1:] for each in entry.ensemble.neighbours(word, among=[each.word for each in found])
                ]
                columns[1:] = stability_columns("Cosine")
            elif vectors.counts is not None:
                more = [(int(vectors.counts[vectors.index[each.word]]),) for each in found]
                columns.append(Column("Count", ",", width=62))
            return lambda: self.neighbours.show_rows(
                [(*each, *rest) for each, rest in zip(found, more, strict=True)], columns
            )

        return work

    def _ask_why(self) -> None:
        self.evidence_wanted.emit(self.other.text().strip() if self.tabs.currentIndex() == 2 else "")

    def _offer_evidence(self) -> None:
        session = self._session
        entry, word = session.entry, session.word
        corpus = entry.corpus if entry else None
        for each in (self.text_button, self.why_button):
            each.setVisible(bool(word and session.corpus))
        self.stability_button.setVisible(
            bool(entry and corpus and not entry.ensemble and repeatable_settings(entry.model))
        )
        if (corpus, word) == self._cautioned:
            return
        self._cautioned = corpus, word
        self.caution.hide()
        session.jobs.drop(_CAUTION_JOB)
        if corpus and word and corpus.count(word):

            def show(caution: str) -> None:
                self.caution.setText(caution)
                self.caution.setVisible(bool(caution))

            session.jobs.start(_CAUTION_JOB, lambda progress: concordance(corpus, word).caution(), show)

    def _ask_contexts(self, vectors: WordVectors, word: str) -> Callable[[Progress], Shown]:
        entry, kind = self._session.entry, self.context_kind.key

        def work(progress: Progress) -> Shown:
            if entry is None:
                raise UserError("Contexts appear when training ends.")
            rows: list[Any]
            if kind != "counted":
                rows = predicted_contexts(entry.model, word, _LISTED, distinctive=kind == "distinctive")
                middle = Column("Chance", ".2%", width=70)
            elif entry.corpus:
                rows = cooccurrence_row(entry.model, entry.corpus, word, _LISTED)
                middle = Column("Weight", ",.1f", width=70)
            else:
                raise UserError("Counting needs the text that this model was trained on. Open it first.")
            return lambda: self.contexts.show_rows(
                rows, [Column("Word", word=True), middle, Column("× usual", ",.1f", width=64)]
            )

        return work

    def _ask_similarity(self, vectors: WordVectors, word: str) -> Callable[[Progress], Shown]:
        typed = [word, *filter(None, [self.other.text().strip()])]

        def work(progress: Progress) -> Shown:
            cosine = vectors.similarity(typed[0], typed[-1])
            strips = VectorStrips(
                tuple(map(vectors.resolve, typed)), np.array([vectors[each] for each in typed])
            )

            def show() -> None:
                self.cosine.setText(f"Cosine {cosine:.3f}" if len(typed) == 2 else "")
                self.strips.show_figure(strips)

            return show

        return work

    def _copy_vectors(self) -> None:
        if isinstance(strips := self.strips.figure, VectorStrips):
            rows = ([word, *vector] for word, vector in zip(strips.words, strips.matrix, strict=True))
            QApplication.clipboard().setText(table_text(rows, "\t"))

    def state(self) -> dict[str, Any]:
        return {
            "tab": self.tabs.currentIndex(),
            "other": self.other.text(),
            "hide": self.hide_variants.isChecked(),
            "contexts": self.context_kind.key,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.other.setText(state.get("other", ""))
        self.hide_variants.setChecked(state.get("hide", False))
        self.context_kind.set_key(state.get("contexts"))
        self.tabs.setCurrentIndex(state.get("tab", 0))
