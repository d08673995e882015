"""How a data scientist would do each feature with the usual libraries."""

import re

import numpy as np


def keyed(vectors):
    from gensim.models import KeyedVectors

    result = KeyedVectors(vectors.dim)
    result.add_vectors(list(vectors.words), vectors.matrix)
    return result


def read(path):
    from gensim.models import Word2Vec
    from gensim.utils import simple_preprocess

    with path.open(encoding="utf-8") as lines:
        Word2Vec().build_vocab(map(simple_preprocess, lines))


def phrases(corpus):
    """Returns the work, so that turning our tokens into lists is not timed."""
    from gensim.models import Phrases

    passages = [
        list(each)
        for each in np.split(np.array(corpus.words, object)[corpus.tokens], corpus.passage_starts[1:-1])
    ]
    return lambda: Phrases(passages, threshold=0.5, scoring="npmi").export_phrases()


def concordance(lines, word):
    """Every use, since a concordance gives their number."""
    pattern = re.compile(rf"\b{word}\b", re.IGNORECASE)
    return [found for line in lines if word in line.lower() for found in pattern.finditer(line)]


def mean_vectors(texts, vectors):
    return np.array(
        [
            vectors.get_mean_vector(re.findall(r"\w+", text.lower()) or [""], pre_normalize=False)
            for text in texts
        ]
    )


def search(texts, vectors, query):
    import bm25s
    import Stemmer

    quiet, keywords = {"show_progress": False}, bm25s.BM25()
    asked, tokens = (
        bm25s.tokenize(each, stemmer=Stemmer.Stemmer("english"), **quiet) for each in ([query], texts)
    )
    keywords.index(tokens, **quiet)
    return keywords.retrieve(asked, **quiet), mean_vectors(texts, vectors) @ mean_vectors([query], vectors)[0]


def linear_head(inputs, labels):
    """Fitted on four fifths, at one fixed penalty. Ours also chooses the penalty."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    return held_out_score(make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)), inputs, labels)


def held_out_score(learner, inputs, labels):
    from sklearn.model_selection import train_test_split

    training, test, answers, test_answers = train_test_split(inputs, labels, test_size=0.2, random_state=0)
    return learner.fit(training, answers).score(test, test_answers)


def tag(tagged, vectors):
    words = [word.lower() for sentence in tagged.words for word in sentence]
    inputs = np.array(
        [vectors[word] if word in vectors else np.zeros(vectors.vector_size, "f4") for word in words]
    )
    return linear_head(inputs, [tag for sentence in tagged.tags for tag in sentence])


def classify(table, vectors):
    """With the same two baselines as ours."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    texts, labels = table["text"].fill_null("").to_list(), table["label"].to_list()
    bags = TfidfVectorizer(ngram_range=(1, 2)), TfidfVectorizer(binary=True, use_idf=False)
    baselines = [held_out_score(make_pipeline(each, LinearSVC()), texts, labels) for each in bags]
    return linear_head(mean_vectors(texts, vectors), labels), baselines
