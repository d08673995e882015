"""Reading files, answering queries and scoring, beside gensim."""

import functools

import embedding_explorer as ee

import peers
from shared import ANALOGY_WORDS, DATA, glove, glove_text, timed, versus, wiki_text


@functools.cache
def gensim_glove():
    from gensim.models import KeyedVectors

    return timed(lambda: KeyedVectors.load_word2vec_format(glove_text(), no_header=True))


def tokenising():
    ours, _ = timed(lambda: ee.read_corpus(wiki_text()), 3)
    return versus(ours, timed(lambda: peers.read(wiki_text()))[0], "gensim")


def reading_vectors():
    path = glove_text()
    return versus(timed(lambda: ee.read_vectors(path), 3)[0], gensim_glove()[0], "gensim")


def queries():
    ours, (_, theirs) = glove(), gensim_glove()
    pairs = {
        "neighbours": (lambda: ours.neighbours("tariff"), lambda: theirs.most_similar("tariff")),
        "analogy": (
            lambda: ours.analogy("man", "king", "woman"),
            lambda: theirs.most_similar(["king", "woman"], ["man"]),
        ),
    }
    return "; ".join(
        f"{name} {versus(*(timed(each, 201)[0] for each in pair), 'gensim', 'ms')}"
        for name, pair in pairs.items()
    )


def scoring():
    path, vectors, (_, reference) = DATA / "eval/questions-words.txt", glove(), gensim_glove()
    ours, score = timed(lambda: ee.evaluate(vectors, ee.read_test_set(path), ANALOGY_WORDS), 3)
    theirs, (their_score, _) = timed(
        lambda: reference.evaluate_word_analogies(path, restrict_vocab=ANALOGY_WORDS)
    )
    return f"{versus(ours, theirs, 'gensim')}; accuracy {score.score:.4f} against {their_score:.4f}"


ROWS = [tokenising, reading_vectors, queries, scoring]
