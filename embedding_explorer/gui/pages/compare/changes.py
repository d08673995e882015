"""Words ranked by change, with each side's neighbours, map and lines."""

import dataclasses
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtWidgets import QTabWidget, QWidget

from embedding_explorer.analysis.layout import Layout
from embedding_explorer.analysis.trust.comparison import Comparison
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.wording import quoted
from embedding_explorer.gui.dialogs.export import ExportDialog
from embedding_explorer.gui.figures.map_scene import map_scene, marks_for
from embedding_explorer.gui.figures.scene import MUTED, Colouring, Scene
from embedding_explorer.gui.pages.base import Page
from embedding_explorer.gui.pages.compare.sides import SidesChooser
from embedding_explorer.gui.session import Session
from embedding_explorer.gui.warm_up import prepare_map
from embedding_explorer.gui.widgets.canvas import Canvas
from embedding_explorer.gui.widgets.lines import Lines
from embedding_explorer.gui.widgets.parts import STRETCH, boxed, button, column, label, line_edit, row
from embedding_explorer.gui.widgets.table import Column, Table
from embedding_explorer.text.concordance import concordance

_JOB, _WORD_JOB, _LIST_JOB = "learn comparison", "compared word", "list changes"
_NEIGHBOURS = 30
_PURPOSE = (
    "Compare trains a model on each side, and ranks words by how much their company changes. "
    "It also trains on shuffled splits of the "
    "same text, and marks only change that is beyond what those show."
)


