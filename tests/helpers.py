"""Data and small builders that several test modules use."""

import functools
import itertools
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import embedding_explorer as ee

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("EMBEDDING_EXPLORER_DATA") or ROOT.parent / "shared" / "data")
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the public data folder is absent")

BERT, MINILM = "google-bert/bert-base-uncased", "sentence-transformers/all-MiniLM-L6-v2"

TOPICS = {
    "animals": "cat dog horse cow sheep goat pig rabbit fox wolf",
    "food": "bread cheese apple rice soup butter honey cake beans milk",
    "tools": "hammer saw drill spade axe chisel wrench pliers rake file",
    "places": "paris london rome madrid berlin vienna cairo tokyo oslo lima",
}
TOPIC_OF = {word: topic for topic, words in TOPICS.items() for word in words.split()}


def topic_texts(count=600, seed=0, strays=False):
    """Made-up sentences that each keep to one topic.

    GloVe needs `strays`, as it learns nothing from pairs that never meet.
    """
    random = np.random.default_rng(seed)
    pools = itertools.cycle(words.split() for words in TOPICS.values())
    return [
        " ".join(["the", *random.choice(pool, 6), random.choice(list(TOPIC_OF) if strays else pool)])
        for pool in itertools.islice(pools, count)
    ]


def topic_table(path, count=600, seed=0, swap=False):
    """Columns id, year, topic and text. With `swap`, cat and saw trade places in the later half."""
    rows = ["id,year,topic,text"]
    for at, text in enumerate(topic_texts(count, seed)):
        late, words = at >= count // 2, text.split()
        spelt = [{"cat": "saw", "saw": "cat"}.get(word, word) for word in words] if swap and late else words
        rows.append(f"r{at},{1990 if late else 1890},{TOPIC_OF[words[1]]},{' '.join(spelt)}")
    path.write_text("\n".join(rows))
    return path


def topic_tags(path, count=200, seed=0):
    """CoNLL: the word, its sentence's topic, and an entity tag. Only context gives the topic of “the”."""
    lines = []
    for words in map(str.split, topic_texts(count, seed)):
        topic = TOPIC_OF[words[1]]
        lines += [
            f"{word} {topic} {'B-' + topic if word != 'the' else 'O'}" for word in (*words[1:4], "the")
        ] + [""]
    path.write_text("\n".join(lines))
    return path


def topic_purity(vectors):
    """The share of each topic word's five nearest neighbours that are of its topic."""
    return np.mean(
        [
            TOPIC_OF.get(near) == topic
            for word, topic in TOPIC_OF.items()
            for near, _ in vectors.neighbours(word, 5)
        ]
    )


def clustered_vectors(count=400, dim=24, clusters=8, seed=0):
    """Word `w17` belongs to cluster 17 % clusters."""
    random = np.random.default_rng(seed)
    matrix = random.normal(size=(clusters, dim))[np.arange(count) % clusters] + 0.4 * random.normal(
        size=(count, dim)
    )
    return ee.WordVectors([f"w{number}" for number in range(count)], matrix, np.arange(count, 0, -1) * 3)


def passages(corpus):
    return [corpus.passage_words(number) for number in range(len(corpus.passage_lines))]


def words_in(text, **options):
    corpus = ee.Corpus.from_texts([text], ee.TextOptions(**options))
    return [corpus.words[token] for token in corpus.tokens]


def check_text(corpus):
    return "\n".join(f"{each.message} {' '.join(each.details)}" for each in ee.check_corpus(corpus, 1))


def run_python(code, *arguments, **environment):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(
        command,
        cwd=ROOT,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        encoding="utf-8",
        timeout=300,
    )


def two_sense_table(folder, rows):
    """“mouse” among animals in the even rows, of 1900, and among tools in the odd rows, of 1990."""
    random, lines = np.random.default_rng(0), ["year,text"]
    for row in range(rows):
        words = random.choice(TOPICS["tools" if row % 2 else "animals"].split(), 6).tolist()
        lines.append(f"{1990 if row % 2 else 1900},the {' '.join([*words[:3], 'mouse', *words[3:]])}")
    (folder / "mouse.csv").write_text("\n".join(lines))
    return folder / "mouse.csv"


@functools.cache
def pretrained(name):
    try:
        return ee.open_pretrained(name)
    except ee.UserError as error:
        if "Hugging Face" not in str(error):
            raise
        pytest.skip(str(error))
