"""Reading a workspace, and refusing one that is damaged or from a newer release."""

import contextlib
import typing
import zipfile
import zlib
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from embedding_explorer.analysis.layout import METHODS, Layout
from embedding_explorer.catalogue import settings_of
from embedding_explorer.core.arrays import count_ids, frozen
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.files import PathLike
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.sources import Source, open_zip
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.text.documents import Documents, Finding
from embedding_explorer.text.options import TextOptions
from embedding_explorer.vectors.model import Model, Network, Record
from embedding_explorer.vectors.word_vectors import OneHotVectors, WordVectors
from embedding_explorer.workspace.container import MANIFEST, Reader, require
from embedding_explorer.workspace.saving import FORMAT, FORMAT_VERSION
from embedding_explorer.workspace.values import Special, unpacked
from embedding_explorer.workspace.workspace import FINDINGS, RESULTS, SUFFIX, Entry, Workspace

_DAMAGE = (
    *(ValueError, KeyError, TypeError, IndexError, AttributeError, EOFError, OSError, RuntimeError),
    *(zipfile.BadZipFile, zlib.error, pl.exceptions.PolarsError, pl.exceptions.PanicException),
)


def is_workspace(path: PathLike) -> bool:
    if Path(path).suffix.lower() == SUFFIX:
        return True
    with contextlib.suppress(*_DAMAGE), zipfile.ZipFile(path) as archive:
        return MANIFEST in archive.namelist()
    return False


def open_workspace(path: PathLike, progress: Progress | None = None, *, with_text: bool = True) -> Workspace:
    """`with_text=False` skips the corpora, which is quicker when only the models are wanted."""
    progress, source = progress or Progress(), Source.from_path(path)
    progress.stage("Opening")
    with contextlib.ExitStack() as closing:
        reader = Reader(open_zip(source, closing), source.name, progress)
        try:
            manifest = reader.manifest()
            require(manifest["format"] == FORMAT and manifest["version"] >= 1)
            if manifest["version"] > FORMAT_VERSION:
                raise UserError(
                    f"{source.name} was saved by a newer Embedding Explorer (format {manifest['version']}; "
                    f"this one reads up to {FORMAT_VERSION}). Update the app to open it."
                )
            return _workspace(reader, _migrated(manifest), with_text)
        except _DAMAGE as error:
            raise UserError(
                f"{source.name} is damaged, or is not a workspace. Try an earlier copy."
            ) from error


def _migrated(manifest: dict[str, Any]) -> dict[str, Any]:
    if manifest["version"] == 1:  # it kept no results of analyses
        results: dict[str, Any] = {"encodings": [], "classifiers": [], "taggers": [], "ensemble": None}
        manifest = manifest | {
            "models": [model | results for model in manifest["models"]],
            "comparison": None,
            "periods": None,
        }
    return manifest


def _workspace(read: Reader, manifest: dict[str, Any], with_text: bool) -> Workspace:
    sources = [_documents(read, data) for data in manifest["documents"] if with_text]
    corpora = [_corpus(read, data, sources[data["documents"]]) for data in manifest["corpora"] if with_text]
    models = tuple(
        _entry(read, data, corpora[data["corpus"]] if with_text and data["corpus"] is not None else None)
        for data in manifest["models"]
    )
    special: Special = {Corpus: corpora.__getitem__, WordVectors: partial(_vectors, read)}
    return Workspace(
        models,
        tuple(corpus for corpus, data in zip(corpora, manifest["corpora"], strict=False) if data["listed"]),
        int(manifest["current_model"]),
        {name: tuple(map(str, words)) for name, words in manifest["word_lists"].items()},
        {name: str(text) for name, text in manifest["test_sets"].items()},
        dict(manifest["view"]),
        **{
            name: unpacked(read, typing.get_type_hints(Workspace)[name], manifest[name], special)
            for name in FINDINGS
            if with_text
        },
    )


def _findings(data: dict[str, Any]) -> tuple[Finding, ...]:
    return tuple(
        Finding(entry["level"], entry["message"], tuple(entry["details"])) for entry in data["findings"]
    )


def _texts(table: pl.DataFrame, column: str) -> pl.Series:
    require(table[column].dtype == pl.String and not table[column].has_nulls())
    return table[column]


