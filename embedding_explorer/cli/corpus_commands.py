"""The commands that read text: `corpus`, `train`, `train-more` and `senses`."""

import dataclasses
import sys
import time
from pathlib import Path
from typing import Annotated, Any

import typer

import embedding_explorer as ee
from embedding_explorer.analysis.captions import describe_measures
from embedding_explorer.catalogue import ALGORITHMS
from embedding_explorer.cli.inputs import (
    announce_download,
    chosen_settings,
    open_using,
    read_text,
    report_findings,
)
from embedding_explorer.cli.options import (
    CORPUS_OPTIONS,
    Json,
    Paths,
    TextPath,
    Using,
    from_settings,
    with_options,
)
from embedding_explorer.cli.reporting import columns, show, tell, watched
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.files import check_destination, check_new_folder
from embedding_explorer.core.settings import described
from embedding_explorer.core.wording import counted, duration, visible
from embedding_explorer.training import defaults

_SETTINGS = {
    name: setting for kind in reversed(ALGORITHMS.values()) for name, setting in described(kind).items()
}
_SETTING_OPTIONS = from_settings(
    described(ALGORITHMS["word2vec"]) | _SETTINGS, "Settings (chosen from the corpus if left out)"
)
Phrases = Annotated[
    bool, typer.Option("--phrases", help="Find phrases such as new_york, and make each one word.")
]


def _read(paths: list[Path], reading: dict[str, Any], phrases: bool, progress: ee.Progress) -> ee.Corpus:
    corpus = read_text(paths, reading, progress, quiet=True)
    if phrases:
        return corpus.with_phrases(
            [found.words for found in ee.find_phrases(corpus, progress=progress)], progress
        )
    return corpus


@with_options(reading=CORPUS_OPTIONS)
def corpus(paths: Paths, reading: dict[str, Any], phrases: Phrases = False, as_json: Json = False) -> None:
    """Read text, and report its size, its commonest words and anything that affects results."""
    with watched() as progress:
        found = _read(paths, reading, phrases, progress)
    findings = ee.check_corpus(found, defaults.min_count(found))
    report_findings(findings)
    result = {
        "documents": found.document_count,
        "tokens": len(found.tokens),
        "types": len(found.words),
        "top": found.commonest(50),
        "check": [vars(finding) for finding in findings],
    }
    show(
        as_json,
        result,
        f"{found.describe()}\n{columns([(word, f'{count:,}') for word, count in found.commonest(20)])}",
    )


