import gzip
import pickle
import struct
import tracemalloc
import zipfile

import numpy as np
import polars as pl
import pytest
from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_vectors
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import embedding_explorer as ee
from embedding_explorer.vectors.formats.reading import looks_like_vectors
from embedding_explorer.vectors.formats.writing import FORMATS
from tests.helpers import DATA, clustered_vectors, needs_data

reuses_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def read(tmp_path):
    def read(content, name="vectors", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return ee.read_vectors(tmp_path / name, **options)

    return read


def floats(*values):
    return struct.pack(f"<{len(values)}f", *values)


@needs_data
class TestPublicFiles:
    @pytest.mark.parametrize(
        ("name", "how"),
        [
            *(
                (name, {})
                for name in (
                    "crime-and-punishment.vec",
                    "high_precision.kv.txt",
                    "lee_fasttext.vec",
                    "weat_w2v.txt",
                    "word2vec_pre_kv_c",
                )
            ),
            ("euclidean_vectors.bin", {"binary": True}),
            ("high_precision.kv.bin", {"binary": True}),
            ("test_glove.txt", {"no_header": True}),
            ("glove.6B.50d.top100k.txt.xz", {"no_header": True}),
            ("pang_lee_polarity_fasttext.vec", {"unicode_errors": "replace"}),
        ],
    )
    def test_values_match_gensim(self, name, how):
        ours, theirs = (
            ee.read_vectors(DATA / "vectors" / name),
            KeyedVectors.load_word2vec_format(DATA / "vectors" / name, **how),
        )
        assert list(ours.words) == list(theirs.key_to_index)
        np.testing.assert_array_equal(ours.matrix, theirs[list(ours.words)])
        assert looks_like_vectors(DATA / "vectors" / name)

    @pytest.mark.parametrize("name", ["crime-and-punishment.bin", "lee_fasttext_new.bin"])
    def test_fasttext_models_match_gensim_on_unseen_words_too(self, name):
        ours, theirs = (
            ee.read_vectors(DATA / "vectors" / name),
            load_facebook_vectors(DATA / "vectors" / name),
        )
        words = [word for word in ours.words if word != "</s>"] + ["unseenish", "невиданный", "日本語"]
        assert list(ours.words) == theirs.index_to_key
        np.testing.assert_allclose([ours[word] for word in words], theirs[words], atol=1e-5)
        assert ours.is_composed("unseenish")

    def test_a_projector_export_finds_its_labels(self):
        vectors = ee.read_vectors(DATA / "vectors/imdb_vecs.tsv")
        assert (
            list(vectors.words)
            == (DATA / "vectors/imdb_meta.tsv").read_text(encoding="utf-8").split("\n")[: len(vectors)]
        )
        np.testing.assert_array_equal(vectors.matrix, np.loadtxt(DATA / "vectors/imdb_vecs.tsv", np.float32))

    @pytest.mark.parametrize(
        "name",
        [
            "corpus/novels/alice.txt",
            "corpus/simplewiki-6m.jsonl.xz",
            "tasks/banking77/test.csv",
            "corpus/languages/pud_zh.txt",
        ],
    )
    def test_text_is_not_taken_for_vectors(self, name):
        assert not looks_like_vectors(DATA / name)
        with pytest.raises(ee.UserError):
            ee.read_vectors(DATA / name)


class TestFaultsReportedInOtherTools:
    def test_a_word_cut_in_mid_character_is_replaced_and_reported(self, read):
        vectors = read(b"1 2\ncaf\xc3 " + floats(1, 2))
        assert vectors.words == ("caf\ufffd",) and "1 word had bytes that are not UTF-8" in vectors.notices[0]

    @pytest.mark.parametrize("ending", [b"", b"\n"])
    def test_binary_records_with_and_without_newlines(self, read, ending):
        vectors = read(b"2 2\none " + floats(1, 2) + ending + b"two " + floats(3, 4) + ending)
        assert vectors.words == ("one", "two") and vectors.matrix.tolist() == [[1, 2], [3, 4]]

    @pytest.mark.parametrize(
        "word", [".\u00a0.", "\u0085", "\u00a0", ". . .", "at name@example.org", '"', "#", "nan", "null"]
    )
    @pytest.mark.parametrize("layout", ["a 1 2\n{} 3 4", "2 2\na 1 2 \n{} 3 4 \n"])
    def test_odd_words_are_kept(self, read, word, layout):
        vectors = read(layout.format(word))
        assert vectors.words == ("a", word) and vectors.matrix.tolist() == [[1, 2], [3, 4]]

    def test_a_lone_no_break_space(self, read):
        assert read("1 2\n\u00a0 1 2 \n").words == ("\u00a0",)

    def test_fasttext_is_known_by_its_magic(self, read):
        with pytest.raises(ee.UserError, match="fastText model"):
            read(b"\xba\x16\x4f\x2f", "model.bin")

    @pytest.mark.parametrize("protocol", [0, 2, 5])
    def test_pickles_are_named_and_refused(self, read, protocol):
        with pytest.raises(ee.UserError, match=r"pickle.*save_word2vec_format"):
            read(pickle.dumps({"a": 1}, protocol), "model.bin")

    def test_a_single_column_of_labels_has_no_header(self, tmp_path):
        ee.write_vectors(ee.WordVectors(["a", "b"], np.eye(2)), tmp_path / "v.tsv")
        assert (tmp_path / "v_metadata.tsv").read_text() == "a\nb\n"


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff2 2\r\ncat 1 2\r\n\r\ndog 3 4.5\r\n",
        "cat\t1\t2\ndog\t3\t4.5",
        "cat  1 2\ndog 3   4.5e0",
        "2 2\ncat 1 2\ndog 3 4.5".encode("utf-16"),
        gzip.compress(b"cat 1 2\ndog 3 4.5"),
        "word,d1,d2\ncat,1,2\ndog,3,4.5",
        "cat,1,2\ndog,3,4.5",
        "word\t0\t1\ncat\t1\t2\ndog\t3\t4.5",
        'word,n_tokens,embedding\ncat,1,"[1.0, 2.0]"\ndog,7,"[3. 4.5]"',
        '"cat","1","2"\n"dog","3","4.5"',
        "cat 1 2\rdog 3 4.5\r",
        ",0,1\ncat,1,2\ndog,3,4.5",
        "word;count;x;y\ncat;9;1;2\ndog;7;3;4,5",
        "word\tx\ty\ncat\t1\t2\ndog\t3\t4.5",
    ],
)
def test_text_as_people_save_it(read, content):
    vectors = read(content)
    assert vectors.words == ("cat", "dog") and vectors.matrix.tolist() == [[1, 2], [3, 4.5]]


