"""What contextual models add: a word's senses, and a look inside one sentence."""

from embedding_explorer.contextual import extra
from embedding_explorer.gui.pages.base import Sections
from embedding_explorer.gui.pages.sentence_view import SentenceView
from embedding_explorer.gui.pages.word_senses import WordSenses
from embedding_explorer.gui.session import Session
from embedding_explorer.gui.widgets.extra_notice import ExtraNotice
from embedding_explorer.gui.widgets.parts import STRETCH, Action, boxed, button, centred, column, label, row

_PURPOSE = (
    "A static model gives “bank” one vector. A contextual model gives it one in each sentence, so its "
    "senses can be told apart. This page needs such a model to be the current one."
)


class SensesPage(Sections):
    def __init__(self, session: Session, open_pretrained: Action, choose_elmo: Action) -> None:
        self._session = session
        self.word_senses, self.sentence = WordSenses(session), SentenceView(session)
        self.notice = ExtraNotice()
        self.open_button = button("Open a pretrained encoder…", open_pretrained, "primary")
        self._ways_in = boxed(row(self.open_button, button("Train ELMo on my text", choose_elmo), STRETCH))
        invitation = column(
            label("One word, many senses", "word"),
            label(_PURPOSE, "soft"),
            self._ways_in,
            self.notice,
            spacing=12,
        )
        super().__init__(
            boxed(centred(boxed(invitation), 480)),
            word=("A word's senses", self.word_senses),
            sentence=("Inside a sentence", self.sentence),
        )
        session.model_changed.connect(self._refresh)

    def showEvent(self, event: object) -> None:
        self._refresh()

    def _refresh(self) -> None:
        entry, installed = self._session.entry, extra.is_installed()
        self.notice.setVisible(not installed)
        self._ways_in.setVisible(installed)
        self.deck.turn_to(0 if installed and entry and entry.model.network else 1)
