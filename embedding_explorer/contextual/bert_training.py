"""Training BERT by masked language modelling and next-sentence prediction, on transformers' own modules."""

import math
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch.nn.functional import cross_entropy

from embedding_explorer.contextual import bert_examples, hub, wordpiece
from embedding_explorer.contextual.bert_examples import Example, Sampler, Stream
from embedding_explorer.contextual.device import device, seeded, tensor
from embedding_explorer.contextual.loop import Task, adamw, hold_out
from embedding_explorer.contextual.muon import Muon
from embedding_explorer.contextual.transformer import (
    TransformerEncoder,
    load_network,
    load_tokenizer,
    read_pooling,
)
from embedding_explorer.core.arrays import Ints, count_ids, cut_into_spans, ranges
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.vectors.model import Network

_STRETCH = 2000  # pieces
_PIECES_A_WORD = 1.5  # typical of a small vocabulary, for estimates only


def new_network(preset: Any, vocabulary: int, frequencies: Ints) -> Any:
    """A start from which a small BERT learns within minutes, where the usual random one stalls."""
    heads = max(count for count in range(1, max(1, preset.dim // 64) + 1) if preset.dim % count == 0)
    config = transformers.BertConfig(
        vocab_size=vocabulary,
        hidden_size=preset.dim,
        num_hidden_layers=preset.layers,
        num_attention_heads=heads,
        intermediate_size=4 * preset.dim,
        max_position_embeddings=preset.length,
        hidden_dropout_prob=0.0,
        attention_probs_dropout_prob=0.0,
    )
    network = transformers.BertForPreTraining(config)
    with torch.no_grad():
        # Smooth positions, and keys that equal queries, make attention start out on nearby words.
        columns = torch.arange(preset.dim)
        angles = torch.arange(preset.length)[:, None] / 100 ** (columns // 2 * 2 / preset.dim)
        network.bert.embeddings.position_embeddings.weight.copy_(
            0.03 * torch.sin(angles + columns % 2 * math.pi / 2)
        )
        for layer in network.bert.encoder.layer:
            attention = layer.attention.self
            attention.key.weight.copy_(attention.query.weight.normal_(0, 0.7 / preset.dim**0.5))
        network.cls.predictions.decoder.bias.copy_(torch.tensor(np.log(frequencies / frequencies.sum())))
    return network


class BertTask(Task):
    network: Any

    def __init__(
        self, corpus: Corpus, settings: Any, progress: Progress, *, rehearsing: bool = False
    ) -> None:
        self.preset, self.folder = settings.preset, None
        if settings.start_from:
            self.folder = (
                hub.local_folder(settings.start_from)
                if rehearsing
                else hub.fetch(settings.start_from, progress)
            )
        stream = self._random_stream() if rehearsing else self._stream(corpus, progress)
        self.tokens_a_word = _PIECES_A_WORD
        stretches = cut_into_spans(
            stream.document_starts, int(np.clip(len(stream.pieces) // 20, 8, _STRETCH))
        )
        held_out = hold_out(stretches[:, 1] - stretches[:, 0])
        trained_on = stretches[~held_out]
        self.frequencies = 1 + count_ids(
            stream.pieces[ranges(trained_on[:, 0], trained_on[:, 1] - trained_on[:, 0])], len(self.tokenizer)
        )
        self._build(settings)
        self.in_pairs = isinstance(self.network, transformers.BertForPreTraining)
        length = min(self.preset.length, self.encoder().window + 2)
        self.samplers = {
            flag: Sampler(stream, stretches[held_out == flag], self.tokenizer, length, self.in_pairs)
            for flag in (False, True)
        }
        self.tokens_an_epoch = self.samplers[False].size
        # A small corpus takes smaller batches, so that it still gets enough steps.
        self.batch = (
            self.preset.batch
            if rehearsing
            else int(np.clip(self.tokens_an_epoch // (50 * length), 8, self.preset.batch))
        )

    def _stream(self, corpus: Corpus, progress: Progress) -> Stream:
        progress.stage("Cutting words into pieces")
        chunks = bert_examples.chunks_of(corpus, progress.within())
        with tempfile.TemporaryDirectory() as scratch:
            if not self.folder:
                keep_case = corpus.options.keep_case
                pieces = wordpiece.learn_pieces(chunks, self.preset.vocabulary, keep_case)
                wordpiece.write_tokenizer(pieces, keep_case, self.preset.length, Path(scratch))
            self.tokenizer = load_tokenizer(self.folder or Path(scratch))
        return bert_examples.piece_stream(chunks, corpus.passage_documents, self.tokenizer, progress)

    def _random_stream(self) -> Stream:
        pieces = [*wordpiece.SPECIAL_PIECES, *map(str, range(self.preset.vocabulary))]
        made_up = transformers.BertTokenizer(vocab={piece: at for at, piece in enumerate(pieces)})
        self.tokenizer = load_tokenizer(self.folder) if self.folder else made_up
        return Stream(
            np.random.default_rng(0).integers(5, len(self.tokenizer), 50_000),
            np.array([0, 50_000]),
            np.arange(0, 50_000, 20),
        )

    def _build(self, settings: Any) -> None:
        if self.tokenizer.mask_token_id is None:
            raise UserError(f"{settings.start_from} has no mask token, so it cannot be trained this way.")
        with seeded(settings.seed):
            network = (
                load_network(self.folder, for_training=True)
                if self.folder
                else new_network(self.preset, len(self.tokenizer), self.frequencies)
            )
        self.network = network.to(device())
        matrices = (
            [] if self.folder else [each for each in network.bert.encoder.parameters() if each.ndim == 2]
        )
        others = [each for each in network.parameters() if not any(each is matrix for matrix in matrices)]
        self.optimisers = [
            adamw(others, settings.learning_rate),
            *([Muon(matrices, settings.learning_rate)] if matrices else []),
        ]

    def batches(self, random: np.random.Generator, *, held_out: bool) -> Iterator[tuple[Any, int]]:
        return self.samplers[held_out].epoch(random, self.batch)

    def logits(self, example: Example) -> tuple[torch.Tensor, torch.Tensor | None]:
        """Scores for the chosen positions only, which saves most of the work, and for the pair's order."""
        chosen = tensor(example.chosen).bool()
        inputs = {
            "input_ids": tensor(example.ids),
            "attention_mask": None if example.present.all() else tensor(example.present),
        }
        head = self.network.cls.predictions if self.in_pairs else self.network.get_output_embeddings()
        with head.register_forward_pre_hook(lambda module, arguments: (arguments[0][chosen],)):
            if not self.in_pairs:
                return self.network(**inputs).logits, None
            result = self.network(**inputs, token_type_ids=tensor(example.segments))
        return result.prediction_logits, result.seq_relationship_logits

    def losses(self, batch: Any) -> dict[str, torch.Tensor]:
        words, order = self.logits(batch)
        losses = {"Masked words": cross_entropy(words, tensor(batch.originals[batch.chosen]))}
        return (
            losses
            if order is None
            else losses | {"Next sentence": cross_entropy(order, tensor(batch.is_random))}
        )

    def measure(self, progress: Progress) -> dict[str, float]:
        surprise = -np.log(self.frequencies / self.frequencies.sum())
        losses, unigrams = [], []
        right: list[bool] = []
        for example, _ in self.batches(np.random.default_rng(0), held_out=True):
            (words, order), targets = self.logits(example), example.originals[example.chosen]
            losses += cross_entropy(words, tensor(targets), reduction="none").tolist()
            unigrams += surprise[targets].tolist()
            right += (
                [] if order is None else (order.argmax(dim=1).cpu().numpy() == example.is_random).tolist()
            )
            progress.check()
        scores = {"held-out loss": losses, "unigram loss": unigrams, "next-sentence accuracy": right}
        return {name: float(np.mean(values)) for name, values in scores.items() if values}

    def encoder(self) -> TransformerEncoder:
        return TransformerEncoder(self.network, self.tokenizer, read_pooling(self.folder))

    def saved(self) -> Network:
        with tempfile.TemporaryDirectory() as scratch:
            self.network.save_pretrained(scratch)
            self.tokenizer.save_pretrained(scratch)
            files = {path.name: path.read_bytes() for path in Path(scratch).iterdir()}
        kept = hub.pooling_files(self.folder) if self.folder else {}
        return Network("transformer", files | kept)
