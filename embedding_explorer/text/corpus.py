"""A corpus: documents, and token ids that lead back to their text."""

import dataclasses
import functools
import hashlib
import itertools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from embedding_explorer.core import limits
from embedding_explorer.core.arrays import Bools, Ints, frozen
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.wording import counted, quoted
from embedding_explorer.text import spelling
from embedding_explorer.text.documents import Documents, Finding
from embedding_explorer.text.options import RowFilter, TextOptions
from embedding_explorer.text.passages import GUTENBERG_NOTE, find_passages
from embedding_explorer.text.tokens import Tokens, tokenise


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    name: str
    source: Documents  # everything that was read, including what the options leave out
    options: TextOptions
    words: tuple[str, ...]  # by falling frequency
    counts: Ints
    tokens: Ints  # int32 positions in `words`
    passage_starts: Ints  # each passage's first token, then the number of tokens
    passage_lines: Ints  # each passage's first and last line in `source`
    kept_documents: Bools
    findings: tuple[Finding, ...]  # what was done to the text; `check_corpus` adds the diagnosis
    paths: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<Corpus {self.name!r}: {self.describe()}>"

    @classmethod
    def from_texts(
        cls, texts: Iterable[str], options: TextOptions | None = None, *, name: str = "Text"
    ) -> "Corpus":
        """One document for each text."""
        if isinstance(texts, str):
            raise UserError("from_texts takes a list of texts. For a single text, pass [text].")
        return build_corpus(name, Documents.from_texts(texts), options or TextOptions(), Progress())

    @property
    def document_count(self) -> int:
        return int(self.kept_documents.sum())

    @property
    def metadata(self) -> pl.DataFrame:
        """One row for each document that was read. `kept_documents` marks those that are trained on."""
        return self.source.metadata

    @property
    def options_as_read(self) -> TextOptions:
        """With the columns of text named, even if they were guessed."""
        return dataclasses.replace(self.options, text_columns=self.source.text_columns)

    @functools.cached_property
    def passage_documents(self) -> Ints:
        return np.searchsorted(self.source.starts, self.passage_lines[:, 0], side="right") - 1

    @functools.cached_property
    def document_starts(self) -> Ints:
        """Each document's first token, then the number of tokens."""
        return self.passage_starts[np.searchsorted(self.passage_documents, np.arange(len(self.source) + 1))]

    @functools.cached_property
    def document_names(self) -> pl.Series:
        """A document's title, or else its file, with its number there if the file has several."""
        file, titles = pl.col("file"), [name for name in self.metadata.columns if name.lower() == "title"]
        number = (pl.int_range(pl.len()).over("file") + 1).cast(pl.String)
        name = (
            pl.when(file.is_unique() & (file != ""))
            .then(file)
            .otherwise((file + " #" + number).str.strip_chars())
        )
        return self.metadata.select(
            pl.coalesce(*(pl.col(title).replace("", None) for title in titles), name)
        ).to_series()

    def document_name(self, document: int) -> str:
        return self.document_names[int(document)]

    def describe_document(self, document: int) -> str:
        """Its name and metadata, in one line."""
        cells = self.metadata.row(int(document), named=True).items()
        more = (
            f"{name}: {value[:60]}"
            for name, value in cells
            if value and name.lower() not in ("file", "title")
        )
        return " · ".join([self.document_name(document), *itertools.islice(more, 8)])

    @functools.cached_property
    def index(self) -> dict[str, int]:
        return {word: position for position, word in enumerate(self.words)}

    @functools.cached_property
    def fingerprint(self) -> str:
        """The same for any two corpora that train alike."""
        digest = hashlib.sha256("\n".join(self.words).encode())
        digest.update(self.tokens.astype("<i4", copy=False).data)
        digest.update(self.passage_starts.astype("<i8", copy=False).data)
        return digest.hexdigest()

    def prepared(self) -> "Corpus":
        """Itself, checked for words and with its fingerprint worked out, so that later calls are instant."""
        self.require_words()
        _ = self.fingerprint, self.index, self.document_starts
        return self

    def describe(self) -> str:
        return (
            f"{counted(self.document_count, 'document')}, {counted(len(self.tokens), 'word')}, "
            f"{len(self.words):,} distinct"
        )

    def steps(self) -> tuple[str, ...]:
        """What was done to the text, in the past tense: what it turned out to need, then the options."""
        done = {
            "removed Project Gutenberg's headers and licences": any(
                each.message.startswith(GUTENBERG_NOTE) for each in self.findings
            ),
            "joined wrapped lines into paragraphs": np.diff(self.passage_lines).any(),
        }
        return (*(step for step, needed in done.items() if needed), *self.options.steps())

    def commonest(self, k: int = 50) -> list[tuple[str, int]]:
        return list(zip(self.words[:k], self.counts[:k].tolist(), strict=True))

    def count(self, word: str) -> int:
        """How often a typed word occurs, once spelt as the corpus spells it."""
        return int(self.counts[self.index[spelt]]) if (spelt := self.spelling_of(word)) else 0

    def spelling_of(self, word: str) -> str | None:
        return next((form for form in spelling.spellings_of(word, self.options) if form in self.index), None)

    def vocabulary_size(self, min_count: int) -> int:
        return int(np.count_nonzero(self.counts >= min_count))

    def passage_text(self, passage: int, most_characters: int | None = None) -> str:
        first, last = self.passage_lines[passage].tolist()
        lines = self.source.lines[first : last + 1]
        if most_characters is not None:
            lines = lines.head(most_characters).str.head(most_characters)
        return "\n".join(lines)[:most_characters]

    def passage_words(self, passage: int, most: int | None = None) -> list[str]:
        start, stop = self.passage_starts[passage : passage + 2]
        return [self.words[token] for token in self.tokens[start:stop][:most]]

    def with_options(self, options: TextOptions, progress: Progress | None = None) -> "Corpus":
        """The same documents, prepared another way. Options about reading files do not apply."""
        return build_corpus(self.name, self.source, options, progress or Progress(), self.paths)

    def where(self, *filters: RowFilter, progress: Progress | None = None) -> "Corpus":
        """A slice: the documents that also pass these filters."""
        part = self.with_options(
            dataclasses.replace(self.options, filters=(*self.options.filters, *filters)), progress
        )
        if filters and not part.document_count:
            raise UserError(
                f"There is no document in {self.name} whose "
                f"{' and '.join(each.describe() for each in filters)}."
            )
        return dataclasses.replace(part, name=", ".join([self.name, *map(str, filters)]))

    def with_phrases(self, phrases: Iterable[Sequence[str]], progress: Progress | None = None) -> "Corpus":
        """Join each run of words, such as ("new", "york"), into one. Replaces any earlier phrases."""
        runs = tuple((phrase,) if isinstance(phrase, str) else tuple(phrase) for phrase in phrases)
        return self.with_options(dataclasses.replace(self.options, phrases=runs), progress)

    def require_words(self) -> None:
        if len(self.tokens):
            return
        if self.options.filters and not self.document_count:
            raise UserError("The filters leave no document in the corpus. Loosen or remove one.")
        if len(self.passage_lines):
            raise UserError("The corpus has text, but no words in it. Check the encoding and token options.")
        raise UserError("The corpus is empty: there is no text in it.")


