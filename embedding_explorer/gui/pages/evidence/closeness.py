"""Why two words are close: the contexts that they share, and those that part them."""

from functools import partial
from typing import Any

from embedding_explorer.analysis.trust.shared_contexts import Contexts, shared_contexts
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.wording import quoted
from embedding_explorer.gui.pages.base import Page
from embedding_explorer.gui.session import Session
from embedding_explorer.gui.widgets.finder import WordBox
from embedding_explorer.gui.widgets.lines import Lines
from embedding_explorer.gui.widgets.parts import column, label, row
from embedding_explorer.gui.widgets.table import Column, Table

_JOB, _EXAMPLES_JOB = "shared contexts", "context examples"
_PLENTY = 20  # uses, for a neighbour to have contexts worth showing


class Closeness(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(
            session,
            "Why are these close?",
            "Words end up close when they keep the same company. This page shows that company.",
        )
        self.contexts: Contexts | None = None
        self.first = WordBox(session, "First word", "A word")
        self.second = WordBox(session, "Word to explain it against", "A near neighbour")
        self.summary = label(kind="small")
        self.tables = [
            Table(name)
            for name in ("Shared contexts", "Contexts of the first word", "Contexts of the second word")
        ]
        self.lines = [Lines(session, f"Examples of the {which} word") for which in ("first", "second")]
        for number, table in enumerate(self.tables):
            table.setFixedHeight(170)
            table.row_chosen.connect(partial(self._show_examples, number))
            table.doubleClicked.connect(lambda index, table=table: session.select(table.rows[index.row()][0]))
        top = row(self.first, label("and", "soft", wrap=False), self.second)
        self.lay_out(top, self.problem, self.summary, row(*self.tables, spacing=14), column(*self.lines))
        self.follow(
            session.corpus_changed, session.model_changed, self.second.editingFinished, self.second.entered
        )
        self.first.entered.connect(session.select)
        session.word_changed.connect(self.ask)

    def ask(self, other: str = "") -> None:
        self.first.setText(self.session.word or "")
        self.second.setText(other)
        self.outdate()

    def refresh(self) -> None:
        session, typed = self.session, self.second.text().strip()
        corpus, word, vectors = session.corpus, session.word, session.vectors
        session.jobs.drop(_JOB)
        self._show(None)
        if self.lacks(corpus=True) or corpus is None:
            return

        def work(progress: Progress) -> tuple[Contexts, float | None]:
            near = vectors.neighbours(word, 30) if vectors and word and not typed else []
            other = typed or next(
                (each.word for least in (_PLENTY, 1) for each in near if corpus.count(each.word) >= least), ""
            )
            if not (word and other):
                raise UserError("Type two words.")
            known = vectors and vectors.has_direction(word) and vectors.has_direction(other)
            return shared_contexts(corpus, word, other), vectors.similarity(
                word, other
            ) if vectors and known else None

        self.run(_JOB, work, lambda result: self._show(*result))

    def _show(self, contexts: Contexts | None, cosine: float | None = None) -> None:
        self.contexts = contexts
        self.session.jobs.drop(_EXAMPLES_JOB)
        names = [" ".join(uses.words) for uses in contexts.uses] if contexts else ["", ""]
        counts = [Column(name, ",", width=54) for name in names]
        titles = "Near both", f"Mostly {names[0]}", f"Mostly {names[1]}"
        for table, title, rows in zip(
            self.tables, titles, contexts[:3] if contexts else ([], [], []), strict=True
        ):
            table.show_rows(rows, [Column(title), *counts] if contexts else [])
        for lines in self.lines:
            lines.show_uses(None)
        self.summary.clear()
        if contexts:
            measured = "" if cosine is None else f"Their cosine is {cosine:.2f}. "
            self.second.setPlaceholderText(names[1] if not self.second.text() else "A near neighbour")
            self.summary.setText(
                f"{measured}Numbers count the uses with that word within {contexts.window} places. "
                "Click one for examples, or double-click to select it."
                if any(contexts[:3])
                else f"{measured}They have too few uses for any context to stand out."
            )
            if table_with_rows := [at for at, each in enumerate(self.tables) if each.rows]:
                self._show_examples(table_with_rows[0], 0)

    def _show_examples(self, table: int, row: int) -> None:
        if contexts := self.contexts:
            word = self.tables[table].rows[row][0]

            def show(found: list[Any]) -> None:
                for lines, uses in zip(self.lines, found, strict=True):
                    lines.show_uses(uses, f" of {quoted(' '.join(uses.words))} near {quoted(word)}")

            self.session.jobs.start(
                _EXAMPLES_JOB, lambda progress: [contexts.examples(word, side) for side in (0, 1)], show
            )

    def remembered(self) -> dict[str, tuple[Any, Any]]:
        return {"second": (self.second, "")}
