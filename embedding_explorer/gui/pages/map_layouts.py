"""Getting the layout that the map should show: from the cache, from a job, or from a model in training."""

from collections.abc import Sequence

from PySide6.QtCore import QObject, Signal

from embedding_explorer.analysis.layout import Layout, lay_out, next_frame
from embedding_explorer.core.progress import Progress
from embedding_explorer.gui.session import Session
from embedding_explorer.gui.warm_up import prepare_map

JOB = "layout"
_LIVE_JOB = "live map"


class LayoutSource(QObject):
    changed = Signal()
    failed = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.layout: Layout | None = None  # normalised for display
        self._frame: Layout | None = None
        self.waiting = False  # for the map to be on show
        session.live_changed.connect(self._follow_training)

    def request(self, method: str, seed: int, subset: Sequence[str] | None, *, wait: bool) -> None:
        """With `wait`, only stop what is under way."""
        session, entry = self._session, self._session.entry
        session.jobs.drop(JOB, _LIVE_JOB)
        self._frame = None
        self.waiting = wait
        if wait:
            return
        if entry is None:
            self._follow_training()
            return
        vectors = entry.model.vectors
        cached = (
            None
            if subset
            else next((old for old in entry.layouts if (old.method, old.seed) == (method, seed)), None)
        )

        def work(progress: Progress) -> Layout:
            progress.stage("Laying out the map")
            prepare_map()
            return cached or lay_out(
                vectors, method, vectors.rows_of(subset) if subset else None, seed=seed, progress=progress
            )

        def done(layout: Layout) -> None:
            if not subset:
                session.keep_layout(entry.model, layout)
            self._show(layout)

        session.jobs.start(JOB, work, done, self.failed.emit, on_snapshot=self._show_unsettled, shown=True)

    def _show_unsettled(self, layout: Layout) -> None:
        if not layout.settled:
            self._show(layout)

    def _show(self, layout: Layout) -> None:
        self.layout = layout.normalised()
        self.changed.emit()

    def _follow_training(self) -> None:
        vectors, previous = self._session.live, self._frame
        if self.waiting or vectors is None or not self._session.watching or _LIVE_JOB in self._session.jobs:
            return

        def work(progress: Progress) -> Layout:
            prepare_map()
            return next_frame(vectors, previous)

        def done(frame: Layout) -> None:
            self._frame = frame
            if self._session.live is not None:
                self._show(frame)

        self._session.jobs.start(_LIVE_JOB, work, done)
