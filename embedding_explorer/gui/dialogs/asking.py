"""The small questions: which file, what name, yes or no."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog, QMessageBox, QWidget

from embedding_explorer.core.places import TITLE, data_folder
from embedding_explorer.core.sources import plain_suffix
from embedding_explorer.gui.jobs import Jobs
from embedding_explorer.gui.session import Session


def preferences() -> QSettings:
    return QSettings(str(data_folder("preferences") / "window.ini"), QSettings.Format.IniFormat)


def session_of(widget: QWidget) -> Session:
    top: Any = widget
    while top.parentWidget():
        top = top.parentWidget()
    return top.session


def jobs_of(widget: QWidget) -> Jobs:
    return session_of(widget).jobs


def _last_folder() -> str:
    return str(preferences().value("folder", str(Path.home())))


def _remembered(paths: Sequence[str]) -> list[Path]:
    found = [Path(path) for path in paths if path]
    if found:
        preferences().setValue("folder", str(found[0].parent))
    return found


def files_to_open(parent: QWidget, title: str, kinds: str = "") -> list[Path]:
    return _remembered(QFileDialog.getOpenFileNames(parent, title, _last_folder(), kinds)[0])


def folder_to_open(parent: QWidget, title: str) -> list[Path]:
    return _remembered([QFileDialog.getExistingDirectory(parent, title, _last_folder())])


def file_name(title: str) -> str:
    return re.sub(r'[<>:"/\\|?*.\x00-\x1f]+', " ", title).strip()


def file_and_kind_to_save(
    parent: QWidget, title: str, name: str, kinds: Mapping[str, str]
) -> tuple[Path, str] | None:
    """`kinds` maps each kind's name to its ending. An ending that the user types decides the kind."""
    filters = {f"{kind} (*{ending})": kind for kind, ending in kinds.items()}
    suggestion = Path(_last_folder(), file_name(name))
    typed, chosen = QFileDialog.getSaveFileName(parent, title, str(suggestion), ";;".join(filters))
    if not typed:
        return None
    (path,) = _remembered([typed])
    if named := next((kind for kind, ending in kinds.items() if ending == plain_suffix(path.name)), None):
        return path, named
    kind = filters.get(chosen, next(iter(kinds)))
    path = path.with_name(path.name + kinds[kind])
    # The dialog checked only the name without its ending.
    if path.exists() and choose(parent, f"{path.name} already exists. Replace it?", ["Replace"]) is None:
        return None
    return path, kind


def file_to_save(parent: QWidget, title: str, name: str, kinds: Mapping[str, str]) -> Path | None:
    found = file_and_kind_to_save(parent, title, name, kinds)
    return found[0] if found else None


def choose(parent: QWidget, question: str, answers: Sequence[str]) -> str | None:
    """One of the answers, or None for Cancel."""
    box = QMessageBox(QMessageBox.Icon.NoIcon, TITLE, question, QMessageBox.StandardButton.Cancel, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    buttons = [box.addButton(answer, QMessageBox.ButtonRole.AcceptRole) for answer in answers]
    box.setDefaultButton(buttons[0])
    box.exec()
    chosen = box.clickedButton()
    box.deleteLater()
    return next((answer for answer, each in zip(answers, buttons, strict=True) if each is chosen), None)


def text(parent: QWidget, title: str, prompt: str, start: str = "") -> str:
    answer, accepted = QInputDialog.getText(parent, title, prompt, text=start)
    return answer.strip() if accepted else ""


def number(parent: QWidget, title: str, prompt: str, start: int, low: int, high: int) -> int | None:
    answer, accepted = QInputDialog.getInt(parent, title, prompt, start, low, high)
    return answer if accepted else None
