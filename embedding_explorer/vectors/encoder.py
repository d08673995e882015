"""The one way in which static and contextual models turn text into vectors."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from embedding_explorer.core import limits
from embedding_explorer.core.arrays import (
    Floats,
    Ints,
    blocks,
    copies_of,
    offsets,
    run_sums,
    unit_rows,
    weighted_blocks,
)
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.settings import require_one_of
from embedding_explorer.core.threads import in_parallel
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.text.locating import Sentence
from embedding_explorer.text.options import TextOptions
from embedding_explorer.vectors.word_vectors import OneHotVectors, WordVectors

BLANK = "___"
WEIGHTINGS = {"sif": "SIF weights", "mean": "Plain mean"}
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
    def text_dim(self) -> int: ...

    @property
    def has_common_direction(self) -> bool:
        """Whether all its texts' vectors lean one way, which should be removed before they are compared."""

    @property
    def layer_count(self) -> int:
        """Counting layer 0, the input, which knows nothing of context."""

    def encode_words(
        self, sentences: Sequence[Sentence], layers: Sequence[int], progress: Progress
    ) -> Floats:
        """Shape (layers, spans, dim): a vector for each span of each sentence, in order."""

    def encode_texts(self, texts: Sequence[str], progress: Progress) -> Floats:
        """A unit vector for each text, or zeros if it has nothing that the model knows."""


def word_states(
    encoder: Encoder,
    sentences: Sequence[Sentence],
    layers: Sequence[int],
    progress: Progress,
    *,
    pooled: bool = False,
) -> Floats:
    """`encode_words` for many sentences, in half the memory. `pooled` gives each sentence its words' mean."""
    lengths = np.array([len(sentence.spans) for sentence in sentences], np.int64)
    starts = np.arange(len(lengths) + 1) if pooled else offsets(lengths)
    shape = len(layers), int(starts[-1]), encoder.dim
    limits.require_memory(
        2 * math.prod(shape), "Holding every word's vectors", "Use less text, or the linear head."
    )
    result = np.zeros(shape, np.float16)
    for block in weighted_blocks(lengths + 1, 8000):
        part = progress.within(block.start / len(lengths), block.stop / len(lengths))
        states = encoder.encode_words(sentences[block], layers, part)
        if pooled:
            states = np.stack([run_sums(layer, lengths[block]) for layer in states]) / np.maximum(
                lengths[block, None], 1
            )
        result[:, starts[block.start] : starts[block.stop]] = np.clip(states, -6e4, 6e4)
        progress.report(block.stop / len(lengths))
    return result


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
    """A word has one vector. A text is the sum of its words, by default with common words weighted down."""

    layer_count = 1

    def __init__(self, vectors: WordVectors, weighting: str = "sif") -> None:
        require_one_of("The weighting", weighting, WEIGHTINGS)
        if isinstance(vectors, OneHotVectors):
            raise UserError("One-hot vectors hold no meaning to encode text with. Choose another model.")
        self.vectors, self.dim, self.text_dim = vectors, vectors.dim, vectors.dim
        self.options = (vectors.options or TextOptions()).for_new_text()
        self.has_common_direction = self._weighted = weighting == "sif"
        counts = vectors.frequencies
        self._weights = _SIF_SMOOTHING / (_SIF_SMOOTHING + counts / max(counts.sum(), 1e-9))

    def _look_up(self, words: Sequence[str]) -> tuple[Floats, Ints]:
        """Each word's vector, or zeros, and its row, or −1."""
        vectors, index = self.vectors, self.vectors.index
        found = (index[word] if word in index else vectors.find(word) for word in words)
        rows = np.array([-1 if row is None else row for row in found], np.int64)
        result, known = np.zeros((len(rows), self.dim), np.float32), (rows >= 0) & vectors.usable[rows]
        result[known] = vectors.matrix[rows[known]]
        for at in np.flatnonzero(rows < 0).tolist() if vectors.subwords else ():
            if vectors.has_direction(words[at]):
                result[at] = vectors[words[at]]
        return result, rows

    def encode_words(
        self, sentences: Sequence[Sentence], layers: Sequence[int], progress: Progress
    ) -> Floats:
        words = [text[start:end] for text, spans in sentences for start, end in spans]
        distinct = self._look_up(list(dict.fromkeys(words)))[0]
        return np.repeat(distinct[None, copies_of(words)], len(layers), axis=0)

    def encode_texts(self, texts: Sequence[str], progress: Progress) -> Floats:
        return self.encode_documents(Corpus.from_texts(texts, self.options), progress)

    def encode_documents(self, corpus: Corpus, progress: Progress) -> Floats:
        """For text that is already tokenised with `options`."""
        from scipy.sparse import csr_array

        table, rows = self._look_up(corpus.words)
        if self._weighted:
            table[rows >= 0] *= self._weights[rows[rows >= 0], None].astype(np.float32)

        def encode(block: slice) -> None:
            starts = corpus.document_starts[block.start : block.stop + 1]
            tokens = corpus.tokens[starts[0] : starts[-1]]
            cells = np.ones(len(tokens), np.float32), tokens, (starts - starts[0]).astype(np.int32)
            result[block] = unit_rows(csr_array(cells, (len(starts) - 1, len(rows))) @ table)
            progress.report(block.stop / len(result))

        result = np.zeros((len(corpus.source), self.dim), np.float32)
        list(in_parallel(encode, blocks(len(result), 10_000)))
        return result
