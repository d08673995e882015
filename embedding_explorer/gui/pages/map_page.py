"""The map of the whole vocabulary."""

import dataclasses
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QApplication, QButtonGroup, QStackedWidget, QWidget

from embedding_explorer.analysis.axes import Axis
from embedding_explorer.analysis.captions import describe_map
from embedding_explorer.analysis.distortion import neighbours_kept
from embedding_explorer.analysis.layout import METHODS, Layout
from embedding_explorer.analysis.selection import passing_filter
from embedding_explorer.core.arrays import Ints
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.wording import quoted
from embedding_explorer.gui.dialogs import asking
from embedding_explorer.gui.dialogs.export import ExportDialog
from embedding_explorer.gui.figures.map_scene import colourings, map_scene, marks_for
from embedding_explorer.gui.figures.scene import HIDDEN, Colouring, Mark, View
from embedding_explorer.gui.pages import map_layouts
from embedding_explorer.gui.pages.map_bars import FilterBar, PickedBar
from embedding_explorer.gui.pages.map_placeholder import MapPlaceholder
from embedding_explorer.gui.session import Session
from embedding_explorer.gui.widgets.canvas import Canvas
from embedding_explorer.gui.widgets.parts import (
    STRETCH,
    Action,
    Choice,
    WordLinks,
    button,
    column,
    label,
    row,
    tool,
    tooltip,
)
from embedding_explorer.vectors.word_vectors import OneHotVectors

_TOOLS = {
    "pan": "Drag to move the map",
    "lasso": "Lasso words (or hold Shift and drag)",
    "box": "Select words in a box",
}
_NEIGHBOURHOOD = 150
_MOST_PINS = 200
_JOBS = ("map colours", "map marks", "map honesty", "map choices")


