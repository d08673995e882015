"""One vector a word from a contextual model, so that the map, neighbours and analogies work on it."""

import numpy as np

from embedding_explorer.core.arrays import Floats, Ints, blocks, cut_into_spans
from embedding_explorer.core.progress import Progress
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.text.locating import Sentence
from embedding_explorer.training.algorithm import vocabulary_of
from embedding_explorer.vectors.encoder import ContextualEncoder
from embedding_explorer.vectors.word_vectors import WordVectors

MOST_WORDS = 10_000
_LEAST_USES = 3
_SNIPPET_WORDS = 20


def static_vectors(
    encoder: ContextualEncoder, corpus: Corpus, how: str, min_count: int, progress: Progress
) -> WordVectors:
    """Centred vectors for the corpus's commonest words: "input" ones, or "averaged" over their uses."""
    size = min(MOST_WORDS, corpus.vocabulary_size(min_count))
    matrix = (
        encoder.input_vectors(corpus.words[:size])
        if how == "input"
        else _averaged(encoder, corpus, size, progress)
    )
    described = vocabulary_of(corpus, size)
    if size == MOST_WORDS:  # the words left out are not all too rare, so they get the plain message
        described["rare_words"] = None
    return WordVectors(matrix=matrix - matrix.mean(axis=0), **described)


def _averaged(encoder: ContextualEncoder, corpus: Corpus, size: int, progress: Progress) -> Floats:
    """An early layer, which holds a word's own meaning best, with each dimension standardised."""
    progress.stage("Averaging words over their uses")
    snippets, layer = _snippets(corpus, size), max(1, encoder.layer_count // 3)
    sums, uses = np.zeros((size, encoder.dim), np.float32), np.zeros(size)
    for block in blocks(len(snippets), 128):
        pieces = [corpus.tokens[start:stop] for start, stop, _ in snippets[block]]
        sentences = [Sentence.of_words([corpus.words[token] for token in piece]) for piece in pieces]
        vectors, ids = encoder.encode_words(sentences, [layer], progress.within())[0], np.concatenate(pieces)
        np.add.at(sums, ids[ids < size], vectors[ids < size])
        np.add.at(uses, ids[ids < size], 1)
        progress.report(block.stop / len(snippets))
    means = sums / uses[:, None]
    spread = means.std(axis=0)
    return (means / np.maximum(spread, 0.1 * spread.mean() + 1e-9)).astype(np.float32)


def _snippets(corpus: Corpus, size: int) -> Ints:
    """A few random snippets for each word. Common words are met many more times on the way."""
    spans, random = cut_into_spans(corpus.passage_starts, _SNIPPET_WORDS), np.random.default_rng(0)
    chosen = np.zeros(len(spans), bool)
    for _ in range(_LEAST_USES):
        order = random.permutation(len(spans)).astype(np.int32)
        earliest = np.full(len(corpus.words), len(spans), np.int32)
        np.minimum.at(earliest, corpus.tokens, np.repeat(order, spans[:, 1] - spans[:, 0]))
        chosen |= np.isin(order, earliest[:size])
    return spans[chosen]
