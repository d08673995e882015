"""The commands that test a result: `concordance`, `stability`, `compare`, `bias` and `record`."""

import dataclasses
from pathlib import Path
from typing import Annotated, Any

import typer

import embedding_explorer as ee
from embedding_explorer.analysis.trust.comparison import CONTROLS
from embedding_explorer.analysis.trust.stability import MOST_RUNS, RUNS
from embedding_explorer.cli.inputs import chosen_settings, holds_a_model, open_file, read_text
from embedding_explorer.cli.options import (
    CORPUS_OPTIONS,
    MODEL_OPTIONS,
    QUICK_OPTIONS,
    Count,
    Json,
    ModelPath,
    Seed,
    TextPath,
    row_filter,
    with_options,
)
from embedding_explorer.cli.reporting import columns, show, tell, watched
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.files import check_destination
from embedding_explorer.core.wording import counted, listed, visible
from embedding_explorer.text.concordance import ORDERS, why_absent
from embedding_explorer.training.algorithm import vocabulary_of
from embedding_explorer.vectors.word_vectors import OneHotVectors

QuickAlgorithm = Annotated[str, typer.Option(metavar="word2vec|glove|counts", help="The kind of model.")]
_SHOWN_REACH = 45


@with_options(reading=CORPUS_OPTIONS)
def concordance(
    path: TextPath,
    word: Annotated[str, typer.Argument(help="A word or a phrase.", show_default=False)],
    reading: dict[str, Any],
    k: Annotated[
        int | None, typer.Option("-k", min=1, help="How many lines to list.", show_default="all")
    ] = None,
    order: Annotated[str, typer.Option(metavar="|".join(ORDERS), help="How to sort the lines.")] = "text",
    as_json: Json = False,
) -> None:
    """List a word's uses in the original text."""
    with watched() as progress:
        corpus = read_text([path], reading, progress)
    found = ee.concordance(corpus, word).ordered(order)
    tell(
        [
            f"{counted(len(found), 'use')}. {found.caution()}".strip()
            if len(found)
            else why_absent(corpus, word)
        ]
    )
    lines = found.lines(0, k)
    text = (
        f"{line.document:>6}  "
        f"{visible(f'{line.left[-_SHOWN_REACH:]:>{_SHOWN_REACH}}[{line.match}]{line.right[:_SHOWN_REACH]}')}"
        for line in lines
        if not as_json
    )
    show(as_json, [line._asdict() for line in lines], "\n".join(text))


@with_options(settings=QUICK_OPTIONS, reading=CORPUS_OPTIONS)
def stability(
    path: Annotated[
        Path, typer.Argument(help="Text, or a workspace whose model is to be checked.", show_default=False)
    ],
    word: str,
    settings: dict[str, Any],
    reading: dict[str, Any],
    runs: Annotated[
        int, typer.Option(min=2, max=MOST_RUNS, help="How many bootstrap samples to train on.")
    ] = RUNS,
    k: Count = 10,
    algorithm: QuickAlgorithm = "word2vec",
    seed: Seed = 1,
    as_json: Json = False,
) -> None:
    """List a word's neighbours with intervals, and how often each makes the top ten."""
    like: Any
    with watched() as progress:
        if holds_a_model(path):
            entry = _without_settings(path, settings | reading)
            if entry.corpus is None:
                raise UserError(
                    f"{path.name} does not hold the text that its model was trained on. "
                    "Name the text instead."
                )
            corpus, like, words = entry.corpus, entry.model, entry.model.vectors
        else:
            corpus = read_text([path], reading, progress)
            like = chosen_settings(algorithm, settings).fitted(corpus)
            words = OneHotVectors(**vocabulary_of(corpus, like.vocabulary_size(corpus)))
        words.resolve(word)  # says so now if it is unknown, and not after the training
        ensemble = ee.check_stability(corpus, like, runs, seed=seed, progress=progress)
    tell(filter(None, [ensemble.describe(), ee.concordance(corpus, word).caution()]))
    found = [
        (each.word, each.similarity, each.share) for each in ensemble.neighbours(word, k) if each.similarity
    ]
    result = [
        {"word": near, "similarity": value, "low": low, "high": high, "share": share}
        for near, (value, low, high), share in found
    ]
    show(
        as_json,
        result,
        columns(
            [
                ("Word", "Cosine", "In the top ten"),
                *((near, f"{value:.3f}", f"{share:.0%}") for near, value, share in found),
            ]
        ),
    )


def _without_settings(path: Path, given: dict[str, Any]) -> ee.Entry:
    if given:
        raise UserError(
            f"--{next(iter(given)).replace('_', '-')} is for text, and {path.name} holds a finished model."
        )
    return open_file(path, {}, with_text=True)


