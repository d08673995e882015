"""A corpus as readable passages of moderate length: what is searched, encoded and quoted."""

import dataclasses
import functools
import hashlib
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from embedding_explorer.core.arrays import Ints, blocks, ranges
from embedding_explorer.core.progress import Progress
from embedding_explorer.text.corpus import Corpus, build_corpus
from embedding_explorer.text.documents import Documents
from embedding_explorer.text.locating import SENTENCE_BREAK
from embedding_explorer.text.options import TextOptions
from embedding_explorer.text.tokens import joined_lines

# In bytes, which measure scripts more alike than characters do. The longest is about 250 English words.
LONGEST, _SHORTEST = 1500, 300


@dataclass(frozen=True, eq=False)
class Excerpts:
    corpus: Corpus
    texts: pl.Series
    documents: Ints  # each one's document, ascending

    def __len__(self) -> int:
        return len(self.texts)

    @functools.cached_property
    def firsts(self) -> Ints:
        """The first of each document that has any."""
        return np.flatnonzero(np.diff(self.documents, prepend=-1))

    @property
    def options(self) -> TextOptions:
        """The corpus's spelling, but with every word kept, apart and in lower case."""
        plain = self.corpus.options.for_new_text()
        return dataclasses.replace(plain, phrases=(), stop_words=(), keep_case=False, line_breaks="keep")

    @functools.cached_property
    def words(self) -> Corpus:
        """Their tokens, with one document for each."""
        return self._tokenised(self.texts, self.options, Progress())

    def as_read_by(self, options: TextOptions, progress: Progress) -> Corpus:
        """`for_models`, tokenised with a model's options. Those are usually the corpus's own."""
        if options.finds_words_like(self.options):
            return self.words
        texts = (
            pl.Series(self.for_models(slice(None)), dtype=pl.String)
            if self.corpus.options.hides_text
            else self.texts
        )
        return self._tokenised(texts, dataclasses.replace(options, line_breaks="keep"), progress)

    def _tokenised(self, texts: pl.Series, options: TextOptions, progress: Progress) -> Corpus:
        source = Documents(texts, np.arange(len(self) + 1), pl.DataFrame({"file": texts.str.head(0)}))
        return build_corpus(self.corpus.name, source, options, progress)

    @functools.cached_property
    def fingerprint(self) -> str:
        """The same for any two sets that encode alike."""
        digest = hashlib.sha256(self.words.fingerprint.encode() if self.corpus.options.hides_text else b"")
        for block in blocks(len(self), 2000):
            digest.update(self.texts[block].str.join("\0").item().encode() + b"\0")
        return digest.hexdigest()

    def text(self, number: int) -> str:
        return " ".join(self.texts[int(number)].split())

    def tokens_of(self, number: int) -> Ints:
        return self.words.tokens[slice(*self.words.document_starts[number : number + 2])]

    def words_of(self, number: int) -> list[str]:
        return [self.words.words[token] for token in self.tokens_of(number)]

    def for_models(self, block: slice) -> list[str]:
        """The text, or its tokens where the corpus masks or replaces some of it."""
        if self.corpus.options.hides_text:
            return [" ".join(self.words_of(number)) for number in range(len(self))[block]]
        return self.texts[block].to_list()

    def whole_texts(self) -> list[str]:
        """`for_models`, joined for each document that was read. Those left out are empty."""
        parts: list[list[str]] = [[] for _ in range(len(self.corpus.source))]
        for document, text in zip(self.documents.tolist(), self.for_models(slice(None)), strict=True):
            parts[document].append(text)
        return [" ".join(own) for own in parts]


def excerpts_of(corpus: Corpus, progress: Progress) -> Excerpts:
    """A short document stays whole. In a long one, long paragraphs are cut and short ones are joined."""
    texts, documents = _paragraphs(corpus), corpus.passage_documents
    sizes = texts.str.len_bytes().to_numpy()
    if len(long := np.flatnonzero(sizes > LONGEST)):
        counts, cut = np.ones(len(texts), np.int64), list[str]()
        for row in long.tolist():
            pieces = list(_pieces(texts[row], int(sizes[row])))
            counts[row] = len(pieces)
            cut += pieces
            progress.check()
        rows = np.repeat(np.arange(len(texts)), counts)
        texts = texts.gather(rows).scatter(np.flatnonzero(np.isin(rows, long)), cut)
        documents = documents[rows]
    begins = _beginnings(texts.str.len_bytes().to_numpy(), documents)
    if not begins.all():
        frame = pl.DataFrame({"text": texts, "excerpt": np.cumsum(begins)})
        texts = frame.group_by("excerpt", maintain_order=True).agg(pl.col("text").str.join(" "))["text"]
    return Excerpts(corpus, texts, documents[begins])


def _paragraphs(corpus: Corpus) -> pl.Series:
    first, last = corpus.passage_lines.T
    texts, wrapped = corpus.source.lines.gather(first).str.strip_chars(), np.flatnonzero(last > first)
    if not len(wrapped):
        return texts
    lengths = (last - first + 1)[wrapped]
    lines = corpus.source.lines.gather(ranges(first[wrapped], lengths))
    return texts.scatter(wrapped, joined_lines(lines, np.repeat(wrapped, lengths), corpus.options))


def _pieces(text: str, size: int) -> Iterator[str]:
    """Of about equal length, and ending where a sentence does if one is near, or else where a word does."""
    step, start = len(text) // math.ceil(size / LONGEST), 0
    while len(text) - start > 1.3 * step:
        aim = start + step
        ends = (found.end() for found in SENTENCE_BREAK.finditer(text, aim - step // 4, aim + step // 4))
        stop = min(
            ends, key=lambda end: abs(end - aim), default=text.rfind(" ", aim - step // 4, aim) + 1 or aim
        )
        if piece := text[start:stop].strip():
            yield piece
        start = stop
    yield text[start:].strip()


def _beginnings(sizes: Ints, documents: Ints) -> np.ndarray:
    begins = np.diff(documents, prepend=-1) != 0
    rows = np.flatnonzero(np.bincount(documents, sizes)[documents] > LONGEST)
    held = 0
    for row, size, first in zip(rows.tolist(), sizes[rows].tolist(), begins[rows].tolist(), strict=True):
        if first or held >= _SHORTEST:
            begins[row], held = True, 0
        held += size
    return begins
