"""Running epochs on threads, in short chunks, with a loss curve and a watch for divergence.

Threads update shared weights without locks. Chunks last milliseconds, so pausing and cancelling are prompt.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from embedding_explorer.core.arrays import Floats, Ints, offsets, weighted_blocks
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.threads import in_parallel
from embedding_explorer.text.options import TextOptions
from embedding_explorer.training.algorithm import Diverged
from embedding_explorer.vectors.model import Model, Record
from embedding_explorer.vectors.word_vectors import WordVectors

CHUNK_SECONDS = 0.015
SNAPSHOT_WORDS = 100_000
_SNAPSHOT_SECONDS = (0.25, 2.5)  # apart, at first and at most
_CURVE_POINTS = 200
_TERMS_TO_JUDGE = 200


class Chunk(NamedTuple):
    spans: Ints  # rows of (start, stop, owner)
    epoch: int
    done: float  # the share of the run before this chunk
    share: float
    seed: int  # the same throughout an epoch


@dataclass(frozen=True)
class Learner:
    """What an algorithm gives the schedule."""

    learn: Callable[[Chunk], tuple[float, float]]  # returns the summed loss, and how many terms it has
    matrix: Callable[[int], Floats]  # a copy of the current vectors of the first so many words
    vectors: Callable[[Floats], WordVectors]
    words: tuple[str, ...]
    options: TextOptions
    loss_ceiling: float  # a loss above this has diverged


def run_epochs(
    learner: Learner,
    spans: Ints,
    *,
    epochs: int,
    chunk_size: int,
    threads: int,
    random: np.random.Generator,
    progress: Progress,
) -> tuple[Floats, Record]:
    """Visit the spans in a new order each epoch. Returns the words' vectors and the losses."""
    size = int((spans[:, 1] - spans[:, 0]).sum())
    chunk_size = max(1, min(chunk_size, size * epochs // (2 * _CURVE_POINTS)))

    def chunks() -> Iterator[Chunk]:
        for epoch in range(epochs):
            shuffled, seed = spans.take(random.permutation(len(spans)), axis=0), int(random.integers(2**62))
            sizes = shuffled[:, 1] - shuffled[:, 0]
            before = offsets(sizes) / size
            for block in weighted_blocks(sizes, chunk_size):
                share = (before[block.stop] - before[block.start]) / epochs
                yield Chunk(shuffled[block], epoch, (epoch + before[block.start]) / epochs, share, seed)
                if progress.stopping:
                    return

    watch = _Watch(learner, epochs, progress)
    progress.stage("Training", can_stop=True)
    for chunk, (loss, terms) in in_parallel(lambda chunk: (chunk, learner.learn(chunk)), chunks(), threads):
        watch.add(chunk, loss, terms)
    progress.fraction = watch.done
    return watch.sound_matrix(), watch.record()


class _Watch:
    def __init__(self, learner: Learner, epochs: int, progress: Progress) -> None:
        self.learner, self.epochs, self.progress = learner, epochs, progress
        self.by_epoch = np.zeros((epochs, 2))
        self.since_point, self.since_check = np.zeros((2, 2))
        self.curve: list[tuple[float, float]] = []
        self.done = 0.0
        self.fallback: tuple[Floats, Record] | None = None
        self.began, self.next_snapshot, self.next_fallback = progress.clock(), 0.0, 0.0
        progress.curve = self.curve

    def add(self, chunk: Chunk, loss: float, terms: float) -> None:
        self.by_epoch[chunk.epoch] += loss, terms
        self.since_point += loss, terms
        self.done = float(chunk.done + chunk.share)
        self.since_check += loss, terms
        # One surprising word is not divergence, so the loss is judged over many.
        if not math.isfinite(loss) or self.since_check[1] >= _TERMS_TO_JUDGE:
            if not self.since_check[0] <= self.learner.loss_ceiling * self.since_check[1]:
                raise self.diverged()
            self.since_check[:] = 0
        if self.done * _CURVE_POINTS >= len(self.curve) + 1 - 1e-6 and self.since_point[1]:
            self.curve.append((self.done * self.epochs, float(self.since_point[0] / self.since_point[1])))
            self.since_point[:] = 0
            self.keep_fallback()
        self.show_snapshot()
        self.progress.report(self.done)

    def keep_fallback(self) -> None:
        """Copy the vectors now and then while the loss is falling, for under 1% of the time."""
        began = self.progress.clock()
        if len(self.curve) >= 5 and self.curve[-1][1] < self.curve[0][1] and began >= self.next_fallback:
            self.fallback = self.sound_matrix(), self.record()
            self.next_fallback = began + max(0.5, 150 * (self.progress.clock() - began))

    def show_snapshot(self) -> None:
        began = self.progress.clock()
        if self.progress.wants_snapshots and began >= self.next_snapshot:
            words = self.learner.words[:SNAPSHOT_WORDS]
            if np.isfinite(matrix := self.learner.matrix(len(words))).all():
                snapshot = WordVectors(words, matrix, options=self.learner.options)
                snapshot.prepare()
                self.progress.snapshot = snapshot
            # Drawing each one takes time from training, and late ones hardly differ.
            pause = np.clip((began - self.began) / 4, *_SNAPSHOT_SECONDS)
            self.next_snapshot = began + max(pause, 30 * (self.progress.clock() - began))

    def sound_matrix(self) -> Floats:
        with np.errstate(all="ignore"):
            matrix = self.learner.matrix(len(self.learner.words))
            if not max(matrix.max(), -matrix.min()) < 1e6:
                raise self.diverged()
        return matrix

    def record(self) -> Record:
        begun = self.by_epoch[: math.ceil(self.done * self.epochs - 1e-9)]
        losses = tuple(float(loss / terms) if terms else 0.0 for loss, terms in begun)
        epochs_done = round(self.done * self.epochs, 6)
        return Record(
            loss=losses,
            curve=tuple(self.curve),
            epochs_done=epochs_done,
            stopped_early=epochs_done < self.epochs,
        )

    def diverged(self) -> Diverged:
        return Diverged(self.fallback and Model(self.learner.vectors(self.fallback[0]), self.fallback[1]))
