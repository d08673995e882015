"""Corpora made of another's parts, for bootstrap samples and shuffled controls."""

from typing import NamedTuple

import numpy as np
import polars as pl

from embedding_explorer.core.arrays import Ints, cut_into_spans, frozen, offsets, ranges, weighted_blocks
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.text.documents import Documents
from embedding_explorer.text.options import TextOptions
from embedding_explorer.text.tokens import Tokens

_LONGEST_PASSAGE = 1000  # tokens, so that a text on one line still has parts


class Pool(NamedTuple):
    """Tokens in units that can be drawn. It holds no text, so it is light to send to another machine."""

    words: tuple[str, ...]
    tokens: Ints
    passage_starts: Ints
    unit_starts: Ints  # each unit's first passage, then the number of passages
    options: TextOptions

    @classmethod
    def of(cls, corpus: Corpus, longest_unit: float = np.inf) -> "Pool":
        """A unit is a document, or a run of its passages with about `longest_unit` tokens."""
        spans = cut_into_spans(corpus.passage_starts, _LONGEST_PASSAGE)
        documents = corpus.passage_documents[spans[:, 2]]
        runs = (spans[:, 0] - corpus.document_starts[documents]) // longest_unit
        begins = (np.diff(documents, prepend=-1) != 0) | (np.diff(runs, prepend=-1) != 0)
        starts = np.append(spans[:, 0], len(corpus.tokens))
        units = np.append(np.flatnonzero(begins), len(spans))
        return cls(corpus.words, corpus.tokens, starts, units, corpus.options.spelling_only())

    @property
    def sizes(self) -> Ints:
        return np.diff(self.passage_starts[self.unit_starts])

    def joined(self, other: "Pool") -> "Pool":
        index = {word: at for at, word in enumerate(dict.fromkeys(self.words + other.words))}
        renumbered = np.array([index[word] for word in other.words], np.int32)[other.tokens]
        return Pool(
            tuple(index),
            np.concatenate([self.tokens, renumbered]),
            np.append(self.passage_starts[:-1], other.passage_starts + len(self.tokens)),
            np.append(self.unit_starts[:-1], other.unit_starts + self.unit_starts[-1]),
            self.options,
        )

    def corpus_of(self, units: Ints) -> Corpus:
        """A unit may be named more than once. The result can be trained on, but has no text to show."""
        passages = ranges(self.unit_starts[units], np.diff(self.unit_starts)[units])
        lengths = np.diff(self.passage_starts)[passages]
        ids, starts = np.empty(lengths.sum(), np.int32), offsets(lengths)
        for block in weighted_blocks(lengths, 1 << 18):
            places = ranges(self.passage_starts[passages[block]], lengths[block])
            ids[starts[block.start] : starts[block.stop]] = self.tokens[places]
        tokens, counts = Tokens(pl.Series(self.words, dtype=pl.String), ids, starts).by_frequency()
        return Corpus(
            "a resample",
            Documents.from_texts([""]),
            self.options,
            tuple(tokens.words.to_list()),
            frozen(counts),
            frozen(tokens.ids),
            frozen(tokens.starts),
            passage_lines=np.zeros((len(passages), 2), np.int64),
            kept_documents=np.ones(1, bool),
            findings=(),
        )
