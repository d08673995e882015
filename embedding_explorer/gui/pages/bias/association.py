"""The Word Embedding Association Test, on the published lists or the user's own."""

import dataclasses
import json
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QTabWidget

from embedding_explorer.analysis.captions import describe_model
from embedding_explorer.analysis.intervals import Interval
from embedding_explorer.analysis.trust.weat import (
    LISTS,
    BiasResult,
    BiasTest,
    published_tests,
    read_bias_test,
    weat,
)
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.files import atomic_write
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.wording import listed, unused_name
from embedding_explorer.gui.dialogs import asking
from embedding_explorer.gui.figures.plots import DotPlot, exact
from embedding_explorer.gui.pages.base import Page
from embedding_explorer.gui.session import Session
from embedding_explorer.gui.widgets.figure_view import FigureView
from embedding_explorer.gui.widgets.parts import (
    Action,
    Choice,
    button,
    column,
    debounced,
    label,
    line_edit,
    row,
    show_menu,
    text_box,
)
from embedding_explorer.gui.widgets.table import Column, Table
from embedding_explorer.text.word_lists import format_words, parse_words

_JOB = "association test"
_ROLES = ("first targets", "second targets", "first attributes", "second attributes")


class Association(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(
            session,
            "Test an association",
            "Are one list's words nearer to “pleasant” than another's? "
            "This page measures that, and how sure it is.",
        )
        self._published = {test.name: test for test in published_tests()}
        self.own: dict[str, BiasTest] = {}
        self.result: BiasResult | None = None
        self.chooser, self.menu_button = Choice("Test", letters=24), button("Tests…", self._show_menu)
        self.titles = [line_edit(f"Title of the {role}") for role in _ROLES]
        self.boxes = [text_box(role.capitalize(), role.capitalize(), 66) for role in _ROLES]
        self.headline = label(kind="name")
        self.remark = label(kind="small")
        self.cautions = label(kind="problem")
        self.chart = FigureView("Associations")
        self.table = Table("Words of the test")
        self.tabs = QTabWidget()
        self.tabs.addTab(self.chart, "Chart")
        self.tabs.addTab(self.table, "Word by word")
        top = row(self.chooser, self.menu_button, button("Export…", self.chart.export))
        top.setStretch(0, 1)
        lists = row(
            *(column(title, box, spacing=3) for title, box in zip(self.titles, self.boxes, strict=True))
        )
        self.lay_out(top, lists, self.problem, self.headline, self.remark, self.cautions, self.tabs)
        self.follow(session.model_changed, session.results_changed)
        self._refresh_soon = debounced(self, self.outdate, 300)
        for title, box in zip(self.titles, self.boxes, strict=True):
            title.textChanged.connect(self._edited)
            box.textChanged.connect(self._edited)
        self.chooser.chosen.connect(self._fill)
        for source in (self.chart, self.table):
            source.word_clicked.connect(session.select)
        self.restore({})

    @property
    def test(self) -> BiasTest:
        return (self._published | self.own)[self.chooser.key]

    def _offer(self, name: str | None) -> None:
        self.chooser.set_options({key: key for key in (*self._published, *self.own)})
        self.chooser.set_key(name)

    def _fill(self) -> None:
        test = self.test
        for title, box, key, text in zip(self.titles, self.boxes, LISTS, test.titles, strict=True):
            with QSignalBlocker(title), QSignalBlocker(box):
                title.setText(text)
                title.setCursorPosition(0)
                box.setPlainText(format_words(getattr(test, key)).replace("\n", " "))
        self.outdate()

    def _edited(self) -> None:
        """A published test is never changed. Editing one makes a copy."""
        name = (
            self.chooser.key
            if self.chooser.key in self.own
            else unused_name(f"{self.chooser.key}, edited", list(self.own))
        )
        x, y, a, b = (parse_words(box.toPlainText()) for box in self.boxes)
        self.own[name] = BiasTest(x, y, a, b, name, tuple(title.text() for title in self.titles))
        self._offer(name)
        self.session.touch()
        self._refresh_soon()

    def add(self, test: BiasTest) -> None:
        name = unused_name(test.name, [*self._published, *self.own])
        self.own[name] = dataclasses.replace(test, name=name)
        self._offer(name)
        self.session.touch()
        self._fill()

    def _show_menu(self) -> None:
        entries: list[tuple[str, Action]] = [
            ("Write a new test…", self.write),
            ("Open a test…", self.open),
            ("Save this test…", self.save),
        ]
        show_menu(
            self,
            self.menu_button,
            entries + [("Remove this test", self.remove)] * (self.chooser.key in self.own),
        )

    def write(self) -> None:
        if name := asking.text(self, "New test", "Name of the test", "My test"):
            self.add(BiasTest((), (), (), (), name))

    def open(self) -> None:
        for path in asking.files_to_open(self, "Open a test", "JSON (*.json)"):
            self.run(f"open {path}", lambda progress, path=path: read_bias_test(path), self.add)  # type: ignore[misc]

    def save(self) -> None:
        if path := asking.file_to_save(self, "Save the test", self.test.name, {"JSON": ".json"}):
            text = json.dumps(dataclasses.asdict(self.test), ensure_ascii=False, indent=1)

            def work(progress: Progress) -> None:
                with atomic_write(path) as stream:
                    stream.write(text.encode())

            self.run(f"save {path}", work, lambda result: None)

    def remove(self) -> None:
        test = self.own.pop(self.chooser.key)
        self._offer(None)
        self._fill()
        self.session.removed(test.name, lambda: self.add(test))

    def refresh(self) -> None:
        self.session.jobs.drop(_JOB)
        if not self.lacks(model=True) and (entry := self.session.entry):
            test, ensemble = self.test, entry.ensemble
            self.run(
                _JOB,
                lambda progress: (weat(entry.model.vectors, test), ensemble and ensemble.effect_size(test)),
                lambda found: self._show(*found),
            )

    def fail(self, error: UserError) -> None:
        super().fail(error)
        self.result = None
        for each in (self.headline, self.remark, self.cautions):
            each.clear()
        self.chart.show_figure(None)
        self.table.show_rows([])

    def _show(self, result: BiasResult, resampled: Interval | None) -> None:
        self.result = result
        titles = dict(zip(LISTS, result.test.titles, strict=True))
        entry = self.session.entry
        spread = f" On resamples of the text it is {resampled:.2f}." if resampled else ""
        self.headline.setText(f"Effect size {result.effect_size:.2f}, {result.p_text}")
        self.remark.setText(result.describe(with_numbers=False) + spread)
        self.cautions.setText(
            " ".join(
                [
                    *[f"Left out, as unknown: {listed(result.missing, 5)}."] * bool(result.missing),
                    *result.cautions,
                ]
            )
        )
        self.cautions.setVisible(bool(self.cautions.text()))
        targets = sorted(
            (each for each in result.words if each.association is not None),
            key=lambda each: -(each.association or 0),
        )
        series = [
            [exact([each.association or 0])[0] if each.group == key else None for each in targets]
            for key in "xy"
        ]
        plot = DotPlot(
            [each.word for each in targets],
            series,
            f"← {titles['b']}      association      {titles['a']} →",
            (titles["x"], titles["y"]),
        )
        self.chart.show_figure(
            plot,
            f"{result.describe()}{spread} {self.cautions.text()} "
            f"{describe_model(entry.model) if entry else ''}",
        )
        self.table.show_rows(
            [(each.word, titles[each.group], *each[2:]) for each in result.words],
            [
                Column("Word", word=True),
                Column("List"),
                Column("Association", "+.3f"),
                Column("Effect without it", ".2f"),
                Column("Count", ","),
                Column("Frequency rank", ","),
            ],
        )

    def state(self) -> dict[str, Any]:
        return {"test": self.chooser.key, "own": [dataclasses.asdict(test) for test in self.own.values()]}

    def restore(self, state: dict[str, Any]) -> None:
        tests = (BiasTest.from_json(each, "A saved test") for each in state.get("own", ()))
        self.own = {test.name: test for test in tests}
        self._offer(state.get("test", "Career and family"))
        self._fill()
