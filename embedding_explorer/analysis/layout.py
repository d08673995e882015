"""Laying words out in two dimensions.

The frequent words are laid out first, and the rest are placed beside their neighbours. With t-SNE, a larger
core is then refined, and the rest are placed again. Each step leaves a `Layout` in `progress.snapshot`.
"""

import importlib.util
import sys
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from embedding_explorer.core import limits
from embedding_explorer.core.arrays import Floats, Ints, best_turn, blocks, frozen, unit_rows
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.settings import require_one_of
from embedding_explorer.vectors.word_vectors import OneHotVectors, WordVectors

METHODS = {"tsne": "t-SNE", "pca": "PCA", "umap": "UMAP"}
FIRST_WORDS = 10_000
REFINED_WORDS = 50_000
_ANCHORS = 8  # the nearest mapped words, among which another is placed
_ROUGH_ANCHORS, _ROUGH_CANDIDATES = 3, 2048
_FEWEST = 6  # below this, neighbour graphs mean nothing and every method is PCA


@dataclass(frozen=True)
class _Plan:
    neighbours: int
    perplexity: float
    phases: tuple[tuple[float, int], ...]  # (exaggeration, iterations)
    pace: float = 1  # of openTSNE's own learning rate


_FROM_SCRATCH = _Plan(30, 10, ((4, 50), (1, 250)))
_NEXT_FRAME = _Plan(30, 10, ((1.5, 30),))
# The large shapes are there already, so refining pulls on the closest words only, and hard. Letting them
# spread at the end keeps more true neighbours together.
_REFINING = _Plan(10, 9.9, ((1.5, 30), (0.65, 120)), pace=4)


@dataclass(frozen=True, eq=False)
class Layout:
    rows: Ints  # the words on the map, as ascending rows of the model
    xy: Floats
    method: str
    seed: int = 1
    settled: bool = True
    placed: bool = True  # every word is roughly where it will end

    def point_of(self, row: int | None) -> int:
        """Where a row of the model is in `rows` and `xy`, or −1."""
        point = -1 if row is None else int(np.searchsorted(self.rows, row))
        return point if 0 <= point < len(self.rows) and self.rows[point] == row else -1

    def normalised(self) -> "Layout":
        """Centred, and scaled to a radius of about 1, so that one view suits every stage and method."""
        sample = self.xy[:FIRST_WORDS]
        centre = sample.mean(axis=0)
        radius = max(float(np.sqrt(((sample - centre) ** 2).sum(axis=1).mean())) * 1.5, 1e-12)
        return replace(self, xy=frozen(((self.xy - centre) / radius).astype(np.float32)))


def layout(
    vectors: WordVectors,
    method: str = "tsne",
    top: int | None = None,
    *,
    seed: int = 1,
    progress: Progress | None = None,
) -> Floats:
    """x and y for each of the first `top` words. A word whose vector has no direction gets (0, 0)."""
    result = lay_out(vectors, method, top_rows(vectors, top), seed=seed, progress=progress)
    xy = np.zeros((len(vectors.words[:top]), 2), np.float32)
    xy[result.rows] = result.xy
    return xy


def top_rows(vectors: WordVectors, top: int | None) -> Ints:
    if top is not None and top < 1:
        raise UserError(f"A map needs at least one word, not {top}.")
    return np.flatnonzero(vectors.usable[:top])


