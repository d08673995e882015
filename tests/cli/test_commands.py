import csv
import os
import subprocess
import sys
import zipfile

import pytest
from gensim.models import KeyedVectors

import embedding_explorer as ee
from embedding_explorer.cli.main import main
from embedding_explorer.gui import system_check
from tests.helpers import ROOT, TOPIC_OF, run_python, topic_texts

RUN_MAIN = "from embedding_explorer.cli.main import main; main()"


def test_corpus(run, tmp_path):
    result = run("corpus text.txt")
    assert (result["documents"], result["tokens"], result["types"], result["top"][0]) == (
        1,
        4800,
        41,
        ["the", 600],
    )
    assert "little text" in run.notices
    assert run("corpus text.txt --keep-case --document-per-line")["top"][0] == ["The", 600]
    (tmp_path / "rows.csv").write_text(
        "year,title,body\n1899,Old,one two three\n1950,New,the four five", encoding="utf-16"
    )
    assert run("corpus rows.csv --text-column title --where year>=1900 --encoding utf-16")["top"] == [
        ["new", 1]
    ]
    assert run("corpus rows.csv --stop-words english")["tokens"] == 5


def test_train_writes_what_gensim_reads_and_what_python_gives(run):
    result = run(
        "train text.txt -o out.bin --architecture cbow --loss hierarchical --dim 16 --epochs 7 --seed 3"
    )
    assert (result["tokens"], result["vocabulary"], len(result["loss"])) == (4800, 41, 7)
    assert result["read_seconds"] > 0 and result["train_seconds"] > 0 and "window" in run.notices
    same = ee.train(
        ee.read_corpus("text.txt"),
        ee.Word2Vec(architecture="cbow", loss="hierarchical", dim=16, epochs=7, seed=3),
    )
    assert (KeyedVectors.load_word2vec_format("out.bin", binary=True).vectors == same.vectors.matrix).all()


@pytest.mark.parametrize(
    "options",
    ["--algorithm glove --x-max 5 --dim 16", "--algorithm counts --dim 4", "--subwords --phrases --dim 16"],
)
def test_other_models_train_and_answer(run, tmp_path, options):
    (tmp_path / "text.txt").write_text("\n".join(topic_texts(strays="glove" in options)))
    run(f"train text.txt -o out.eex {options}")
    assert {TOPIC_OF[found["word"]] for found in run("neighbours out.eex Cat -k 3")} == {"animals"}


def test_train_more_needs_the_text(run):
    run("train text.txt -o a.eex --dim 16 --epochs 2")
    assert len(run("train-more a.eex -o b.eex --epochs 3")["loss"]) == 5
    run("convert b.eex c.eex --without-text")
    assert len(ee.open_workspace("c.eex").models) == 2
    with pytest.raises(ee.UserError, match="does not hold the text"):
        run("train-more c.eex -o d.eex")


def test_analogy_convert_and_evaluate(run, model, tmp_path):
    assert run("convert model.eex model.vec") == {"words": 41, "dim": 16}
    assert run("analogy model.vec -k 4", "cat - dog + bread") == [
        found._asdict() for found in model.analogy("dog", "cat", "bread", 4)
    ]
    assert "would rank" in run.notices
    (tmp_path / "pairs.txt").write_text("cat dog 9\ncat saw 1\ncat unknown 5\nrome unknown 5")
    (score,) = run("evaluate model.vec pairs.txt")
    assert (score["file"], score["score"], score["coverage"]) == ("pairs.txt", pytest.approx(1), 0.5)


def test_map_as_a_table(run, model, tmp_path):
    result = run("map model.eex -o map.csv --top 30 --method pca")
    header, *rows = csv.reader((tmp_path / "map.csv").read_text().splitlines())
    assert header == ["word", "x", "y"] and [row[0] for row in rows] == list(model.words[:30])
    assert [float(row[1]) for row in rows] == pytest.approx(ee.layout(model, "pca", 30)[:, 0].tolist())
    assert result["words"] == 30 and 0.5 < result["neighbours_kept"] <= 1


def test_map_as_a_figure_needs_no_display(model, tmp_path):
    arguments = [
        "map",
        tmp_path / "model.eex",
        "-o",
        tmp_path / "map.svg",
        "--select",
        "cat",
        "--caption",
        "--colour",
        "similarity",
    ]
    result = run_python(RUN_MAIN, *arguments, DISPLAY="", WAYLAND_DISPLAY="", QT_QPA_PLATFORM="")
    assert result.returncode == 0, result.stderr
    assert all(
        text in (tmp_path / "map.svg").read_text(encoding="utf-8")
        for text in (">cat<", "t-SNE map of 41", "Cosine with")
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("corpus absent.txt", "does not exist"),
        ("neighbours model.eex hrose", "Did you mean “horse”"),
        ("neighbours text.txt cat", "not a vector file"),
        ("analogy model.eex cat+", "ends where"),
        ("train text.txt -o out.xyz", "which format"),
        ("train text.txt -o text.txt", "also the input"),
        ("train . -o text.txt", "also the input"),
        ("train text.txt -o absent/out.vec", "does not exist"),
        ("train text.txt -o out.vec --dim 0", "from 1 to"),
        ("train text.txt -o out.vec --algorithm glove --negative 3", "does not apply"),
        ("train text.txt -o out.vec --dim 16 --learning-rate 1000", "diverged"),
        ("map model.eex -o out.jpg", "must end in .csv, .svg, .pdf or .png"),
        ("map model.eex -o out.svg --colour mood", "The choices are"),
        ("get everything", "no download"),
    ],
)
def test_mistakes_get_a_short_message_and_write_nothing(run, model, tmp_path, qapp, line, message):
    with pytest.raises(ee.UserError, match=message):
        run(line)
    assert not list(tmp_path.glob("*out*"))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack them")
def test_a_missing_qt_library_names_its_package(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.setattr(system_check, "_loads", lambda library: "cursor" not in library)
    with pytest.raises(SystemExit, match=r"sudo apt install libxcb-cursor0\n"):
        main([])


def test_heavy_libraries_wait_until_they_are_used():
    code = (
        "import sys, embedding_explorer.gui.app; print([m for m in ('numba', "
        "'scipy', 'sklearn') if m in sys.modules])"
    )
    assert run_python(code).stdout.strip() == "[]"


def test_the_wheel_finds_its_resources_outside_the_checkout(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
        capture_output=True,
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    code = (
        "import embedding_explorer as ee; print(ee.__file__, "
        "len(ee.starter_model().vectors), len(ee.english_stop_words()) > 50)"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    output = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment, text=True)
    assert output.startswith(str(tmp_path)) and output.split()[-2:] == ["30000", "True"]
