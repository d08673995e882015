"""A box for typing a word, with completions from the current vocabulary."""

from PySide6.QtCore import QStringListModel, Signal
from PySide6.QtWidgets import QCompleter, QLineEdit

from embedding_explorer.gui.session import Session
from embedding_explorer.text.spelling import folded

_COMPLETIONS = 12


class WordBox(QLineEdit):
    entered = Signal(str)

    def __init__(self, session: Session, name: str, placeholder: str) -> None:
        super().__init__(placeholderText=placeholder)
        self.setAccessibleName(name)
        self._session, self._job = session, f"complete {name}"
        self._suggestions = QStringListModel(self)
        self._completer = QCompleter(self._suggestions, self)
        self._completer.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self._completer.setWidget(self)
        self._completer.activated.connect(self._accept)
        self.textEdited.connect(self._complete)
        self.returnPressed.connect(self._enter_typed)

    @property
    def completions(self) -> list[str]:
        return self._suggestions.stringList()

    def _complete(self, text: str) -> None:
        vectors, typed = self._session.vectors, folded(text)
        if vectors is None or not typed:
            self._close()
        else:
            self._session.jobs.start(
                self._job, lambda progress: vectors.starting_with(typed, _COMPLETIONS), self._offer
            )

    def _offer(self, words: list[str]) -> None:
        self._suggestions.setStringList(words)
        if self.hasFocus() and (popup := self._completer.popup()):
            self._completer.complete()
            popup.setCurrentIndex(self._suggestions.index(-1))

    def _close(self) -> None:
        self._session.jobs.drop(self._job)
        if popup := self._completer.popup():
            popup.hide()

    def _enter_typed(self) -> None:
        popup = self._completer.popup()
        if not (popup and popup.isVisible() and popup.currentIndex().isValid()):
            self._accept(self.text().strip())

    def _accept(self, word: str) -> None:
        self._close()
        self.setText(word)
        if word:
            self.entered.emit(word)
