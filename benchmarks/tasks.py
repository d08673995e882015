"""Search, classification and tagging on public tasks, for every head and kind of model."""

import functools
import re

import numpy as np
import polars as pl

import embedding_explorer as ee
from embedding_explorer.contextual.head_kinds import HEADS, TAGGING_HEADS, suits

from shared import DATA, SIMPLE_WIKI, in_new_process, scratch, timed, versus, wiki

TASKS = DATA / "tasks"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"


@functools.cache
def models():
    """Ours are trained on Simple Wikipedia, once, and kept in the app's cache for later runs."""
    from embedding_explorer.core.places import cache_folder

    found = {"GloVe 50": ee.open_model(DATA / "vectors/glove.6B.50d.top100k.txt.xz").model}
    for name, settings in (
        ("word2vec", ee.Word2Vec()),
        ("ELMo", ee.Elmo(minutes=5)),
        ("BERT", ee.Bert(minutes=10)),
    ):
        if not (path := cache_folder("benchmarks") / f"{name}.eex").exists():
            ee.save_model(ee.Entry(name, ee.train(ee.read_corpus(SIMPLE_WIKI), settings)), path)
        found[f"our {name}"] = ee.open_model(path).model
    return found | {"MiniLM": ee.open_pretrained(MINILM)}


def cranfield():
    def fields(file, tag):
        found = re.findall(rf"<{tag}>(.*?)</{tag}>", (TASKS / "cranfield" / file).read_text(), re.DOTALL)
        return [" ".join(text.split()) for text in found]

    queries, relevant = fields("cran.qry.xml", "title"), {}
    for query, _, document, grade in np.loadtxt(TASKS / "cranfield/cranqrel.trec.txt", int).tolist():
        if grade > 0:
            relevant.setdefault(query - 1, set()).add(document - 1)
    discounts = 1 / np.log2(np.arange(2, 12))

    def ndcg(index, mode):
        gains = [
            sum(
                discounts[rank]
                for rank, hit in enumerate(index.search(query, 10, mode).hits)
                if hit.document in relevant[at]
            )
            / discounts[: len(relevant[at])].sum()
            for at, query in enumerate(queries)
        ]
        return f"{mode} {np.mean(gains):.3f}"

    index = ee.SearchIndex(ee.Corpus.from_texts(fields("cran.all.1400.xml", "text")))
    lines = [f"nDCG@10: {ndcg(index, 'keywords')}"]
    for name, model in models().items():
        for weighting in ["sif"] if model.network else ["sif", "mean"]:
            encoded = index.using(model, weighting=weighting)
            lines.append(
                f"{name}{f', {weighting}' * (not model.network)}: "
                f"{ndcg(encoded, 'meaning')}, {ndcg(encoded, 'both')}"
            )
    return "\n  ".join(lines)


def search_speed():
    """Passages of 20 words, so that MiniLM encodes them in minutes. The peer indexes keywords only."""
    import bm25s
    import Stemmer

    words = np.array(wiki().words, object)[wiki().tokens[:2_000_000]]
    texts = [" ".join(row) for row in words.reshape(100_000, 20)]
    ee.SearchIndex(ee.Corpus.from_texts(texts[:10]))
    ours, index = timed(lambda: ee.SearchIndex(ee.Corpus.from_texts(texts)))
    quiet = {"show_progress": False}
    theirs, _ = timed(
        lambda: bm25s.BM25().index(
            bm25s.tokenize(texts, stemmer=Stemmer.Stemmer("english"), **quiet), **quiet
        )
    )
    lines = [f"indexing {versus(ours, theirs, 'bm25s')}"]
    queries = [" ".join(row) for row in np.array(wiki().words, object)[wiki().tokens[-400:]].reshape(50, 8)]
    for name in ("GloVe 50", "MiniLM"):
        seconds, encoded = timed(lambda name=name: index.using(models()[name]))
        times = [
            timed(lambda query=query, encoded=encoded: encoded.search(query, 20))[0] for query in queries
        ]
        lines.append(
            f"{name}: encoded in {seconds:.1f} s; a query {1000 * np.median(times):.0f} ms, "
            f"slowest {1000 * max(times):.0f}"
        )
    return "\n  ".join(lines)


