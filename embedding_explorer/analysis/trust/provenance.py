"""A model's record as a paragraph for a paper, and as a script that makes the model again."""

import dataclasses
import pprint
from typing import Any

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


def methods_paragraph(model: Model, ensemble: Ensemble | None = None) -> str:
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
            f"The corpus was {record.source} ({documents}{counted(record.tokens, 'token')}; "
            f"SHA-256 of its tokens {record.corpus_fingerprint[:16]}…).",
            f"We kept the documents whose {filters}." * bool(filters),
            f"In preparing it, we {', '.join(record.preprocessing)}." * bool(record.preprocessing),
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
    return " ".join(filter(None, parts))


def _literal(value: Any) -> str:
    return pprint.pformat(value, width=100, compact=True, sort_dicts=False).replace("\n", "\n    ")


def _call(name: str, arguments: dict[str, str]) -> str:
    lines = "".join(f"    {key}={value},\n" for key, value in arguments.items())
    return f"{name}(\n{lines})" if lines else f"{name}()"


def _reading(model: Model, corpus: Corpus | None) -> list[str]:
    options = corpus.options if corpus else model.vectors.options or TextOptions()
    changed = {
        name: _literal(value)
        for name, value in dataclasses.asdict(options).items()
        if value != getattr(TextOptions, name)
    }
    if options.filters:
        changed["filters"] = (
            f"[{', '.join(f'ee.RowFilter{dataclasses.astuple(each)!r}' for each in options.filters)}]"
        )
    if corpus and corpus.paths:
        source = f"ee.read_corpus({', '.join(map(repr, corpus.paths))}, options=options)"
    elif model.record.source.startswith(SAMPLE_NAME) and (corpus is None or "president" in corpus.metadata):
        source = "ee.sample_corpus().with_options(options)"
    elif corpus:  # it was pasted, and exists nowhere else
        source = (
            f"ee.Corpus.from_texts({_literal([corpus.source.text(at) for at in range(len(corpus.source))])}, "
            "options)"
        )
    else:
        source = 'ee.read_corpus(input("Where is the text? "), options=options)'
    return [
        f"options = {_call('ee.TextOptions', changed)}",
        f"corpus = {source}",
        f"if corpus.fingerprint != {model.record.corpus_fingerprint!r}:",
        '    print("This is not quite the text that the model was made from.")',
        "",
    ]


def python_script(model: Model, corpus: Corpus | None = None, ensemble: Ensemble | None = None) -> str:
    """Users' words and paths appear only inside Python's own literals."""
    record, settings, lines = model.record, settings_of(model), ["import embedding_explorer as ee", ""]
    is_starter = record.corpus_fingerprint == starter_model().record.corpus_fingerprint and corpus is None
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
    return "\n".join(lines) + "\n"
