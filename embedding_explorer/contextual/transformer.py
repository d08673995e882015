"""Any BERT-like model as an encoder: ours, a pretrained one, or a sentence-transformers one."""

import copy
import functools
import json
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.torch
import torch
import transformers
from transformers.models.auto.modeling_auto import MODEL_FOR_MASKED_LM_MAPPING_NAMES

from embedding_explorer.contextual.batching import each_batch, overlapping, padded_ids, pool_by_offsets
from embedding_explorer.contextual.device import device, fast_type, tensor
from embedding_explorer.core.arrays import Floats, blocks, offsets, ranges, unit_rows
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.text.locating import Sentence
from embedding_explorer.vectors.encoder import BLANK, Inside, around_blank

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()
_LONGEST_WINDOW = 512
_MOST_PIECES_SHOWN = 64
_SAFE = {"local_files_only": True, "trust_remote_code": False}
_POOLING_MODES = {"pooling_mode_cls_token": "cls", "pooling_mode_max_tokens": "max"}


class Pooling(NamedTuple):
    """How a whole text becomes one vector, as sentence-transformers records it."""

    mode: str = "mean"
    longest: int = _LONGEST_WINDOW
    dense: torch.nn.Sequential | None = None
    trained: bool = False  # to put like texts close together


class Window(NamedTuple):
    text: int
    start: int  # the pieces that it reads,
    stop: int
    keep_from: int  # and those for which it has the most context
    keep_to: int


def read_pooling(folder: Path | None) -> Pooling:
    def settings(name: str) -> dict[str, Any]:
        return json.loads((folder / name).read_bytes()) if folder and (folder / name).is_file() else {}

    pooling, dense = settings("1_Pooling/config.json"), None
    mode = pooling.get("pooling_mode") or next(
        (mode for key, mode in _POOLING_MODES.items() if pooling.get(key)), "mean"
    )
    if (
        mode not in ("mean", "cls", "max")
        or pooling.get("pooling_mode_lasttoken")
        or pooling.get("pooling_mode_weightedmean_tokens")
    ):
        raise UserError(
            "This encoder pools its tokens in a way that is not supported. Mean, [CLS] and max are."
        )
    if folder and (layer := settings("2_Dense/config.json")):
        linear = torch.nn.Linear(layer["in_features"], layer["out_features"], layer["bias"])
        weights = safetensors.torch.load_file(folder / "2_Dense/model.safetensors")
        linear.load_state_dict({name.removeprefix("linear."): each for name, each in weights.items()})
        dense = torch.nn.Sequential(
            linear, torch.nn.Tanh() if "Tanh" in layer["activation_function"] else torch.nn.Identity()
        )
    return Pooling(
        mode,
        settings("sentence_bert_config.json").get("max_seq_length") or _LONGEST_WINDOW,
        dense,
        bool(pooling),
    )


def load_tokenizer(folder: Path) -> Any:
    return transformers.AutoTokenizer.from_pretrained(folder, **_SAFE)


def load_network(folder: Path, *, for_training: bool = False) -> Any:
    """With its word-predicting head if it has one, or if training is to give it one."""
    config = transformers.AutoConfig.from_pretrained(folder, **_SAFE)
    if config.model_type not in MODEL_FOR_MASKED_LM_MAPPING_NAMES or config.is_encoder_decoder:
        raise UserError(f"This is a {config.model_type} model. Only encoders of BERT's kind can be opened.")
    has_head = any(name.endswith(("MaskedLM", "PreTraining")) for name in config.architectures or ())
    kind: Any = transformers.AutoModelForMaskedLM if has_head or for_training else transformers.AutoModel
    if for_training and config.model_type == "bert":
        kind = transformers.BertForPreTraining
    # Named outright, so that a folder's own settings cannot ask for kernels to be downloaded.
    attention = "sdpa" if transformers.MODEL_MAPPING[type(config)]._supports_sdpa else "eager"
    return kind.from_pretrained(
        folder, use_safetensors=True, dtype=torch.float32, attn_implementation=attention, **_SAFE
    )


