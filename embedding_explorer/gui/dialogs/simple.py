"""The short dialogs: downloads, and typing or pasting a block of text."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from embedding_explorer.core.downloads import DOWNLOADS, Download, fetch
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.wording import byte_size
from embedding_explorer.gui.dialogs.base import Dialog
from embedding_explorer.gui.widgets.parts import button, column, label, line_edit, text_box
from embedding_explorer.gui.widgets.table import Column, Table

_KINDS = {"corpus": "Text", "vectors": "Vectors", "test": "Test set"}


class GetDataDialog(Dialog):
    def __init__(self, parent: QWidget, use: Callable[[Download], object]) -> None:
        super().__init__(parent, "Get data", (780, 400))
        self._use, self._downloads = use, list(DOWNLOADS.values())
        columns = [
            Column("Name"),
            Column("Kind", width=80),
            Column("Size", width=80),
            Column("Licence", width=170),
            Column("", width=100),
        ]
        self.table = Table("Downloads", columns)
        self.table.setSelectionMode(Table.SelectionMode.SingleSelection)
        self.table.show_rows(
            [
                (
                    each.title,
                    _KINDS[each.kind],
                    byte_size(each.size),
                    each.licence,
                    "Downloaded" * each.path.exists(),
                )
                for each in self._downloads
            ]
        )
        self.table.selectRow(0)
        self.table.doubleClicked.connect(lambda: self._get())
        self.get_button = button("Get and open", self._get, "primary")
        intro = label(
            "Each is downloaded once, checked, and kept on this computer. Nothing of yours is sent.", "soft"
        )
        self.lay_out(column(intro, self.table, spacing=10), self.get_button, close="Close")

    def _get(self) -> None:
        download = self._downloads[max(0, self.table.currentIndex().row())]

        def finish(path: object) -> None:
            self.accept()
            self._use(download)

        self.run(lambda progress: fetch(download, progress), finish)


class TextDialog(Dialog):
    """A name and a block of text. `accept` may raise `UserError` to keep the dialog open."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        help: str,
        accept: Callable[[str, str], object],
        name: str,
        text: str = "",
    ) -> None:
        super().__init__(parent, title, (600, 460))
        self._accept = accept
        self.name, self.text = line_edit("Name", "Name"), text_box(title)
        self.name.setText(name)
        self.text.setPlainText(text)
        self.ok_button = button("OK", self._finish, "primary")
        self.lay_out(column(self.name, label(help, "soft"), self.text, spacing=8), self.ok_button)
        self.text.setFocus()

    def _finish(self) -> None:
        try:
            if not self.name.text().strip():
                raise UserError("Give it a name.")
            self._accept(self.name.text().strip(), self.text.toPlainText())
        except UserError as error:
            self.fail(error)
        else:
            self.accept()


class ReadingDialog(Dialog):
    def __init__(self, parent: QWidget, title: str, text: str) -> None:
        super().__init__(parent, title, (520, 520))
        self.text = text_box(title)
        self.text.setReadOnly(True)
        self.text.setPlainText(text)
        self.lay_out(column(self.text), close="Close")
