"""A form made from a dataclass's self-describing fields."""

import dataclasses
from collections.abc import Collection, Mapping
from typing import Any

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QWidget

from embedding_explorer.core.errors import UserError
from embedding_explorer.core.settings import described
from embedding_explorer.core.wording import quoted
from embedding_explorer.gui.widgets.parts import Choice, label, line_edit, tooltip


class SettingsForm(QWidget):
    """An empty box leaves its setting to be chosen, and shows what was."""

    changed = Signal()

    def __init__(self, kind: type, leave_out: Collection[str] = ()) -> None:
        super().__init__()
        self.fields = {name: setting for name, setting in described(kind).items() if name not in leave_out}
        self.inputs: dict[str, Any] = {}
        self._defaults = {field.name: field.default for field in dataclasses.fields(kind)}
        self._form = QFormLayout(self, horizontalSpacing=6, verticalSpacing=6)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for name, setting in self.fields.items():
            title, widget = label(setting.label, "soft", wrap=False), self._input_for(name)
            for each in (title, widget):
                each.setToolTip(tooltip(setting.help))
            self.inputs[name] = widget
            if setting.choices:
                self._form.addRow(title)
            self._form.addRow(*([title, widget] if isinstance(widget, QLineEdit) else [widget]))
        self.set_values({})

    def _input_for(self, name: str) -> QWidget:
        setting = self.fields[name]
        if setting.choices:
            choice = Choice(
                setting.label, ({None: "Automatic"} if self._defaults[name] is None else {}) | setting.choices
            )
            choice.chosen.connect(self.changed)
            return choice
        if setting.kind is bool:
            box = QCheckBox(setting.label)
            box.toggled.connect(self.changed)
            return box
        edit = line_edit(setting.label)
        edit.textChanged.connect(self.changed)
        return edit

    def values(self) -> dict[str, Any]:
        values = {}
        for name, widget in self.inputs.items():
            if isinstance(widget, QLineEdit):
                values[name] = (
                    self._parsed(name, widget.text().strip())
                    if widget.text().strip()
                    else self._defaults[name]
                )
            else:
                values[name] = widget.key if isinstance(widget, Choice) else widget.isChecked()
        return values

    def state(self) -> dict[str, Any]:
        """The values to save. Half-typed ones are not worth failing a save for."""
        try:
            return self.values()
        except UserError:
            return {}

    def _parsed(self, name: str, text: str) -> Any:
        setting = self.fields[name]
        try:
            return setting.kind(text.replace(",", ".") if setting.kind is float else text)
        except ValueError:
            noun = "a whole number" if setting.kind is int else "a number"
            raise UserError(f"{setting.label} must be {noun}, not {quoted(text)}.") from None

    def set_values(self, values: Mapping[str, Any]) -> None:
        for name, widget in self.inputs.items():
            value = values.get(name, self._defaults[name])
            with QSignalBlocker(widget):
                if isinstance(widget, QLineEdit):
                    widget.setText(
                        value if isinstance(value, str) else "" if value is None else f"{value:.10g}"
                    )
                elif isinstance(widget, Choice):
                    widget.set_key(value)
                else:
                    widget.setChecked(bool(value))

    def show_chosen(self, chosen: Mapping[str, Any], unused: Collection[str] = ()) -> None:
        for name, widget in self.inputs.items():
            widget.setEnabled(name not in unused)
            value, choices = chosen.get(name), self.fields[name].choices
            if isinstance(widget, QLineEdit):
                widget.setPlaceholderText(
                    "none"
                    if self.fields[name].kind is str
                    else "auto"
                    if value is None
                    else f"auto: {value:g}"
                )
            elif choices and self._defaults[name] is None and widget.key is None:
                widget.setItemText(0, f"Auto: {choices[value]}" if value else "Automatic")
