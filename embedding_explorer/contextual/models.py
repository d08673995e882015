"""Contextual models as the rest of the app meets them. PyTorch loads only when one is used."""

import dataclasses
import shutil
import tempfile
import threading
import weakref
from pathlib import Path
from typing import Any

from embedding_explorer.contextual import hub
from embedding_explorer.contextual.extra import load_extra
from embedding_explorer.contextual.static import static_vectors
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.files import PathLike, check_new_folder
from embedding_explorer.core.progress import Progress
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.training import defaults
from embedding_explorer.vectors.encoder import Encoder, StaticEncoder
from embedding_explorer.vectors.model import Model, Network, Record
from embedding_explorer.vectors.word_vectors import WordVectors

_loaded: weakref.WeakKeyDictionary[Network, Any] = weakref.WeakKeyDictionary()
_loading = threading.Lock()


def encoder_of(model: Model, weighting: str = "sif") -> Encoder:
    """`weighting` is how a static model pools its words: "sif" or "mean"."""
    return contextual_encoder_of(model) if model.network else StaticEncoder(model.vectors, weighting)


def contextual_encoder_of(model: Model) -> Any:
    """A `ContextualEncoder`, loaded once. This never downloads."""
    if model.network is None:
        raise UserError(
            "This model gives each word one vector. Train ELMo or BERT, or open a pretrained encoder."
        )
    return _encoder(model.network)


def _encoder(network: Network) -> Any:
    load_extra()
    from safetensors import SafetensorError

    with _loading:
        if network not in _loaded:
            try:
                _loaded[network] = _load(network)
            except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
                reason = str(error).strip().split("\n")[0][:200]
                raise UserError(
                    f"{network.reference or 'This model'} is damaged, or cannot be loaded safely: {reason}"
                ) from error
        return _loaded[network]


def _load(network: Network) -> Any:
    if network.kind == "elmo":
        from embedding_explorer.contextual.elmo import ElmoEncoder

        return ElmoEncoder.load(network)
    from embedding_explorer.contextual.transformer import TransformerEncoder

    if network.reference:
        return TransformerEncoder.load(hub.local_folder(network.reference))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        _unpack(network, Path(scratch))
        return TransformerEncoder.load(Path(scratch))


def _unpack(network: Network, folder: Path) -> None:
    for name, data in network.files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(data)


def open_pretrained(name: PathLike, progress: Progress | None = None) -> Model:
    """By Hugging Face name or folder, downloading if need be. Word vectors are its centred inputs."""
    progress, name = progress or Progress(), str(name)
    hub.fetch(name, progress)
    progress.stage(f"Loading {name}")
    is_folder = Path(name).is_dir()
    network = Network("transformer", reference=str(Path(name).resolve()) if is_folder else name)
    encoder = _encoder(network)
    matrix = encoder.input_vectors(words := encoder.whole_words())
    record = Record(source=Path(network.reference).name if is_folder else name)
    return Model(WordVectors(words, matrix - matrix.mean(axis=0)), record, network=network)


def averaged_over(model: Model, corpus: Corpus, progress: Progress | None = None) -> Model:
    """The same network, with word vectors that are means over their uses in `corpus`."""
    corpus.require_words()
    vectors = static_vectors(
        contextual_encoder_of(model), corpus, "averaged", defaults.min_count(corpus), progress or Progress()
    )
    record = Record(
        source=f"{model.record.source}, averaged over {corpus.name}", corpus_fingerprint=corpus.fingerprint
    )
    return dataclasses.replace(model, vectors=vectors, record=record)


def save_folder(model: Model, path: PathLike) -> None:
    """Write a BERT as a new folder that `transformers.AutoModel.from_pretrained` loads."""
    if not (model.network and model.network.kind == "transformer" and model.network.files):
        raise UserError("Only a BERT that was trained here can be saved as a folder for transformers.")
    check_new_folder(path)
    target = Path(path).resolve()
    partial = Path(tempfile.mkdtemp(".partial", f".{target.name}.", target.parent))
    try:
        _unpack(model.network, partial)
        shutil.copymode(target.parent, partial)
        if target.exists():
            target.rmdir()
        partial.rename(target)
    except OSError as error:
        raise UserError(f"Cannot save {target.name}: {error.strerror}.") from error
    finally:
        shutil.rmtree(partial, ignore_errors=True)
