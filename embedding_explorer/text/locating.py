"""From tokens back to the text: where each word stands, and the sentences in which a word occurs."""

import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from embedding_explorer.core.arrays import Ints
from embedding_explorer.core.progress import Progress
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.text.options import TextOptions
from embedding_explorer.text.spelling import folded, split_words

Span = tuple[int, int]
# A stop, then a space and something that is not lower case, unless the stop ends a title or an initial.
SENTENCE_BREAK = re.compile(
    r"""(?<!\b[A-Z])(?<!\b[MDS][rst])(?<!\bMrs)[.!?।؟]["'”’)]*\s+(?=[^a-zß-ÿа-я])|[。！？]"""
)
_REACH = 200  # characters on either side of a word
_LONGEST_PASSAGE = 300_000  # tokens
_QUOTED_TOKENS = 30


class Located(NamedTuple):
    word: str  # as the corpus spells it
    start: int
    end: int


class Sentence(NamedTuple):
    """A text, and the stretches of it whose vectors are wanted."""

    text: str
    spans: tuple[Span, ...]

    @classmethod
    def of_located(cls, text: str, words: Sequence[Located]) -> "Sentence":
        return cls(text, tuple((word.start, word.end) for word in words))

    @classmethod
    def of_words(cls, words: Sequence[str]) -> "Sentence":
        ends = itertools.accumulate(len(word) + 1 for word in words)
        return cls(
            " ".join(words),
            tuple((end - 1 - len(word), end - 1) for word, end in zip(words, ends, strict=True)),
        )


class Occurrence(NamedTuple):
    document: int
    sentence: str  # or its whole passage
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
    progress.check()
    placed = place_uses(corpus, (word,), positions, chosen, as_tokens=corpus.options.hides_text)
    return [_in_its_sentence(*each) for each in placed]


def place_uses(
    corpus: Corpus, words: Sequence[str], everywhere: Ints, chosen: Ints, *, as_tokens: bool = False
) -> list[Occurrence]:
    """Where in its passage's text each chosen use of a run of words stands. `everywhere` is all its uses.

    The nth use among a passage's tokens is the nth match in its text, if the two are equally many.
    Otherwise the tokens are not simply the text's words, and are quoted in its place.
    """
    passages = np.searchsorted(corpus.passage_starts, chosen, side="right") - 1
    starts, ends = corpus.passage_starts[passages], corpus.passage_starts[passages + 1]
    earlier = np.searchsorted(everywhere, chosen) - np.searchsorted(everywhere, starts)
    totals = np.searchsorted(everywhere, ends) - np.searchsorted(everywhere, starts)
    readable = (ends - starts <= _LONGEST_PASSAGE) & (not as_tokens)
    found = _matches(
        corpus, words, dict(zip(passages[readable].tolist(), totals[readable].tolist(), strict=True))
    )
    result = []
    for at, (passage, document) in enumerate(
        zip(passages.tolist(), corpus.passage_documents[passages].tolist(), strict=True)
    ):
        if passage in found:
            text, spans = found[passage]
            result.append(Occurrence(document, text, *spans[earlier[at]]))
        else:
            first = max(starts[at], chosen[at] - _QUOTED_TOKENS)
            last = min(ends[at], chosen[at] + len(words) + _QUOTED_TOKENS)
            text, places = Sentence.of_words([corpus.words[token] for token in corpus.tokens[first:last]])
            result.append(
                Occurrence(
                    document,
                    text,
                    places[chosen[at] - first][0],
                    places[chosen[at] - first + len(words) - 1][1],
                )
            )
    return result


def _matches(
    corpus: Corpus, words: Sequence[str], totals: dict[int, int]
) -> dict[int, tuple[str, list[Span]]]:
    """The text and matches of each passage for which some way of looking finds the total expected."""
    texts, found = {passage: " ".join(corpus.passage_text(passage).split()) for passage in totals}, {}
    for look in (_by_pattern, _by_tokenising):
        waiting = [passage for passage in totals if passage not in found]
        for passage, spans in zip(
            waiting, look([texts[at] for at in waiting], words, corpus.options), strict=True
        ):
            if len(spans) == totals[passage]:
                found[passage] = texts[passage], spans
    return found


def _by_pattern(texts: list[str], words: Sequence[str], options: TextOptions) -> list[list[Span]]:
    """Quick, and it sees phrases, replaced words, and words broken at a line's end."""
    forms = [
        "_".join(words),
        *(old for old, new in options.replacements if folded(new) == folded("_".join(words))),
    ]

    def spelt(part: str) -> str:
        return "(?:[-\u00ad\u2010¬] |\u00ad)?".join(
            "['’]" if char == "'" else re.escape(char) for char in part
        )

    choices = (
        r"[\W_]+".join(map(spelt, re.split("[_ ]+", form))) for form in sorted(forms, key=len, reverse=True)
    )
    whole = rf"(?<![^\W_])(?<![^\W_]['’])(?:{'|'.join(choices)})(?!['’]?[^\W_])"
    pattern = re.compile(whole, 0 if options.keep_case else re.IGNORECASE)
    return [[found.span() for found in pattern.finditer(text)] for text in texts]


def _by_tokenising(texts: list[str], words: Sequence[str], options: TextOptions) -> list[list[Span]]:
    parts = list(words) if len(words) > 1 or not options.phrases else words[0].split("_")
    return [
        [
            (first.start, located[at + len(parts) - 1].end)
            for at, first in enumerate(located)
            if first.word == parts[0] and [each.word for each in located[at : at + len(parts)]] == parts
        ]
        for located in (locate_words(texts, options) if texts else ())
    ]


def _in_its_sentence(document: int, text: str, start: int, end: int) -> Occurrence:
    left, right = max(0, start - _REACH), min(len(text), end + _REACH)
    if left:
        left = text.find(" ", left, start) + 1 or left
    if right < len(text):
        right = max(text.rfind(" ", end, right), 0) or right
    for found in SENTENCE_BREAK.finditer(text, left, right):
        if found.end() > start:
            right = max(end, found.end())
            break
        left = found.end()
    return Occurrence(document, text[left:right].rstrip(), start - left, end - left)
