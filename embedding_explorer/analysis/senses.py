"""Telling a word's senses apart, by clustering its vectors in the sentences where it occurs."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from embedding_explorer.analysis.layout import lay_out
from embedding_explorer.analysis.word_groups import Grouping
from embedding_explorer.core.arrays import Floats, Ints, best_turn, unit_rows
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.wording import counted, quoted
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.text.locating import Located, Occurrence, Sentence, find_occurrences, locate_words
from embedding_explorer.text.metadata import groups
from embedding_explorer.text.word_lists import english_stop_words
from embedding_explorer.vectors.encoder import Encoder
from embedding_explorer.vectors.word_vectors import WordVectors

MOST_OCCURRENCES = 400
MOST_SENSES = 8
_FEW = 60  # occurrences
_BACKGROUND_WORDS = 2000
_SAME_SENSE_DISTANCE = 0.6
_LEAST_SILHOUETTE, _CHANCE_SILHOUETTE = 0.12, 1.15


class Sense(NamedTuple):
    members: Ints  # positions among the occurrences, the most typical first
    words: tuple[str, ...]  # the context words that set it apart


@dataclass(frozen=True, eq=False)
class Senses:
    word: str
    total: int  # in the corpus, of which `occurrences` may be a sample
    occurrences: tuple[Occurrence, ...]
    states: Floats  # (layer, occurrence, dim): standardised unit vectors
    layer: int  # the one that was clustered
    senses: tuple[Sense, ...]  # the largest first

    @property
    def labels(self) -> Ints:
        """Each occurrence's sense, or −1 if it fits none."""
        labels = np.full(len(self.occurrences), -1)
        for number, sense in enumerate(self.senses):
            labels[sense.members] = number
        return labels

    def examples(self, sense: Sense, most: int) -> list[str]:
        return list(dict.fromkeys(self.occurrences[at].sentence for at in sense.members))[:most]


def find_senses(
    corpus: Corpus,
    word: str,
    encoder: Encoder,
    *,
    count: int | None = None,
    layer: int | None = None,
    progress: Progress | None = None,
) -> Senses:
    """`count` fixes the number of senses. `layer` defaults to a late one, short of the last."""
    progress = progress or Progress()
    if (spelt := corpus.spelling_of(word)) is None:
        raise UserError(f"{quoted(word)} does not occur in this text.")
    layer = round(0.83 * (encoder.layer_count - 1)) if layer is None else layer
    if not 0 <= layer < encoder.layer_count:
        raise UserError(f"This model's layers are 0 to {encoder.layer_count - 1}.")
    progress.stage("Reading the sentences")
    occurrences = find_occurrences(corpus, spelt, MOST_OCCURRENCES, progress)
    if count is not None and not 1 <= count <= min(MOST_SENSES, len(occurrences)):
        raise UserError(
            f"With {counted(len(occurrences), 'occurrence')}, "
            f"ask for 1 to {min(MOST_SENSES, len(occurrences))} senses."
        )
    contexts = [
        [each for each in located if each.word != spelt]
        for located in locate_words([each.sentence for each in occurrences], corpus.options)
    ]
    states = _states(encoder, occurrences, contexts, progress)
    labels = _cluster(states[layer], count)
    return Senses(
        spelt,
        corpus.count(spelt),
        tuple(occurrences),
        states,
        layer,
        _describe(labels, states[layer], contexts),
    )


def _states(
    encoder: Encoder, occurrences: list[Occurrence], contexts: list[list[Located]], progress: Progress
) -> Floats:
    if encoder.layer_count == 1:  # a static model: all it can go by is the words around
        around = encoder.encode_texts(
            [f"{each.sentence[: each.start]} {each.sentence[each.end :]}" for each in occurrences], progress
        )
        return unit_rows(around - around.mean(axis=0))[None]
    # A few dimensions dominate raw cosines, so each is standardised against other words of the sentences.
    random, each = np.random.default_rng(0), math.ceil(_BACKGROUND_WORDS / len(occurrences))
    sentences = [
        Sentence(
            found.sentence,
            ((found.start, found.end), *(others[at][1:] for at in random.permutation(len(others))[:each])),
        )
        for found, others in zip(occurrences, contexts, strict=True)
    ]
    states = encoder.encode_words(sentences, range(encoder.layer_count), progress)
    is_target = np.concatenate([np.arange(len(sentence.spans)) == 0 for sentence in sentences])
    background = states[:, ~is_target] if (~is_target).sum() > 1 else states
    spread = background.std(axis=1, keepdims=True)
    spread = np.maximum(spread, 0.1 * spread.mean(axis=2, keepdims=True) + 1e-9)
    return np.array(
        [
            unit_rows(layer)
            for layer in (states[:, is_target] - background.mean(axis=1, keepdims=True)) / spread
        ]
    )


