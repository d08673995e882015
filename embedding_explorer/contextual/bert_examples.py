"""BERT's training examples: the text as pieces, pairs of passages, and masking."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from embedding_explorer.core.arrays import Bools, Ints, blocks, offsets, ranges
from embedding_explorer.core.progress import Progress
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.text.options import TextOptions
from embedding_explorer.text.tokens import Tokens, tokenise

MASKED_SHARE = 0.15


class Stream(NamedTuple):
    pieces: Ints
    document_starts: Ints
    sentence_starts: Ints


class Example(NamedTuple):
    """A batch. Every array is (example, position), except `is_random`."""

    ids: Ints  # after masking
    segments: Ints
    present: Bools
    chosen: Bools  # the positions to predict
    originals: Ints
    is_random: Ints  # whether the second half comes from elsewhere


def chunks_of(corpus: Corpus, progress: Progress) -> Tokens:
    """The text between spaces, punctuation and all. If the user hid any of the text, only the tokens."""
    if corpus.options.hides_text or corpus.options.drop_boilerplate or corpus.options.stop_words:
        return Tokens(pl.Series(list(corpus.words)), corpus.tokens, corpus.passage_starts)
    first, last = corpus.passage_lines.T
    lines = corpus.source.lines.gather(ranges(first, last - first + 1))
    return tokenise(
        lines, offsets(last - first + 1), TextOptions(pretokenised=True, keep_case=True), progress
    )


def piece_stream(chunks: Tokens, passage_documents: Ints, tokenizer: Any, progress: Progress) -> Stream:
    """Each distinct chunk is cut into pieces once."""
    encoded: list[list[int]] = []
    for block in blocks(len(chunks.words), 5000):
        texts = [f" {chunk}" for chunk in chunks.words[block]]  # the space matters to RoBERTa
        encoded += tokenizer(texts, add_special_tokens=False, split_special_tokens=True, verbose=False)[
            "input_ids"
        ]
        progress.report(block.stop / len(chunks.words))
    sizes = np.array([len(ids) for ids in encoded])
    table = np.array([piece for ids in encoded for piece in ids], np.int32)
    place = offsets(sizes[chunks.ids])
    ends_sentence = chunks.words.str.contains(r"""[.!?।؟。]["'”’)]*$""").to_numpy()
    sentence_starts = np.union1d(place[chunks.starts], place[1:][ends_sentence[chunks.ids]])
    first_passages = np.flatnonzero(np.diff(passage_documents, prepend=-1, append=-1))
    return Stream(
        table[ranges(offsets(sizes)[chunks.ids], sizes[chunks.ids])],
        place[chunks.starts[first_passages]],
        sentence_starts,
    )


class Sampler:
    """Draws examples from stretches of the stream. No example crosses the end of a stretch."""

    def __init__(self, stream: Stream, stretches: Ints, tokenizer: Any, length: int, in_pairs: bool) -> None:
        self.pieces, self.tokenizer, self.length, self.in_pairs = stream.pieces, tokenizer, length, in_pairs
        self.size = int((stretches[:, 1] - stretches[:, 0]).sum())
        self.ordinary = np.setdiff1d(np.arange(len(tokenizer)), tokenizer.all_special_ids)
        # The two halves meet where a sentence starts. A stretch of one sentence is cut in its middle.
        owners = np.searchsorted(stretches[:, 0], stream.sentence_starts, side="left") - 1
        within = (owners >= 0) & (stream.sentence_starts < stretches[owners, 1])
        lone = np.setdiff1d(np.arange(len(stretches)), owners[within])
        self.cuts = np.concatenate([stream.sentence_starts[within], stretches[lone, :2].sum(axis=1) // 2])
        self.bounds = stretches[np.concatenate([owners[within], lone]), :2]

    def epoch(self, random: np.random.Generator, batch: int) -> Iterator[tuple[Example, int]]:
        drawn = 0
        while drawn < self.size:
            example = self.draw(random, batch)
            tokens = int(example.present.sum())
            drawn += tokens
            yield example, tokens

    def draw(self, random: np.random.Generator, count: int) -> Example:
        tokenizer, room = self.tokenizer, self.length - 2 - self.in_pairs
        first, elsewhere = random.integers(len(self.cuts), size=(2, count))
        is_random = self.in_pairs & (random.random(count) < 0.5) & (first != elsewhere)
        second = np.where(is_random, elsewhere, first)
        before = np.minimum(
            random.integers(room // 4, 3 * room // 4, count), self.cuts[first] - self.bounds[first, 0]
        )
        after = np.minimum(room - before, self.bounds[second, 1] - self.cuts[second])

        second_starts = (1 + before + self.in_pairs)[:, None]
        ends, at = second_starts + after[:, None], np.arange((second_starts[:, 0] + after).max() + 1)
        in_first, in_second = (at >= 1) & (at <= before[:, None]), (at >= second_starts) & (at < ends)
        sources = np.where(
            in_first,
            (self.cuts[first] - before - 1)[:, None] + at,
            self.cuts[second, None] + at - second_starts,
        )
        words, present = in_first | in_second, at <= ends
        originals = np.where(
            words,
            self.pieces.take(sources, mode="clip"),
            np.where(present, tokenizer.sep_token_id, tokenizer.pad_token_id),
        )
        originals[:, 0] = tokenizer.cls_token_id

        # Exactly 15% of each example's words, and at least one.
        ranks = np.where(words, random.random(words.shape), 2).argsort(axis=1).argsort(axis=1)
        chosen = words & (ranks < np.maximum(1, np.rint(MASKED_SHARE * words.sum(axis=1, keepdims=True))))
        fate = random.random(words.shape)
        ids = np.where(chosen & (fate < 0.8), tokenizer.mask_token_id, originals)
        ids = np.where(chosen & (fate >= 0.9), random.choice(self.ordinary, words.shape), ids)
        return Example(
            ids, present & (at >= second_starts) & self.in_pairs, present, chosen, originals, is_random
        )
