import io
import json
import os
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import embedding_explorer as ee
from embedding_explorer.workspace import autosave
from tests.helpers import passages, run_python

VERSION_1 = Path(__file__).with_name("version-1.eex")
VERSION_2 = VERSION_1.with_name("version-2.eex")
posix_only = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals and limits")


@pytest.fixture(scope="module")
def workspace(topic_corpus, topic_model):
    others = [ee.Word2Vec(subwords=True, dim=16, min_count=2), ee.GloVe(dim=16), ee.Counts(), ee.OneHot()]
    entries = [ee.Entry("First", topic_model, topic_corpus, (ee.lay_out(topic_model.vectors),))]
    entries += [ee.Entry(each.title, ee.train(topic_corpus, each), topic_corpus) for each in others]
    entries.append(
        ee.Entry("File", ee.Model(ee.WordVectors(["<b>", "a\nb"], np.eye(2), metadata={"kind": ["x", "y"]})))
    )
    return ee.Workspace(
        tuple(entries), (topic_corpus,), 1, {"pets": ("cat", "dog")}, {"mine": "cat dog 9"}, {"word": "cat"}
    )


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewrite(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)


def test_everything_comes_back(workspace, tmp_path):
    ee.save_workspace(workspace, tmp_path / "w.eex")
    copy = ee.open_workspace(tmp_path / "w.eex")
    for name in ("current_model", "word_lists", "test_sets", "view"):
        assert getattr(copy, name) == getattr(workspace, name)
    (corpus,), original = copy.corpora, workspace.corpora[0]
    assert passages(corpus) == passages(original) and corpus.source.text(5) == original.source.text(5)
    for new, old in zip(copy.models, workspace.models, strict=True):
        assert (new.name, new.model.record, new.corpus) == (
            old.name,
            old.model.record,
            corpus if old.corpus else None,
        )
        for name in ("words", "options", "rare_words", "metadata"):
            assert getattr(new.model.vectors, name) == getattr(old.model.vectors, name)
        np.testing.assert_array_equal(new.model.vectors.matrix, old.model.vectors.matrix)
    np.testing.assert_array_equal(copy.models[0].layouts[0].xy, workspace.models[0].layouts[0].xy)
    np.testing.assert_array_equal(
        copy.entry().model.vectors["hammmer"], workspace.entry().model.vectors["hammmer"]
    )
    for number in range(3):
        continued = [
            ee.train_more(each.models[number].model, corpus, 1).vectors.matrix for each in (copy, workspace)
        ]
        np.testing.assert_array_equal(*continued)


def test_a_workspace_of_format_version_1_opens_whole():
    old = ee.open_workspace(VERSION_1)
    assert [entry.name for entry in old.models] == [
        "Skip-gram",
        "Subwords",
        "GloVe",
        "Counts",
        "One-hot",
        "From a file",
    ]
    assert old.entry().model.vectors.neighbours("cat", 1)[0].word in (
        "dog",
        "horse",
        "cow",
        "sheep",
        "goat",
        "pig",
        "rabbit",
        "fox",
        "wolf",
    )
    assert old.entry("Subwords").model.vectors.is_composed("hammmer")
    assert old.corpora[0].metadata["topic"][0] == "animals" and old.corpora[0].source.text(0).startswith(
        "the "
    )
    assert (
        old.word_lists == {"pets": ("cat", "dog")}
        and old.view["word"] == "cat"
        and len(old.entry().layouts) == 1
    )
    assert ee.train_more(old.entry().model, old.corpora[0], 1).record.epochs_done == 21


def test_a_copy_without_text_has_no_trace_of_it(tmp_path):
    (tmp_path / "notes.csv").write_text(
        "author,text\n" + "Secretauthor,the patient slept well\n" * 5 + "x,Secretname and Secretrare slept"
    )
    options = ee.TextOptions(
        replacements=[("secretname", "patient")], filters=[ee.RowFilter("author", "!=", "secretfilter")]
    )
    corpus = ee.read_corpus(tmp_path / "notes.csv", options=options)
    entry = ee.Entry("Model", ee.train(corpus, ee.Counts(min_count=2)), corpus)

    def readable(workspace):
        ee.save_workspace(workspace, tmp_path / "w.eex")
        files = members(tmp_path / "w.eex")
        tables = [
            str(pl.read_parquet(data).rows()) for name, data in files.items() if name.endswith(".parquet")
        ]
        return " ".join([files["workspace.json"].decode(), *tables]).lower()

    assert "secretrare" in readable(ee.Workspace((entry,), (corpus,)))
    shared = readable(
        ee.Workspace((entry,), (corpus,), view={"senses": {"typed": "A secret."}}).without_text()
    )
    assert "patient" in shared and "secret" not in shared and tmp_path.name not in shared


