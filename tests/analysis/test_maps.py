import ctypes
import sys

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import embedding_explorer as ee
from embedding_explorer.analysis import layout as layouts
from embedding_explorer.analysis.nearest import nearest
from embedding_explorer.analysis.regions import find_regions
from embedding_explorer.analysis.selection import inside, passing_filter
from embedding_explorer.analysis.word_groups import Grouping, groupings, typical_groups
from embedding_explorer.core.arrays import unit_rows
from tests.helpers import clustered_vectors


def ten_nearest(points, metric):
    distances = cdist(points, points, metric)
    np.fill_diagonal(distances, np.inf)
    return np.argsort(distances, axis=1)[:, :10]


def cluster_purity(xy):
    return (ten_nearest(xy, "euclidean") % 8 == np.arange(len(xy))[:, None] % 8).mean()


def test_nearest_is_exact_across_tiles():
    units = unit_rows(np.random.default_rng(0).normal(size=(2500, 9)))
    rows, cosines = nearest(units, units, 10, lambda done: None, np.arange(2500))
    assert (rows == ten_nearest(units, "cosine")).mean() > 0.999
    np.testing.assert_allclose(cosines[:, 3], np.einsum("ij,ij->i", units, units[rows[:, 3]]), atol=1e-5)


def test_pca_matches_scikit_learn():
    from sklearn.decomposition import PCA

    vectors = clustered_vectors()
    np.testing.assert_allclose(
        np.abs(ee.layout(vectors, "pca")), np.abs(PCA(2).fit_transform(unit_rows(vectors.matrix))), atol=1e-3
    )


@pytest.mark.parametrize("method", ["tsne", "umap"])
def test_clusters_stay_together_and_a_seed_repeats(method):
    vectors = clustered_vectors()
    xy = ee.layout(vectors, method, top=300)
    assert xy.shape == (300, 2) and cluster_purity(xy) > 0.98
    np.testing.assert_array_equal(xy, ee.layout(vectors, method, top=300))
    assert not np.array_equal(xy, ee.layout(vectors, method, top=300, seed=2))


@pytest.mark.skipif(sys.platform != "linux", reason="it asks GNU's OpenMP")
def test_umap_leaves_nested_threads_off_which_would_stall_pytorch():
    ee.layout(clustered_vectors(), "umap", top=300)
    omppool = pytest.importorskip("numba.np.ufunc.omppool", exc_type=ImportError)
    assert not ctypes.CDLL(omppool.__file__).omp_get_nested()


def test_frequent_words_come_first_and_the_rest_are_placed_among_their_neighbours(monkeypatch):
    monkeypatch.setattr(layouts, "FIRST_WORDS", 200)
    monkeypatch.setattr(layouts, "REFINED_WORDS", 500)
    sizes = []

    class Watching(ee.Progress):
        def check(self):
            sizes.append(len(self.snapshot.xy) if self.snapshot else 0)

    result = ee.lay_out(clustered_vectors(2000), progress=Watching())
    assert list(dict.fromkeys(sizes)) == [0, 200, 2000]
    assert cluster_purity(result.xy) > 0.98 and len(np.unique(result.xy, axis=0)) == 2000


@pytest.mark.parametrize("method", ["pca", "tsne", "umap"])
@pytest.mark.parametrize(
    "matrix",
    [
        [[1, 2]],
        [[1, 0], [0, 1]],
        np.eye(7),
        np.arange(-10, 10.0)[:, None],
        np.ones((40, 3)),
        [[1, 0], [0, 0], [np.nan, 1], [0, 1]],
    ],
    ids=["one word", "two words", "equidistant", "one dimension", "identical", "zero and NaN"],
)
def test_degenerate_input_gets_a_finite_map(matrix, method):
    vectors = ee.WordVectors([f"w{number}" for number in range(len(matrix))], matrix)
    assert np.isfinite(ee.layout(vectors, method)).all() and ee.layout(vectors, method).shape == (
        len(matrix),
        2,
    )
    result = ee.lay_out(vectors, method).normalised()
    assert 0 <= ee.neighbours_kept(vectors, result) <= 1
    assert len(find_regions(vectors, result, 8).of_point) == len(result.rows)


