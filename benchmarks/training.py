"""Training beside gensim, which gets our tokens and its fastest mode, and is timed on training alone."""

import dataclasses
import functools

import numpy as np

import embedding_explorer as ee
from embedding_explorer.core.threads import cores

from shared import (
    DATA,
    SIMPLE_WIKI,
    analogy_half,
    in_new_process,
    quality,
    scratch,
    timed,
    versus,
    wiki,
    wiki_text,
)

# gensim's defaults, and as in gensim the result is the input weights.
STANDARD = {"dim": 100, "window": 5, "min_count": 5, "negative": 5, "sample": 1e-3, "epochs": 5}
STANDARD |= {"architecture": "skip-gram", "learning_rate": 0.025, "vectors": "input", "threads": cores()}


@functools.cache
def gensim_run(corpus, kind="Word2Vec", **options):
    import gensim.models

    path, words = scratch() / f"{corpus.fingerprint}.txt", np.array(corpus.words, object)
    if not path.exists():
        with path.open("w", encoding="utf-8") as stream:
            stream.writelines(
                " ".join(words[ids]) + "\n" for ids in np.split(corpus.tokens, corpus.passage_starts[1:-1])
            )
    model = getattr(gensim.models, kind)(workers=cores(), **options)
    model.build_vocab(corpus_file=str(path))
    seconds, _ = timed(
        lambda: model.train(corpus_file=str(path), total_words=model.corpus_total_words, epochs=5)
    )
    return seconds, ee.WordVectors(model.wv.index_to_key, model.wv.vectors)


def our_run(corpus, settings, repeats=3):
    """Timed whole, with set-up, but after a tiny run has compiled the kernels."""
    ee.train(
        ee.Corpus.from_texts(["a b c d e f g h"]), dataclasses.replace(settings.fitted(corpus), min_count=1)
    )
    seconds, model = timed(lambda: ee.train(corpus, settings), repeats)
    return seconds, model.vectors


def beside_gensim(corpus, settings, kind="Word2Vec", **options):
    theirs, their_vectors = gensim_run(corpus, kind, **options)
    ours, our_vectors = our_run(corpus, settings)
    return (
        f"{versus(ours, theirs, 'gensim')}; quality {quality(our_vectors)} against {quality(their_vectors)}"
    )


def skip_gram():
    return beside_gensim(wiki(), ee.Word2Vec(**STANDARD), sg=1)


def cbow():
    return beside_gensim(wiki(), ee.Word2Vec(**STANDARD | {"architecture": "cbow"}), sg=0)


def skip_gram_hierarchical():
    return beside_gensim(wiki(), ee.Word2Vec(loss="hierarchical", **STANDARD), sg=1, hs=1, negative=0)


def cbow_hierarchical():
    return beside_gensim(
        wiki(),
        ee.Word2Vec(loss="hierarchical", **STANDARD | {"architecture": "cbow"}),
        sg=0,
        hs=1,
        negative=0,
    )


def subwords():
    return beside_gensim(wiki(), ee.Word2Vec(subwords=True, **STANDARD), "FastText", sg=1)


def other_widths_and_sizes():
    novel, sample = ee.read_corpus(DATA / "corpus/novels/moby-dick.txt"), ee.sample_corpus()
    return "".join(
        f"\n  {corpus.name}, {dim} dimensions: "
        + beside_gensim(corpus, ee.Word2Vec(**STANDARD | {"dim": dim}), sg=1, vector_size=dim)
        for corpus, dim in ((novel, 100), (sample, 50), (sample, 300))
    )


def glove():
    peer, _ = gensim_run(wiki(), "Word2Vec", sg=1)
    ours, vectors = our_run(wiki(), ee.GloVe(dim=100, window=10, x_max=10, epochs=15, min_count=5))
    return f"{ours:.1f} s, {ours / peer:.2f} of gensim's skip-gram time; quality {quality(vectors)}"


def defaults():
    lines = []
    for corpus in (ee.sample_corpus(), ee.read_corpus(SIMPLE_WIKI), wiki()):
        runs = {"gensim": gensim_run(corpus, "Word2Vec", sg=0)}
        runs |= {
            each.title: our_run(corpus, each, 1)
            for each in (
                ee.Word2Vec(architecture="skip-gram"),
                ee.Word2Vec(architecture="cbow"),
                ee.GloVe(),
                ee.Counts(),
            )
        }
        for name, (seconds, vectors) in runs.items():
            held_out = analogy_half(vectors, tuning=False)
            lines.append(
                f"\n  {corpus.name}, {name}: {seconds:.1f} s; "
                f"quality {quality(vectors)}; held-out analogies {held_out:.3f}"
            )
    return "".join(lines)


def full_softmax():
    random, size, dim, pairs = np.random.default_rng(0), 2000, 100, 5000
    inputs, outputs = (random.random((2, size, dim), np.float32) - 0.5) / dim

    def numpy_loop():
        for word, context in random.integers(size, size=(pairs, 2)):
            scores = outputs @ inputs[word]
            errors = np.exp(scores - scores.max())
            errors /= errors.sum()
            errors[context] -= 1
            gradient = errors @ outputs
            outputs[:] -= np.outer(0.025 * errors, inputs[word])
            inputs[word] -= 0.025 * gradient

    # With window 5, a word of one long line has six context words on average.
    corpus = ee.Corpus.from_texts([" ".join(f"w{word}" for word in random.permutation(size * 25) % size)])
    ours, _ = our_run(corpus, ee.Word2Vec(loss="softmax", **STANDARD | {"sample": 0, "epochs": 1}))
    return "for 100,000 pairs, " + versus(
        ours * 1e5 / (6 * len(corpus.tokens)), timed(numpy_loop)[0] * 1e5 / pairs, "a NumPy loop"
    )


def measure_memory(path, algorithm):
    """Runs in a process of its own."""
    import re
    from pathlib import Path

    reading, corpus = timed(lambda: ee.read_corpus(path))
    model = ee.train(
        corpus, ee.Word2Vec(**STANDARD) if algorithm == "word2vec" else ee.GloVe(dim=100, epochs=15)
    )
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024
    return (
        f"{len(corpus.tokens) / 1e6:.0f}M tokens read in {reading:.1f} s, "
        f"trained in {model.record.seconds:.1f} s; peak {peak / 1e9:.2f} GB"
    )


def memory_and_scale():
    """Linux only."""
    tenfold = scratch() / "wiki-170m.txt"
    tenfold.write_bytes(wiki_text().read_bytes() * 10)
    runs = ((wiki_text(), "word2vec"), (wiki_text(), "glove"), (tenfold, "word2vec"))
    return "".join(
        f"\n  {name}: " + in_new_process("training", f"measure_memory({str(path)!r}, {name!r})")
        for path, name in runs
    )


ROWS = [
    skip_gram,
    cbow,
    skip_gram_hierarchical,
    cbow_hierarchical,
    subwords,
    full_softmax,
    glove,
    other_widths_and_sizes,
    defaults,
    memory_and_scale,
]
