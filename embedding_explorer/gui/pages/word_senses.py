"""A word's occurrences, mapped and clustered into senses."""

from typing import Any

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QSlider, QTabWidget, QWidget

from embedding_explorer.analysis.captions import describe_model
from embedding_explorer.analysis.senses import MOST_SENSES, Senses, find_senses, sense_counts, sense_map
from embedding_explorer.analysis.word_groups import Grouping, groupings
from embedding_explorer.contextual.models import contextual_encoder_of
from embedding_explorer.core.arrays import Floats
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.wording import counted, quoted
from embedding_explorer.gui.dialogs.export import ExportDialog
from embedding_explorer.gui.figures.charts import Shares
from embedding_explorer.gui.figures.scene import MUTED, Colouring, Scene
from embedding_explorer.gui.session import Session
from embedding_explorer.gui.warm_up import prepare_map
from embedding_explorer.gui.widgets.canvas import Canvas
from embedding_explorer.gui.widgets.figure_view import FigureView
from embedding_explorer.gui.widgets.parts import (
    Choice,
    WordLinks,
    boxed,
    button,
    column,
    label,
    line_edit,
    row,
    text_box,
)
from embedding_explorer.gui.widgets.table import Column, Table
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.text.options import TextOptions

_JOB, _LAYER_JOB = "senses", "senses layer"
_EXAMPLE = """She paid the cheque into the bank.
The bank refused to lend him any money.
He opened an account at a bank in town.
The central bank raised interest rates.
Robbers broke into the bank and emptied the safe.
My bank charges a fee for every transfer.
They sat on the bank and watched the river.
The boat drifted towards the far bank.
Reeds grow along the bank of the stream.
The fisherman slid down the muddy bank.
The village stands on the north bank of the Thames.
Ducks nest on the grassy bank of the canal."""