class Changes(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._shown: Comparison | None = None
        self._layouts: list[Layout] = []
        self.sides, self.compare_button = SidesChooser(session), button("Compare", self.compare, "primary")
        self.summary, self.caution = label(kind="small"), label(kind="problem")
        self.word = line_edit("Word to look at", "Look up a word")
        columns = [
            Column("Word", word=True),
            Column("Change", ".1f", width=56),
            Column("Marked", width=56, align="centre"),
            Column("Overlap", ".0%", width=58),
            Column("Distance", ".2f", width=62),
        ]
        self.table = Table("Changed words", columns)
        self.neighbours = [Table(f"Neighbours on the {which} side") for which in ("first", "second")]
        self.maps = [Canvas(f"Map of the {which} side", equal_scales=True) for which in ("first", "second")]
        self.lines = [Lines(session, f"Lines from the {which} side") for which in ("first", "second")]
        self.tabs = QTabWidget()
        self.tabs.addTab(boxed(row(*self.neighbours, spacing=14)), "Neighbours")
        self.tabs.addTab(boxed(row(*self.maps)), "Maps")
        self.tabs.addTab(boxed(column(*self.lines)), "Lines")
        ranking = boxed(column(self.word, self.table))
        ranking.setFixedWidth(350)
        self._results = boxed(row(ranking, column(self.caution, self.tabs), spacing=16))
        self.lay_out(
            row(self.sides, STRETCH, self.compare_button),
            self.problem,
            self.summary,
            column(self._results, QWidget()),
        )
        self.follow(session.corpus_changed, session.models_changed, session.results_changed)
        for signal in (session.word_changed, self.tabs.currentChanged):
            signal.connect(self._show_word)
        for neighbours, canvas in zip(self.neighbours, self.maps, strict=True):
            neighbours.word_clicked.connect(session.select)
            canvas.word_clicked.connect(session.select)
        self.table.row_chosen.connect(lambda number: session.select(self.table.rows[number][0]))
        self.word.returnPressed.connect(lambda: session.select(self.word.text().strip()))
        for canvas, other in (self.maps, self.maps[::-1]):
            canvas.box.sigRangeChangedManually.connect(
                lambda *ignored, canvas=canvas, other=other: other.set_view(canvas.view)
            )
            canvas.menu_wanted.connect(
                lambda at, word, canvas=canvas: canvas.show_export_menu(at, partial(self._export_map, canvas))
            )
        session.jobs.polled.connect(lambda: self.compare_button.setEnabled(_JOB not in session.jobs))

    def compare(self) -> None:
        def done(comparison: Comparison) -> None:
            self.session.keep_findings(comparison=comparison)
            self.session.select(comparison.changes(1)[0].word)

        try:
            self.run(_JOB, self.sides.work(), done)
        except UserError as error:
            self.fail(error)

    def showEvent(self, event: object) -> None:
        super().showEvent(event)
        self._show_word()

    def refresh(self) -> None:
        comparison = self.session.comparison
        self.sides.refresh()
        self._results.setVisible(comparison is not None)
        if comparison is None:
            self.summary.setText(_PURPOSE)
        if comparison is not self._shown:
            self._shown, self._layouts = comparison, []
            self.table.show_rows([])
            self.session.jobs.drop(_LIST_JOB, _WORD_JOB)
            if comparison:
                self.session.jobs.start(
                    _LIST_JOB, lambda progress: _ranking(comparison), lambda found: self._show_ranking(*found)
                )

    def _show_ranking(self, rows: list[tuple[Any, ...]], summary: str) -> None:
        self.table.show_rows(rows)
        self.summary.setText(summary)
        self._show_word()

    def _show_word(self) -> None:
        comparison = self._shown
        word = self.session.word
        tab = self.tabs.currentIndex()
        layouts = self._layouts
        if not (comparison and word and self.isVisible()):
            return
        self.word.setText(word)

        def work(progress: Progress) -> tuple[list[Layout], list[Any], str]:
            uses = [concordance(side.corpus, word) if side.corpus else None for side in comparison.sides]
            notes = [
                f"{side.name}: {note}"
                for side, each in zip(comparison.sides, uses, strict=True)
                if each and (note := each.caution())
            ]
            if (place := comparison.sides[0].vectors.find(word)) is None or place >= len(comparison.scores):
                notes.append(f"{quoted(word)} is not frequent on both sides, so it was not compared.")
            if tab == 1:
                prepare_map()
                found = layouts or comparison.layouts(progress)
                return found, _scenes(comparison, found, word), " ".join(notes)
            near = [
                side.vectors.neighbours(word, _NEIGHBOURS) if side.vectors.has_direction(word) else []
                for side in comparison.sides
            ]
            return layouts, uses if tab else near, " ".join(notes)

        def show(result: tuple[list[Layout], list[Any], str]) -> None:
            self._layouts, parts, caution = result
            self.caution.setText(caution)
            self.caution.setVisible(bool(caution))
            for at, (side, part) in enumerate(zip(comparison.sides, parts, strict=True)):
                if tab == 0:
                    others = {each.word for each in parts[1 - at]}
                    rows = [(*each, "both" * (each.word in others)) for each in part]
                    self.neighbours[at].show_rows(
                        rows,
                        [
                            Column(side.name, word=True),
                            Column("Cosine", ".2f", width=50),
                            Column("", width=40, soft=True),
                        ],
                    )
                elif tab == 1:
                    self.maps[at].show_scene(part)
                else:
                    self.lines[at].show_uses(part, f" in {side.name}")

        self.session.jobs.start(_WORD_JOB, work, show, self.fail, shown=True)

    def _export_map(self, canvas: Canvas) -> None:
        if (figure := canvas.figure()) and self._shown:
            ExportDialog(
                self, figure, "Comparison", f"One half of a t-SNE map of both sides. {self._shown.describe()}"
            ).open()

    def export(self) -> None:
        if self.maps[0].isVisible():
            self._export_map(self.maps[self.maps[1].hasFocus()])
        else:
            super().export()

    def remembered(self) -> dict[str, tuple[Any, Any]]:
        return {"kind": (self.sides.kind, "slices"), "year": (self.sides.year, ""), "tab": (self.tabs, 0)}


def _ranking(comparison: Comparison) -> tuple[list[tuple[Any, ...]], str]:
    rows = [
        (each.word, each.change, "●" * each.significant, each.overlap, each.distance)
        for each in comparison.changes()
    ]
    names = " against ".join(side.name for side in comparison.sides)
    return rows, f"{names}: {comparison.describe()} Change is in deviations above the noise."


def _scenes(comparison: Comparison, layouts: list[Layout], word: str) -> list[Scene]:
    shades = np.where(comparison.significant[layouts[0].rows], 0, MUTED).astype(np.uint8)
    colouring = Colouring(shades, categories=("changed",) * bool(comparison.significant.any()))
    return [
        map_scene(
            side.vectors,
            layout,
            dataclasses.replace(colouring, title=side.name),
            marks_for(side.vectors, layout, word, ()),
        )
        for side, layout in zip(comparison.sides, layouts, strict=True)
    ]
