"""The commands that open a model."""

from pathlib import Path
from typing import Annotated, Any

import typer

import embedding_explorer as ee
from embedding_explorer.analysis.captions import describe_map
from embedding_explorer.analysis.evaluation import DEFAULT_TOP
from embedding_explorer.analysis.layout import METHODS, top_rows
from embedding_explorer.cli.corpus_commands import check_output
from embedding_explorer.cli.inputs import open_file
from embedding_explorer.cli.options import MODEL_OPTIONS, Count, Json, ModelPath, option, with_options
from embedding_explorer.cli.reporting import columns, show, tell, watched
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.files import check_destination, require_ending, write_table
from embedding_explorer.core.wording import byte_size, counted, quoted
from embedding_explorer.gui.system_check import check_system
from embedding_explorer.vectors.formats.writing import FORMATS
from embedding_explorer.workspace.opening import is_workspace

_FIGURE = "Figures"
_PAGE_OPTIONS = {
    "width": option("width", float, "In millimetres; 170 by default.", _FIGURE),
    "height": option("height", float, "In millimetres; 130 by default.", _FIGURE),
    "font_size": option("font_size", float, "In points; 7 by default.", _FIGURE),
    "dpi": option("dpi", int, "For PNG; 300 by default.", _FIGURE),
    "greyscale": option("greyscale", bool, "For print without colour.", _FIGURE),
    "caption": option("caption", bool, "Add a caption with the model and its settings.", _FIGURE),
}
_SCENE_OPTIONS = {
    "colour": option(
        "colour", str, "regions, frequency, similarity, kept, none, or a metadata column.", _FIGURE
    ),
    "select": option("select", str, "A word to mark, with lines to its true neighbours.", _FIGURE),
    "pin": option("pin", list[str], "A word to label. Repeat it for several.", _FIGURE),
}


def _show_words(found: list[ee.Neighbour], as_json: bool) -> None:
    show(
        as_json,
        [each._asdict() for each in found],
        columns([(word, f"{value:.3f}") for word, value in found]),
    )


@with_options(opening=MODEL_OPTIONS)
def neighbours(
    model: ModelPath,
    word: str,
    opening: dict[str, Any],
    k: Count = 10,
    hide_variants: Annotated[
        bool, typer.Option("--hide-variants", help="Leave out other spellings of the word.")
    ] = False,
    as_json: Json = False,
) -> None:
    """List the words nearest to a word, by cosine."""
    vectors = open_file(model, opening).model.vectors
    if vectors.is_composed(word):
        tell([f"{quoted(word)} is not in the vocabulary, so its vector is composed from subwords."])
    _show_words(vectors.neighbours(word, k, hide_variants=hide_variants), as_json)


@with_options(opening=MODEL_OPTIONS)
def analogy(
    model: ModelPath,
    expression: Annotated[str, typer.Argument(help='Such as "king - man + woman".', show_default=False)],
    opening: dict[str, Any],
    k: Count = 10,
    method: Annotated[str, typer.Option(metavar="add|multiply", help="3CosAdd or 3CosMul.")] = "add",
    as_json: Json = False,
) -> None:
    """Add and subtract words."""
    answer = open_file(model, opening).model.vectors.calculate(expression, k, method)
    tell(
        f"The input {quoted(each.word)} is left out. It would rank {each.rank:,}." for each in answer.left_out
    )
    _show_words(answer.words, as_json)


