"""A word's contexts: those that a model predicts, and those that the corpus has."""

from typing import NamedTuple

import numpy as np

from embedding_explorer.core.arrays import Floats, largest
from embedding_explorer.core.errors import UserError
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.training.defaults import keep_probabilities
from embedding_explorer.vectors.model import Model


class Prediction(NamedTuple):
    word: str
    probability: float
    lift: float  # how many times likelier than beside an average word


class Cooccurrence(NamedTuple):
    word: str
    weight: float  # each meeting counts 1 / distance
    lift: float


def cooccurrence_row(model: Model, corpus: Corpus, word: str, k: int = 100) -> list[Cooccurrence]:
    """The heaviest cells of the word's row, counted as GloVe does, with the model's window and vocabulary."""
    from embedding_explorer.training.cooccurrence import count_row  # loads Numba

    vectors = model.vectors
    if corpus.words[: len(vectors)] != vectors.words:
        raise UserError("This model was not trained on this corpus.")
    row = vectors.index.get(vectors.resolve(word), len(vectors))
    weights = count_row(corpus, len(vectors), model.record.settings.get("window", 5), row)
    counts = corpus.counts[: len(vectors)]
    expected = weights.sum() * counts / counts.sum()
    return [
        Cooccurrence(vectors.words[at], float(weights[at]), float(weights[at] / expected[at]))
        for at in largest(np.where(weights > 0, weights, -np.inf), k)
    ]


def predicted_contexts(model: Model, word: str, k: int = 10, *, distinctive: bool = True) -> list[Prediction]:
    """The likeliest contexts are “the” and “of” for any word, so `distinctive` ranks by p × log(lift)."""
    vectors, settings = model.vectors, model.record.settings
    if "output" not in model.weights or vectors.counts is None:
        raise UserError(
            "Predicting contexts needs output weights, which only your own word2vec and GloVe models have."
        )
    probabilities = context_probabilities(model, word)
    usual = vectors.counts * keep_probabilities(vectors.counts, settings.get("sample", 0))
    lifts = probabilities / (usual / usual.sum())
    merit = probabilities * np.log(np.maximum(lifts, 1e-30)) if distinctive else probabilities.copy()
    if distinctive and (own := vectors.find(word)) is not None:
        merit[own] = -np.inf
    return [
        Prediction(vectors.words[at], float(probabilities[at]), float(lifts[at])) for at in largest(merit, k)
    ]


def context_probabilities(model: Model, word: str) -> Floats:
    from embedding_explorer.training.glove_run import BIAS
    from embedding_explorer.training.word2vec_tables import huffman_paths, noise_distribution

    vectors, loss = model.vectors, model.record.settings.get("loss")
    assert vectors.counts is not None
    if vectors.subwords:
        hidden = vectors[word] + vectors.subwords.centre
    else:
        hidden = model.weights["input"][vectors.index[vectors.resolve(word)]]
    scores = (model.weights["output"] @ hidden).astype(np.float64)
    if loss == "hierarchical":
        starts, steps = huffman_paths(vectors.counts)
        branches = -np.logaddexp(0, np.column_stack([-scores, scores])).ravel()
        scores = np.add.reduceat(branches[steps], starts[:-1])
    elif loss == "negative":  # its scores are log odds against the noise
        scores += np.log(noise_distribution(vectors.counts))
    elif model.record.algorithm == "glove":  # its scores are log counts
        scores += model.weights["output_extras"][:, BIAS]
    weights = np.exp(scores - scores.max())
    return weights / weights.sum()
