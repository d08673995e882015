"""Whether the `contextual` extra is installed, and how to add it to this installation."""

import importlib.metadata
import importlib.util
import sys

from embedding_explorer.core.errors import UserError

_MODULES = ("torch", "transformers", "tokenizers", "safetensors", "huggingface_hub")


def is_installed() -> bool:
    return all(map(importlib.util.find_spec, _MODULES))


def install_command() -> str:
    try:
        declared = importlib.metadata.requires("embedding-explorer") or []
    except importlib.metadata.PackageNotFoundError:
        declared = []
    needs = [
        line.split(";")[0].strip() for line in declared if "contextual" in line.partition(";")[2]
    ] or _MODULES
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    installer = (
        f"{python} -m pip install" if importlib.util.find_spec("pip") else f"uv pip install --python {python}"
    )
    return " ".join([installer, *(f'"{need}"' for need in needs)])


def missing_message(subject: str = "Contextual models need") -> str:
    size = "about 3 GB, with its GPU libraries" if sys.platform == "linux" else "about 250 MB"
    return f"{subject} PyTorch, which is not installed. The download is {size}. Add it with:"


def require_extra(subject: str = "Contextual models need") -> None:
    if not is_installed():
        raise UserError(f"{missing_message(subject)}\n{install_command()}")
