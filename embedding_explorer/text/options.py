"""Every choice that turns files into tokens."""

import dataclasses
from dataclasses import dataclass
from typing import Any

from embedding_explorer.core.errors import UserError
from embedding_explorer.core.settings import choice, switch, validate
from embedding_explorer.core.sources import text_codec
from embedding_explorer.core.wording import counted

COMPARISONS = {
    "=": "is",
    "!=": "is not",
    "~": "contains",
    ">=": "is at least",
    "<=": "is at most",
}


@dataclass(frozen=True)
class RowFilter:
    """Keep the documents whose `column` passes a comparison, such as `year >= 1900`."""

    column: str
    comparison: str
    value: str

    def __post_init__(self) -> None:
        if self.comparison not in COMPARISONS:
            raise UserError(f"A filter compares with one of {' '.join(COMPARISONS)}, not {self.comparison}.")

    def __str__(self) -> str:
        sign = {">=": "≥", "<=": "≤", "!=": "≠"}.get(self.comparison, self.comparison)
        return f"{self.column} {sign} {self.value}"

    def describe(self) -> str:
        return f"{self.column} {COMPARISONS[self.comparison]} {self.value}"


@dataclass(frozen=True)
class TextOptions:
    # How files become documents. Changing one of these means reading the files again.
    encoding: str | None = None
    text_columns: tuple[str, ...] = ()
    metadata_file: str | None = None
    document_per_line: bool = switch(
        "Each line is a document", "Treat each line of a text file as a document of its own."
    )

    # Which text is kept.
    filters: tuple[RowFilter, ...] = ()
    date_order: str = choice(
        "auto",
        "Dates such as 01/02/1990",
        "Whether the day or the month comes first, where the dates themselves do not show it.",
        {"auto": "Ask if unclear", "day-first": "Day first", "month-first": "Month first"},
    )
    drop_duplicates: bool = switch("Drop duplicate documents", "Keep only the first of identical documents.")
    drop_boilerplate: bool = switch(
        "Drop repeated lines",
        "Leave out lines that recur word for word, such as page headers and signatures.",
    )
    keep_gutenberg: bool = switch(
        "Keep Project Gutenberg's licence", "Train on Project Gutenberg's header and licence too."
    )
    line_breaks: str = choice(
        "auto",
        "Line breaks",
        "Context stops at the end of a paragraph. Hard-wrapped prose has its lines joined into paragraphs.",
        {"auto": "Join hard-wrapped prose", "join": "Always join lines", "keep": "Each line stands alone"},
    )

    # How text becomes tokens.
    keep_case: bool = switch("Keep capitals", "Treat “Apple” and “apple” as different words.")
    numbers: str = choice(
        "keep",
        "Numbers",
        "Keep each number as a word, replace them all with <number>, or leave them out.",
        {"keep": "Keep", "mask": "Replace with <number>", "drop": "Leave out"},
    )
    mask_links: bool = switch(
        "Mask URLs and e-mail addresses",
        "Replace web addresses with <url> and e-mail addresses with <email>.",
    )
    pretokenised: bool = switch(
        "Text is already tokenised", "Split at white space only, and keep punctuation as it stands."
    )
    token_pattern: str | None = None
    stop_words: tuple[str, ...] = ()
    replacements: tuple[tuple[str, str], ...] = ()  # whole words or runs of words
    phrases: tuple[tuple[str, ...], ...] = ()  # runs of words that become one, joined by "_"

    def __post_init__(self) -> None:
        validate(self)
        if self.encoding:
            text_codec(self.encoding)
        if self.token_pattern and self.pretokenised:
            raise UserError("Choose either a token pattern or text that is already tokenised, not both.")
        for name in ("text_columns", "filters", "stop_words", "replacements", "phrases"):
            if isinstance(values := getattr(self, name), str):
                raise UserError(f"{name} takes a list, such as [{values!r}].")
            fixed = tuple(tuple(value) if isinstance(value, list) else value for value in values)
            object.__setattr__(self, name, fixed)

    def reads_like(self, other: "TextOptions") -> bool:
        names = ("encoding", "text_columns", "metadata_file", "document_per_line")
        return all(getattr(self, name) == getattr(other, name) for name in names)

    def finds_words_like(self, other: "TextOptions") -> bool:
        edits = ("stop_words", "replacements", "phrases")
        same_edits = all(getattr(self, name) == getattr(other, name) for name in edits)
        return same_edits and self.spelling_only() == other.spelling_only()

    @property
    def hides_text(self) -> bool:
        """Whether the tokens differ from the text on purpose, so that no model may be shown the original."""
        return bool(self.replacements or self.mask_links or self.numbers != "keep")

    def for_new_text(self) -> "TextOptions":
        """The same tokens, with nothing left out for its metadata or for being repeated."""
        return dataclasses.replace(
            self, filters=(), drop_duplicates=False, drop_boilerplate=False, keep_gutenberg=True
        )

    def spelling_only(self) -> "TextOptions":
        """How words are found and spelt, with nothing that tells of the corpus."""
        names = ("keep_case", "numbers", "mask_links", "pretokenised", "token_pattern")
        return TextOptions(**{name: getattr(self, name) for name in names})

    def steps(self) -> tuple[str, ...]:
        """What is done to the text, in the past tense, and with none of its words."""
        numbers = {"mask": "masked numbers", "drop": "removed numbers"}.get(self.numbers, "")
        steps = (
            f"applied {counted(len(self.filters), 'filter')} on metadata" * bool(self.filters),
            "dropped duplicate documents" * self.drop_duplicates,
            "dropped repeated lines" * self.drop_boilerplate,
            "split it at white space"
            if self.pretokenised
            else "split it by a pattern"
            if self.token_pattern
            else "split it into words without punctuation",
            "kept capitals" if self.keep_case else "lower-cased it",
            numbers,
            "masked web and e-mail addresses" * self.mask_links,
            f"made {counted(len(self.replacements), 'replacement')}" * bool(self.replacements),
            f"joined {counted(len(self.phrases), 'phrase')}" * bool(self.phrases),
            f"removed {counted(len(self.stop_words), 'stop word')}" * bool(self.stop_words),
        )
        return tuple(filter(None, steps))

    def to_json(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "TextOptions":
        return cls(**{**data, "filters": [RowFilter(**entry) for entry in data.get("filters", ())]})
