"""Character n-grams, hashed as fastText hashes them, and vectors composed from them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from embedding_explorer.core.arrays import Floats, Ints, offsets
from embedding_explorer.core.jit import kernel


@dataclass(frozen=True, eq=False)
class Subwords:
    shortest: int
    longest: int
    bucket_count: int
    buckets: Ints  # sorted: the buckets that have a row. Training gives none to n-grams that never occur
    matrix: Floats
    centre: Floats  # what was subtracted from the words' vectors

    def compose(self, word: str) -> Floats | None:
        """The mean of the word's n-gram rows, or None if it shares no n-gram with the vocabulary."""
        _, wanted = ngram_buckets(
            [word.encode(errors="replace")], self.shortest, self.longest, self.bucket_count
        )
        if not len(self.buckets):
            return None
        rows = np.minimum(np.searchsorted(self.buckets, wanted), len(self.buckets) - 1)
        rows = rows[self.buckets[rows] == wanted]
        return self.matrix[rows].mean(axis=0) - self.centre if len(rows) else None


def ngram_buckets(
    words: Sequence[bytes], shortest: int, longest: int, bucket_count: int
) -> tuple[Ints, Ints]:
    """Where each word's n-grams start, and the bucket of each n-gram."""
    text = np.frombuffer(b"".join(b"<%s>" % word for word in words), np.int8)
    word_starts = offsets(np.array([len(word) + 2 for word in words], np.int64))
    starts = np.zeros(len(words) + 1, np.int64)
    buckets = np.empty(len(text) * max(0, longest - shortest + 1), np.int32)
    _hash_ngrams(text, word_starts, shortest, longest, bucket_count, starts, buckets)
    return starts, buckets[: starts[-1]]


def mean_with_ngrams(own: Floats, ngrams: Floats, starts: Ints, rows: Ints) -> Floats:
    """Each word's vector: the mean of its own row and its n-grams' rows."""
    result = np.array(own, np.float32)
    _add_ngrams(result, ngrams, starts, rows)
    return result


@kernel
def _add_ngrams(result: Floats, ngrams: Floats, starts: Ints, rows: Ints) -> None:
    for word in range(len(result)):
        for entry in range(starts[word], starts[word + 1]):
            for column in range(result.shape[1]):
                result[word, column] += ngrams[rows[entry], column]
        for column in range(result.shape[1]):
            result[word, column] /= 1 + starts[word + 1] - starts[word]


@kernel
def _hash_ngrams(
    text: Ints, word_starts: Ints, shortest: int, longest: int, bucket_count: int, starts: Ints, buckets: Ints
) -> None:
    """32-bit FNV-1a. The bytes are signed, because fastText sign-extends them."""
    filled = 0
    for word in range(len(word_starts) - 1):
        begin, end = word_starts[word], word_starts[word + 1]
        for first in range(begin, end):
            if text[first] & 0xC0 == 0x80:  # inside a character
                continue
            code, characters = 2166136261, 0
            for at in range(first, end):
                code = ((code ^ text[at]) * 16777619) & 0xFFFFFFFF
                if at + 1 < end and text[at + 1] & 0xC0 == 0x80:
                    continue
                characters += 1
                if characters > longest:
                    break
                lone_bracket = characters == 1 and (first == begin or at + 1 == end)
                if characters >= shortest and not lone_bracket:
                    buckets[filled] = code % bucket_count
                    filled += 1
        starts[word + 1] = filled
