"""One run of word2vec: laying out the weights, feeding the kernels, and reading off the vectors."""

import itertools
import math
import threading
from typing import Any

import numpy as np

from embedding_explorer.core import limits
from embedding_explorer.core.arrays import Floats, Ints, blocks, cut_into_spans
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.simd import LANES, zero_rows
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.training import word2vec_batches as batches
from embedding_explorer.training import word2vec_kernels as kernels
from embedding_explorer.training import word2vec_tables as tables
from embedding_explorer.training.algorithm import vocabulary_of
from embedding_explorer.training.defaults import keep_probabilities
from embedding_explorer.training.schedule import CHUNK_SECONDS, Chunk, Learner, run_epochs
from embedding_explorer.vectors.model import Model
from embedding_explorer.vectors.subwords import Subwords, mean_with_ngrams, ngram_buckets
from embedding_explorer.vectors.word_vectors import WordVectors

LOSSES = {"negative": kernels.NEGATIVE, "hierarchical": kernels.HIERARCHICAL, "softmax": kernels.SOFTMAX}
NGRAM_LENGTHS = (3, 6)
NGRAM_BUCKETS = 2_000_000
_FINAL_RATE = 1e-4  # of the first
_LONGEST_SPAN = 1000
_BUSY_NODES = 256
_STEPS_TO_SETTLE = 5
_TOKENS_FOR_COPIES = 20_000


