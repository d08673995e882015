"""Numbers, lists and users' words, as messages and labels show them."""

from collections.abc import Sequence


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def short_count(count: float) -> str:
    if count >= 999_500:
        return f"{count / 1e6:.1f}M"
    return f"{count / 1e3:.0f}k" if count >= 10_000 else f"{count:,.0f}"


def byte_size(count: float) -> str:
    if count >= 1e9:
        return f"{count / 1e9:,.1f} GB"
    return f"{count / 1e6:.0f} MB" if count >= 1e6 else f"{max(1, count / 1e3):.0f} kB"


def duration(seconds: float) -> str:
    if seconds >= 5400:
        return f"{seconds / 3600:.1f} hours"
    if seconds >= 90:
        return f"{seconds / 60:.0f} min"
    return f"{seconds:.0f} s" if seconds >= 9.5 else f"{seconds:.1f} s"


def time_left(seconds: float) -> str:
    return f"{duration(seconds) if seconds >= 9.5 else f'{max(1, seconds):.0f} s'} left"


def visible(word: str) -> str:
    """The word, with characters that would not show written as escapes."""
    if word.isprintable() and word.strip():
        return word
    # Joiners are part of the spelling in Persian, Indic scripts and emoji.
    shown = (
        char
        if (char.isprintable() and (char != " " or word.strip())) or char in "\u200c\u200d"
        else f"\\u{ord(char):04x}"
        for char in word
    )
    return "".join(shown) or "(empty)"


def unused_name(name: str, taken: list[str]) -> str:
    candidates = (name if number == 1 else f"{name} {number}" for number in range(1, len(taken) + 2))
    return next(candidate for candidate in candidates if candidate not in taken)


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[:most] + "…"


def quoted(word: str) -> str:
    return f"“{visible(shortened(word, 60))}”"


def listed(items: Sequence[str], most: int = 8) -> str:
    shown = ", ".join(quoted(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"
