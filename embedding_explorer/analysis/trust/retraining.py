"""Many small training runs at once. Each is one seeded thread, so they repeat exactly wherever they run."""

import contextlib
import dataclasses
import functools
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, wait
from typing import NamedTuple

import numpy as np

from embedding_explorer.catalogue import settings_of
from embedding_explorer.core import limits
from embedding_explorer.core.arrays import Floats, Ints, unit_rows
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.threads import cores
from embedding_explorer.text.resampling import Pool
from embedding_explorer.training.algorithm import Algorithm, train
from embedding_explorer.training.baselines import Counts
from embedding_explorer.training.glove import GloVe
from embedding_explorer.training.word2vec import Word2Vec
from embedding_explorer.vectors.model import Model
from embedding_explorer.vectors.word_vectors import WordVectors

QUICK = (Word2Vec, GloVe, Counts)


class Plan(NamedTuple):
    units: Ints
    settings: Algorithm
    seed: int


class Run(NamedTuple):
    matrix: Floats  # a unit row for each word that was asked for, or zeros where it was too rare
    counts: Ints

    @classmethod
    def of(cls, vectors: WordVectors, words: Sequence[str]) -> "Run":
        rows = np.array([vectors.index.get(word, -1) for word in words])
        counts = np.ones(len(rows), np.int64) if vectors.counts is None else vectors.counts[rows]
        return cls(unit_rows(vectors.matrix[rows]) * (rows >= 0)[:, None], counts * (rows >= 0))

    def first(self, count: int) -> "Run":
        return Run(self.matrix[:count], self.counts[:count])


def repeatable_settings(model: Model) -> Algorithm | None:
    """The settings with which a model can be trained many times over, if it can."""
    settings, record = settings_of(model), model.record
    if not isinstance(settings, QUICK) or record.debiasing:
        return None
    if isinstance(settings, Counts):
        return settings
    return dataclasses.replace(settings, epochs=max(1, round(record.epochs_done)))


def require_quick(settings: Algorithm | None) -> Algorithm:
    if not isinstance(settings, QUICK):
        raise UserError(
            "This needs many training runs, so it is for word2vec, "
            "GloVe and count models that were trained here."
        )
    return settings


def _run(pool: Pool, words: Sequence[str], progress: Progress | None, plan: Plan) -> Run:
    settings = plan.settings
    own = {"threads": 1} | ({"seed": plan.seed} if hasattr(settings, "seed") else {})
    vectors = train(pool.corpus_of(plan.units), dataclasses.replace(settings, **own), progress).vectors
    return Run.of(vectors, words)


def run_all(
    pool: Pool, plans: Sequence[Plan], words: Sequence[str], executor: Executor | None, progress: Progress
) -> Iterator[Run]:
    """In the order of `plans`. Without an executor, on as many threads as there are cores and memory for."""
    dim = max(getattr(plan.settings, "dim", 0) for plan in plans)
    a_run = 20 * int(pool.sizes[plans[0].units].sum()) + 24 * dim * len(words)
    limits.require_memory(
        a_run + 4 * dim * len(words) * len(plans),
        "Keeping all these runs",
        "Use fewer runs, or raise the minimum count.",
    )
    # Progress cannot cross to another process, so there a run counts only when it ends.
    parts = [None if executor else progress.within() for _ in plans]
    with contextlib.ExitStack() as closing:
        threads = max(1, min(cores(), limits.available_memory() // (2 * a_run)))
        executor = executor or closing.enter_context(ThreadPoolExecutor(threads))
        futures = [
            executor.submit(functools.partial(_run, pool, words, part), plan)
            for part, plan in zip(parts, plans, strict=True)
        ]
        closing.callback(lambda: [future.cancel() for future in futures])
        for at in range(len(futures)):
            while not wait([futures[at]], 0.05).done:
                shares = (
                    1 if future.done() else (part and part.can_stop and part.fraction) or 0
                    for future, part in zip(futures[at:], parts[at:], strict=True)
                )
                progress.report((at + sum(shares)) / len(plans))
            yield futures[at].result()
