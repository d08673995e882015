"""Choosing what to compare: two slices of the corpus, two corpora, or two models."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QWidget

from embedding_explorer.analysis.trust.comparison import Comparison, compare, compare_models
from embedding_explorer.analysis.trust.periods import Division, divisions
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.wording import quoted
from embedding_explorer.gui.session import Session
from embedding_explorer.gui.widgets.parts import Choice, label, line_edit, row
from embedding_explorer.text.options import RowFilter

_KINDS = {"slices": "Two slices", "corpora": "Two corpora", "models": "Two models"}
_LACKS = {
    "slices": "This text has no dates or groups to slice it by. "
    "Add metadata under Prepare…, or compare two corpora.",
    "corpora": "Open a second corpus, and choose a different one for each side.",
    "models": "Train or open a second model, and choose a different one for each side.",
}


class SidesChooser(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.kind, self.column = Choice("What to compare", _KINDS), Choice("Slice by", letters=8)
        self.first, self.second = Choice("First side", letters=14), Choice("Second side", letters=14)
        self.year = line_edit("The first year of the second slice")
        self._between = label(kind="soft", wrap=False)
        self.year.setFixedWidth(64)
        self.setLayout(row(self.kind, self.column, self.first, self._between, self.second, self.year))
        self.kind.chosen.connect(self._offer_sides)
        self.column.chosen.connect(self._offer_sides)

    def refresh(self) -> None:
        corpus = self._session.corpus

        def done(found: list[Division]) -> None:
            self.column.set_options({each: each.column for each in found})
            self._offer_sides()

        self._session.jobs.start("divisions", lambda progress: divisions(corpus) if corpus else [], done)

    def _offer_sides(self) -> None:
        session, kind, division = self._session, self.kind.key, self.column.key
        options: dict[Any, str] = {value: value for value in division.values} if division else {}
        if kind != "slices":
            options = (
                {each: each.name for each in session.corpora}
                if kind == "corpora"
                else {each.model: each.name for each in session.entries}
            )
        by_year = bool(kind == "slices" and division and division.middle_year)
        for choice in (self.first, self.second):
            choice.set_options(options)
            choice.setVisible(not by_year)
        if self.first.key == self.second.key:
            self.second.set_key(next((key for key in options if key != self.first.key), None))
        self.column.setVisible(kind == "slices")
        self.year.setVisible(by_year)
        self.year.setPlaceholderText(str(division.middle_year) if by_year else "")
        self._between.setText("before and from" if by_year else "against")

    def work(self) -> Callable[[Progress], Comparison]:
        """Reads the choices now. The function that it returns is safe on a worker."""
        session, kind, first, second = self._session, self.kind.key, self.first.key, self.second.key
        corpus, division = session.corpus, self.column.key
        if kind == "slices" and corpus and division:
            filters = [RowFilter(division.column, "=", str(value)) for value in (first, second)]
            if division.middle_year:
                if not (year := self.year.text().strip() or str(division.middle_year)).isdecimal():
                    raise UserError(f"Type a year, such as {division.middle_year}, not {quoted(year)}.")
                filters = [
                    RowFilter(division.column, "<=", str(int(year) - 1)),
                    RowFilter(division.column, ">=", str(int(year))),
                ]
            elif first == second:
                raise UserError("Choose a different group for each side.")
            return lambda progress: compare(
                corpus.where(filters[0], progress=progress),
                corpus.where(filters[1], progress=progress),
                progress=progress,
            )
        one, other = session.entry_of(first), session.entry_of(second)
        if kind == "corpora" and first is not second:
            return lambda progress: compare(first, second, progress=progress)
        if kind == "models" and one and other and one is not other:
            return lambda progress: compare_models(
                first, second, (one.corpus, other.corpus), names=(one.name, other.name), progress=progress
            )
        raise UserError(_LACKS[kind])
