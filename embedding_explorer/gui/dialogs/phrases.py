"""Reviewing the phrases that will become single words."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDoubleSpinBox, QListWidget, QListWidgetItem, QWidget

from embedding_explorer.core.errors import UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.wording import counted
from embedding_explorer.gui.dialogs.base import Dialog
from embedding_explorer.gui.widgets.parts import (
    STRETCH,
    button,
    column,
    debounced,
    label,
    line_edit,
    row,
    tooltip,
)
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.text.phrases import Phrase, find_phrases

_WORDS = Qt.ItemDataRole.UserRole


class PhrasesDialog(Dialog):
    def __init__(self, parent: QWidget, corpus: Corpus, accept: Callable[[Corpus], object]) -> None:
        super().__init__(parent, "Phrases", (560, 620))
        self._corpus, self._accept = corpus, accept
        self._plain: Corpus | None = None if corpus.options.phrases else corpus
        # What the user has decided outlasts a change of threshold.
        self._decided = {" ".join(words): True for words in corpus.options.phrases}
        self._ticked_if_new = not corpus.options.phrases
        self.threshold = QDoubleSpinBox(minimum=0.05, maximum=0.99, singleStep=0.05, value=0.5)
        self.threshold.setAccessibleName("Least score")
        self.threshold.setToolTip(
            tooltip("NPMI: 0 if two words meet only by chance, and 1 if they never part.")
        )
        self.search = line_edit("Search phrases", "Search")
        self.added = line_edit("Add a phrase", "Add your own, such as: bank of england")
        self.list = QListWidget()
        self.list.setUniformItemSizes(True)
        self.list.setAccessibleName("Phrases")
        self.status = label(kind="soft", wrap=False)
        self.apply_button = button("Join the ticked phrases", self._apply, "primary")
        intro = label(
            "Ticked phrases become single words, such as new_york, in the next model that you train.", "soft"
        )
        ticking = (
            button("Tick all", lambda: self._tick_all(True), "link"),
            button("Tick none", lambda: self._tick_all(False), "link"),
        )
        top = row(self.search, label("Least score", "soft", wrap=False), self.threshold)
        self.lay_out(
            column(
                intro,
                top,
                self.list,
                row(self.status, STRETCH, *ticking, spacing=14),
                row(self.added, button("Add", self._add)),
            ),
            self.apply_button,
        )
        self.threshold.valueChanged.connect(debounced(self, self._find))
        self.search.textChanged.connect(debounced(self, self._narrow, 120))
        self.added.returnPressed.connect(self._add)
        self.list.itemChanged.connect(self._ticked)
        self._find()

    def _find(self) -> None:
        corpus, plain, threshold = self._corpus, self._plain, self.threshold.value()

        def find(progress: Progress) -> tuple[Corpus, list[Phrase]]:
            source = plain or corpus.with_phrases((), progress)
            return source, find_phrases(source, threshold=threshold, progress=progress)

        self.apply_button.setEnabled(False)
        self.run(find, lambda result: self._show(*result))

    def _show(self, plain: Corpus, found: list[Phrase]) -> None:
        self._plain = plain
        notes = {
            " ".join(each.words): f"{each.occurrences:,} times, score {each.score:.2f}" for each in found
        }
        own = {words: "yours" for words, ticked in self._decided.items() if ticked and words not in notes}
        self.list.clear()
        for words, note in (own | notes).items():
            self.list.addItem(_item(words, note, self._decided.get(words, self._ticked_if_new)))
        self._narrow()
        self.apply_button.setEnabled(True)

    def _items(self) -> list[QListWidgetItem]:
        return [self.list.item(number) for number in range(self.list.count())]

    def _chosen(self) -> list[list[str]]:
        return [
            item.data(_WORDS).split() for item in self._items() if item.checkState() == Qt.CheckState.Checked
        ]

    def _narrow(self) -> None:
        typed = self.search.text().strip().lower()
        for item in self._items():
            item.setHidden(typed not in item.data(_WORDS).lower())
        self._count()

    def _count(self) -> None:
        self.status.setText(f"{len(self._chosen()):,} of {counted(self.list.count(), 'phrase')} ticked")

    def _ticked(self, item: QListWidgetItem) -> None:
        self._decided[item.data(_WORDS)] = item.checkState() == Qt.CheckState.Checked
        self._count()

    def _tick_all(self, ticked: bool) -> None:
        self.list.blockSignals(True)
        for item in self._items():
            if not item.isHidden():
                item.setCheckState(Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked)
                self._decided[item.data(_WORDS)] = ticked
        self.list.blockSignals(False)
        self._count()

    def _add(self) -> None:
        words = " ".join(self.added.text().replace("_", " ").split())
        self.problem.show_problem(None if " " in words else UserError("A phrase needs at least two words."))
        if " " in words:
            self._decided[words] = True
            self.list.insertItem(0, _item(words, "yours", True))
            self.added.clear()
            self._count()

    def _apply(self) -> None:
        corpus, chosen = self._corpus, self._chosen()

        def finish(joined: Corpus) -> None:
            self._accept(joined)
            self.accept()

        self.run(lambda progress: corpus.with_phrases(chosen, progress).prepared(), finish)


def _item(words: str, note: str, ticked: bool) -> QListWidgetItem:
    item = QListWidgetItem(f"{words}   ({note})")
    item.setData(_WORDS, words)
    item.setCheckState(Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked)
    return item
