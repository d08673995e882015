"""Training a classifier of texts on any model, scoring it beside baselines, and using it."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from embedding_explorer.analysis.encoding import Encoding, by_document, document_vectors, encode
from embedding_explorer.analysis.supervised import dense, scores
from embedding_explorer.analysis.supervised.baselines import COMMONEST, TF_IDF, bag_predictions
from embedding_explorer.analysis.supervised.labels import Examples, divide
from embedding_explorer.analysis.supervised.scores import ClassScore, Scores
from embedding_explorer.analysis.supervised.splitting import CHECK_SHARE, held_out
from embedding_explorer.contextual.head_kinds import HEADS, check_head, learner_for
from embedding_explorer.core.arrays import Floats, Ints, blocks, largest, lengths_of
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.files import (
    TABLE_ENDINGS,
    PathLike,
    check_destination,
    require_ending,
    write_frame,
)
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.wording import counted, listed, shortened
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.text.excerpts import excerpts_of
from embedding_explorer.text.locating import Sentence, locate_words
from embedding_explorer.text.metadata import beside
from embedding_explorer.text.options import TextOptions
from embedding_explorer.text.reading import read_like
from embedding_explorer.vectors.model import Model

MOST_WORDS = 256  # of a text, for the heads that read word by word
_MOST_EXPLAINED = 100
_QUOTED_CHARACTERS = 1000
_TRY_PRETRAINED = (
    "To do better, try a pretrained encoder such as MiniLM, or vectors learnt from far more text."
)


class Prediction(NamedTuple):
    label: str | None  # None for a text with nothing that the model knows
    probability: float


class Influence(NamedTuple):
    word: str
    start: int
    end: int
    effect: float  # how far the predicted label's log odds fall without this word


class Explanation(NamedTuple):
    likeliest: tuple[Prediction, ...]
    words: tuple[Influence, ...]


@dataclass(frozen=True, eq=False)
class Report:
    """How a classifier did on texts that it never saw."""

    source: str  # what it was tested on
    trained_on: int
    scores: tuple[Scores, ...]  # its own, then the baselines'
    verdict: str
    notes: tuple[str, ...]
    labels: tuple[str, ...]
    documents: Ints
    texts: pl.Series
    true: Ints
    predicted: Ints

    def __post_init__(self) -> None:
        classes = np.array([self.true, self.predicted])
        if classes.shape != (2, len(self.texts)) or classes.min() < 0 or classes.max() >= len(self.labels):
            raise ValueError("a report has two labels for each text")

    @property
    def accuracy(self) -> float:
        return self.scores[0].accuracy.value

    @property
    def baseline_accuracy(self) -> float:
        """TF-IDF's."""
        return self.scores[1].accuracy.value

    @property
    def classes(self) -> tuple[ClassScore, ...]:
        return scores.by_class(self.true, self.predicted, self.labels)

    @property
    def confusion(self) -> Ints:
        """A row for each true label, and a column for each predicted one."""
        size = len(self.labels)
        return np.bincount(self.true * size + self.predicted, minlength=size * size).reshape(size, size)

    def cells(self) -> list[tuple[int, int]]:
        """The confusion matrix's filled cells: the commonest mistakes first, and the right answers last."""
        counts = self.confusion
        return sorted(
            ((true, found) for true, found in np.argwhere(counts).tolist()),
            key=lambda cell: (cell[0] == cell[1], -counts[cell]),
        )


class Recipe(NamedTuple):
    """How a classifier was made."""

    paths: tuple[str, ...]
    options: TextOptions  # with the columns that were read as text
    label_column: str
    test_paths: tuple[str, ...]
    weighting: str
    seed: int


