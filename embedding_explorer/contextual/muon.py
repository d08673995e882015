"""The Muon optimiser (Jordan et al. 2024): momentum, made orthogonal before each step.

PyTorch's own works on one matrix at a time and always in bfloat16, which most processors only emulate.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch

from embedding_explorer.contextual.device import fast_type

_MOMENTUM = 0.95


def orthogonalised(matrices: torch.Tensor) -> torch.Tensor:
    """Five Newton–Schulz steps on a stack of matrices, which bring their singular values near 1."""
    tall = matrices.shape[1] > matrices.shape[2]
    x = matrices.mT if tall else matrices
    x = (x / (x.norm(dim=(1, 2), keepdim=True) + 1e-7)).to(fast_type())
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.mT if tall else x


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[torch.nn.Parameter], rate: float) -> None:
        by_shape = defaultdict(list)
        for matrix in matrices:
            by_shape[matrix.shape].append(matrix)
        super().__init__([{"params": group} for group in by_shape.values()], {"lr": rate})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            gradients = torch.stack([matrix.grad for matrix in group["params"]])
            velocity = group.setdefault("velocity", torch.zeros_like(gradients)).lerp_(
                gradients, 1 - _MOMENTUM
            )
            steps = orthogonalised(gradients.lerp_(velocity, _MOMENTUM))
            # As large as AdamW's, so that one rate serves both.
            size = group["lr"] * 0.2 * max(gradients.shape[1:]) ** 0.5
            for matrix, step in zip(group["params"], steps, strict=True):
                matrix.sub_(step, alpha=size)