@with_options(settings=_SETTING_OPTIONS, reading=CORPUS_OPTIONS)
def train(
    paths: Paths,
    output: Annotated[
        Path,
        typer.Option(
            "-o", "--output", help="A workspace (.eex), a vector file (.vec, .bin…), or a folder for BERT."
        ),
    ],
    settings: dict[str, Any],
    reading: dict[str, Any],
    algorithm: Annotated[
        str, typer.Option(metavar="|".join(ALGORITHMS), help="The kind of model.")
    ] = "word2vec",
    phrases: Phrases = False,
    without_text: Annotated[
        bool, typer.Option("--without-text", help="Leave the text out of the workspace.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Train a model on text, and save it."""
    chosen = chosen_settings(algorithm, settings)
    if algorithm == "bert" and not output.suffix:
        check_new_folder(output)
    else:
        check_output(
            output, [*paths, *(reading[name] for name in ("metadata", "replacements") if name in reading)]
        )
    if start_from := settings.get("start_from"):
        announce_download(start_from)
    with watched() as progress:
        began = time.perf_counter()
        text = _read(paths, reading, phrases, progress)
        read_seconds = time.perf_counter() - began
        fitted = chosen.fitted(text)
        report_findings(ee.check_corpus(text, fitted.min_count or 1))
        tell([f"{fitted.title}: {fitted.summary()}", *fitted.cautions(text)])
        if sys.stderr.isatty():  # measuring takes a moment, which only a person would want to spend
            tell(filter(None, [fitted.estimate(text, progress)]))
        entry = ee.Entry(f"{fitted.title} · {text.name}", ee.train(text, chosen, progress), text)
        tell(ee.save_model(entry.without_text() if without_text else entry, output, progress=progress))
    _show_training(entry, output, as_json, read_seconds)


def more(
    workspace: Annotated[Path, typer.Argument(help="A workspace that has its text.", show_default=False)],
    output: Annotated[Path, typer.Option("-o", "--output", help="A workspace (.eex) or a vector file.")],
    epochs: Annotated[int, typer.Option(help="How many more epochs.")] = 5,
    name: Annotated[
        str | None, typer.Option(help="Which model. By default, the one that was current.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Train a saved model for more epochs."""
    check_output(output, [workspace])
    with watched() as progress:
        began = time.perf_counter()
        whole = ee.open_workspace(workspace, progress)
        old = whole.entry(name)
        read_seconds = time.perf_counter() - began
        if old.corpus is None:
            raise UserError(f"{workspace.name} does not hold the text that this model was trained on.")
        entry = ee.Entry(
            f"{old.name} +{epochs}", ee.train_more(old.model, old.corpus, epochs, progress), old.corpus
        )
        if output.suffix.lower() == ".eex":  # with all that the workspace already held
            ee.save_workspace(
                dataclasses.replace(whole, models=(*whole.models, entry), current_model=-1), output, progress
            )
        else:
            tell(ee.save_model(entry, output, progress=progress))
    _show_training(entry, output, as_json, read_seconds)


@with_options(reading=CORPUS_OPTIONS)
def senses(
    path: TextPath,
    word: str,
    using: Using,
    reading: dict[str, Any],
    count: Annotated[
        int | None, typer.Option(help="How many senses to find.", show_default="as many as there are")
    ] = None,
    layer: Annotated[
        int | None, typer.Option(help="Which layer to cluster.", show_default="a late one")
    ] = None,
    examples: Annotated[int, typer.Option(min=1, help="How many sentences to give for each sense.")] = 12,
    as_json: Json = False,
) -> None:
    """Cluster a word's occurrences into senses."""
    with watched() as progress:
        text = read_text([path], reading, progress)
        model = open_using(using, progress).model
        found = ee.find_senses(text, word, ee.encoder_of(model), count=count, layer=layer, progress=progress)
    strays = int((found.labels < 0).sum())
    tell(
        [
            f"Clustered {len(found.occurrences):,} of {counted(found.total, 'occurrence')}. "
            f"{strays:,} fitted no sense."
        ]
    )
    if not model.network:
        tell(["This model has one vector a word, so the senses come from the surrounding words alone."])
    result = [
        {"size": len(each.members), "words": each.words, "examples": found.examples(each, examples)}
        for each in found.senses
    ]
    lines = [
        "\n  ".join(
            [
                f"{counted(len(each.members), 'occurrence')}: {', '.join(each.words)}",
                *map(visible, found.examples(each, examples)),
            ]
        )
        for each in found.senses
    ]
    show(as_json, result, "\n\n".join(lines))


def check_output(output: Path, inputs: list[Path], format: str | None = None) -> None:
    """Find a mistake in the output's name before the work, not after it."""
    from embedding_explorer.vectors.formats.writing import choose_format, labels_path

    check_destination(output, inputs)
    if output.suffix.lower() != ".eex":
        labels_path(output, choose_format(output, format))


def _show_training(entry: ee.Entry, output: Path, as_json: bool, read_seconds: float) -> None:
    record, vectors = entry.model.record, entry.model.vectors
    result = {
        "tokens": record.tokens,
        "vocabulary": len(vectors),
        "read_seconds": read_seconds,
        "train_seconds": record.seconds,
        "loss": record.loss,
        "settings": record.settings,
        "measures": record.measures,
    }
    show(
        as_json,
        result,
        f"Trained {counted(len(vectors), 'word')} in {duration(record.seconds)}, "
        f"and saved {output}. {describe_measures(entry.model)}".strip(),
    )
