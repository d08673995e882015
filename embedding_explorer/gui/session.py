"""The window's state: one workspace, one current model and one selection, which every view follows."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from PySide6.QtCore import QObject, Signal

from embedding_explorer.analysis.encoding import Encoding
from embedding_explorer.analysis.layout import Layout
from embedding_explorer.analysis.trust.comparison import Comparison
from embedding_explorer.analysis.trust.periods import Periods
from embedding_explorer.core.wording import unused_name
from embedding_explorer.gui.jobs import Jobs
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.vectors.model import Model
from embedding_explorer.vectors.word_vectors import WordVectors
from embedding_explorer.workspace.workspace import FINDINGS, Entry, Workspace

_UNDO_STEPS = 10
_OUTLIVE_A_WORKSPACE = ("save", "download", "warm up", "lesson")


class Session(QObject):
    corpus_changed = Signal()
    models_changed = Signal()  # the list
    model_changed = Signal()  # which one is current, or whether training is on show
    live_began = Signal()
    live_changed = Signal()  # a newer snapshot of the model in training
    word_changed = Signal()
    word_sought = Signal()  # the user asked to be taken to the selected word
    layout_kept = Signal()
    lists_changed = Signal()
    unsaved_changed = Signal()
    results_changed = Signal()  # what analyses have added to a model, or to the workspace
    loaded = Signal()  # another workspace has replaced all that there was
    notice = Signal(str)
    undo_changed = Signal(str)  # with the name of what has just been removed, if anything
    command_wanted = Signal(str)  # by its title in the menus

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.jobs = Jobs(self)
        self.corpora: list[Corpus] = []
        self.corpus: Corpus | None = None
        self.entries: list[Entry] = []
        self.model: Model | None = None
        self.live: WordVectors | None = None
        self.watching = False  # whether the views show `live` in place of `model`
        self.word: str | None = None
        self.word_lists: dict[str, tuple[str, ...]] = {}
        self.test_sets: dict[str, str] = {}
        self.comparison: Comparison | None = None
        self.periods: Periods | None = None
        self.undoable: list[tuple[str, Callable[[], object]]] = []
        self.edits = 0  # counts changes that would be lost without a save
        self._saved_edits = 0
        self._visited: list[str] = []
        self._place = -1

    @property
    def entry(self) -> Entry | None:
        """The current model's entry, unless training is on show."""
        return None if self.watching else self.entry_of(self.model)

    @property
    def vectors(self) -> WordVectors | None:
        return self.live if self.watching else self.model.vectors if self.model else None

    @property
    def unsaved(self) -> bool:
        return self.edits != self._saved_edits

    def entry_of(self, model: Model | None) -> Entry | None:
        return next((entry for entry in self.entries if entry.model is model), None)

    def touch(self) -> None:
        self.edits += 1
        self.unsaved_changed.emit()

    def mark_saved(self, edits: int) -> None:
        self._saved_edits = edits
        self.unsaved_changed.emit()

    def add_corpus(self, corpus: Corpus, replacing: Corpus | None = None) -> None:
        self.corpora = [*(each for each in self.corpora if each is not replacing), corpus]
        self.entries = list(map(self._with_its_text, self.entries))
        self.choose_corpus(corpus)

    def _with_its_text(self, entry: Entry) -> Entry:
        """A recovered or shared model finds its text again if the same text is open."""
        same = (each for each in self.corpora if each.fingerprint == entry.model.record.corpus_fingerprint)
        return entry if entry.corpus else dataclasses.replace(entry, corpus=next(same, None))

    def replace_corpus(self, old: Corpus, new: Corpus) -> None:
        if new is not old:
            self.add_corpus(new, replacing=old)
            self.touch()

    def choose_corpus(self, corpus: Corpus | None) -> None:
        self.corpus = corpus
        self.corpus_changed.emit()

    def remove_corpus(self, corpus: Corpus) -> None:
        """Its text leaves the workspace, so models and comparisons let go of it too."""
        self.corpora.remove(corpus)
        gone = None if any(each.source is corpus.source for each in self.corpora) else corpus.source
        held = {
            entry.model: entry.corpus
            for entry in self.entries
            if entry.corpus and entry.corpus.source is gone
        }
        for model in held:
            self._change(model, corpus=None)
        whole = self.comparison
        if whole and any(side.corpus and side.corpus.source is gone for side in whole.sides):
            self.comparison = whole.without_text()
        bare = self.comparison

        def bring_back() -> None:
            for model, own in held.items():
                self._change(model, corpus=own)
            self.comparison = whole if self.comparison is bare else self.comparison
            self.add_corpus(corpus)

        self.choose_corpus(self.corpora[-1] if self.corpora else None)
        self.removed(corpus.name, bring_back)

    def add_model(self, entry: Entry, *, show: bool = True, place: int | None = None) -> Entry:
        entry = dataclasses.replace(entry, name=unused_name(entry.name, [each.name for each in self.entries]))
        entry = self._with_its_text(entry)
        self.entries.insert(len(self.entries) if place is None else place, entry)
        self.models_changed.emit()
        if show:
            self.choose_model(entry.model)
        return entry

    def choose_model(self, model: Model | None) -> None:
        self.model, self.watching = model, False
        self.model_changed.emit()

    def watch_training(self) -> None:
        self.watching = True
        self.model_changed.emit()

    def show_live(self, vectors: WordVectors | None) -> None:
        first, self.live = self.live is None, vectors
        if self.watching and vectors is not None:
            if first:
                self.live_began.emit()
            self.live_changed.emit()

    def rename_model(self, model: Model, name: str) -> None:
        self._change(
            model, name=unused_name(name, [entry.name for entry in self.entries if entry.model is not model])
        )
        self.touch()
        self.models_changed.emit()

    def remove_model(self, model: Model) -> None:
        if gone := self.entry_of(model):
            self.jobs.drop(*(key for key, job in self.jobs if job.owner is model))
            place = self.entries.index(gone)
            del self.entries[place]
            self.removed(gone.name, lambda: self.add_model(gone, place=place))
        if self.model is model:
            self.model = self.entries[-1].model if self.entries else None
            self.model_changed.emit()
        self.models_changed.emit()

    def removed(self, name: str, bring_back: Callable[[], object]) -> None:
        self.undoable = [*self.undoable, (name, bring_back)][-_UNDO_STEPS:]
        self.touch()
        self.undo_changed.emit(name)

    def undo(self) -> None:
        if self.undoable:
            self.undoable.pop()[1]()
            self.touch()
            self.undo_changed.emit("")

    def set_results(self, model: Model, **results: Any) -> None:
        self._change(model, **results)
        self.touch()
        self.results_changed.emit()

    def add_result(self, model: Model, field: str, result: Any) -> None:
        if entry := self.entry_of(model):
            earlier = getattr(entry, field)
            named = dataclasses.replace(
                result, name=unused_name(result.name, [each.name for each in earlier])
            )
            self.set_results(model, **{field: (*earlier, named)})

    def remove_result(self, model: Model, field: str, result: Any) -> None:
        if entry := self.entry_of(model):
            self.set_results(
                model, **{field: tuple(each for each in getattr(entry, field) if each is not result)}
            )
            self.removed(result.name, lambda: self.add_result(model, field, result))

    def keep_encoding(self, model: Model, encoding: Encoding | None) -> None:
        """In place of any shorter one of the same text.

        A static model's is too quick to count as unsaved work.
        """
        if not (encoding and (entry := self.entry_of(model))):
            return
        same = [
            old
            for old in entry.encodings
            if (old.fingerprint, old.weighting) == (encoding.fingerprint, encoding.weighting)
        ]
        if all(len(old.matrix) < len(encoding.matrix) for old in same):
            kept = (*(old for old in entry.encodings if old not in same), encoding)
            self._change(model, encodings=kept[-2 * max(2, len(self.corpora)) :])
            if model.network:
                self.touch()
            if encoding.complete:
                self.results_changed.emit()

    def keep_findings(self, **findings: Any) -> None:
        for name, found in findings.items():
            setattr(self, name, found)
        self.touch()
        self.results_changed.emit()

    def keep_layout(self, model: Model, layout: Layout) -> None:
        if (entry := self.entry_of(model)) and layout not in entry.layouts:
            others = (old for old in entry.layouts if (old.method, old.seed) != (layout.method, layout.seed))
            self._change(model, layouts=(*others, layout))
            self.layout_kept.emit()

    def _change(self, model: Model, **changes: Any) -> None:
        self.entries = [
            dataclasses.replace(entry, **changes) if entry.model is model else entry for entry in self.entries
        ]

    def set_list(self, name: str, words: Sequence[str]) -> None:
        """An empty list is deleted."""
        if not words and (old := self.word_lists.get(name)):
            self.removed(name, lambda: self.set_list(name, old))
        self.word_lists = {key: kept for key, kept in {**self.word_lists, name: tuple(words)}.items() if kept}
        self.touch()
        self.lists_changed.emit()

    def select(self, word: str, *, seek: bool = False) -> None:
        """The word need not be known: the views then say why not."""
        if self.vectors is not None and self.vectors.has_direction(word):
            word = self.vectors.resolve(word)
        if word != self.word:
            self._visited[self._place + 1 :] = [word]
            self.step(1)
        if seek:
            self.word_sought.emit()

    def can_step(self, by: int) -> bool:
        return 0 <= self._place + by < len(self._visited)

    def step(self, by: int) -> None:
        """Go back (−1) or forward (1) through the words visited."""
        if self.can_step(by):
            self._place += by
            self.word = self._visited[self._place]
            self.word_changed.emit()

    def workspace(self, view: dict[str, Any]) -> Workspace:
        current = next((at for at, entry in enumerate(self.entries) if entry.model is self.model), -1)
        view = {**view, "word": self.word, "corpus": self.corpora.index(self.corpus) if self.corpus else None}
        return Workspace(
            tuple(self.entries),
            tuple(self.corpora),
            current,
            dict(self.word_lists),
            dict(self.test_sets),
            view,
            self.comparison,
            self.periods,
        )

    def merge(self, workspace: Workspace) -> None:
        """Add another workspace's models, lists and tests, and its findings if there are none here."""
        for entry in workspace.models:
            if same := next(filter(entry.supersedes, self.entries), None):
                newer = dataclasses.replace(entry, corpus=same.corpus, layouts=same.layouts)
                self.entries[self.entries.index(same)] = newer
                self.models_changed.emit()
                self.choose_model(newer.model)
            else:
                self.add_model(entry)
        for own, theirs in ((self.word_lists, workspace.word_lists), (self.test_sets, workspace.test_sets)):
            _add_new(own, theirs)
        self.lists_changed.emit()
        self.keep_findings(**{name: getattr(self, name) or getattr(workspace, name) for name in FINDINGS})

    def load(self, workspace: Workspace) -> None:
        self.jobs.drop(*(key for key, _ in self.jobs if not key.startswith(_OUTLIVE_A_WORKSPACE)))
        self.comparison, self.periods, self.undoable = workspace.comparison, workspace.periods, []
        self.entries, self.corpora = list(workspace.models), list(workspace.corpora)
        self.word_lists, self.test_sets = dict(workspace.word_lists), dict(workspace.test_sets)
        word, corpus = workspace.view.get("word"), workspace.view.get("corpus")
        self.word = word if isinstance(word, str) else None
        self._visited, self._place = ([self.word], 0) if self.word else ([], -1)
        self.model, self.live, self.watching = workspace.entry().model if self.entries else None, None, False
        self.corpus = dict(enumerate(self.corpora)).get(corpus if isinstance(corpus, int) else 0)
        self.undo_changed.emit("")
        for signal in (
            self.loaded,
            self.results_changed,
            self.corpus_changed,
            self.lists_changed,
            self.models_changed,
            self.model_changed,
            self.word_changed,
        ):
            signal.emit()
        self.mark_saved(self.edits)


def _add_new(own: dict[str, Any], theirs: Mapping[str, Any]) -> None:
    for name, value in theirs.items():
        if own.get(name) != value:
            own[unused_name(name, list(own))] = value
