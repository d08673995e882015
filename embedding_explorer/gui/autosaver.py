"""Keeping the autosaves in step with the unsaved work, and offering what a crash has left."""

import weakref
from collections.abc import Hashable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer

from embedding_explorer.core.errors import UserError
from embedding_explorer.core.wording import counted
from embedding_explorer.gui.keeper import Keeper
from embedding_explorer.gui.session import Session
from embedding_explorer.gui.widgets.status import Banner
from embedding_explorer.vectors.model import Model
from embedding_explorer.workspace import autosave
from embedding_explorer.workspace.workspace import Entry, Workspace

JOB = "autosave"
_QUIET_MILLISECONDS = 500


class Autosaver(QObject):
    def __init__(self, keeper: Keeper, session: Session, banner: Banner) -> None:
        super().__init__(keeper)
        self._keeper, self._session, self._banner = keeper, session, banner
        self.recovery_banner = Banner()  # of its own, so that no other message can replace it
        self._store = autosave.Autosave()
        self._own: weakref.WeakSet[Model] = weakref.WeakSet()
        # Where each piece is safe. None means in the user's own file.
        self._safe: dict[Hashable, Path | None] = {}
        self._timer = QTimer(self, singleShot=True, interval=_QUIET_MILLISECONDS)
        self._timer.timeout.connect(self._catch_up)
        session.unsaved_changed.connect(self._follow)
        keeper.stored.connect(self._note_stored)

    def protect(self, entry: Entry) -> None:
        """A model that was made here, and so exists nowhere else."""
        self._own.add(entry.model)
        self._catch_up()

    def _parts(self, workspace: Workspace) -> dict[Hashable, Workspace]:
        return autosave.parts_of(workspace, self._keeper.path, self._own.__contains__)

    def _note_stored(self, workspace: Workspace) -> None:
        self._own.update(entry.model for entry in workspace.models)  # a later save can leave them out
        # The piece with the view says which file holds the rest, so it is never left to that file.
        held = [key for key, part in self._parts(workspace).items() if not part.view]
        self._forget(*(key for key, path in self._safe.items() if path is None or key in held))
        self._safe |= dict.fromkeys(held)

    def _follow(self) -> None:
        if self._session.unsaved:
            self._timer.start()
        else:
            self._forget(*(key for key, path in self._safe.items() if path))

    def _forget(self, *keys: Hashable) -> None:
        autosave.discard([path for key in keys if (path := self._safe.pop(key))])

    def _catch_up(self) -> None:
        """One piece at a time. An outdated piece goes only once all the current ones are written."""
        if JOB in self._session.jobs:
            return
        parts = self._parts(self._keeper.workspace())
        key = next((key for key in parts if key not in self._safe), None)
        if key is None or not self._session.unsaved:
            self._forget(*(self._safe.keys() - parts.keys()))
            return

        def done(path: Path) -> None:
            if key in self._safe or not self._session.unsaved:  # the user saved meanwhile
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
        self._session.jobs.start("recover", partial(autosave.recover, files), self._take_back, shown=True)

    def _take_back(self, found: autosave.Recovered) -> None:
        session = self._session
        untouched = not (session.unsaved or session.entries)
        if untouched and found.saved_as:
            self._keeper.load(found.saved, found.saved_as)
        for corpus in found.corpora:
            if all(corpus.fingerprint != each.fingerprint for each in session.corpora):
                session.add_corpus(corpus)
        for file, part in found.parts.items():
            self._own.update(entry.model for entry in part.models)
            session.merge(part)
            self._safe[file] = file  # as an outdated piece, until this app has written its own
        # Views go last, as they refer to the models. Those that quote text were not autosaved.
        for part in found.parts.values():
            if part.view and untouched:
                self._keeper.restore_views({**found.saved.view, **part.view})
        if found.problems:
            self._banner.tell(f"Not everything could be recovered. {' '.join(found.problems)}", problem=True)
