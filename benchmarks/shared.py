"""What the benchmark scripts share: the public data, timing, and scoring."""

import atexit
import functools
import lzma
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import embedding_explorer as ee

HERE = Path(__file__).resolve().parent
DATA = Path(os.environ.get("EMBEDDING_EXPLORER_DATA") or HERE.parent.parent / "shared" / "data")
WIKI = DATA / "corpus" / "wiki-17m.txt.xz"
SIMPLE_WIKI = DATA / "corpus" / "simplewiki-6m.jsonl.xz"
ANALOGY_WORDS = 30_000
WORD, QUERY, RUNS = "water", "floods on the river", 4
QUESTIONS = DATA / "eval/questions-words.txt"


@functools.cache
def scratch():
    folder = Path(tempfile.mkdtemp(prefix="embedding-explorer-benchmark-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


@functools.cache
def wiki_text():
    (scratch() / "wiki.txt").write_bytes(lzma.decompress(WIKI.read_bytes()))
    return scratch() / "wiki.txt"


@functools.cache
def wiki():
    return ee.read_corpus(wiki_text())


@functools.cache
def glove_text():
    """Stanford's 400,000 × 50 vectors as plain text, from $GLOVE_VECTORS or else the app's own download."""
    source = os.environ.get("GLOVE_VECTORS") or ee.fetch(ee.DOWNLOADS["glove-wiki-gigaword-50"])
    ee.write_vectors(ee.read_vectors(source), scratch() / "glove.txt", format="glove")
    return scratch() / "glove.txt"


@functools.cache
def glove():
    return ee.read_vectors(glove_text())


def timed(work, repeats=1):
    """The median time, and the last result."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - began)
    return sorted(times)[repeats // 2], result


def versus(ours, theirs, peer, unit="s"):
    scale = 1000 if unit == "ms" else 1
    return f"{ours * scale:.2f} {unit} against {peer} {theirs * scale:.2f} {unit}: {theirs / ours:.1f}×"


def in_new_process(module, call, **environment):
    """What `module.call` prints, when nothing has been loaded or allocated before it."""
    command = [
        sys.executable,
        "-c",
        f"import {module}; print({module}.{call}, flush=True); import os; os._exit(0)",
    ]
    return subprocess.check_output(command, cwd=HERE, env=os.environ | environment, text=True).strip()


@functools.cache
def test_set(file):
    return ee.read_test_set(DATA / "eval" / file)


def analogy_half(vectors, tuning):
    """Accuracy on alternate sections of questions-words: one half for tuning, the other for reporting."""
    sections = ee.evaluate(vectors, test_set("questions-words.txt"), ANALOGY_WORDS).sections[tuning::2]
    right = sum((section.accuracy or 0) * section.scored for section in sections)
    return right / max(1, sum(section.scored for section in sections))


def quality(vectors):
    analogies = ee.evaluate(vectors, test_set("questions-words.txt"), ANALOGY_WORDS)
    pairs = [ee.evaluate(vectors, test_set(file)) for file in ("wordsim353.tsv", "simlex999.txt")]
    return ", ".join(f"{result.score or 0:.3f}" for result in (analogies, *pairs))
