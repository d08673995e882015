"""A model's record as a paragraph for a paper, and as a script that makes the model again."""

import dataclasses
import pprint
from collections.abc import Sequence
from typing import Any

from embedding_explorer.analysis.supervised.classifying import Classifier
from embedding_explorer.analysis.supervised.tagging import Tagger
from embedding_explorer.analysis.trust.stability import Ensemble
from embedding_explorer.catalogue import settings_of
from embedding_explorer.core.settings import described
from embedding_explorer.core.wording import byte_size, counted, duration
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.text.options import TextOptions
from embedding_explorer.text.sample import SAMPLE_NAME
from embedding_explorer.vectors.model import Model
from embedding_explorer.vectors.starter import starter_model

_METHODS = {
    "word2vec": "word2vec (Mikolov et al. 2013)",
    "glove": "GloVe (Pennington et al. 2014)",
    "counts": "positive pointwise mutual information, reduced by truncated SVD",
    "one-hot": "one-hot encoding",
    "elmo": "ELMo (Peters et al. 2018)",
    "bert": "BERT (Devlin et al. 2019)",
}


def describe_cost(model: Model) -> str:
    record = model.record
    more = (
        f" ({duration(record.cpu_seconds)} of processor time), "
        f"and the program's memory peaked at {byte_size(record.peak_memory)}"
    )
    return f"Training took {duration(record.seconds)}{more * bool(record.peak_memory)}." * bool(
        record.algorithm
    )


def methods_paragraph(
    model: Model, ensemble: Ensemble | None = None, heads: Sequence[Classifier | Tagger] = ()
) -> str:
    record, vectors, settings = model.record, model.vectors, settings_of(model)
    size = f"{counted(len(vectors), 'word')} in {counted(vectors.dim, 'dimension')}"
    if settings is None:
        parts = [f"We used vectors from {record.source}, with {size}."]
    else:
        documents = f"{counted(record.documents, 'document')}, " * bool(record.documents)
        filters = " and ".join(each.describe() for each in vectors.options.filters) if vectors.options else ""
        choices = "; ".join(
            f"{each.label.lower()}: "
            f"{each.choices[value] if each.choices else 'yes' if value is True else value}"
            for name, each in described(settings).items()
            if each.kind in (str, bool)
            and name not in settings.unused()
            and (value := getattr(settings, name))
        )
        threads = record.settings.get("threads", 1)
        parts = [
            f"The corpus was “{record.source}” ({documents}{counted(record.tokens, 'token')}; "
            f"SHA-256 of its tokens {record.corpus_fingerprint[:16]}…).",
            f"We kept the documents whose {filters}." * bool(filters),
            f"In preparing it, we {', '.join(record.preprocessing[:-1])} "
            f"and {''.join(record.preprocessing[-1:])}." * bool(record.preprocessing),
            f"We made vectors for {size} with {_METHODS[record.algorithm]}{f' ({choices})' * bool(choices)}.",
            f"The settings were: {settings.summary(record.epochs_done or None)}.",
            "Training was stopped before its planned end." * record.stopped_early,
            f"The epochs were run in stages of {', '.join(map(str, record.stages))}."
            * (len(record.stages) > 1),
            describe_cost(model),
            f"With {threads} threads, a repeat gives similar but not identical vectors."
            * (threads > 1 and "seed" in record.settings),
            "The software was Embedding Explorer "
            f"{record.version}{''.join(f', {name} {number}' for name, number in record.versions.items())}.",
        ]
    parts += [
        "We then applied hard debiasing (Bolukbasi et al. 2016), "
        f"along a direction from {counted(len(lists['pairs']), 'word pair')}."
        for lists in record.debiasing
    ]
    if ensemble:
        parts.append(
            f"We report {ensemble.describe()[:-1]} (seed {ensemble.seed}), after Antoniak and Mimno (2018)."
        )
    for head in heads:
        (own, baseline, *_), report = head.report.scores, head.report
        kind, items = ("classifier", "documents") if isinstance(head, Classifier) else ("tagger", "words")
        parts.append(
            f"A {kind} ({head.name}) learnt from {report.trained_on:,} {items}. "
            f"On {report.source}, its accuracy was "
            f"{own.accuracy:.3f} and its F1 {own.f1:.3f}, with 95% intervals. "
            f"The baseline ({baseline.name}) had "
            f"{baseline.accuracy.value:.3f} and {baseline.f1.value:.3f}."
        )
    return " ".join(filter(None, parts))


def _literal(value: Any) -> str:
    return pprint.pformat(value, width=100, compact=True, sort_dicts=False).replace("\n", "\n    ")


def _call(name: str, arguments: dict[str, str]) -> str:
    lines = "".join(f"    {key}={value},\n" for key, value in arguments.items())
    return f"{name}(\n{lines})" if lines else f"{name}()"


def _options(options: TextOptions) -> str:
    changed = {
        name: _literal(value)
        for name, value in dataclasses.asdict(options).items()
        if value != getattr(TextOptions, name)
    }
    if options.filters:
        filters = (f"ee.RowFilter{dataclasses.astuple(each)!r}" for each in options.filters)
        changed["filters"] = f"[{', '.join(filters)}]"
    return f"options = {_call('ee.TextOptions', changed)}"