class MapPage(QWidget):
    def __init__(self, session: Session, axes: Callable[[], Callable[[int], Axis]], train: Action) -> None:
        """`axes` reads the Axes page, and returns a function that a worker can call for an axis."""
        super().__init__()
        self._session, self._axes = session, axes
        self.source = map_layouts.LayoutSource(session)
        self.seed, self.pinned, self.subset = 1, list[str](), list[str]()
        self.kept: float | None = None
        self._layout: Layout | None = None
        self._colouring = Colouring.plain(0)
        self._marks: tuple[Mark, ...] = ()
        self._picked: Ints = np.empty(0, np.int64)
        self._wanted_colour, self._seeking = "regions", False
        self.placeholder = MapPlaceholder(train)
        self._build()
        session.model_changed.connect(self._show_model)
        session.corpus_changed.connect(lambda: None if session.model else self._explain_emptiness())
        session.word_changed.connect(self._word_changed)
        session.word_sought.connect(self._seek)
        session.lists_changed.connect(self.recolour)
        session.results_changed.connect(lambda: self.recolour() if self.colour.key == "stability" else None)
        session.jobs.cancelled.connect(self._cancelled)
        self.source.changed.connect(self._take_layout)
        self.source.failed.connect(self._fail)
        self._show_model()

    def _build(self) -> None:
        self.canvas = Canvas("Map of words", equal_scales=True)
        self.method = Choice("How to lay out the map", METHODS, 5)
        self.colour = Choice("Colour by", {"regions": "Regions"}, 14)
        self.filters = FilterBar(self._session)
        self.picked_bar = PickedBar(
            self._session, self.map_only, self.pin, lambda: self._pick(np.empty(0, np.int64), False)
        )
        self.tools = {
            name: tool(name, tip, partial(setattr, self.canvas, "tool", name), checkable=True)
            for name, tip in _TOOLS.items()
        }
        group = QButtonGroup(self)
        for each in self.tools.values():
            group.addButton(each)
        self.tools["pan"].setChecked(True)
        self.filter_button = tool("filter", "Filter the words", checkable=True)
        self.export_button = button("Export…", self.export, tip="Save the view as PDF, SVG or PNG")
        self.whole_button = button("Back to the whole map", lambda: self.map_only([]), "link")
        self.finish_button = button("Finish the layout", self._request, "link")
        self.status, self.problem = label(kind="small"), WordLinks("problem")
        self.status.setToolTip(
            tooltip(
                "A flat map distorts. This is the share of each word's ten nearest "
                "neighbours that are also its ten nearest on the map."
            )
        )
        self._stack = QStackedWidget()
        self._stack.addWidget(self.placeholder)
        self._stack.addWidget(self.canvas)
        fit = tool("fit", "Show the whole map (Home)", self.canvas.fit)
        toolbar = row(
            self.method,
            label("Colour", "soft", wrap=False),
            self.colour,
            self.filter_button,
            STRETCH,
            *self.tools.values(),
            fit,
            self.export_button,
            margins=(12, 8, 12, 8),
        )
        footer = row(self.status, self.finish_button, self.whole_button, spacing=12, margins=(12, 2, 12, 6))
        footer.setStretch(0, 1)
        self.setLayout(
            column(
                toolbar,
                self.filters,
                row(self.problem, margins=(12, 0, 12, 0)),
                self._stack,
                self.picked_bar,
                footer,
                spacing=0,
            )
        )
        self.method.chosen.connect(self._lay_out_again)
        self.colour.chosen.connect(self._colour_chosen)
        self.filter_button.toggled.connect(self.filters.setVisible)
        self.filter_button.toggled.connect(self.recolour)
        self.filters.changed.connect(self.recolour)
        self.canvas.word_clicked.connect(self._session.select)
        self.canvas.points_picked.connect(self._pick)
        self.canvas.menu_wanted.connect(self._show_menu)

    def _show_model(self) -> None:
        session, entry = self._session, self._session.entry
        session.jobs.drop(*_JOBS)
        self._layout, self.subset, self.kept = None, [], None
        self.problem.show_problem(None)
        self._pick(np.empty(0, np.int64), False)
        # The last frame of training stays until the model's own map takes over from it.
        scene = self.canvas.scatter and self.canvas.scatter.scene
        if not (entry and scene and scene.vocabulary[:100] == entry.model.vectors.words[:100]):
            self.canvas.show_scene(None)
            self._stack.setCurrentWidget(self.placeholder)
        self._explain_emptiness()
        for widget in (self.method, self.colour, self.filter_button):
            widget.setEnabled(entry is not None)
        if entry:
            axes = self._axes()
            session.jobs.start(
                "map choices", lambda progress: colourings(entry, None, {}, axes), self._offer_colours
            )
        self._lay_out_again()

    def _explain_emptiness(self) -> None:
        session = self._session
        if session.watching or session.model:
            self.placeholder.say(
                "The words will appear here as they learn…" if session.watching else "Laying out the map…"
            )
        else:
            self.placeholder.say(session.corpus.describe() if session.corpus else "", session.corpus)

    def _offer_colours(self, ways: dict[str, tuple[str, Any]]) -> None:
        self.colour.set_options({key: title for key, (title, _) in ways.items()})
        self.colour.set_key(self._wanted_colour)
        self.recolour()

    def _colour_chosen(self) -> None:
        self._wanted_colour = self.colour.key
        self.recolour()

    def _lay_out_again(self) -> None:
        self.canvas.follows_scene = True
        self._request()

    def _request(self) -> None:
        self.problem.show_problem(None)
        # Other pages' work should not have to share the processor with a map that nobody is looking at.
        self.source.request(self.method.key, self.seed, self.subset, wait=self.isHidden())
        self._describe()

    def showEvent(self, event: object) -> None:
        if self.source.waiting:
            self._request()

    def _cancelled(self, key: str) -> None:
        if key == map_layouts.JOB and self._layout is None:
            self._fail(UserError("The layout was cancelled."))
        elif key == map_layouts.JOB:
            self._describe()

    def _fail(self, error: UserError) -> None:
        self._layout = None
        self.canvas.show_scene(None)
        self.placeholder.say(str(error))
        self._stack.setCurrentWidget(self.placeholder)
        self._describe()

    def _take_layout(self) -> None:
        old, new = self._layout, self.source.layout
        assert new is not None
        self._layout, self.kept = new, None
        if fresh := old is None or not np.array_equal(old.rows, new.rows):
            self._colouring, self._marks = Colouring.plain(len(new.rows)), ()
            self._pick(np.empty(0, np.int64), False)
        elif old and old.settled:  # the regions belonged to the old layout
            self._colouring = dataclasses.replace(self._colouring, places=())
        if fresh or new.settled:
            self.recolour()
        if fresh or new.settled or self._session.watching:
            self._mark()
        self._stack.setCurrentWidget(self.canvas)
        self._draw(700 if new.settled else 400 if self._session.watching else 200)
        if new.settled and (vectors := self._session.vectors):
            self._session.jobs.start(
                "map honesty", lambda progress: neighbours_kept(vectors, new, progress), self._show_kept
            )
        else:
            self._session.jobs.drop("map honesty")

    def _draw(self, glide_milliseconds: int = 0) -> None:
        if self._layout and (vectors := self._session.vectors):
            scene = dataclasses.replace(
                map_scene(vectors, self._layout, self._colouring, self._marks), picked=self._picked
            )
            self.canvas.show_scene(
                scene, glide_milliseconds, settled=self._layout.settled or bool(self._colouring.places)
            )
        self._describe()

    def _show_kept(self, kept: float) -> None:
        self.kept = kept
        self._describe()

    @property
    def shown(self) -> int:
        return int(np.count_nonzero(self._colouring.shades != HIDDEN)) if self._layout else 0

    def _describe(self) -> None:
        layout, vectors = self._layout, self._session.vectors
        busy = map_layouts.JOB in self._session.jobs or self._session.watching
        parts = [f"{self.shown:,} of {len(vectors):,} words shown"] if layout and vectors else []
        if parts and self.kept is not None:
            parts.append(f"keeps {self.kept:.0%} of true neighbours")
        elif parts and layout and not layout.settled:
            parts.append("still moving" if busy else "stopped before it settled")
        self.status.setText("  ·  ".join(parts))
        self.finish_button.setVisible(
            bool(self._session.entry)
            and not busy
            and not (layout and layout.settled)
            and not isinstance(vectors, OneHotVectors)
        )
        self.whole_button.setVisible(bool(self.subset))
        self.export_button.setEnabled(layout is not None)

    def recolour(self) -> None:
        session, layout, key = self._session, self._layout, self.colour.key
        entry, word, lists, axes = session.entry, session.word, session.word_lists, self._axes()
        if layout is None or entry is None or "map choices" in session.jobs:
            return
        arguments = self.filters.arguments()
        # Regions mean nothing until the words have found their places.
        too_early = key == "regions" and not layout.placed

        def work(progress: Progress) -> tuple[Colouring, UserError | None]:
            colouring, progress.label = Colouring.plain(len(layout.rows)), "Colouring the map"
            try:
                if not too_early:
                    colouring = colourings(entry, word, lists, axes, only=key)[key][1](layout, progress)
                if arguments:
                    passing = passing_filter(entry.model.vectors, **arguments)[layout.rows]
                    colouring = dataclasses.replace(
                        colouring, shades=np.where(passing, colouring.shades, HIDDEN).astype(np.uint8)
                    )
            except UserError as error:
                return colouring, error
            return colouring, None

        def done(result: tuple[Colouring, UserError | None]) -> None:
            self._colouring = result[0]
            self.problem.show_problem(result[1])
            self._draw()

        session.jobs.start("map colours", work, done, shown=True)

    def _word_changed(self) -> None:
        self._mark(reveal=True)
        if self.colour.key == "similarity":
            self.recolour()

    def _seek(self) -> None:
        self._seeking = True
        self._mark()

    def _mark(self, *, reveal: bool = False) -> None:
        layout = self._layout
        vectors = self._session.vectors
        word = self._session.word
        pinned = list(self.pinned)
        if layout is None or vectors is None:
            self._seeking = False
            return

        def done(marks: tuple[Mark, ...]) -> None:
            self._marks, seeking, self._seeking = marks, self._seeking, False
            self._draw()
            if marks and marks[0].role == "selected" and self._layout:
                x, y = marks[0].xy if marks[0].point < 0 else self._layout.xy[marks[0].point].tolist()
                if seeking or (
                    reveal and not self.canvas.box.geometry().contains(self.canvas.position_of(x, y))
                ):
                    self.canvas.fly_to(x, y, close_in=seeking)

        self._session.jobs.start("map marks", lambda progress: marks_for(vectors, layout, word, pinned), done)

    def _pick(self, points: Ints, adding: bool) -> None:
        self._picked = np.union1d(self._picked, points) if adding else points
        layout, vectors = self._layout, self._session.vectors
        self.picked_bar.show_words(
            [vectors.words[at] for at in layout.rows[self._picked].tolist()] if layout and vectors else []
        )
        if len(points) or (self.canvas.scatter and len(self.canvas.scatter.scene.picked)):
            self._draw()

    def pin(self, words: Sequence[str]) -> None:
        """Pin the words' labels, or unpin them if all are pinned already."""
        wanted = dict.fromkeys([*self.pinned, *words])
        if len(wanted) == len(self.pinned):
            self.pinned = [word for word in self.pinned if word not in words]
        else:
            self.pinned = list(wanted)[:_MOST_PINS]
            if len(wanted) > _MOST_PINS:
                self._session.notice.emit(
                    f"At most {_MOST_PINS} labels can be pinned. The commonest words were."
                )
        self._session.touch()
        self._mark()

    def map_only(self, words: Sequence[str]) -> None:
        if self._session.entry:
            self.subset = list(words)
            self._lay_out_again()

    def _map_neighbourhood(self, word: str) -> None:
        if vectors := self._session.vectors:
            self._session.jobs.start(
                "map neighbourhood",
                lambda progress: [word, *(found.word for found in vectors.neighbours(word, _NEIGHBOURHOOD))],
                self.map_only,
            )

    def choose_seed(self) -> None:
        seed = asking.number(
            self,
            "Lay out again",
            "Seed. The same seed always gives the same map.",
            self.seed + 1,
            0,
            2**31 - 1,
        )
        if seed is not None:
            self.seed = seed
            self._lay_out_again()

    def _show_menu(self, at: QPoint, word: str) -> None:
        entries: list[tuple[str, Action]] = []
        if word := word or self._session.word or "":
            entries += [
                (f"{'Unpin' if word in self.pinned else 'Pin'} {quoted(word)}", lambda: self.pin([word])),
                (f"Map the neighbourhood of {quoted(word)}", lambda: self._map_neighbourhood(word)),
                (f"Copy {quoted(word)}", lambda: QApplication.clipboard().setText(word)),
            ]
        if self.pinned:
            entries.append(("Unpin all", lambda: self.pin(self.pinned)))
        self.canvas.show_export_menu(
            at, self.export, *entries, ("Lay out with another seed…", self.choose_seed)
        )

    def export(self) -> None:
        if (figure := self.canvas.figure()) and self._layout:
            entry = self._session.entry
            caption = describe_map(entry.model, self._layout, self.shown, self.kept) if entry else ""
            ExportDialog(
                self,
                figure,
                "Map",
                caption if figure.view is None or not caption else f"Detail of a {caption}",
            ).open()

    def state(self) -> dict[str, Any]:
        return {
            "method": self.method.key,
            "seed": self.seed,
            "colour": self._wanted_colour,
            "pinned": self.pinned,
            "subset": self.subset,
            "filter": self.filters.state() if self.filter_button.isChecked() else None,
            "view": None if self.canvas.follows_scene else list(self.canvas.view),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.method.set_key(state.get("method"))
        self.seed, self._wanted_colour = int(state.get("seed", 1)), state.get("colour", "regions")
        self.pinned, self.subset = (list(map(str, state.get(name, []))) for name in ("pinned", "subset"))
        self.filters.restore(state.get("filter") or {})
        self.filter_button.setChecked(bool(state.get("filter")))
        self._lay_out_again()
        if state.get("view"):
            self.canvas.set_view(View(*state["view"]))
