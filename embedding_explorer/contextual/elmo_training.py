"""Training ELMo: two language models, one predicting each next word and one each previous word."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from embedding_explorer.contextual.device import device, seeded, tensor
from embedding_explorer.contextual.elmo import (
    EDGE,
    EDGE_CLASS,
    FIRST_WORD_CLASS,
    RARE_CLASS,
    ElmoEncoder,
    ElmoNetwork,
    spell,
)
from embedding_explorer.contextual.loop import Task, adamw, hold_out
from embedding_explorer.core.arrays import Ints, blocks, cut_into_spans, weighted_blocks
from embedding_explorer.core.progress import Progress
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.vectors.model import Network

_SORTED_TOGETHER = 20_000  # examples


class ElmoTask(Task):
    network: ElmoNetwork

    def __init__(self, corpus: Corpus, settings: Any) -> None:
        self.corpus, self.preset = corpus, settings.preset
        size = min(self.preset.vocabulary, settings.vocabulary_size(corpus))
        self.edge = len(corpus.words)
        self.spelt = spell([*corpus.words, EDGE])
        self.classes = np.full(len(corpus.words) + 1, RARE_CLASS)
        self.classes[:size], self.classes[self.edge] = FIRST_WORD_CLASS + np.arange(size), EDGE_CLASS
        self.spans = cut_into_spans(corpus.passage_starts, self.preset.length)
        sizes = self.spans[:, 1] - self.spans[:, 0]
        self.held_out = hold_out(sizes)
        self.tokens_an_epoch = int(sizes[~self.held_out].sum())
        # A small corpus takes smaller batches, so that it still gets enough steps.
        self.batch_tokens = int(
            np.clip(self.tokens_an_epoch // 50, 128, self.preset.batch * self.preset.length)
        )
        with seeded(settings.seed):
            self.network = ElmoNetwork(self.preset.dim, self.preset.layers, FIRST_WORD_CLASS + size).to(
                device()
            )
        self.optimisers = [adamw(list(self.network.parameters()), settings.learning_rate)]

    def batches(self, random: np.random.Generator, *, held_out: bool) -> Iterator[tuple[Any, int]]:
        spans = random.permutation(self.spans[self.held_out == held_out])
        for block in blocks(len(spans), _SORTED_TOGETHER):
            some = spans[block][np.argsort(spans[block, 1] - spans[block, 0], kind="stable")]
            parts = weighted_blocks(some[:, 1] - some[:, 0], self.batch_tokens)
            for at in random.permutation(len(parts)):
                batch = some[parts[at]]
                yield self._with_neighbours(batch), int((batch[:, 1] - batch[:, 0]).sum())

    def _with_neighbours(self, spans: Ints) -> tuple[Ints, Ints]:
        """Each span between the tokens beside it (the edge mark where its passage ends), and lengths."""
        starts, stops, passages = spans.T
        positions = starts[:, None] - 1 + np.arange((stops - starts).max() + 2)
        inside = (positions >= self.corpus.passage_starts[passages, None]) & (
            positions < self.corpus.passage_starts[passages + 1, None]
        )
        return np.where(
            inside, self.corpus.tokens.take(positions, mode="clip"), self.edge
        ), stops - starts + 2

    def losses(self, batch: Any) -> dict[str, torch.Tensor]:
        ids, lengths = batch
        distinct, places = np.unique(ids, return_inverse=True)
        states = self.network(
            tensor(self.spelt[distinct]), tensor(places.reshape(ids.shape)), tensor(lengths)
        )
        # Each pair of neighbours is predicted once each way.
        pairs = tensor(np.arange(ids.shape[1] - 1) < lengths[:, None] - 1).bool()
        classes = tensor(self.classes[ids])
        sides = {
            "Next word": (states.forward[-1][:, :-1], classes[:, 1:]),
            "Previous word": (states.backward[-1][:, 1:], classes[:, :-1]),
        }
        hidden = torch.cat(
            [norm(state[pairs]) for norm, (state, _) in zip(self.network.norms, sides.values(), strict=True)]
        )
        if torch.is_autocast_enabled("cpu"):  # there, the softmax stays in bfloat16, and its input must match
            hidden = hidden.bfloat16()
        targets = torch.cat([targets[pairs] for _, targets in sides.values()])
        likelihoods = self.network.softmax(hidden, targets).output.float()
        return {name: -half.mean() for name, half in zip(sides, likelihoods.chunk(2), strict=True)}

    def measure(self, progress: Progress) -> dict[str, float]:
        counts = np.bincount(self.classes, [*self.corpus.counts, len(self.corpus.passage_lines)])
        surprise = -np.log(np.maximum(counts, 1) / counts.sum())
        totals = np.zeros(3)
        for (ids, lengths), _ in self.batches(np.random.default_rng(0), held_out=True):
            pairs = np.arange(ids.shape[1] - 1) < lengths[:, None] - 1
            loss = sum(each.item() for each in self.losses((ids, lengths)).values()) / 2
            by_frequency = (
                surprise[self.classes[ids[:, 1:][pairs]]] + surprise[self.classes[ids[:, :-1][pairs]]]
            ) / 2
            totals += pairs.sum(), loss * pairs.sum(), by_frequency.sum()
            progress.check()
        loss, unigram = (totals[1:] / totals[0]).tolist()
        return {"held-out loss": loss, "perplexity": math.exp(loss), "unigram perplexity": math.exp(unigram)}

    def encoder(self) -> ElmoEncoder:
        vocabulary = self.corpus.words[: self.network.shape["classes"] - FIRST_WORD_CLASS]
        return ElmoEncoder(self.network, vocabulary, self.corpus.options.spelling_only())

    def saved(self) -> Network:
        return self.encoder().saved()
