"""The starter vectors that ship with the app, stored as one byte a number to keep the download small."""

import json
from pathlib import Path

import numpy as np

from embedding_explorer.core.files import atomic_write
from embedding_explorer.core.places import resource
from embedding_explorer.text.options import TextOptions
from embedding_explorer.vectors.model import Model, Record
from embedding_explorer.vectors.word_vectors import WordVectors

STARTER_FILE = "starter-vectors.npz"
STARTER_NAME = "Starter vectors"
STARTER_ANALOGY = ("man", "king", "woman")


def starter_model() -> Model:
    """30,000 words learnt from Wikipedia: enough for the classic analogies, offline."""
    with np.load(resource(STARTER_FILE), allow_pickle=False) as stored:
        words, matrix = stored["words"].tobytes().decode().split("\n"), stored["levels"] * stored["scales"]
        vectors = WordVectors(words, matrix, stored["counts"], options=TextOptions())
        return Model(vectors, Record.from_json(json.loads(stored["record"].tobytes())))


def write_starter(model: Model, size: int, path: Path) -> None:
    vectors = model.vectors
    assert vectors.counts is not None
    scales = np.abs(vectors.matrix[:size]).max(axis=1, keepdims=True) / 127
    with atomic_write(path) as stream:
        np.savez_compressed(
            stream,
            words=np.frombuffer("\n".join(vectors.words[:size]).encode(), np.uint8),
            levels=np.rint(vectors.matrix[:size] / scales).astype(np.int8),
            scales=scales,
            counts=vectors.counts[:size],
            record=np.frombuffer(json.dumps(model.record.to_json()).encode(), np.uint8),
        )
