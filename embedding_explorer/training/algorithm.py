"""What every algorithm shares: its settings' common fields, and the way from corpus to model."""

import abc
import dataclasses
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from embedding_explorer import __version__
from embedding_explorer.core.arrays import offsets
from embedding_explorer.core.cost import measured, versions
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.settings import Setting, described, setting, validate
from embedding_explorer.core.wording import quoted
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.training import defaults
from embedding_explorer.vectors.model import Model, Record

DIM = Setting("Dimensions", "How many numbers describe each word. More need more text.", int, 1, 1024)
WINDOW = Setting(
    "Window",
    "How many words on each side count as context. Narrow finds words that can replace each other; "
    "wide finds words on the same topic.",
    int,
    1,
    100,
)
MIN_COUNT = Setting("Minimum count", "Words seen fewer times than this get no vector.", int, 1, 10**9)
EPOCHS = Setting("Epochs", "How many times training goes through the corpus.", int, 1, 100_000)
LEARNING_RATE = Setting(
    "Learning rate", "The size of the first steps. Too high, and training diverges.", float, 1e-6, 10**6
)
THREADS = Setting("Threads", "How many cores train at once. Only one thread repeats exactly.", int, 1, 256)
SEED = Setting(
    "Seed", "Fixes the random choices. Change it to see how much a result owes to chance.", int, 0, 2**31 - 1
)


class Diverged(UserError):
    """Training blew up. `model` holds the last sound state, if the run had reached one."""

    def __init__(self, model: Model | None) -> None:
        super().__init__(
            "Training diverged: the loss grew instead of falling, so the run was stopped. "
            "Lower the learning rate, or leave it to be chosen for you."
        )
        self.model = model


@dataclass(frozen=True, kw_only=True)
class Algorithm(abc.ABC):
    """An algorithm's settings. Any left as `None` is chosen from the corpus."""

    key: ClassVar[str]  # in commands and saved files
    can_continue: ClassVar[bool] = False
    libraries: ClassVar[tuple[str, ...]] = ("numpy", "numba", "polars")  # whose versions are recorded

    min_count: int | None = setting(None, MIN_COUNT)

    def __post_init__(self) -> None:
        validate(self)

    @property
    @abc.abstractmethod
    def title(self) -> str: ...

    def fitted(self, corpus: Corpus) -> Self:
        """These settings with every value filled in."""
        corpus.require_words()
        settings = self.filled(min_count=defaults.min_count(corpus))
        if settings.vocabulary_size(corpus) < 2:
            raise _too_few_words(corpus, settings.min_count or 1)
        if not _has_context(corpus, settings.vocabulary_size(corpus)):
            raise UserError(
                "No two vocabulary words share a line or paragraph, so there is no context to learn from. "
                "If the text has one word a line, set “Line breaks” to “Always join lines”."
            )
        return settings._fitted(corpus)

    def filled(self, **values: Any) -> Self:
        return dataclasses.replace(
            self, **{name: v for name, v in values.items() if getattr(self, name) is None}
        )

    def vocabulary_size(self, corpus: Corpus) -> int:
        return corpus.vocabulary_size(self.min_count or 1)

    def summary(self, epochs_done: float | None = None) -> str:
        """The numbers in use, in one line."""
        values = dataclasses.asdict(self) | ({"epochs": round(epochs_done, 1)} if epochs_done else {})
        return ", ".join(
            f"{description.label.lower()} {values[name]:g}"
            if description.kind is float
            else f"{description.label.lower()} {values[name]:,.10g}"
            for name, description in described(self).items()
            if description.kind in (int, float) and name not in self.unused() and values[name] is not None
        )

    def unused(self) -> set[str]:
        """The settings that have no effect, given the others."""
        return set()

    def cautions(self, corpus: Corpus) -> list[str]:
        """What to know before training with these fitted settings."""
        return []

    def estimate(self, corpus: Corpus, progress: Progress) -> str:
        """How long these fitted settings will take here, for algorithms slow enough to be worth measuring."""
        return ""

    def _fitted(self, corpus: Corpus) -> Self:
        return self

    @abc.abstractmethod
    def learn(self, corpus: Corpus, progress: Progress, start: Model | None) -> Model:
        """Train with fitted settings, from the weights of `start` if given. Call `train`, not this."""


def train(corpus: Corpus, settings: Algorithm, progress: Progress | None = None) -> Model:
    fitted = settings.fitted(corpus)
    chosen = tuple(name for name, value in dataclasses.asdict(settings).items() if value is None)
    return run(corpus, fitted, progress or Progress(), None, Record(chosen=chosen))


def run(
    corpus: Corpus, settings: Algorithm, progress: Progress, start: Model | None, before: Record
) -> Model:
    """Train, and add what happened to the record `before`."""
    began = progress.clock()

    def recorded(model: Model) -> Model:
        new = model.record
        record = dataclasses.replace(
            before,
            algorithm=settings.key,
            settings=before.settings or dataclasses.asdict(settings),
            source=corpus.name,
            tokens=len(corpus.tokens),
            loss=before.loss + new.loss,
            curve=before.curve + tuple((before.epochs_done + epoch, loss) for epoch, loss in new.curve),
            curve_parts=new.curve_parts,
            measures=new.measures,
            epochs_done=before.epochs_done + new.epochs_done,
            stopped_early=new.stopped_early,
            seconds=before.seconds + progress.clock() - began,
            corpus_fingerprint=corpus.fingerprint,
            version=__version__,
            versions=versions(*settings.libraries),
            documents=corpus.document_count,
            preprocessing=corpus.steps(),
            stages=(
                *(before.stages or filter(None, [before.settings.get("epochs")])),
                getattr(settings, "epochs", 1),
            ),
            cpu_seconds=before.cpu_seconds + cost.cpu_seconds,
            peak_memory=max(before.peak_memory, cost.peak_memory),
        )
        return dataclasses.replace(model, record=record)

    progress.stage("Preparing")
    try:
        with measured() as cost:
            model = settings.learn(corpus, progress, start)
        return recorded(model)
    except Diverged as error:
        raise Diverged(error.model and recorded(error.model)) from None


def vocabulary_of(corpus: Corpus, size: int) -> dict[str, Any]:
    """The arguments that tell `WordVectors` about the corpus's first `size` words, and its rarer ones."""
    return {
        "words": corpus.words[:size],
        "counts": corpus.counts[:size],
        "options": corpus.options,
        "rare_words": dict(zip(corpus.words[size:], corpus.counts[size:].tolist(), strict=True)),
    }


def _has_context(corpus: Corpus, size: int) -> bool:
    if corpus.counts[:size].sum() > len(corpus.passage_lines):
        return True
    return bool((np.diff(offsets(corpus.tokens < size)[corpus.passage_starts]) > 1).any())


def _too_few_words(corpus: Corpus, min_count: int) -> UserError:
    if len(corpus.words) < 2:
        return UserError(f"The corpus has only one distinct word, {quoted(corpus.words[0])}. Add more text.")
    which = "Only one word is" if corpus.vocabulary_size(min_count) else "No word is"
    return UserError(
        f"{which} frequent enough: the minimum count is {min_count:,}, and the commonest, "
        f"{quoted(corpus.words[0])}, has {corpus.counts[0]:,}. "
        f"Lower the minimum count to {corpus.counts[1]:,}, or add more text."
    )
