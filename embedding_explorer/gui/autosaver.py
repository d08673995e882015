"""Keeping the autosaves in step with the unsaved work, and offering what a crash has left."""

import weakref
from collections.abc import Callable, Hashable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer

from embedding_explorer.core.errors import UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.wording import counted
from embedding_explorer.gui.session import Session
from embedding_explorer.gui.widgets.status import Banner
from embedding_explorer.vectors.model import Model
from embedding_explorer.workspace import autosave
from embedding_explorer.workspace.opening import open_workspace
from embedding_explorer.workspace.workspace import Entry, Workspace

JOB = "autosave"
_QUIET_MILLISECONDS = 500


class Autosaver(QObject):
    def __init__(
        self,
        session: Session,
        banner: Banner,
        current: Callable[[], Workspace],
        restore: Callable[[Workspace], object],
    ) -> None:
        """`restore` sets the views as a workspace had them."""
        super().__init__(session)
        self._session, self._banner, self._current, self._restore = session, banner, current, restore
        self.recovery_banner = Banner()  # of its own, so that no other message can replace it
        self._store = autosave.Autosave()
        self._own: weakref.WeakSet[Model] = weakref.WeakSet()
        # Where each piece is safe. None means in the user's own file.
        self._safe: dict[Hashable, Path | None] = {}
        self._timer = QTimer(self, singleShot=True, interval=_QUIET_MILLISECONDS)
        self._timer.timeout.connect(self._catch_up)
        session.unsaved_changed.connect(self._follow)

    def protect(self, entry: Entry) -> None:
        """A model that was made here, and so exists nowhere else."""
        self._own.add(entry.model)
        self._catch_up()

    def _parts(self) -> dict[Hashable, Workspace]:
        return autosave.parts_of(self._current(), self._own.__contains__)

    def _follow(self) -> None:
        if self._session.unsaved:
            self._timer.start()
        else:
            self._forget(*self._safe)
            self._safe = dict.fromkeys(self._parts())

    def _forget(self, *keys: Hashable) -> None:
        autosave.discard([path for key in keys if (path := self._safe.pop(key))])

    def _catch_up(self) -> None:
        """One piece at a time. An outdated piece goes only once all the current ones are written."""
        if JOB in self._session.jobs:
            return
        parts = self._parts()
        key = next((key for key in parts if key not in self._safe), None)
        if key is None or not self._session.unsaved:
            self._forget(*(self._safe.keys() - parts.keys()))
            return

        def done(path: Path) -> None:
            if key in self._safe:  # the user saved meanwhile
                autosave.discard([path])
            else:
                self._safe[key] = path
            self._catch_up()

        def failed(error: UserError) -> None:
            self._banner.tell(f"Your work could not be autosaved, so save it soon. {error}", problem=True)

        self._session.jobs.start(JOB, partial(self._store.write, parts[key]), done, failed)

    def close(self) -> None:
        self._timer.stop()
        self._forget(*self._safe)
        self._store.clear()

    def offer_recovery(self) -> None:
        if files := autosave.abandoned():
            models = autosave.count_models(files)
            among = f", with {counted(models, 'model')}" if models else ""
            self.recovery_banner.tell(
                f"The app did not close properly. It kept the work that you had not saved{among}.",
                ("Recover", lambda: self._recover(files)),
                ("Discard", lambda: autosave.discard(files)),
            )

    def _recover(self, files: list[Path]) -> None:
        def work(progress: Progress) -> dict[Path, Workspace | UserError]:
            results: dict[Path, Workspace | UserError] = {}
            for file in files:
                try:
                    results[file] = open_workspace(file, progress).prepared()
                except UserError as error:
                    results[file] = error
            return results

        def done(results: dict[Path, Workspace | UserError]) -> None:
            untouched = not (self._session.unsaved or self._session.entries)
            for file, part in results.items():
                if isinstance(part, UserError):
                    self._banner.tell(f"Some work could not be recovered. {part}", problem=True)
                    continue
                self._own.update(entry.model for entry in part.models)
                self._safe[file] = file  # as an outdated piece, until this app has written its own
                self._session.merge(part)
                if part.view and untouched:
                    self._restore(part)

        self._session.jobs.start("recover", work, done, shown=True)
