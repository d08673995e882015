"""ELMo's network, from its smallest block upward, and the encoder that a trained one becomes."""

import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from embedding_explorer.contextual.batching import each_batch, mirrored, padded_ids, pool_by_offsets
from embedding_explorer.contextual.device import device, tensor
from embedding_explorer.core.arrays import Floats, blocks, offsets, run_sums, unit_rows
from embedding_explorer.core.progress import Progress
from embedding_explorer.text.locating import Sentence, locate_words
from embedding_explorer.text.options import TextOptions
from embedding_explorer.vectors.encoder import Inside, around_blank
from embedding_explorer.vectors.model import Network

EDGE = " "  # the token before and after a passage. No word is spelt so
EDGE_CLASS, RARE_CLASS, FIRST_WORD_CLASS = 0, 1, 2
_WORD_BYTES = 22
_PAD, _BEGIN, _END = 256, 257, 258


def spell(words: Sequence[str]) -> np.ndarray:
    """(words, bytes): each word's UTF-8, between a begin and an end mark."""
    spelt = np.full((len(words), _WORD_BYTES + 2), _PAD, np.int16)
    for row, word in zip(spelt, words, strict=True):
        data = word.encode(errors="replace")[:_WORD_BYTES]
        row[: len(data) + 2] = [_BEGIN, *data, _END]
    return spelt


