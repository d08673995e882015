"""Keeping a search index in step with the current corpus and model: keywords first, then the encoding."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from embedding_explorer.analysis.search import SearchIndex
from embedding_explorer.contextual import extra
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.wording import counted, time_left
from embedding_explorer.gui.session import Session
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.vectors.model import Model

INDEX_JOB, ENCODE_JOB = "search index", "encode"


class Indexer(QObject):
    changed = Signal()
    failed = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session, self._trouble = session, ""
        self._corpus: Corpus | None = None
        self._wanted: tuple[Model | None, str] = None, ""
        self._plain: SearchIndex | None = None
        self.index: SearchIndex | None = None
        session.loaded.connect(self._forget)
        session.results_changed.connect(self._take_finished_encoding)

    def _forget(self) -> None:
        self._corpus, self._wanted, self._plain = None, (None, ""), None
        self._offer(None)

    def prepare(self, weighting: str) -> None:
        session, entry = self._session, self._session.entry
        wanted = entry.model if entry else None, "sif" if entry and entry.model.network else weighting
        if session.corpus is not self._corpus:
            session.jobs.drop(INDEX_JOB, ENCODE_JOB)
            self._forget()
            self._corpus, self._wanted = session.corpus, wanted
            self._index()
        elif wanted != self._wanted:
            self._wanted = wanted
            self._encode()

    def _index(self) -> None:
        def done(index: SearchIndex) -> None:
            self._plain = index
            self._encode()

        if corpus := self._corpus:
            self._session.jobs.start(INDEX_JOB, partial(_indexed, corpus), done, self.failed.emit, shown=True)

    def _offer(self, index: SearchIndex | None) -> None:
        self.index = index
        self.changed.emit()

    def _encode(self) -> None:
        session, plain, (model, weighting), self._trouble = self._session, self._plain, self._wanted, ""
        session.jobs.drop(ENCODE_JOB)
        if plain and (entry := session.entry_of(model)):

            def work(progress: Progress) -> SearchIndex:
                return plain.using(
                    entry.model, weighting=weighting, earlier=entry.encodings, progress=progress
                )

            def done(index: SearchIndex) -> None:
                self._offer(index)
                session.keep_encoding(entry.model, index.encoding)

            def fail(error: UserError) -> None:
                self._trouble = str(error)

            session.jobs.start(
                ENCODE_JOB,
                work,
                done,
                fail,
                on_snapshot=partial(session.keep_encoding, entry.model),
                shown=True,
                owner=entry.model,
            )
        self._offer(plain)

    def _encoded(self) -> int:
        entry, plain = self._session.entry_of(self._wanted[0]), self._plain
        kept = entry.encodings if entry and plain else ()
        return max(
            (len(each.matrix) for each in kept if plain and each.fits(plain.excerpts, self._wanted[1])),
            default=0,
        )

    def _take_finished_encoding(self) -> None:
        """Classification encodes the same passages."""
        idle = self.index is self._plain and ENCODE_JOB not in self._session.jobs
        if idle and self._plain and self._encoded() == len(self._plain.excerpts):
            self._encode()

    def toggle(self) -> None:
        if ENCODE_JOB in self._session.jobs:
            self._session.jobs.cancel(ENCODE_JOB)
        elif self._plain is None:
            self._index()
        elif self._wanted[0] is None:
            self._session.command_wanted.emit(_way_to_a_model())
        else:
            self._encode()

    def describe(self) -> tuple[str, str]:
        """How things stand, and what `toggle` would do."""
        session, entry = self._session, self._session.entry_of(self._wanted[0])
        if self.index is None:
            return (
                ("Indexing the text…", "")
                if INDEX_JOB in session.jobs
                else ("The text is not indexed.", "Index it")
            )
        passages = counted(len(self.index.excerpts), "passage")
        if entry is None:
            return (
                f"{passages}, by keywords only. Meaning needs a finished model.",
                _way_to_a_model(),
            )
        if self.index.encoding:
            return f"{passages}, encoded by {entry.name}.", ""
        if self._trouble:
            return f"By keywords only. {self._trouble}", ""
        progress = session.jobs.progress_of(ENCODE_JOB)
        left = f", about {time_left(progress.seconds_left)}" if progress and progress.seconds_left else ""
        return (
            f"Encoded {self._encoded():,} of {passages}{left}. Until then, only keywords count.",
            "Stop" if progress else "Resume",
        )


def _way_to_a_model() -> str:
    return "Open a pretrained encoder…" if extra.is_installed() else "Open the starter vectors"


def _indexed(corpus: Corpus, progress: Progress) -> SearchIndex:
    index = SearchIndex(corpus, progress)
    _ = index.excerpts.fingerprint, corpus.document_names  # so that the window's thread never works them out
    return index
