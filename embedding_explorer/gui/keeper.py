"""Making sure that no work is lost: saving, autosaving, recovery, and asking before anything is dropped."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Protocol

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from embedding_explorer.core.errors import UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.wording import counted
from embedding_explorer.gui import trainer
from embedding_explorer.gui.dialogs import asking
from embedding_explorer.gui.opener import remember
from embedding_explorer.gui.session import Session
from embedding_explorer.gui.widgets.status import Banner
from embedding_explorer.workspace import autosave
from embedding_explorer.workspace.opening import open_workspace
from embedding_explorer.workspace.saving import save_workspace
from embedding_explorer.workspace.workspace import SUFFIX, Entry, Workspace

SAVE_JOB = "save workspace"


class Restorable(Protocol):
    def state(self) -> dict[str, Any]: ...
    def restore(self, state: dict[str, Any]) -> None: ...


class Keeper(QObject):
    path_changed = Signal()

    def __init__(
        self, window: QWidget, session: Session, banner: Banner, views: Mapping[str, Restorable]
    ) -> None:
        super().__init__(window)
        self._window, self._session, self._banner, self._views = window, session, banner, views
        self.path: Path | None = None
        self._autosave = autosave.Autosave()
        self._covered: list[Path] = []  # autosaves that the next full save makes needless

    def protect(self, entry: Entry) -> None:
        def work(progress: Progress) -> Path:
            autosave.autosave(entry, path := self._autosave.new_path(), progress)
            return path

        def failed(error: UserError) -> None:
            self._banner.tell(
                f"The model could not be autosaved, so save the workspace soon. {error}", problem=True
            )

        def done(path: Path) -> None:
            self._covered.append(path)
            if not self._session.unsaved:
                self._forget_autosaves()

        self._session.jobs.start(f"autosave {id(entry)}", work, done, failed)

    def offer_recovery(self) -> None:
        if files := autosave.abandoned():
            message = (
                "The app did not close properly. "
                f"It kept {counted(len(files), 'model')} that you had not saved."
            )
            self._banner.tell(
                message,
                ("Recover", lambda: self._recover(files)),
                ("Discard", lambda: autosave.discard(files)),
            )

    def _recover(self, files: list[Path]) -> None:
        def work(progress: Progress) -> dict[Path, Entry | UserError]:
            results: dict[Path, Entry | UserError] = {}
            for file in files:
                try:
                    results[file] = _prepared(open_workspace(file, progress)).entry()
                except UserError as error:
                    results[file] = error
            return results

        def done(results: dict[Path, Entry | UserError]) -> None:
            for file, result in results.items():
                if isinstance(result, Entry):
                    self._session.add_model(result)
                    self._session.touch()
                    self._covered.append(file)
                else:
                    self._banner.tell(f"A model could not be recovered. {result}", problem=True)

        self._session.jobs.start("recover", work, done, shown=True)

    def _forget_autosaves(self) -> None:
        autosave.discard(self._covered)
        self._covered = []

    def close(self) -> None:
        self._forget_autosaves()
        self._autosave.clear()

    def _workspace(self) -> Workspace:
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
        workspace, edits = self._workspace(), self._session.edits

        def done(result: None) -> None:
            self.path = path
            remember(path)
            self._session.mark_saved(edits)
            if not self._session.unsaved:
                self._forget_autosaves()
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
        workspace = self._workspace().without_text()
        message = f"Saved {path.name}. It has the models and their vocabularies, but no text or metadata."
        self._session.jobs.start(
            f"save {path}",
            lambda progress: save_workspace(workspace, path, progress),
            lambda result: self._banner.tell(message),
            shown=True,
        )

    def when_safe(self, action: Callable[[], object]) -> None:
        """Run `action` once the user has saved the present work or agreed to drop it."""
        training = trainer.JOB in self._session.jobs
        if self._session.unsaved:
            question = (
                "Save this workspace first?" + " The model that is still training will be lost." * training
            )
            answer = asking.choose(self._window, question, ["Save", "Don't save"])
            if answer == "Save":
                self.save(action)
            elif answer:
                action()
        else:
            action()

    def new(self) -> None:
        self.when_safe(lambda: self._load(Workspace(), None))

    def open(self, path: Path) -> None:
        # Read first: a damaged file must not cost the user what is open.
        self._session.jobs.start(
            "open workspace",
            lambda progress: _prepared(open_workspace(path, progress)),
            lambda workspace: self.when_safe(
                lambda: self._load(workspace, path) if path != self.path else self._reload(path)
            ),
            shown=True,
        )

    def _reload(self, path: Path) -> None:
        """The file that is open may just have been saved, so it is read again."""
        self._session.jobs.start(
            "open workspace",
            lambda progress: _prepared(open_workspace(path, progress)),
            lambda workspace: self._load(workspace, path),
            shown=True,
        )

    def _load(self, workspace: Workspace, path: Path | None) -> None:
        self._session.jobs.cancel(trainer.JOB)
        self._forget_autosaves()
        self._session.load(workspace)
        for name, view in self._views.items():
            try:
                view.restore(workspace.view.get(name, {}))
            except (
                TypeError,
                ValueError,
                AttributeError,
                OverflowError,
            ):  # the view is not worth refusing the models for
                view.restore({})
        self.path = path
        if path:
            remember(path)
        self.path_changed.emit()


def _prepared(workspace: Workspace) -> Workspace:
    for entry in workspace.models:
        entry.model.vectors.prepare()
    for corpus in workspace.all_corpora():
        _ = corpus.fingerprint
    return workspace
