"""Replacing runs of tokens: the user's replacements, and phrases that become one word."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from embedding_explorer.core.arrays import Ints, offsets
from embedding_explorer.core.jit import kernel
from embedding_explorer.text.tokens import Tokens

Run = tuple[str, ...]


def rewrite(tokens: Tokens, rules: Mapping[Run, Run]) -> Tokens:
    """Apply the rules from left to right, the longest match first, never across a passage's end."""
    index = {word: position for position, word in enumerate(tokens.words)}
    usable = [old for old in rules if old and all(word in index for word in old)]
    usable.sort(key=lambda old: (index[old[0]], -len(old)))
    if not usable:
        return tokens
    for old in usable:
        for word in rules[old]:
            index.setdefault(word, len(index))

    def flattened(runs: Sequence[Run]) -> tuple[Ints, Ints]:
        ids = np.array([index[word] for run in runs for word in run], np.int32)
        return ids, offsets(np.array([len(run) for run in runs]))

    first_words = np.array([index[old[0]] for old in usable])
    rules_of = np.searchsorted(first_words, np.arange(len(index) + 1))
    growth = np.array([max(0, len(rules[old]) - len(old)) for old in usable])
    ids = np.empty(len(tokens.ids) + int(tokens.counts()[first_words] @ growth), np.int32)
    starts = np.zeros(len(tokens.starts), np.int64)
    olds, news = flattened(usable), flattened([rules[old] for old in usable])
    _apply(tokens.ids, tokens.starts, rules_of, *olds, *news, ids, starts)
    return Tokens(pl.Series(list(index), dtype=pl.String), ids[: starts[-1]], starts)


@kernel
def _apply(
    ids: Ints,
    starts: Ints,
    rules_of: Ints,
    old: Ints,
    old_starts: Ints,
    new: Ints,
    new_starts: Ints,
    out: Ints,
    out_starts: Ints,
) -> None:
    filled = 0
    for passage in range(len(starts) - 1):
        position, end = starts[passage], starts[passage + 1]
        while position < end:
            word, consumed = ids[position], 0
            for rule in range(rules_of[word], rules_of[word + 1]):
                length = old_starts[rule + 1] - old_starts[rule]
                same = 1
                while (
                    same < length
                    and position + same < end
                    and ids[position + same] == old[old_starts[rule] + same]
                ):
                    same += 1
                if same == length:
                    for entry in range(new_starts[rule], new_starts[rule + 1]):
                        out[filled] = new[entry]
                        filled += 1
                    consumed = length
                    break
            if consumed == 0:
                out[filled] = word
                filled += 1
            position += max(1, consumed)
        out_starts[passage + 1] = filled
