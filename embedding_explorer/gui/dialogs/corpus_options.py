"""The form for the options that turn files into tokens."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QListWidget, QListWidgetItem, QWidget

from embedding_explorer.gui.dialogs import asking
from embedding_explorer.gui.widgets.parts import (
    STRETCH,
    Choice,
    boxed,
    button,
    column,
    heading,
    label,
    line_edit,
    literal,
    row,
    text_box,
    tool,
)
from embedding_explorer.gui.widgets.settings_form import SettingsForm
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.text.options import COMPARISONS, RowFilter, TextOptions
from embedding_explorer.text.word_lists import english_stop_words, parse_pairs, parse_words

_ENCODINGS = (
    "",
    "utf-8",
    "utf-16",
    "windows-1252",
    "windows-1251",
    "windows-1250",
    "iso-8859-1",
    "mac-roman",
    "shift_jis",
    "gb18030",
    "big5",
)


class _FilterRow(QWidget):
    def __init__(self, columns: Sequence[str], start: RowFilter | None, owner: "OptionsForm") -> None:
        super().__init__()
        self.column = Choice("Column", {name: name for name in columns}, 5)
        self.comparison, self.value = Choice("Comparison", COMPARISONS, 6), line_edit("Value")
        if start:
            self.column.set_options({name: name for name in (*columns, start.column)})
            self.column.set_key(start.column)
            self.comparison.set_key(start.comparison)
            self.value.setText(start.value)
        for signal in (self.column.chosen, self.comparison.chosen, self.value.textChanged):
            signal.connect(owner.changed)
        self.setLayout(
            row(
                self.column,
                self.comparison,
                self.value,
                tool("close", "Remove this filter", lambda: owner.remove_filter(self)),
                spacing=4,
            )
        )


class OptionsForm(QWidget):
    changed = Signal()

    def __init__(self, options: TextOptions, from_files: bool) -> None:
        super().__init__()
        self._options, self._metadata_columns = options, ["file"]
        self._chosen_columns = options.text_columns
        self.encoding = QComboBox(editable=True)
        self.encoding.setAccessibleName("Encoding")
        self.encoding.addItems(_ENCODINGS)
        self.encoding.setCurrentText(options.encoding or "")
        self.columns = QListWidget()
        self.columns.setAccessibleName("Text columns")
        self._columns_box = boxed(column(label("Text columns", "soft"), self.columns))
        self._columns_box.hide()
        self.metadata_button = button(
            "",
            self._choose_metadata,
            "link",
            "A table with one row for each file, and a column of file names",
        )
        self._set_metadata(options.metadata_file)
        self.switches = SettingsForm(TextOptions, leave_out=() if from_files else ("document_per_line",))
        self.switches.set_values(vars(options))
        self.filters: list[_FilterRow] = []
        self._filter_rows = column()
        for each in options.filters:
            self.add_filter(each)
        self.pattern = line_edit("Token pattern", r"A regular expression, such as [\p{L}-]+")
        self.pattern.setText(options.token_pattern or "")
        self.stop_words = text_box("Stop words", "Words to leave out", 64)
        self.stop_words.setPlainText(" ".join(options.stop_words))
        self.replacements = text_box("Replacements", "One a line: colour -> color", 64)
        self.replacements.setPlainText("\n".join(f"{old} -> {new}" for old, new in options.replacements))

        files = boxed(
            column(
                heading("Files"),
                row(label("Encoding", "soft", wrap=False), self.encoding),
                self._columns_box,
                self.metadata_button,
            )
        )
        files.setEnabled(from_files)
        english = button(
            "Add English", lambda: self.stop_words.appendPlainText(" ".join(english_stop_words())), "link"
        )
        self.setLayout(
            column(
                files,
                heading("Text"),
                self.switches,
                row(
                    heading("Keep only documents where"),
                    STRETCH,
                    button("Add a filter", self.add_filter, "link"),
                ),
                self._filter_rows,
                row(heading("Stop words"), STRETCH, english),
                self.stop_words,
                heading("Replacements"),
                self.replacements,
                heading("Custom token pattern"),
                self.pattern,
                STRETCH,
                spacing=8,
                margins=(0, 0, 10, 0),
            )
        )
        self.columns.itemChanged.connect(self._columns_ticked)
        edits = (self.pattern.textChanged, self.stop_words.textChanged, self.replacements.textChanged)
        for signal in (*edits, self.encoding.currentTextChanged, self.switches.changed):
            signal.connect(self.changed)

    def options(self) -> TextOptions:
        return dataclasses.replace(
            self._options,
            **self.switches.values(),
            encoding=self.encoding.currentText().strip() or None,
            text_columns=self._chosen_columns,
            metadata_file=self._metadata_file,
            filters=tuple(
                RowFilter(each.column.key, each.comparison.key, each.value.text())
                for each in self.filters
                if each.value.text()
            ),
            token_pattern=self.pattern.text() or None,
            stop_words=parse_words(self.stop_words.toPlainText()),
            replacements=parse_pairs(self.replacements.toPlainText()),
        )

    def show_guesses(self, corpus: Corpus) -> None:
        source = corpus.source
        if not corpus.options.encoding and (box := self.encoding.lineEdit()):
            box.setPlaceholderText(f"auto: {', '.join(source.encodings) or 'none needed'}")
        self._metadata_columns = corpus.metadata.columns
        self._columns_box.setVisible(len(source.columns) > 1)
        self.columns.clear()
        for name in source.columns:
            item = QListWidgetItem(name)
            item.setCheckState(
                Qt.CheckState.Checked if name in source.text_columns else Qt.CheckState.Unchecked
            )
            self.columns.addItem(item)
        self.columns.setFixedHeight(4 + max(0, self.columns.sizeHintForRow(0)) * min(5, len(source.columns)))

    def _columns_ticked(self) -> None:
        items = map(self.columns.item, range(self.columns.count()))
        self._chosen_columns = tuple(
            item.text() for item in items if item.checkState() == Qt.CheckState.Checked
        )
        self.changed.emit()

    def add_filter(self, start: RowFilter | None = None) -> None:
        self.filters.append(_FilterRow(self._metadata_columns, start, self))
        self._filter_rows.addWidget(self.filters[-1])

    def remove_filter(self, removed: _FilterRow) -> None:
        self.filters.remove(removed)
        removed.deleteLater()
        self.changed.emit()

    def _choose_metadata(self) -> None:
        paths = [] if self._metadata_file else asking.files_to_open(self, "Choose a spreadsheet of metadata")
        self._set_metadata(str(paths[0]) if paths else None)
        self.changed.emit()

    def _set_metadata(self, path: str | None) -> None:
        self._metadata_file = path
        self.metadata_button.setText(
            f"Remove the metadata from {literal(Path(path).name)}"
            if path
            else "Join a spreadsheet of metadata…"
        )
