"""What every reader hands back, and the checks that turn it into `WordVectors`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from embedding_explorer.core import limits
from embedding_explorer.core.arrays import Floats, Ints
from embedding_explorer.core.errors import LimitError, UserError
from embedding_explorer.core.wording import counted, listed
from embedding_explorer.vectors.word_vectors import WordVectors

if TYPE_CHECKING:
    from embedding_explorer.vectors.subwords import Subwords

LOAD_FEWER = "Load only its first words."


@dataclass
class ReadRows:
    words: list[str] = field(default_factory=list)
    blocks: list[Floats] = field(default_factory=list)
    counts: Ints | None = None
    subwords: "Subwords | None" = None
    metadata: dict[str, list[str]] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    undecodable: list[str] = field(default_factory=list)

    def decode(self, word: bytes) -> str:
        try:
            return word.decode()
        except UnicodeDecodeError:
            self.undecodable.append(word.decode(errors="replace"))
            return self.undecodable[-1]

    def add(self, words: Sequence[str], matrix: Floats) -> None:
        self.words += words
        self.blocks.append(matrix)
        # Joining the blocks will need as much again.
        limits.require_memory(4 * len(self.words) * matrix.shape[1], "Opening these vectors", LOAD_FEWER)

    def compare_with_header(self, promised: int, limit: int | None) -> None:
        if len(self.words) != promised and (limit is None or len(self.words) < limit):
            cause = " It may have been cut short." if len(self.words) < promised else ""
            self.notices.append(
                f"The header promises {promised:,} words, but the file has {len(self.words):,}.{cause}"
            )

    def finish(self, name: str, limit: int | None) -> WordVectors:
        if not self.words:
            raise UserError(" ".join([f"{name} holds no vectors.", *self.notices]))
        with np.errstate(over="ignore"):
            matrix = np.asarray(
                self.blocks[0] if len(self.blocks) == 1 else np.concatenate(self.blocks), np.float32
            )
        check_dim(matrix.shape[1], name)
        words, rows = self.words[:limit], np.arange(len(self.words))[:limit]
        if self.undecodable:
            self.notices.append(
                f"{counted(len(self.undecodable), 'word')} had bytes that are not UTF-8, "
                "now shown as \ufffd: "
                f"{listed(self.undecodable, 3)}."
            )
        if len(set(words)) < len(words):
            repeated = [word for word, count in Counter(words).items() if count > 1]
            rows = np.sort(list({word: row for row, word in reversed(list(enumerate(words)))}.values()))
            self.notices.append(
                f"Kept the first vector of {counted(len(repeated), 'repeated word')}: {listed(repeated, 3)}."
            )
            words = [words[row] for row in rows]
        vectors = WordVectors(
            words,
            np.ascontiguousarray(matrix if len(rows) == len(matrix) else matrix[rows]),
            None if self.counts is None else self.counts[rows],
            subwords=self.subwords,
            metadata={column: [values[row] for row in rows] for column, values in self.metadata.items()},
        )
        if unusable := [words[row] for row in np.flatnonzero(~vectors.usable)]:
            self.notices.append(
                f"The vector is zero or not finite for {counted(len(unusable), 'word')}, "
                f"which will never be ranked: {listed(unusable, 3)}."
            )
        vectors.notices = tuple(self.notices)
        return vectors


def check_dim(dim: int, name: str) -> None:
    if dim > limits.VECTOR_DIMENSIONS:
        raise LimitError(f"{name} has {dim:,} dimensions, and the limit is {limits.VECTOR_DIMENSIONS:,}.")
    if dim < 1:
        raise UserError(f"{name} is not a vector file: its rows hold no numbers.")