def test_what_cannot_be_mapped_gets_a_message(topic_corpus):
    with pytest.raises(ee.UserError, match="One-hot vectors have no map"):
        ee.layout(ee.train(topic_corpus, ee.OneHot()).vectors)
    with pytest.raises(ee.UserError, match="nothing to map"):
        ee.layout(ee.WordVectors(["a"], [[0, 0]]))


def test_the_share_of_neighbours_kept_is_as_defined():
    vectors = clustered_vectors()
    result = ee.lay_out(vectors)
    pairs = zip(ten_nearest(vectors.matrix, "cosine"), ten_nearest(result.xy, "euclidean"), strict=True)
    assert ee.neighbours_kept(vectors, result) == pytest.approx(
        np.mean([len(set(a) & set(b)) / 10 for a, b in pairs]), abs=0.002
    )


def test_regions_follow_the_clusters_and_are_named_from_their_own_words():
    vectors = clustered_vectors(800)
    regions = find_regions(vectors, ee.lay_out(vectors), 8)
    for region, names in enumerate(regions.names):
        members = np.flatnonzero(regions.of_point == region)
        assert np.bincount(members % 8).max() > 0.9 * len(members)
        assert names and all(int(name[1:]) in members for name in names)


def test_frames_of_training_are_aligned():
    vectors, frame = clustered_vectors(), None
    for _ in range(6):
        previous, frame = frame, layouts.next_frame(vectors, frame)
    assert np.linalg.norm(frame.normalised().xy - previous.normalised().xy, axis=1).mean() < 0.1
    assert cluster_purity(frame.xy) > 0.95


def test_a_word_that_is_not_on_the_map_is_placed_in_its_cluster():
    vectors = clustered_vectors()
    partial = ee.lay_out(vectors, rows=range(200))
    assert (
        np.linalg.norm(partial.xy - layouts.place_word(vectors, partial, "w395"), axis=1).argmin() % 8
        == 395 % 8
    )


def test_a_concave_outline_selects_what_qt_says_it_contains():
    from PySide6.QtCore import QPointF, Qt
    from PySide6.QtGui import QPolygonF

    random = np.random.default_rng(0)
    xy, outline = random.random((2000, 2)), random.random((9, 2))
    polygon = QPolygonF([QPointF(*corner) for corner in outline])
    expected = [
        at for at, point in enumerate(xy) if polygon.containsPoint(QPointF(*point), Qt.FillRule.OddEvenFill)
    ]
    assert inside(xy, outline).tolist() == expected


@pytest.mark.parametrize(
    ("rule", "kept"),
    [
        ({"top": 2}, [0, 1]),
        ({"pattern": "*ing"}, [0, 2]),
        ({"pattern": "ing"}, [0, 1, 2]),
        ({"pattern": "^UN"}, [2, 3]),
        ({"words": ["Undo", "x"]}, [3]),
    ],
)
def test_filters(rule, kept):
    vectors = ee.WordVectors(["sing", "singer", "undoing", "undo"], np.eye(4))
    assert np.flatnonzero(passing_filter(vectors, **rule)).tolist() == kept


def test_words_are_assigned_to_the_group_that_overuses_them(tmp_path):
    rows = ["party,date,text"] + [
        "Whig,1801-01-01,the tariff the bank",
        "Tory,1955-01-01,the crown the bank",
    ] * 30
    (tmp_path / "a.csv").write_text("\n".join(rows))
    corpus = ee.read_corpus(tmp_path / "a.csv")
    assert groupings(corpus) == [
        Grouping("party", None),
        Grouping("date", "decade"),
        Grouping("date", "year"),
    ]
    names, numbers = typical_groups(corpus, Grouping("date", "decade"), 4)
    assert {word: names[at] for word, at in zip(corpus.words, numbers, strict=True) if at >= 0} == {
        "tariff": "1800s",
        "crown": "1950s",
    }
