"""Whether the `contextual` extra is installed, and how to add it to this installation."""

import ctypes
import importlib.metadata
import importlib.util
import os
import sys
from pathlib import Path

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


def load_extra(subject: str = "Contextual models need") -> None:
    """Call it before importing PyTorch on a worker.

    Python holds its lock while it loads a library, which for one this large would freeze the window.
    Calling the system's loader as a foreign function does not.
    """
    require_extra(subject)
    if sys.platform == "linux" and (spec := importlib.util.find_spec("torch")) and spec.origin:
        ctypes.CDLL(None).dlopen(bytes(Path(spec.origin).with_name("lib") / "libtorch_cpu.so"), os.RTLD_NOW)
