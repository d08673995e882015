"""The `embedding-explorer` program."""

import io
import sys
from pathlib import Path

from embedding_explorer import __version__
from embedding_explorer.core.errors import UserError, explain
from embedding_explorer.core.places import data_folder


def main(given: list[str] | None = None) -> None:
    # `given` stays None for Typer, which expands Windows wildcards only in its own reading.
    arguments = sys.argv[1:] if given is None else given
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a console that lacks a character must not end the run
            # Windows would write redirected output in its legacy encoding.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    try:
        if arguments == ["--version"]:
            print(__version__)
        elif not arguments or _names_a_file(arguments[0]):
            _open_window([Path(argument) for argument in arguments])
        else:
            from embedding_explorer.cli.commands import app

            app(given, prog_name="embedding-explorer")
    except UserError as error:
        sys.exit(f"Error: {error}")
    except MemoryError as error:
        sys.exit(f"Error: {explain(error)}")


def window() -> None:
    """The launcher that opens no console. Without one, libraries that print would fail."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, (data_folder("logs") / f"{name}.log").open("w", encoding="utf-8", buffering=1))
    main([str(Path(argument).absolute()) for argument in sys.argv[1:]])


def _names_a_file(argument: str) -> bool:
    """A command wins over a folder of the same name, such as `corpus`."""
    if argument.startswith("-"):
        return False
    if not argument.replace("-", "").isalpha():
        return True
    from embedding_explorer.cli.commands import COMMANDS

    return Path(argument).exists() and argument not in COMMANDS


def _open_window(paths: list[Path]) -> None:
    from embedding_explorer.gui.system_check import check_system

    if missing := [path for path in paths if not path.exists()]:
        raise UserError(f"{missing[0]} does not exist.")
    check_system(window=True)
    from embedding_explorer.gui.app import run

    run(paths)