class Word2VecRun:
    """`settings` is a fitted `Word2Vec`."""

    def __init__(self, corpus: Corpus, settings: Any, start: Model | None) -> None:
        self.corpus, self.settings = corpus, settings
        self.size = settings.vocabulary_size(corpus)
        self.random = np.random.default_rng([settings.seed, len(start.record.loss) if start else 0])
        counts = corpus.counts[: self.size]
        chances = (keep_probabilities(counts, settings.sample) * tables.CERTAIN).astype(np.int32)
        self.keeping = batches.Keeping(chances[: 1 + np.count_nonzero(chances < tables.CERTAIN)], self.size)
        self.aliases = tables.alias_table(counts)
        self.buckets = np.empty(0, np.int32)
        self.net = self._network(start)
        # The share of steps that are about each busy row. A node's is taken to be all of them.
        self.busy_shares = (
            (counts[: self.net.busy, None] / counts.sum()).astype(np.float32)
            if settings.loss == "softmax"
            else 1
        )
        self.per_thread, self.thread_numbers = threading.local(), itertools.count()
        # Long runs measure the loss on a sample of the steps, which must not keep time with the reaches.
        every = int(np.clip(len(corpus.tokens) * min(1 / 20_000, settings.epochs / 4e5), 1, 64))
        self.measure_every = next(n for n in itertools.count(every) if math.gcd(n, settings.window) == 1)

    def _network(self, start: Model | None) -> kernels.Network:
        settings, size, dim = self.settings, self.size, self.settings.dim
        ngram_starts: Ints = np.empty(0, np.int64)
        ngram_rows: Ints = np.empty(0, np.int32)
        path_starts, path_steps = ngram_starts, ngram_rows
        if settings.subwords:
            words = [word.encode() for word in self.corpus.words[:size]]
            ngram_starts, buckets = ngram_buckets(words, *NGRAM_LENGTHS, NGRAM_BUCKETS)
            used = np.zeros(NGRAM_BUCKETS, bool)
            used[buckets] = True
            self.buckets = np.flatnonzero(used).astype(np.int32)
            ngram_rows = (size - 1 + np.cumsum(used, dtype=np.int32))[buckets]
        if settings.loss == "hierarchical":
            path_starts, path_steps = tables.huffman_paths(self.corpus.counts[:size])

        rows = size + len(self.buckets)
        way_out = "Raise the minimum count, or use fewer dimensions."
        limits.require_memory(
            4 * (dim + LANES) * (rows + size * (4 + 5 * settings.threads * (settings.loss == "softmax"))),
            "Training this model",
            way_out,
        )
        busy = {"negative": 0, "hierarchical": min(_BUSY_NODES, size // 8), "softmax": size}[settings.loss]
        # A tiny run can be over before a delayed thread hands its copies back.
        if settings.threads == 1 or len(self.corpus.tokens) < _TOKENS_FOR_COPIES:
            busy = 0
        inputs, outputs = zero_rows(rows, dim), zero_rows(size + busy * settings.threads, dim)
        if start:
            inputs.data[:size, :dim] = start.weights["input"]
            outputs.data[:size, :dim] = start.weights["output"]
            if start.vectors.subwords:
                inputs.data[size:, :dim] = start.vectors.subwords.matrix
        else:
            for block in blocks(rows, 10_000):
                noise = self.random.random((block.stop - block.start, dim), np.float32)
                inputs.data[block, :dim] = (2 * noise - 1) / dim
        negative = settings.negative if settings.loss == "negative" else 0
        return kernels.Network(
            inputs,
            outputs,
            size,
            busy,
            ngram_starts,
            ngram_rows,
            path_starts,
            path_steps,
            LOSSES[settings.loss],
            settings.architecture == "cbow",
            settings.window,
            negative,
        )

    def train(self, progress: Progress) -> Model:
        settings = self.settings
        tokens_a_second = len(self.corpus.tokens) / settings.seconds_an_epoch(self.corpus)
        chunk_size = max(1, int(CHUNK_SECONDS * tokens_a_second))
        spans = cut_into_spans(self.corpus.passage_starts, min(_LONGEST_SPAN, chunk_size))
        self.learn(Chunk(spans[:0], 0, 0, 0, 0))  # compiles the kernels, so that the time left is honest
        self.thread_numbers = itertools.count()
        untrained_loss = (
            math.log(2) * (self.net.negative + 1) if self.net.negative else math.log(2 * self.size)
        )
        matrix, record = run_epochs(
            Learner(
                self.learn,
                self.matrix,
                self.vectors,
                self.corpus.words[: self.size],
                self.corpus.options,
                4 * untrained_loss,
            ),
            spans,
            epochs=settings.epochs,
            chunk_size=chunk_size,
            threads=settings.threads,
            random=self.random,
            progress=progress,
        )
        inputs = self.net.inputs.data[:, : settings.dim]
        outputs = self.net.outputs.data[: self.size, : settings.dim]
        subwords = None
        if settings.subwords:
            centre = self.uncentred(1)[0] - matrix[0]
            subwords = Subwords(*NGRAM_LENGTHS, NGRAM_BUCKETS, self.buckets, inputs[self.size :], centre)
        weights = {"input": inputs[: self.size], "output": outputs}
        return Model(self.vectors(matrix, subwords), record, weights)

    def learn(self, chunk: Chunk) -> tuple[float, float]:
        net, corpus, spans = self.net, self.corpus, chunk.spans
        if not hasattr(self.per_thread, "scratch"):
            self.per_thread.scratch = scratch_for(net, next(self.thread_numbers))
        room = int((spans[:, 1] - spans[:, 0]).sum()) + 2 * net.window * len(spans) + 1
        # Kept between chunks, as fresh memory is slow to touch.
        if room > getattr(self.per_thread, "room", 0):
            sizes = (2 * room, 2 * room, 2 * room, 2 * (room + 3) * net.negative)
            self.per_thread.room = 2 * room
            self.per_thread.batch = batches.Batch(*(np.empty(size, np.int32) for size in sizes))
        batch = self.per_thread.batch
        count = batches.gather(
            corpus.tokens, corpus.passage_starts, spans, self.keeping, net.window, chunk.seed, batch
        )
        batches.draw_noise(
            self.aliases,
            chunk.seed ^ int(chunk.done * 2**62) + 1,
            batch.noise[: (count // _together(net) + 3) * net.negative],
        )
        rate = self.settings.learning_rate * max(_FINAL_RATE, 1 - chunk.done - chunk.share / 2)
        scratch = self.per_thread.scratch
        # Cores that all write the same rows at every step spend their time passing them about. So each trains
        # copies for the length of a chunk. Changes add up, unless the row was trained enough to have settled.
        shared, own = net.outputs.data[: net.busy], net.outputs.data[scratch.copies :][: net.busy]
        before = own[:] = shared.copy()
        result = kernels.learn(net, batch, count, scratch, float(rate), self.measure_every)
        with np.errstate(all="ignore"):
            settled = np.minimum(1, self.busy_shares * count / _STEPS_TO_SETTLE)
            shared += (own - before) / (1 + (self.settings.threads - 1) * settled)
        return result

    def uncentred(self, count: int) -> Floats:
        net, dim = self.net, self.settings.dim
        inputs = net.inputs.data[:, :dim]
        if self.settings.subwords:
            return mean_with_ngrams(inputs[:count], inputs, net.ngram_starts, net.ngram_rows)
        if self.settings.vectors == "sum":
            return inputs[:count] + net.outputs.data[:count, :dim]
        return inputs[:count].copy()

    def matrix(self, count: int) -> Floats:
        matrix = self.uncentred(count)
        if self.settings.vectors != "input":
            matrix -= matrix.mean(axis=0)
        return matrix

    def vectors(self, matrix: Floats, subwords: Subwords | None = None) -> WordVectors:
        return WordVectors(matrix=matrix, subwords=subwords, **vocabulary_of(self.corpus, self.size))


def _together(net: kernels.Network) -> int:
    """The steps in a group. More of skip-gram's would share too few negative samples to learn as well."""
    if net.loss == kernels.SOFTMAX:
        return 1
    return 4 if net.cbow else 2 if net.loss == kernels.NEGATIVE else 1


def scratch_for(net: kernels.Network, thread: int) -> kernels.Scratch:
    together, width = _together(net), net.outputs.data.shape[1]
    widest = net.size if net.loss == kernels.SOFTMAX else np.diff(net.path_starts).max(initial=1)
    outputs, ring = together * widest + net.negative, 1 << (2 * net.window + together - 1).bit_length()
    scores = together * (1 if net.cbow else 2 * net.window) * widest + ring * net.negative + 2 * LANES
    return kernels.Scratch(
        net.size + thread * net.busy,
        ring,
        zero_rows(ring * (1 + net.cbow), width),
        zero_rows(ring * (1 + net.cbow), width),
        np.zeros(net.size, np.uint8),
        np.zeros(together + 1, kernels.STEP),
        np.zeros(outputs, np.int64),
        np.zeros(outputs, np.float32),
        zero_rows(outputs, width),
        zero_rows(scores, LANES).data.ravel(),
        zero_rows(1, scores).data.ravel(),
        zero_rows(1, scores).data.ravel() + 1,
    )