@dataclass(frozen=True, eq=False)
class Classifier:
    model: Model
    name: str
    head: str
    recipe: Recipe
    labels: tuple[str, ...]
    weights: dict[str, Floats]
    report: Report

    @property
    def layer_weights(self) -> tuple[float, ...]:
        """The share that the layer-mix head gives each layer. Empty for the other heads."""
        return dense.layer_shares(self.weights)

    @functools.cached_property
    def _learner(self) -> Any:
        return learner_for(self.model, self.head, len(self.labels), per_word=False, weights=self.weights)

    def probabilities(self, texts: Sequence[str], progress: Progress | None = None) -> Floats:
        """A row for each text and a column for each label. A text with nothing known gets zeros."""
        if isinstance(texts, str):
            raise UserError("Give a list of texts. For a single text, pass [text].")
        progress, result = progress or Progress(), np.zeros((len(texts), len(self.labels)), np.float32)
        for block in blocks(len(texts), 5000):
            part = progress.within(block.start / len(texts), block.stop / len(texts))
            corpus = Corpus.from_texts(texts[block], self.recipe.options.for_new_text())
            if HEADS[self.head].pooled:
                vectors = document_vectors(corpus, self.model, weighting=self.recipe.weighting, progress=part)
                result[block] = dense.probabilities(self.weights, vectors) * vectors.any(
                    axis=1, keepdims=True
                )
            else:
                inputs = self._learner.read(_sentences(excerpts_of(corpus, part).whole_texts()), part)
                result[block] = (
                    self._learner.probabilities(inputs, part) * self._learner.knows(inputs)[:, None]
                )
        return result

    def predict(self, texts: Sequence[str], progress: Progress | None = None) -> list[Prediction]:
        chances = self.probabilities(texts, progress)
        best = zip(chances.argmax(axis=1).tolist(), chances.max(axis=1).tolist(), strict=True)
        return [Prediction(self.labels[at] if chance else None, chance) for at, chance in best]

    def explain(self, text: str, progress: Progress | None = None) -> Explanation:
        """The likeliest labels, and what each word adds to the first, found by leaving it out."""
        words = locate_words([text], TextOptions())[0][:_MOST_EXPLAINED]
        chances = self.probabilities(
            [text, *(text[:start] + text[end:] for _, start, end in words)], progress
        )
        if not chances[0].any():
            raise UserError("The model knows no word of this text, so it has nothing to judge by.")
        best = largest(chances[0], 3)
        chances = np.where(chances.any(axis=1, keepdims=True), chances.astype(np.float64), 1) + 1e-30
        odds = np.log(chances[:, best[0]] / np.delete(chances, best[0], axis=1).sum(axis=1))
        return Explanation(
            tuple(Prediction(self.labels[at], float(chances[0, at])) for at in best),
            tuple(
                Influence(*word, float(odds[0] - without))
                for word, without in zip(words, odds[1:], strict=True)
            ),
        )

    def label_file(self, path: PathLike, output: PathLike, progress: Progress | None = None) -> str:
        """Save a file or folder with predicted labels, as CSV or Parquet.

        Returns an account of what was done.
        """
        require_ending(output, "A table", TABLE_ENDINGS)
        check_destination(output, [Path(path)])
        progress = progress or Progress()
        corpus = read_like(self.recipe.options, path, progress)
        progress.stage(f"Labelling {counted(len(corpus.source), 'document')}")
        found = self.predict(excerpts_of(corpus, progress).whole_texts(), progress)
        chances = [round(each.probability, 4) if each.label else None for each in found]
        added = [
            pl.Series("predicted label", [each.label for each in found], pl.String),
            pl.Series("probability", chances, pl.Float64),
        ]
        write_frame(output, beside(corpus.source.as_table(), pl.DataFrame(added)))
        done, columns = sum(each.label is not None for each in found), corpus.source.text_columns
        return (
            f"Saved {Path(output).name}, with labels for {done:,} of {counted(len(found), 'document')}"
            + f", from the text in {listed(columns)}" * bool(columns)
            + (". The rest have no word that the model knows." if done < len(found) else ".")
        )


def _sentences(texts: Sequence[str]) -> list[Sentence]:
    texts = [text[: 20 * MOST_WORDS] for text in texts]
    located = (words[:MOST_WORDS] for words in locate_words(texts, TextOptions()))
    return [
        Sentence.of_located(text[: words[-1].end + 1] if len(words) == MOST_WORDS else text, words)
        for text, words in zip(texts, located, strict=True)
    ]


