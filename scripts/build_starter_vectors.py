"""Rebuild resources/starter-vectors.npz from the two Wikipedia corpora. Takes about two minutes on two cores.

    python scripts/build_starter_vectors.py DATA

DATA is the public data folder that docs/development.md describes.
"""

import dataclasses
import sys
from pathlib import Path

import embedding_explorer as ee
from embedding_explorer.core.places import resource
from embedding_explorer.vectors.starter import STARTER_FILE, write_starter

# The defaults for a corpus of this size, given more time than a user would want to wait.
SETTINGS = ee.Word2Vec(dim=160, epochs=50, negative=15)


def main(data: Path) -> None:
    corpus = ee.read_corpus(data / "corpus/wiki-17m.txt.xz", data / "corpus/simplewiki-6m.jsonl.xz")
    model = ee.train(dataclasses.replace(corpus, name="English and Simple English Wikipedia"), SETTINGS)
    write_starter(model, 30_000, resource(STARTER_FILE))
    vectors = ee.starter_model().vectors
    for name in ("questions-words.txt", "wordsim353.tsv", "simlex999.txt"):
        print(name, round(ee.evaluate(vectors, ee.read_test_set(data / "eval" / name)).score, 3))
    print(vectors.analogy("man", "king", "woman", k=3))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
