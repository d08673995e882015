"""A map saved as a figure, with no window."""

from collections.abc import Sequence

from embedding_explorer.analysis.layout import Layout
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.files import PathLike
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.wording import listed, quoted
from embedding_explorer.gui.figures.export import Page, save_figure
from embedding_explorer.gui.figures.map_scene import colourings, map_scene, marks_for
from embedding_explorer.gui.figures.offscreen import start_qt
from embedding_explorer.gui.figures.scatter import Scatter
from embedding_explorer.workspace.workspace import Entry


def save_map(
    entry: Entry,
    layout: Layout,
    path: PathLike,
    *,
    page: Page | None = None,
    colour: str = "regions",
    selected: str | None = None,
    pinned: Sequence[str] = (),
    progress: Progress | None = None,
) -> None:
    """Write SVG, PDF or PNG. `colour` is regions, frequency, similarity, kept, none, or a metadata column."""
    start_qt()
    vectors = entry.model.vectors
    for word in filter(None, [selected, *pinned]):
        vectors.unit(word)  # says so if it is unknown
    ways = {
        key.removeprefix("column:"): paint
        for key, (_, paint) in colourings(entry, selected, {}).items()
        if key != "lists"
    }
    if colour not in ways:
        raise UserError(f"Cannot colour by {quoted(colour)}. The choices are {listed(list(ways), 30)}.")
    colouring = ways[colour](layout, progress or Progress())
    scene = map_scene(vectors, layout, colouring, marks_for(vectors, layout, selected, pinned))
    save_figure(Scatter(scene), page or Page(), path)
