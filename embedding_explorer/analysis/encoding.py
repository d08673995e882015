"""A vector for every passage of a corpus, made a block at a time so that the work can stop and go on."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from embedding_explorer.contextual.models import encoder_of
from embedding_explorer.core import limits
from embedding_explorer.core.arrays import Floats, frozen, offsets, unit_rows
from embedding_explorer.core.files import TABLE_ENDINGS, PathLike, require_ending, write_frame
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.wording import counted
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.text.excerpts import Excerpts, excerpts_of
from embedding_explorer.text.metadata import beside
from embedding_explorer.vectors.encoder import StaticEncoder
from embedding_explorer.vectors.model import Model

_BLOCK_SECONDS = 3  # the most that cancelling loses


@dataclass(frozen=True, eq=False)
class Encoding:
    fingerprint: str  # of the passages
    weighting: str  # of a static model's words
    total: int
    matrix: Floats  # a row for each passage encoded so far

    def __post_init__(self) -> None:
        if self.matrix.ndim != 2 or len(self.matrix) > self.total:
            raise ValueError("an encoding has at most one row a passage")

    @property
    def complete(self) -> bool:
        return len(self.matrix) == self.total

    def fits(self, excerpts: Excerpts, weighting: str) -> bool:
        return (self.fingerprint, self.weighting, self.total) == (
            excerpts.fingerprint,
            weighting,
            len(excerpts),
        )


def encode(
    excerpts: Excerpts, model: Model, weighting: str, earlier: tuple[Encoding, ...], progress: Progress
) -> Encoding:
    """Goes on from the model's `earlier` encoding of this text, if any. Each block leaves a snapshot."""
    start = next((each for each in earlier if each.fits(excerpts, weighting)), None)
    if start and start.complete:
        return start
    progress.stage("Loading the model")
    encoder, total = encoder_of(model, weighting), len(excerpts)
    limits.require_memory(4 * total * encoder.text_dim, "Encoding this text", "Open a part of it.")
    done = len(start.matrix) if start else 0
    progress.stage(f"Encoding {counted(total - done, 'passage')}")
    if isinstance(encoder, StaticEncoder):  # too quick to need resuming
        tokens = excerpts.as_read_by(encoder.options, progress.within(0, 0.6))
        matrix = encoder.encode_documents(tokens, progress.within(0.6, 1))
        progress.snapshot = Encoding(excerpts.fingerprint, weighting, total, frozen(matrix))
        return progress.snapshot
    matrix = np.zeros((total, encoder.text_dim), np.float32)
    if start:
        matrix[:done] = start.matrix
    work = offsets(excerpts.texts.str.len_bytes().to_numpy())
    shares, size = (work - work[done]) / max(1, work[-1] - work[done]), 256
    while done < total:
        block, began = slice(done, min(total, done + size)), progress.clock()
        part = progress.within(shares[block.start], shares[block.stop])
        matrix[block], done = encoder.encode_texts(excerpts.for_models(block), part), block.stop
        progress.snapshot = Encoding(excerpts.fingerprint, weighting, total, frozen(matrix[:done]))
        # Larger blocks pad less, as texts of like length are batched within one.
        if progress.clock() - began < _BLOCK_SECONDS / 2:
            size = min(2 * size, 20_000)
    return Encoding(excerpts.fingerprint, weighting, total, frozen(matrix))


def by_document(excerpts: Excerpts, passage_vectors: Floats) -> Floats:
    """A unit vector for each document that was read: the mean of its passages, by length.

    Zero if it has none.
    """
    from scipy.sparse import csr_array

    count = len(excerpts.corpus.source)
    if np.array_equal(excerpts.documents, np.arange(count)):
        return passage_vectors
    sizes = excerpts.texts.str.len_bytes().to_numpy().astype(np.float32)
    pooling = csr_array((sizes, (excerpts.documents, np.arange(len(excerpts)))), (count, len(excerpts)))
    return unit_rows(pooling @ passage_vectors)


def document_vectors(
    corpus: Corpus, model: Model, *, weighting: str = "sif", progress: Progress | None = None
) -> Floats:
    """A unit vector for each row of `corpus.metadata`. Documents that were left out get zeros."""
    progress = progress or Progress()
    excerpts = excerpts_of(corpus, progress)
    return by_document(excerpts, encode(excerpts, model, weighting, (), progress).matrix)


def write_document_vectors(corpus: Corpus, matrix: Floats, path: PathLike) -> None:
    """CSV or Parquet: each document's position and metadata, then its numbers."""
    require_ending(path, "A table", TABLE_ENDINGS)
    numbers = pl.DataFrame(matrix, [f"d{at}" for at in range(matrix.shape[1])], orient="row")
    table = beside(beside(pl.DataFrame({"document": np.arange(len(matrix))}), corpus.metadata), numbers)
    write_frame(path, table.filter(pl.Series(corpus.kept_documents)))