def peak_for_200_000_rows():
    import resource

    table = pl.read_csv(TASKS / "banking77/train.csv")
    pl.concat([table.with_columns(pl.col("text") + f" {copy}") for copy in range(20)]).write_csv(
        scratch() / "rows.csv"
    )
    corpus, model = ee.read_corpus(scratch() / "rows.csv"), ee.open_pretrained(MINILM)
    encoding, index = timed(lambda: ee.SearchIndex(corpus).using(model))
    index.search("my card has not arrived")
    training, _ = timed(lambda: ee.train_classifier(corpus, model, "category", earlier=(index.encoding,)))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return f"{peak:.2f} GB; encoded in {encoding:.0f} s, classified in {training:.0f} s"


def search_memory():
    return in_new_process("tasks", "peak_for_200_000_rows()")


def every_head(train, test, column):
    lines = []
    for name, model in models().items():
        for head in (head for head, kind in HEADS.items() if suits(model, kind)):
            seconds, found = timed(
                lambda model=model, head=head: ee.train_classifier(train, model, column, test=test, head=head)
            )
            lines.append(f"{name}, {head}: {found.report.scores[0].accuracy:.3f} in {seconds:.0f} s")
    return "\n  ".join(
        [", ".join(f"{each.name} {each.accuracy:.3f}" for each in found.report.scores[1:]), *lines]
    )


def banking_corpora():
    return [ee.read_corpus(TASKS / f"banking77/{part}.csv") for part in ("train", "test")]


def banking77():
    return every_head(*banking_corpora(), "category")


def classifying_speed():
    """The peer is sentence-transformers and scikit-learn, for the head and the TF-IDF baseline."""
    from sentence_transformers import SentenceTransformer
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    train, test = (
        pl.read_csv(TASKS / f"banking77/{part}.csv").to_dict(as_series=False) for part in ("train", "test")
    )
    encoder, model = SentenceTransformer(MINILM, device="cpu"), ee.open_pretrained(MINILM)

    def peer():
        make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), LinearSVC()).fit(
            train["text"], train["category"]
        ).predict(test["text"])
        head = LogisticRegression(C=30, max_iter=1000).fit(encoder.encode(train["text"]), train["category"])
        return head.score(encoder.encode(test["text"]), test["category"])

    def own():
        train, test = banking_corpora()
        return ee.train_classifier(train, model, "category", test=test).report.accuracy

    (ours, accuracy), (theirs, peers) = timed(own), timed(peer)
    return f"{versus(ours, theirs, 'the peer')}; accuracy {accuracy:.3f} against {peers:.3f}"


def sst_corpus(part):
    rows = [line.split(" ", 1) for line in (TASKS / f"sst2/stsa.binary.{part}").read_text().splitlines()]
    pl.DataFrame(rows, ["label", "text"], orient="row").write_csv(scratch() / f"{part}.csv")
    return ee.read_corpus(scratch() / f"{part}.csv")


def sst2():
    return every_head(sst_corpus("train"), sst_corpus("test"), "label")


def every_tagger(train, test):
    train, test, lines = ee.read_tagged(TASKS / train), ee.read_tagged(TASKS / test), []
    for name, model in models().items():
        for head in (head for head, kind in TAGGING_HEADS.items() if suits(model, kind)):
            seconds, found = timed(
                lambda model=model, head=head: ee.train_tagger(
                    train, model, test=test, head=head, probe=head == "linear"
                )
            )
            report = found.report
            lines.append(
                f"{name}, {report.scores[0].name}: accuracy {report.accuracy:.3f}, "
                f"F1 {report.f1:.3f} in {seconds:.0f} s"
            )
            if report.probe:
                scores = (each.f1 if report.of_entities else each.accuracy for each in report.probe.layers)
                lines.append(
                    f"  layers {' '.join(f'{each.value:.3f}' for each in scores)}; "
                    f"mix {np.round(report.probe.mix, 2)}"
                )
    baseline = report.scores[1]
    return "\n  ".join(
        [f"usual tag: accuracy {baseline.accuracy.value:.3f}, F1 {baseline.f1.value:.3f}", *lines]
    )


def parts_of_speech():
    return every_tagger("ud_ewt/en_ewt-ud-dev.conllu", "ud_ewt/en_ewt-ud-test.conllu")


def named_entities():
    return every_tagger("wnut17/wnut17train.conll", "wnut17/emerging.test.annotated")


ROWS = [
    cranfield,
    search_speed,
    search_memory,
    banking77,
    classifying_speed,
    sst2,
    parts_of_speech,
    named_entities,
]
