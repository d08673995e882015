"""The table of commands."""

from collections.abc import Callable

import typer

from embedding_explorer.cli import corpus_commands, model_commands

app = typer.Typer(
    help="Train word embeddings, and understand them. With no command, or with a file, opens the window.",
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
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
    "get": model_commands.get,
}
for name, command in COMMANDS.items():
    app.command(name)(command)
