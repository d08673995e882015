"""Where PyTorch runs, and in what precision."""

import contextlib
import functools
import threading
from collections.abc import Iterator
from typing import Any

import torch

_SEEDING = threading.Lock()


@functools.cache
def device() -> torch.device:
    return torch.device(
        "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    )


@functools.cache
def fast_type() -> torch.dtype:
    """bfloat16 where the hardware has it. Elsewhere it is emulated, and far slower than float32."""
    if device().type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = (
            device().type == "cpu"
            and torch.cpu._is_avx512_bf16_supported()
            and torch.ops.mkldnn._is_mkldnn_bf16_supported()  # it can be told to use less than is there
        )
    return torch.bfloat16 if native else torch.float32


def mixed_precision() -> Any:
    return (
        torch.autocast(device().type, torch.bfloat16)
        if fast_type() == torch.bfloat16
        else contextlib.nullcontext()
    )


def tensor(array: Any) -> torch.Tensor:
    return torch.tensor(array, dtype=torch.int64, device=device())


@contextlib.contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Weights are drawn from PyTorch's one global generator, so only one network is made at a time."""
    with _SEEDING, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield
