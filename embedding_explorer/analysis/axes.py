"""Directions of meaning built from word pairs, relations between pairs, and the structure of a word list."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from embedding_explorer.core.arrays import Floats, unit_rows
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.wording import listed
from embedding_explorer.vectors.expressions import parse_expression
from embedding_explorer.vectors.word_vectors import Answer, UnknownWord, WordVectors

Pair = tuple[str, str]


@dataclass(frozen=True, eq=False)
class Axis:
    pairs: tuple[Pair, ...]  # those that could be used, from the low end to the high end
    direction: Floats
    pair_agreement: tuple[float, ...]  # each pair's cosine with the mean of the others; empty for one pair
    missing: tuple[str, ...]

    @property
    def title(self) -> str:
        more = f" (and {len(self.pairs) - 1} more)" if len(self.pairs) > 1 else ""
        return f"{self.pairs[0][0]} → {self.pairs[0][1]}{more}"

    @property
    def agreement(self) -> float | None:
        return float(np.mean(self.pair_agreement)) if self.pair_agreement else None


@dataclass(frozen=True, eq=False)
class Relation:
    axis: Axis
    xy: Floats  # shape (pairs, 2, 2): where each arrow starts and ends
    shown: float  # the share of the arrows' squared length that lies in this plane


@dataclass(frozen=True, eq=False)
class Similarities:
    words: tuple[str, ...]  # ordered so that similar words are adjacent
    cosines: Floats
    odd_one_out: str | None


@dataclass(frozen=True, eq=False)
class SumPath:
    """A sum of words as arrows in a plane. The last two points are the answer and the sum itself."""

    words: tuple[str, ...]
    xy: Floats
    arrows: tuple[tuple[int, int], ...]


def arithmetic_path(vectors: WordVectors, answer: Answer) -> SumPath:
    """For b − a + c, the arrow from a to b and its copy from c. Otherwise, arrows into the sum."""
    words, weights = [*answer.terms, answer.words[0].word], np.array(list(answer.terms.values()))
    units = _units(vectors, words)
    is_analogy = sorted(weights) == [-1, 1, 1]
    total = weights @ units[:-1] if is_analogy else vectors.direction(list(answer.terms.items()))
    points = np.vstack([units, total])
    points -= points.mean(axis=0)
    if is_analogy:  # the plane of the three inputs, in which the parallelogram is true to scale
        a, (b, c) = int(weights.argmin()), np.flatnonzero(weights > 0).tolist()
        spanning, arrows = np.array([units[b] - units[a], units[c] - units[a]]).T, [(a, b), (c, len(words))]
        plane, triangle = np.linalg.qr(spanning)
        plane = plane * np.where(np.diag(triangle) < 0, -1, 1)
    else:
        plane = np.linalg.svd(points, full_matrices=False)[2][:2].T
        arrows = [(at, len(words)) for at in np.flatnonzero(weights > 0).tolist()]
    xy = np.zeros((len(points), 2))
    xy[:, : plane.shape[1]] = points @ plane
    return SumPath(tuple(words), xy, tuple(arrows))


def known_words(vectors: WordVectors, words: Sequence[str]) -> tuple[list[str], list[str]]:
    """The words that have a usable vector, as the model spells them, and those that do not."""
    missing = [word for word in words if not vectors.has_direction(word)]
    return list(
        dict.fromkeys(vectors.resolve(word) for word in words if vectors.has_direction(word))
    ), missing


def make_axis(vectors: WordVectors, pairs: Sequence[Pair]) -> Axis:
    """The mean direction from each pair's first side to its second. A side may be an expression."""
    return _axis_and_ends(vectors, pairs)[0]


def positions_on(vectors: WordVectors, words: Sequence[str], *axes: Axis) -> Floats:
    """Each word's cosine with each axis."""
    return _units(vectors, words) @ np.array([axis.direction for axis in axes]).T


def relation(vectors: WordVectors, pairs: Sequence[Pair]) -> Relation:
    """The plane whose x is the pairs' mean offset, and whose y best tells the pairs apart."""
    axis, ends = _axis_and_ends(vectors, pairs)
    middles = ends.mean(axis=1) - ends.mean(axis=(0, 1))
    middles -= np.outer(middles @ axis.direction, axis.direction)
    across = (
        np.linalg.svd(middles, full_matrices=False)[2][0] if middles.any() else np.zeros_like(axis.direction)
    )
    across = across * (-1 if middles[0] @ across < 0 else 1)
    xy = (ends - ends.mean(axis=(0, 1))) @ np.array([axis.direction, across]).T
    return Relation(axis, xy, float((np.diff(xy, axis=1) ** 2).sum() / (np.diff(ends, axis=1) ** 2).sum()))


def similarities(vectors: WordVectors, words: Sequence[str]) -> Similarities:
    """Cosines between all the words, clustered. The odd one out is the word farthest from their mean."""
    from scipy.cluster import hierarchy

    units = _units(vectors, words)
    cosines = np.clip(units @ units.T, -1, 1)
    if len(words) < 3:
        return Similarities(tuple(words), cosines, None)
    distances = 1 - cosines[np.triu_indices(len(words), 1)].astype(np.float64)
    order = hierarchy.leaves_list(hierarchy.linkage(distances, "average", optimal_ordering=len(words) <= 200))
    closeness = cosines.mean(axis=1)
    odd = words[int(closeness.argmin())] if np.ptp(closeness) > 1e-6 else None
    return Similarities(tuple(words[at] for at in order), cosines[np.ix_(order, order)], odd)


def _units(vectors: WordVectors, words: Sequence[str]) -> Floats:
    return np.array([vectors.unit(word) for word in words]).reshape(len(words), vectors.dim)


def _axis_and_ends(vectors: WordVectors, pairs: Sequence[Pair]) -> tuple[Axis, Floats]:
    used, sides, missing = [], [], []
    for pair in pairs:
        try:
            sides.append([vectors.direction(parse_expression(side, vectors.__contains__)) for side in pair])
            used.append(pair)
        except UnknownWord as error:
            missing.append(error.word)
    if not used:
        cause = f" Not in the vocabulary: {listed(missing)}." if missing else ""
        raise UserError(f"Give at least one pair of known words, such as: poor -> rich.{cause}")
    ends = np.array(sides)
    offsets = unit_rows(ends[:, 1] - ends[:, 0])
    total = offsets.sum(axis=0)
    if np.linalg.norm(total) < 1e-5:
        raise UserError("These pairs cancel out, so they give no direction.")
    agreement = np.einsum("ij,ij->i", offsets, unit_rows(total - offsets)).tolist() if len(used) > 1 else []
    return Axis(tuple(used), unit_rows(total[None])[0], tuple(agreement), tuple(missing)), ends
