"""The scene for a map: its colourings and its marked words. The window and the `map` command share it."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from embedding_explorer.analysis.axes import Axis
from embedding_explorer.analysis.distortion import kept_by_word
from embedding_explorer.analysis.layout import METHODS, REFINED_WORDS, Layout, place_word
from embedding_explorer.analysis.regions import find_regions
from embedding_explorer.analysis.trust.stability import Ensemble
from embedding_explorer.analysis.word_groups import Grouping, groupings, typical_groups
from embedding_explorer.core.arrays import Floats, Ints
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.wording import quoted
from embedding_explorer.gui.figures.scene import MUTED, Colouring, Mark, Place, Scene
from embedding_explorer.gui.figures.style import HUE_COUNT
from embedding_explorer.vectors.word_vectors import WordVectors
from embedding_explorer.workspace.workspace import Entry

Painter = Callable[[Layout, Progress], Colouring]
LINKED_NEIGHBOURS = 10


def map_scene(
    vectors: WordVectors, layout: Layout, colouring: Colouring, marks: tuple[Mark, ...] = ()
) -> Scene:
    name = "Principal component" if layout.method == "pca" else METHODS[layout.method]
    return Scene(vectors.words, layout.rows, layout.xy, colouring, (f"{name} 1", f"{name} 2"), marks=marks)


def marks_for(
    vectors: WordVectors, layout: Layout, selected: str | None, pinned: Sequence[str]
) -> tuple[Mark, ...]:
    """A word that is asked for gets a place even if it is not among the map's points."""
    wanted: list[tuple[str, str]] = [(word, "pinned") for word in pinned]
    if selected and vectors.has_direction(selected):
        neighbours = vectors.neighbours(selected, LINKED_NEIGHBOURS)
        wanted = [(selected, "selected"), *wanted, *((found.word, "neighbour") for found in neighbours)]
    marks = []
    for word, role in wanted:
        if vectors.has_direction(word):
            point = layout.point_of(vectors.find(word))
            xy = (0, 0) if point >= 0 else tuple(place_word(vectors, layout, word).tolist())
            marks.append(Mark(vectors.resolve(word), role, point, xy))  # type: ignore[arg-type]
    return tuple(marks)


def colourings(
    entry: Entry,
    selected: str | None,
    lists: Mapping[str, Sequence[str]],
    axes: Callable[[int], Axis] | None = None,
    only: str = "",
) -> dict[str, tuple[str, Painter]]:
    """Every way to colour the map, as key → (title, function). `only` spares a look at the corpus."""
    vectors = entry.model.vectors
    ways: dict[str, tuple[str, Painter]] = {
        "regions": ("Regions", lambda layout, progress: _by_region(vectors, layout)),
        "frequency": ("Frequency", lambda layout, progress: _by_frequency(vectors, layout)),
        "similarity": (
            "Similarity to the selected word",
            lambda layout, progress: _by_similarity(vectors, layout, selected),
        ),
        "kept": ("True neighbours kept", lambda layout, progress: _by_kept(vectors, layout, progress)),
        "stability": ("Stability", lambda layout, progress: _by_stability(entry.ensemble, layout, progress)),
        "lists": ("Word lists", lambda layout, progress: _by_lists(vectors, layout, lists)),
    }
    for number, name in enumerate("xy" if axes else ""):
        ways[f"axis:{name}"] = (f"The {name} axis of the Axes page", _along(vectors, axes, number))
    for column in vectors.metadata:
        ways[f"column:{column}"] = (column, _by_column(vectors, column))
    for grouping in groupings(entry.corpus) if entry.corpus and only not in (*ways, "none") else ():
        ways[f"column:{grouping.title}"] = (
            f"Typical of: {grouping.title}",
            _by_typical_group(entry, grouping),
        )
    return ways | {"none": ("One colour", lambda layout, progress: Colouring.plain(len(layout.rows)))}


def _by_region(vectors: WordVectors, layout: Layout) -> Colouring:
    regions = find_regions(vectors, layout, HUE_COUNT)
    places = tuple(map(Place, regions.names, regions.middles.tolist(), regions.hues.tolist()))
    return Colouring(
        regions.hues[regions.of_point].astype(np.uint8),
        "Colours mark regions of related words",
        places=places,
    )