class TransformerEncoder:
    def __init__(self, network: Any, tokenizer: Any, pooling: Pooling) -> None:
        self.network, self.tokenizer, self.pooling = network, tokenizer, pooling
        config = network.config
        self.dim, self.layer_count = config.hidden_size, config.num_hidden_layers + 1
        self.text_dim = len(pooling.dense.state_dict()["0.weight"]) if pooling.dense else self.dim
        self.has_common_direction = not pooling.trained
        # RoBERTa and its kin number their positions from after the padding id.
        unused = getattr(network.base_model.embeddings, "padding_idx", -1) + 1
        self.window = (
            min(pooling.longest, tokenizer.model_max_length, config.max_position_embeddings - unused) - 2
        )
        self._lock = threading.Lock()  # the tokenizer cannot be shared between threads

    @classmethod
    def load(cls, folder: Path) -> "TransformerEncoder":
        return cls(
            load_network(folder).to(device()).eval().requires_grad_(False),
            load_tokenizer(folder),
            read_pooling(folder),
        )

    @functools.cached_property
    def _quick_base(self) -> Any:
        """Whole texts are compared only roughly, and bfloat16 doubles the speed."""
        base = self.network.base_model
        return base if fast_type() == torch.float32 else copy.deepcopy(base).to(fast_type())

    @functools.cached_property
    def _open_base(self) -> Any:
        """The same weights, with the slow kind of attention. The fast kind never forms its own."""
        base = self.network.base_model
        result = copy.deepcopy(base, {id(each): each for each in base.parameters()})
        result.set_attn_implementation("eager")
        return result

    def cut(self, texts: Sequence[str], *, with_offsets: bool = False) -> Any:
        with self._lock:
            options = {
                "add_special_tokens": False,
                "split_special_tokens": True,
                "return_attention_mask": False,
                "return_token_type_ids": False,
            }
            return self.tokenizer(list(texts), return_offsets_mapping=with_offsets, verbose=False, **options)

    def framed(self, ids: Sequence[int]) -> list[int]:
        return [self.tokenizer.cls_token_id, *ids, self.tokenizer.sep_token_id]

    def _windows(self, lengths: Sequence[int]) -> Iterator[Window]:
        """A long text is read in windows that overlap by a quarter."""
        margin = self.window // 8
        for text, length in enumerate(lengths):
            kept = 0
            while kept < length:
                start = max(0, min(kept - margin, length - self.window))
                stop = min(length, start + self.window)
                until = length if stop == length else stop - margin
                yield Window(text, start, stop, kept, until)
                kept = until

    def _read(
        self, base: Any, ids: list[list[int]], progress: Progress, *, all_layers: bool
    ) -> Iterator[tuple[list[Window], Any, Any]]:
        windows = list(self._windows([len(each) for each in ids]))

        def read(batch: list[int]) -> tuple[Any, Any]:
            pieces = [
                self.framed(ids[each.text][each.start : each.stop])
                for each in map(windows.__getitem__, batch)
            ]
            inputs, present = padded_ids(pieces, self.tokenizer.pad_token_id)
            return present, base(input_ids=inputs, attention_mask=present, output_hidden_states=all_layers)

        lengths = np.array([each.stop - each.start + 2 for each in windows], np.int64)
        for batch, (present, result) in each_batch(read, lengths, progress):
            yield [windows[at] for at in batch], present, result

    @torch.inference_mode()
    def encode_words(
        self, sentences: Sequence[Sentence], layers: Sequence[int], progress: Progress
    ) -> Floats:
        cut = self.cut([sentence.text for sentence in sentences], with_offsets=True)
        ids, places = cut["input_ids"], cut["offset_mapping"]
        # Only the pieces that some span needs are kept, which for one word in a sentence is few.
        needed = [
            np.unique(ranges(*overlapping(own, sentence.spans)))
            for own, sentence in zip(places, sentences, strict=True)
        ]
        starts = offsets(np.array([len(each) for each in needed]))
        states = np.zeros((len(layers), starts[-1], self.dim), np.float32)
        for windows, _, result in self._read(self.network.base_model, ids, progress, all_layers=True):
            hidden = torch.stack([result.hidden_states[layer] for layer in layers]).cpu().numpy()
            for row, window in enumerate(windows):
                own = np.flatnonzero(
                    (needed[window.text] >= window.keep_from) & (needed[window.text] < window.keep_to)
                )
                states[:, starts[window.text] + own] = hidden[
                    :, row, 1 + needed[window.text][own] - window.start
                ]
        return pool_by_offsets(
            states, [[own[at] for at in kept] for own, kept in zip(places, needed, strict=True)], sentences
        )

    @torch.inference_mode()
    def encode_texts(self, texts: Sequence[str], progress: Progress) -> Floats:
        sums = np.zeros((len(texts), self.dim), np.float32)
        for block in blocks(len(texts), 20_000):
            ids = self.cut(texts[block])["input_ids"]
            part = progress.within(block.start / len(texts), block.stop / len(texts))
            totals = np.array([len(each) for each in ids])
            for windows, present, result in self._read(self._quick_base, ids, part, all_layers=False):
                pooled = self._pooled(result.last_hidden_state.float(), present[:, :, None]).cpu().numpy()
                owners = np.array([window.text for window in windows])
                shares = np.array([window.keep_to - window.keep_from for window in windows]) / totals[owners]
                np.add.at(sums, block.start + owners, pooled * shares[:, None].astype(np.float32))
        if self.pooling.dense:
            sums = self.pooling.dense(torch.from_numpy(sums)).numpy() * sums.any(axis=1, keepdims=True)
        return unit_rows(sums)

    def _pooled(self, hidden: torch.Tensor, present: torch.Tensor) -> torch.Tensor:
        if self.pooling.mode == "cls":
            return hidden[:, 0]
        if self.pooling.mode == "max":
            return hidden.masked_fill(present == 0, -1e9).amax(dim=1)
        return (hidden * present).sum(dim=1) / present.sum(dim=1)

    @torch.inference_mode()
    def input_vectors(self, words: Sequence[str]) -> Floats:
        ids = self.cut([f" {word}" for word in words])["input_ids"]
        starts = offsets(np.array([len(each) for each in ids]))[:-1]
        table = self.network.get_input_embeddings().weight
        return (
            torch.nn.functional.embedding_bag(
                tensor([piece for each in ids for piece in each]), table, tensor(starts)
            )
            .cpu()
            .numpy()
        )

    def whole_words(self) -> list[str]:
        """The words that are one piece each, in the tokenizer's order, which is roughly by frequency."""
        with self._lock:
            texts = self.tokenizer.batch_decode([[piece] for piece in range(len(self.tokenizer))])
        words = list(dict.fromkeys(text.strip() for text in texts if text.strip().isalnum()))
        ids = self.cut([f" {word}" for word in words])["input_ids"]
        own = {each[0]: word for word, each in zip(words, ids, strict=True) if len(each) == 1}
        # BERT lists its alphabet first, and single letters of every script would crowd out the words.
        return [
            own[piece]
            for piece in sorted(own, key=lambda piece: (len(own[piece]) == 1, piece))
            if piece != self.tokenizer.unk_token_id
        ]

    def _one_sentence(self, text: str) -> list[int]:
        before, *after = around_blank(text)
        left, *right = self.cut([before.rstrip(), *after])["input_ids"]
        ids = [*left, self.tokenizer.mask_token_id, *right[0]] if right else left
        if len(ids) > (most := min(self.window, _MOST_PIECES_SHOWN)):
            raise UserError(
                f"That is {len(ids)} pieces, and at most {most} can be shown. Type a shorter sentence."
            )
        return self.framed(ids)

    @torch.inference_mode()
    def look_inside(self, text: str) -> Inside:
        ids = self._one_sentence(text)
        attention = self._open_base(input_ids=tensor([ids]), output_attentions=True).attentions
        with self._lock:
            pieces = tuple(self.tokenizer.decode([piece]).strip() for piece in ids)
        return Inside(pieces, torch.cat(attention).cpu().numpy())

    @torch.inference_mode()
    def predict(self, text: str, k: int) -> dict[str, list[tuple[str, float]]]:
        if self.network.get_output_embeddings() is None:
            raise UserError(
                "This encoder was saved without the part that predicts words, so it cannot fill a blank."
            )
        if BLANK not in text:
            raise UserError(
                f"Put a blank ({BLANK}) in the sentence to see what the model would fill it with."
            )
        ids = self._one_sentence(text)
        with self._lock:
            best = self.network(input_ids=tensor([ids]))[0][
                0, ids.index(self.tokenizer.mask_token_id)
            ].softmax(0)
            best = best.topk(min(k, len(best)))
            words = [self.tokenizer.decode([piece]).strip() for piece in best.indices.tolist()]
        return {"In the blank": list(zip(words, best.values.tolist(), strict=True))}
