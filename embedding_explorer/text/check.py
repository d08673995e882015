"""The corpus check: everything about a corpus that affects what is learnt from it."""

import re
from collections.abc import Iterator

from embedding_explorer.core.wording import counted, listed, quoted, short_count
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.text.dates import AmbiguousDates, parse_dates
from embedding_explorer.text.documents import Finding
from embedding_explorer.text.metadata import date_columns

TOKENS_FOR_NEIGHBOURS = 500_000
TOKENS_FOR_ANALOGIES = 5_000_000


def check_corpus(corpus: Corpus, min_count: int) -> list[Finding]:
    """Warnings first. `min_count` is the setting that training will use."""
    findings = [*_size(corpus, min_count), *corpus.findings, *_dates(corpus), *_encoding(corpus)]
    return sorted(findings, key=lambda finding: finding.level != "warning")


def _size(corpus: Corpus, min_count: int) -> Iterator[Finding]:
    total = len(corpus.tokens)
    if total < TOKENS_FOR_NEIGHBOURS:
        yield Finding(
            "warning",
            f"{short_count(total)} words is little text. Only frequent words will get steady neighbours, "
            "and analogies need millions of words.",
        )
    elif total < TOKENS_FOR_ANALOGIES:
        yield Finding(
            "note", f"{short_count(total)} words is enough for neighbours, but few analogies will work."
        )
    known = corpus.vocabulary_size(min_count)
    if rare := len(corpus.words) - known:
        share = corpus.counts[known:].sum() / total
        yield Finding(
            "warning" if share > 0.25 else "note",
            f"Words seen fewer than {min_count} times get no vector: {rare:,} of {len(corpus.words):,} "
            f"distinct words, and {share:.1%} of the tokens.",
        )


def _dates(corpus: Corpus) -> Iterator[Finding]:
    for name in date_columns(corpus.metadata):
        values = [value for value in corpus.metadata[name].unique(maintain_order=True).head(5000) if value]
        try:
            understood = parse_dates(values, corpus.options.date_order)
        except AmbiguousDates as question:
            yield Finding("warning", f"In the column {quoted(name)}, {question}")
            continue
        if others := [value for value in values if value.strip() and value not in understood]:
            message = (
                f"The column {quoted(name)} has {counted(len(others), 'value')} not understood as dates."
            )
            yield Finding("note", message, tuple(others[:50]))


def _encoding(corpus: Corpus) -> Iterator[Finding]:
    if all(encoding.startswith("utf") for encoding in corpus.source.encodings):
        return
    sample = "\n".join(
        corpus.source.lines.gather_every(max(1, len(corpus.source.lines) // 2000)).str.head(500)
    )
    if len(garbled := re.findall(r"\w*(?:Ã[\x80-\xbf]|â€)\w*", sample)) >= 3:
        examples = listed(list(dict.fromkeys(garbled)), 3)
        yield Finding("warning", f"Words such as {examples} look like misread UTF-8. Try the encoding utf-8.")
