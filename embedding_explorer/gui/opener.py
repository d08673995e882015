"""Bringing things into the window: files of any kind, pasted text, the sample, and downloads."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from embedding_explorer.api import open_model
from embedding_explorer.contextual.models import open_pretrained
from embedding_explorer.core import limits
from embedding_explorer.core.downloads import Download, fetch
from embedding_explorer.core.errors import LimitError, UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.wording import byte_size
from embedding_explorer.gui.dialogs import asking
from embedding_explorer.gui.dialogs.corpus import CorpusDialog
from embedding_explorer.gui.dialogs.pretrained import PretrainedDialog
from embedding_explorer.gui.dialogs.simple import GetDataDialog, TextDialog
from embedding_explorer.gui.session import Session
from embedding_explorer.gui.trainer import Trainer
from embedding_explorer.gui.warm_up import prepare_everything
from embedding_explorer.gui.widgets.status import Banner
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.text.reading import read_corpus
from embedding_explorer.text.sample import SAMPLE_ANALOGY, SAMPLE_WORD, sample_corpus
from embedding_explorer.training.word2vec import Word2Vec
from embedding_explorer.vectors.formats.reading import Size, estimate_size, looks_like_vectors
from embedding_explorer.vectors.starter import STARTER_ANALOGY, STARTER_NAME, starter_model
from embedding_explorer.workspace.opening import is_workspace
from embedding_explorer.workspace.workspace import Entry

_RECENT = 8
_HUGE_WORDS, _FIRST_WORDS = 500_000, 200_000


def recent_paths() -> list[Path]:
    return [
        path
        for path in map(Path, json.loads(str(asking.preferences().value("recent", "[]"))))
        if path.exists()
    ]


def remember(path: Path) -> None:
    paths = list(dict.fromkeys([path.absolute(), *recent_paths()]))[:_RECENT]
    asking.preferences().setValue("recent", json.dumps(list(map(str, paths))))


def prepare_corpus(parent: QWidget, session: Session, corpus: Corpus, *, on_check: bool) -> None:
    dialog = CorpusDialog(parent, corpus, lambda new: session.replace_corpus(corpus, new))
    dialog.tabs.setCurrentIndex(int(on_check))
    dialog.open()


class Opener(QObject):
    workspace_wanted = Signal(object)  # a Path
    analogy_suggested = Signal(object)
    tests_arrived = Signal()

    def __init__(self, window: QWidget, session: Session, trainer: Trainer, banner: Banner) -> None:
        super().__init__(window)
        self._window, self._session, self._trainer, self._banner = window, session, trainer, banner

    def ask_for_files(self) -> None:
        self.open(asking.files_to_open(self._window, "Open text, vectors or a workspace"))

    def ask_for_folder(self) -> None:
        self.open(asking.folder_to_open(self._window, "Open a folder of text"))

    def ask_for_vectors(self) -> None:
        for path in asking.files_to_open(self._window, "Open vectors"):
            self._size_up(path)

    def ask_for_text(self) -> None:
        help = "Paste or type the text. Context stops at the end of each line or paragraph."
        TextDialog(self._window, "Paste text", help, self.add_text, "Pasted text").open()

    def ask_for_encoder(self) -> None:
        PretrainedDialog(self._window, self.open_encoder).open()

    def open_encoder(self, name: str) -> None:
        def read(progress: Progress) -> Entry:
            progress.stage(f"Loading {name}")
            # Any library that waited for PyTorch's to load would hold up the window meanwhile.
            prepare_everything(progress)
            model = open_pretrained(name, progress)
            return Entry(model.record.source.rsplit("/", 1)[-1], model)

        self._add_model(f"open {name}", read, lambda: None)

    def ask_for_data(self) -> None:
        GetDataDialog(self._window, self._use_download).open()

    def open(self, paths: Sequence[Path]) -> None:
        """One workspace, some vector files, or text that together makes one corpus."""

        def sort_out(progress: Progress) -> str:
            if len(paths) == 1 and paths[0].is_file() and is_workspace(paths[0]):
                return "workspace"
            if (
                len(paths) == 1
                and (paths[0] / "config.json").is_file()
                and any(paths[0].glob("*.safetensors"))
            ):
                return "encoder"
            return "vectors" if all(path.is_file() and looks_like_vectors(path) for path in paths) else "text"

        def go_on(kind: str) -> None:
            if kind == "workspace":
                self.workspace_wanted.emit(paths[0])
            elif kind == "encoder":
                self.open_encoder(str(paths[0]))
            elif kind == "text":
                self._open_text(paths)
            else:
                for path in paths:
                    self._size_up(path)

        if paths:
            self._banner.hide()
            self._session.jobs.start(f"open {paths[0]}", sort_out, go_on)

    def _open_text(self, paths: Sequence[Path]) -> None:
        def done(corpus: Corpus) -> None:
            if len(paths) == 1:
                remember(paths[0])
            self._session.add_corpus(corpus)
            if skipped := next((each for each in corpus.source.findings if each.level == "warning"), None):
                show = (
                    "Show the corpus check",
                    lambda: prepare_corpus(self._window, self._session, corpus, on_check=True),
                )
                self._banner.tell(f"{skipped.message} {' '.join(skipped.details[:1])}", show, problem=True)

        def failed(error: UserError) -> None:
            retry = (
                "Choose how to read it…",
                lambda: CorpusDialog(self._window, None, self._session.add_corpus, paths).open(),
            )
            helpful = not isinstance(error, LimitError) and any(
                cue in str(error) for cue in ("encoding", "column")
            )
            self._banner.tell(str(error), *[retry] * helpful, problem=True)

        self._session.jobs.start(
            f"open {paths[0]}",
            lambda progress: read_corpus(*paths, progress=progress).prepared(),
            done,
            failed,
            shown=True,
        )

    def add_text(self, name: str, text: str) -> None:
        if not text.strip():
            raise UserError("There is no text yet. Paste some into the box.")

        def done(corpus: Corpus) -> None:
            self._session.add_corpus(corpus)
            self._session.touch()  # it exists nowhere else

        self._session.jobs.start(
            "paste", lambda progress: Corpus.from_texts([text], name=name).prepared(), done, shown=True
        )

    def _size_up(self, path: Path) -> None:
        def decide(size: Size | None) -> None:
            limit = None
            if size and (size.words > _HUGE_WORDS or 16 * size.words * size.dim > limits.available_memory()):
                first = min(_FIRST_WORDS, size.words // 4)
                answers = [f"Load the first {first:,}", "Load all"]
                question = (
                    f"{path.name} holds about {size.words:,} words, "
                    f"which take {byte_size(4 * size.words * size.dim)}. "
                    "Such files list the commonest words first."
                )
                if (answer := asking.choose(self._window, question, answers)) is None:
                    return
                limit = first if answer == answers[0] else None
            self._add_model(
                f"open {path}",
                lambda progress: open_model(path, limit=limit, progress=progress),
                lambda: remember(path),
            )

        self._session.jobs.start(f"open {path}", lambda progress: estimate_size(path), decide)

    def _add_model(self, key: str, read: Callable[[Progress], Entry], then: Callable[[], object]) -> None:
        def work(progress: Progress) -> Entry:
            entry = read(progress)
            entry.model.vectors.prepare()
            return entry

        def done(entry: Entry) -> None:
            self._session.add_model(entry)
            if notices := entry.model.vectors.notices:
                self._banner.tell(" ".join(notices), problem=True)
            then()

        self._session.jobs.start(key, work, done, shown=True)

    def open_starter(self) -> None:
        def show_off() -> None:
            self._session.select(STARTER_ANALOGY[1])
            self.analogy_suggested.emit(STARTER_ANALOGY)

        if entry := next((each for each in self._session.entries if each.name == STARTER_NAME), None):
            self._session.choose_model(entry.model)
            show_off()
        else:
            self._add_model("starter", lambda progress: Entry(STARTER_NAME, starter_model()), show_off)

    def try_sample(self) -> None:
        if self._trainer.confirm_idle():
            self.open_sample(lambda corpus: self._trainer.train(corpus, Word2Vec()))

    def open_sample(self, then: Callable[[Corpus], object] = lambda corpus: None) -> None:
        def done(corpus: Corpus) -> None:
            twin = next(
                (each for each in self._session.corpora if each.fingerprint == corpus.fingerprint), None
            )
            self._session.add_corpus(corpus, replacing=twin)
            self._session.select(SAMPLE_WORD)
            self.analogy_suggested.emit(SAMPLE_ANALOGY)
            then(corpus)

        self._session.jobs.start(
            "sample", lambda progress: sample_corpus(progress).prepared(), done, shown=True
        )

    def download(self, download: Download) -> None:
        self._session.jobs.start(
            f"download {download.key}",
            lambda progress: fetch(download, progress),
            lambda path: self._use_download(download),
            shown=True,
        )

    def _use_download(self, download: Download) -> None:
        if download.kind == "test":
            self.tests_arrived.emit()
        elif download.kind == "vectors":
            self._size_up(download.path)
        else:
            self._open_text([download.path])
