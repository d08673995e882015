"""Sentences with a tag on every word, from CoNLL and CoNLL-U files."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from embedding_explorer.core import limits
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.files import PathLike
from embedding_explorer.core.sources import Source
from embedding_explorer.core.wording import counted, quoted

_CONLLU_COLUMNS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_ENTITY_TAG = re.compile(r"([BIESLU])(?:[-_](.+))?")
_WORD_NUMBER = re.compile(r"\d+([-.]\d+)?")


@dataclass(frozen=True)
class TaggedText:
    name: str
    words: tuple[tuple[str, ...], ...]  # for each sentence
    tags: tuple[tuple[str, ...], ...]
    path: str = ""
    column: str | None = None

    def __post_init__(self) -> None:
        if not self.words or list(map(len, self.words)) != list(map(len, self.tags)) or not all(self.words):
            raise UserError(f"{self.name} needs at least one sentence, and one tag for each word.")

    def take(self, sentences: Sequence[int]) -> "TaggedText":
        return TaggedText(
            self.name, tuple(self.words[at] for at in sentences), tuple(self.tags[at] for at in sentences)
        )


class Entity(NamedTuple):
    start: int
    stop: int
    kind: str


def marks_entities(tags: Sequence[str]) -> bool:
    """Whether a set of tags is a scheme such as BIO, as opposed to one label a word."""
    others = [tag for tag in tags if tag != "O"]
    return all(map(_ENTITY_TAG.fullmatch, others)) and ("O" in tags or any(len(tag) > 2 for tag in others))


def entities_in(tags: Sequence[str]) -> list[Entity]:
    """From IOB, BIO, BIOES or BILOU. As in CoNLL's scorer, an I- that continues nothing begins an entity."""
    found: list[Entity] = []
    open_kind = None
    for at, tag in enumerate(tags):
        if not (parts := _ENTITY_TAG.fullmatch(tag)):
            open_kind = None
            continue
        place, kind = parts[1], parts[2] or "entity"
        if place in "IEL" and kind == open_kind:
            found[-1] = found[-1]._replace(stop=at + 1)
        else:
            found.append(Entity(at, at + 1, kind))
        open_kind = kind if place in "BI" else None
    return found


def read_tagged(path: PathLike, column: str | None = None) -> TaggedText:
    """`column` is a number from 1, or a CoNLL-U name. By default: UPOS, or else the last column."""
    source = Source.from_path(path)
    limits.require_memory(40 * source.size, f"Reading {source.name}", "Open a part of it.")
    sentences = _sentences(source.read_text())
    rows = [fields for sentence in sentences for _, fields in sentence]
    width = Counter(map(len, rows)).most_common(1)[0][0] if rows else 0
    if width < 2 or sum(len(fields) == width for fields in rows) < 0.6 * len(rows):
        raise UserError(
            f"{source.name} is not a CoNLL file. It needs one word a line with its tag after a tab or a "
            "space, and an empty line after each sentence."
        )
    numbered = width > 2 and sum(bool(_WORD_NUMBER.fullmatch(fields[0])) for fields in rows) > 0.9 * len(rows)
    word_at, tag_at = int(numbered), _tag_column(column, width, numbered and width == 10, source.name)
    words, tags = [], []
    for sentence in sentences:
        # 3-4 and 3.1 number a contraction and an unspoken word. The words themselves have lines of their own.
        kept = [
            (line, fields) for line, fields in sentence if not (numbered and re.match(r"\d+[-.]", fields[0]))
        ]
        for line, fields in kept:
            if len(fields) != width or not fields[word_at] or not fields[tag_at]:
                raise UserError(
                    f"{source.name}, line {line:,}, {quoted(' '.join(fields))}: the other lines have "
                    f"{counted(width, 'column')}, with a word and its tag."
                )
        if kept:
            words.append(tuple(fields[word_at] for _, fields in kept))
            tags.append(tuple(fields[tag_at] for _, fields in kept))
    return TaggedText(source.name, tuple(words), tuple(tags), str(Path(path).absolute()), column)


def _sentences(text: str) -> list[list[tuple[int, list[str]]]]:
    lines = text.split("\n")
    with_tabs = sum("\t" in line.strip() for line in lines) > sum(" " in line.strip() for line in lines) / 2
    sentences: list[list[tuple[int, list[str]]]] = [[]]
    for number, line in enumerate(lines, 1):
        line = line.strip(" \t")
        fields = [
            field.strip(" ") for field in re.split("\t+" if with_tabs and "\t" in line else "[ \t]+", line)
        ]
        if not line.strip() or fields[0] == "-DOCSTART-":
            sentences.append([])
        elif sentences[-1] or not _is_comment(line, with_tabs):
            sentences[-1].append((number, fields))
    return [sentence for sentence in sentences if sentence]


def _is_comment(line: str, with_tabs: bool) -> bool:
    """A hashtag, or the word # itself, is not one."""
    if with_tabs:
        return line.startswith("#") and ("\t" not in line or line.startswith("# "))
    return line.startswith("# ") and ("=" in line or not line.split()[-1][0].isupper())


def _tag_column(column: str | None, width: int, is_conllu: bool, name: str) -> int:
    names = [*map(str, range(1, width + 1)), *(_CONLLU_COLUMNS if is_conllu else ())]
    if column is None:
        return _CONLLU_COLUMNS.index("upos") if is_conllu else width - 1
    if str(column).lower() not in names:
        raise UserError(f"{name} has no column {quoted(str(column))}. Its columns are {', '.join(names)}.")
    return names.index(str(column).lower()) % width
