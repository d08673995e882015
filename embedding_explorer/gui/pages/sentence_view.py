"""One sentence as a contextual model sees it: its pieces, its attention, and its guesses for a blank."""

from typing import Any

from PySide6.QtWidgets import QWidget

from embedding_explorer.analysis.captions import describe_model
from embedding_explorer.contextual.models import contextual_encoder_of
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.wording import visible
from embedding_explorer.gui.figures.diagrams import HeatMap
from embedding_explorer.gui.session import Session
from embedding_explorer.gui.widgets.figure_view import FigureView
from embedding_explorer.gui.widgets.parts import (
    STRETCH,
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
from embedding_explorer.vectors.encoder import BLANK, Inside

_JOB = "sentence"
_GUESSES = 15
Guesses = dict[str, list[tuple[str, float]]]


class SentenceView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.inside: Inside | None = None
        self.text = line_edit("Sentence", f"A sentence, with {BLANK} for a word to guess")
        self.pieces, self.problem = label(kind="soft"), WordLinks("problem")
        self.layer = Choice("Layer", letters=6)
        self.head = Choice("Head", letters=7)
        self.attention = FigureView("Attention")
        self.guesses = [Table("Guesses"), Table("Guesses from the right")]
        controls = row(heading("Attention"), STRETCH, self.layer, self.head, button("Export…", self.export))
        self._attention = boxed(
            column(controls, self.attention, label("Each row is a piece, and shows where it looks.", "small"))
        )
        body = row(self._attention, *self.guesses, spacing=14)
        for number, share in enumerate((5, 2, 2)):
            body.setStretch(number, share)
        self.setLayout(column(self.text, self.pieces, self.problem, body, margins=(0, 8, 0, 0)))
        self.text.textChanged.connect(debounced(self, self._refresh, 350))
        session.model_changed.connect(self._refresh)
        for choice in (self.layer, self.head):
            choice.chosen.connect(self._show_attention)
        for table in self.guesses:
            table.word_clicked.connect(session.select)
        self.restore({})

    def showEvent(self, event: object) -> None:
        self._refresh()

    def _refresh(self) -> None:
        entry, text = self._session.entry, self.text.text()
        if not (self.isVisible() and entry and entry.model.network):
            self._session.jobs.drop(_JOB)
            return

        def work(progress: Progress) -> tuple[Inside, Guesses, UserError | None]:
            progress.stage("Reading the sentence")
            encoder = contextual_encoder_of(entry.model)
            inside = encoder.look_inside(text)
            try:
                return inside, encoder.predict(text, _GUESSES), None
            except UserError as error:
                return inside, {}, error

        self._session.jobs.start(
            _JOB,
            work,
            lambda result: self._show(*result),
            lambda error: self._show(Inside((), None), {}, error),
            shown=True,
        )

    def _show(self, inside: Inside, guesses: Guesses, error: UserError | None) -> None:
        self.inside = inside
        self.problem.show_problem(error)
        self.pieces.setText("  ·  ".join(map(visible, inside.pieces)))
        for table, found in zip(self.guesses, [*guesses.items(), None, None], strict=False):
            table.setVisible(found is not None)
            if found:
                table.show_rows(found[1], [Column(found[0], word=True), Column("Chance", ".1%", width=62)])
        self._attention.setVisible(inside.attention is not None)
        if inside.attention is not None:
            layers, heads = inside.attention.shape[:2]
            self.layer.set_options({at: f"Layer {at + 1}" for at in range(layers)})
            self.head.set_options({None: "All heads"} | {at: f"Head {at + 1}" for at in range(heads)})
        self._show_attention()

    def _show_attention(self) -> None:
        entry, inside = self._session.entry, self.inside
        if not (entry and inside) or inside.attention is None:
            self.attention.show_figure(None)
            return
        heads = inside.attention[self.layer.key]
        weights = heads.mean(axis=0) if self.head.key is None else heads[self.head.key]
        caption = (
            f"{self.layer.currentText()}, {self.head.currentText().lower()}. {describe_model(entry.model)}"
        )
        self.attention.show_figure(HeatMap(inside.pieces, weights, "Attention", with_diagonal=True), caption)

    def export(self) -> None:
        self.attention.export()

    def state(self) -> dict[str, Any]:
        return {"text": self.text.text()}

    def restore(self, state: dict[str, Any]) -> None:
        self.text.setText(state.get("text", f"The children swam across the {BLANK} to the other bank."))