def test_archives_and_wide_parquet(tmp_path):
    np.savez(tmp_path / "a.npz", words=np.array(["cat", "dog"]), vectors=np.eye(2))
    pl.DataFrame({"x": [1.0, 0], "y": [0.0, 1], "token": ["cat", "dog"], "kind": ["a", "b"]}).write_parquet(
        tmp_path / "a.parquet"
    )
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("inside.vec", "cat 1 0\ndog 0 1")
    for name in ("a.npz", "a.zip", "a.parquet"):
        vectors = ee.read_vectors(tmp_path / name)
        assert vectors.words == ("cat", "dog") and vectors.matrix.tolist() == [[1, 0], [0, 1]]
    assert vectors.metadata == {"kind": ["a", "b"]}


def test_a_column_of_labels_is_not_a_dimension(read):
    vectors = read("word,cluster,x,y\n" + "".join(f"w{row},{row % 2 * 9},0.{row}1,0.5\n" for row in range(6)))
    assert vectors.dim == 2 and vectors.metadata["cluster"][:2] == ["0", "9"]


def test_an_unrelated_file_is_not_replaced_by_the_word_list(tmp_path):
    (tmp_path / "v_metadata.tsv").write_text("mine")
    with pytest.raises(ee.UserError, match="already there"):
        ee.write_vectors(clustered_vectors(5), tmp_path / "v.tsv")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("v_metadata.tsv", "mine")]


def test_problems_are_reported(read):
    assert "promises 5 words, but the file has 2" in read("5 2\na 1 2\nb 3 4\n").notices[0]
    assert "promises 1 words, but the file has 2" in read("1 2\na 1 2\nb 3 4\n").notices[0]
    repeated = read("a 1 2\nb 0 0\na 5 6\nc nan 1\n")
    assert repeated["a"].tolist() == [1, 2]
    assert "1 repeated word" in repeated.notices[0] and "not finite for 2 words" in repeated.notices[1]
    assert "cut short" in read("a 1 2\nb 3 4\nc 5").notices[0]
    with pytest.raises(ee.UserError, match="says 3 dimensions, but its first row has 2"):
        read("2 3\na 1.5 2.5\nb 3.5 4.5\n")
    for row in ("b 3.5", "b 3.5 4.5 5.5", "b 3.5 x"):
        with pytest.raises(ee.UserError, match="line 3"):
            read(f"a 1 2\nz 1 2\n{row}\nc 5 6\nd 7 8\n")


