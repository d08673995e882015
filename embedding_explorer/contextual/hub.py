"""Finding a pretrained encoder: in a folder, in Hugging Face's cache, or by downloading it.

Only settings, tokenizers and safetensors weights are fetched. Pickles and code never are.
"""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from embedding_explorer.contextual.extra import require_extra
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.wording import byte_size

SUGGESTED = {
    "google-bert/bert-base-uncased": "BERT, English: the best of these for senses",
    "distilbert/distilbert-base-uncased": "DistilBERT, English: twice as fast",
    "FacebookAI/roberta-base": "RoBERTa, English",
    "google-bert/bert-base-multilingual-cased": "BERT, 104 languages",
    "sentence-transformers/all-MiniLM-L6-v2": "MiniLM, English: small, for whole sentences",
}
_POOLING_FILES = (
    "modules.json",
    "sentence_bert_config.json",
    "1_Pooling/config.json",
    "2_Dense/config.json",
    "2_Dense/model.safetensors",
)
_WANTED = [
    *("config.json", "model.safetensors", "model-*.safetensors", "model.safetensors.index.json"),
    *(
        "tokenizer.json",
        "tokenizer_config.json",
        "special_tokens_map.json",
        "vocab.txt",
        "vocab.json",
        "merges.txt",
    ),
    *_POOLING_FILES,
]
_FILE_ENDINGS = r"\.(eex|vec|bin|txt|tsv|csv|npy|npz|parquet|gz|bz2|xz|zip|model|kv)$"


def names_an_encoder(name: str) -> bool:
    """A folder, or something spelt like a Hugging Face name. A mistyped file name is never sent anywhere."""
    path = Path(name)
    if path.exists():
        return path.is_dir()
    in_a_folder_here = len(path.parts) > 1 and path.parent.is_dir()
    return (
        bool(re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", name))
        and not re.search(_FILE_ENDINGS, name.lower())
        and not in_a_folder_here
    )


def _problem_with(folder: Path) -> str:
    if not (folder / "config.json").is_file():
        return "has no config.json, so it is not an encoder that transformers saved"
    if not any(folder.glob("model*.safetensors")):
        return (
            "has no safetensors weights. Other formats are pickles, which could run code, and are not loaded"
        )
    if not any((folder / name).is_file() for name in ("tokenizer.json", "vocab.txt", "vocab.json")):
        return "has no tokenizer"
    return ""


def cached_folder(name: str) -> Path | None:
    """Never uses the network."""
    require_extra()
    import huggingface_hub

    if Path(name).is_dir():
        if problem := _problem_with(Path(name)):
            raise UserError(f"The folder {name} {problem}.")
        return Path(name)
    if not names_an_encoder(name):
        raise UserError(f"{name} is not a folder, or a Hugging Face name such as {next(iter(SUGGESTED))}.")
    try:
        folder = Path(huggingface_hub.snapshot_download(name, allow_patterns=_WANTED, local_files_only=True))
    except (OSError, ValueError):
        return None
    return None if _problem_with(folder) else folder


def local_folder(name: str) -> Path:
    if folder := cached_folder(name):
        return folder
    raise UserError(f"{name} is not on this computer yet. Open it as a pretrained encoder to download it.")


@contextlib.contextmanager
def _explained(name: str) -> Iterator[None]:
    from huggingface_hub import errors

    try:
        yield
    except (errors.HfHubHTTPError, errors.HFValidationError) as error:
        raise UserError(
            f"Hugging Face has no public model called {name}, or would not send it. Check the name."
        ) from error
    except (
        errors.HTTPError,  # of whichever HTTP library this version uses
        errors.DryRunError,
        errors.OfflineModeIsEnabled,
        errors.LocalEntryNotFoundError,
    ) as error:
        raise UserError(
            f"Could not reach Hugging Face for {name}. Check the name, and that this computer is online."
        ) from error
    except OSError as error:
        raise UserError(f"Cannot store {name}: {error.strerror or error}.") from error


def download_size(name: str) -> int:
    """How many bytes opening this encoder would fetch."""
    if cached_folder(name):
        return 0
    import huggingface_hub

    with _explained(name):
        files = huggingface_hub.snapshot_download(
            name, allow_patterns=_WANTED, dry_run=True, tqdm_class=_bar(Progress(), 1)
        )
    if not any(file.filename.endswith(".safetensors") for file in files):
        raise UserError(
            f"{name} has no safetensors weights. Other formats are pickles, which could run code."
        )
    return sum(file.file_size or 0 for file in files if file.will_download)


def fetch(name: str, progress: Progress) -> Path:
    if folder := cached_folder(name):
        return folder
    import huggingface_hub

    size = download_size(name)
    progress.stage(f"Downloading {name} ({byte_size(size)})")
    with _explained(name):
        huggingface_hub.snapshot_download(name, allow_patterns=_WANTED, tqdm_class=_bar(progress, size))
    return local_folder(name)


def _bar(progress: Progress, size: int) -> Any:
    from tqdm import tqdm

    class Bar(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            self.counts_bytes, self.received = options.get("unit") == "B", 0
            options.pop("name", None)
            super().__init__(*arguments, **options | {"disable": True})

        def update(self, n: Any = 1) -> None:
            if self.counts_bytes:
                self.received += n or 0
                progress.report(self.received / max(1, size))

    return Bar


def pooling_files(folder: Path) -> dict[str, bytes]:
    return {name: (folder / name).read_bytes() for name in _POOLING_FILES if (folder / name).is_file()}