def _counts(table: pl.DataFrame) -> Any:
    return frozen(table["count"].cast(pl.Int64).to_numpy())


def _documents(read: Reader, data: dict[str, Any]) -> Documents:
    lines, metadata = _texts(read.table(data["lines"]), "line"), read.table(data["metadata"])
    starts = read.offsets(data["starts"], len(lines))
    require(len(metadata) == len(starts) - 1)
    labels = (tuple(data[name]) for name in ("encodings", "columns", "text_columns"))
    return Documents(lines, starts, metadata, _findings(data), *labels)


def _corpus(read: Reader, data: dict[str, Any], source: Documents) -> Corpus:
    words = read.table(data["words"])
    tokens, counts = read.indices(data["tokens"], np.int32, len(words), None), _counts(words)
    starts = read.offsets(data["passage_starts"], len(tokens))
    require(
        (np.diff(counts) <= 0).all()
        and (counts > 0).all()
        and np.array_equal(counts, count_ids(tokens, len(words)))
    )
    return Corpus(
        str(data["name"]),
        source,
        TextOptions.from_json(data["options"]),
        tuple(_texts(words, "word").to_list()),
        counts,
        tokens,
        starts,
        read.indices(data["passage_lines"], np.int64, len(source.lines), len(starts) - 1, 2),
        read.array(data["kept_documents"], np.bool_, len(source)),
        _findings(data),
        tuple(data["paths"]),
    )


def _entry(read: Reader, data: dict[str, Any], corpus: Corpus | None) -> Entry:
    vectors = _vectors(read, data["vectors"])
    weights = {
        name: read.array(member, np.float32, len(vectors), None) for name, member in data["weights"].items()
    }
    network = None
    if stored := data["network"]:
        network = Network(
            stored["kind"],
            {name: read.data(member) for name, member in stored["files"].items()},
            str(stored["reference"]),
        )
    model = Model(vectors, Record.from_json(data["record"]), weights, network)
    settings_of(model)  # checks them
    layouts = []
    for stored in data["layouts"]:
        rows = read.indices(stored["rows"], np.int64, len(vectors), None)
        xy = read.array(stored["xy"], np.float32, len(rows), 2)
        require(stored["method"] in METHODS and len(rows) and np.isfinite(xy).all())
        layouts.append(Layout(rows, xy, stored["method"], int(stored["seed"])))
    own: Special = {Model: lambda mark: model, WordVectors: lambda mark: vectors}
    results = {name: unpacked(read, typing.get_type_hints(Entry)[name], data[name], own) for name in RESULTS}
    return Entry(str(data["name"]), model, corpus, tuple(layouts), **results)


def _vectors(read: Reader, data: dict[str, Any]) -> WordVectors:
    table = read.table(data["words"])
    words, counts = _texts(table, "word").to_list(), _counts(table) if "count" in table else None
    options = data["options"] and TextOptions.from_json(data["options"])
    rare = (
        dict(zip(*(column.to_list() for column in read.table(data["rare_words"])), strict=True))
        if data["rare_words"]
        else None
    )
    if data["matrix"] is None:
        return OneHotVectors(words, counts, options=options, rare_words=rare)
    matrix, subwords = read.array(data["matrix"], np.float32, len(words), None), None
    if stored := data["subwords"]:
        from embedding_explorer.vectors.subwords import Subwords  # loads Numba

        shortest, longest, bucket_count = (
            int(stored[name]) for name in ("shortest", "longest", "bucket_count")
        )
        require(0 <= shortest <= 100 and 0 <= longest <= 100 and 0 < bucket_count < 2**31)
        buckets = read.indices(stored["buckets"], np.int32, bucket_count, None)
        ngrams = read.array(stored["matrix"], np.float32, len(buckets), matrix.shape[1])
        centre = read.array(stored["centre"], np.float32, matrix.shape[1])
        subwords = Subwords(shortest, longest, bucket_count, buckets, ngrams, centre)
    metadata = read.table(data["metadata"]).to_dict(as_series=False) if data["metadata"] else {}
    require(all(len(values) == len(words) for values in metadata.values()))
    return WordVectors(
        words,
        matrix,
        counts,
        subwords=subwords,
        options=options,
        rare_words=rare,
        metadata=metadata,
        notices=data["notices"],
    )
