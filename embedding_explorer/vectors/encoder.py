"""The one way in which static and contextual models turn text into vectors."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from embedding_explorer.core.arrays import Floats, blocks, unit_rows
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.text.locating import Sentence
from embedding_explorer.text.options import TextOptions
from embedding_explorer.vectors.word_vectors import OneHotVectors, WordVectors

BLANK = "___"
_SIF_SMOOTHING = 1e-3


def around_blank(text: str) -> list[str]:
    """The text on each side of its blank, or the whole text if it has none."""
    if text.count(BLANK) > 1:
        raise UserError(f"Leave one blank ({BLANK}) at a time.")
    return text.split(BLANK)


class Encoder(Protocol):
    @property
    def dim(self) -> int: ...

    @property
    def layer_count(self) -> int:
        """Counting layer 0, the input, which knows nothing of context."""

    def encode_words(
        self, sentences: Sequence[Sentence], layers: Sequence[int], progress: Progress
    ) -> Floats:
        """Shape (layers, spans, dim): a vector for each span of each sentence, in order."""

    def encode_texts(self, texts: Sequence[str], progress: Progress) -> Floats:
        """A unit vector for each text, or zeros if it has nothing that the model knows."""


class Inside(NamedTuple):
    pieces: tuple[str, ...]
    attention: Floats | None  # (layer, head, from, to)


@runtime_checkable
class ContextualEncoder(Encoder, Protocol):
    def input_vectors(self, words: Sequence[str]) -> Floats:
        """What the model makes of each word before it sees any context."""

    def look_inside(self, text: str) -> Inside: ...

    def predict(self, text: str, k: int) -> dict[str, list[tuple[str, float]]]:
        """The likeliest words for `BLANK`, with probabilities, under a title for each way of guessing."""


class StaticEncoder:
    """A word has one vector. A text is the sum of its words, with common words weighted down as in SIF."""

    layer_count = 1

    def __init__(self, vectors: WordVectors) -> None:
        if isinstance(vectors, OneHotVectors):
            raise UserError("One-hot vectors hold no meaning to encode text with. Choose another model.")
        self.vectors, self.dim = vectors, vectors.dim
        # A vector file has no counts, but is sorted by frequency, so Zipf's law stands in.
        counts = 1 / np.arange(2, len(vectors) + 2) if vectors.counts is None else vectors.counts
        self._weights = _SIF_SMOOTHING / (_SIF_SMOOTHING + counts / max(counts.sum(), 1e-9))

    def _vectors_of(self, words: Sequence[str]) -> Floats:
        vectors, result = self.vectors, np.zeros((len(words), self.dim), np.float32)
        for at, word in enumerate(words):
            if vectors.has_direction(word):
                result[at] = vectors[word]
        return result

    def encode_words(
        self, sentences: Sequence[Sentence], layers: Sequence[int], progress: Progress
    ) -> Floats:
        words = [text[start:end] for text, spans in sentences for start, end in spans]
        return np.repeat(self._vectors_of(words)[None], len(layers), axis=0)

    def encode_texts(self, texts: Sequence[str], progress: Progress) -> Floats:
        from scipy.sparse import csr_array

        options = (self.vectors.options or TextOptions()).for_new_text()
        result = np.zeros((len(texts), self.dim), np.float32)
        for block in blocks(len(texts), 20_000):
            corpus = Corpus.from_texts(texts[block], options)
            rows = [self.vectors.find(word) for word in corpus.words]
            weights = np.array([1 if row is None else self._weights[row] for row in rows], np.float32)
            owners = np.repeat(corpus.passage_documents, np.diff(corpus.passage_starts))
            bags = csr_array(
                (weights[corpus.tokens], (owners, corpus.tokens)), (len(result[block]), len(rows))
            )
            result[block] = unit_rows(bags @ self._vectors_of(corpus.words))
            progress.report(block.stop / len(texts))
        return result
