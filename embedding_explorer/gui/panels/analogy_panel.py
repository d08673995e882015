"""The analogy calculator: three boxes, or any expression."""

import re
from typing import Any

from PySide6.QtWidgets import QGridLayout, QWidget

from embedding_explorer.analysis.axes import arithmetic_path
from embedding_explorer.analysis.captions import describe_model
from embedding_explorer.analysis.trust.stability import StableWord
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.wording import visible
from embedding_explorer.gui.figures.diagrams import Arrows
from embedding_explorer.gui.panels.word_panel import stability_columns
from embedding_explorer.gui.session import Session
from embedding_explorer.gui.widgets.figure_view import FigureView
from embedding_explorer.gui.widgets.finder import WordBox
from embedding_explorer.gui.widgets.parts import (
    STRETCH,
    Action,
    Choice,
    WordLinks,
    boxed,
    button,
    column,
    debounced,
    heading,
    label,
    line_edit,
    row,
)
from embedding_explorer.gui.widgets.table import Column, Table
from embedding_explorer.text.check import TOKENS_FOR_ANALOGIES
from embedding_explorer.vectors.word_vectors import ANALOGY_METHODS, Answer, UnknownWord

_JOB = "analogy"
_ANSWERS = 20


class AnalogyPanel(QWidget):
    def __init__(self, session: Session, open_starter: Action) -> None:
        super().__init__()
        self._session, self._unknown = session, ""
        self.boxes = [
            WordBox(session, f"Analogy word {name}", example)
            for name, example in zip("ABC", ("man", "king", "woman"), strict=True)
        ]
        self.answer = label("?", "name")
        self.expression = line_edit(
            "Expression",
            "king - man + woman",
            'Weights, brackets and quotes work: 0.5 * (paris - france) + "new york"',
        )
        self.mode = Choice("How to ask", {"boxes": "Boxes", "expression": "Expression"}, 7)
        self.method = Choice(
            "3CosAdd adds and subtracts cosines. 3CosMul multiplies and divides them.", ANALOGY_METHODS, 6
        )
        self.problem, self.left_out = WordLinks("problem"), WordLinks("small")
        self.answers = Table("Analogy answers", visible_rows=3)
        self.answers.setMaximumHeight(self.answers.minimumHeight())
        self.arrows = FigureView("Analogy arrows", 104)
        self.small_corpus = label("Most analogies need more text than this.", "small")
        self.starter_button = button("Try the starter vectors", open_starter, "link")

        grid = QGridLayout()
        grid.setContentsMargins(0, 0, 0, 0)
        cells = (
            self.boxes[0],
            label("is to", "soft", wrap=False),
            self.boxes[1],
            label("as", "soft", wrap=False),
            self.boxes[2],
            label("is to", "soft", wrap=False),
            self.answer,
        )
        for number, widget in enumerate(cells):
            grid.addWidget(widget, *divmod(number, 4))
        self._boxes = boxed(grid)
        self._advice = boxed(column(self.small_corpus, self.starter_button, spacing=0))
        top = row(heading("Analogy"), STRETCH, self.mode, self.method, spacing=4)
        self.setLayout(
            column(
                top,
                self._boxes,
                self.expression,
                self.problem,
                self._advice,
                self.answers,
                self.left_out,
                self.arrows,
            )
        )

        soon = debounced(self, self._refresh)
        for box in (*self.boxes, self.expression):
            box.textChanged.connect(soon)
            box.returnPressed.connect(self._refresh)
        for signal in (
            session.model_changed,
            session.live_changed,
            session.results_changed,
            self.method.chosen,
            self.mode.chosen,
        ):
            signal.connect(self._refresh)
        for source in (self.answers.word_clicked, self.left_out.clicked, self.arrows.word_clicked):
            source.connect(session.select)
        self.problem.clicked.connect(self._correct)
        self._refresh()

    def ask(self, words: tuple[str, ...]) -> None:
        self.restore({"words": words, "method": self.method.key, "expression": self.expression.text()})

    def _correct(self, word: str) -> None:
        self.expression.setText(
            re.sub(
                rf"(?<!\w){re.escape(self._unknown)}(?!\w)",
                lambda found: word if word.isalnum() else f'"{word}"',
                self.expression.text(),
            )
        )
        for box in self.boxes:
            if box.text().strip() == self._unknown:
                box.setText(word)

    def _refresh(self) -> None:
        session, in_boxes, method = self._session, self.mode.key == "boxes", self.method.key
        vectors, entry = session.vectors, session.entry
        self._boxes.setVisible(in_boxes)
        self.expression.setVisible(not in_boxes)
        tokens = entry.model.record.tokens if entry else 0
        self._advice.setVisible(0 < tokens < TOKENS_FOR_ANALOGIES)
        (a, b, c), expression = (box.text().strip() for box in self.boxes), self.expression.text()
        if vectors is None or not (all((a, b, c)) if in_boxes else expression.strip()):
            session.jobs.drop(_JOB)
            self._fail(None)
            return

        def work(progress: Progress) -> tuple[Answer, Arrows | None, list[StableWord]]:
            if in_boxes:
                answer = vectors.combine([(b, 1), (a, -1), (c, 1)], _ANSWERS, method)
            else:
                answer = vectors.calculate(expression, _ANSWERS, method)
            words, ensemble = [each.word for each in answer.words], entry and entry.ensemble
            stable = (
                ensemble.combine(list(answer.terms.items()), method=method, among=words) if ensemble else []
            )
            return answer, Arrows(arithmetic_path(vectors, answer)) if words else None, stable

        session.jobs.start(_JOB, work, lambda result: self._show(*result), self._fail)

    def _show(self, answer: Answer, arrows: Arrows | None, stable: list[StableWord]) -> None:
        entry = self._session.entry
        self.problem.show_problem(None)
        self.answer.setText(visible(answer.words[0].word) if answer.words else "?")
        rows = [(*each, *more[1:]) for each, more in zip(answer.words, stable, strict=False)] or answer.words
        numbers = stability_columns("Score") if stable else [Column("Score", ".2f", bar=True, width=110)]
        self.answers.show_rows(rows, [Column("Answer", word=True), *numbers])
        ranks = (f"\u00a0#{entry.rank:,}" for entry in answer.left_out)
        self.left_out.show_words(
            "Left out, but would rank: " * bool(answer.left_out),
            (each.word for each in answer.left_out),
            ranks,
        )
        self.arrows.show_figure(arrows, describe_model(entry.model) if entry else "")
        for widget in (self.answers, self.arrows):
            widget.show()

    def _fail(self, error: UserError | None) -> None:
        self._unknown = error.word if isinstance(error, UnknownWord) else ""
        self.problem.show_problem(error)
        self.answer.setText("?")
        self.answers.show_rows([])
        self.left_out.show_words("")
        for widget in (self.answers, self.arrows):
            widget.hide()

    def state(self) -> dict[str, Any]:
        words = [box.text() for box in self.boxes]
        return {
            "words": words,
            "expression": self.expression.text(),
            "mode": self.mode.key,
            "method": self.method.key,
        }

    def restore(self, state: dict[str, Any]) -> None:
        for box, word in zip(self.boxes, state.get("words", ("", "", "")), strict=False):
            box.setText(word)
        self.expression.setText(state.get("expression", ""))
        self.mode.set_key(state.get("mode"))
        self.method.set_key(state.get("method"))
        self._refresh()