def train_classifier(
    corpus: Corpus,
    model: Model,
    label_column: str = "folder",
    *,
    test: Corpus | None = None,
    head: str = "linear",
    weighting: str = "sif",
    seed: int = 1,
    earlier: tuple[Encoding, ...] = (),
    progress: Progress | None = None,
) -> Classifier:
    """Scored on `test`, or else on a fifth of the documents. `earlier` is the model's saved encodings."""
    progress, corpora = progress or Progress(), [corpus, *filter(None, [test])]
    check_head(model, head, HEADS)
    progress.stage("Dividing the documents")
    corpus.require_words()
    excerpts = [excerpts_of(each, progress) for each in corpora]
    texts = [text for each in excerpts for text in each.whole_texts()]
    examples = divide(corpus, test, texts, label_column, seed)
    training = np.flatnonzero(examples.training)
    testing = np.flatnonzero(examples.testing)
    notes = [*examples.notes]
    targets = examples.classes[training]
    checking = held_out(targets, examples.groups[training], CHECK_SHARE, seed)
    if HEADS[head].pooled:
        vectors = by_document(excerpts[0], encode(excerpts[0], model, weighting, earlier, progress).matrix)
        if test:
            progress.stage("Encoding the test documents")
            encoded = encode(excerpts[1], model, weighting, earlier, progress.within(0, 1))
            vectors = np.concatenate([vectors, by_document(excerpts[1], encoded.matrix)])
        notes += _about_unknown_texts((lengths_of(vectors) > 0)[examples.training | examples.testing])
        progress.stage("Training the classifier")
        data = vectors[training], targets, examples.known, checking
        weights = (
            dense.fit_linear(*data, progress)
            if head == "linear"
            else dense.fit_feed_forward(*data, seed, progress)
        )
        chances = dense.probabilities(weights, vectors[testing])
    else:
        progress.stage("Reading the texts")
        learner = learner_for(model, head, examples.known, per_word=False, seed=seed)
        sentences = _sentences([texts[at] for at in (*training, *testing)])
        if long := sum(len(sentence.spans) == MOST_WORDS for sentence in sentences):
            notes.append(f"This head read only the first {MOST_WORDS} words of {counted(long, 'text')}.")
        inputs = learner.read(sentences, progress)
        notes += _about_unknown_texts(learner.knows(inputs))
        progress.stage("Training the classifier")
        weights = learner.fit(inputs[: len(training)], list(targets[:, None]), checking, progress)
        progress.stage("Testing the classifier")
        chances = learner.probabilities(inputs[len(training) :], progress)
    if model.record.corpus_fingerprint == corpora[-1].fingerprint:
        notes.append(
            "The embeddings were learnt from this text, test documents included, though not from its labels."
        )
    progress.stage("Training the baselines")
    predictions = {HEADS[head].title: chances.argmax(axis=1)}
    predictions |= bag_predictions(texts, examples.classes, examples.training, examples.testing, progress)
    recipe = Recipe(
        corpus.paths, corpus.options_as_read, label_column, test.paths if test else (), weighting, seed
    )
    predictions[COMMONEST] = np.full(len(testing), np.bincount(targets).argmax())
    advice = [] if model.network and model.network.reference else [_TRY_PRETRAINED]
    source = test.name if test else f"held-out documents of {corpus.name}"
    report = _report(source, examples, texts, predictions, notes, advice, len(corpus.source) if test else 0)
    name, labels = f"{label_column} of {corpus.name} · {HEADS[head].title}", examples.labels[: examples.known]
    return Classifier(model, name, head, recipe, labels, dict(weights), report)


def _about_unknown_texts(known: np.ndarray) -> list[str]:
    if not known.any():
        raise UserError(
            "The model knows no word of these texts. Choose one that was trained on their language."
        )
    return [f"The model knows no word of {counted(int((~known).sum()), 'text')}."] * (not known.all())


def _report(
    source: str,
    examples: Examples,
    texts: list[str],
    predictions: dict[str, Ints],
    notes: list[str],
    advice: list[str],
    first: int,
) -> Report:
    rows = np.flatnonzero(examples.testing)
    true, groups, own = examples.classes[rows], examples.groups[rows], next(iter(predictions.values()))
    table = tuple(
        Scores(
            name,
            scores.accuracy(found == true, groups, copies=True),
            scores.f1(true, found, groups, len(examples.labels)),
        )
        for name, found in predictions.items()
    )
    verdict = scores.verdict(own == true, predictions[TF_IDF] == true, groups, TF_IDF)
    if scores.beats(predictions[TF_IDF] == true, own == true, groups):
        notes = [*notes, *advice]
    if not scores.beats(own == true, predictions[COMMONEST] == true, groups):
        verdict = f"It is not clearly better than always guessing the commonest label. {verdict}"
    return Report(
        source,
        int(examples.training.sum()),
        table,
        verdict,
        tuple(notes),
        examples.labels,
        rows - first,
        pl.Series([shortened(texts[row], _QUOTED_CHARACTERS) for row in rows], dtype=pl.String),
        true,
        own,
    )
