"""What word2vec works out from the words' counts before it trains."""

import numpy as np

from embedding_explorer.core.arrays import Floats, Ints, offsets
from embedding_explorer.core.jit import kernel

CERTAIN = 1 << 30  # the kernels hold probabilities as whole numbers out of this


def noise_distribution(counts: Ints) -> Floats:
    weights = counts**0.75
    return weights / weights.sum()


def alias_table(counts: Ints) -> Ints:
    """For each word: the chance of keeping it when drawn, the word to take otherwise, and itself."""
    table = np.empty((len(counts), 3), np.int32)
    table[:, 2] = np.arange(len(counts))
    _fill_aliases(noise_distribution(counts) * len(counts), table)
    return table


@kernel
def _fill_aliases(mass: Floats, table: Ints) -> None:
    """Masses fall, so the lightest word left is always last. The next donor tops it up to 1."""
    donor, light = 0, len(mass) - 1
    while donor < light:
        if mass[donor] < 1:
            taker, donor = donor, donor + 1
        else:
            taker, light = light, light - 1
        table[taker, 0], table[taker, 1] = min(1.0, mass[taker]) * CERTAIN, donor
        mass[donor] -= max(0.0, 1 - mass[taker])
    table[donor, 0], table[donor, 1] = CERTAIN, donor


def huffman_paths(counts: Ints) -> tuple[Ints, Ints]:
    """Where each word's path starts, and its steps from the root (node 0), as 2 × node + branch."""
    size = len(counts)
    weights = np.concatenate([counts, np.zeros(size - 1)]).astype(np.int64)
    steps_up, depths = np.zeros(2 * size - 1, np.int64), np.zeros(2 * size - 1, np.int64)
    _merge(weights, steps_up, depths)
    starts = offsets(depths[:size])
    steps = np.empty(starts[-1], np.int32)
    words, nodes, places = np.arange(size), np.arange(size), starts[1:] - 1
    while len(words):
        steps[places] = steps_up[nodes]
        nodes = 2 * size - 2 - steps_up[nodes] // 2
        deeper = places > starts[words]
        words, nodes, places = words[deeper], nodes[deeper], places[deeper] - 1
    return starts, steps


@kernel
def _merge(weights: Ints, steps_up: Ints, depths: Ints) -> None:
    """Join the two lightest nodes, again and again, with one queue of leaves and one of joined nodes."""
    root = len(weights) - 1
    size = root // 2 + 1
    leaf, joined = size - 1, size
    for node in range(size, root + 1):
        for branch in range(2):
            if leaf >= 0 and (joined == node or weights[leaf] < weights[joined]):
                child, leaf = leaf, leaf - 1
            else:
                child, joined = joined, joined + 1
            weights[node] += weights[child]
            steps_up[child] = 2 * (root - node) + branch
    for node in range(root - 1, -1, -1):
        depths[node] = depths[root - steps_up[node] // 2] + 1
