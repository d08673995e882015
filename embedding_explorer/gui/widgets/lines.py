"""Concordance lines, a page at a time, each a click from its whole passage."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from embedding_explorer.core.files import write_table
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.wording import counted
from embedding_explorer.gui.dialogs import asking
from embedding_explorer.gui.session import Session
from embedding_explorer.gui.widgets.parts import button, column, label, row, tool
from embedding_explorer.gui.widgets.reader import Reader, marked, soft
from embedding_explorer.gui.widgets.table import Column, Table
from embedding_explorer.text.concordance import Concordance, Line

_PAGE = 100
_PASSAGE_REACH = 3000


class Lines(QWidget):
    def __init__(self, session: Session, name: str) -> None:
        super().__init__()
        self._session, self._job, self._start, self._about = session, f"lines {name}", 0, ""
        self.uses: Concordance | None = None
        self.table = Table(name)
        self.passage = Reader(f"{name}: the whole passage")
        self.status = label(kind="small")
        self.table.horizontalHeader().hide()
        self.passage.setFixedHeight(120)
        self.passage.setObjectName("passage")
        self.back_button = tool("back", "Earlier lines", lambda: self._turn(self._start - _PAGE))
        self.next_button = tool("forward", "Later lines", lambda: self._turn(self._start + _PAGE))
        self.save_button = button("Save all…", self.save, "link", "Save every line as CSV")
        top = row(self.status, self.save_button, self.back_button, self.next_button, spacing=2)
        top.setStretch(0, 1)
        self.setLayout(column(top, self.table, self.passage, spacing=2))
        self.table.row_chosen.connect(self._open)
        self.passage.word_clicked.connect(session.select)
        self.show_uses(None)

    def show_uses(self, uses: Concordance | None, about: str = "") -> None:
        self.uses, self._about = uses, about
        self._turn(0)

    def _turn(self, start: int) -> None:
        uses, self._start, total = self.uses, start, len(self.uses or ())
        self._session.jobs.drop(self._job, f"{self._job} passage")
        self.passage.hide()
        self.table.show_rows([])
        self.back_button.setEnabled(start > 0)
        self.next_button.setEnabled(start + _PAGE < total)
        self.save_button.setEnabled(total > 0)
        part = f"{start + 1:,} to {min(total, start + _PAGE):,} of " * (total > _PAGE)
        self.status.setText(f"{part}{counted(total, 'use')}{self._about}" * (uses is not None))
        if uses:

            def work(progress: Progress) -> list[tuple[str, ...]]:
                return [
                    (*line[1:], uses.corpus.document_name(line.document))
                    for line in uses.lines(start, start + _PAGE)
                ]

            self._session.jobs.start(self._job, work, self._show)

    def _show(self, rows: Sequence[tuple[str, ...]]) -> None:
        widest = max(self.fontMetrics().horizontalAdvance(each[1]) for each in rows)
        centre = Column("Match", width=min(220, round(1.1 * widest) + 18), align="centre")
        self.table.show_rows(
            rows,
            [
                Column("Before", align="right"),
                centre,
                Column("After"),
                Column("Document", width=130, soft=True),
            ],
        )

    def _open(self, row: int) -> None:
        if (uses := self.uses) is None:
            return
        number = self._start + row

        def show(line: Line) -> None:
            place = len(line.left), len(line.left + line.match), 1, 0.45
            self.passage.show_paragraphs(
                [
                    soft(uses.corpus.describe_document(line.document))
                    + "<br>"
                    + marked("".join(line[1:]), [place])
                ]
            )
            self.passage.show()
            self.passage.reveal(max(0, len(line.right) - 150))

        self._session.jobs.start(
            f"{self._job} passage", lambda progress: uses.lines(number, number + 1, _PASSAGE_REACH)[0], show
        )

    def save(self) -> None:
        if (uses := self.uses) and (
            path := asking.file_to_save(self, "Save the lines", " ".join(uses.words), {"CSV": ".csv"})
        ):

            def work(progress: Progress) -> None:
                progress.stage("Saving the lines")
                rows = []
                for start in range(0, len(uses), 5000):
                    rows += [
                        (*line, *uses.corpus.metadata.row(line.document))
                        for line in uses.lines(start, start + 5000)
                    ]
                    progress.report(start / len(uses))
                write_table(path, [*Line._fields, *uses.corpus.metadata.columns], rows)

            self._session.jobs.start(f"save {path}", work, shown=True)
