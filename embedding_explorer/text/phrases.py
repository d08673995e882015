"""Finding pairs of words that behave as one, such as “new york”."""

from typing import NamedTuple

import numpy as np

from embedding_explorer.core.arrays import blocks
from embedding_explorer.core.progress import Progress
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.text.word_lists import english_stop_words


class Phrase(NamedTuple):
    words: tuple[str, ...]
    occurrences: int
    score: float  # NPMI: 0 if the words meet by chance, 1 if they never part


def find_phrases(
    corpus: Corpus, *, min_count: int | None = None, threshold: float = 0.5, progress: Progress | None = None
) -> list[Phrase]:
    """Pairs whose normalised pointwise mutual information exceeds `threshold`, commonest first.

    Pairs with a number or an English stop word are passed over. `min_count` defaults to 5, or to one in
    a million tokens if that is more.
    """
    progress = progress or Progress()
    progress.stage("Finding phrases")
    total = len(corpus.tokens)
    min_count = max(5, total // 1_000_000) if min_count is None else min_count
    size, stop_words = corpus.vocabulary_size(min_count), set(english_stop_words())
    eligible = np.zeros(len(corpus.words), bool)
    eligible[:size] = [word[0].isalpha() and word.lower() not in stop_words for word in corpus.words[:size]]

    pairs = [np.empty(0, np.int64)]
    for block in blocks(total - 1, 1 << 21):
        left, right = corpus.tokens[block], corpus.tokens[block.start + 1 : block.stop + 1]
        wanted = eligible[left] & eligible[right]
        first, after = np.searchsorted(corpus.passage_starts, [block.start + 1, block.stop + 1])
        wanted[corpus.passage_starts[first:after] - 1 - block.start] = False
        pairs.append(left[wanted].astype(np.int64) * size + right[wanted])
        progress.report(block.stop / total)
    keys, counts = np.unique(np.concatenate(pairs), return_counts=True)
    keys, counts = keys[counts >= min_count], counts[counts >= min_count]
    left, right = np.divmod(keys, max(1, size))

    together = np.log(counts / total)
    apart = np.log(corpus.counts[left] / total) + np.log(corpus.counts[right] / total)
    scores = (together - apart) / -together
    chosen = np.flatnonzero((scores > threshold) & (left != right))
    return [
        Phrase((corpus.words[left[at]], corpus.words[right[at]]), int(counts[at]), float(scores[at]))
        for at in chosen[np.argsort(-counts[chosen], kind="stable")]
    ]
