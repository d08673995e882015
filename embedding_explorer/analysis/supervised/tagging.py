"""Tagging words with any model, and probing which of its layers holds what the tags need."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from embedding_explorer.analysis.supervised import dense, scores
from embedding_explorer.analysis.supervised.baselines import USUAL_TAG, usual_tags
from embedding_explorer.analysis.supervised.labels import MOST_CLASSES
from embedding_explorer.analysis.supervised.marking import Marks, Tags
from embedding_explorer.analysis.supervised.scores import ClassScore, Scores
from embedding_explorer.analysis.supervised.splitting import CHECK_SHARE, TEST_SHARE, held_out
from embedding_explorer.contextual.head_kinds import TAGGING_HEADS, check_head, learner_for
from embedding_explorer.contextual.models import encoder_of
from embedding_explorer.core.arrays import Bools, Floats, Ints, copies_of, offsets
from embedding_explorer.core.errors import LimitError, UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.wording import counted, listed
from embedding_explorer.text.locating import Sentence
from embedding_explorer.text.spelling import split_with_punctuation
from embedding_explorer.text.tagged import TaggedText, marks_entities
from embedding_explorer.vectors.encoder import word_states
from embedding_explorer.vectors.model import Model

_LONGEST_SENTENCE = 128  # words. A longer one is read in parts
_PROBE_WORDS = 30_000
_KEPT_SENTENCES = 100


class Probe(NamedTuple):
    """A linear tagger on each layer alone, and the share of each layer in a learnt mix."""

    layers: tuple[Scores, ...]
    mix: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class TagReport:
    source: str
    of_entities: bool  # F1 is then over whole entities. Otherwise it is the mean over tags
    trained_on: int  # words
    tested_on: int
    scores: tuple[Scores, ...]  # its own, then the baseline's
    classes: tuple[ClassScore, ...]
    verdict: str
    notes: tuple[str, ...]
    probe: Probe | None
    examples: TaggedText  # the first test sentences
    predicted: tuple[tuple[str, ...], ...]

    @property
    def accuracy(self) -> float:
        return self.scores[0].accuracy.value

    @property
    def f1(self) -> float:
        return self.scores[0].f1.value


@dataclass(frozen=True, eq=False)
class Tagger:
    model: Model
    name: str
    head: str
    layer: int  # that the linear head reads
    labels: tuple[str, ...]
    weights: dict[str, Floats]
    report: TagReport
    files: tuple[str, ...]  # that it learnt from and was tested on
    column: str | None
    seed: int

    @functools.cached_property
    def _learner(self) -> Any:
        return learner_for(self.model, self.head, len(self.labels), per_word=True, weights=self.weights)

    def tag_words(self, sentences: Tags, progress: Progress | None = None) -> list[list[str]]:
        progress = progress or Progress()
        if self.head == "linear":
            chances = dense.probabilities(
                self.weights, _states(self.model, sentences, [self.layer], progress)[0]
            )
        else:
            chances = self._learner.probabilities(self._learner.read(_parts(sentences), progress), progress)
        return _named(chances, self.labels, sentences)

    def tag(self, text: str) -> list[tuple[str, str]]:
        """Each word and punctuation mark of a sentence, with its tag."""
        words = split_with_punctuation(text)
        return list(zip(words, self.tag_words([words])[0], strict=True)) if words else []


def _parts(sentences: Tags) -> list[Sentence]:
    return [
        Sentence.of_words(words[start : start + _LONGEST_SENTENCE])
        for words in sentences
        for start in range(0, len(words), _LONGEST_SENTENCE)
    ]


def _states(model: Model, sentences: Tags, layers: Sequence[int], progress: Progress) -> Floats:
    return word_states(encoder_of(model), _parts(sentences), layers, progress)


def _named(chances: Floats, labels: Sequence[str], sentences: Tags) -> list[list[str]]:
    flat = (labels[at] for at in chances.argmax(axis=1).tolist())
    return [list(itertools.islice(flat, len(words))) for words in sentences]


class _Lesson(NamedTuple):
    """Training sentences, with a class for each word and the words held back for choosing settings."""

    text: TaggedText
    labels: tuple[str, ...]
    targets: Ints
    checking: Bools

    @classmethod
    def of(cls, text: TaggedText, labels: tuple[str, ...], seed: int) -> "_Lesson":
        numbers = {label: at for at, label in enumerate(labels)}
        checking = held_out(np.zeros(len(text.words), np.int64), copies_of(text.words), CHECK_SHARE, seed)
        targets = np.array([numbers[tag] for tags in text.tags for tag in tags])
        return cls(text, labels, targets, np.repeat(checking, list(map(len, text.words))))

    def fit_linear(self, vectors: Floats, progress: Progress) -> dense.Weights:
        return dense.fit_linear(vectors, self.targets, len(self.labels), self.checking, progress)

    def fit(self, learner: Any, inputs: list[Any], progress: Progress) -> dense.Weights:
        starts = self.part_starts
        return learner.fit(inputs, np.split(self.targets, starts[1:-1]), self.checking[starts[:-1]], progress)

    @property
    def part_starts(self) -> Ints:
        return offsets(np.array([len(part.spans) for part in _parts(self.text.words)]))


def train_tagger(
    text: TaggedText,
    model: Model,
    *,
    test: TaggedText | None = None,
    head: str = "linear",
    layer: int | None = None,
    probe: bool = False,
    seed: int = 1,
    progress: Progress | None = None,
) -> Tagger:
    """Scored on `test`, or else on a fifth of the sentences.

    The linear head's layer is chosen without either.
    """
    progress, notes = progress or Progress(), list[str]()
    check_head(model, head, TAGGING_HEADS)
    files = tuple(each.path for each in (text, test) if each)
    source = test.name if test else f"held-out sentences of {text.name}"
    training, test = _divide(text, test, seed, notes)
    labels = _labels_of(training, test, notes)
    lesson, of_entities = _Lesson.of(training, labels, seed), marks_entities(labels)
    progress.stage("Loading the model")
    layers, probed, states = encoder_of(model).layer_count, None, None
    if layer is not None and not 0 <= layer < layers:
        raise UserError(f"This model's layers are 0 to {layers - 1}, so there is no layer {layer}.")
    if layers > 1 and (probe or (head == "linear" and layer is None)):
        best, probed, states = _probe(model, lesson, test if probe else None, of_entities, seed, progress)
        layer = best if layer is None else layer
    layer, title = layer or 0, TAGGING_HEADS[head].title
    progress.stage("Reading the sentences")
    if head == "linear":
        vectors = _states(model, training.words, [layer], progress)[0] if states is None else states[layer]
        progress.stage("Training the tagger")
        weights, title = lesson.fit_linear(vectors, progress), title + f", layer {layer}" * (layers > 1)
        progress.stage("Testing the tagger")
        vectors = _states(model, test.words, [layer], progress)[0]
        chances = dense.probabilities(weights, vectors)
        if unknown := int((~vectors.any(axis=1)).sum()):  # only counted, since notes are autosaved
            notes.append(
                f"The model has no vector for {counted(unknown, 'test word')}. Such words all get one tag."
            )
    else:
        learner = learner_for(model, head, len(labels), per_word=True, seed=seed)
        inputs = learner.read(_parts(training.words), progress)
        progress.stage("Training the tagger")
        weights = lesson.fit(learner, inputs, progress)
        progress.stage("Testing the tagger")
        chances = learner.probabilities(learner.read(_parts(test.words), progress), progress)
    own, usual = _named(chances, labels, test.words), usual_tags(training, test)
    marks = [Marks(test, each, of_entities) for each in (own, usual)]
    scored, baseline = (marks[0].scores(title), marks[1].scores(USUAL_TAG)), USUAL_TAG.lower()
    if probed:
        notes.append("Each layer's own score is from a quicker fit to fewer words, and may differ a little.")
    shown = range(min(_KEPT_SENTENCES, len(own)))
    report = TagReport(
        source,
        of_entities,
        len(lesson.targets),
        len(chances),
        scored,
        scores.by_class(marks[0].true, marks[0].predicted, marks[0].kinds),
        scores.verdict_by_f1(scored[0].f1, scored[1].f1, baseline)
        if of_entities
        else scores.verdict(marks[0].right, marks[1].right, marks[0].sentences, baseline),
        tuple(notes),
        probed,
        test.take(shown),
        tuple(tuple(own[at]) for at in shown),
    )
    return Tagger(
        model, f"{text.name} · {title}", head, layer, labels, dict(weights), report, files, text.column, seed
    )


def _divide(
    text: TaggedText, test: TaggedText | None, seed: int, notes: list[str]
) -> tuple[TaggedText, TaggedText]:
    if test is None:
        testing = held_out(np.zeros(len(text.words), np.int64), copies_of(text.words), TEST_SHARE, seed)
        if not testing.any():
            raise UserError(
                f"{text.name} has too few sentences to hold any back. An empty line must end each one."
            )
        return text.take(np.flatnonzero(~testing).tolist()), text.take(np.flatnonzero(testing).tolist())
    tested = set(test.words)
    kept = [at for at, words in enumerate(text.words) if words not in tested]
    if not kept:
        raise UserError("Every training sentence is in the test file too, so there is nothing to learn from.")
    if dropped := len(text.words) - len(kept):
        notes.append(f"Did not train on {counted(dropped, 'sentence')} that the test file has too.")
    return text.take(kept), test


def _labels_of(training: TaggedText, test: TaggedText, notes: list[str]) -> tuple[str, ...]:
    labels, tested = ({tag for tags in each.tags for tag in tags} for each in (training, test))
    if len(labels) < 2:
        raise UserError(
            f"Every word of {training.name} has the tag {listed(list(labels))}. Choose another column."
        )
    if len(labels) > MOST_CLASSES:
        raise LimitError(
            f"{training.name} has {len(labels):,} different tags, and the limit is {MOST_CLASSES:,}."
        )
    if labels.isdisjoint(tested):
        raise UserError(f"The two files have no tag in common. {test.name} has {listed(sorted(tested), 4)}.")
    if unseen := sorted(tested - labels):
        notes.append(f"Only among the test sentences, so always wrong: {listed(unseen)}.")
    return tuple(sorted(labels))


def _spread_of(text: TaggedText) -> TaggedText:
    """An even spread of its sentences, with few enough words to hold every layer's vectors."""
    share = min(1, _PROBE_WORDS / sum(map(len, text.words)))
    return text.take(
        np.linspace(0, len(text.words) - 1, max(1, int(share * len(text.words)))).round().astype(int).tolist()
    )


