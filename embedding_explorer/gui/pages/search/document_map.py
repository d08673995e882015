"""Documents or passages on a map, coloured by metadata, with a search's hits lit."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import Signal

from embedding_explorer.analysis.document_map import DocumentPoints, document_points
from embedding_explorer.analysis.layout import Layout, lay_out
from embedding_explorer.analysis.search import Hit, SearchIndex
from embedding_explorer.analysis.word_groups import Grouping, document_groups, groupings
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.wording import counted
from embedding_explorer.gui.dialogs.export import ExportDialog
from embedding_explorer.gui.figures.map_scene import by_group
from embedding_explorer.gui.figures.scene import Colouring, Mark, Scene
from embedding_explorer.gui.pages.base import Page
from embedding_explorer.gui.session import Session
from embedding_explorer.gui.warm_up import prepare_map
from embedding_explorer.gui.widgets.canvas import Canvas
from embedding_explorer.gui.widgets.parts import STRETCH, Choice, button, label, row

_JOB, _COLOUR_JOB = "document map", "document colours"
_NUMBERED = 10


class DocumentMap(Page):
    passage_clicked = Signal(int)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._index: SearchIndex | None = None
        self._map: tuple[DocumentPoints, Layout] | None = None
        self._scene: Scene | None = None
        self._hits: Sequence[Hit] = ()
        self.unit = Choice("What each point is", {"documents": "Documents", "passages": "Passages"})
        self.colour, self.status = Choice("Colour by", letters=14), label(kind="small")
        self.canvas = Canvas("Map of documents", equal_scales=True)
        top = row(
            self.unit,
            label("Colour", "soft", wrap=False),
            self.colour,
            STRETCH,
            button("Export…", self.export),
        )
        self.lay_out(top, self.problem, self.canvas, self.status, growing=2)
        self.follow(self.unit.chosen)
        self.colour.chosen.connect(self._recolour)
        self.canvas.word_clicked.connect(self._clicked)
        self.canvas.menu_wanted.connect(lambda at: self.canvas.show_export_menu(at, self.export))

    def show_index(self, index: SearchIndex | None) -> None:
        if index is not self._index:
            self._index = index
            self._clear()
            self.unit.set_key("passages" if index and index.corpus.document_count < 50 else "documents")
            self.outdate()

    def _clear(self) -> None:
        self.session.jobs.drop(_JOB, _COLOUR_JOB)
        self._map = self._scene = None
        self.canvas.show_scene(None)

    def refresh(self) -> None:
        self._clear()
        index, passages = self._index, self.unit.key == "passages"
        self.status.setText(
            "" if index and index.encoding else "The map appears once a model has encoded every passage."
        )
        if index and index.encoding:

            def work(progress: Progress) -> tuple[DocumentPoints, Layout, list[Grouping]]:
                prepare_map()
                points = document_points(index, passages=passages)
                return (
                    points,
                    lay_out(points.vectors, progress=progress).normalised(),
                    groupings(index.corpus),
                )

            self.run(_JOB, work, lambda result: self._take(*result))

    def _take(self, points: DocumentPoints, layout: Layout, ways: list[Grouping]) -> None:
        self._map, self.canvas.follows_scene = (points, layout), True
        self.colour.set_options({way: way.title for way in ways} | {"none": "One colour"})
        self.status.setText(
            f"{counted(len(layout.rows), self.unit.key[:-1])}. Hits are lit. Click a point for more like it."
        )
        self._recolour()

    def _recolour(self) -> None:
        if not (self._map and (index := self._index)):
            return
        (points, layout), way = self._map, self.colour.key

        def work(progress: Progress) -> Scene:
            colouring = Colouring.plain(len(layout.rows))
            if way != "none":
                names, numbers = document_groups(index.corpus, way)
                colouring = by_group(
                    way.title, way, names, numbers[points.documents[layout.rows]], "no value"
                )
            return Scene(
                points.vectors.words,
                layout.rows,
                layout.xy,
                colouring,
                ("t-SNE 1", "t-SNE 2"),
                labelled=False,
            )

        def done(scene: Scene) -> None:
            self._scene = scene
            self.light(self._hits)

        self.run(_COLOUR_JOB, work, done)

    def light(self, hits: Sequence[Hit]) -> None:
        self._hits = hits
        if self._scene and self._map:
            points, layout = self._map
            lit: dict[int, int] = {}
            for number, hit in enumerate(hits, 1):
                lit.setdefault(layout.point_of(points.row_of(hit)), number)
            lit.pop(-1, None)
            marks = tuple(
                Mark(str(number), "pinned", point) for point, number in list(lit.items())[:_NUMBERED]
            )
            self.canvas.show_scene(
                dataclasses.replace(self._scene, marks=marks, picked=np.array(list(lit), np.int64))
            )

    def _clicked(self, name: str) -> None:
        if self._map and name in self._map[0].vectors.index:
            self.passage_clicked.emit(int(self._map[0].passages[self._map[0].vectors.index[name]]))
        elif name.isdigit() and int(name) <= len(self._hits):
            self.passage_clicked.emit(self._hits[int(name) - 1].passage)

    def export(self) -> None:
        if (figure := self.canvas.figure()) and self._index and (entry := self.session.entry):
            caption = (
                f"t-SNE map of the {self.unit.key} of {self._index.corpus.name}, encoded by {entry.name}."
            )
            ExportDialog(
                self, figure, "Documents", caption + " Numbers are a search's ranks." * bool(self._hits)
            ).open()
