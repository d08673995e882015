"""Training a classifier of documents, and looking into its mistakes."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from embedding_explorer.analysis.supervised.classifying import Classifier, train_classifier
from embedding_explorer.analysis.supervised.labels import label_columns
from embedding_explorer.contextual.head_kinds import HEADS
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.wording import quoted
from embedding_explorer.gui.dialogs import asking
from embedding_explorer.gui.figures.plots import Confusion
from embedding_explorer.gui.pages.base import weighting_choice
from embedding_explorer.gui.pages.classify.base import SupervisedPage
from embedding_explorer.gui.pages.search.indexer import ENCODE_JOB
from embedding_explorer.gui.session import Session
from embedding_explorer.gui.widgets.figure_view import FigureView
from embedding_explorer.gui.widgets.file_choice import FileChoice
from embedding_explorer.gui.widgets.parts import STRETCH, Choice, boxed, button, column, label, row
from embedding_explorer.gui.widgets.reader import Reader, marked, soft
from embedding_explorer.text.reading import read_like

_MOST_LABELS_DRAWN, _MOST_CELLS_LISTED, _MOST_TEXTS = 14, 300, 100


_NO_TEXTS = "This classifier was recovered from an autosave, which never holds your text."


class ClassifyTexts(SupervisedPage):
    field, heads = "classifiers", HEADS

    def __init__(self, session: Session) -> None:
        purpose = (
            "A classifier learns labels such as sentiment or topic from a column, "
            "or from the names of folders. "
            "It is scored on texts that it never saw, beside bags of words."
        )
        super().__init__(session, "Classify texts", purpose)
        self._drawn: list[int] = []
        self.column = Choice("Where the labels are", letters=9)
        self.weighting = weighting_choice()
        self.test = FileChoice("What to test on", "A held-out fifth", folders=True)
        self.matrix = FigureView("Confusion matrix")
        self.cell = Choice("Which texts", letters=20)
        self.texts = Reader("Texts in the cell")
        self.label_button = button("Label a new file…", self.label_file)
        controls = row(
            label("Labels", "soft", wrap=False),
            self.column,
            self.head,
            self.weighting,
            label("Test on", "soft", wrap=False),
            self.test,
            STRETCH,
            self.train_button,
        )
        confusion = row(self.matrix, column(self.cell, self.texts), spacing=14, margins=(0, 8, 0, 0))
        for at in (0, 1):
            confusion.setStretch(at, 1)
        self.arrange(controls, {"Confusion": boxed(confusion)}, self.label_button)
        self.cell.chosen.connect(self._show_cell)
        self.matrix.clicked.connect(self._click_cell)
        self.texts.word_clicked.connect(session.select)
        self.head.chosen.connect(self._offer_weighting)
        session.corpus_changed.connect(self.test.clear_choice)

    def refresh(self) -> None:
        session, corpus = self.session, self.session.corpus
        self.lacks(corpus=not (session.entry and session.entry.classifiers), model=True)
        self.offer()
        self._offer_weighting()
        session.jobs.start(
            "label columns",
            lambda progress: label_columns(corpus) if corpus else [],
            lambda names: self.column.set_options({name: name for name in names}),
        )

    def _offer_weighting(self) -> None:
        entry = self.session.entry
        self.weighting.setVisible(bool(entry and not entry.model.network and HEADS[self.head.key].pooled))

    def train(self) -> None:
        session, name, path = self.session, self.column.key, self.test.path
        entry, corpus, head = session.entry, session.corpus, self.head.key
        if not (entry and corpus and name):
            self.fail(
                UserError(
                    "This text has no labels. Open a table with a column of them, "
                    "or a folder with a folder for each."
                )
            )
            return
        weighting = self.weighting.key if self.weighting.isVisible() else "sif"

        def work(progress: Progress) -> Classifier:
            test = read_like(corpus.options_as_read, path, progress) if path else None
            return train_classifier(
                corpus,
                entry.model,
                name,
                test=test,
                head=head,
                weighting=weighting,
                earlier=entry.encodings,
                progress=progress,
            )

        if HEADS[head].pooled:  # it goes on from where the search's encoding has got to
            session.jobs.cancel(ENCODE_JOB)
        self.learn(entry.model, work, on_snapshot=partial(session.keep_encoding, entry.model))

    def show_result(self, result: Classifier) -> None:
        report, counts = result.report, result.report.confusion
        mix = (
            " Its mix of layers, from the input up: "
            f"{', '.join(f'{share:.0%}' for share in result.layer_weights)}." * bool(result.layer_weights)
        )
        self.show_scores(
            report,
            "Macro-F1",
            f"Trained on {report.trained_on:,} documents and tested on {len(report.true):,}: "
            f"{report.source}.{mix}",
        )
        cells = report.cells()
        self._drawn = list(range(len(counts)))
        if len(counts) > _MOST_LABELS_DRAWN:
            self._drawn = list(dict.fromkeys(each for cell in cells for each in cell))[:_MOST_LABELS_DRAWN]
        listed = [
            cell for at, cell in enumerate(cells) if at < _MOST_CELLS_LISTED or set(cell) <= set(self._drawn)
        ]
        self.cell.set_options({})
        self.cell.set_options(
            {
                (
                    true,
                    found,
                ): f"{counts[true, found]:,} × {report.labels[true]} → "
                f"{'right' if true == found else report.labels[found]}"
                for true, found in listed
            }
        )
        self._show_cell()

    def _click_cell(self, at: QPointF) -> None:
        figure = self.matrix.figure
        if (
            isinstance(figure, Confusion)
            and (cell := figure.cell_in(at, QRectF(self.matrix.rect())))
            and figure.counts[cell]
        ):
            self.cell.set_key((self._drawn[cell[0]], self._drawn[cell[1]]))
            self._show_cell()

    def _show_cell(self) -> None:
        report, drawn, (true, found) = self.result.report, self._drawn, self.cell.key
        counts = report.confusion
        chosen = (drawn.index(true), drawn.index(found)) if {true, found} <= set(drawn) else None
        part = f" The matrix shows the {len(drawn)} most confused of {len(counts):,} labels." * (
            len(drawn) < len(counts)
        )
        figure = Confusion(
            [report.labels[at] for at in drawn],
            counts[np.ix_(drawn, drawn)],
            counts.sum(axis=1)[drawn],
            chosen,
        )
        self.matrix.show_figure(figure, f"{self.result.name}, tested on {report.source}.{part}")
        rows = np.flatnonzero((report.true == true) & (report.predicted == found))
        about = (
            f"Labelled {quoted(report.labels[true])}, and predicted {quoted(report.labels[found])}."
            + f" These are the first {_MOST_TEXTS}." * (len(rows) > _MOST_TEXTS)
        )
        texts = [marked(text, ()) for text in report.texts.gather(rows[:_MOST_TEXTS]) if text]
        self.texts.show_paragraphs([soft(about + part), *(texts or [soft(_NO_TEXTS)])])

    @staticmethod
    def tried(result: Classifier, text: str) -> list[str]:
        found = result.explain(text)
        most, (best, *others) = max([1e-9, *(abs(word.effect) for word in found.words)]), found.likeliest
        marks = [
            (word.start, word.end, 0 if word.effect > 0 else 5, 0.6 * abs(word.effect) / most)
            for word in found.words
        ]
        drivers = [
            word.word for word in sorted(found.words, key=lambda word: -word.effect)[:3] if word.effect > 0
        ]
        return [
            f"<big><b>{marked(f'{best.label}, {best.probability:.0%}', ())}</b></big><br>"
            + soft("Then " + ", ".join(f"{each.label} {each.probability:.0%}" for each in others)),
            f"<big>{marked(text, marks)}</big>",
            soft(
                f"Driven most by: {', '.join(drivers)}. " * bool(drivers)
                + "Blue words raise its odds and orange ones lower them, as measured by leaving each out."
            ),
        ]

    def label_file(self) -> None:
        result = self.result
        if not (paths := asking.files_to_open(self, "Open the text to label")):
            return
        if target := asking.file_to_save(
            self,
            "Save it with its labels",
            f"{Path(paths[0]).stem} labelled",
            {"CSV": ".csv", "Parquet": ".parquet"},
        ):
            self.run(
                f"save {target}",
                lambda progress: result.label_file(paths[0], target, progress),
                self.session.notice.emit,
            )

    def remembered(self) -> dict[str, tuple[Any, Any]]:
        return super().remembered() | {"weighting": (self.weighting, "sif")}