def build_corpus(
    name: str, documents: Documents, options: TextOptions, progress: Progress, paths: tuple[str, ...] = ()
) -> Corpus:
    progress.stage("Finding words")
    size = int(documents.lines.str.len_bytes().cast(pl.Int64).sum())
    limits.require_memory(1.5 * size, "Finding the words in this text", "Open a part of it.")
    passages = find_passages(documents, options)
    findings = [*documents.findings, *passages.findings]
    tokens = tokenise(documents.lines.gather(passages.lines), passages.starts, options, progress)
    tokens, counts = _edited(tokens, options, findings).by_frequency()
    first_and_last = np.column_stack([passages.starts[:-1], passages.starts[1:] - 1])
    return Corpus(
        name,
        documents,
        options,
        tuple(tokens.words.to_list()),
        frozen(counts),
        frozen(tokens.ids),
        frozen(tokens.starts),
        frozen(passages.lines[first_and_last]),
        frozen(passages.kept_documents),
        tuple(findings),
        paths,
    )


def _edited(tokens: Tokens, options: TextOptions, findings: list[Finding]) -> Tokens:
    """Apply replacements, phrases, the choice about numbers and stop words, in that order."""

    def runs(texts: Iterable[str]) -> list[tuple[str, ...]]:
        column = pl.Series(list(texts), dtype=pl.String)
        return [tuple(words) for words in spelling.split_words(column, options).to_list()]

    def drop(dropped: pl.Series, what: str) -> Tokens:
        result = tokens.without(dropped.to_numpy())
        lost = len(tokens.ids) - len(result.ids)
        share = lost / max(1, len(tokens.ids))
        findings.append(Finding("note", f"Left out {counted(lost, what)}, {share:.1%} of the tokens."))
        return result

    if options.replacements or options.phrases:
        from embedding_explorer.text.rewriting import rewrite  # loads Numba

        for old, _ in options.replacements:
            spelt = "".join(runs([old])[0])
            if not spelt or any(symbol not in spelt for symbol in re.findall(r"[+#&@$%*=/]", old)):
                raise UserError(
                    f"Cannot replace {quoted(old)}: its symbols are not part of any token, "
                    "so other words would "
                    "change too. Keep them with a token pattern, or with “Text is already tokenised”."
                )
        olds, news = (runs(pair[side] for pair in options.replacements) for side in (0, 1))
        tokens = rewrite(tokens, dict(zip(olds, news, strict=True)))
        phrases = runs(" ".join(phrase) for phrase in options.phrases)
        tokens = rewrite(tokens, {phrase: ("_".join(phrase),) for phrase in phrases})
    if options.numbers == "mask":
        tokens = tokens.renamed(tokens.words.str.replace(spelling.IS_NUMBER, spelling.NUMBER))
    elif options.numbers == "drop":
        tokens = drop(tokens.words.str.contains(spelling.IS_NUMBER), "number")
    if options.stop_words:
        stop_words = [spelling.lower(spelling.mend(word)) for word in options.stop_words]
        tokens = drop(tokens.words.str.to_lowercase().is_in(stop_words), "stop word")
    return tokens
