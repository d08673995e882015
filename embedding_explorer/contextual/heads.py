"""Networks that turn a model's view of a text into scores for classes: one row a text, or one a word."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from embedding_explorer.contextual.batching import mirrored, padded_ids
from embedding_explorer.contextual.device import device, tensor
from embedding_explorer.core.arrays import Floats, offsets
from embedding_explorer.core.progress import Progress
from embedding_explorer.text.locating import Sentence
from embedding_explorer.vectors.encoder import Encoder, word_states

_WIDTH = 128
_MOST_PIECES = 384


class Head(nn.Module):
    """`read` turns sentences into inputs once. `forward` takes a batch of those."""

    epochs, rate, stops_early, is_large = 12, 0.002, True, False

    def __init__(self, encoder: Encoder, per_word: bool) -> None:
        super().__init__()
        self.encoder, self.per_word = encoder, per_word

    def read(self, sentences: Sequence[Sentence], progress: Progress) -> list[Any]:
        """(layer, word, dim) for each."""
        states = word_states(self.encoder, sentences, self.layers(), progress)
        return np.split(states, offsets(np.array([len(each.spans) for each in sentences]))[1:-1], axis=1)

    def layers(self) -> Sequence[int]:
        return [self.encoder.layer_count - 1]

    def length(self, example: Any) -> int:
        return example.shape[1]

    def rows(self, example: Any) -> int:
        return self.length(example) if self.per_word else 1

    def knows(self, example: Any) -> bool:
        return bool(example.any())

    def parameter_groups(self) -> list[dict[str, Any]]:
        return [{"params": list(self.parameters()), "lr": self.rate}]


def _normalised(states: Floats) -> Tensor:
    """Layers and models differ in size, which would otherwise swamp their content."""
    return nn.functional.layer_norm(torch.tensor(states, device=device()).float(), states.shape[-1:])


class LayerMix(Head):
    """ELMo's use of a frozen model: a linear layer on scale × Σ softmax(w)ₖ × layerₖ."""

    rate = 0.005

    def __init__(self, encoder: Encoder, classes: int, per_word: bool) -> None:
        super().__init__(encoder, per_word)
        self.mix, self.scale = nn.Parameter(torch.zeros(encoder.layer_count)), nn.Parameter(torch.ones(()))
        self.output = nn.Linear(encoder.dim, classes)

    def read(self, sentences: Sequence[Sentence], progress: Progress) -> list[Any]:
        if self.per_word:
            return super().read(sentences, progress)
        return list(
            np.moveaxis(word_states(self.encoder, sentences, self.layers(), progress, pooled=True), 1, 0)[
                :, :, None
            ]
        )

    def layers(self) -> Sequence[int]:
        return range(self.encoder.layer_count)

    def forward(self, batch: list[Floats]) -> Tensor:
        layers = _normalised(np.concatenate(batch, axis=1))
        return self.output(self.scale * torch.tensordot(self.mix.softmax(0), layers, dims=1))

    def parameter_groups(self) -> list[dict[str, Any]]:
        mixing = {"params": [self.mix, self.scale], "lr": 0.02, "weight_decay": 0}
        return [{"params": list(self.output.parameters()), "lr": self.rate}, mixing]


class Aggregator(Head):
    """Reads frozen word vectors in order, and pools what it makes of them."""

    def __init__(self, encoder: Encoder, classes: int, per_word: bool) -> None:
        super().__init__(encoder, per_word)
        self.project, self.output = nn.Linear(encoder.dim, _WIDTH), nn.Linear(2 * _WIDTH, classes)

    def contextual(self, words: Tensor, present: Tensor) -> Tensor:  # (batch, time, width) in and out
        raise NotImplementedError

    def forward(self, batch: list[Floats]) -> Tensor:
        lengths = np.array([max(1, each.shape[1]) for each in batch])
        padded = np.zeros((len(batch), lengths.max(), self.encoder.dim), np.float16)
        for row, each in zip(padded, batch, strict=True):
            row[: each.shape[1]] = each[0]
        present = tensor(np.arange(lengths.max()) < lengths[:, None]).bool()
        states = self.contextual(self.project(_normalised(padded)), present)
        mean = (states * present[..., None]).sum(dim=1) / present.sum(dim=1, keepdim=True)
        return self.output(
            torch.cat([mean, states.masked_fill(~present[..., None], -1e4).amax(dim=1)], dim=1)
        )