class WordSenses(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.senses: Senses | None = None
        self._corpus: Corpus | None = None
        self._maps: dict[int, Floats] = {}
        self._order: list[int] = []  # of the occurrences in the table of examples
        self.word = line_edit("Word", "A word, such as bank")
        self.source = Choice("Where to find it", {"corpus": "In the corpus", "typed": "In my sentences"}, 11)
        self.count = Choice(
            "How many senses",
            {None: "Any number"} | {n: counted(n, "sense") for n in range(2, MOST_SENSES + 1)},
            8,
        )
        self.find_button = button("Find senses", self.look_up)
        self.export_button = button("Export…", self.export)
        self.typed = text_box("Your sentences", "One sentence a line", 72)
        self.problem, self.static = WordLinks("problem"), WordLinks("small")
        self.canvas = Canvas("Map of occurrences", equal_scales=True)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.layer_label = label(wrap=False)
        self.status = label(kind="small", wrap=False)
        self.slider.setAccessibleName("Layer")
        self.layer_label.setMinimumWidth(110)
        self.table = Table(
            "Senses",
            [
                Column("Telling words"),
                Column("Uses", ",", width=50),
                Column("Share", ".0%", bar=True, width=120),
            ],
        )
        self.examples = Table(
            "Examples", [Column("Sense", width=130), Column("Sentence, the most typical first")]
        )
        self.grouping = Choice("Group the documents by", letters=14)
        self.shares = FigureView("Senses by group")
        self.details = QTabWidget()
        for title, widget in (
            ("Senses", self.table),
            ("Examples", self.examples),
            ("By metadata", self.shares),
        ):
            self.details.addTab(widget, title)
        self.details.setCornerWidget(self.grouping)
        self.details.setFixedHeight(186)
        self._results = boxed(
            column(row(self.layer_label, self.slider, self.status, spacing=12), self.static, self.details)
        )
        top = row(self.word, self.source, self.count, self.find_button, self.export_button)
        layout = column(top, self.typed, self.problem, self.canvas, self._results, margins=(0, 8, 0, 0))
        layout.setStretch(3, 1)
        self.setLayout(layout)

        for signal in (self.word.returnPressed, self.count.chosen, self.source.chosen):
            signal.connect(self.look_up)
        for signal in (session.model_changed, session.corpus_changed):
            signal.connect(self._forget)
        self.typed.textChanged.connect(lambda: session.touch() if self.typed.hasFocus() else None)
        self.slider.setPageStep(1)
        self.slider.valueChanged.connect(self._show_layer)
        self.grouping.chosen.connect(self._show_shares)
        self.details.currentChanged.connect(lambda tab: self.grouping.setVisible(tab == 2))
        self.table.clicked.connect(
            lambda index: self._show_example(self.senses.senses[index.row()].members[0] if self.senses else 0)
        )
        self.canvas.word_clicked.connect(
            lambda sentence: (
                self.senses
                and self._show_example([each.sentence for each in self.senses.occurrences].index(sentence))
            )
        )
        self.canvas.menu_wanted.connect(lambda at: self.canvas.show_export_menu(at, self.export))
        self.static.clicked.connect(session.select)
        self.grouping.hide()
        self.restore({})

    def showEvent(self, event: object) -> None:
        if self.senses is None and _JOB not in self._session.jobs:
            self.look_up()

    def _forget(self) -> None:
        self._session.jobs.drop(_JOB, _LAYER_JOB)
        self._fail(None)
        if self.isVisible():
            self.look_up()

    def look_up(self) -> None:
        session, word, count = self._session, self.word.text().strip(), self.count.key
        if session.corpus is None:
            self.source.set_key("typed")
        typed = self.typed.toPlainText() if self.source.key == "typed" else None
        self.typed.setVisible(typed is not None)
        entry, opened = session.entry, session.corpus
        if not (entry and entry.model.network and word):
            return

        def work(progress: Progress) -> tuple[Corpus, Senses, Floats, list[Grouping]]:
            progress.stage("Loading the model")
            prepare_map()
            corpus = (
                opened
                if typed is None and opened
                else Corpus.from_texts((typed or "").splitlines(), TextOptions(line_breaks="keep"))
            )
            senses = find_senses(
                corpus, word, contextual_encoder_of(entry.model), count=count, progress=progress
            )
            return corpus, senses, sense_map(senses, senses.layer), groupings(corpus)

        self.problem.show_problem(None)
        session.jobs.start(_JOB, work, lambda result: self._show(*result), self._fail, shown=True)

    def _fail(self, error: UserError | None) -> None:
        self.senses = None
        self.problem.show_problem(error)
        self.canvas.show_scene(None)
        self._results.hide()
        self.export_button.setEnabled(False)

    @property
    def _names(self) -> tuple[str, ...]:
        return tuple(
            ", ".join(sense.words[:3]) or f"Sense {at + 1}"
            for at, sense in enumerate(self.senses.senses if self.senses else ())
        )

    def _show(self, corpus: Corpus, senses: Senses, xy: Floats, ways: list[Grouping]) -> None:
        self._session.jobs.drop(_LAYER_JOB)
        self.senses, self._corpus, self._maps = senses, corpus, {senses.layer: xy}
        shown, labels = len(senses.occurrences), senses.labels
        self.status.setText(
            counted(shown, "use") if shown == senses.total else f"A random {shown} of {senses.total:,} uses"
        )
        self.table.show_rows(
            [(", ".join(each.words), len(each.members), len(each.members) / shown) for each in senses.senses]
        )
        self._order = np.concatenate(
            [*(each.members for each in senses.senses), np.flatnonzero(labels < 0)]
        ).tolist()
        names = (*self._names, "none")
        self.examples.show_rows([(names[labels[at]], senses.occurrences[at].sentence) for at in self._order])
        self.grouping.set_options({way: way.title for way in ways})
        self.details.setTabVisible(2, bool(ways))
        with QSignalBlocker(self.slider):
            self.slider.setRange(0, len(senses.states) - 1)
            self.slider.setValue(senses.layer)
        self._results.show()
        self.export_button.setEnabled(True)
        self.canvas.follows_scene = True
        self._show_layer()
        self._show_shares()
        self._show_static(senses.word)

    def _show_static(self, word: str) -> None:
        """From a static model if the workspace has one that knows the word."""
        entries = [each for each in reversed(self._session.entries) if each.model.vectors.has_direction(word)]
        entry = min(
            entries,
            key=lambda each: (each.model.network is not None, each is not self._session.entry),
            default=None,
        )
        self.static.show_words("")
        if entry:
            self._session.jobs.start(
                "static neighbours",
                lambda progress: [found.word for found in entry.model.vectors.neighbours(word, 8)],
                lambda words: self.static.show_words(
                    f"With one vector for all its uses ({entry.name}), its neighbours are: ", words
                ),
            )

    def _show_layer(self) -> None:
        if (senses := self.senses) is None:
            return
        layer = self.slider.value()
        self.layer_label.setText(
            f"Layer {layer} of {self.slider.maximum()}" if layer else "Layer 0: the input"
        )
        if layer not in self._maps:
            like = self._maps[min(self._maps, key=lambda known: abs(known - layer))]

            def done(xy: Floats) -> None:
                self._maps[layer] = xy
                self._show_layer()

            self._session.jobs.start(_LAYER_JOB, lambda progress: sense_map(senses, layer, like), done)
            return
        labels = senses.labels
        colouring = Colouring(
            np.where(labels < 0, MUTED, labels).astype(np.uint8),
            categories=self._names,
            muted_means="no sense" * bool((labels < 0).any()),
        )
        sentences = tuple(each.sentence for each in senses.occurrences)
        self.canvas.show_scene(
            Scene(
                sentences,
                np.arange(len(labels)),
                self._maps[layer],
                colouring,
                ("Map 1", "Map 2"),
                labelled=False,
            ),
            500,
        )

    def _show_example(self, occurrence: int) -> None:
        self.details.setCurrentIndex(1)
        self.examples.selectRow(self._order.index(occurrence))
        self.examples.scrollTo(self.examples.currentIndex(), Table.ScrollHint.PositionAtTop)

    def _show_shares(self) -> None:
        if self.senses and self._corpus and (way := self.grouping.key):
            names, table = sense_counts(self.senses, self._corpus, way)
            self.shares.show_figure(Shares(tuple(names), self._names, table), self._caption())

    def _caption(self) -> str:
        entry, senses = self._session.entry, self.senses
        if not (entry and senses):
            return ""
        return (
            f"{counted(len(senses.occurrences), 'use')} of {quoted(senses.word)}, "
            f"clustered at layer {senses.layer}. {describe_model(entry.model)}"
        )

    def export(self) -> None:
        if figure := self.canvas.figure():
            ExportDialog(self, figure, "Senses", f"Layer {self.slider.value()}. {self._caption()}").open()

    def state(self) -> dict[str, Any]:
        return {
            "word": self.word.text(),
            "source": self.source.key,
            "count": self.count.key,
            "typed": self.typed.toPlainText(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.word.setText(state.get("word", "bank"))
        self.typed.setPlainText(state.get("typed", _EXAMPLE))
        self.source.set_key(state.get("source"))
        self.count.set_key(state.get("count"))
        self._forget()
