"""Starting a training run from the window, and what happens when it ends."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from embedding_explorer.catalogue import train_more
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.gui.session import Session
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.training.algorithm import Algorithm, Diverged, train
from embedding_explorer.vectors.model import Model
from embedding_explorer.workspace.workspace import Entry

JOB = "train"


class Trainer(QObject):
    changed = Signal()  # a run began or ended
    failed = Signal(object)
    finished = Signal(object)  # the new Entry

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.name, self.epochs = "", 1
        session.jobs.cancelled.connect(self._cancelled)

    @property
    def progress(self) -> Progress | None:
        return self._session.jobs.progress_of(JOB)

    def confirm_idle(self) -> bool:
        """Whether a run can start. If not, the user is told why."""
        if self.progress:
            self._session.notice.emit("One model trains at a time. Wait for this run, or stop it.")
        return self.progress is None

    def train(self, corpus: Corpus, settings: Algorithm) -> None:
        fitted = settings.fitted(corpus)
        epochs = getattr(fitted, "epochs", 1)
        self._start(
            f"{fitted.title} · {corpus.name}",
            corpus,
            epochs,
            lambda progress: train(corpus, settings, progress),
        )

    def train_more(self, entry: Entry, epochs: int) -> None:
        if (corpus := entry.corpus) is None:
            self.failed.emit(
                UserError(f"Open the text of “{entry.model.record.source}” to train this model more.")
            )
        else:
            self._start(
                f"{entry.name} +{epochs}",
                corpus,
                epochs,
                lambda progress: train_more(entry.model, corpus, epochs, progress),
            )

    def cancel(self) -> None:
        self._session.jobs.cancel(JOB)

    def _start(self, name: str, corpus: Corpus, epochs: int, work: Callable[[Progress], Model]) -> None:
        if not self.confirm_idle():
            return
        self.name, self.epochs = name, epochs

        def prepared(progress: Progress) -> Model:
            model = work(progress)
            model.vectors.prepare()
            return model

        def done(model: Model) -> None:
            self.keep(Entry(f"{name} (stopped early)" if model.record.stopped_early else name, model, corpus))

        def fail(error: UserError) -> None:
            if isinstance(error, Diverged) and error.model:
                self.keep(Entry(f"{name} (before it diverged)", error.model, corpus))
            else:
                self._end()
            self.failed.emit(error)

        self._session.jobs.start(
            JOB,
            prepared,
            done,
            fail,
            on_snapshot=self._session.show_live,
            shown=True,
        )
        self._session.watch_training()
        self.changed.emit()

    def keep(self, entry: Entry, *, show: bool = False) -> None:
        """Add a finished model. It takes the stage unless the user has turned to another."""
        session = self._session
        if self.progress is None:
            session.show_live(None)
        entry = session.add_model(
            entry, show=show or (session.watching and self.progress is None) or session.model is None
        )
        session.touch()
        self.changed.emit()
        self.finished.emit(entry)

    def _cancelled(self, key: str) -> None:
        if key == JOB:
            self._end()

    def _end(self) -> None:
        self._session.show_live(None)
        if self._session.watching:
            self._session.choose_model(self._session.model)
        self.changed.emit()
