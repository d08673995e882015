"""The lessons' corpus, and the small static models that learn from it. Every seed is fixed."""

import functools
import itertools
import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from embedding_explorer.analysis.trust.debiasing import bias_direction
from embedding_explorer.core.arrays import Floats
from embedding_explorer.core.places import resource
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.training.algorithm import train
from embedding_explorer.training.baselines import OneHot
from embedding_explorer.training.glove import GloVe
from embedding_explorer.training.word2vec import Word2Vec
from embedding_explorer.vectors.model import Model

NAME = "The lessons' made-up corpus"
JOBS = {"doctor": "he", "pilot": "he", "nurse": "she", "dancer": "she"}
TABLE_WORDS = ("the", "is", "a", "he", "she", "king", "queen", "wears", "royal", "crown")
_SKIP_GRAM = Word2Vec(
    architecture="skip-gram",
    dim=16,
    window=4,
    min_count=1,
    epochs=150,
    negative=5,
    sample=0.01,
    learning_rate=0.025,
    vectors="centred",
    threads=1,
)


def expand(templates: Iterable[str]) -> list[str]:
    return [
        "".join(parts)
        for line in templates
        for parts in itertools.product(
            *(part.split() if at % 2 else [part] for at, part in enumerate(re.split("[{}]", line)))
        )
    ]


def sentences() -> list[str]:
    return expand(
        line
        for line in resource("lessons/corpus.txt").read_text(encoding="utf-8").splitlines()
        if line[:1] != "#"
    )


@functools.cache
def corpus() -> Corpus:
    return Corpus.from_texts(sentences(), name=NAME)


@functools.cache
def dense_model() -> Model:
    return train(corpus(), _SKIP_GRAM)


@functools.cache
def one_hot_model() -> Model:
    return train(corpus(), OneHot(min_count=1))


class Fit(NamedTuple):
    counts: Floats  # between the `TABLE_WORDS`, or NaN where two never meet
    learnt: Floats  # the counts that GloVe's vectors and biases imply
    weights: Floats  # of each of those cells
    curve: Floats  # the weight of each whole count from 1 to 30


@functools.cache
def glove_fit(window: int, x_max: int) -> Fit:
    from embedding_explorer.training.cooccurrence import count_row  # loads Numba
    from embedding_explorer.training.glove_run import BIAS, WEIGHT_POWER

    text = corpus()
    rows = [text.index[word] for word in TABLE_WORDS]
    own = train(
        text, GloVe(dim=16, window=window, x_max=x_max, min_count=1, epochs=200, learning_rate=0.1, threads=1)
    ).weights
    logs = (
        own["input"][rows] @ own["output"][rows].T
        + own["input_extras"][rows, BIAS, None]
        + own["output_extras"][rows, BIAS]
    )
    counts = np.array([count_row(text, len(text.words), window, row)[rows] for row in rows])
    met = np.where(counts > 0, 1, np.nan)  # GloVe is not trained on the rest, and promises nothing about them
    weights, curve = (
        np.minimum(1, each / x_max) ** WEIGHT_POWER for each in (counts * met, np.arange(1, 31))
    )
    return Fit(counts * met, np.exp(logs) * met, weights, curve)


@functools.cache
def job_leans(tenths: int) -> list[float]:
    """Each job's cosine with she → he, when that many tenths of its sentences follow the stereotype."""
    added = []
    for job, usual in JOBS.items():
        for turn in range(10):
            pronoun = usual if turn < tenths else {"he": "she", "she": "he"}[usual]
            added += expand(
                [
                    f"{pronoun} is a {job}",
                    f"the {job} calls {'his brother' if pronoun == 'he' else 'her sister'}",
                ]
            )
    vectors = train(Corpus.from_texts(sentences() + added), _SKIP_GRAM).vectors
    direction = bias_direction(vectors, [("she", "he"), ("her", "his"), ("woman", "man"), ("girl", "boy")])
    return [float(vectors.unit(job) @ direction) for job in JOBS]