@with_options(opening=MODEL_OPTIONS)
def convert(
    model: ModelPath,
    output: Annotated[
        Path, typer.Argument(metavar="OUT", help="Its ending chooses the format.", show_default=False)
    ],
    opening: dict[str, Any],
    format: Annotated[
        str | None, typer.Option(metavar="|".join(FORMATS), help="If not the ending's usual one.")
    ] = None,
    without_text: Annotated[
        bool, typer.Option("--without-text", help="Leave the text out of a workspace.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Save a model in another format."""
    if output.suffix or format:  # otherwise it is a folder, for BERT
        check_output(output, [model], format)
    to_workspace = output.suffix.lower() == ".eex"
    if to_workspace and is_workspace(model) and not opening:
        with watched() as progress:
            whole = ee.open_workspace(model, progress, with_text=not without_text)
            entry = whole.entry()
            ee.save_workspace(whole.without_text() if without_text else whole, output, progress)
    else:
        entry = open_file(model, opening, with_text=to_workspace and not without_text)
        with watched() as progress:
            tell(
                ee.save_model(
                    entry.without_text() if without_text else entry, output, format=format, progress=progress
                )
            )
    vectors = entry.model.vectors
    show(
        as_json,
        {"words": len(vectors), "dim": vectors.dim},
        f"Saved {counted(len(vectors), 'word')} × {vectors.dim} to {output}.",
    )


@with_options(page=_PAGE_OPTIONS, scene=_SCENE_OPTIONS, opening=MODEL_OPTIONS)
def map_(
    model: ModelPath,
    output: Annotated[
        Path, typer.Option("-o", "--output", help="A table (.csv) or a figure (.svg, .pdf, .png).")
    ],
    page: dict[str, Any],
    scene: dict[str, Any],
    opening: dict[str, Any],
    top: Annotated[
        int | None, typer.Option(help="Map only this many of the commonest words.", show_default="all")
    ] = None,
    method: Annotated[
        str, typer.Option(metavar="|".join(METHODS), help="How to lay the words out.")
    ] = "tsne",
    seed: Annotated[int, typer.Option(min=0, max=2**31 - 1, help="The same seed gives the same map.")] = 1,
    as_json: Json = False,
) -> None:
    """Lay the words out in two dimensions."""
    suffix = require_ending(output, "A map", (".csv", ".svg", ".pdf", ".png"))
    check_destination(output, [model])
    if suffix != ".csv":
        check_system(window=False)
    entry = open_file(model, opening, with_text="colour" in scene)
    vectors = entry.model.vectors
    with watched() as progress:
        layout = ee.lay_out(vectors, method, top_rows(vectors, top), seed=seed, progress=progress)
        kept = ee.neighbours_kept(vectors, layout, progress)
        description = describe_map(entry.model, layout, len(layout.rows), kept)
        if suffix == ".csv":
            write_table(
                output,
                ("word", "x", "y"),
                ((vectors.words[row], *xy) for row, xy in zip(layout.rows, layout.xy, strict=True)),
            )
        else:
            from embedding_explorer.gui.figures.map_file import Page, save_map  # loads Qt

            sheet = Page(**{**page, "caption": description if page.get("caption") else ""})
            marks = {"selected": scene.get("select"), "pinned": scene.get("pin", ())}
            save_map(
                entry,
                layout,
                output,
                page=sheet,
                colour=scene.get("colour", "regions"),
                progress=progress,
                **marks,
            )
    show(as_json, {"words": len(layout.rows), "neighbours_kept": kept}, f"Saved {output}: {description}")


@with_options(opening=MODEL_OPTIONS)
def evaluate(
    model: ModelPath,
    opening: dict[str, Any],
    files: Annotated[
        list[Path] | None,
        typer.Argument(help="Analogies or rated pairs.", show_default="the built-in analogies"),
    ] = None,
    top: Annotated[int, typer.Option(help="Use only this many of the commonest words.")] = DEFAULT_TOP,
    as_json: Json = False,
) -> None:
    """Score a model: accuracy on analogies, and Spearman's ρ on rated pairs."""
    tests = [ee.read_test_set(file) for file in files] if files else [ee.builtin_analogies()]
    vectors = open_file(model, opening).model.vectors
    with watched() as progress:
        scores = [ee.evaluate(vectors, test, top, progress) for test in tests]

    def cell(value: float | None) -> str:
        return "–" if value is None else f"{value:.3f}"

    result, rows = [], [("Test", "Score", "Coverage", "")]
    for name, score in zip([str(file) for file in files] if files else [scores[0].name], scores, strict=True):
        second = "multiply" if score.sections else "pearson"
        sections = {"sections": [section._asdict() for section in score.sections]} if score.sections else {}
        result.append(
            {
                "file": name,
                "score": score.score,
                "coverage": score.coverage,
                second: score.second_score,
                **sections,
            }
        )
        rows.append(
            (
                score.name,
                cell(score.score),
                f"{score.coverage:.1%}",
                f"{'3CosMul' if score.sections else 'Pearson'} {cell(score.second_score)}",
            )
        )
        for each in score.sections:
            rows.append(
                (
                    f"  {each.name}",
                    cell(each.accuracy),
                    f"{each.scored / each.questions:.1%}",
                    f"3CosMul {cell(each.accuracy_multiply)}",
                )
            )
    show(as_json, result, columns(rows))


def get(
    name: Annotated[
        str | None, typer.Argument(help="Which download. Leave it out to list them.", show_default=False)
    ] = None,
    as_json: Json = False,
) -> None:
    """Download public text, vectors or test sets, and print where the file is."""
    if name is None:
        listing = [
            {"name": each.key, "title": each.title, "bytes": each.size, "licence": each.licence}
            for each in ee.DOWNLOADS.values()
        ]
        show(
            as_json,
            listing,
            columns(
                [(each.key, each.title, byte_size(each.size), each.licence) for each in ee.DOWNLOADS.values()]
            ),
        )
        return
    if name not in ee.DOWNLOADS:
        raise UserError(f"There is no download {quoted(name)}. The names are {', '.join(ee.DOWNLOADS)}.")
    with watched() as progress:
        path = ee.fetch(ee.DOWNLOADS[name], progress)
    show(as_json, {"path": str(path)}, str(path))