class LstmAggregator(Aggregator):
    rate = 0.004

    def __init__(self, encoder: Encoder, classes: int, per_word: bool) -> None:
        super().__init__(encoder, classes, per_word)
        self.directions = nn.ModuleList(nn.LSTM(_WIDTH, _WIDTH // 2, batch_first=True) for _ in range(2))

    def contextual(self, words: Tensor, present: Tensor) -> Tensor:
        rows, mirror = mirrored(present.sum(dim=1), words.shape[1])
        onward, backward = self.directions[0](words)[0], self.directions[1](words[rows, mirror])[0]
        return words + torch.cat([onward, backward[rows, mirror]], dim=2)


class TransformerAggregator(Aggregator):
    def __init__(self, encoder: Encoder, classes: int, per_word: bool) -> None:
        super().__init__(encoder, classes, per_word)
        self.layer = nn.TransformerEncoderLayer(_WIDTH, 4, 2 * _WIDTH, 0, batch_first=True, norm_first=True)

    def contextual(self, words: Tensor, present: Tensor) -> Tensor:
        angles = torch.arange(words.shape[1])[:, None] / 100 ** torch.linspace(0, 1, _WIDTH // 2)
        places = torch.cat([angles.sin(), angles.cos()], dim=1).to(words.device)
        return self.layer(words + 0.5 * places, src_key_padding_mask=~present)


class FineTuned(Head):
    """A copy of the whole transformer learns too. A text is read at [CLS], and a word at its first piece."""

    epochs, stops_early, is_large = 2, False, True
    encoder: Any

    def __init__(self, encoder: Any, classes: int, per_word: bool) -> None:
        super().__init__(encoder, per_word)
        self.base = copy.deepcopy(encoder.network.base_model).requires_grad_(True)
        # Half the weights, and few of them meet a gradient. Fixed, they cost no time and need no saving.
        self.base.get_input_embeddings().requires_grad_(False)
        self.output = nn.Linear(encoder.dim, classes)

    def read(self, sentences: Sequence[Sentence], progress: Progress) -> list[Any]:
        """The ids, and the places among them that are classified."""
        cut, inputs = self.encoder.cut([each.text for each in sentences], with_offsets=True), []
        for sentence, ids, places in zip(sentences, cut["input_ids"], cut["offset_mapping"], strict=True):
            ids = ids[: self.encoder.window if self.per_word else min(self.encoder.window, _MOST_PIECES)]
            first = np.searchsorted(
                [end for _, end in places], [start for start, _ in sentence.spans], side="right"
            )
            inputs.append(
                (
                    self.encoder.framed(ids),
                    np.minimum(first + 1, len(ids)) if self.per_word else np.zeros(1, int),
                )
            )
        return inputs

    def length(self, example: Any) -> int:
        return len(example[0])

    def rows(self, example: Any) -> int:
        return len(example[1])

    def knows(self, example: Any) -> bool:
        return self.length(example) > 2

    def forward(self, batch: list[Any]) -> Tensor:
        ids, present = padded_ids([each[0] for each in batch], self.encoder.tokenizer.pad_token_id)
        rows = np.repeat(np.arange(len(batch)), [len(each[1]) for each in batch])
        hidden = self.base(input_ids=ids, attention_mask=present).last_hidden_state
        return self.output(hidden[tensor(rows), tensor(np.concatenate([each[1] for each in batch]))])

    def parameter_groups(self) -> list[dict[str, Any]]:
        rate = 1e-4 * 384 / self.encoder.dim  # wider models need smaller steps
        own = [each for each in self.base.parameters() if each.requires_grad]
        return [{"params": own, "lr": rate}, {"params": list(self.output.parameters()), "lr": 20 * rate}]


KINDS: dict[str, Any] = {
    "lstm": LstmAggregator,
    "transformer": TransformerAggregator,
    "layer-mix": LayerMix,
    "fine-tune": FineTuned,
}
