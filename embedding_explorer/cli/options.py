"""Groups of options that several commands share, most of them made from the settings' own descriptions."""

import functools
import inspect
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from embedding_explorer.analysis.trust.retraining import QUICK
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.settings import Setting, described
from embedding_explorer.core.sources import Source
from embedding_explorer.core.wording import quoted
from embedding_explorer.text.options import RowFilter, TextOptions
from embedding_explorer.text.word_lists import english_stop_words, parse_pairs, parse_words

Json = Annotated[bool, typer.Option("--json", help="Print the result as one JSON value.")]
Paths = Annotated[list[Path], typer.Argument(help="Files and folders of text.", show_default=False)]
ModelPath = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A vector file or a workspace.", show_default=False)
]
TextPath = Annotated[Path, typer.Argument(help="A file or folder of text.", show_default=False)]
Using = Annotated[
    str, typer.Option(metavar="MODEL", help="A Hugging Face name, a folder, a workspace or a vector file.")
]
Seed = Annotated[int, typer.Option(min=0, max=2**31 - 1, help="Fixes the random choices.")]
Count = Annotated[int, typer.Option("-k", min=1, help="How many words to list.")]
Group = Mapping[str, Any]  # parameter name → its annotation


def option(name: str, kind: Any, help: str, panel: str, metavar: str | None = None) -> Any:
    return Annotated[
        kind | None,
        typer.Option(
            f"--{name.replace('_', '-')}",
            help=help,
            metavar=metavar,
            rich_help_panel=panel,
            show_default=False,
        ),
    ]


def from_settings(settings: Mapping[str, Setting], panel: str) -> dict[str, Any]:
    return {
        name: option(name, each.kind, each.help, panel, "|".join(each.choices or ()) or None)
        for name, each in settings.items()
    }


def with_options(**groups: Group) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Replace each named parameter of a command by a group of options. It receives those that were given."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        own = [
            parameter
            for name, parameter in inspect.signature(command).parameters.items()
            if name not in groups
        ]
        added = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
            for group in groups.values()
            for name, annotation in group.items()
        ]

        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            for name, group in groups.items():
                values = {key: arguments.pop(key) for key in group}
                arguments[name] = {key: value for key, value in values.items() if value is not None}
            command(**arguments)

        run.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *added)}
        return run

    return decorate


_READING = "Reading the corpus"
CORPUS_OPTIONS = {
    "text_column": option(
        "text_column",
        list[str],
        "A table's column of text. Repeat it for several. Guessed if left out.",
        _READING,
    ),
    "encoding": option("encoding", str, "Such as utf-8 or windows-1252. Guessed if left out.", _READING),
    "metadata": option("metadata", Path, "A spreadsheet with one row for each file.", _READING),
    "where": option(
        "where",
        list[str],
        "Keep documents such as year>=1900 or party=Whig. Also != <= and ~ (contains).",
        _READING,
    ),
    **from_settings(described(TextOptions), _READING),
    "token_pattern": option("token_pattern", str, "A regular expression that matches one token.", _READING),
    "stop_words": option("stop_words", str, "A file of words to leave out, or “english”.", _READING),
    "replacements": option("replacements", Path, "A file of lines such as: colour -> color", _READING),
}
QUICK_OPTIONS = from_settings(
    {
        name: each
        for kind in QUICK
        for name, each in described(kind).items()
        if name not in ("threads", "seed")
    },
    "Settings (chosen from the corpus if left out)",
)

MODEL_OPTIONS = {
    "name": option(
        "name", str, "Which model of a workspace. By default, the one that was current.", "Opening the model"
    ),
    "limit": option("limit", int, "Load only this many words of a vector file.", "Opening the model"),
    "labels": option(
        "labels",
        Path,
        "The words of a Projector or NumPy file, if they are not found beside it.",
        "Opening the model",
    ),
}


def text_options(given: Mapping[str, Any]) -> TextOptions:
    values = dict(given)
    values["text_columns"] = values.pop("text_column", ())
    values["filters"] = [row_filter(text) for text in values.pop("where", ())]
    if metadata := values.pop("metadata", None):
        values["metadata_file"] = str(metadata.absolute())
    if stop_words := values.get("stop_words"):
        values["stop_words"] = (
            english_stop_words()
            if stop_words == "english"
            else parse_words(Source.from_path(stop_words).read_text())
        )
    if replacements := values.get("replacements"):
        values["replacements"] = parse_pairs(Source.from_path(replacements).read_text())
    return TextOptions(**values)


def row_filter(text: str) -> RowFilter:
    if not (found := re.fullmatch(r"([^<>=!~]+)(>=|<=|!=|=|~)(.*)", text)):
        raise UserError(f"{quoted(text)} is not a filter. Write it as year>=1900, using one of = != ~ >= <=")
    return RowFilter(found[1].strip(), found[2], found[3].strip())
