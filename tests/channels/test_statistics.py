import numpy as np
import pytest
from footage import photo
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from shotseek import Library
from shotseek.channels.statistics.paper import clusters, regions
from shotseek.channels.statistics.paper.features import canberra, describe, mask_features
from shotseek.errors import NothingToMatchError
from shotseek.evaluation import evaluate, write_report

pytestmark = pytest.mark.usefixtures("shared_pool")


def grey_mask(values):
    return mask_features(np.repeat(np.reshape(values, (3, 3, 1)), 3, axis=2))[0, :, 0, 0]


def test_canberra():
    assert canberra(np.array([1.0, 2, 0]), np.array([[3.0, 2, 0], [1, 2, 0]])).tolist() == [0.5, 0]


def test_the_features_of_one_mask():
    excitation, _, *rest = grey_mask(np.arange(1, 10))
    assert [excitation, *rest] == pytest.approx([0, 0.6667, 0.5774, 0.5477, 0, 1.5733], abs=1e-4)
    excitation, orientation, *_ = grey_mask([0.55] * 4 + [0.5] + [0.55] * 4)
    assert excitation == pytest.approx(0.6747, abs=1e-4)
    assert np.isnan(orientation)
    assert grey_mask([0, 0, 0, 1, 1, 1, 2, 2, 2])[1] == pytest.approx(1.5 * np.pi)
    assert grey_mask([0.3] * 9)[[0, 2, 4, 5, 6]].tolist() == [0] * 5


@given(st.integers(0, 2**32 - 1))
def test_the_eigenvector_agrees_with_lapack(seed):
    mask = np.random.default_rng(seed).random((3, 3, 3), np.float32)
    expected = np.abs(np.linalg.eigh(np.cov(mask.reshape(9, 3).T))[1][:, -1])
    assert mask_features(mask)[:, 3, 0, 0] == pytest.approx(expected, abs=1e-3)


def test_outliers():
    assert regions.chernoff_bound(np.array([140, 120]), np.array(100)) == pytest.approx([0.0013, 0.1623], abs=1e-4)
    frame = np.full((5, 9, 3), 100 / 255, np.float32)
    frame[2, 2], frame[2, 6] = 140 / 255, 120 / 255
    assert 255 * regions.remove_outliers(frame)[2, [2, 6], 0] == pytest.approx([100, 120])


def test_the_foreground_is_a_smooth_region_with_a_dominant_colour():
    assert regions.dominant_colour(np.array([[109.0, 100, 100], [108, 100, 100], [200, 200, 0]])).tolist() == [0, -1, 0]
    frame = np.full((40, 60, 3), 0.5, np.float32)
    frame[:, :20, 0] = np.linspace(0.7, 1, 40)[:, None]
    frame[:, 40:, 2] = np.random.default_rng(0).uniform(0.7, 1, (40, 20))
    assert (regions.foreground(frame) == (np.arange(60) < 20)).all()


def test_flat_and_grey_pictures():
    assert not describe(np.full((90, 160, 3), 77, np.uint8)).any()
    vector = describe(photo("bricks"))
    assert vector[:21].all()
    assert not vector[21:].any()


def test_fuzzy_medoids():
    points = np.array([[1], [1.1], [1.2], [10], [11], [12]])
    labels = clusters.fuzzy_medoids(np.array([canberra(point, points) for point in points]), 2)
    assert len(set(labels[:3])) == len(set(labels[3:])) == 1 != len(set(labels))


@pytest.fixture(scope="module")
def built(videos, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(clusters, "LEAST_ITEMS", 10)
        library = Library(tmp_path_factory.mktemp("statistics") / "library")
        library.index(videos, channels="statistics")
    return library


def test_the_clusters_agree_with_the_exhaustive_search(built):
    assert list(built.path.glob("fits/statistics-*"))
    query = {"image": photo("rocket"), "channels": "statistics", "method": "paper"}
    assert built.search(**query) == built.search(**query, settings={"statistics.exhaustive": "true"})
    rng = np.random.default_rng(0)
    vectors = (rng.uniform(0.1, 1, (30, 42)).repeat(30, axis=0) * rng.normal(1, 0.05, (900, 42))).astype(np.float32)
    index = clusters.ClusterIndex(vectors, *clusters.fit_clusters(vectors))
    found, _ = index.search(vectors[400], 10, np.ones(900, bool), 1, 3)
    assert found.tolist() == np.argsort(canberra(vectors[400], vectors))[:10].tolist()


def test_a_jpeg_finds_its_shot_and_a_threshold_filters(built, tmp_path):
    Image.fromarray(photo("motorcycle")).save(tmp_path / "a.jpg")
    hits = built.search(image=tmp_path / "a.jpg", channels="statistics", top=50)
    assert (hits[0].path.name, hits[0].start) == ("programme.mkv", 4)
    distances = sorted(hit.details["statistics"]["distance"] for hit in hits)
    assert len(built.search(image=tmp_path / "a.jpg", threshold=distances[2] + 1e-3)) == 3
    assert built.search(image=tmp_path / "a.jpg", threshold=0) == []
    paper = built.search(image=tmp_path / "a.jpg", channels="statistics", method="paper", top=50)
    assert [-hit.score for hit in paper] == pytest.approx(distances, abs=1e-3)


def test_a_flat_query_is_told_so(built):
    with pytest.raises(NothingToMatchError, match="flat"):
        built.search(image=np.zeros((9, 9, 3), np.uint8), channels="statistics")


def test_the_report_plots_the_threshold(built, videos, tmp_path):
    rows = [f"{path},{'ab'[number % 2]}" for number, path in enumerate(sorted(built.videos()))]
    (tmp_path / "labels.csv").write_text("\n".join(["path,label", *rows]))
    write_report(evaluate(tmp_path / "labels.csv", library=built, channels="statistics"), tmp_path / "report")
    assert Image.open(tmp_path / "report" / "statistics-threshold.png").width > 500
