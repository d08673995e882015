"""The settings of ELMo (Peters et al. 2018) and BERT (Devlin et al. 2019). These import without PyTorch."""

import abc
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

from embedding_explorer.contextual.extra import load_extra, require_extra
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.settings import Setting, choice, setting
from embedding_explorer.core.threads import cores
from embedding_explorer.core.wording import duration, short_count
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.training.algorithm import DIM, EPOCHS, LEARNING_RATE, SEED, THREADS, Algorithm
from embedding_explorer.vectors.model import Model

_MOST_EPOCHS = 30  # more would only learn a small corpus by heart


class Preset(NamedTuple):
    dim: int
    layers: int
    vocabulary: int
    length: int  # tokens in an example
    batch: int  # examples in a step
    learning_rate: float
    minutes: float


@dataclass(frozen=True, kw_only=True)
class Contextual(Algorithm):
    presets: ClassVar[dict[str, Preset]]
    libraries = ("numpy", "polars", "torch", "transformers")

    size: str = choice(
        "small",
        "Size",
        "Larger models learn more in the end, but need far more text and time, or a GPU.",
        {"small": "Small", "medium": "Medium", "large": "Large"},
    )
    minutes: float | None = setting(
        None,
        Setting(
            "Minutes",
            "The time budget. Training ends after this long, or after its epochs.",
            float,
            0.01,
            100_000,
        ),
    )
    epochs: int | None = setting(None, EPOCHS)
    dim: int | None = setting(None, DIM)
    learning_rate: float | None = setting(None, LEARNING_RATE)
    vectors: str = choice(
        "averaged",
        "Word vectors",
        "The map and neighbours need one vector a word: "
        "its mean over some of its uses, or the model's input for it.",
        {"averaged": "Averaged over the corpus", "input": "From the input layer"},
    )
    threads: int | None = setting(None, THREADS)
    seed: int = setting(1, SEED)

    @property
    def preset(self) -> Preset:
        preset = self.presets[self.size]
        return preset._replace(dim=self.dim or preset.dim)

    def _fitted(self, corpus: Corpus) -> Self:
        require_extra()
        # Epochs alone set no time limit, so that such a run does the same on every computer.
        limits: dict[str, Any] = (
            {} if self.epochs else {"minutes": self.preset.minutes, "epochs": _MOST_EPOCHS}
        )
        return self.filled(
            **limits, dim=self.preset.dim, learning_rate=self.preset.learning_rate, threads=min(cores(), 256)
        )

    def estimate(self, corpus: Corpus, progress: Progress) -> str:
        load_extra()
        from embedding_explorer.contextual.loop import words_a_second

        speed, device = words_a_second(self.task(corpus, progress, rehearsing=True), self, progress)
        an_epoch = len(corpus.tokens) / speed
        seconds = min(an_epoch * (self.epochs or 1), 60 * (self.minutes or 1e9))
        return (
            f"This computer's {device} trains on {short_count(speed)} words a second, so an epoch takes "
            f"{duration(an_epoch)}. This run: {duration(seconds)}, {seconds / an_epoch:.2g} epochs."
        )

    def learn(self, corpus: Corpus, progress: Progress, start: Model | None) -> Model:
        load_extra()
        from embedding_explorer.contextual.loop import train_task

        return train_task(self.task(corpus, progress), corpus, self, progress)

    @abc.abstractmethod
    def task(self, corpus: Corpus, progress: Progress, *, rehearsing: bool = False) -> Any:
        """A `Task`. For rehearsing, its steps cost the same but it takes no time to prepare."""


@dataclass(frozen=True, kw_only=True)
class Elmo(Contextual):
    key = "elmo"
    presets: ClassVar = {
        "small": Preset(128, 2, 20_000, 32, 48, 0.004, 3),
        "medium": Preset(256, 2, 40_000, 48, 64, 0.003, 20),
        "large": Preset(512, 2, 80_000, 64, 128, 0.002, 60),
    }

    @property
    def title(self) -> str:
        return "ELMo"

    def task(self, corpus: Corpus, progress: Progress, *, rehearsing: bool = False) -> Any:
        from embedding_explorer.contextual.elmo_training import ElmoTask

        return ElmoTask(corpus, self)


@dataclass(frozen=True, kw_only=True)
class Bert(Contextual):
    key = "bert"
    presets: ClassVar = {
        "small": Preset(128, 4, 8000, 64, 64, 0.002, 10),
        "medium": Preset(256, 6, 16_000, 128, 64, 0.0015, 60),
        "large": Preset(512, 8, 30_000, 128, 128, 0.001, 120),
    }

    start_from: str | None = setting(
        None,
        Setting(
            "Start from", "A pretrained encoder to train further: a Hugging Face name, or a folder.", str
        ),
    )

    @property
    def title(self) -> str:
        return f"{self.start_from.rstrip('/').rsplit('/', 1)[-1]}, continued" if self.start_from else "BERT"

    @property
    def preset(self) -> Preset:
        return (
            super().preset._replace(length=64, batch=16, learning_rate=5e-5)
            if self.start_from
            else super().preset
        )

    def unused(self) -> set[str]:
        return {"size", "dim"} if self.start_from else set()

    def task(self, corpus: Corpus, progress: Progress, *, rehearsing: bool = False) -> Any:
        from embedding_explorer.contextual.bert_training import BertTask

        return BertTask(corpus, self, progress, rehearsing=rehearsing)
