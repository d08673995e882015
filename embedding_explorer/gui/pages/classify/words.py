"""Training a tagger, reading its output in colour, and probing the model's layers."""

from collections.abc import Sequence

from embedding_explorer.analysis.supervised.tagging import Tagger, train_tagger
from embedding_explorer.contextual.head_kinds import TAGGING_HEADS
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.gui.figures.plots import Series, exact
from embedding_explorer.gui.pages.classify.base import SupervisedPage
from embedding_explorer.gui.session import Session
from embedding_explorer.gui.widgets.figure_view import FigureView
from embedding_explorer.gui.widgets.file_choice import FileChoice
from embedding_explorer.gui.widgets.parts import STRETCH, boxed, label, line_edit, row
from embedding_explorer.gui.widgets.reader import Reader, marked, soft, tinted
from embedding_explorer.text.tagged import Entity, entities_in, read_tagged


class TagWords(SupervisedPage):
    field, heads = "taggers", TAGGING_HEADS

    def __init__(self, session: Session) -> None:
        purpose = (
            "A tagger learns a label for each word, such as names or parts of speech, "
            "from a CoNLL or CoNLL-U file. "
            "With a contextual model, it also shows which layer holds what the tags need."
        )
        super().__init__(session, "Tag words", purpose)
        self.source = FileChoice("The CoNLL or CoNLL-U file to learn from", "No file yet")
        self.test = FileChoice("What to test on", "A held-out fifth")
        self.column = line_edit(
            "The column of tags",
            "Column",
            "A number from 1, or a CoNLL-U name such as xpos. By default UPOS, or else the last.",
        )
        self.column.setFixedWidth(70)
        self.examples = Reader("Tagged text")
        self.layers = FigureView("Score of each layer")
        self.mix = FigureView("Learnt mix of layers")
        controls = row(
            label("Learn from", "soft", wrap=False),
            self.source,
            self.column,
            self.head,
            label("Test on", "soft", wrap=False),
            self.test,
            STRETCH,
            self.train_button,
        )
        self.arrange(
            controls,
            {"Tagged text": self.examples, "Layers": boxed(row(self.layers, self.mix, margins=(0, 8, 0, 0)))},
        )
        self.examples.word_clicked.connect(session.select)

    def refresh(self) -> None:
        self.lacks(model=True)
        self.offer()

    def train(self) -> None:
        entry = self.session.entry
        source = self.source.path
        test = self.test.path
        column = self.column.text().strip() or None
        head = self.head.key
        if not (entry and source):
            self.fail(UserError("Choose a CoNLL or CoNLL-U file to learn from."))
            return

        def work(progress: Progress) -> Tagger:
            text, tested = read_tagged(source, column), read_tagged(test, column) if test else None
            return train_tagger(
                text, entry.model, test=tested, head=head, probe=head != "fine-tune", progress=progress
            )

        self.learn(entry.model, work)

    def show_result(self, result: Tagger) -> None:
        report, f1 = result.report, "Entity F1" if result.report.of_entities else "Macro-F1"
        self.show_scores(
            report,
            f1,
            f"Trained on {report.trained_on:,} words and tested on {report.tested_on:,}: {report.source}.",
        )
        shown = zip(report.examples.words, report.predicted, report.examples.tags, strict=True)
        self.examples.show_paragraphs(
            [
                soft("The first test sentences. After a mistake, ✗ gives the file's own tag."),
                *(_coloured(result, *each) for each in shown),
            ]
        )
        self.tabs.setTabVisible(1, report.probe is not None)
        if probe := report.probe:
            names = [str(at) for at in range(len(probe.mix))]
            about = f"{result.name}, tested on {report.source}. Layer 0 is the input."
            scores = [each.f1 if report.of_entities else each.accuracy for each in probe.layers]
            self.layers.show_figure(
                Series(names, scores, ("Layer", f1 if report.of_entities else "Accuracy")),
                f"A linear tagger on each layer alone, with 95% intervals. {about}",
            )
            self.mix.show_figure(
                Series(names, exact(probe.mix), ("Layer", "Weight in the learnt mix"), "bars"), about
            )

    @staticmethod
    def tried(result: Tagger, text: str) -> list[str]:
        tagged = result.tag(text)
        return [_coloured(result, [word for word, _ in tagged], [tag for _, tag in tagged])]


def _coloured(tagger: Tagger, words: Sequence[str], tags: Sequence[str], true: Sequence[str] = ()) -> str:
    """Each tag is written out too, since there are more tags than colours."""
    of_entities, parts = tagger.report.of_entities, [marked(word, ()) for word in words]
    kinds = sorted(
        {found.kind for each in tagger.labels for found in entities_in([each])}
        if of_entities
        else tagger.labels
    )
    for start, stop, kind in (
        entities_in(tags) if of_entities else (Entity(at, at + 1, tag) for at, tag in enumerate(tags))
    ):
        parts[start:stop] = [tinted(word, kinds.index(kind)) for word in words[start:stop]]
        parts[stop - 1] += f"<sub>{soft(kind)}</sub>"
    for at, (tag, right) in enumerate(zip(tags, true, strict=False)):
        parts[at] += f"<sub><b>{soft(' ✗ ' + right)}</b></sub>" * (tag != right)
    return " ".join(parts)
