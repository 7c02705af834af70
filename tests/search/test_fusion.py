import json

import numpy as np
import pytest
from footage import photo, run
from PIL import Image

from shotseek.search import fusion, paper_fusion


def test_three_tier_graphs_of_two_triples():
    points = np.array([0.0, 1, 2, 10, 11, 12])
    distances = np.abs(points[:, None] - points)
    expected = 6 * (np.kron(np.eye(2), np.ones((3, 3))) - np.eye(6))
    assert (paper_fusion.three_tier_graph(distances, 3) == expected).all()
    assert (paper_fusion.strengthen_clusters(expected, 6) == 2 * expected).all()


def test_the_ranking_grows_by_summed_ties():
    weights = np.zeros((5, 5))
    for a, b, weight in [(0, 1, 5), (0, 2, 3), (0, 3, 2), (1, 3, 4)]:
        weights[a, b] = weights[b, a] = weight
    assert paper_fusion.grow_ranking(weights, np.array([0, 4, 3, 2, 1])) == [1, 3, 2, 4]


def test_an_item_without_a_feature_is_ranked_last_there():
    points = np.array([1.0, 2, 3, 4, 5, 6])
    scores = np.where(points == 1, np.nan, -points)
    assert paper_fusion.fused_order([(scores, -np.abs(points[:, None] - points))], cluster=False)[-1] == 0


def test_a_channel_of_noise_is_weighed_down():
    rng, classes = np.random.default_rng(0), np.arange(60) // 10
    centres = rng.normal(size=(6, 40))
    features = {
        name: centres[classes] * signal + rng.normal(size=(60, 40))
        for name, signal in {"a": 1, "b": 1, "noise": 0}.items()
    }
    scores = {name: values[1:] @ values[0] for name, values in features.items()}
    likeness = {name: fusion.standard_graph(values[1:] @ values[1:].T) for name, values in features.items()}
    weights = fusion.weigh(scores, likeness, dict.fromkeys(scores, 1))
    assert 1.3 * weights["noise"] < min(weights["a"], weights["b"])


def test_missing_evidence_neither_helps_nor_harms():
    fused = fusion.combine({"a": np.array([1.0, 1, -1, -1]), "b": np.array([5, np.nan, 3, np.nan])}, {"a": 1, "b": 9})
    assert fused == pytest.approx([1, 1, -1, -1])


def test_like_and_unlike_refine_a_search(indexed, videos, tmp_path):
    def first(**feedback):
        hit = indexed.search("a photograph", path="programme.mkv", **feedback)[0]
        return hit.start

    for start in (0, 2, 4):
        assert first(like=(videos / "programme.mkv", start + 1)) == start
    assert first(unlike=(videos / "programme.mkv", first() + 1)) != first()
    Image.fromarray(photo("cat")).save(tmp_path / "cat.jpg")
    done = run(
        "search",
        "--like",
        tmp_path / "cat.jpg",
        "--unlike",
        f"{videos / 'bikes.mp4'}@0:03",
        "--library",
        indexed.path,
        "--json",
    )
    assert json.loads(done.stdout)[0]["path"].endswith("cat.mp4")
