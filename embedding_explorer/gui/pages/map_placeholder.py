"""What stands in for the map: a corpus that is ready to train, or the reason that there is no map."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from embedding_explorer.gui.widgets.parts import Action, boxed, button, centred, column, label
from embedding_explorer.gui.widgets.table import Column, Table
from embedding_explorer.text.corpus import Corpus


class MapPlaceholder(QWidget):
    def __init__(self, train: Action) -> None:
        super().__init__()
        self.title, self.message = label(kind="word"), label(kind="soft")
        columns = [
            Column("Commonest words"),
            Column("Count", ",", width=90),
            Column("Share", ".1%", width=70),
        ]
        self.words = Table("Commonest words", columns, visible_rows=12)
        self.train_button = button("Train a model on it", train, "primary")
        for each in (self.title, self.message):
            each.setAlignment(Qt.AlignmentFlag.AlignCenter)
        body = boxed(column(self.title, self.message, self.words, self.train_button, spacing=12))
        self.setLayout(centred(body, 380))

    def say(self, message: str, corpus: Corpus | None = None) -> None:
        self.message.setText(message)
        for widget in (self.title, self.words, self.train_button):
            widget.setVisible(corpus is not None)
        if corpus:
            self.title.setText(corpus.name)
            self.words.show_rows(
                [(word, count, count / len(corpus.tokens)) for word, count in corpus.commonest(200)]
            )