def _probe(
    model: Model, whole: _Lesson, test: TaggedText | None, of_entities: bool, seed: int, progress: Progress
) -> tuple[int, Probe | None, Floats | None]:
    """The best layer on held-back words, the probe, and the states if they cover all of `whole`."""
    lesson = _Lesson.of(_spread_of(whole.text), whole.labels, seed)
    layers = range(encoder_of(model).layer_count)
    progress.stage("Reading the sentences at every layer")
    test = test and _spread_of(test)
    both = _states(model, lesson.text.words + (test.words if test else ()), layers, progress)
    states, test_states = np.split(both, [len(lesson.targets)], axis=1)
    progress.stage("Probing the layers")
    judged, fitting = lesson.checking if lesson.checking.any() else ~lesson.checking, ~lesson.checking
    losses, found = [], []
    for layer in layers:
        part = progress.within(layer / len(layers), (layer + 1) / len(layers))
        unchecked = np.zeros(int(fitting.sum()), bool)
        weights = dense.fit_linear(
            states[layer, fitting], lesson.targets[fitting], len(lesson.labels), unchecked, part
        )
        losses.append(dense.loss(dense.probabilities(weights, states[layer, judged]), lesson.targets[judged]))
        if test:
            tags = _named(dense.probabilities(weights, test_states[layer]), lesson.labels, test.words)
            found.append(Marks(test, tags, of_entities).scores(f"Layer {layer}"))
        progress.report((layer + 1) / len(layers))
    probe = None
    if test:
        progress.stage("Learning a mix of the layers")
        learner = learner_for(model, "layer-mix", len(lesson.labels), per_word=True, seed=seed)
        mixed = lesson.fit(learner, np.split(states, lesson.part_starts[1:-1], axis=1), progress)
        probe = Probe(tuple(found), dense.layer_shares(mixed))
    return int(np.argmin(losses)), probe, states if lesson.text.words == whole.text.words else None
