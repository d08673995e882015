"""From passages to token ids.

Text is first cut at spaces into *chunks*, which are numbered. Mending, lowering and finding words then
run once for each distinct chunk, not once for each occurrence: 0.8M times on 17M words of Wikipedia.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from embedding_explorer.core.arrays import Bools, Ints, blocks, count_ids, offsets, ranges, weighted_blocks
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.threads import in_parallel
from embedding_explorer.text.options import TextOptions
from embedding_explorer.text.spelling import UNSPACED, mend, split_words

_BATCH_BYTES = 1 << 20
_BROKEN_WORD = r"(\p{L}+)-\n(\p{Ll}+)"
_HALVES = r"([^\W\d_]+)-\n([^\W\d_]+)"


@dataclass(frozen=True, eq=False)
class Tokens:
    words: pl.Series
    ids: Ints  # int32 positions in `words`
    starts: Ints  # each passage's first token, then the number of tokens

    def counts(self) -> Ints:
        return count_ids(self.ids, len(self.words))

    def without(self, dropped_words: Bools) -> "Tokens":
        kept = ~dropped_words[self.ids]
        return Tokens(
            self.words, self.ids[kept], self.starts - np.searchsorted(np.flatnonzero(~kept), self.starts)
        )

    def renamed(self, names: pl.Series) -> "Tokens":
        """Give every word a new spelling. Words that now coincide become one."""
        numbering = _Numbering()
        new_ids = numbering.of(names)
        return Tokens(numbering.names, new_ids[self.ids], self.starts)

    def by_frequency(self) -> tuple["Tokens", Ints]:
        """Renumber by falling count, then spelling, and drop words that never occur. Reuses `ids`."""
        table = pl.DataFrame({"word": self.words, "count": self.counts()}).with_row_index("id")
        table = table.filter(pl.col("count") > 0).sort(["count", "word"], descending=[True, False])
        new_ids = np.zeros(len(self.words), np.int32)
        new_ids[table["id"].to_numpy()] = np.arange(len(table))

        def renumber(block: slice) -> None:
            self.ids[block] = new_ids.take(self.ids[block])

        list(in_parallel(renumber, blocks(len(self.ids), 1 << 20)))
        return Tokens(table["word"], self.ids, self.starts), table["count"].to_numpy()


class _Numbering:
    """Gives each distinct string a number. Threads can share one."""

    def __init__(self) -> None:
        # Polars forgets the categories once no column uses them.
        self._keep_alive = pl.Series([""], dtype=pl.Categorical(pl.Categories.random()))
        self._highest = [0]

    @property
    def names(self) -> pl.Series:
        # `Categories.to_series` would make a Python string of each.
        numbers = pl.Series(np.arange(max(self._highest) + 1, dtype=np.uint32))
        return numbers.cat.to(self._keep_alive.dtype).cast(pl.String)

    def of(self, strings: pl.Series) -> Ints:
        numbers = strings.cast(self._keep_alive.dtype).to_physical().to_numpy().view(np.int32)
        self._highest.append(int(numbers.max(initial=0)))
        return numbers

    def of_lists(self, lists: pl.Series) -> tuple[Ints, Ints]:
        """The lists' lengths, and the numbers of all their strings."""
        return lists.list.len().to_numpy(), self.of(lists.explode(empty_as_null=False))


class _ChunkWords(NamedTuple):
    vocabulary: pl.Series
    ids: Ints
    firsts: Ints  # where in `ids` each chunk's words start,
    counts: Ints  # and how many it has


def tokenise(lines: pl.Series, starts: Ints, options: TextOptions, progress: Progress) -> Tokens:
    """Tokens for the passages that begin at `starts` in `lines`."""
    sizes = np.diff(offsets(lines.str.len_bytes().to_numpy())[starts])
    numbering = _Numbering()

    def number_chunks(batch: tuple[Ints, pl.Series]) -> tuple[Ints, Ints, Ints]:
        passages, texts = batch
        chunks = split_words(texts, options) if options.token_pattern else texts.str.split(" ")
        return passages, *numbering.of_lists(chunks)

    batches, expected = [], 1 + sizes.sum() / _BATCH_BYTES
    for batch in in_parallel(number_chunks, _batches(lines, starts, sizes, options)):
        batches.append(batch)
        progress.report(0.7 * min(1, len(batches) / expected))

    return _expand(batches, _words_in(numbering.names, options, progress), len(sizes), progress)


def _batches(
    lines: pl.Series, starts: Ints, sizes: Ints, options: TextOptions
) -> Iterator[tuple[Ints, pl.Series]]:
    """About a megabyte of text at a time, with the passage that each text belongs to."""
    for block in weighted_blocks(sizes, _BATCH_BYTES):
        passages = np.arange(block.start, block.stop)
        texts = lines[int(starts[block.start]) : int(starts[block.stop])]
        if len(texts) > len(passages):
            owners = np.repeat(passages, np.diff(starts[block.start : block.stop + 1]))
            texts = joined_lines(texts, owners, options)
        # Only a block's last passage can be huge.
        if sizes[block.stop - 1] <= 2 * _BATCH_BYTES:
            yield passages, texts
            continue
        yield passages[:-1], texts[:-1]
        for piece in _pieces(texts[-1]):
            yield passages[-1:], pl.Series([piece])