def lay_out(
    vectors: WordVectors,
    method: str = "tsne",
    rows: Ints | Sequence[int] | None = None,
    *,
    seed: int = 1,
    progress: Progress | None = None,
) -> Layout:
    """Lay out the given rows, or every word."""
    progress = progress or Progress()
    chosen = top_rows(vectors, None) if rows is None else np.unique(np.asarray(rows, np.int64))
    chosen = frozen(chosen[vectors.usable[chosen]])
    _check(vectors, method, len(chosen))

    def show(xy: Floats, settled: bool = False, placed: bool = False) -> Layout:
        progress.snapshot = Layout(
            chosen[: len(xy)], frozen(np.array(xy, np.float32)), method, seed, settled, settled or placed
        )
        return progress.snapshot

    progress.stage("Laying out the map")
    everything = len(chosen) == len(vectors)
    units = unit_rows(vectors.matrix if everything else vectors.matrix[chosen])
    if method == "pca" or len(units) < _FEWEST:
        return show(principal_plane(units), settled=True)

    random = np.random.default_rng(seed)
    first = units if len(units) <= 1.5 * FIRST_WORDS else units[:FIRST_WORDS]
    xy = principal_plane(first)
    progress.snapshot = replace(show(xy), method="pca")
    if method == "umap":
        xy = _umap(units[:REFINED_WORDS], seed, progress)
    else:
        xy = _tsne(first, small_start(xy, random), _FROM_SCRATCH, progress, show)
    if len(xy) < len(units):
        progress.stage("Placing the rarer words")
        xy = _with_the_rest(units[:REFINED_WORDS] if method == "tsne" else units, xy, random, progress)
        if method == "tsne":
            # The rarest words are placed again at the end, so for now a few anchors will do.
            anchors = slice(min(len(xy), _ROUGH_CANDIDATES))
            rough = place(
                units[len(xy) :], units[anchors], xy[anchors], random, progress.report, _ROUGH_ANCHORS
            )
            show(np.vstack([xy, rough]), placed=True)
            progress.stage("Refining the map")
            core = units[:REFINED_WORDS]
            whole = len(core) == len(units)
            xy = _tsne(core, xy, _REFINING, progress, lambda xy: whole and show(xy, placed=True))
            progress.stage("Placing the rarer words")
            xy = _with_the_rest(units, xy, random, progress)
    return show(xy, settled=True)


def _check(vectors: WordVectors, method: str, count: int) -> None:
    require_one_of("The method", method, METHODS)
    if isinstance(vectors, OneHotVectors):
        raise UserError(
            "One-hot vectors have no map: every word is exactly as far from every other, "
            "so any picture would invent groups that are not there."
        )
    if not count:
        raise UserError("There is nothing to map: none of these words has a usable vector.")
    if method == "umap" and not importlib.util.find_spec("umap"):
        raise UserError(f'UMAP is an extra. Add it with: "{sys.executable}" -m pip install umap-learn')
    limits.require_memory(count * (4 * vectors.dim + 300), "This map", "Map fewer words.")


def principal_plane(units: Floats) -> Floats:
    """Every row on the two main directions of the frequent words."""
    sample = units[:REFINED_WORDS]
    mean = sample.mean(axis=0)
    centred = sample - mean
    if len(sample) < units.shape[1]:
        axes = np.linalg.svd(centred, full_matrices=False)[2][:2].T
    else:
        axes = np.linalg.eigh((centred.T @ centred).astype(np.float64))[1][:, :-3:-1].astype(np.float32)
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), range(axes.shape[1])])
    xy = np.zeros((len(units), 2), np.float32)
    xy[:, : axes.shape[1]] = units @ axes - mean @ axes
    return xy


def small_start(xy: Floats, random: np.random.Generator) -> Floats:
    """t-SNE starts from a tiny copy of the PCA, shaken so that equal vectors can part."""
    return 1e-4 * (xy / max(float(xy[:, 0].std()), 1e-6) + 0.01 * random.standard_normal(xy.shape))


def _neighbour_graph(units: Floats, k: int, report: Callable[[float], None]) -> tuple[Ints, Floats]:
    from embedding_explorer.analysis.nearest import nearest

    rows, cosines = nearest(units, units, min(k, len(units) - 1), report, np.arange(len(units)))
    return rows, np.maximum(1 - cosines, 0)


def _tsne(
    units: Floats,
    start: Floats,
    plan: _Plan,
    progress: Progress,
    show: Callable[[Floats], object],
) -> Floats:
    from openTSNE import TSNEEmbedding
    from openTSNE.affinity import PerplexityBasedNN
    from openTSNE.nearest_neighbors import PrecomputedNeighbors

    searching = min(0.45, len(units) / 100_000)  # its share of the time
    rows, distances = _neighbour_graph(units, plan.neighbours, lambda done: progress.report(searching * done))
    perplexity = plan.perplexity * rows.shape[1] / plan.neighbours
    affinities = PerplexityBasedNN(knn_index=PrecomputedNeighbors(rows, distances), perplexity=perplexity)
    embedding = TSNEEmbedding(
        np.array(start, np.float64),
        affinities,
        negative_gradient_method="fft" if len(units) > 1500 else "bh",
        ints_in_interval=2,
        min_num_intervals=20,
        n_jobs=1,
    )
    done, total = 0, sum(iterations for _, iterations in plan.phases)

    def watch(iteration: int, error: float, current: Floats) -> None:
        show(current)
        progress.report(searching + (1 - searching) * (done + iteration) / total)

    for exaggeration, iterations in plan.phases:
        embedding.optimize(
            iterations,
            exaggeration=exaggeration,
            learning_rate=plan.pace * len(units) / exaggeration,
            momentum=0.8,
            inplace=True,
            callbacks=watch,
            callbacks_every_iters=10,
        )
        done += iterations
    return np.array(embedding, np.float32)


