"""The table of commands."""

from collections.abc import Callable

import typer

from embedding_explorer.cli import corpus_commands, model_commands, task_commands, trust_commands
from embedding_explorer.cli.options import Json
from embedding_explorer.cli.reporting import show
from embedding_explorer.gui.shortcut import describe_shortcut, make_shortcut

app = typer.Typer(
    help="Train word embeddings, and understand them. With no command, or with a file, opens the window.",
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def shortcut(as_json: Json = False) -> None:
    """Add the app to this computer's menu of applications."""
    path = make_shortcut()
    show(as_json, {"path": str(path)}, describe_shortcut(path))


COMMANDS: dict[str, Callable[..., None]] = {
    "corpus": corpus_commands.corpus,
    "train": corpus_commands.train,
    "train-more": corpus_commands.more,
    "neighbours": model_commands.neighbours,
    "analogy": model_commands.analogy,
    "convert": model_commands.convert,
    "map": model_commands.map_,
    "evaluate": model_commands.evaluate,
    "senses": corpus_commands.senses,
    "search": task_commands.search,
    "classify": task_commands.classify,
    "tag": task_commands.tag,
    "concordance": trust_commands.concordance,
    "stability": trust_commands.stability,
    "compare": trust_commands.compare,
    "bias": trust_commands.bias,
    "record": trust_commands.record,
    "shortcut": shortcut,
    "get": model_commands.get,
}
for name, command in COMMANDS.items():
    app.command(name)(command)
