"""ELMo's way of using a frozen model: a task learns how much of each layer it wants."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from embedding_explorer.contextual.device import seeded
from embedding_explorer.core.arrays import Floats
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.progress import Progress


class LayerMix(nn.Module):
    """scale × Σ softmax(w)ₖ × layerₖ, starting as the plain mean."""

    def __init__(self, layers: int) -> None:
        super().__init__()
        self.logits, self.scale = nn.Parameter(torch.zeros(layers)), nn.Parameter(torch.ones(()))

    def forward(self, layers: Tensor) -> Tensor:  # (layer, ..., dim) → (..., dim)
        return self.scale * torch.tensordot(self.logits.softmax(0), layers, dims=1)


@dataclass(frozen=True, eq=False)
class MixedClassifier:
    labels: tuple[str, ...]
    layer_weights: tuple[float, ...]
    scale: float
    network: nn.Module

    @torch.inference_mode()
    def predict(self, states: Floats) -> list[str]:
        return [self.labels[at] for at in self.network(_normalised(states)).argmax(dim=1).tolist()]


def _normalised(states: Floats) -> Tensor:
    """Layers differ in size, and the weights would otherwise say more about that than about their use."""
    return nn.functional.layer_norm(torch.tensor(states), states.shape[-1:])


def fit_layer_mix(states: Floats, labels: Sequence[str], progress: Progress) -> MixedClassifier:
    """A mix and a linear classifier over frozen `states` of shape (layer, example, dim)."""
    names, targets = np.unique(labels, return_inverse=True)
    if len(names) < 2 or len(labels) != states.shape[1]:
        raise UserError("Give one label for each word, and at least two different labels.")
    inputs, answers, random = _normalised(states), torch.tensor(targets), np.random.default_rng(0)
    with seeded(0):
        mix, linear = LayerMix(len(states)), nn.Linear(states.shape[2], len(names))
    network, steps = nn.Sequential(mix, linear), max(400, 8 * len(labels) // 128)
    optimiser = torch.optim.AdamW(linear.parameters(), 0.005)
    optimiser.add_param_group({"params": mix.parameters(), "lr": 0.03, "weight_decay": 0})
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.01, steps)
    progress.stage("Learning the mix of layers")
    for step in range(steps):
        batch = torch.tensor(random.integers(len(labels), size=128))
        optimiser.zero_grad()
        nn.functional.cross_entropy(network(inputs[:, batch]), answers[batch]).backward()
        optimiser.step()
        schedule.step()
        progress.report(step / steps)
    return MixedClassifier(
        tuple(names.tolist()), tuple(mix.logits.softmax(0).tolist()), mix.scale.item(), network
    )