def _source(paths: Sequence[str], name: str, corpus: Corpus | None = None) -> str:
    if paths:
        return f"ee.read_corpus({', '.join(map(repr, paths))}, options=options)"
    if SAMPLE_NAME in name and (corpus is None or "president" in corpus.metadata):
        return "ee.sample_corpus().with_options(options)"
    if corpus:  # it was pasted, and exists nowhere else
        return (
            f"ee.Corpus.from_texts({_literal([corpus.source.text(at) for at in range(len(corpus.source))])}, "
            "options)"
        )
    return 'ee.read_corpus(input("Where is the text? "), options=options)'


def _reading(model: Model, corpus: Corpus | None) -> list[str]:
    return [
        _options(corpus.options if corpus else model.vectors.options or TextOptions()),
        f"corpus = {_source(corpus.paths if corpus else (), model.record.source, corpus)}",
        f"if corpus.fingerprint != {model.record.corpus_fingerprint!r}:",
        '    print("This is not quite the text that the model was made from.")',
        "",
    ]


def _classifying(classifier: Classifier) -> list[str]:
    paths, options, column, test_paths, weighting, seed = classifier.recipe
    test = f", test=ee.read_like(options, {test_paths[0]!r})" if test_paths else ""
    return [
        "",
        _options(options),
        f"labelled = {_source(paths, classifier.name)}",
        f"classifier = ee.train_classifier(labelled, model, {column!r}{test}, "
        f"head={classifier.head!r}, weighting={weighting!r}, seed={seed})",
        "print(classifier.report.accuracy, classifier.report.verdict)",
        'print(classifier.predict(["Put a new text here."]))',
    ]


def _tagging(tagger: Tagger) -> list[str]:
    text, *test = (f"ee.read_tagged({file!r}, {tagger.column!r})" for file in tagger.files)
    given = {
        "test": test[0] if test else "None",
        "head": repr(tagger.head),
        "layer": str(tagger.layer),
        "seed": str(tagger.seed),
    }
    return [
        "",
        f"tagger = {_call('ee.train_tagger', {'text': text, 'model': 'model', **given})}",
        "print(tagger.report.f1)",
    ]


def search_script(
    model: Model, own: Corpus | None, searched: Corpus, query: str, mode: str, weighting: str
) -> str:
    """`own` is the corpus that the model learnt from."""
    lines = [
        _options(searched.options),
        f"index = ee.SearchIndex({_source(searched.paths, searched.name, searched)})",
        f"index = index.using(model, weighting={weighting!r})",
        f"for hit in index.search({query!r}, mode={mode!r}).hits:",
        "    print(hit.document, hit.score, hit.text)",
    ]
    return "\n".join([python_script(model, own), *lines, ""])


def python_script(
    model: Model,
    corpus: Corpus | None = None,
    ensemble: Ensemble | None = None,
    heads: Sequence[Classifier | Tagger] = (),
) -> str:
    """Users' words and paths appear only inside Python's own literals."""
    record, settings, lines = model.record, settings_of(model), ["import embedding_explorer as ee", ""]
    is_starter = corpus is None and record.corpus_fingerprint == starter_model().record.corpus_fingerprint
    if record.corpus_fingerprint and not is_starter:
        lines += _reading(model, corpus)
    if is_starter:
        lines.append("model = ee.starter_model()")
    elif settings:
        given = {
            name: repr(value)
            for name, value in record.settings.items()
            if value is not None and name not in settings.unused()
        }
        lines += [
            f"settings = {_call(f'ee.{type(settings).__name__}', given)}",
            "model = ee.train(corpus, settings)",
        ]
        lines += [f"model = ee.train_more(model, corpus, epochs={epochs})" for epochs in record.stages[1:]]
        lines += [f"# The original was stopped after {record.epochs_done:.2f} epochs."] * record.stopped_early
    elif model.network and model.network.reference:
        lines.append(f"model = ee.open_pretrained({model.network.reference!r})")
        lines += ["model = ee.averaged_over(model, corpus)"] * bool(record.corpus_fingerprint)
    else:
        where = repr(record.path) if record.path else f"input({f'Where is {record.source}? '!r})"
        lines += [f"model = ee.open_model({where}{f', limit={record.limit}' * bool(record.limit)}).model"]
    for lists in record.debiasing:
        lines += [
            f"lists = {_call('ee.Debiasing', {name: _literal(each) for name, each in lists.items()})}",
            "model = ee.debias(model, lists)",
        ]
    word = model.vectors.example_word()
    lines += ["", f"print(model.vectors.neighbours({word!r}))"]
    if ensemble:
        lines += [
            f"ensemble = ee.check_stability(corpus, model, runs={len(ensemble)}, seed={ensemble.seed})",
            f"print(ensemble.neighbours({word!r}))",
        ]
    for head in heads:
        lines += _classifying(head) if isinstance(head, Classifier) else _tagging(head)
    return "\n".join(lines) + "\n"
