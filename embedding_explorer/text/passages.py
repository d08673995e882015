"""Choosing the lines to train on, and grouping them into passages.

A passage is a paragraph, or a line that stands alone. Context never reaches past its ends.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from embedding_explorer.core.arrays import Bools, Ints, ranges
from embedding_explorer.core.wording import counted
from embedding_explorer.text.documents import Documents, Finding
from embedding_explorer.text.metadata import passing
from embedding_explorer.text.options import TextOptions

_STOP = r"""[.!?。！？।؟]["'”’»)\]_*]*"""
_ENDS_SENTENCE = rf"(?:{_STOP}|:)\s*$"
_ENDS_IN_HYPHEN = r"\p{L}[-\u00ad\u2010¬][ \t]*$"
_GUTENBERG_START = r"(?i)^\W*\*{3}\s*START OF (?:TH(?:E|IS) )?PROJECT GUTENBERG|^\*END\*\W*THE SMALL PRINT"
_GUTENBERG_END = r"(?i)^\W*END OF (?:TH(?:E|IS) )?PROJECT GUTENBERG"
GUTENBERG_NOTE = "Left out Project Gutenberg's header and licence"
_WRAP_WIDTHS = (25, 140)
_BOILERPLATE_REPEATS = 3


@dataclass(frozen=True, eq=False)
class Passages:
    lines: Ints  # the lines that are trained on
    starts: Ints  # each passage's first entry in `lines`, then their number
    kept_documents: Bools
    findings: tuple[Finding, ...]


def find_passages(documents: Documents, options: TextOptions) -> Passages:
    findings: list[Finding] = []
    owners = documents.line_documents()
    filled = documents.lines.str.contains(r"\S").to_numpy()
    kept_documents = _choose_documents(documents, owners, filled, options, findings)
    kept = filled & kept_documents[owners]
    if not options.keep_gutenberg:
        kept &= ~_gutenberg_lines(documents, owners, findings)
    kept &= ~_boilerplate_lines(documents.lines, kept, options, findings)

    lines = np.flatnonzero(kept)
    blanks_before = np.cumsum(~filled)[lines]
    touches_next = np.zeros(len(lines), bool)
    touches_next[:-1] = (np.diff(owners[lines]) == 0) & (np.diff(blanks_before) == 0)
    runs_on = _runs_on(documents.lines.gather(lines), owners[lines], touches_next, options, findings)
    starts = np.concatenate([[0], np.flatnonzero(~runs_on) + 1])
    return Passages(lines, starts, kept_documents, tuple(findings))


def _choose_documents(
    documents: Documents, owners: Ints, filled: Bools, options: TextOptions, findings: list[Finding]
) -> Bools:
    kept = np.ones(len(documents), bool)
    for row_filter in options.filters:
        kept &= passing(documents.metadata, row_filter, options.date_order)
    if not kept.all():
        findings.append(Finding("note", f"Filters left out {counted(int((~kept).sum()), 'document')}."))
    kept &= np.bincount(owners[filled], minlength=len(kept)) > 0
    if kept.sum() < 2:
        return kept

    counted_lines = filled & kept[owners]
    digests = (
        pl.DataFrame({"document": owners, "line": documents.lines})
        .lazy()
        .filter(pl.Series(counted_lines))
        .group_by("document", maintain_order=True)
        .agg(pl.col("line").hash())
        .collect()
    )
    repeats = digests.filter(~pl.col("line").hash().is_first_distinct())["document"].to_numpy()
    if len(repeats) and options.drop_duplicates:
        kept[repeats] = False
        findings.append(Finding("note", f"Left out {counted(len(repeats), 'duplicate document')}."))
    elif len(repeats):
        findings.append(
            Finding(
                "warning" if len(repeats) > 0.05 * kept.sum() else "note",
                f"Found {counted(len(repeats), 'duplicate document')}. Repeated text pulls its words "
                "together; “Drop duplicate documents” leaves the copies out.",
                tuple(documents.text(index)[:100] for index in repeats[:20]),
            )
        )
    return kept


def _gutenberg_lines(documents: Documents, owners: Ints, findings: list[Finding]) -> Bools:
    starts = documents.lines.str.contains(_GUTENBERG_START).to_numpy()
    ends = documents.lines.str.contains(_GUTENBERG_END).to_numpy()
    dropped = np.zeros(len(owners), bool)
    markers = np.flatnonzero(starts | ends)
    books = np.unique(owners[markers])
    for book in books:
        first, after = documents.starts[book : book + 2]
        own = markers[(markers >= first) & (markers < after)]
        # One file may hold several books, so every stretch from an end to the next start goes.
        outside_from = first if starts[own[0]] else None
        for marker in own:
            if starts[marker]:
                dropped[marker if outside_from is None else outside_from : marker + 1] = True
                outside_from = None
            elif outside_from is None:
                outside_from = marker
        if outside_from is not None:
            dropped[outside_from:after] = True
    if len(books):
        findings.append(
            Finding(
                "note",
                f"{GUTENBERG_NOTE} in {counted(len(books), 'document')} "
                f"({counted(int(dropped.sum()), 'line')}). “Keep Project Gutenberg's licence” restores them.",
                tuple(documents.metadata["file"].gather(books)),
            )
        )
    return dropped


def _boilerplate_lines(lines: pl.Series, kept: Bools, options: TextOptions, findings: list[Finding]) -> Bools:
    dropped = np.zeros(len(lines), bool)
    sizes = lines.str.len_bytes().to_numpy()
    # Short lines such as “Yes.” recur by chance.
    candidates = np.flatnonzero(kept & (sizes >= 15) & (sizes <= 1000))
    _, first, copy_of, copies = np.unique(
        lines.gather(candidates).hash().to_numpy(), return_index=True, return_inverse=True, return_counts=True
    )
    repeated = candidates[copies[copy_of] >= _BOILERPLATE_REPEATS]
    examples = tuple(
        f"{copies[index]:,} × {lines[int(candidates[first[index]])].strip()[:100]}"
        for index in np.argsort(-copies, kind="stable")[:20]
        if copies[index] >= _BOILERPLATE_REPEATS
    )
    if len(repeated) and options.drop_boilerplate:
        dropped[repeated] = True
        findings.append(Finding("note", f"Left out {counted(len(repeated), 'repeated line')}.", examples))
    elif (share := sizes[repeated].sum() / max(1, sizes[kept].sum())) > 0.02:
        message = f"Repeated lines make up {share:.0%} of the text. “Drop repeated lines” leaves them out."
        findings.append(Finding("warning", message, examples))
    return dropped


def _runs_on(
    lines: pl.Series, owners: Ints, touches_next: Bools, options: TextOptions, findings: list[Finding]
) -> Bools:
    """Whether each line's passage goes on into the next line."""
    if options.line_breaks == "join":
        return touches_next
    if options.line_breaks == "keep" or not touches_next.any():
        return np.zeros(len(lines), bool)

    runs_on = np.zeros(len(lines), bool)
    # A character takes at most four bytes, so most files of paragraphs are ruled out by size alone.
    long = lines.str.len_bytes().to_numpy() > 4 * _WRAP_WIDTHS[1]
    totals = np.bincount(owners)
    narrow = (np.bincount(owners, long) <= 0.1 * totals) & (totals > 1)
    rows = ranges(np.searchsorted(owners, np.flatnonzero(narrow)), totals[narrow])
    wrapped, continues = _hard_wrapping(lines.gather(rows), owners[rows], touches_next[rows])
    runs_on[rows] = continues
    if wrapped:
        findings.append(Finding("note", f"Joined hard-wrapped lines in {counted(wrapped, 'document')}."))

    hyphenated = np.flatnonzero(lines.str.tail(8).str.contains(_ENDS_IN_HYPHEN).to_numpy() & touches_next)
    runs_on[hyphenated] |= lines.gather(hyphenated + 1).str.contains(r"^\s*\p{Ll}").to_numpy()
    return runs_on


def _hard_wrapping(lines: pl.Series, owners: Ints, touches_next: Bools) -> tuple[int, Bools]:
    """How many documents are hard-wrapped, and which of their lines run on.

    Wrapped prose has punctuation, yet most of its lines stop in mid-sentence, just where the next word
    would not have fitted. A file of one sentence a line fails one test or the other.
    """
    line, touches, full, closed = pl.col("line"), pl.col("touches"), pl.col("full"), pl.col("closed")
    length, width = pl.col("length"), pl.col("width")
    next_word = line.str.extract(r"(\S+)").str.len_chars().shift(-1).fill_null(0)
    wrapped = (
        width.first().is_between(*_WRAP_WIDTHS)
        & ((touches & full & ~closed).sum() > 0.5 * touches.sum())
        & (pl.col("punctuated").mean() > 0.1)
    )
    frame = (
        pl.LazyFrame({"line": lines, "document": owners, "touches": touches_next})
        .with_columns(
            length=line.str.strip_chars_end().str.len_chars(),
            closed=line.str.contains(_ENDS_SENTENCE),
            punctuated=line.str.contains(rf"{_STOP}(?:\s|$)|。"),
        )
        .with_columns(width=length.quantile(0.9, "higher").over("document"))
        .with_columns(full=length + 1 + next_word > 0.85 * width)
        .with_columns(wrapped=wrapped.over("document"))
        .select("document", "wrapped", runs_on=pl.col("wrapped") & touches & (full | ~closed))
        .collect()
    )
    return frame.filter("wrapped")["document"].n_unique(), frame["runs_on"].to_numpy()
