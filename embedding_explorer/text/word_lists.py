"""Lists of words, as the app ships them and as users type them."""

import re
from collections.abc import Sequence

from embedding_explorer.core.errors import UserError
from embedding_explorer.core.places import resource
from embedding_explorer.core.wording import quoted


def english_stop_words() -> tuple[str, ...]:
    return parse_words(resource("stop-words-english.txt").read_text(encoding="utf-8"))


def parse_words(text: str) -> tuple[str, ...]:
    """Words separated by white space, commas or semicolons. Double quotes keep several together."""
    found = re.findall(r'["“]([^"“”\n]+)["”]|([^\s,;]+)', text)
    return tuple(dict.fromkeys(inside or bare for inside, bare in found))


def format_words(words: Sequence[str]) -> str:
    """One a line, in a form that `parse_words` reads back."""
    return "\n".join(f'"{word}"' if re.search(r"[\s,;]", word) else word for word in words)


def parse_pairs(text: str) -> tuple[tuple[str, str], ...]:
    """One pair a line, as `old → new`. The arrow may also be `->`, `=>`, a tab or a comma."""
    pairs = []
    for number, line in enumerate(text.splitlines(), 1):
        if not line.strip():
            continue
        parts = re.split(r"→|->|=>|\t", line, maxsplit=1)
        parts = parts if len(parts) == 2 else line.split(",", 1)
        if len(parts) != 2 or not parts[0].strip():
            raise UserError(f"Line {number}, {quoted(line)}, is not a pair. Write it as: first -> second")
        pairs.append((parts[0].strip(), parts[1].strip()))
    return tuple(pairs)
