import json

import pytest

import embedding_explorer as ee
from embedding_explorer.cli.main import main
from tests.helpers import topic_texts


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a command in a folder with `text.txt`, and returns its JSON."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "text.txt").write_text("\n".join(topic_texts()).title())

    def run(line, *more):
        with pytest.raises(SystemExit) as stopped:
            main([*line.split(), *more, "--json"])
        output = capsys.readouterr()
        run.notices = output.err
        if stopped.value.code:
            assert not output.out
            raise ee.UserError(f"{stopped.value.code} {output.err}")
        return json.loads(output.out)

    return run


@pytest.fixture
def model(run, topic_model, topic_corpus):
    ee.save_model(ee.Entry("Topics", topic_model, topic_corpus), "model.eex")
    return topic_model.vectors
