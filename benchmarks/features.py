"""Every feature through Python, the command line and the window, at the usual size and at ten times that.

Python is timed with its inputs in memory, as the peer is. A command is timed from launch to exit, so it
includes reading its inputs. The window is timed from the click until the result is on show.
"""

import json
import subprocess
import sys
from typing import NamedTuple

import numpy as np
import polars as pl

import embedding_explorer as ee

import peers
from shared import DATA, QUERY, QUESTIONS, RUNS, WORD, scratch, timed, wiki_text
from window import scenario


def write_inputs(folder, tenths):
    """Tenths of Wikipedia, whole and in halves; 10,000 labelled rows a tenth; 25,000 tagged words a tenth."""
    folder.mkdir()
    lines = wiki_text().read_text(encoding="utf-8").splitlines()
    lines = lines[: len(lines) * tenths // 10]
    for name, part in (
        ("text", lines),
        ("first", lines[: len(lines) // 2]),
        ("second", lines[len(lines) // 2 :]),
    ):
        (folder / f"{name}.txt").write_text("\n".join(part), encoding="utf-8")
    rows = [line[:200] for line in lines[::2]][: 10_000 * tenths]
    parts = [f"part {20 * at // len(rows)}" for at in range(len(rows))]
    pl.DataFrame({"text": rows, "label": parts}).write_csv(folder / "rows.csv")
    tagged = ee.read_tagged(DATA / "tasks/ud_ewt/en_ewt-ud-dev.conllu")
    sentences = (
        "".join(f"{word}\t{tag}\n" for word, tag in zip(*each, strict=True)) + f"{copy}\tNUM\n\n"
        for copy in range(tenths)
        for each in zip(tagged.words, tagged.tags, strict=True)
    )
    (folder / "tags.conll").write_text("".join(sentences), encoding="utf-8")


class Feature(NamedTuple):
    python: object
    command: list
    peer: object = None


def features(folder):
    text, rows, saved = folder / "text.txt", folder / "rows.csv", folder / "model.eex"
    corpus, table = ee.read_corpus(text).prepared(), ee.read_corpus(rows)
    halves = [folder / "first.txt", folder / "second.txt"]
    sides, tagged = list(map(ee.read_corpus, halves)), ee.read_tagged(folder / "tags.conll")
    model = ee.train(corpus, ee.Word2Vec())
    vectors, entry = model.vectors, ee.Entry("Model", model, corpus)
    ee.save_model(entry, saved)
    theirs, using, test = peers.keyed(vectors), ["--using", saved], ee.published_tests()[0]
    lines = corpus.source.lines.to_list()
    return {
        "read": Feature(lambda: ee.read_corpus(text), ["corpus", text], lambda: peers.read(text)),
        "phrases": Feature(
            lambda: ee.find_phrases(corpus), ["corpus", text, "--phrases"], peers.phrases(corpus)
        ),
        "train": Feature(lambda: ee.train(corpus, ee.Word2Vec()), ["train", text, "-o", folder / "out.eex"]),
        "map": Feature(lambda: ee.layout(vectors), ["map", saved, "-o", folder / "map.csv"]),
        "neighbours": Feature(
            lambda: vectors.neighbours(WORD), ["neighbours", saved, WORD], lambda: theirs.most_similar(WORD)
        ),
        "evaluate": Feature(
            lambda: ee.evaluate(vectors, ee.read_test_set(QUESTIONS)),
            ["evaluate", saved, QUESTIONS],
            lambda: theirs.evaluate_word_analogies(QUESTIONS),
        ),
        "export": Feature(
            lambda: ee.write_vectors(vectors, folder / "out.vec"),
            ["convert", saved, folder / "out.vec"],
            lambda: theirs.save_word2vec_format(folder / "out.vec"),
        ),
        "save": Feature(
            lambda: ee.save_model(entry, folder / "out.eex"), ["convert", saved, folder / "out.eex"]
        ),
        "concordance": Feature(
            lambda: ee.concordance(corpus, WORD).lines(0, 100),
            ["concordance", text, WORD, "-k", "100"],
            lambda: peers.concordance(lines, WORD),
        ),
        "search": Feature(
            lambda: ee.SearchIndex(corpus).using(model).search(QUERY),
            ["search", text, QUERY, *using],
            lambda: peers.search(lines, theirs, QUERY),
        ),
        "bias": Feature(lambda: ee.weat(vectors, test), ["bias", saved, "--test", "1"]),
        "debias": Feature(
            lambda: ee.audit_debiasing(vectors, ee.debias(model).vectors),
            ["bias", saved, "--test", "1", "--debias", folder / "out.eex"],
        ),
        "stability": Feature(
            lambda: ee.check_stability(corpus, model, RUNS), ["stability", saved, WORD, "--runs", str(RUNS)]
        ),
        "tag": Feature(
            lambda: ee.train_tagger(tagged, model),
            ["tag", folder / "tags.conll", *using],
            lambda: peers.tag(tagged, theirs),
        ),
        "classify": Feature(
            lambda: ee.train_classifier(table, model, "label"),
            ["classify", rows, "--label-column", "label", *using],
            lambda: peers.classify(pl.read_csv(rows), theirs),
        ),
        "compare": Feature(lambda: ee.compare(*sides), ["compare", *halves]),
    }


def run_command(arguments):
    command = [sys.executable, "-m", "embedding_explorer", *arguments, "--json"]
    subprocess.run(command, check=True, capture_output=True)


def settled_time(work):
    """Quick work is repeated, as its first run is mostly loading libraries and kernels."""
    seconds = timed(work)[0]
    return timed(work, int(np.clip(2 / seconds, 1, 101)))[0] if seconds < 6 else seconds


def at_size(tenths):
    folder = scratch() / f"tenths-{tenths}"
    write_inputs(folder, tenths)
    table = features(folder)
    scenario("sample()")  # so that the window's kernels are compiled, as they are after a first launch
    window = json.loads(scenario(f"every_feature({str(folder)!r})"))
    lines = ["seconds in Python, the peer, the command and the window; then the longest stall"]
    for name, feature in table.items():
        peer = f"{settled_time(feature.peer):.3g}" if feature.peer else "–"
        command = timed(lambda feature=feature: run_command(feature.command))[0]
        seconds, stall = window[name]
        own = settled_time(feature.python)
        lines.append(f"{name}: {own:.3g}, {peer}, {command:.3g}, {seconds:.3g}; {1000 * stall:.0f} ms")
    return "\n  ".join(lines)


def features_at_the_usual_size():
    return at_size(1)


def features_at_ten_times_the_size():
    return at_size(10)


ROWS = [features_at_the_usual_size, features_at_ten_times_the_size]
