import json
from pathlib import Path

import polars as pl
import pytest

import embedding_explorer as ee
from embedding_explorer.cli.main import main
from tests.helpers import TOPIC_OF, topic_table, topic_tags


@pytest.fixture(autouse=True)
def files(run, model):
    (
        topic_table(Path("t.csv"), swap=True),
        topic_table(Path("new.csv"), 40, seed=3),
        topic_tags(Path("t.conll")),
    )
    Path("weat.json").write_text(
        json.dumps({"x": ["cat", "dog", "zzz"], "y": ["rome", "oslo"], "a": ["fox"], "b": ["lima"]})
    )


def test_search(run):
    hits = run("search t.csv milk --using model.eex -k 3 --vectors v.csv -o kept.eex")
    assert [pl.read_csv("t.csv")["text"][hit["document"]] for hit in hits] == [hit["text"] for hit in hits]
    assert len(hits) == 3 and hits[0]["score"] >= hits[2]["score"] and hits[0]["metadata"]["topic"] == "food"
    assert len(pl.read_csv("v.csv")) == 600 and ee.open_model("kept.eex").encodings[0].complete
    assert "milk" in run("search t.csv milk --mode keywords")[0]["text"]


def test_classify_and_tag(run):
    found = run(
        "classify t.csv --label-column topic --using model.eex "
        "--test new.csv --label new.csv out.csv -o kept.eex"
    )
    assert (
        found["accuracy"] == found["baseline_accuracy"] == 1
        and found["tested_on"] == len(pl.read_csv("out.csv")) == 40
    )
    assert ee.open_model("kept.eex").classifiers[0].predict(["milk"])[0].label == "food"
    tagged = run("tag t.conll --using model.eex")
    assert tagged["accuracy"] == tagged["f1"] == 1


def test_concordance_stability_compare_and_bias(run):
    line = run("concordance text.txt cat")[0]
    assert (
        line["match"] == "Cat"
        and line["left"] + "Cat" + line["right"] in Path("text.txt").read_text().splitlines()
    )
    assert run("concordance text.txt zzz") == [] and "does not occur" in run.notices
    for source in ("text.txt", "model.eex"):
        near = run(f"stability {source} cat --runs 3")[0]
        assert (
            TOPIC_OF[near["word"]] == "animals"
            and near["low"] < near["similarity"] <= near["high"]
            and near["share"] == 1
        )
    changed = run("compare t.csv t.csv --where-a year<=1899 --where-b year>=1900 -k 2")
    assert {(each["word"], each["significant"]) for each in changed} == {("cat", True), ("saw", True)}
    assert not any(each["significant"] for each in run("compare model.eex model.eex"))
    found = run("bias model.eex --test weat.json")
    assert (
        found["effect_size"] > 1.5
        and found["p_value"] == pytest.approx(1 / 6)
        and found["missing"] == ["zzz"]
    )


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("search t.csv milk --using model.eex", "Matched: “milk”"),
        ("classify t.csv --label-column topic --using model.eex", "TF-IDF"),
        ("tag t.conll --using model.eex", "Entity F1"),
        ("concordance text.txt cat -k 2", "[Cat]"),
        ("compare model.eex model.eex", "Near it"),
        ("bias model.eex --test weat.json", "Effect size"),
        ("record model.eex --python", "ee.train("),
    ],
)
def test_plain_output(capsys, line, shown):
    with pytest.raises(SystemExit) as stopped:
        main(line.split())
    assert not stopped.value.code and shown in capsys.readouterr().out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("search t.csv milk", "--using"),
        ("search t.csv zzz --using model.eex", "No word of the query"),
        ("search t.csv milk --using model.eex --vectors t.csv", "overwritten"),
        ("classify t.csv --using model.eex", "no labels"),
        ("classify t.csv --using model.eex --label-column topic -o model.eex", "overwritten"),
        ("tag text.txt --using model.eex", "empty line must end"),
        ("stability text.txt zzz", "not in the vocabulary"),
        ("compare text.txt model.eex", "one of each"),
        ("compare model.eex model.eex --where-b a=b", "--where-b is for text"),
        ("compare t.csv t.csv --where-a year<=1000", "no document"),
        ("bias model.eex --test 1", "no usable word"),
    ],
)
def test_mistakes(run, line, message):
    with pytest.raises(ee.UserError, match=message):
        run(line)