SAVE_AGAIN = """
import os, resource, signal, sys
import embedding_explorer as ee
workspace = ee.open_workspace(sys.argv[1])
class Killing(ee.Progress):
    checks = 0
    def check(self):
        self.checks += 1
        if self.checks == 12:
            os.kill(os.getpid(), signal.SIGKILL)
if sys.argv[2] == "full":
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
ee.save_workspace(workspace, sys.argv[1], Killing() if sys.argv[2] == "kill" else None)
"""


@posix_only
@pytest.mark.parametrize(("accident", "code"), [("kill", -9), ("full", 1)])
def test_an_accident_during_a_save_leaves_the_earlier_file_whole(workspace, tmp_path, accident, code):
    ee.save_workspace(workspace, path := tmp_path / "w.eex")
    before = path.read_bytes()
    result = run_python(SAVE_AGAIN, path, accident)
    assert result.returncode == code and path.read_bytes() == before
    if accident == "full":
        assert "The earlier file is unchanged" in result.stderr and list(tmp_path.iterdir()) == [path]


def test_a_newer_format_is_refused_by_name(tmp_path):
    files = members(VERSION_1)
    files["workspace.json"] = json.dumps(json.loads(files["workspace.json"]) | {"version": 99})
    rewrite(tmp_path / "new.eex", files)
    with pytest.raises(ee.UserError, match=r"newer.*format 99"):
        ee.open_workspace(tmp_path / "new.eex")


@pytest.mark.parametrize(
    "change",
    [lambda ids: ids + 10**6, lambda ids: ids[:-5], lambda ids: ids * 0, lambda ids: ids.astype(object)],
)
def test_token_ids_that_would_mislead_a_kernel_are_refused(tmp_path, change):
    files, data = members(VERSION_1), io.BytesIO()
    name = json.loads(files["workspace.json"])["corpora"][0]["tokens"]
    np.save(data, change(np.load(io.BytesIO(files[name]))))
    rewrite(tmp_path / "w.eex", files | {name: data.getvalue()})
    with pytest.raises(ee.UserError, match=r"damaged|pickled"):
        ee.open_workspace(tmp_path / "w.eex")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.floats(0, 0.999), st.booleans())
def test_damage_is_refused_or_harmless(tmp_path, where, cut):
    data = bytearray(VERSION_1.read_bytes())
    at = int(where * len(data))
    data[at] ^= 0x55
    (tmp_path / "w.eex").write_bytes(data[:at] if cut else data)
    try:
        opened = ee.open_workspace(tmp_path / "w.eex")
    except ee.UserError as error:
        assert "w.eex" in str(error)
    else:
        np.testing.assert_array_equal(
            opened.entry().model.vectors.matrix, ee.open_workspace(VERSION_1).entry().model.vectors.matrix
        )


def test_only_a_dead_apps_autosaves_are_offered(workspace):
    autosave.Autosave().write(ee.Workspace(workspace.models[:1]), ee.Progress())
    assert autosave.abandoned() == []
    code = (
        "import sys, embedding_explorer as ee; from embedding_explorer.workspace import autosave as a\n"
        "part, *_ = a.parts_of(ee.open_workspace(sys.argv[1]), None, lambda model: True).values()\n"
        "a.Autosave().write(part, ee.Progress())"
    )
    run_python(code, VERSION_1)
    (left,) = autosave.abandoned()
    assert (
        ee.open_workspace(left).entry().name == "Skip-gram" and ee.open_workspace(left).entry().corpus is None
    )
    autosave.discard([left])
    assert not left.parent.exists()


def test_version_2_opens_with_every_kind_of_result(tmp_path):
    ee.save_workspace(ee.open_workspace(VERSION_2), tmp_path / "again.eex")
    for whole in map(ee.open_workspace, (VERSION_2, tmp_path / "again.eex")):
        entry = whole.entry()
        assert entry.encodings[0].fits(ee.SearchIndex(entry.corpus).excerpts, "sif")
        assert [each.predict(["bread and honey"])[0].label for each in entry.classifiers] == ["food"] * 3
        assert (
            entry.classifiers[0].report.confusion.sum() == 40
            and entry.classifiers[0].recipe.label_column == "topic"
        )
        assert entry.taggers[0].tag("rome the") == [("rome", "B-places"), ("the", "O")]
        assert len(entry.ensemble) == 2 and entry.ensemble.neighbours("rome", 1)[0].share == 1
        assert {each.word for each in whole.comparison.changes(2)} == {"cat", "saw"}
        assert whole.comparison.sides[0].corpus.document_count == 100 and whole.periods.names == (
            "1890",
            "1990",
        )