def _by_frequency(vectors: WordVectors, layout: Layout) -> Colouring:
    if vectors.counts is None:
        ranks = layout.rows + 1
        low, high = -np.log(ranks[-1]), -np.log(ranks[len(ranks) // 100])
        return Colouring.ramp(
            "Frequency rank",
            -np.log(ranks),
            low,
            high,
            (f"{ranks[-1]:,}", f"top {ranks[len(ranks) // 100]:,}"),
        )
    counts = np.maximum(vectors.counts[layout.rows], 1)
    low, high = int(counts.min()), int(np.quantile(counts, 0.99))
    return Colouring.ramp(
        "Occurrences", np.log(counts), np.log(low), np.log(high), (f"{low:,}", f"{high:,} or more")
    )


def _by_similarity(vectors: WordVectors, layout: Layout, word: str | None) -> Colouring:
    if word is None:
        raise UserError("Select a word to colour the map by similarity to it.")
    return _by_value(f"Cosine with {quoted(word)}", vectors.cosines(vectors.unit(word))[layout.rows])


def _by_value(title: str, values: Floats) -> Colouring:
    known = values[np.isfinite(values)]
    low, high = np.quantile(known, [0.01, 0.998]) if len(known) else (0, 1)
    return Colouring.ramp(title, values, low, high, (f"{low:.2f}", f"{high:.2f}"), "no value")


def _along(vectors: WordVectors, axes: Callable[[int], Axis] | None, number: int) -> Painter:
    def paint(layout: Layout, progress: Progress) -> Colouring:
        assert axes
        axis = axes(number)
        return _by_value(axis.title, vectors.cosines(axis.direction)[layout.rows])

    return paint


def _by_kept(vectors: WordVectors, layout: Layout, progress: Progress) -> Colouring:
    shares, points = np.full(len(layout.rows), np.nan), np.arange(min(len(layout.rows), REFINED_WORDS))
    shares[points] = kept_by_word(vectors, layout, points, progress)
    return Colouring.ramp("Ten nearest neighbours kept", shares, 0, 1, ("none", "all"), "rare, not measured")


def _by_lists(vectors: WordVectors, layout: Layout, lists: Mapping[str, Sequence[str]]) -> Colouring:
    if not lists:
        raise UserError("There are no word lists yet. Select words with the lasso, then save them as a list.")
    numbers = np.full(len(vectors), -1)
    for number, words in enumerate(lists.values()):
        numbers[vectors.rows_of(words)] = number
    return _by_category("Word lists", list(lists), numbers[layout.rows], "in no list")


def _by_column(vectors: WordVectors, column: str) -> Painter:
    def paint(layout: Layout, progress: Progress) -> Colouring:
        import polars as pl

        values = pl.Series(list(vectors.metadata[column])).gather(layout.rows)
        numbers = values.cast(pl.Float64, strict=False)
        if numbers.null_count() <= (values == "").sum() and values.n_unique() > HUE_COUNT:
            return _by_value(column, numbers.to_numpy())
        names = sorted(set(values.unique()) - {""})
        return _by_category(
            column, names, values.replace_strict(names, range(len(names)), default=-1).to_numpy(), "no value"
        )

    return paint


def _by_typical_group(entry: Entry, grouping: Grouping) -> Painter:
    def paint(layout: Layout, progress: Progress) -> Colouring:
        assert entry.corpus
        names, numbers = typical_groups(entry.corpus, grouping, len(entry.model.vectors))
        title = f"Most typical {grouping.period or grouping.column}"
        return by_group(title, grouping, names, numbers[layout.rows], "evenly used")

    return paint


def by_group(
    title: str, grouping: Grouping, names: Sequence[str], numbers: Ints, unnumbered: str
) -> Colouring:
    """Periods get a ramp, and other groups a hue each."""
    if not grouping.period:
        return _by_category(title, names, numbers, unnumbered)
    years = np.array([*(int(name.rstrip("s")) for name in names), np.nan])
    return Colouring.ramp(title, years[numbers], years[0], years[-2], (names[0], names[-1]), unnumbered)


def _by_stability(ensemble: Ensemble | None, layout: Layout, progress: Progress) -> Colouring:
    if ensemble is None:
        raise UserError("Choose “Check stability” in the Model menu first.")
    shares = ensemble.steadiness(progress)[layout.rows]
    return Colouring.ramp(
        "Ten neighbours kept on resampling", shares, 0, 0.8, ("none", "8 or more"), "rare, not measured"
    )


def _by_category(title: str, names: Sequence[str], numbers: Ints, unnumbered: str) -> Colouring:
    """The largest categories get a hue each. No two share one, so the legend is never ambiguous."""
    sizes = np.bincount(numbers[numbers >= 0], minlength=len(names))
    largest = np.sort(np.argsort(-sizes, kind="stable")[:HUE_COUNT])
    shades = np.full(len(names) + 1, MUTED, np.uint8)
    shades[largest] = np.arange(len(largest))
    rest = " or ".join(["other"] * (len(names) > HUE_COUNT) + [unnumbered] * bool((numbers < 0).any()))
    return Colouring(shades[numbers], title, tuple(names[at] for at in largest), muted_means=rest)
