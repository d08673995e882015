"""The map's filter row, and the row that appears when words are selected."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QApplication, QSpinBox, QWidget

from embedding_explorer.core.files import table_text
from embedding_explorer.core.wording import counted, listed
from embedding_explorer.gui.dialogs import asking
from embedding_explorer.gui.session import Session
from embedding_explorer.gui.widgets.parts import (
    STRETCH,
    Action,
    Choice,
    button,
    debounced,
    label,
    line_edit,
    row,
    tool,
    tooltip,
)


class FilterBar(QWidget):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.top = QSpinBox(maximum=10**8, singleStep=1000, prefix="Commonest ")
        self.top.setSpecialValueText("All frequencies")
        self.top.setAccessibleName("Show only this many of the commonest words")
        self.top.setToolTip(tooltip("Type how many of the commonest words to show."))
        self.pattern = line_edit(
            "Pattern",
            "Pattern, such as *ing",
            "Text to contain, a wildcard such as *ing, or a regular expression such as ^un",
        )
        self.word_list = Choice("Show only a word list", letters=12)
        self.setLayout(row(self.top, self.pattern, self.word_list, margins=(12, 0, 12, 8)))
        soon = debounced(self, self.changed.emit)
        for signal in (self.top.valueChanged, self.pattern.textChanged, self.word_list.chosen):
            signal.connect(soon)
        session.lists_changed.connect(self._offer_lists)
        self._offer_lists()
        self.hide()

    def _offer_lists(self) -> None:
        self.word_list.set_options(
            {None: "Any list or none"} | {name: name for name in self._session.word_lists}
        )

    def arguments(self) -> dict[str, Any]:
        """For `passing_filter`. Empty while the row is hidden or blank."""
        words = self._session.word_lists.get(self.word_list.key)
        chosen = {"top": self.top.value(), "pattern": self.pattern.text().strip(), "words": words}
        return {} if self.isHidden() else {name: value for name, value in chosen.items() if value}

    def state(self) -> dict[str, Any]:
        return {"top": self.top.value(), "pattern": self.pattern.text(), "list": self.word_list.key}

    def restore(self, state: dict[str, Any]) -> None:
        self.top.setValue(state.get("top", 0))
        self.pattern.setText(state.get("pattern", ""))
        self.word_list.set_key(state.get("list"))


class PickedBar(QWidget):
    def __init__(
        self,
        session: Session,
        map_only: Callable[[Sequence[str]], object],
        pin: Callable[[Sequence[str]], object],
        clear: Action,
    ) -> None:
        super().__init__()
        self._session = session
        self.words: Sequence[str] = ()
        self.text = label(wrap=False)
        self.save_button = button("Save as a list…", self._save)
        self.only_button = button("Map only these", lambda: map_only(self.words))
        self.pin_button = button("Pin labels", lambda: pin(self.words))
        copy = button("Copy", self._copy)
        buttons = (
            self.save_button,
            self.only_button,
            self.pin_button,
            copy,
            tool("close", "Clear the selection", clear),
        )
        self.setLayout(row(self.text, STRETCH, *buttons, margins=(12, 6, 8, 0)))
        self.hide()

    def show_words(self, words: Sequence[str]) -> None:
        self.words = words
        self.text.setText(f"{counted(len(words), 'word')} selected")
        self.text.setToolTip(tooltip(listed(words, 30)))
        self.setVisible(bool(words))

    def _copy(self) -> None:
        words = self.words
        self._session.jobs.start(
            "copy words",
            lambda progress: table_text([word] for word in words),
            QApplication.clipboard().setText,
        )

    def _save(self) -> None:
        if name := asking.text(self, "Save as a list", "Name of the list", ", ".join(self.words[:2])):
            taken = name in self._session.word_lists
            if not taken or asking.choose(
                self, "There is already a list of that name. Replace it?", ["Replace"]
            ):
                self._session.set_list(name, self.words)
