"""The one rule that chooses unset settings from a corpus. docs/methods.md says how it was found.

Small corpora need few dimensions, many epochs and little subsampling. Large ones need the opposite.
Each row below gives a setting at these corpus sizes, and values between them are interpolated.
"""

import math
from typing import Any

import numpy as np

from embedding_explorer.core.arrays import Floats, Ints
from embedding_explorer.core.threads import cores
from embedding_explorer.text.corpus import Corpus

# fmt: off
_TOKENS =                 (100,    3e3,    3e4,    2e5,    2e6,    6e6,    17e6,   1e8,    1e9)
_DIM =                    (16,     16,     32,     48,     80,     112,    128,    192,    304)
_MIN_COUNT =              (1,      1,      3,      4,      5,      5,      8,      15,     40)
_WORD2VEC = {
    "window":             (3,      3,      5,      5,      5,      7,      6,      5,      5),
    "epochs":             (600,    200,    80,     50,     12,     12,     9,      6,      3),
    "negative":           (5,      5,      10,     10,     8,      7,      7,      5,      5),
    "sample":             (0.1,    0.01,   0.003,  0.002,  3e-4,   2e-4,   7e-5,   5e-5,   2e-5),
    "learning_rate":      (0.025,  0.025,  0.05,   0.05,   0.06,   0.06,   0.045,  0.03,   0.025),
}
_GLOVE = {
    "window":             (3,      5,      15,     15,     15,     15,     10,     10,     10),
    "epochs":             (500,    200,    60,     40,     25,     20,     20,     15,     15),
    "x_max":              (2.0,    3,      3,      5,      5,      8,      10,     30,     100),
    "learning_rate":      (0.05,   0.05,   0.05,   0.05,   0.1,    0.13,   0.15,   0.12,   0.1),
}
_COUNTS = {
    "window":             (3,      3,      8,      8,      5,      8,      10,     10,     10),
}
# fmt: on
_LEAST_SHARE_KEPT = 0.3  # by subsampling, which would otherwise erase a corpus of few distinct words
_CBOW_FROM_TOKENS = 10e6
_SOFTMAX_SECONDS = 40
_ONE_THREAD_SECONDS = 5


def _at_size(corpus: Corpus, row: tuple[float, ...]) -> float:
    value = math.exp(np.interp(math.log(len(corpus.tokens)), np.log(_TOKENS), np.log(row)))
    return round(value) if isinstance(row[0], int) else float(f"{value:.2g}")


def _dim(corpus: Corpus) -> int:
    return 16 * round(_at_size(corpus, _DIM) / 16)  # the kernels work 16 numbers at a time


def _from_table(corpus: Corpus, table: dict[str, Any]) -> dict[str, Any]:
    return {"dim": _dim(corpus), **{name: _at_size(corpus, row) for name, row in table.items()}}


def min_count(corpus: Corpus) -> int:
    """Never so high that it leaves fewer than a hundred words."""
    hundredth = corpus.counts[:100][-1] if len(corpus.counts) else 1
    return int(min(_at_size(corpus, _MIN_COUNT), hundredth)) if len(corpus.tokens) else 1


def architecture(corpus: Corpus, settings: Any) -> str:
    """With plenty of text, CBOW learns more in the same time."""
    plain = settings.loss == "negative" and not settings.subwords
    return "cbow" if plain and len(corpus.tokens) >= _CBOW_FROM_TOKENS else "skip-gram"


def word2vec(corpus: Corpus, settings: Any) -> dict[str, Any]:
    values = _from_table(corpus, _WORD2VEC)
    counts = corpus.counts[: settings.vocabulary_size(corpus)]
    while tokens_kept(counts, values["sample"]) < _LEAST_SHARE_KEPT * counts.sum():
        values["sample"] *= 2
    if settings.loss != "negative":
        values["learning_rate"] = 0.025
    if settings.architecture == "cbow":  # its steps are cheaper, and it gains from more context
        values |= {
            "window": round(1.6 * values["window"]),
            "epochs": round(1.4 * values["epochs"]),
            "learning_rate": 0.05,
        }
    # Steps that share rows add up, so a wide window takes a lower rate.
    widening = (settings.window or values["window"]) / values["window"]
    values["learning_rate"] = float(f"{values['learning_rate'] / max(1, widening / 2):.2g}")
    summed = settings.can_sum and len(corpus.tokens) >= 4e6
    values["vectors"] = "input" if settings.loss == "softmax" else "sum" if summed else "centred"
    if settings.loss == "softmax":
        an_epoch = settings.filled(**values).seconds_an_epoch(corpus)
        values["epochs"] = int(np.clip(_SOFTMAX_SECONDS / an_epoch, 1, values["epochs"]))
    return values


def glove(corpus: Corpus) -> dict[str, Any]:
    return _from_table(corpus, _GLOVE)


def counts(corpus: Corpus, size: int) -> dict[str, Any]:
    # With as many dimensions as words, the SVD would smooth nothing.
    return _from_table(corpus, _COUNTS) | {"dim": min(_dim(corpus), max(2, size // 4))}


def threads(seconds_on_one: float) -> int:
    """Short runs use one thread, so that they repeat exactly."""
    return 1 if seconds_on_one < _ONE_THREAD_SECONDS else min(cores(), 32)


def keep_probabilities(counts: Ints, sample: float) -> Floats:
    """The chance that subsampling keeps an occurrence of each word."""
    if not sample:
        return np.ones(len(counts))
    ratio = sample * counts.sum() / counts
    return np.minimum(1, np.sqrt(ratio) + ratio)


def tokens_kept(counts: Ints, sample: float) -> float:
    # Not a dot product: the window asks for this, and BLAS would make it wait for a worker's call to end.
    return float((counts * keep_probabilities(counts, sample)).sum())


def cooccurrence_cells(corpus: Corpus, size: int, window: int) -> float:
    """Roughly how many distinct pairs of words meet."""
    return min(size * size, 2 * window * len(corpus.tokens) * min(1, (1e4 / len(corpus.tokens)) ** 0.23))
