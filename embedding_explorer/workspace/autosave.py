"""Keeping unsaved work on disk, so that a crash loses nothing.

Each running app has a folder named after its process. One whose process is gone was left by a crash.
The text is never kept, as it may be meant to stay on a drive of its own.
"""

import dataclasses
import json
import os
import secrets
import shutil
import time
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from embedding_explorer.analysis.supervised.classifying import Classifier
from embedding_explorer.analysis.supervised.tagging import Tagger
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.files import PathLike
from embedding_explorer.core.places import data_folder
from embedding_explorer.core.progress import Progress
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.text.options import TextOptions
from embedding_explorer.text.reading import read_corpus
from embedding_explorer.vectors.model import Model
from embedding_explorer.workspace.opening import open_workspace
from embedding_explorer.workspace.saving import save_workspace
from embedding_explorer.workspace.workspace import FINDINGS, SUFFIX, Workspace

_MODEL, _OTHER = "model", "other"
_ORIGINS = "origins"  # in the view: the files that were open
_HIDDEN_WORD = "…"


class Autosave:
    def __init__(self) -> None:
        self._name = f"{os.getpid()}-{psutil.Process().create_time():.0f}-{secrets.token_hex(3)}"

    def write(self, part: Workspace, progress: Progress) -> Path:
        kind = _MODEL if part.models else _OTHER
        path = data_folder(f"autosave/{self._name}") / f"{time.time_ns()}-{kind}{SUFFIX}"
        save_workspace(_without_quotes(part), path, progress)
        return path

    def clear(self) -> None:
        shutil.rmtree(data_folder("autosave") / self._name, ignore_errors=True)


def parts_of(
    workspace: Workspace, saved_as: Path | None, is_own: Callable[[Model], bool]
) -> dict[Hashable, Workspace]:
    """The pieces that are written apart, each under a key that changes whenever the piece does.

    A model that is not the user's own can be opened again, so it counts only once it has results.
    """
    parts: dict[Hashable, Workspace] = {}
    for entry in workspace.models:
        slow = tuple(each for each in entry.encodings if each.complete and entry.model.network)
        if (results := (*slow, *entry.heads, *filter(None, [entry.ensemble]))) or is_own(entry.model):
            kept = dataclasses.replace(entry, corpus=None, layouts=(), encodings=slow)
            parts[entry.model, entry.name, results] = Workspace((kept,))
    for name in FINDINGS:
        if found := getattr(workspace, name):
            parts[found] = Workspace(**{name: found})
    typed = dataclasses.replace(workspace, models=(), current_model=-1).without_text()
    texts = [
        (each.paths, each.options.to_json(), each.fingerprint) for each in workspace.corpora if each.paths
    ]
    view = {**typed.view, _ORIGINS: {"workspace": saved_as and str(saved_as), "texts": texts}}
    parts[json.dumps([typed.word_lists, typed.test_sets, view])] = dataclasses.replace(typed, view=view)
    return parts


class Recovered(NamedTuple):
    parts: dict[Path, Workspace]
    saved_as: Path | None  # the workspace that was open,
    saved: Workspace  # as it was last saved
    corpora: list[Corpus]  # read again from their files
    problems: list[str]


def recover(files: list[Path], progress: Progress) -> Recovered:
    """The pieces, with whatever else was open and can be found again."""
    problems: list[str] = []

    def attempt(read: Callable[..., Any], *paths: PathLike, **options: Any) -> Any:
        try:
            return read(*paths, progress=progress, **options).prepared()
        except UserError as error:
            problems.append(str(error))

    parts = {file: part for file in files if (part := attempt(open_workspace, file))}
    origins: dict[str, Any] = next(
        (part.view[_ORIGINS] for part in reversed(parts.values()) if _ORIGINS in part.view), {}
    )
    saved = origins.get("workspace") and attempt(open_workspace, origins["workspace"])
    held = {corpus.fingerprint for corpus in saved.corpora} if saved else set()
    corpora = (
        attempt(read_corpus, *paths, options=TextOptions.from_json(options))
        for paths, options, fingerprint in origins.get("texts", ())
        if fingerprint not in held
    )
    saved_as = Path(origins["workspace"]) if saved else None
    return Recovered(parts, saved_as, saved or Workspace(), list(filter(None, corpora)), problems)


def _without_quotes(part: Workspace) -> Workspace:
    def classifier(old: Classifier) -> Classifier:
        return dataclasses.replace(
            old, report=dataclasses.replace(old.report, texts=old.report.texts.str.head(0))
        )

    def tagger(old: Tagger) -> Tagger:
        words = tuple((_HIDDEN_WORD,) * len(sentence) for sentence in old.report.examples.words)
        examples = dataclasses.replace(old.report.examples, words=words)
        return dataclasses.replace(old, report=dataclasses.replace(old.report, examples=examples))

    models = tuple(
        dataclasses.replace(
            entry,
            classifiers=tuple(map(classifier, entry.classifiers)),
            taggers=tuple(map(tagger, entry.taggers)),
        )
        for entry in part.models
    )
    return dataclasses.replace(
        part, models=models, comparison=part.comparison and part.comparison.without_text()
    )


def count_models(files: list[Path]) -> int:
    return sum(file.stem.endswith(_MODEL) for file in files)


def abandoned() -> list[Path]:
    """The pieces left by apps that did not close properly, oldest first."""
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
