import csv
import gzip
import hashlib
import threading
import time

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import embedding_explorer as ee
from embedding_explorer.core import jit, limits
from embedding_explorer.core.arrays import largest, weighted_blocks
from embedding_explorer.core.downloads import Download
from embedding_explorer.core.files import atomic_write, write_table
from embedding_explorer.core.sources import Source
from embedding_explorer.core.threads import in_parallel


@given(
    st.lists(st.sampled_from([-np.inf, -1.0, 0.0, 0.5, 2.0]) | st.floats(-9, 9), max_size=300),
    st.integers(0, 40),
)
def test_largest_is_a_stable_sort_without_minus_infinity(scores, k):
    expected = [at for at in sorted(range(len(scores)), key=lambda at: -scores[at]) if scores[at] > -np.inf]
    assert largest(np.array(scores), k).tolist() == expected[:k]


@given(st.lists(st.integers(0, 50), max_size=60), st.integers(1, 80))
def test_weighted_blocks_cover_everything_once(weights, size):
    parts = weighted_blocks(np.array(weights, np.int64), size)
    assert [at for part in parts for at in range(part.start, part.stop)] == list(range(len(weights)))


def test_a_paused_job_waits_and_its_clock_stands_still():
    progress = ee.Progress()
    progress.pause()
    before, worker = progress.clock(), threading.Thread(target=progress.check)
    worker.start()
    worker.join(0.05)
    assert worker.is_alive() and progress.clock() == before
    progress.resume()
    worker.join(5)
    assert not worker.is_alive()


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    target = tmp_path / "kept.txt"
    target.write_text("old")
    with pytest.raises(RuntimeError), atomic_write(target) as stream:
        stream.write(b"new")
        raise RuntimeError
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("kept.txt", "old")]


def test_spreadsheets_get_words_as_text_and_numbers_as_numbers(tmp_path):
    write_table(tmp_path / "t.csv", ("word", "x"), [("=SUM(A1)", -1.5), ("@a", 2), ("café", 3)])
    with (tmp_path / "t.csv").open(encoding="utf-8-sig", newline="") as stream:
        assert list(csv.reader(stream))[1:] == [["'=SUM(A1)", "-1.5"], ["'@a", "2"], ["café", "3"]]


def test_a_compression_bomb_is_refused_before_it_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNPACK_RATIO_FROM_BYTES", 10**6)
    (tmp_path / "bomb.txt.gz").write_bytes(gzip.compress(b"a" * 10**8))
    unpacked = 0
    with (
        pytest.raises(ee.UserError, match="300 times"),
        Source.from_path(tmp_path / "bomb.txt.gz").open() as stream,
    ):
        while True:
            unpacked += len(stream.read(10**5))
    assert unpacked < 5 * 10**7


class TestDownloads:
    @pytest.fixture
    def download(self, server):
        data = server.files["/words.txt"] = b"some words\n" * 100_000
        return Download(
            "words",
            "corpus",
            "Words",
            len(data),
            "",
            f"{server.url}/words.txt",
            f"md5:{hashlib.md5(data).hexdigest()}",
        )

    def test_it_is_fetched_once_with_progress(self, server, download):
        progress = ee.Progress()
        assert ee.fetch(download, progress).read_bytes() == server.files["/words.txt"]
        assert progress.fraction == 1
        ee.fetch(download)
        assert server.requests == ["/words.txt"]

    def test_a_damaged_copy_in_the_cache_is_fetched_again(self, server, download):
        ee.fetch(download).write_bytes(b"damaged")
        assert ee.fetch(download).read_bytes() == server.files["/words.txt"]

    def test_a_wrong_checksum_keeps_nothing(self, server, download):
        server.files["/words.txt"] = b"tampered"
        with pytest.raises(ee.UserError, match="checksum"):
            ee.fetch(download)
        assert not list(download.path.parent.iterdir())

    def test_cancelling_keeps_nothing(self, download):
        class CancelsMidway(ee.Progress):
            def report(self, fraction):
                self.cancelled = fraction > 0.3
                super().report(fraction)

        with pytest.raises(ee.Cancelled):
            ee.fetch(download, CancelsMidway())
        assert not list(download.path.parent.iterdir())

    def test_a_missing_file_and_a_dead_server_are_explained(self, server, download):
        server.files.clear()
        with pytest.raises(ee.UserError, match="would not send"):
            ee.fetch(download)
        server.shutdown()
        server.server_close()
        with pytest.raises(ee.UserError, match="offline"):
            ee.fetch(download)


def test_kernels_that_are_declared_at_once_are_all_cached_in_our_folder(monkeypatch):
    shared, seen = numba.config.CACHE_DIR, []

    def slowly(seconds):
        time.sleep(seconds)
        seen.append(numba.config.CACHE_DIR)

    monkeypatch.setattr(numba, "njit", lambda **options: slowly)
    list(in_parallel(jit.kernel, [0.02, 0.06], 2))
    assert seen == [jit._cache_folder()] * 2 and shared == numba.config.CACHE_DIR
