"""The current corpus at a glance."""

from functools import partial

from PySide6.QtWidgets import QWidget

from embedding_explorer.core.wording import counted, short_count
from embedding_explorer.gui.dialogs.phrases import PhrasesDialog
from embedding_explorer.gui.opener import Opener, prepare_corpus
from embedding_explorer.gui.session import Session
from embedding_explorer.gui.widgets.parts import (
    STRETCH,
    Action,
    Choice,
    WordLinks,
    boxed,
    button,
    column,
    heading,
    label,
    row,
    show_menu,
    tool,
)
from embedding_explorer.text.check import check_corpus
from embedding_explorer.text.documents import Finding
from embedding_explorer.training import defaults

_COMMONEST = 8


class CorpusPanel(QWidget):
    def __init__(self, session: Session, opener: Opener) -> None:
        super().__init__()
        self._session, self._opener = session, opener
        self.name, self.chooser = label(kind="name"), Choice("Corpus")
        self.size_label, self.commonest = label(kind="soft"), WordLinks("small")
        self.check_button = button(
            "", lambda: self.prepare(on_check=True), "link", "What was left out, and what may affect results"
        )
        self.prepare_button = button(
            "Prepare…", self.prepare, tip="Preview the tokens, and choose how the text is read"
        )
        self.phrases_button = button("Phrases…", self.phrases, tip="Join words such as “new york” into one")
        self.menu_button = tool("more", "Open or remove a corpus", self._show_menu)
        self._details = boxed(
            column(
                self.size_label,
                self.commonest,
                self.check_button,
                row(self.prepare_button, self.phrases_button),
                spacing=4,
            )
        )
        self._invitation = boxed(
            column(
                label("Open or drop some text to train a model of your own.", "soft"),
                button("Open files…", opener.ask_for_files),
            )
        )
        self.setLayout(
            column(
                row(heading("Corpus"), STRETCH, self.menu_button),
                self.name,
                self.chooser,
                self._details,
                self._invitation,
                spacing=3,
            )
        )
        self.chooser.chosen.connect(lambda: session.choose_corpus(session.corpora[self.chooser.key]))
        self.commonest.clicked.connect(session.select)
        session.corpus_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        corpus, corpora = self._session.corpus, self._session.corpora
        self.name.setVisible(len(corpora) == 1)
        self.chooser.setVisible(len(corpora) > 1)
        self._details.setVisible(corpus is not None)
        self._invitation.setVisible(corpus is None)
        if corpus is None:
            return
        self.name.setText(corpus.name)
        self.chooser.set_options({at: each.name for at, each in enumerate(corpora)})
        self.chooser.set_key(corpora.index(corpus))
        words, distinct = short_count(len(corpus.tokens)), short_count(len(corpus.words))
        self.size_label.setText(
            f"{words} words, {distinct} distinct\n{counted(corpus.document_count, 'document')}"
        )
        self.commonest.show_words("Commonest: ", corpus.words[:_COMMONEST])
        self.check_button.setText("Corpus check")
        self._session.jobs.start(
            "check corpus",
            lambda progress: check_corpus(corpus, defaults.min_count(corpus)),
            self._show_check,
        )

    def _show_check(self, findings: list[Finding]) -> None:
        warnings = sum(finding.level == "warning" for finding in findings)
        self.check_button.setText(
            f"Corpus check: {counted(warnings, 'warning') if warnings else counted(len(findings), 'note')}"
        )

    def prepare(self, on_check: bool = False) -> None:
        if corpus := self._session.corpus:
            prepare_corpus(self, self._session, corpus, on_check=on_check)

    def phrases(self) -> None:
        if corpus := self._session.corpus:
            PhrasesDialog(self, corpus, partial(self._session.replace_corpus, corpus)).open()

    def _show_menu(self) -> None:
        opener, session = self._opener, self._session
        entries: list[tuple[str, Action]] = [
            ("Open files…", opener.ask_for_files),
            ("Open a folder…", opener.ask_for_folder),
            ("Paste text…", opener.ask_for_text),
        ]
        if corpus := session.corpus:
            entries.append(("Remove this corpus", partial(session.remove_corpus, corpus)))
        show_menu(self, self.menu_button, entries)
