"""Dividing a map into connected regions of related words, and naming them."""

import warnings
from dataclasses import dataclass

import numpy as np

from embedding_explorer.analysis.layout import FIRST_WORDS, Layout
from embedding_explorer.core.arrays import Floats, Ints, largest, unit_rows
from embedding_explorer.text.word_lists import english_stop_words
from embedding_explorer.vectors.word_vectors import WordVectors

_MOST_REGIONS = 22
_CELLS_A_REGION = 12


@dataclass(frozen=True, eq=False)
class Regions:
    of_point: Ints
    names: tuple[tuple[str, ...], ...]  # each region's most typical words
    middles: Ints  # a point in the middle of each
    hues: Ints  # for each region, a number below `hue_count` that regions nearby do not share


def find_regions(vectors: WordVectors, layout: Layout, hue_count: int) -> Regions:
    """Cut the map into small cells, then merge touching cells whose words are alike (Ward's method)."""
    from scipy.cluster.vq import kmeans2
    from scipy.spatial import KDTree
    from sklearn.cluster import AgglomerativeClustering
    from sklearn.neighbors import kneighbors_graph

    xy, rows = layout.xy[:FIRST_WORDS], layout.rows[:FIRST_WORDS]
    units = unit_rows(vectors.matrix[rows])
    distinct = np.unique(xy, axis=0)
    count = int(np.clip(len(distinct) ** 0.5 / 3, 1, _MOST_REGIONS))
    of_point = np.zeros(len(layout.xy), np.int64)
    if count > 1:
        starts = np.random.default_rng(0).permutation(distinct)[
            : min(count * _CELLS_A_REGION, len(distinct) // 3)
        ]
        with warnings.catch_warnings(action="ignore"):  # empty cells and islands are both fine
            cells, cell_of = kmeans2(xy, starts, iter=8)
            used, cell_of = np.unique(cell_of, return_inverse=True)
            cells, meanings = cells[used], np.zeros((len(used), vectors.dim), np.float32)
            np.add.at(meanings, cell_of, units - units.mean(axis=0))
            # Position counts too, which keeps regions compact.
            features = np.hstack([unit_rows(meanings), 1.2 * cells / cells.std()])
            touching = kneighbors_graph(cells, min(4, len(cells) - 1))
            merged = AgglomerativeClustering(count, connectivity=touching).fit_predict(features)
        of_point = merged[KDTree(cells).query(layout.xy)[1]]

    names, middles, stop_words = [], [], set(english_stop_words())
    for region in range(count):
        members = np.flatnonzero(of_point[: len(xy)] == region)
        # Typical means near the region's mean meaning, and common enough to be recognised.
        meaning = unit_rows((units[members].sum(axis=0) - len(members) * units.mean(axis=0))[None])[0]
        merit = units[members] @ meaning - 0.07 * np.log(members + 100)
        words = [vectors.words[rows[members[at]]] for at in largest(merit, 40)]
        names.append(_varied(sorted(words, key=lambda word: word in stop_words or len(word) < 3)))
        middles.append(
            members[np.abs(xy[members] - np.median(xy[members], axis=0)).sum(axis=1).argmin()]
            if len(members)
            else 0
        )
    return Regions(of_point, tuple(names), np.array(middles), _hues(xy[middles], hue_count))


def _varied(words: list[str]) -> tuple[str, ...]:
    """The first two words that are not forms of one word."""
    others = [word for word in words[1:] if word[:4] != words[0][:4]]
    return tuple(words[:1] + others[:1])


def _hues(centres: Floats, hue_count: int) -> Ints:
    """Give each region the hue whose nearest use so far is farthest away."""
    hues = np.full(len(centres), -1)
    for region in np.argsort(centres[:, 0]):
        distances = np.linalg.norm(centres - centres[region], axis=1)
        hues[region] = np.argmax([distances[hues == hue].min(initial=np.inf) for hue in range(hue_count)])
    return hues
