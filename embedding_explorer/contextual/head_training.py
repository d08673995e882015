"""The one loop that trains every PyTorch head, for texts and for words."""

import contextlib
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch

from embedding_explorer.contextual.batching import each_batch
from embedding_explorer.contextual.device import device, mixed_precision, seeded, tensor
from embedding_explorer.contextual.heads import KINDS, Head
from embedding_explorer.core.arrays import Bools, Floats, Ints, blocks
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.text.locating import Sentence
from embedding_explorer.vectors.encoder import Encoder

_BATCH = 32
_FEWEST_STEPS, _MOST_EPOCHS = 200, 30
_FEWEST_TO_JUDGE = 30


class Learner:
    def __init__(
        self,
        encoder: Encoder,
        kind: str,
        classes: int,
        per_word: bool,
        seed: int,
        weights: Mapping[str, Floats] | None,
    ) -> None:
        with seeded(seed):
            # Never in training mode: dropout draws on a shared generator, so runs would not repeat.
            self.head: Head = KINDS[kind](encoder, classes, per_word).to(device()).eval()
        for module in self.head.modules():
            if isinstance(module, torch.nn.LSTM):  # it has no dropout, and cuDNN gives no gradients otherwise
                module.train()
        self.seed, self.classes = seed, classes
        if weights is not None:
            self._load(weights)

    def _learnt(self) -> dict[str, torch.nn.Parameter]:
        return {name: each for name, each in self.head.named_parameters() if each.requires_grad}

    def _weights(self) -> dict[str, Floats]:
        return {name: each.detach().cpu().numpy().copy() for name, each in self._learnt().items()}

    @torch.no_grad()
    def _load(self, weights: Mapping[str, Floats]) -> None:
        for name, each in self._learnt().items():
            if name not in weights or weights[name].size != each.numel():
                raise UserError(
                    "This head does not fit its model, which may have changed on disk. Train it again."
                )
            each.copy_(torch.tensor(weights[name]).reshape(each.shape))

    def read(self, sentences: Sequence[Sentence], progress: Progress) -> list[Any]:
        return self.head.read(sentences, progress)

    def knows(self, inputs: list[Any]) -> Bools:
        return np.array([self.head.knows(each) for each in inputs])

    def _scores(self, inputs: list[Any], batch: Sequence[int]) -> torch.Tensor:
        with mixed_precision() if self.head.is_large else contextlib.nullcontext():
            return self.head([inputs[at] for at in batch]).float()

    def probabilities(self, inputs: list[Any], progress: Progress) -> Floats:
        """A row for each text, or for each word of every text."""
        parts: list[Any] = [None] * len(inputs)
        lengths = np.array([self.head.length(each) for each in inputs])
        for batch, chances in each_batch(
            lambda batch: self._scores(inputs, batch).softmax(dim=1).cpu().numpy(), lengths, progress
        ):
            edges = np.cumsum([self.head.rows(inputs[at]) for at in batch])
            for at, part in zip(batch, np.split(chances, edges[:-1]), strict=True):
                parts[at] = part
        return np.concatenate([np.zeros((0, self.classes), np.float32), *parts])

    def fit(
        self, inputs: list[Any], targets: list[Ints], checking: Bools, progress: Progress
    ) -> dict[str, Floats]:
        """Heads that can overfit keep the epoch that does best on the examples marked `checking`."""
        head, random = self.head, np.random.default_rng(self.seed)
        held = (
            np.flatnonzero(checking)
            if head.stops_early and checking.sum() >= _FEWEST_TO_JUDGE
            else np.empty(0, int)
        )
        rows = np.setdiff1d(np.arange(len(inputs)), held)
        lengths = np.array([head.length(each) for each in inputs])
        an_epoch = math.ceil(len(rows) / _BATCH)
        epochs = min(_MOST_EPOCHS, max(head.epochs, math.ceil(_FEWEST_STEPS / an_epoch)))
        steps = epochs * an_epoch
        optimiser = torch.optim.AdamW(head.parameter_groups(), weight_decay=0.01, fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min((step + 1) / (0.06 * steps), 1 - step / steps)
        )
        best, most = None, -math.inf
        for _ in range(epochs):
            for batch in _batches(rows, lengths, random):
                answers = tensor(np.concatenate([targets[at] for at in batch]))
                optimiser.zero_grad()
                torch.nn.functional.cross_entropy(self._scores(inputs, batch), answers).backward()
                torch.nn.utils.clip_grad_norm_(self._learnt().values(), 1.0, foreach=True)
                optimiser.step()
                schedule.step()
                progress.report(schedule.last_epoch / steps)
            if len(held):
                chances = self.probabilities([inputs[at] for at in held], progress.within())
                right = float((chances.argmax(axis=1) == np.concatenate([targets[at] for at in held])).mean())
                if right >= most:
                    best, most = self._weights(), right
        if best:
            self._load(best)
        return best or self._weights()


def _batches(rows: Ints, lengths: Ints, random: np.random.Generator) -> list[list[int]]:
    """In random order, each of examples of about one length, so that little is spent on padding."""
    order = rows[np.argsort(lengths[rows] * random.uniform(0.85, 1.15, len(rows)))]
    batches = [order[block].tolist() for block in blocks(len(order), _BATCH)]
    return [batches[at] for at in random.permutation(len(batches))]
