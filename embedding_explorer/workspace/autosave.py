"""Keeping each finished model on disk until its workspace is saved, so that a crash loses nothing.

Each running app has a folder named after its process. One whose process is gone was left by a crash.
Only the models are kept, never the text.
"""

import os
import secrets
import shutil
import time
from pathlib import Path

import psutil

from embedding_explorer.core.places import data_folder
from embedding_explorer.core.progress import Progress
from embedding_explorer.workspace.saving import save_workspace
from embedding_explorer.workspace.workspace import SUFFIX, Entry, Workspace


class Autosave:
    def __init__(self) -> None:
        self._name = f"{os.getpid()}-{psutil.Process().create_time():.0f}-{secrets.token_hex(3)}"

    def new_path(self) -> Path:
        return data_folder(f"autosave/{self._name}") / f"{time.time_ns()}{SUFFIX}"

    def clear(self) -> None:
        shutil.rmtree(data_folder("autosave") / self._name, ignore_errors=True)


def autosave(entry: Entry, path: Path, progress: Progress) -> None:
    save_workspace(Workspace((Entry(entry.name, entry.model),)), path, progress)


def abandoned() -> list[Path]:
    """The models left by apps that did not close properly, oldest first."""
    files = data_folder("autosave").glob(f"*-*-*/*{SUFFIX}")
    return sorted((file for file in files if not _is_running(file.parent.name)), key=lambda file: file.name)


def discard(files: list[Path]) -> None:
    for file in files:
        file.unlink(missing_ok=True)
        if not any(file.parent.glob(f"*{SUFFIX}")) and not _is_running(file.parent.name):
            shutil.rmtree(file.parent, ignore_errors=True)


def _is_running(folder: str) -> bool:
    process, started, *_ = folder.split("-")
    try:
        return abs(psutil.Process(int(process)).create_time() - int(started)) < 5
    except (psutil.Error, ValueError):
        return False
