"""What can be done without embeddings: bags of words for texts, and each word's usual tag."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np
import polars as pl

from embedding_explorer.core.arrays import Bools, Ints, offsets
from embedding_explorer.core.progress import Progress
from embedding_explorer.text.options import TextOptions
from embedding_explorer.text.tagged import TaggedText
from embedding_explorer.text.tokens import tokenise

TF_IDF, ONE_HOT, USUAL_TAG = "TF-IDF", "One-hot bag of words", "Each word's usual tag"
COMMONEST = "Always the commonest label"
_MOST_FEATURES = 500_000  # words, and as many pairs


def bag_predictions(
    texts: list[str], classes: Ints, training: Bools, testing: Bools, progress: Progress
) -> dict[str, Ints]:
    """The test texts' classes, by linear SVMs on TF-IDF of words and pairs, and on the words present."""
    from scipy.sparse import hstack
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.preprocessing import normalize

    from embedding_explorer.analysis.supervised import svm

    tokens = tokenise(
        pl.Series(texts, dtype=pl.String), np.arange(len(texts) + 1), TextOptions(), progress.within(0, 0.3)
    )
    owners = np.repeat(np.arange(len(texts)), np.diff(tokens.starts))
    # Numbered by spelling, since the solver's path would otherwise vary from run to run.
    ids = tokens.words.rank("ordinal").to_numpy().astype(np.int64)[tokens.ids]
    paired = owners[1:] == owners[:-1]
    words = _bags(owners, ids, training)
    pairs = _bags(owners[1:][paired], (ids[:-1] * (len(tokens.words) + 1) + ids[1:])[paired], training)
    both = hstack([words, pairs], format="csr")
    weighted = TfidfTransformer(sublinear_tf=True).fit(both[training]).transform(both)
    return {
        name: svm.predict(bags[training], classes[training], bags[testing], part)
        for name, bags, part in (
            (TF_IDF, weighted, progress.within(0.3, 0.8)),
            (ONE_HOT, normalize(words.sign()), progress.within(0.8)),
        )
    }


def _bags(owners: Ints, features: Ints, training: Bools) -> Any:
    """Counts of the commonest features of the training texts. Test texts add none."""
    from scipy.sparse import csr_array

    known, counts = np.unique(features[training[owners]], return_counts=True)
    known = (
        np.sort(known[np.argsort(-counts, kind="stable")[:_MOST_FEATURES]]) if len(known) else np.array([-1])
    )
    columns = np.minimum(np.searchsorted(known, features), len(known) - 1)
    seen = known[columns] == features
    starts = offsets(np.bincount(owners[seen], minlength=len(training))).astype(np.int32)
    bags = csr_array(
        (np.ones(starts[-1], np.float32), columns[seen].astype(np.int32), starts), (len(training), len(known))
    )
    bags.sum_duplicates()
    return bags


def usual_tags(training: TaggedText, test: TaggedText) -> list[list[str]]:
    """A word that was never seen gets the usual tag of the words that were seen once."""
    seen: dict[str, Counter[str]] = defaultdict(Counter)
    for words, tags in zip(training.words, training.tags, strict=True):
        for word, tag in zip(words, tags, strict=True):
            seen[word][tag] += 1
    usual = {word: counts.most_common(1)[0][0] for word, counts in seen.items()}
    fewest = min(counts.total() for counts in seen.values())
    otherwise = Counter(usual[word] for word, counts in seen.items() if counts.total() == fewest).most_common(
        1
    )[0][0]
    return [[usual.get(word) or usual.get(word.lower(), otherwise) for word in words] for words in test.words]
