"""The training loop that ELMo and BERT share: a budget of time or epochs, curves, and held-out loss."""

import abc
import dataclasses
import itertools
import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from embedding_explorer.contextual.device import device, mixed_precision
from embedding_explorer.contextual.static import static_vectors
from embedding_explorer.core.arrays import Bools, Ints
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.training.algorithm import Diverged
from embedding_explorer.vectors.encoder import ContextualEncoder
from embedding_explorer.vectors.model import Model, Network, Record
from embedding_explorer.vectors.word_vectors import WordVectors

_WARM_UP_STEPS, _WARM_UP_SHARE = 100, 0.1
_CURVE_POINTS = 200
_HELD_OUT_SHARE, _HELD_OUT_TOKENS = 0.05, 60_000
_SNAPSHOT_SECONDS, _SNAPSHOT_WORDS = 3, 3000


class Task(abc.ABC):
    network: torch.nn.Module
    optimisers: list[torch.optim.Optimizer]
    tokens_an_epoch: int
    tokens_a_word: float = 1

    @abc.abstractmethod
    def batches(self, random: np.random.Generator, *, held_out: bool) -> Iterator[tuple[Any, int]]:
        """One epoch, as each batch and its number of tokens."""

    @abc.abstractmethod
    def losses(self, batch: Any) -> dict[str, torch.Tensor]:
        """The terms that are added up and minimised, by name."""

    @abc.abstractmethod
    def measure(self, progress: Progress) -> dict[str, float]:
        """Scores on the held-out text, beside what word frequencies alone would give."""

    @abc.abstractmethod
    def encoder(self) -> ContextualEncoder: ...

    @abc.abstractmethod
    def saved(self) -> Network: ...

    def step(self, batch: Any) -> dict[str, float]:
        with mixed_precision():
            losses = self.losses(batch)
        self.network.zero_grad()
        torch.stack(list(losses.values())).sum().backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, foreach=True)
        for optimiser in self.optimisers:
            optimiser.step()
        return {name: loss.item() for name, loss in losses.items()}


def hold_out(sizes: Ints) -> Bools:
    """Runs of neighbouring examples for testing, so that few share an article with the training text."""
    total = int(sizes.sum())
    wanted = min(_HELD_OUT_TOKENS, _HELD_OUT_SHARE * total)
    _, runs = np.unique((np.cumsum(sizes) - sizes) // max(1, min(2000, wanted // 4)), return_inverse=True)
    if runs[-1] < 1:
        raise UserError(
            "This is too little text to hold any back for testing. Give at least a few sentences."
        )
    count = runs[-1] + 1
    return np.isin(runs, np.random.default_rng(0).permutation(count)[: max(1, round(count * wanted / total))])


def adamw(parameters: list[torch.nn.Parameter], rate: float) -> torch.optim.Optimizer:
    """Biases and normalisation are not decayed."""
    groups = [
        {
            "params": [each for each in parameters if (each.ndim > 1) == decayed],
            "weight_decay": 0.01 * decayed,
        }
        for decayed in (True, False)
    ]
    return torch.optim.AdamW(groups, rate, betas=(0.9, 0.98), fused=True)


def _endless(task: Task, seed: int) -> Iterator[tuple[Any, int]]:
    random = np.random.default_rng(seed)
    return itertools.chain.from_iterable(task.batches(random, held_out=False) for _ in itertools.count())


def words_a_second(task: Task, settings: Any, progress: Progress) -> tuple[float, str]:
    """Times real steps for about a second, after a few that warm up."""
    torch.set_num_threads(settings.threads)
    speeds, began = [], progress.clock()
    for batch, tokens in _endless(task, 0):
        before = progress.clock()
        task.step(batch)
        speeds.append(tokens / task.tokens_a_word / (progress.clock() - before))
        progress.check()
        if len(speeds) >= 3 and progress.clock() - began > 1.5:
            break
    return float(np.median(speeds[len(speeds) // 3 :])), "processor" if device().type == "cpu" else "GPU"


def train_task(task: Task, corpus: Corpus, settings: Any, progress: Progress) -> Model:
    torch.set_num_threads(settings.threads)
    try:
        record = _optimise(task, corpus, settings, progress)
    except torch.OutOfMemoryError:
        raise UserError(
            "The GPU has too little memory for this size of model. Choose a smaller one."
        ) from None
    task.network.eval()
    progress.stage("Testing on held-out text")
    with torch.inference_mode():
        measures = task.measure(progress) | record.measures
    vectors = static_vectors(task.encoder(), corpus, settings.vectors, settings.min_count, progress)
    return Model(vectors, dataclasses.replace(record, measures=measures), network=task.saved())


def _optimise(task: Task, corpus: Corpus, settings: Any, progress: Progress) -> Record:
    progress.stage("Training", can_stop=True)
    curve: list[tuple[float, float]] = []
    parts: dict[str, list[tuple[float, float]]] = defaultdict(list)
    progress.curve, progress.curve_parts = curve, parts
    by_epoch, recent = defaultdict(list), []
    began, next_snapshot, seen, done, first_loss = progress.clock(), 0.0, 0, 0.0, 0.0
    task.network.train()
    for step, (batch, tokens) in enumerate(_endless(task, settings.seed), 1):
        warmth = min(1, max(step / _WARM_UP_STEPS, done / _WARM_UP_SHARE))
        for group in (group for optimiser in task.optimisers for group in optimiser.param_groups):
            group["lr"] = settings.learning_rate * warmth * (1 - done)
        recent.append(task.step(batch))
        loss = sum(recent[-1].values())
        first_loss = first_loss or loss
        if not loss < 3 * first_loss + 10:
            raise Diverged(None)
        by_epoch[min(seen // task.tokens_an_epoch, settings.epochs - 1)].append(loss)
        seen, seconds = seen + tokens, progress.clock() - began
        epochs = seen / task.tokens_an_epoch
        done = max(epochs / settings.epochs, seconds / 60 / (settings.minutes or math.inf))
        if done * _CURVE_POINTS >= len(curve) or done >= 1 or progress.stopping:
            for name in recent[0]:
                parts[name].append((epochs, float(np.mean([each[name] for each in recent]))))
            curve.append((epochs, sum(points[-1][1] for points in parts.values())))
            recent = []
        if progress.wants_snapshots and seconds >= next_snapshot:
            words, next_snapshot = corpus.words[:_SNAPSHOT_WORDS], seconds + _SNAPSHOT_SECONDS
            matrix = task.encoder().input_vectors(words)
            progress.snapshot = WordVectors(words, matrix - matrix.mean(axis=0))
        progress.report(done)
        if done >= 1 or progress.stopping:
            break
    return Record(
        loss=tuple(float(np.mean(losses)) for losses in by_epoch.values()),
        curve=tuple(curve),
        curve_parts={name: tuple(points) for name, points in parts.items()},
        epochs_done=min(epochs, settings.epochs),
        stopped_early=done < 1,
        measures={"tokens a second": seen / seconds},
    )
