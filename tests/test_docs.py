"""The manual's examples run, and its links lead somewhere."""

import re
import shlex

import pytest

import embedding_explorer as ee
from embedding_explorer.cli.main import main
from tests.helpers import ROOT, run_python, topic_table, topic_tags


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, sample = tmp_path_factory.mktemp("docs"), ee.sample_corpus()
    (folder / "speeches").mkdir()
    for document in range(0, sample.document_count, 16):
        (folder / "speeches" / sample.metadata["file"][document]).write_text(
            sample.source.text(document), encoding="utf-8"
        )
    topic_table(folder / "tickets.csv", swap=True)
    topic_tags(folder / "names.conll")
    return folder


def examples(page, language):
    return re.findall(
        rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL
    )


def test_python_examples(folder):
    result = run_python(
        "\n".join(["import os, sys; os.chdir(sys.argv[1])", *examples("python.md", "python")]), folder
    )
    assert result.returncode == 0, result.stderr
    assert (folder / "map.pdf").read_bytes().startswith(b"%PDF")


def test_command_examples(folder, monkeypatch, qapp):
    monkeypatch.chdir(folder)
    for line in examples("commands.md", "sh")[0].splitlines():
        with pytest.raises(SystemExit) as stopped:
            main(shlex.split(line)[1:])
        assert not stopped.value.code, line


def test_links():
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
