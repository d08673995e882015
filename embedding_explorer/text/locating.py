"""From tokens back to the text: where each word stands, and the sentences in which a word occurs."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from embedding_explorer.core.progress import Progress
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.text.options import TextOptions
from embedding_explorer.text.spelling import split_words

Span = tuple[int, int]
# A stop, then a space and something that is not lower case, unless the stop ends a title or an initial.
_SENTENCE_BREAK = re.compile(
    r"""(?<!\b[A-Z])(?<!\b[MDS][rst])(?<!\bMrs)[.!?।؟]["'”’)]*\s+(?=[^a-zß-ÿа-я])|[。！？]"""
)
_REACH = 200  # characters on either side of a word
_LONGEST_PASSAGE = 20_000  # tokens
_QUOTED_TOKENS = 20


class Sentence(NamedTuple):
    """A text, and the stretches of it whose vectors are wanted."""

    text: str
    spans: tuple[Span, ...]

    @classmethod
    def of_words(cls, words: Sequence[str]) -> "Sentence":
        ends = np.cumsum([len(word) + 1 for word in words]).tolist()
        return cls(
            " ".join(words),
            tuple((end - 1 - len(word), end - 1) for word, end in zip(words, ends, strict=True)),
        )


class Located(NamedTuple):
    word: str  # as the corpus spells it
    start: int
    end: int


class Occurrence(NamedTuple):
    document: int
    sentence: str
    start: int
    end: int


def locate_words(texts: Sequence[str], options: TextOptions) -> list[list[Located]]:
    """Each text's words with their places. A word whose spelling was mended gets the rest of its chunk."""
    chunks = [list(re.finditer(r"\S+", text)) for text in texts]
    distinct = list({chunk[0] for found in chunks for chunk in found})
    split = split_words(pl.Series(distinct, dtype=pl.String), options).to_list()
    places = {chunk: _places(chunk, words) for chunk, words in zip(distinct, split, strict=True)}
    return [
        [
            Located(word, chunk.start() + start, chunk.start() + end)
            for chunk in found
            for word, start, end in places[chunk[0]]
        ]
        for found in chunks
    ]


def _places(chunk: str, words: list[str]) -> list[Located]:
    folded = chunk.lower().replace("’", "'") if len(chunk.lower()) == len(chunk) else chunk
    places, position = [], 0
    for word in words:
        if (start := folded.find(word.lower(), position)) >= 0:
            position = start + len(word)
            places.append(Located(word, start, position))
        else:
            places.append(Located(word, min(position, len(chunk) - 1), len(chunk)))
    return places


def find_occurrences(corpus: Corpus, word: str, most: int, progress: Progress) -> list[Occurrence]:
    """The sentences that hold a word of the corpus: all of them, or a repeatable random `most`."""
    positions = np.flatnonzero(corpus.tokens == corpus.index[word])
    chosen = np.sort(np.random.default_rng(0).permutation(positions)[:most])
    passages = np.searchsorted(corpus.passage_starts, chosen, side="right") - 1
    starts, ends = corpus.passage_starts[passages], corpus.passage_starts[passages + 1]
    earlier = np.searchsorted(positions, chosen) - np.searchsorted(positions, starts)
    totals = np.searchsorted(positions, ends) - np.searchsorted(positions, starts)
    texts = [
        " ".join(corpus.passage_text(passage).split())
        if size <= _LONGEST_PASSAGE and not corpus.options.hides_text
        else ""
        for passage, size in zip(passages.tolist(), ends - starts, strict=True)
    ]
    progress.check()
    occurrences = []
    for at, located in enumerate(locate_words(texts, corpus.options)):
        document, matches = (
            int(corpus.passage_documents[passages[at]]),
            [each for each in located if each.word == word],
        )
        if len(matches) == totals[at]:
            occurrences.append(_in_its_sentence(document, texts[at], *matches[earlier[at]][1:]))
        else:  # the tokens are not simply the text's words, so they are quoted instead
            first, last = (
                max(starts[at], chosen[at] - _QUOTED_TOKENS),
                min(ends[at], chosen[at] + _QUOTED_TOKENS + 1),
            )
            text, spans = Sentence.of_words([corpus.words[token] for token in corpus.tokens[first:last]])
            occurrences.append(Occurrence(document, text, *spans[chosen[at] - first]))
    return occurrences


def _in_its_sentence(document: int, text: str, start: int, end: int) -> Occurrence:
    left, right = max(0, start - _REACH), min(len(text), end + _REACH)
    if left:
        left = text.find(" ", left, start) + 1 or left
    if right < len(text):
        right = max(text.rfind(" ", end, right), 0) or right
    for found in _SENTENCE_BREAK.finditer(text, left, right):
        if found.end() > start:
            right = max(end, found.end())
            break
        left = found.end()
    return Occurrence(document, text[left:right].rstrip(), start - left, end - left)
