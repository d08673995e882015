"""From passages to token ids.

Text is first cut at spaces into *chunks*, which are numbered. Mending, lowering and finding words then
run once for each distinct chunk, not once for each occurrence: 0.8M times on 17M words of Wikipedia.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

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
        words, new_ids = _numbered(names)
        return Tokens(words, new_ids[self.ids], self.starts)

    def by_frequency(self) -> tuple["Tokens", Ints]:
        """Renumber by falling count, then spelling, and drop words that never occur. Reuses `ids`."""
        table = pl.DataFrame({"word": self.words, "count": self.counts()}).with_row_index("id")
        table = table.filter(pl.col("count") > 0).sort(["count", "word"], descending=[True, False])
        new_ids = np.zeros(len(self.words), np.int32)
        new_ids[table["id"].to_numpy()] = np.arange(len(table))
        for block in blocks(len(self.ids), 1 << 20):
            self.ids[block] = new_ids.take(self.ids[block])
        return Tokens(table["word"], self.ids, self.starts), table["count"].to_numpy()


def tokenise(lines: pl.Series, starts: Ints, options: TextOptions, progress: Progress) -> Tokens:
    """Tokens for the passages that begin at `starts` in `lines`."""
    sizes = np.diff(offsets(lines.str.len_bytes().to_numpy())[starts])
    categories = pl.Categories.random()
    # Polars forgets the categories once no column uses them.
    keep_alive = pl.Series([""], dtype=pl.Categorical(categories))

    def number_chunks(batch: tuple[Ints, pl.Series]) -> tuple[Ints, Ints, Ints]:
        passages, texts = batch
        chunks = split_words(texts, options) if options.token_pattern else texts.str.split(" ")
        ids = chunks.explode(empty_as_null=False).cast(keep_alive.dtype).to_physical()
        return passages, chunks.list.len().to_numpy(), ids.to_numpy()

    batches, expected = [], 1 + sizes.sum() / _BATCH_BYTES
    for batch in in_parallel(number_chunks, _batches(lines, starts, sizes, options)):
        batches.append(batch)
        progress.report(0.7 * min(1, len(batches) / expected))

    chunks = categories.to_series().fill_null("")
    words, word_ids, word_counts = _words_in(chunks, options, progress)
    return _expand(batches, words, word_ids, word_counts, len(sizes), progress)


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


def _words_in(chunks: pl.Series, options: TextOptions, progress: Progress) -> tuple[pl.Series, Ints, Ints]:
    """The vocabulary, every chunk's word ids in one array, and how many each chunk has."""
    if options.token_pattern:
        return chunks, np.arange(len(chunks), dtype=np.int32), np.ones(len(chunks), np.int32)

    def split(block: slice) -> pl.Series:
        progress.check()
        return split_words(chunks[block], options)

    parts = weighted_blocks(chunks.str.len_bytes().to_numpy() + 8, _BATCH_BYTES // 2)
    lists = _mend_hyphens(chunks, pl.concat(list(in_parallel(split, parts))), options)
    words, ids = _numbered(lists.explode(empty_as_null=False))
    return words, ids, lists.list.len().to_numpy().astype(np.int32)


def _mend_hyphens(chunks: pl.Series, lists: pl.Series, options: TextOptions) -> pl.Series:
    """Rejoin “exam-⏎ple”, but not “well-⏎known”. The rest of the text shows which is which."""
    broken = chunks.str.contains("-\n", literal=True)
    if not broken.any():
        return lists
    halves = re.findall(_HALVES, mend(" ".join(chunks.filter(broken))).lower())
    asked = list({word for first, second in halves for word in (first, second, first + second)})
    whole = lists.filter(~broken).explode(empty_as_null=False)
    whole = whole.str.to_lowercase() if options.keep_case else whole
    known = set(whole.filter(whole.is_in(pl.Series(asked, dtype=pl.String).implode())).unique())

    def join(found: re.Match[str]) -> str:
        first, second = found[1].lower(), found[2].lower()
        two_words = first in known and second in known and first + second not in known
        return found[0] if two_words or not found[2][0].islower() else found[1] + found[2]

    mended = pl.Series([re.sub(_HALVES, join, mend(chunk)) for chunk in chunks.filter(broken)])
    rows = np.arange(len(lists))
    rows[broken.to_numpy()] = len(lists) + np.arange(len(mended))
    return pl.concat([lists, split_words(mended, options)]).gather(rows)


def _numbered(names: pl.Series) -> tuple[pl.Series, Ints]:
    categories = pl.Categories.random()
    numbered = names.cast(pl.Categorical(categories))
    return categories.to_series().fill_null(""), numbered.to_physical().to_numpy().astype(np.int32)


def _expand(
    batches: list[tuple[Ints, Ints, Ints]],
    words: pl.Series,
    word_ids: Ints,
    word_counts: Ints,
    passage_count: int,
    progress: Progress,
) -> Tokens:
    """Replace each chunk by its words. Empties `batches` on the way, to keep the peak of memory low."""
    first_word = offsets(word_counts).astype(np.int32)
    small_counts = word_counts.astype(np.min_scalar_type(word_counts.max(initial=0)))
    total = sum(int(small_counts.take(chunk_ids).sum()) for _, _, chunk_ids in batches)
    ids, lengths = np.empty(total, np.int32), np.zeros(passage_count, np.int64)

    def expand(batch: tuple[Ints, Ints, Ints]) -> tuple[Ints, Ints, Ints]:
        passages, chunk_counts, chunk_ids = batch
        counts = small_counts.take(chunk_ids)
        per_text = np.diff(offsets(counts)[offsets(chunk_counts)])
        return passages, per_text, word_ids.take(ranges(first_word.take(chunk_ids), counts))

    batches.reverse()
    filled = 0
    for passages, per_text, found in in_parallel(expand, (batches.pop() for _ in range(len(batches)))):
        lengths[passages] += per_text
        ids[filled : filled + len(found)] = found
        filled += len(found)
        progress.report(0.8 + 0.2 * filled / max(1, total))
    return Tokens(words, ids, offsets(lengths))
