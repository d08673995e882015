"""What an empty window shows."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QPushButton, QWidget

from embedding_explorer.core.downloads import DOWNLOADS
from embedding_explorer.core.places import TITLE
from embedding_explorer.core.wording import byte_size
from embedding_explorer.gui.opener import Opener, recent_paths
from embedding_explorer.gui.theme import icon
from embedding_explorer.gui.widgets.parts import (
    STRETCH,
    Action,
    boxed,
    button,
    centred,
    column,
    heading,
    label,
    literal,
    row,
)


def _card(title: str, text: str, action: Action) -> QPushButton:
    card = button("", action, "card")
    card.setAccessibleName(title)
    card.setFixedHeight(128)
    card.setLayout(column(label(title, "name"), label(text, "soft"), STRETCH, margins=(18, 16, 18, 12)))
    for child in card.findChildren(QLabel):
        child.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
    return card


class WelcomePage(QWidget):
    def __init__(self, opener: Opener, learn: Action) -> None:
        super().__init__()
        self._opener = opener
        logo = label(wrap=False)
        logo.setPixmap(icon("app").pixmap(64, 64))
        self.sample_button = _card(
            "Try the sample",
            "Train on the State of the Union addresses, and watch the map form. It takes a few seconds.",
            opener.try_sample,
        )
        self.starter_button = _card(
            "Open the starter vectors",
            "30,000 words learnt from Wikipedia, ready for king − man + woman.",
            opener.open_starter,
        )
        self.open_button = _card(
            "Use your own text",
            "Open or drop text, PDF, Word, spreadsheets, a vector file or a workspace.",
            opener.ask_for_files,
        )
        self.learn_button = _card(
            "Take the lessons",
            "Six short lessons show how each kind of model learns, a step at a time.",
            learn,
        )
        self.download_buttons = {
            key: button(
                f"{title} ({byte_size(DOWNLOADS[key].size)})",
                partial(lambda key: opener.download(DOWNLOADS[key]), key),
                "link",
            )
            for key, title in (("text8", "Wikipedia text"), ("glove-wiki-gigaword-50", "GloVe vectors"))
        }
        self.recent = column(spacing=2)
        own = (
            button("A whole folder…", opener.ask_for_folder, "link"),
            button("Pasted text…", opener.ask_for_text, "link"),
        )
        lists = row(
            column(
                heading("Download"),
                *self.download_buttons.values(),
                button("More…", opener.ask_for_data, "link"),
                STRETCH,
                spacing=2,
            ),
            column(heading("Recent"), self.recent, STRETCH, spacing=2),
            column(heading("Also open"), *own, STRETCH, spacing=2),
            spacing=50,
            margins=(18, 0, 18, 0),
        )
        for number in range(3):
            lists.setStretch(number, 1)
        words = column(
            label(TITLE, "title"),
            label(
                "Train word embeddings on your own text, and see what they have learnt. "
                "Your text stays on this computer.",
                "soft",
            ),
            spacing=0,
        )
        title = row(logo, words, spacing=18)
        title.setStretch(1, 1)
        body = boxed(
            column(
                title,
                row(self.sample_button, self.starter_button, self.open_button, self.learn_button, spacing=14),
                lists,
                spacing=30,
            )
        )
        self.setLayout(centred(body, 1020))

    def showEvent(self, event: object) -> None:
        while (item := self.recent.takeAt(0)) and (widget := item.widget()):
            widget.deleteLater()
        paths = recent_paths()[:4]
        for path in paths:
            self.recent.addWidget(self._recent_button(path))
        if not paths:
            self.recent.addWidget(label("Nothing yet", "soft"))

    def _recent_button(self, path: Path) -> QPushButton:
        name = self.fontMetrics().elidedText(path.name, Qt.TextElideMode.ElideMiddle, 220)
        return button(literal(name), lambda: self._opener.open([path]), "link", str(path))
