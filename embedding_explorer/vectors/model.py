"""A model: its vectors, the record of how they were made, and the weights needed to train on."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from embedding_explorer.core.arrays import Floats
from embedding_explorer.vectors.word_vectors import OneHotVectors, WordVectors

Curve = tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class Record:
    algorithm: str = ""  # empty for vectors that were read from a file
    settings: dict[str, Any] = field(default_factory=dict)  # every value that was used
    chosen: tuple[str, ...] = ()  # the settings that were chosen from the corpus
    source: str = ""  # the name of the corpus or the file
    corpus_fingerprint: str = ""
    tokens: int = 0
    loss: tuple[float, ...] = ()  # one an epoch
    curve: Curve = ()  # (epoch, loss), more finely
    curve_parts: dict[str, Curve] = field(default_factory=dict)  # where the loss is a sum, its terms
    measures: dict[str, float] = field(default_factory=dict)  # such as the held-out loss
    epochs_done: float = 0
    stopped_early: bool = False
    seconds: float = 0
    version: str = ""
    versions: dict[str, str] = field(default_factory=dict)  # of Python and the libraries that trained it
    documents: int = 0
    preprocessing: tuple[str, ...] = ()  # in words. The exact options are with the vectors
    stages: tuple[int, ...] = ()  # the epochs asked for at first, and each time that it was trained more
    cpu_seconds: float = 0
    peak_memory: int = 0  # in bytes
    debiasing: tuple[dict[str, Any], ...] = ()  # the word lists, for each time that it was debiased
    path: str = ""  # of the vector file that it was read from
    limit: int | None = None  # on the words that were read

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Record":
        sequences = {
            name: tuple(data.get(name, ()))
            for name in ("chosen", "loss", "preprocessing", "stages", "debiasing")
        }
        parts = {name: tuple(map(tuple, points)) for name, points in data["curve_parts"].items()}
        return cls(**{**data, **sequences, "curve": tuple(map(tuple, data["curve"])), "curve_parts": parts})


@dataclass(frozen=True, eq=False)
class Network:
    """A contextual model as plain bytes, so that it can be held and saved without PyTorch."""

    kind: str  # "elmo" or "transformer"
    files: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    reference: str = ""  # in place of files: a pretrained encoder's name or folder

    def __post_init__(self) -> None:
        # The names come from workspaces, and become paths.
        if not all(re.fullmatch(r"(\w+/)?\w[\w.-]*\.(json|txt|safetensors)", name) for name in self.files):
            raise ValueError("a network's files have plain names")


@dataclass(frozen=True, eq=False)
class Model:
    vectors: WordVectors
    record: Record = field(default_factory=Record)
    weights: Mapping[str, Floats] = field(default_factory=dict, repr=False)
    network: Network | None = None

    @property
    def size(self) -> int:
        """The bytes in its word vectors, n-grams and network.

        A pretrained network's are on disk, and not counted.
        """
        parts = () if isinstance(self.vectors, OneHotVectors) else (self.vectors, self.vectors.subwords)
        return sum(each.matrix.nbytes for each in parts if each) + sum(
            map(len, self.network.files.values() if self.network else ())
        )
