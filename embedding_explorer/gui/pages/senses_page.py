"""What contextual models add: a word's senses, and a look inside one sentence."""

from typing import Any

from PySide6.QtWidgets import QStackedWidget, QTabWidget, QWidget

from embedding_explorer.contextual import extra
from embedding_explorer.gui.pages.sentence_view import SentenceView
from embedding_explorer.gui.pages.word_senses import WordSenses
from embedding_explorer.gui.session import Session
from embedding_explorer.gui.widgets.extra_notice import ExtraNotice
from embedding_explorer.gui.widgets.parts import STRETCH, Action, boxed, button, column, label, row


class SensesPage(QWidget):
    def __init__(self, session: Session, open_pretrained: Action, choose_elmo: Action) -> None:
        super().__init__()
        self._session = session
        self.word_senses, self.sentence = WordSenses(session), SentenceView(session)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.word_senses, "A word's senses")
        self.tabs.addTab(self.sentence, "Inside a sentence")
        self.notice = ExtraNotice()
        self.open_button = button("Open a pretrained encoder…", open_pretrained, "primary")
        self._ways_in = boxed(row(self.open_button, button("Train ELMo on my text", choose_elmo), STRETCH))
        why = (
            "A static model gives “bank” one vector. "
            "A contextual model gives it one in each sentence, so its "
            "senses can be told apart. This page needs such a model to be the current one."
        )
        invitation = boxed(
            column(
                label("One word, many senses", "word"),
                label(why, "soft"),
                self._ways_in,
                self.notice,
                spacing=12,
            )
        )
        invitation.setFixedWidth(460)
        self._stack = QStackedWidget()
        self._stack.addWidget(boxed(column(STRETCH, row(STRETCH, invitation, STRETCH), STRETCH)))
        self._stack.addWidget(self.tabs)
        self.setLayout(column(self._stack, margins=(12, 6, 12, 8)))
        session.model_changed.connect(self._refresh)

    def showEvent(self, event: object) -> None:
        self._refresh()

    def _refresh(self) -> None:
        entry, installed = self._session.entry, extra.is_installed()
        self.notice.setVisible(not installed)
        self._ways_in.setVisible(installed)
        self._stack.setCurrentIndex(int(bool(installed and entry and entry.model.network)))

    def export(self) -> None:
        (self.word_senses, self.sentence)[self.tabs.currentIndex()].export()

    def state(self) -> dict[str, Any]:
        return {
            "tab": self.tabs.currentIndex(),
            "word": self.word_senses.state(),
            "sentence": self.sentence.state(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.tabs.setCurrentIndex(state.get("tab", 0))
        self.word_senses.restore(state.get("word", {}))
        self.sentence.restore(state.get("sentence", {}))
