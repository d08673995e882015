"""The workspace's models: switching between them, and what can be done with one."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QApplication, QListWidget, QListWidgetItem, QWidget

from embedding_explorer.analysis.captions import describe_measures, describe_model
from embedding_explorer.analysis.trust.provenance import describe_cost, methods_paragraph, python_script
from embedding_explorer.analysis.trust.retraining import repeatable_settings
from embedding_explorer.analysis.trust.stability import MOST_RUNS, RUNS, Ensemble, check_stability
from embedding_explorer.contextual.models import averaged_over, save_folder
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.wording import counted, duration
from embedding_explorer.gui.dialogs import asking
from embedding_explorer.gui.session import Session
from embedding_explorer.gui.trainer import Trainer
from embedding_explorer.gui.widgets.parts import (
    STRETCH,
    Action,
    column,
    heading,
    label,
    row,
    show_menu,
    tool,
    tooltip,
)
from embedding_explorer.vectors.formats.writing import FORMATS, write_vectors
from embedding_explorer.vectors.model import Model
from embedding_explorer.workspace.workspace import Entry


class ModelsPanel(QWidget):
    def __init__(self, session: Session, trainer: Trainer) -> None:
        super().__init__()
        self._session, self._trainer = session, trainer
        self.list = QListWidget()
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.list.setAccessibleName("Models")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.details = label(kind="small")
        self.menu_button = tool(
            "more",
            "Rename, train more, check, export or remove",
            lambda: self._show_menu(self.menu_button),
        )
        self.setLayout(
            column(row(heading("Models"), STRETCH, self.menu_button), self.list, self.details, spacing=3)
        )
        self.list.currentRowChanged.connect(self._choose)
        self.list.customContextMenuRequested.connect(lambda at: self._show_menu(self.list.mapToGlobal(at)))
        for signal in (session.models_changed, session.model_changed, trainer.changed):
            signal.connect(self._refresh, Qt.ConnectionType.QueuedConnection)
        self.hide()

    def applies(self, title: str) -> bool:
        """Whether a command makes sense for the current model."""
        model = entry.model if (entry := self._session.entry) else None
        needs = {
            "Train more…": model and model.weights,
            "Check stability…": model and repeatable_settings(model),
            "Average over the corpus": model and model.network,
            "Export a folder for transformers…": model
            and model.network
            and model.network.kind == "transformer"
            and model.network.files,
        }
        return bool(needs.get(title, model))

    def _show_menu(self, at: object) -> None:
        show_menu(self, at, [(title, run) for title, run in self.commands() if self.applies(title)])

    def commands(self) -> list[tuple[str, Action]]:
        return [
            ("Rename…", self.rename),
            ("Train more…", self.train_more),
            ("Check stability…", self.check_stability),
            ("Copy methods paragraph", lambda: self.copy_record(as_script=False)),
            ("Copy as Python", lambda: self.copy_record(as_script=True)),
            ("Export vectors…", self.export),
            ("Average over the corpus", self.average),
            ("Export a folder for transformers…", self.export_folder),
            ("Remove", self.remove),
        ]

    def _refresh(self) -> None:
        session, entry = self._session, self._session.entry
        with QSignalBlocker(self.list):
            self.list.clear()
            for each in session.entries:
                QListWidgetItem(each.name, self.list).setToolTip(
                    tooltip(f"{each.name}. {describe_model(each.model)} {describe_cost(each.model)}")
                )
            if self._trainer.progress:
                self.list.addItem(f"Training: {self._trainer.name}")
            self.list.setCurrentRow(session.entries.index(entry) if entry else self.list.count() - 1)
        self.list.setFixedHeight(2 + max(0, self.list.sizeHintForRow(0)) * min(8, self.list.count()))
        self.setVisible(self.list.count() > 0)
        self.menu_button.setEnabled(entry is not None)
        self.details.setVisible(entry is not None)
        if entry:
            record = entry.model.record
            time = f", trained in {duration(record.seconds)}" if record.algorithm else ""
            self.details.setText(
                f"{counted(len(entry.model.vectors), 'word')}, "
                f"{counted(entry.model.vectors.dim, 'dimension')}{time}. {describe_measures(entry.model)}"
            )

    def _choose(self, number: int) -> None:
        if 0 <= number < len(self._session.entries):
            self._session.choose_model(self._session.entries[number].model)
        elif self._trainer.progress:
            self._session.watch_training()

    def rename(self) -> None:
        if (entry := self._session.entry) and (
            name := asking.text(self, "Rename", "Name of the model", entry.name)
        ):
            self._session.rename_model(entry.model, name)

    def train_more(self) -> None:
        if (
            self._trainer.confirm_idle()
            and (entry := self._session.entry)
            and (epochs := asking.number(self, "Train more", "More epochs", 5, 1, 100_000))
        ):
            self._trainer.train_more(entry, epochs)

    def export(self) -> None:
        session, keys = self._session, {title: key for key, (title, _) in FORMATS.items()}
        if (entry := session.entry) and (
            chosen := asking.file_and_kind_to_save(self, "Export vectors", entry.name, dict(FORMATS.values()))
        ):
            path, vectors = chosen[0], entry.model.vectors
            session.jobs.start(
                f"save {path}",
                lambda progress: write_vectors(vectors, path, format=keys[chosen[1]], progress=progress),
                lambda notices: session.notice.emit(" ".join([f"Saved {path.name}.", *notices])),
                shown=True,
            )

    def average(self) -> None:
        """A contextual model's word vectors, from how it reads the current corpus."""
        session, corpus = self._session, self._session.corpus
        if corpus is None:
            session.notice.emit("Open some text first, to average the model's vectors over.")
        elif entry := session.entry:

            def done(model: Model) -> None:
                self._trainer.keep(Entry(f"{entry.name}, over {corpus.name}", model, corpus), show=True)

            session.jobs.start(
                "average", lambda progress: averaged_over(entry.model, corpus, progress), done, shown=True
            )

    def export_folder(self) -> None:
        session = self._session
        if (entry := session.entry) and (
            parents := asking.folder_to_open(self, "Choose where to make the folder")
        ):
            path = parents[0] / asking.file_name(entry.name)
            session.jobs.start(
                f"save {path}",
                lambda progress: save_folder(entry.model, path),
                lambda result: session.notice.emit(f"Saved {path}."),
            )

    def check_stability(self) -> None:
        session = self._session
        if not (entry := session.entry):
            return
        if (corpus := entry.corpus) is None:
            session.notice.emit(
                f"Open the text of “{entry.model.record.source}” to check this model's stability."
            )
        elif runs := asking.number(
            self, "Check stability", "How many models to train on resamples of the text", RUNS, 2, MOST_RUNS
        ):

            def done(ensemble: Ensemble) -> None:
                session.set_results(entry.model, ensemble=ensemble)
                session.notice.emit(
                    "Neighbours, analogies, "
                    f"axes and bias now show {ensemble.describe()} The map can be coloured by stability."
                )

            session.jobs.start(
                f"learn stability {id(entry.model)}",
                lambda progress: check_stability(corpus, entry.model, runs, progress=progress),
                done,
                shown=True,
                owner=entry.model,
            )

    def copy_record(self, *, as_script: bool) -> None:
        if entry := self._session.entry:

            def work(progress: Progress) -> str:
                return (
                    python_script(entry.model, entry.corpus, entry.ensemble, entry.heads)
                    if as_script
                    else methods_paragraph(entry.model, entry.ensemble, entry.heads)
                )

            def done(text: str) -> None:
                QApplication.clipboard().setText(text)
                self._session.notice.emit(
                    "Copied a script that makes this model again." if as_script else f"Copied: {text}"
                )

            self._session.jobs.start("copy record", work, done)

    def remove(self) -> None:
        if entry := self._session.entry:
            self._session.remove_model(entry.model)