class CharacterLayer(nn.Module):
    """Convolutions over a word's bytes, max-pooled, then a highway layer. Any word gets a vector."""

    def __init__(self, dim: int) -> None:
        super().__init__()
        widths = {2: dim // 4 + 1, 3: dim // 2 + 1, 4: dim // 2 + 1, 5: dim // 2 + 1}
        features = sum(widths.values())
        self.bytes = nn.Embedding(259, 16, padding_idx=_PAD)
        self.convolutions = nn.ModuleList(nn.Conv1d(16, count, width) for width, count in widths.items())
        self.highway = nn.Linear(features, 2 * features)
        self.project = nn.Sequential(nn.Linear(features, dim), nn.LayerNorm(dim))

    def forward(self, spelt: Tensor) -> Tensor:  # (words, bytes) → (words, dim)
        letters = self.bytes(spelt).transpose(1, 2)
        found = torch.cat(
            [convolve(letters).max(dim=2).values for convolve in self.convolutions], dim=1
        ).relu()
        changed, gate = self.highway(found).chunk(2, dim=1)
        return self.project(torch.lerp(found, changed.relu(), (gate - 1).sigmoid()))


class Direction(nn.Module):
    """One language model: a stack of residual LSTMs that reads its input from first to last."""

    def __init__(self, dim: int, layers: int) -> None:
        super().__init__()
        self.lstms = nn.ModuleList(nn.LSTM(dim, dim, batch_first=True) for _ in range(layers))

    def forward(self, states: Tensor) -> list[Tensor]:  # (batch, time, dim), for the input and each layer
        layers = [states]
        for lstm in self.lstms:
            layers.append(layers[-1] + lstm(layers[-1])[0])
        return layers


class States(NamedTuple):
    """(layer, batch, time, dim). At t, `forward` has seen words up to t, and `backward` those from t on."""

    forward: Tensor
    backward: Tensor


class ElmoNetwork(nn.Module):
    def __init__(self, dim: int, layers: int, classes: int) -> None:
        super().__init__()
        self.shape = {"dim": dim, "layers": layers, "classes": classes}
        self.characters = CharacterLayer(dim)
        self.directions = nn.ModuleList(Direction(dim, layers) for _ in range(2))
        self.norms = nn.ModuleList(nn.LayerNorm(dim) for _ in range(2))
        cutoffs = [cutoff for cutoff in (1000, 5000) if cutoff < classes] or [classes - 1]
        self.softmax = nn.AdaptiveLogSoftmaxWithLoss(
            dim, classes, cutoffs, div_value=min(2.0, dim**0.25), head_bias=True
        )

    def forward(self, spelt: Tensor, places: Tensor, lengths: Tensor) -> States:
        """`places` (batch, time) point into `spelt`, so that each distinct word is convolved once."""
        words = self.characters(spelt).float()
        rows, mirror = mirrored(lengths, places.shape[1])
        forward = torch.stack(self.directions[0](nn.functional.embedding(places, words)))
        backward = torch.stack(self.directions[1](nn.functional.embedding(places[rows, mirror], words)))
        return States(forward, backward[:, rows, mirror])


class ElmoEncoder:
    """Layer 0 is the character layer twice over. Each later layer joins the two directions."""

    def __init__(self, network: ElmoNetwork, vocabulary: Sequence[str], options: TextOptions) -> None:
        self.network, self.vocabulary, self.options = network, vocabulary, options
        self.dim, self.layer_count = 2 * network.shape["dim"], network.shape["layers"] + 1
        self.text_dim, self.has_common_direction = self.dim, True

    def saved(self) -> Network:
        config = {
            "shape": self.network.shape,
            "vocabulary": list(self.vocabulary),
            "options": self.options.to_json(),
        }
        weights = safetensors.torch.save(
            {name: each.cpu().clone() for name, each in self.network.state_dict().items()}
        )
        return Network("elmo", {"config.json": json.dumps(config).encode(), "model.safetensors": weights})

    @classmethod
    def load(cls, saved: Network) -> "ElmoEncoder":
        config = json.loads(saved.files["config.json"])
        with torch.device("meta"):
            network = ElmoNetwork(**config["shape"])
        network.load_state_dict(safetensors.torch.load(saved.files["model.safetensors"]), assign=True)
        return cls(
            network.to(device()).eval().requires_grad_(False),
            config["vocabulary"],
            TextOptions.from_json(config["options"]),
        )

    def _words(self, texts: Sequence[str]) -> list[list[str]]:
        return [[each.word for each in located] for located in locate_words(texts, self.options)]

    def _states(self, sentences: Sequence[Sequence[str]]) -> States:
        index: dict[str, int] = {}
        rows = [[index.setdefault(word, len(index)) for word in (EDGE, *words, EDGE)] for words in sentences]
        places, present = padded_ids(rows, 0)
        return self.network(tensor(spell(list(index))), places, present.sum(dim=1))

    @torch.inference_mode()
    def _encode(self, sentences: list[list[str]], layers: Sequence[int], progress: Progress) -> Floats:
        """(layer, every word in order, dim)."""
        starts = offsets(np.array([len(words) for words in sentences], np.int64))
        result = np.zeros((len(layers), starts[-1], self.dim), np.float32)

        def read(batch: list[int]) -> Floats:
            return torch.cat(self._states([sentences[at] for at in batch]), dim=3)[list(layers)].cpu().numpy()

        for batch, states in each_batch(read, np.diff(starts) + 2, progress):
            for row, at in enumerate(batch):
                result[:, starts[at] : starts[at + 1]] = states[:, row, 1 : 1 + len(sentences[at])]
        return result

    def encode_words(
        self, sentences: Sequence[Sentence], layers: Sequence[int], progress: Progress
    ) -> Floats:
        located = locate_words([sentence.text for sentence in sentences], self.options)
        states = self._encode([[each.word for each in words] for words in located], layers, progress)
        return pool_by_offsets(states, [[each[1:] for each in words] for words in located], sentences)

    def encode_texts(self, texts: Sequence[str], progress: Progress) -> Floats:
        result = np.zeros((len(texts), self.dim), np.float32)
        for block in blocks(len(texts), 500):
            words = self._words(texts[block])
            states = self._encode(words, range(self.layer_count), progress.within()).mean(axis=0)
            result[block] = run_sums(states, np.array([len(each) for each in words]))
            progress.report(block.stop / len(texts))
        return unit_rows(result)

    @torch.inference_mode()
    def input_vectors(self, words: Sequence[str]) -> Floats:
        parts = [self.network.characters(tensor(spell(words[block]))) for block in blocks(len(words), 2000)]
        return torch.cat(parts).cpu().numpy()

    def look_inside(self, text: str) -> Inside:
        return Inside(tuple(self._words([text])[0]), None)

    @torch.inference_mode()
    def predict(self, text: str, k: int) -> dict[str, list[tuple[str, float]]]:
        """With no blank, the word that would follow the text and the word that would come before it."""
        sides = around_blank(text)
        left, right = self._words([sides[0], sides[-1]])
        states = self._states([left, right])
        last = {
            "Next word": (0, states.forward[-1, 0, len(left)]),
            "Previous word": (1, states.backward[-1, 1, 1]),
        }
        guesses = {}
        for title, (direction, state) in last.items():
            chances = self.network.softmax.log_prob(self.network.norms[direction](state[None]))[
                0, FIRST_WORD_CLASS:
            ].exp()
            best = chances.topk(min(k, len(chances)))
            guesses[title] = [
                (self.vocabulary[at], chance)
                for at, chance in zip(best.indices.tolist(), best.values.tolist(), strict=True)
            ]
        return guesses
