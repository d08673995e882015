"""Documents or passages as named vectors, so that they can be laid out as words are."""

from typing import NamedTuple

import numpy as np
import polars as pl

from embedding_explorer.analysis.search import Hit, SearchIndex
from embedding_explorer.core.arrays import Ints
from embedding_explorer.vectors.word_vectors import WordVectors

_OPENING = 160


class DocumentPoints(NamedTuple):
    vectors: WordVectors
    documents: Ints
    passages: Ints  # each point's own, or its document's first

    def row_of(self, hit: Hit) -> int:
        before = np.where(self.passages <= hit.passage, self.passages, -1)
        return int(before.argmax())


def document_points(index: SearchIndex, *, passages: bool) -> DocumentPoints:
    """Shuffled, since a large map takes its shape from the first rows, and files are often sorted."""
    excerpts = index.excerpts
    chosen = np.arange(len(excerpts)) if passages else excerpts.firsts
    chosen = np.random.default_rng(0).permutation(chosen)
    documents = excerpts.documents[chosen]
    matrix = (
        index.passage_vectors()[chosen] if passages else index.document_vectors(for_a_map=True)[documents]
    )
    openings: pl.Series = excerpts.texts.gather(chosen).str.head(_OPENING).str.replace_all(r"\s+", " ")
    names = index.corpus.document_names.gather(documents) + ": " + openings
    return DocumentPoints(WordVectors(names.to_list(), matrix), documents, chosen)
