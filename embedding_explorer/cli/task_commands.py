"""The commands that put a model to work: `search`, `classify` and `tag`."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

import embedding_explorer as ee
from embedding_explorer.analysis.search import MODES
from embedding_explorer.analysis.supervised.scores import ClassScore, Scores
from embedding_explorer.cli.inputs import open_using, read_text, report_findings
from embedding_explorer.cli.options import CORPUS_OPTIONS, Json, Seed, TextPath, Using, with_options
from embedding_explorer.cli.reporting import columns, show, tell, watched
from embedding_explorer.contextual.head_kinds import HEADS, TAGGING_HEADS
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.files import TABLE_ENDINGS, check_destination, require_ending
from embedding_explorer.core.settings import require_one_of
from embedding_explorer.core.wording import listed, visible
from embedding_explorer.text.reading import read_like
from embedding_explorer.vectors.encoder import WEIGHTINGS
from embedding_explorer.workspace.workspace import SUFFIX

Weighting = Annotated[
    str, typer.Option(metavar="|".join(WEIGHTINGS), help="How a static model pools a text's words.")
]
TestFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="What to score on.", show_default="a held-out fifth")
]
Keep = Annotated[
    Path | None,
    typer.Option("-o", "--output", help="A workspace (.eex) to keep the model and the result in."),
]


def _check_outputs(
    workspace: Path | None, table: Path | None, inputs: Sequence[Path | None], using: str
) -> None:
    if workspace:
        require_ending(workspace, "A workspace", [SUFFIX])
    if table:
        require_ending(table, "A table", TABLE_ENDINGS)
    for output in filter(None, (workspace, table)):
        check_destination(output, [*filter(None, inputs), Path(using)])


@with_options(reading=CORPUS_OPTIONS)
def search(
    path: TextPath,
    query: str,
    reading: dict[str, Any],
    using: Annotated[
        str | None,
        typer.Option(
            metavar="MODEL",
            help="A Hugging Face name, a folder, a workspace or a vector file. Keywords need none.",
        ),
    ] = None,
    k: Annotated[int, typer.Option("-k", min=1, help="How many passages to list.")] = 10,
    mode: Annotated[
        str, typer.Option(metavar="|".join(MODES), help="Cosine, BM25, or the sum of their z-scores.")
    ] = "both",
    weighting: Weighting = "sif",
    one_each: Annotated[
        bool | None,
        typer.Option(
            "--one-each/--every-passage",
            help="List only each document's best passage.",
            show_default="where documents are short",
        ),
    ] = None,
    vectors: Annotated[
        Path | None,
        typer.Option(metavar="OUT", help="Also save the documents' vectors, as .csv or .parquet."),
    ] = None,
    output: Keep = None,
    as_json: Json = False,
) -> None:
    """Rank passages against a query."""
    require_one_of("The mode", mode, MODES)
    encoding = mode != "keywords" or vectors or output
    if encoding and not using:
        raise UserError("Name a model with --using, or search with --mode keywords.")
    _check_outputs(output, vectors, [path], using or "")
    with watched() as progress:
        corpus = read_text([path], reading, progress)
        index = ee.SearchIndex(corpus, progress)
        if encoding and using:
            entry = open_using(using, progress)
            index = index.using(entry.model, weighting=weighting, earlier=entry.encodings, progress=progress)
        if vectors:
            ee.write_document_vectors(corpus, index.document_vectors(), vectors)
        if output and index.encoding:
            ee.save_workspace(
                ee.Workspace((dataclasses.replace(entry, encodings=(index.encoding,)),), (corpus,)),
                output,
                progress,
            )
    found = index.search(query, k, mode, one_each=one_each)
    tell(found.notes)
    result = [
        hit._asdict() | {"metadata": corpus.metadata.row(hit.document, named=True)} for hit in found.hits
    ]
    lines = [
        f"{hit.score:.2f}  {visible(corpus.describe_document(hit.document))}\n{visible(hit.text)}"
        + f"\nMatched: {listed(hit.matched)}" * bool(hit.matched)
        for hit in found.hits
    ]
    show(as_json, result, "\n\n".join(lines))


def _scored(
    scores: Sequence[Scores], classes: Sequence[ClassScore], verdict: str, f1: str
) -> tuple[dict[str, Any], str]:
    own, baseline = scores[:2]
    result = {
        "accuracy": own.accuracy.value,
        "f1": own.f1.value,
        "baseline_accuracy": baseline.accuracy.value,
        "baseline_f1": baseline.f1.value,
        "scores": [
            {"name": each.name, "accuracy": each.accuracy._asdict(), "f1": each.f1._asdict()}
            for each in scores
        ],
        "classes": [each._asdict() for each in classes],
        "verdict": verdict,
    }
    table = columns(
        [
            ("", "Accuracy (95%)", f"{f1} (95%)"),
            *((each.name, f"{each.accuracy:.3f}", f"{each.f1:.3f}") for each in scores),
        ]
    )
    by_class = columns(
        [
            ("Label", "Examples", "F1"),
            *((each.label, f"{each.examples:,}", f"{each.f1:.3f}") for each in classes),
        ]
    )
    return result, f"{by_class}\n\n{table}\n{verdict}"


@with_options(reading=CORPUS_OPTIONS)
def classify(
    train: Annotated[
        Path,
        typer.Argument(
            help="A table with labels, or a folder with a folder for each label.", show_default=False
        ),
    ],
    using: Using,
    reading: dict[str, Any],
    label_column: Annotated[str, typer.Option(help="The column of labels.")] = "folder",
    test: TestFile = None,
    head: Annotated[
        str, typer.Option(metavar="|".join(HEADS), help="What learns from the vectors.")
    ] = "linear",
    weighting: Weighting = "sif",
    seed: Seed = 1,
    label: Annotated[
        tuple[Path, Path] | None,
        typer.Option(metavar="FILE OUT", help="Label a new file, and save it as .csv or .parquet."),
    ] = None,
    output: Keep = None,
    as_json: Json = False,
) -> None:
    """Train a classifier of texts, and score it beside TF-IDF."""
    _check_outputs(output, label and label[1], [train, test, label and label[0]], using)
    if label and not label[0].exists():
        raise UserError(f"{label[0]} does not exist.")
    with watched() as progress:
        corpus = read_text([train], reading, progress)
        tested = read_like(corpus.options_as_read, test, progress) if test else None
        report_findings(tested.source.findings if tested else ())
        entry = open_using(using, progress)
        found = ee.train_classifier(
            corpus,
            entry.model,
            label_column,
            test=tested,
            head=head,
            weighting=weighting,
            seed=seed,
            earlier=entry.encodings,
            progress=progress,
        )
        tell(found.report.notes)
        if output:
            ee.save_model(
                dataclasses.replace(entry, classifiers=(*entry.classifiers, found)), output, progress=progress
            )
        if label:
            tell([found.label_file(*label, progress)])
    report = found.report
    result, text = _scored(report.scores, report.classes, report.verdict, "Macro-F1")
    more = {
        "trained_on": report.trained_on,
        "tested_on": len(report.true),
        "labels": report.labels,
        "confusion": report.confusion.tolist(),
    }
    show(as_json, result | more | {"layer_weights": found.layer_weights}, text)


def tag(
    train: Annotated[Path, typer.Argument(help="A CoNLL or CoNLL-U file.", show_default=False)],
    using: Using,
    test: TestFile = None,
    column: Annotated[
        str | None,
        typer.Option(
            help="The tags' column: a number from 1, or a CoNLL-U name.", show_default="UPOS, or the last"
        ),
    ] = None,
    head: Annotated[
        str, typer.Option(metavar="|".join(TAGGING_HEADS), help="What learns from the vectors.")
    ] = "linear",
    layer: Annotated[
        int | None,
        typer.Option(help="Which layer the linear head reads.", show_default="the best on held-back words"),
    ] = None,
    probe: Annotated[
        bool, typer.Option("--probe", help="Score every layer, and learn a mix of them.")
    ] = False,
    seed: Seed = 1,
    output: Keep = None,
    as_json: Json = False,
) -> None:
    """Train a tagger of words, such as for names or parts of speech."""
    _check_outputs(output, None, [train, test], using)
    text, tested = ee.read_tagged(train, column), ee.read_tagged(test, column) if test else None
    with watched() as progress:
        entry = open_using(using, progress)
        found = ee.train_tagger(
            text, entry.model, test=tested, head=head, layer=layer, probe=probe, seed=seed, progress=progress
        )
        if output:
            ee.save_model(
                dataclasses.replace(entry, taggers=(*entry.taggers, found)), output, progress=progress
            )
    report = found.report
    tell(report.notes)
    result, lines = _scored(
        report.scores, report.classes, report.verdict, "Entity F1" if report.of_entities else "Macro-F1"
    )
    if report.probe:
        layers = [
            (each.name, each.accuracy.value, each.f1.value, share)
            for each, share in zip(*report.probe, strict=True)
        ]
        result["layers"] = [
            dict(zip(("accuracy", "f1", "weight"), values, strict=True)) for _, *values in layers
        ]
        lines += "\n\n" + columns(
            [
                ("", "Accuracy", "F1", "Weight"),
                *((name, *(f"{each:.3f}" for each in values)) for name, *values in layers),
            ]
        )
    show(as_json, result | {"layer": found.layer if head == "linear" else None}, lines)