def joined_lines(lines: pl.Series, passages: Ints, options: TextOptions) -> pl.Series:
    frame = pl.DataFrame({"line": lines.str.strip_chars(), "passage": passages})
    texts = frame.group_by("passage", maintain_order=True).agg(pl.col("line").str.join("\n"))["line"]
    # The line break stays inside its chunk, for `_mend_hyphens` to judge.
    texts = texts.str.replace_all("[\u00ad¬]\n", "").str.replace_all("\u2010\n", "-\n", literal=True)
    texts = texts.str.replace_all(f"({UNSPACED})\n({UNSPACED})", "${1}${2}")
    if options.token_pattern:
        return texts.str.replace_all(_BROKEN_WORD, "${1}${2}").str.replace_all("\n", " ")
    return texts.str.replace_all("([^-])\n", "${1} ")


def _pieces(text: str) -> Iterator[str]:
    boundary, start = re.compile(r"[\s。]|\Z"), 0
    while start < len(text):
        found = boundary.search(text, start + _BATCH_BYTES)
        stop = found.end() if found else len(text)
        yield text[start:stop]
        start = stop


def _words_in(chunks: pl.Series, options: TextOptions, progress: Progress) -> _ChunkWords:
    if options.token_pattern:
        each = np.arange(len(chunks), dtype=np.int32)
        return _ChunkWords(chunks, each, each, np.ones(len(chunks), np.int32))
    numbering, broken = _Numbering(), chunks.str.contains("-\n", literal=True).arg_true()
    whole = chunks.clone().scatter(broken, "")

    def split(block: slice) -> tuple[Ints, Ints]:
        progress.check()
        return numbering.of_lists(split_words(whole[block], options))

    parts = list(in_parallel(split, weighted_blocks(whole.str.len_bytes().to_numpy() + 8, _BATCH_BYTES // 2)))
    rows = np.arange(len(chunks))
    if len(broken):
        parts.append(
            numbering.of_lists(split_words(_mend_hyphens(chunks.gather(broken), numbering.names), options))
        )
        rows[broken.to_numpy()] = len(chunks) + np.arange(len(broken))
    counts, ids = map(np.concatenate, zip(*parts, strict=True))
    return _ChunkWords(numbering.names, ids, offsets(counts).astype(np.int32)[rows], counts[rows])


def _mend_hyphens(broken: pl.Series, words: pl.Series) -> pl.Series:
    """Rejoin “exam-⏎ple”, but not “well-⏎known”. The `words` of the rest of the text show which is which."""
    halves = re.findall(_HALVES, mend(" ".join(broken)).lower())
    asked = list({word for first, second in halves for word in (first, second, first + second)})
    words = words.str.to_lowercase()
    known = set(words.filter(words.is_in(pl.Series(asked, dtype=pl.String).implode())))

    def join(found: re.Match[str]) -> str:
        first, second = found[1].lower(), found[2].lower()
        two_words = first in known and second in known and first + second not in known
        return found[0] if two_words or not found[2][0].islower() else found[1] + found[2]

    return pl.Series([re.sub(_HALVES, join, mend(chunk)) for chunk in broken])


def _expand(
    batches: list[tuple[Ints, Ints, Ints]], words: _ChunkWords, passage_count: int, progress: Progress
) -> Tokens:
    """Replace each chunk by its words. Empties `batches` on the way, to keep the peak of memory low."""
    small_counts = words.counts.astype(np.min_scalar_type(words.counts.max(initial=0)))
    total = sum(in_parallel(lambda batch: int(small_counts.take(batch[2]).sum()), batches))
    ids, lengths = np.empty(total, np.int32), np.zeros(passage_count, np.int64)

    def expand(batch: tuple[Ints, Ints, Ints]) -> tuple[Ints, Ints, Ints]:
        passages, chunk_counts, chunk_ids = batch
        counts = small_counts.take(chunk_ids)
        per_text = np.diff(offsets(counts)[offsets(chunk_counts)])
        return passages, per_text, words.ids.take(ranges(words.firsts.take(chunk_ids), counts))

    batches.reverse()
    filled = 0
    for passages, per_text, found in in_parallel(expand, (batches.pop() for _ in range(len(batches)))):
        lengths[passages] += per_text
        ids[filled : filled + len(found)] = found
        filled += len(found)
        progress.report(0.8 + 0.2 * filled / max(1, total))
    return Tokens(words.vocabulary, ids, offsets(lengths))