def _umap(units: Floats, seed: int, progress: Progress) -> Floats:
    import numba

    rows, distances = _neighbour_graph(units, 14, lambda done: progress.check())
    own = np.arange(len(units), dtype=rows.dtype)[:, None]  # UMAP counts a word as its own neighbour
    graph = np.hstack([own, rows]), np.hstack([np.zeros(own.shape, np.float32), distances])
    start = 1e4 * small_start(principal_plane(units), np.random.default_rng(seed))
    # Numba's pool turns on nested OpenMP in the thread that starts it, where PyTorch would then crawl.
    with ThreadPoolExecutor(1) as elsewhere:
        elsewhere.submit(numba.get_num_threads).result()
    with warnings.catch_warnings(action="ignore"):  # about features that are not used here
        import umap

        model = umap.UMAP(
            graph[0].shape[1],
            precomputed_knn=graph,
            init=start,
            random_state=seed,
            n_epochs=200,
            metric="cosine",
        )
        xy = model.fit_transform(units)
    progress.check()
    return np.nan_to_num(xy - np.nanmean(xy, axis=0))


def _with_the_rest(units: Floats, xy: Floats, random: np.random.Generator, progress: Progress) -> Floats:
    return np.vstack([xy, place(units[len(xy) :], units[: len(xy)], xy, random, progress.report)])


def place(
    units: Floats,
    anchors: Floats,
    anchor_xy: Floats,
    random: np.random.Generator,
    report: Callable[[float], None],
    k: int = _ANCHORS,
) -> Floats:
    """Put each word among its `k` nearest anchors.

    They may lie far apart on the map, and their mean would then be nowhere. So the word joins the spot
    where most of them gather, and is shaken a little so that words do not pile up.
    """
    from embedding_explorer.analysis.nearest import nearest

    rows, cosines = nearest(units, anchors, min(k, len(anchors)), report)
    spacing = max(float(anchor_xy.std()), 1e-6) * 3 / len(anchors) ** 0.5
    xy = np.empty((len(units), 2), np.float32)
    for block in blocks(len(units), 10_000):
        x, y = anchor_xy[rows[block], 0], anchor_xy[rows[block], 1]
        apart = (x[:, :, None] - x[:, None]) ** 2 + (y[:, :, None] - y[:, None]) ** 2
        pull = np.exp(20 * (cosines[block] - cosines[block, :1]))[:, None] / (1 + apart / (2 * spacing) ** 2)
        weights = pull[np.arange(len(pull)), pull.sum(axis=2).argmax(axis=1)]
        xy[block] = (
            np.column_stack([(weights * x).sum(axis=1), (weights * y).sum(axis=1)])
            / weights.sum(axis=1)[:, None]
        )
    return xy + (0.3 * spacing * random.standard_normal(xy.shape)).astype(np.float32)


def place_word(vectors: WordVectors, on: Layout, word: str) -> Floats:
    """A position for a word that is not on the map, such as one composed from subwords."""
    anchors = unit_rows(vectors.matrix[on.rows[:FIRST_WORDS]])
    return place(
        vectors.unit(word)[None],
        anchors,
        on.xy[:FIRST_WORDS],
        np.random.default_rng(on.seed),
        lambda done: None,
    )[0]


def next_frame(vectors: WordVectors, previous: Layout | None, count: int = 1000) -> Layout:
    """A map of a model in training: a few more steps of t-SNE from the last frame, turned to match it."""
    units = unit_rows(vectors.matrix[:count])
    if len(units) < _FEWEST:
        xy = principal_plane(units)
    else:
        start = previous.xy if previous else small_start(principal_plane(units), np.random.default_rng(1))
        xy = _tsne(units, start, _NEXT_FRAME, Progress(), lambda xy: None)
    if previous:
        xy = xy @ best_turn(xy, previous.xy)
    return Layout(np.arange(len(xy)), frozen(xy.astype(np.float32)), "tsne", settled=False, placed=False)
