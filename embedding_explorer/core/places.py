"""Where the app keeps things: its own resources, the cache and the user's data."""

import os
from pathlib import Path

import platformdirs

APP_NAME, TITLE = "embedding-explorer", "Embedding Explorer"
PACKAGE = Path(__file__).resolve().parent.parent


def resource(name: str) -> Path:
    in_wheel = PACKAGE / "resources"
    return (in_wheel if in_wheel.is_dir() else PACKAGE.parent / "resources") / name


def cache_folder(name: str) -> Path:
    """For what can be made or fetched again."""
    return _folder(platformdirs.user_cache_path(APP_NAME, appauthor=False), name)


def data_folder(name: str) -> Path:
    """For what cannot: preferences and autosaved models."""
    return _folder(platformdirs.user_data_path(APP_NAME, appauthor=False), name)


def _folder(default: Path, name: str) -> Path:
    folder = Path(os.environ.get("EMBEDDING_EXPLORER_HOME") or default) / name
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
