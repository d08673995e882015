"""Opening a pretrained encoder, with its size shown before anything is downloaded."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from embedding_explorer.contextual import extra, hub
from embedding_explorer.core.wording import byte_size
from embedding_explorer.gui.dialogs import asking
from embedding_explorer.gui.dialogs.base import Dialog
from embedding_explorer.gui.widgets.extra_notice import ExtraNotice
from embedding_explorer.gui.widgets.parts import STRETCH, button, column, label, line_edit, row
from embedding_explorer.gui.widgets.table import Column, Table


class PretrainedDialog(Dialog):
    def __init__(self, parent: QWidget, open_encoder: Callable[[str], object]) -> None:
        super().__init__(parent, "Open a pretrained encoder", (680, 340))
        self._open = open_encoder
        if not extra.is_installed():
            self.lay_out(column(ExtraNotice(), STRETCH), close="Close")
            return
        self.table = Table("Suggested encoders", [Column("Name", word=True), Column("What it is")])
        self.table.show_rows(list(hub.SUGGESTED.items()))
        self.name = line_edit("Name or folder", "A Hugging Face name, or a folder")
        self.size_label = label(kind="soft")
        self.open_button = button("", self._go_on, "primary")
        choose = button(
            "Choose a folder…",
            self._choose_folder,
        )
        self.lay_out(
            column(self.table, row(self.name, choose), self.size_label, spacing=10), self.open_button
        )
        self.table.word_clicked.connect(self.name.setText)
        self.name.textChanged.connect(self._reset)
        self.name.returnPressed.connect(self._go_on)
        self.name.setText(next(iter(hub.SUGGESTED)))

    def _reset(self) -> None:
        self.jobs.drop(self._job)
        self._agreed = False
        self.open_button.setText("Open")
        self.size_label.setText(
            "Only its name is sent to Hugging Face. You will see the size before any download."
        )

    def _choose_folder(self) -> None:
        for path in asking.folder_to_open(self, "Choose an encoder's folder"):
            self.name.setText(str(path))

    def _go_on(self) -> None:
        name = self.name.text().strip()
        if self._agreed:
            self._show_size(0)
        else:
            self.run(lambda progress: hub.download_size(name), self._show_size)

    def _show_size(self, size: int) -> None:
        if size:
            self._agreed = True
            self.size_label.setText(f"This is a download of {byte_size(size)}. After that it works offline.")
            self.open_button.setText(f"Download {byte_size(size)}")
        else:
            self.accept()
            self._open(self.name.text().strip())
