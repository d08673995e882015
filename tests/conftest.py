import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

# Set before the package loads. One home for each worker lets subprocesses share compiled kernels.
HOME = Path(tempfile.mkdtemp(prefix="embedding-explorer-tests-"))
os.environ["EMBEDDING_EXPLORER_HOME"] = str(HOME)
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# PyTorch's idle threads spin by default, which starves its busy ones when test workers share the cores.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    from embedding_explorer.core.errors import UserError
    from embedding_explorer.gui.system_check import check_system

    try:
        check_system(window=False)
    except UserError as error:
        pytest.exit(str(error), 1)


def pytest_unconfigure(config):
    shutil.rmtree(HOME, ignore_errors=True)


@pytest.fixture(autouse=True)
def fresh_home():
    for name in ("preferences", "autosave", "downloads"):
        shutil.rmtree(HOME / name, ignore_errors=True)


@pytest.fixture(scope="session")
def topic_corpus():
    import embedding_explorer as ee
    from tests.helpers import topic_texts

    return ee.Corpus.from_texts([*topic_texts(), "the aardvark cat"], name="Topics")


@pytest.fixture(scope="session")
def topic_model(topic_corpus):
    import embedding_explorer as ee

    return ee.train(topic_corpus, ee.Word2Vec(dim=16, min_count=2, epochs=20))


@pytest.fixture(scope="session")
def elmo(topic_corpus):
    import embedding_explorer as ee

    return ee.train(topic_corpus, ee.Elmo(dim=32, epochs=8))


@pytest.fixture(scope="session")
def bert():
    import embedding_explorer as ee
    from tests.helpers import topic_texts

    return ee.train(ee.Corpus.from_texts(topic_texts(2000)), ee.Bert(dim=32, epochs=12))


@pytest.fixture(scope="session")
def glove():
    """Stanford's first 30,000 vectors."""
    import embedding_explorer as ee
    from tests.helpers import DATA

    if not DATA.is_dir():
        pytest.skip("the public data folder is absent")
    return ee.read_vectors(DATA / "vectors/glove.6B.50d.top100k.txt.xz", limit=30_000)


@pytest.fixture(scope="session")
def gensim_glove(glove):
    from gensim.models import KeyedVectors

    reference = KeyedVectors(glove.dim)
    reference.add_vectors(list(glove.words), glove.matrix)
    return reference


@pytest.fixture
def server():
    """A web server on this computer. Put paths and their bytes into `server.files`."""
    import http.server
    import threading

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            httpd.requests.append(self.path)
            if self.path not in httpd.files:
                self.send_error(404)
                return
            self.send_response(200)
            self.send_header("Content-Length", str(len(httpd.files[self.path])))
            self.end_headers()
            self.wfile.write(httpd.files[self.path])

        def log_message(self, *arguments):
            pass

    httpd = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    httpd.files, httpd.requests, httpd.url = {}, [], f"http://127.0.0.1:{httpd.server_port}"
    httpd.handle_error = lambda *arguments: None  # a cancelled download hangs up
    threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
    yield httpd
    httpd.shutdown()
    httpd.server_close()
