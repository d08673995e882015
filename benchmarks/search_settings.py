"""Try settings on a corpus, scored on the tuning data only. This is how training/defaults.py was found.

    python benchmarks/search_settings.py sample word2vec '{"epochs": 10}' '{"window": [3, 10]}'

starts from the defaults plus the first JSON, changes one setting at a time as the second lists, and keeps
each change that helps. The tuning data is half of the analogy sections, MTurk-771, and agreement with the
neighbours of Stanford's GloVe vectors, which is the only steady signal on a corpus as small as a novel.
"""

import functools
import json
import sys

import numpy as np

import embedding_explorer as ee

from shared import DATA, SIMPLE_WIKI, WIKI, analogy_half, test_set

CORPORA = {
    "alice": lambda: ee.read_corpus(DATA / "corpus/novels/alice.txt"),
    "pride": lambda: ee.read_corpus(DATA / "corpus/novels/pride-and-prejudice.txt"),
    "moby": lambda: ee.read_corpus(DATA / "corpus/novels/moby-dick.txt"),
    "sample": ee.sample_corpus,
    "simple": lambda: ee.read_corpus(SIMPLE_WIKI),
    "wiki": lambda: ee.read_corpus(WIKI),
}


@functools.cache
def reference_for(corpus):
    """The corpus's commoner words that GloVe knows, and which pairs of them are near in GloVe."""
    glove = ee.read_vectors(DATA / "vectors/glove.6B.50d.top100k.txt.xz")
    words = [word for word in corpus.words[: min(5000, corpus.vocabulary_size(8))] if word in glove.index]
    cosines = cosines_among(glove, words)
    return words, cosines >= np.quantile(cosines, 0.98, axis=1, keepdims=True, method="higher")


def cosines_among(vectors, words):
    units = vectors.matrix[[vectors.index[word] for word in words]]
    units = units / np.linalg.norm(units, axis=1, keepdims=True)
    return units @ units.T - 3 * np.eye(len(words), dtype=np.float32)


def trial(corpus, algorithm, settings):
    try:
        model = ee.train(corpus, ee.ALGORITHMS[algorithm](**settings))
    except ee.Diverged:
        print("diverged", settings)
        return 0
    words, near = reference_for(corpus)
    nearest = np.argpartition(-cosines_among(model.vectors, words), 10, axis=1)[:, :10]
    agreement = np.take_along_axis(near, nearest, axis=1).mean()
    analogies = analogy_half(model.vectors, tuning=True)
    pairs = ee.evaluate(model.vectors, test_set("EN-MTurk-771.txt")).score or 0
    print(
        f"{model.record.seconds:5.1f} s  agreement {agreement:.3f} "
        f" analogies {analogies:.3f}  MTurk {pairs:.3f} ",
        settings,
        flush=True,
    )
    # Small corpora cover too little of the test sets for those to count for much.
    return agreement + (analogies + pairs) * min(1, len(corpus.tokens) / 2e6)


def main(name, algorithm, start="{}", changes="{}"):
    corpus, best = CORPORA[name](), json.loads(start)
    print(corpus)
    best_score = trial(corpus, algorithm, best)
    for setting, values in json.loads(changes).items():
        for value in values:
            if (score := trial(corpus, algorithm, best | {setting: value})) > best_score:
                best, best_score = best | {setting: value}, score
    print("best:", best)


if __name__ == "__main__":
    main(*sys.argv[1:])
