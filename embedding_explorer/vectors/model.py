"""A model: its vectors, the record of how they were made, and the weights needed to train on."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from embedding_explorer.core.arrays import Floats
from embedding_explorer.vectors.word_vectors import WordVectors


@dataclass(frozen=True)
class Record:
    algorithm: str = ""  # empty for vectors that were read from a file
    settings: dict[str, Any] = field(default_factory=dict)  # every value that was used
    chosen: tuple[str, ...] = ()  # the settings that were chosen from the corpus
    source: str = ""  # the name of the corpus or the file
    corpus_fingerprint: str = ""
    tokens: int = 0
    loss: tuple[float, ...] = ()  # one an epoch
    curve: tuple[tuple[float, float], ...] = ()  # (epoch, loss), more finely
    epochs_done: float = 0
    stopped_early: bool = False
    seconds: float = 0
    version: str = ""

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Record":
        sequences = {name: tuple(data[name]) for name in ("chosen", "loss")}
        return cls(**{**data, **sequences, "curve": tuple(map(tuple, data["curve"]))})


@dataclass(frozen=True, eq=False)
class Model:
    vectors: WordVectors
    record: Record = field(default_factory=Record)
    weights: Mapping[str, Floats] = field(default_factory=dict, repr=False)
