"""Why two words are close: the contexts that they share, and those that part them."""

from typing import NamedTuple

import numpy as np

from embedding_explorer.core.arrays import Floats, Ints, largest
from embedding_explorer.core.errors import UserError
from embedding_explorer.text.concordance import Concordance, concordance, why_absent
from embedding_explorer.text.corpus import Corpus

_MOST_USES = 100_000
_LEAST_LIFT = 2.5


class Context(NamedTuple):
    word: str
    first: int  # how many uses of the first word have it nearby
    second: int


class Contexts(NamedTuple):
    shared: list[Context]
    first_only: list[Context]
    second_only: list[Context]
    uses: tuple[Concordance, Concordance]
    window: int

    def examples(self, context: str, side: int) -> Concordance:
        """The uses of the first (0) or second (1) word that have `context` nearby."""
        uses = self.uses[side]
        return uses.at(uses.positions[(_near(uses, self.window) == uses.corpus.index[context]).any(axis=1)])


def _near(uses: Concordance, window: int) -> Ints:
    return uses.around(np.append(np.arange(-window, 0), len(uses.words) + np.arange(window)))


def _counts(uses: Concordance, window: int) -> Ints:
    near = np.sort(_near(uses, window), axis=1)
    return np.bincount(near[np.diff(near, prepend=-1) != 0], minlength=len(uses.corpus.words))


def _surprise(seen: Floats | Ints, expected: Floats) -> Floats:
    """The signed root of Poisson's deviance: about how many deviations `seen` is above `expected`."""
    ratio = np.maximum(seen, 1e-9) / np.maximum(expected, 1e-9)
    return np.sign(seen - expected) * np.sqrt(np.abs(2 * (seen * np.log(ratio) - seen + expected)))


def shared_contexts(corpus: Corpus, first: str, second: str, k: int = 30, window: int = 5) -> Contexts:
    """A shared context is surprisingly common near both.

    One that parts them is so near one, and not the other.
    """
    both = []
    for word in (first, second):
        if not len(uses := concordance(corpus, word)):
            raise UserError(why_absent(corpus, word))
        both.append(uses.at(np.sort(uses.ordered("random").positions[:_MOST_USES])))
    counts = np.array([_counts(uses, window) for uses in both])
    totals = counts.sum(axis=1, keepdims=True)
    expected = totals * corpus.counts / len(corpus.tokens)
    # With enough uses even “the” is surprising, so a context must also be several times its usual share.
    unusual = _surprise(counts, expected) * (counts >= _LEAST_LIFT * expected)
    lopsided = _surprise(counts, totals * counts.sum(axis=0) / max(1, totals.sum()))
    lopsided = lopsided - lopsided[::-1]
    own = [corpus.index[word] for uses in both for word in uses.words]

    def best(scores: Floats) -> list[Context]:
        scores = np.where((scores > 2) & (counts.max(axis=0) > 1), scores, -np.inf)
        scores[own] = -np.inf
        return [Context(corpus.words[at], *counts[:, at].tolist()) for at in largest(scores, k)]

    parting = np.where(unusual[::-1] > 2, 0, np.minimum(unusual, lopsided))
    return Contexts(best(unusual.min(axis=0)), best(parting[0]), best(parting[1]), (both[0], both[1]), window)
