"""Dates in their usual spellings."""

import re
import warnings
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta

from dateutil import parser

from embedding_explorer.core.errors import UserError
from embedding_explorer.core.wording import quoted

_YEAR = re.compile(r"(?:c(?:a|irca)?\.? ?|\[)?(\d{4})(?:\.0+|s|\??\]?)", re.IGNORECASE)
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年] ?(\d{1,2})(?:[-/.月] ?(\d{1,2}))?[月日.]?(?:[T ].*)?")
_COMPACT = re.compile(r"([12]\d{3})(\d\d)(\d\d)")
_YEAR_LAST = re.compile(r"(\d{1,2})[-/.] ?(\d{1,2})[-/.] ?(\d{4})(?:[T ,].*)?")
_SERIAL = re.compile(r"(\d{5})(?:\.\d+)?")  # a spreadsheet's count of days
_UNIX_TIME = re.compile(r"(1\d{9})(?:\d{3})?")


class AmbiguousDates(UserError):
    """Nothing in a column shows whether the day or the month comes first."""


def parse_dates(values: Iterable[str | None], order: str = "auto") -> dict[str, date]:
    """The date for each value that spells one. A missing day or month counts as the first."""
    distinct = {value for value in values if value}
    day_first = order == "day-first" if order != "auto" else _day_comes_first(distinct)
    parsed = ((value, _parse(value.strip(), day_first)) for value in distinct)
    return {value: found for value, found in parsed if found}


def parse_year(value: str) -> int | None:
    """The year, which needs no answer about the order of day and month."""
    found = _parse(value.strip(), True) or _parse(value.strip(), False)
    return found.year if found else None


def _day_comes_first(values: set[str]) -> bool:
    matches = sorted((found for value in values if (found := _YEAR_LAST.fullmatch(value.strip()))), key=str)
    day_first = [found[0] for found in matches if int(found[1]) > 12 >= int(found[2])]
    month_first = [found[0] for found in matches if int(found[2]) > 12 >= int(found[1])]
    unclear = [found[0] for found in matches if int(found[1]) != int(found[2])]
    if day_first and month_first:
        problem = (
            f"{quoted(day_first[0])} has the day first, but {quoted(month_first[0])} has the month first"
        )
    elif unclear and not day_first and not month_first:
        problem = f"{quoted(min(unclear))} could have the day or the month first"
    else:
        return bool(day_first)
    raise AmbiguousDates(f"{problem}. Which comes first? Choose the date order in the corpus options.")


def _parse(value: str, day_first: bool) -> date | None:
    try:
        if found := _YEAR.fullmatch(value):
            return date(int(found[1]), 1, 1)
        if found := _YEAR_FIRST.fullmatch(value) or _COMPACT.fullmatch(value):
            return date(int(found[1]), int(found[2]), int(found[3] or 1))
        if found := _YEAR_LAST.fullmatch(value):
            first, second, year = map(int, found.groups())
            return date(year, second, first) if day_first else date(year, first, second)
        if found := _UNIX_TIME.fullmatch(value):
            return datetime.fromtimestamp(int(found[1]), UTC).date()
        if found := _SERIAL.fullmatch(value):
            return date(1899, 12, 30) + timedelta(int(found[1]))
        # A two-digit year does not say its century, so only a full year is accepted.
        if len(value) < 60 and (year_found := re.search(r"\b\d{4}\b", value)):
            with warnings.catch_warnings(action="ignore"):  # about time zones, which do not matter here
                result = parser.parse(value, default=datetime(1, 1, 1), dayfirst=day_first).date()
            return result if result.year == int(year_found[0]) else None
    except (ValueError, OverflowError):
        pass
    return None
