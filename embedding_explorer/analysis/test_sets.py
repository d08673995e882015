"""Analogy questions and rated word pairs, from files or as the user types them."""

import csv
import functools
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from embedding_explorer.core.downloads import DOWNLOADS
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.files import PathLike
from embedding_explorer.core.places import resource
from embedding_explorer.core.sources import Source
from embedding_explorer.core.wording import quoted

BUILTIN_NAME = "Built-in analogies"
_RATING = re.compile(r"[-+]?(?:\d+[.,]?\d*|\.\d+)(?:[eE][-+]?\d\d?)?")


@dataclass(frozen=True)
class Questions:
    """Analogies (a, b, c, d), each in a section."""

    name: str
    items: tuple[tuple[str, ...], ...]
    sections: tuple[str, ...]


@dataclass(frozen=True)
class RatedPairs:
    name: str
    items: tuple[tuple[str, ...], ...]
    ratings: tuple[float, ...]


TestSet = Questions | RatedPairs


@functools.cache
def builtin_analogies() -> Questions:
    """The small, model-labelled set that ships with the app. Each pair is asked against the next six."""
    items, sections = list[tuple[str, ...]](), list[str]()
    for line in resource("analogy-pairs.txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            name, listing = line.split(":")
            pairs = [tuple(pair.split()) for pair in listing.split(",")]
            items += [
                pair + pairs[(at + step) % len(pairs)]
                for at, pair in enumerate(pairs)
                for step in range(1, 7)
            ]
            sections += [name] * (len(items) - len(sections))
    return Questions(BUILTIN_NAME, tuple(items), tuple(sections))


def available_test_sets(own: Mapping[str, str]) -> list[TestSet]:
    """The built-in set, the public ones that have been downloaded, and the user's own."""
    public = (
        read_test_set(each.path) for each in DOWNLOADS.values() if each.kind == "test" and each.path.exists()
    )
    return [builtin_analogies(), *public, *(parse_test_set(text, name) for name, text in own.items())]


def read_test_set(path: PathLike) -> TestSet:
    source = Source.from_path(path)
    return parse_test_set(source.read_text(), source.name)


def parse_test_set(text: str, name: str) -> TestSet:
    """Lines of four words are analogies. Lines of two words and a number are rated pairs."""
    lines, section = [], ""
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line.startswith(":"):
            section = line[1:].strip(" \t,;")
        elif not line.startswith("#") and (fields := _fields(line)):
            rating = next((field for field in fields[2:] if _RATING.fullmatch(field)), "")
            lines.append(_Line(number, tuple(fields), rating, section or "all"))
    rated = not section and 2 * sum(bool(line.rating) for line in lines) >= len(lines)

    def fits(line: _Line) -> bool:
        return bool(line.rating) if rated else len(line.fields) == 4

    # Titles and then one header may come first. Anything else that does not fit is a mistake to mend.
    header = next((at for at, line in enumerate(lines) if len(line.fields) > 2), 0)
    first = next((at for at, line in enumerate(lines) if fits(line)), None)
    items = lines if first is None else lines[min(first, header + 1) :]
    if not items or (wrong := next((line for line in items if not fits(line)), None)):
        where = (
            f", line {wrong.number:,}, {quoted(' '.join(wrong.fields))}" if items and wrong else " is empty"
        )
        raise UserError(
            f"{name}{where}: every line needs four words (man king woman queen), "
            "or else every line needs two words and a rating (cup mug 8.5)."
        )
    if rated:
        ratings = tuple(float(line.rating.replace(",", ".")) for line in items)
        return RatedPairs(name, tuple(line.fields[:2] for line in items), ratings)
    return Questions(name, tuple(line.fields for line in items), tuple(line.section for line in items))


class _Line(NamedTuple):
    number: int
    fields: tuple[str, ...]
    rating: str
    section: str


def _fields(line: str) -> list[str]:
    for delimiter in "\t;,":
        if line.count(delimiter) >= 2:
            return [field.strip() for field in next(csv.reader([line], delimiter=delimiter)) if field.strip()]
    return line.split()
