"""The settings of the two models that take no gradient steps: counts, and one-hot."""

from dataclasses import dataclass
from typing import Self

from embedding_explorer.core.progress import Progress
from embedding_explorer.core.settings import setting
from embedding_explorer.core.threads import cores
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.training import defaults
from embedding_explorer.training.algorithm import DIM, THREADS, WINDOW, Algorithm, vocabulary_of
from embedding_explorer.vectors.model import Model
from embedding_explorer.vectors.word_vectors import OneHotVectors


@dataclass(frozen=True, kw_only=True)
class Counts(Algorithm):
    """Positive pointwise mutual information, reduced by truncated SVD. Every run gives the same vectors."""

    key = "counts"

    dim: int | None = setting(None, DIM)
    window: int | None = setting(None, WINDOW)
    threads: int | None = setting(None, THREADS)

    @property
    def title(self) -> str:
        return "Counts (PPMI + SVD)"

    def _fitted(self, corpus: Corpus) -> Self:
        return self.filled(**defaults.counts(corpus, self.vocabulary_size(corpus)), threads=cores())

    def learn(self, corpus: Corpus, progress: Progress, start: Model | None) -> Model:
        from embedding_explorer.training.ppmi import reduce_ppmi  # loads Numba

        return reduce_ppmi(corpus, self, progress)


@dataclass(frozen=True, kw_only=True)
class OneHot(Algorithm):
    """One dimension for each word, so that every pair of words is equally unlike."""

    key = "one-hot"

    @property
    def title(self) -> str:
        return "One-hot"

    def learn(self, corpus: Corpus, progress: Progress, start: Model | None) -> Model:
        return Model(OneHotVectors(**vocabulary_of(corpus, self.vocabulary_size(corpus))))
