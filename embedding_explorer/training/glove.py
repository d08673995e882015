"""GloVe's settings (Pennington et al. 2014)."""

from dataclasses import dataclass
from typing import Any, Self

from embedding_explorer.core.progress import Progress
from embedding_explorer.core.settings import Setting, setting
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.training import defaults
from embedding_explorer.training.algorithm import DIM, EPOCHS, LEARNING_RATE, SEED, THREADS, WINDOW, Algorithm
from embedding_explorer.vectors.model import Model


@dataclass(frozen=True, kw_only=True)
class GloVe(Algorithm):
    key = "glove"
    can_continue = True

    dim: int | None = setting(None, DIM)
    window: int | None = setting(None, WINDOW)
    epochs: int | None = setting(None, EPOCHS)
    x_max: float | None = setting(
        None,
        Setting(
            "Full weight from", "Pairs counted less often than this (x_max) matter less.", float, 0.01, 10**9
        ),
    )
    learning_rate: float | None = setting(None, LEARNING_RATE)
    threads: int | None = setting(None, THREADS)
    seed: int = setting(1, SEED)

    @property
    def title(self) -> str:
        return "GloVe"

    def _fitted(self, corpus: Corpus) -> Self:
        settings: Any = self.filled(**defaults.glove(corpus))
        cells = defaults.cooccurrence_cells(corpus, settings.vocabulary_size(corpus), settings.window)
        return settings.filled(threads=defaults.threads(cells * settings.epochs * settings.seconds_a_cell))

    @property
    def seconds_a_cell(self) -> float:
        return ((self.dim or 0) + 50) * 2e-10

    def learn(self, corpus: Corpus, progress: Progress, start: Model | None) -> Model:
        from embedding_explorer.training.glove_run import train_glove  # loads Numba

        return train_glove(corpus, self, progress, start)
