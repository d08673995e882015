"""Everything that a user has made, as one value."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from embedding_explorer.analysis.encoding import Encoding
from embedding_explorer.analysis.layout import Layout
from embedding_explorer.analysis.supervised.classifying import Classifier
from embedding_explorer.analysis.supervised.tagging import Tagger
from embedding_explorer.analysis.trust.comparison import Comparison
from embedding_explorer.analysis.trust.periods import Periods
from embedding_explorer.analysis.trust.stability import Ensemble
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.wording import listed, quoted
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.vectors.model import Model

SUFFIX = ".eex"
# They hold text that the user typed or pasted, or values of the metadata.
_VIEWS_THAT_QUOTE = ("senses", "text", "search", "classify", "compare")


FINDINGS = ("comparison", "periods")  # the fields of a workspace that analyses fill
RESULTS = ("encodings", "classifiers", "taggers", "ensemble")  # the fields of an entry that analyses fill


@dataclass(frozen=True, eq=False)
class Entry:
    """A model in a workspace."""

    name: str
    model: Model
    corpus: Corpus | None = None
    layouts: tuple[Layout, ...] = ()
    encodings: tuple[Encoding, ...] = ()  # of corpora, for search and classification
    classifiers: tuple[Classifier, ...] = ()
    taggers: tuple[Tagger, ...] = ()
    ensemble: Ensemble | None = None

    @property
    def heads(self) -> tuple[Classifier | Tagger, ...]:
        return (*self.classifiers, *self.taggers)

    def supersedes(self, other: "Entry") -> bool:
        """Whether it is a copy of the same model, and nothing of `other`'s would be lost in its place."""
        return (
            self.model.record == other.model.record
            and self.model.vectors.equals(other.model.vectors)
            and (other.ensemble is None or _same_runs(self.ensemble, other.ensemble))
            and all(any(_same_head(own, theirs) for own in self.heads) for theirs in other.heads)
        )

    def without_text(self) -> "Entry":
        """With no text, metadata or paths, and no word from outside the vocabulary."""
        vectors = self.model.vectors
        options = vectors.options and vectors.options.spelling_only()
        record = dataclasses.replace(self.model.record, path="")
        model = dataclasses.replace(self.model, vectors=vectors.respelt(options), record=record)
        ensemble = self.ensemble and dataclasses.replace(self.ensemble, vectors=model.vectors)
        return Entry(self.name, model, layouts=self.layouts, ensemble=ensemble)


@dataclass(frozen=True, eq=False)
class Workspace:
    models: tuple[Entry, ...] = ()
    corpora: tuple[Corpus, ...] = ()  # besides those of the models
    current_model: int = -1
    word_lists: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    test_sets: Mapping[str, str] = field(default_factory=dict)  # the user's own, as typed
    view: Mapping[str, Any] = field(default_factory=dict)  # the window's state, as JSON
    comparison: Comparison | None = None
    periods: Periods | None = None

    def __post_init__(self) -> None:
        if not -1 <= self.current_model < max(1, len(self.models)):
            raise ValueError("the current model is one of the workspace's models")

    def all_corpora(self) -> list[Corpus]:
        owners: list[Any] = [*self.models, *(self.comparison.sides if self.comparison else ())]
        return list(dict.fromkeys([*self.corpora, *(owner.corpus for owner in owners if owner.corpus)]))

    def prepared(self) -> "Workspace":
        """Itself, with its indexes built, so that the first query is as quick as the rest."""
        for entry in self.models:
            entry.model.vectors.prepare()
        for corpus in self.all_corpora():
            _ = corpus.fingerprint, corpus.index
        return self

    def entry(self, name: str | None = None) -> Entry:
        """The model called `name`, or else the one that was current."""
        if not self.models:
            raise UserError("This workspace holds no model. Open it in the window and train one.")
        if name is None:
            return self.models[self.current_model]
        for entry in self.models:
            if entry.name == name:
                return entry
        raise UserError(
            f"There is no model {quoted(name)}. There are {listed([e.name for e in self.models])}."
        )

    def without_text(self) -> "Workspace":
        """For sharing: the models, maps and lists, but none of the text."""
        models = tuple(entry.without_text() for entry in self.models)
        view = {name: state for name, state in self.view.items() if name not in _VIEWS_THAT_QUOTE}
        return dataclasses.replace(self, models=models, corpora=(), view=view, comparison=None, periods=None)


def _same_head(one: Classifier | Tagger, other: Classifier | Tagger) -> bool:
    return (one.labels, one.weights.keys()) == (other.labels, other.weights.keys()) and all(
        np.array_equal(weights, other.weights[name]) for name, weights in one.weights.items()
    )


def _same_runs(one: Ensemble | None, other: Ensemble) -> bool:
    return one is not None and np.array_equal(one.matrices, other.matrices)