@with_options(settings=QUICK_OPTIONS, reading=CORPUS_OPTIONS)
def compare(
    path_a: Annotated[Path, typer.Argument(help="Text, or a model.", show_default=False)],
    path_b: Annotated[
        Path,
        typer.Argument(help="The same kind of thing. For two slices, the same path.", show_default=False),
    ],
    settings: dict[str, Any],
    reading: dict[str, Any],
    k: Count = 20,
    where_a: Annotated[
        list[str] | None, typer.Option(help="A filter for the first side, such as date<=1899.")
    ] = None,
    where_b: Annotated[list[str] | None, typer.Option(help="A filter for the second side.")] = None,
    algorithm: QuickAlgorithm = "word2vec",
    controls: Annotated[
        int, typer.Option(min=1, max=100, help="How many shuffled splits measure the noise.")
    ] = CONTROLS,
    seed: Seed = 1,
    as_json: Json = False,
) -> None:
    """Rank words by how much they differ, and mark those that differ beyond noise."""
    paths, filters = (path_a, path_b), [list(map(row_filter, each or ())) for each in (where_a, where_b)]
    if holds_a_model(path_a) != holds_a_model(path_b):
        raise UserError("Give two texts or two models, not one of each.")
    with watched() as progress:
        if holds_a_model(path_a):
            slicing = {name: given for name, given in (("where_a", where_a), ("where_b", where_b)) if given}
            a, b = (_without_settings(path, settings | reading | slicing) for path in paths)
            found = ee.compare_models(a.model, b.model, (a.corpus, b.corpus), seed=seed, progress=progress)
        else:
            texts = {path: read_text([path], reading, progress) for path in dict.fromkeys(paths)}
            first, second = (
                texts[path].where(*own, progress=progress) if own else texts[path]
                for path, own in zip(paths, filters, strict=True)
            )
            found = ee.compare(
                first,
                second,
                chosen_settings(algorithm, settings),
                controls=controls,
                seed=seed,
                progress=progress,
            )
    tell([found.describe()])
    changes = found.changes(k)
    rows = (
        (
            each.word,
            f"{each.change:.1f}{' *' * each.significant}",
            *(" ".join(near.word for near in side.vectors.neighbours(each.word, 4)) for side in found.sides),
        )
        for each in changes
        if not as_json
    )
    show(
        as_json,
        [each._asdict() for each in changes],
        columns([("Word", "Change", "Near it in the first", "In the second"), *rows]),
    )


@with_options(opening=MODEL_OPTIONS)
def bias(
    model: ModelPath,
    test: Annotated[
        str,
        typer.Option(
            metavar="FILE", help="JSON with word lists x, y, a and b, or a published test's number, 1 to 10."
        ),
    ],
    opening: dict[str, Any],
    debias: Annotated[
        Path | None,
        typer.Option(
            metavar="OUT", help="Also remove the gender direction, save that model, and test it too."
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Run a Word Embedding Association Test."""
    published = {str(number): each for number, each in enumerate(ee.published_tests(), 1)}
    lists = published[test] if test in published and not Path(test).exists() else ee.read_bias_test(test)
    if debias:
        check_destination(debias, [model, Path(test)])
    entry = open_file(model, opening)
    found = ee.weat(entry.model.vectors, lists)
    tell(
        [
            *[f"Not in the vocabulary, so left out: {listed(found.missing, 30)}."] * bool(found.missing),
            *found.cautions,
        ]
    )
    result = {
        name: getattr(found, name) for name in ("effect_size", "p_value", "exact", "missing", "cautions")
    }
    result["words"], lines = [each._asdict() for each in found.words], [found.describe()]
    if entry.ensemble and (interval := entry.ensemble.effect_size(lists)):
        result["resampled"] = interval._asdict()
        lines.append(f"On resamples of the text: {interval:.2f}.")
    if debias:
        with watched() as progress:
            changed = ee.debias(entry.model)
            audit = ee.audit_debiasing(entry.model.vectors, changed.vectors, progress=progress)
            tell(ee.save_model(ee.Entry(f"{entry.name}, debiased", changed), debias, progress=progress))
        after = ee.weat(changed.vectors, lists)
        result["debiased"] = {
            "effect_size": after.effect_size,
            "p_value": after.p_value,
            "recovered": audit.recovered and audit.recovered[1].value,
        }
        lines.append(f"After debiasing: {after.describe()} {audit.describe()}")
    show(as_json, result, "\n".join(lines))


@with_options(opening=MODEL_OPTIONS)
def record(
    model: ModelPath,
    opening: dict[str, Any],
    python: Annotated[
        bool, typer.Option("--python", help="Print a script that makes the model again.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Print how a model was made, as a methods paragraph."""
    entry = open_file(model, opening, with_text=python)
    text = (
        ee.python_script(entry.model, entry.corpus, entry.ensemble, entry.heads)
        if python
        else ee.methods_paragraph(entry.model, entry.ensemble, entry.heads)
    )
    show(as_json, dataclasses.asdict(entry.model.record) | {"text": text}, text)