def test_a_word_list_of_the_wrong_length_gives_both_counts(tmp_path):
    np.save(tmp_path / "v.npy", np.eye(3))
    with pytest.raises(ee.UserError, match="no words"):
        ee.read_vectors(tmp_path / "v.npy")
    (tmp_path / "vocab.txt").write_text("a\nb\n")
    with pytest.raises(ee.UserError, match=r"3 vectors, but vocab\.txt has 2 words"):
        ee.read_vectors(tmp_path / "v.npy")


def test_numpy_objects_are_not_unpickled(tmp_path):
    np.save(tmp_path / "v.npy", np.array([{"a": 1}], object))
    with pytest.raises(ee.UserError, match="pickled"):
        ee.read_vectors(tmp_path / "v.npy")


@pytest.mark.parametrize("row", [b"1.5 2.5\n", floats(1.5, 2.5)])
def test_a_header_that_claims_a_billion_rows_allocates_nothing(read, row):
    tracemalloc.start()
    vectors = read(b"1000000000 2\na " + row)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(vectors) == 1 and "1,000,000,000" in vectors.notices[0] and peak < 100e6


@pytest.mark.parametrize("packing", ["", ".gz"])
@pytest.mark.parametrize("format", FORMATS)
def test_round_trip_whole_and_limited(tmp_path, format, packing):
    original, path = clustered_vectors(50), tmp_path / f"v{FORMATS[format][1]}{packing}"
    ee.write_vectors(original, path, format=format)
    for limit in (None, 7):
        copy = ee.read_vectors(path, limit=limit)
        assert copy.words == original.words[:limit] and not copy.notices
        np.testing.assert_array_equal(copy.matrix, original.matrix[:limit])


@pytest.mark.parametrize(
    ("name", "how"), [("v.vec", {}), ("v.bin", {"binary": True}), ("glove.txt", {"no_header": True})]
)
def test_gensim_reads_what_is_written(tmp_path, name, how):
    original = ee.WordVectors(["café", "日本", "new york"], np.random.default_rng(0).normal(size=(3, 7)))
    (notice,) = ee.write_vectors(original, tmp_path / name)
    copy = KeyedVectors.load_word2vec_format(tmp_path / name, **how)
    assert copy.index_to_key == ["café", "日本", "new_york"] and "new_york" in notice
    np.testing.assert_array_equal(copy.vectors, original.matrix)


@reuses_folder
@given(
    st.lists(
        st.text(max_size=5) | st.text(' \t\n"1,\ufeff\x85', max_size=3), min_size=1, max_size=5, unique=True
    ),
    st.sampled_from(list(FORMATS)),
)
def test_every_word_round_trips_or_is_changed_with_a_notice(tmp_path, words, format):
    original = ee.WordVectors(words, np.random.default_rng(0).normal(size=(len(words), 3)))
    notices = ee.write_vectors(original, path := tmp_path / f"v{FORMATS[format][1]}", format=format)
    copy = ee.read_vectors(path)
    np.testing.assert_array_equal(copy.matrix, original.matrix)
    assert (copy.words != original.words) == any("Changed" in notice for notice in notices)


@reuses_folder
@given(st.sampled_from(list(FORMATS)), st.integers(0, 400), st.binary(max_size=6), st.integers(0, 400))
def test_a_damaged_file_gives_vectors_or_a_message(tmp_path, format, at, junk, removed):
    ee.write_vectors(clustered_vectors(6, 3), path := tmp_path / f"v{FORMATS[format][1]}", format=format)
    data = path.read_bytes()
    at %= len(data)
    path.write_bytes(data[:at] + junk + data[at + removed :])
    try:
        vectors = ee.read_vectors(path)
    except ee.UserError as error:
        assert path.name in str(error)
    else:
        assert vectors.matrix.shape == (len(set(vectors.words)), vectors.dim)
