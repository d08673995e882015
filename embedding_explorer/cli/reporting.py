"""How commands talk: results on standard output; progress, notices and mistakes on standard error."""

import contextlib
import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from embedding_explorer.core.progress import Progress
from embedding_explorer.core.wording import time_left, visible


@contextlib.contextmanager
def watched() -> Iterator[Progress]:
    """A progress object with a bar, if someone is there to see it."""
    progress = Progress()
    try:
        with _bar(progress) if sys.stderr.isatty() else contextlib.nullcontext():
            yield progress
    finally:
        progress.cancel()  # stops any workers after Ctrl+C


def _bar(progress: Progress) -> Any:
    from rich.console import Console
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    def render() -> Table:
        left, line = progress.seconds_left, Table.grid(padding=(0, 2))
        loss = f"loss {progress.curve[-1][1]:.3f}" if progress.curve and progress.can_stop else ""
        bar = ProgressBar(None if progress.fraction is None else 1, progress.fraction or 0, width=30)
        line.add_row(Text(progress.label), bar, time_left(left) if left else "", loss)
        return line

    return Live(
        get_renderable=render,
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=10,
        redirect_stdout=False,
    )


def tell(messages: Iterable[str]) -> None:
    for message in messages:
        print(message, file=sys.stderr)


def show(as_json: bool, value: Any, text: str) -> None:
    print(json.dumps(value, allow_nan=False) if as_json else text)


def columns(rows: Sequence[Sequence[str]]) -> str:
    cells = [[visible(cell) if cell else "" for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
