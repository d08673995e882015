"""Writing a workspace. docs/formats.md describes the format."""

import dataclasses
import zipfile
from functools import partial
from typing import Any

import polars as pl

from embedding_explorer import __version__
from embedding_explorer.core.files import PathLike, atomic_write
from embedding_explorer.core.progress import Progress
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.text.documents import Documents
from embedding_explorer.vectors.model import Model
from embedding_explorer.vectors.word_vectors import OneHotVectors, WordVectors
from embedding_explorer.workspace.container import Writer
from embedding_explorer.workspace.values import Special, packed
from embedding_explorer.workspace.workspace import FINDINGS, RESULTS, Entry, Workspace

FORMAT = "embedding-explorer-workspace"
FORMAT_VERSION = 2


def save_workspace(workspace: Workspace, path: PathLike, progress: Progress | None = None) -> None:
    """Either the whole file is replaced, or it is left as it was."""
    progress = progress or Progress()
    progress.stage("Saving")
    corpora = workspace.all_corpora()
    sources = list(dict.fromkeys(corpus.source for corpus in corpora))
    with atomic_write(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        out = Writer(archive, progress)
        special: Special = {Corpus: corpora.index, WordVectors: partial(_vectors, out)}
        out.manifest(
            {
                "format": FORMAT,
                "version": FORMAT_VERSION,
                "saved_by": __version__,
                "documents": [_documents(out, source) for source in sources],
                "corpora": [
                    {
                        **_corpus(out, corpus),
                        "documents": sources.index(corpus.source),
                        "listed": corpus in workspace.corpora,
                    }
                    for corpus in corpora
                ],
                "models": [
                    {**_entry(out, entry), "corpus": corpora.index(entry.corpus) if entry.corpus else None}
                    for entry in workspace.models
                ],
                "current_model": workspace.current_model,
                "word_lists": dict(workspace.word_lists),
                "test_sets": dict(workspace.test_sets),
                "view": dict(workspace.view),
                **{name: packed(out, getattr(workspace, name), special) for name in FINDINGS},
            }
        )


def _words(words: Any) -> pl.Series:
    return pl.Series("word", list(words), pl.String)


def _documents(out: Writer, source: Documents) -> dict[str, Any]:
    return {
        "lines": out.table({"line": source.lines}),
        "starts": out.array(source.starts),
        "metadata": out.table(source.metadata),
        "findings": [dataclasses.asdict(finding) for finding in source.findings],
        "encodings": source.encodings,
        "columns": source.columns,
        "text_columns": source.text_columns,
    }


def _corpus(out: Writer, corpus: Corpus) -> dict[str, Any]:
    arrays = ("tokens", "passage_starts", "passage_lines", "kept_documents")
    return {
        "name": corpus.name,
        "paths": corpus.paths,
        "options": corpus.options.to_json(),
        "findings": [dataclasses.asdict(finding) for finding in corpus.findings],
        "words": out.table({"word": _words(corpus.words), "count": corpus.counts}),
        **{name: out.array(getattr(corpus, name)) for name in arrays},
    }


def _entry(out: Writer, entry: Entry) -> dict[str, Any]:
    network = entry.model.network
    return {
        "network": network
        and {**vars(network), "files": {name: out.data(data) for name, data in network.files.items()}},
        "name": entry.name,
        # They refer to this entry's own model, which is stored once.
        **{
            name: packed(out, getattr(entry, name), dict.fromkeys((Model, WordVectors), lambda own: "own"))
            for name in RESULTS
        },
        "record": entry.model.record.to_json(),
        "vectors": _vectors(out, entry.model.vectors),
        "weights": {name: out.array(array) for name, array in entry.model.weights.items()},
        "layouts": [
            {
                "method": layout.method,
                "seed": layout.seed,
                "rows": out.array(layout.rows),
                "xy": out.array(layout.xy),
            }
            for layout in entry.layouts
        ],
    }


def _vectors(out: Writer, vectors: WordVectors) -> dict[str, Any]:
    subwords, rare = vectors.subwords, vectors.rare_words
    counts = {} if vectors.counts is None else {"count": vectors.counts}
    return {
        "words": out.table({"word": _words(vectors.words), **counts}),
        "matrix": None if isinstance(vectors, OneHotVectors) else out.array(vectors.matrix),
        "rare_words": out.table({"word": _words(rare), "count": list(rare.values())}) if rare else None,
        "metadata": out.table({name: list(values) for name, values in vectors.metadata.items()})
        if vectors.metadata
        else None,
        "options": vectors.options and vectors.options.to_json(),
        "notices": vectors.notices,
        "subwords": subwords
        and {
            **{name: getattr(subwords, name) for name in ("shortest", "longest", "bucket_count")},
            **{name: out.array(getattr(subwords, name)) for name in ("buckets", "matrix", "centre")},
        },
    }
