"""A drop-down for a file that is optional."""

from pathlib import Path

from embedding_explorer.gui.dialogs import asking
from embedding_explorer.gui.widgets.parts import Choice


class FileChoice(Choice):
    def __init__(self, name: str, without: str, *, folders: bool = False) -> None:
        self._usual = {"none": without, "file": "Choose a file…"} | (
            {"folder": "Choose a folder…"} if folders else {}
        )
        super().__init__(name, self._usual, 13)
        self.activated.connect(self._ask)

    @property
    def path(self) -> Path | None:
        return self.key if isinstance(self.key, Path) else None

    def choose(self, path: Path) -> None:
        self.set_options({**self._usual, path: path.name})
        self.set_key(path)

    def clear_choice(self) -> None:
        self.set_options(self._usual)

    def _ask(self) -> None:
        if self.key in ("file", "folder"):
            paths = (asking.files_to_open if self.key == "file" else asking.folder_to_open)(
                self, self.accessibleName()
            )
            self.set_key("none")
            if paths:
                self.choose(paths[0])
