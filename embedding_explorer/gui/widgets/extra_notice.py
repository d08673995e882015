"""What stands in for anything contextual while PyTorch is missing."""

from PySide6.QtWidgets import QApplication, QWidget

from embedding_explorer.contextual import extra
from embedding_explorer.gui.widgets.parts import STRETCH, button, column, label, row, text_box


class ExtraNotice(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.command = text_box("Command", height=76)
        self.command.setReadOnly(True)
        copy = button(
            "Copy the command", lambda: QApplication.clipboard().setText(self.command.toPlainText())
        )
        after = label("Run it in a terminal, then start the app again.", "soft")
        self.setLayout(column(label(extra.missing_message()), self.command, after, row(copy, STRETCH)))

    def showEvent(self, event: object) -> None:
        self.command.setPlainText(extra.install_command())
