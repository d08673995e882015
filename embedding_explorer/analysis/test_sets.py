"""Analogy questions and rated word pairs, from files or as the user types them."""

import csv
import re
from dataclasses import dataclass

from embedding_explorer.core.errors import UserError
from embedding_explorer.core.files import PathLike
from embedding_explorer.core.places import resource
from embedding_explorer.core.sources import Source
from embedding_explorer.core.wording import quoted

BUILTIN_NAME = "Built-in analogies"
_RATING = re.compile(r"[-+]?(?:\d+[.,]?\d*|\.\d+)")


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


def read_test_set(path: PathLike) -> TestSet:
    source = Source.from_path(path)
    return parse_test_set(source.read_text(), source.name)


def parse_test_set(text: str, name: str) -> TestSet:
    """Lines of four words are analogies. Lines of two words and a number are rated pairs."""
    questions, pairs, others = (list[tuple[int, tuple[str, ...]]]() for _ in range(3))  # with line numbers
    sections, ratings = [], []
    section = "all"
    for number, line in enumerate(text.split("\n"), 1):
        line = line.strip()
        if line.startswith(":"):
            section = line[1:].strip(" \t,;")
        elif line and not line.startswith("#") and (fields := _fields(line)):
            rating = next((field for field in fields[2:] if _RATING.fullmatch(field)), None)
            if len(fields) == 4 and (rating is None or section != "all" or (questions and not pairs)):
                questions.append((number, tuple(fields)))
                sections.append(section)
            elif rating is not None:
                pairs.append((number, tuple(fields[:2])))
                ratings.append(float(rating.replace(",", ".")))
            else:
                others.append((number, tuple(fields)))
    items, strays = (pairs, questions) if len(pairs) > len(questions) else (questions, pairs)
    # A title or a header may come first. Anything else that does not fit is a mistake to mend.
    wrong = [entry for entry in sorted(strays + others) if not items or entry[0] > items[0][0]]
    if wrong or not items:
        where = f", line {wrong[0][0]:,}, {quoted(' '.join(wrong[0][1]))}" if wrong else " is empty"
        raise UserError(
            f"{name}{where}: every line needs four words (man king woman queen), "
            "or else every line needs two words and a rating (cup mug 8.5)."
        )
    words = tuple(fields for _, fields in items)
    return (
        RatedPairs(name, words, tuple(ratings)) if items is pairs else Questions(name, words, tuple(sections))
    )


def _fields(line: str) -> list[str]:
    for delimiter in "\t;,":
        if line.count(delimiter) >= 2:
            return [field.strip() for field in next(csv.reader([line], delimiter=delimiter)) if field.strip()]
    return line.split()