def _cluster(units: Floats, count: int | None) -> Ints:
    """A label for each row, or −1."""
    from scipy.cluster import hierarchy
    from sklearn.metrics import silhouette_score

    together = np.zeros(len(units), np.int64)
    if len(units) < (2 if count else 4):
        return together
    distances = np.maximum(0, 1 - units @ units.T).astype(np.float64)
    np.fill_diagonal(distances, 0)
    if count is None and len(units) > _FEW:
        # With many occurrences, a fixed distance finds rare senses that a global score would merge away.
        tree = hierarchy.linkage(distances[np.triu_indices(len(units), 1)], "average")
        labels = _without_small(hierarchy.fcluster(tree, _SAME_SENSE_DISTANCE, "distance"), 3)
        sizes = np.bincount(labels[labels >= 0], minlength=1)
        if (labels >= 0).mean() > 0.7 and sizes.max() < 0.97 * len(units):
            return labels
    tree = hierarchy.linkage(units, "ward")
    if count:
        return hierarchy.fcluster(tree, count, "maxclust")
    cuts = [
        hierarchy.fcluster(tree, number, "maxclust")
        for number in range(2, min(MOST_SENSES, len(units) // 2) + 1)
    ]
    scored = [
        (silhouette_score(distances, labels, metric="precomputed"), labels)
        for labels in cuts
        if labels.max() > 1
    ]
    best, labels = max(scored, key=lambda each: each[0], default=(0, together))
    # A handful of sentences falls into fair clusters by chance, so it has to part more clearly.
    least = max(_LEAST_SILHOUETTE, _CHANCE_SILHOUETTE / math.sqrt(len(units)))
    return _without_small(labels, 2) if best >= least else together


def _without_small(labels: Ints, least: int) -> Ints:
    sizes = np.bincount(labels)
    kept = [label for label in np.argsort(-sizes, kind="stable")[:MOST_SENSES] if sizes[label] >= least]
    return np.where(np.isin(labels, kept), labels, -1)


def _describe(labels: Ints, units: Floats, contexts: list[list[Located]]) -> tuple[Sense, ...]:
    dull = set(english_stop_words())
    bags = [
        {each.word for each in context if each.word.lower() not in dull and each.word[0].isalpha()}
        for context in contexts
    ]
    everywhere, senses = Counter(word for bag in bags for word in bag), []
    for label in np.unique(labels[labels >= 0]):
        members = np.flatnonzero(labels == label)
        here, share = Counter(word for at in members for word in bags[at]), len(members) / len(bags)
        # How far each word's count is above what the sense's size would give it, in standard deviations.
        excess = {
            word: (count - share * everywhere[word]) / math.sqrt(share * everywhere[word] + 1)
            for word, count in here.items()
        }
        words = sorted(here, key=lambda word: (-excess[word], -here[word], word))[:6]
        senses.append(
            Sense(
                members[np.argsort(-(units[members] @ units[members].mean(axis=0)), kind="stable")],
                tuple(words),
            )
        )
    return tuple(sorted(senses, key=lambda sense: -len(sense.members)))


def sense_map(senses: Senses, layer: int, like: Floats | None = None) -> Floats:
    """The occurrences in two dimensions at one layer, turned to match the map `like`."""
    states = senses.states[layer]
    points = WordVectors(
        [str(at) for at in range(len(states))], np.hstack([states, np.full((len(states), 1), 1e-3)])
    )
    xy = lay_out(points, "tsne" if len(states) > _FEW else "pca").normalised().xy
    return xy if like is None else xy @ best_turn(xy, like)


def sense_counts(senses: Senses, corpus: Corpus, grouping: Grouping) -> tuple[list[str], Ints]:
    """The groups, and a table (group, sense) of occurrences. Its last column is those of no sense."""
    values = (
        groups(corpus.metadata, *grouping).gather([each.document for each in senses.occurrences]).to_list()
    )
    names = sorted({value for value in values if value is not None})
    table = np.zeros((len(names), len(senses.senses) + 1), np.int64)
    for value, label in zip(values, senses.labels, strict=True):
        if value is not None:
            table[names.index(value), label] += 1
    return names, table
