"""Making sure that no work is lost: saving, opening, and asking before anything is dropped."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Protocol

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from embedding_explorer.core.errors import UserError
from embedding_explorer.gui import trainer
from embedding_explorer.gui.dialogs import asking
from embedding_explorer.gui.opener import remember
from embedding_explorer.gui.session import Session
from embedding_explorer.gui.widgets.parts import debounced
from embedding_explorer.gui.widgets.status import Banner
from embedding_explorer.workspace.opening import open_workspace
from embedding_explorer.workspace.saving import save_workspace
from embedding_explorer.workspace.workspace import SUFFIX, Workspace

SAVE_JOB = "save workspace"
# A view that is damaged is not worth refusing the models for.
_BAD_VIEW = (TypeError, ValueError, AttributeError, OverflowError, UserError)


class Restorable(Protocol):
    def state(self) -> dict[str, Any]: ...
    def restore(self, state: dict[str, Any]) -> None: ...


class Keeper(QObject):
    path_changed = Signal()
    stored = Signal(object)  # the Workspace that the file now holds

    def __init__(
        self, window: QWidget, session: Session, banner: Banner, views: Mapping[str, Restorable]
    ) -> None:
        super().__init__(window)
        self._window, self._session, self._banner, self._views = window, session, banner, views
        self.path: Path | None = None
        self._waiting: list[Callable[[], object]] = []  # the last request that waits for a save to end
        self._try_again_soon = debounced(self, lambda: self.when_safe(self._waiting.pop()), 50)
        for signal in (session.corpus_changed, session.models_changed, session.layout_kept):
            signal.connect(self._note_addition)

    def _note_addition(self) -> None:
        """Opening a file is no work to lose, unless it changes a workspace that has been saved."""
        if self.path:
            self._session.touch()

    def workspace(self) -> Workspace:
        return self._session.workspace({name: view.state() for name, view in self._views.items()})

    def _ask_where(self, title: str, ending: str = "") -> Path | None:
        name = (
            self.path.stem
            if self.path
            else self._session.corpus.name
            if self._session.corpus
            else "Workspace"
        )
        return asking.file_to_save(self._window, title, name + ending, {"Workspace": SUFFIX})

    def save(self, then: Callable[[], object] = lambda: None, *, ask: bool = False) -> None:
        if (path := self._ask_where("Save the workspace") if ask or not self.path else self.path) is None:
            return
        workspace, edits = self.workspace(), self._session.edits

        def done(result: None) -> None:
            self.path = path.resolve()
            remember(path)
            self.stored.emit(workspace)
            self._session.mark_saved(edits)
            self.path_changed.emit()
            then()

        self._session.jobs.start(
            SAVE_JOB, lambda progress: save_workspace(workspace, path, progress), done, shown=True
        )

    def save_without_text(self) -> None:
        if (path := self._ask_where("Save a copy without the text", " (no text)")) is None:
            return
        if self.path and path.resolve() == self.path.resolve():
            self._banner.tell(
                "Choose another name. That would strip the text from the workspace that is open.",
                problem=True,
            )
            return
        workspace = self.workspace().without_text()
        message = (
            f"Saved {path.name}. It has the models and their vocabularies, "
            "but no text or metadata. Encodings, "
            "classifiers, taggers and comparisons would give some away, so they are left out too."
        )
        self._session.jobs.start(
            f"save {path}",
            lambda progress: save_workspace(workspace, path, progress),
            lambda result: self._banner.tell(message),
            shown=True,
        )

    def when_safe(self, action: Callable[[], object]) -> None:
        """Run `action` once every file is written, and the user has saved their work or agreed to drop it."""
        jobs = self._session.jobs
        training = any(key.startswith((trainer.JOB, "learn ")) for key, _ in jobs)
        if any(key.startswith("save") for key, _ in jobs):
            self._waiting = [action]
            self._try_again_soon()
        elif self._session.unsaved:
            lost = " What is still training will be lost." * training
            answer = asking.choose(self._window, f"Save this workspace first?{lost}", ["Save", "Don't save"])
            edits = self._session.edits
            if answer == "Save":  # more may be made while it is written
                self.save(lambda: action() if self._session.edits == edits else self.when_safe(action))
            elif answer:
                action()
        elif not training or asking.choose(
            self._window, "A model is still training, and will be lost.", ["Discard it"]
        ):
            action()

    def new(self) -> None:
        self.when_safe(lambda: self.load(Workspace(), None))

    def open(self, path: Path) -> None:
        """Read first, so that a damaged file does not cost the user what is open."""
        path = path.resolve()

        def read(then: Callable[[Workspace], object]) -> None:
            self._session.jobs.start(
                "open workspace", lambda progress: open_workspace(path, progress).prepared(), then, shown=True
            )

        def replace(workspace: Workspace) -> None:
            if path == self.path:  # the user may just have saved to it
                read(lambda newer: self.load(newer, path))
            else:
                self.load(workspace, path)

        read(lambda workspace: self.when_safe(lambda: replace(workspace)))

    def load(self, workspace: Workspace, path: Path | None) -> None:
        self._session.jobs.cancel(trainer.JOB)
        self._session.load(workspace)
        self.restore_views(workspace.view)
        self.path = path
        self.stored.emit(workspace)
        self._session.mark_saved(self._session.edits)
        if path:
            remember(path)
        self.path_changed.emit()

    def restore_views(self, states: Mapping[str, Any]) -> None:
        for name, view in self._views.items():
            try:
                view.restore(states.get(name, {}))
            except _BAD_VIEW:
                view.restore({})
