"""word2vec's settings (Mikolov et al. 2013), with subwords as in fastText (Bojanowski et al. 2017)."""

import math
from dataclasses import dataclass
from typing import Any, Self

from embedding_explorer.core.errors import UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.settings import Setting, choice, setting, switch
from embedding_explorer.core.wording import duration
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.training import defaults
from embedding_explorer.training.algorithm import DIM, EPOCHS, LEARNING_RATE, SEED, THREADS, WINDOW, Algorithm
from embedding_explorer.vectors.model import Model

_SLOW_SOFTMAX_SECONDS = 15


@dataclass(frozen=True, kw_only=True)
class Word2Vec(Algorithm):
    key = "word2vec"
    can_continue = True

    architecture: str | None = choice(
        None,
        "Architecture",
        "Skip-gram learns from each pair of nearby words, and is better for rare words. "
        "CBOW predicts a word from the mean of its context, and is faster.",
        {"skip-gram": "Skip-gram", "cbow": "CBOW"},
    )
    loss: str = choice(
        "negative",
        "Loss",
        "How a prediction is scored: against a few random words, "
        "along a tree of words, or against every word.",
        {"negative": "Negative sampling", "hierarchical": "Hierarchical softmax", "softmax": "Full softmax"},
    )
    subwords: bool = switch(
        "Subwords",
        "Build words from pieces of 3 to 6 letters, so that rare, misspelt and unseen words get vectors.",
    )
    dim: int | None = setting(None, DIM)
    window: int | None = setting(None, WINDOW)
    epochs: int | None = setting(None, EPOCHS)
    negative: int | None = setting(
        None,
        Setting("Negatives", "How many random words each real neighbour is told apart from.", int, 1, 100),
    )
    sample: float | None = setting(
        None,
        Setting(
            "Subsampling",
            "Words more frequent than this share of the text are often skipped. 0 keeps all.",
            float,
            0,
            1,
        ),
    )
    learning_rate: float | None = setting(None, LEARNING_RATE)
    vectors: str | None = choice(
        None,
        "Word vectors",
        "Which weights become the word vectors. Centring removes the direction that all words share.",
        {"sum": "Input + output, centred", "centred": "Input, centred", "input": "Input weights"},
    )
    threads: int | None = setting(None, THREADS)
    seed: int = setting(1, SEED)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.vectors == "sum" and not self.can_sum:
            raise UserError(
                "Input and output weights cannot be added with hierarchical softmax or subwords, "
                "where the two do not match word for word."
            )

    @property
    def title(self) -> str:
        parts = [{"cbow": "CBOW", "skip-gram": "Skip-gram", None: "word2vec"}[self.architecture]]
        parts += {"hierarchical": ["hierarchical"], "softmax": ["full softmax"]}.get(self.loss, [])
        return ", ".join(parts + ["subwords"] * self.subwords)

    @property
    def can_sum(self) -> bool:
        return self.loss != "hierarchical" and not self.subwords

    def unused(self) -> set[str]:
        return set() if self.loss == "negative" else {"negative"}

    def _fitted(self, corpus: Corpus) -> Self:
        settings = self.filled(architecture=defaults.architecture(corpus, self))
        settings = settings.filled(**defaults.word2vec(corpus, settings))
        return settings.filled(
            threads=defaults.threads(settings.seconds_an_epoch(corpus) * (settings.epochs or 1))
        )

    def seconds_an_epoch(self: Any, corpus: Corpus) -> float:
        """A rough cost on one thread. It uses no clock, so the same run always gets the same plan."""
        counts = corpus.counts[: self.vocabulary_size(corpus)]
        steps = defaults.tokens_kept(counts, self.sample)
        outputs = {
            "negative": self.negative + 1,
            "hierarchical": math.log2(len(counts)),
            "softmax": len(counts),
        }
        hidden = 1 if self.architecture == "cbow" else self.window + 1
        row_operations = outputs[self.loss] * (hidden + 4) + 2 * self.window + 10 + 150 * self.subwords
        return float(steps * row_operations * (self.dim + 32) * 2.3e-11 + len(corpus.tokens) * 1.5e-8)

    def cautions(self, corpus: Corpus) -> list[str]:
        seconds = self.seconds_an_epoch(corpus) * (self.epochs or 1) / (self.threads or 1)
        if self.loss != "softmax" or seconds < _SLOW_SOFTMAX_SECONDS:
            return []
        return [
            f"Full softmax scores all {self.vocabulary_size(corpus):,} words at every step, which is slow: "
            f"about {duration(seconds)}. Use negative sampling, or raise the minimum count."
        ]

    def learn(self, corpus: Corpus, progress: Progress, start: Model | None) -> Model:
        from embedding_explorer.training.word2vec_run import Word2VecRun  # loads Numba

        return Word2VecRun(corpus, self, start).train(progress)
