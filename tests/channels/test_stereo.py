import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import ndimage, sparse

from shotseek.arrays import unit
from shotseek.channels.stereo import key_rows
from shotseek.channels.stereo.paper import codebook, parts, superellipsoids, texture
from shotseek.channels.stereo.paper.inverted import InvertedIndex
from shotseek.media.views import View
from shotseek.shots.tmof import tmof

GRID = np.indices((32, 32, 32))


def ball(centre, radius):
    return np.square(GRID - np.reshape(centre, (3, 1, 1, 1))).sum(axis=0) <= radius**2


def test_the_tmof_is_the_peak_and_not_the_mode():
    assert tmof(np.array([10, 11, 12, 200, 200], np.uint8)[:, None]).tolist() == [11]


@given(arrays(np.uint8, (6, 20), elements=st.integers(0, 14) | st.integers(245, 255)))
def test_the_tmof_is_that_of_the_whole_smoothed_histogram(frames):
    histograms = np.array([np.bincount(values, minlength=256) for values in frames.T], float)
    smooth = ndimage.gaussian_filter1d(histograms, 2, mode="constant")
    assert tmof(frames).tolist() == (smooth > smooth.max(axis=1, keepdims=True) - 2e-6).argmax(axis=1).tolist()


def test_a_ball_has_one_medial_voxel_and_is_fitted_by_a_sphere():
    volume = ball([16] * 3, 10)
    assert np.argwhere(parts.medial_surface(volume)[0]).tolist() == [[16, 16, 16]]
    (part,), _ = parts.parts_of(volume)
    fit, _ = superellipsoids.fit_points(part.voxels)
    assert ((fit[:3] >= 9) & (fit[:3] <= 10)).all()
    assert fit[3:5] == pytest.approx([1, 1], abs=0.15)
    values = superellipsoids.describe(part, len(part.voxels))
    assert (len(values), values[69], values[70]) == (74, 1, 0)


def test_a_box_is_fitted_with_small_exponents_and_its_own_sizes():
    volume = np.zeros((32,) * 3, bool)
    volume[4:13, 4:19, 4:29] = True
    fit, _ = superellipsoids.fit_points(parts.boundary_of(volume))
    assert fit[:3] == pytest.approx([4, 7, 12], abs=0.6)
    assert fit[3:5].max() < 0.35


def test_medial_voxels_are_classed_by_their_neighbours():
    medial = np.zeros((32,) * 3, bool)
    medial[2, 2, 2:7] = medial[10:15, 10:15, 10] = medial[20, 20, 20] = True
    medial[[19, 21, 21], [19, 21, 19], [19, 19, 21]] = True
    classes = dict(zip(map(tuple, np.argwhere(medial)), parts.classes_of(medial), strict=True))
    found = [classes[voxel] for voxel in [(2, 2, 2), (12, 12, 10), (2, 2, 4), (20, 20, 20)]]
    assert found == [parts.SIMPLE, parts.SURFACE, parts.LINE, parts.JUNCTION]


def test_parts_that_touch_are_joined_in_the_graph():
    volume = np.zeros((32,) * 3, bool)
    volume[1:10, 1:10, :20] = volume[20:23, 20:23, :20] = True
    found, front = parts.parts_of(volume)
    assert [part.degree for part in found] == [0, 0]
    assert sorted([front[5, 5], front[21, 21], front[31, 31]]) == [-1, 0, 1]
    volume[5:22, 5:7, :2] = volume[20:22, 5:22, :2] = True
    assert [part.degree for part in parts.parts_of(volume)[0]] == [1, 1]


def test_the_inside_outside_function():
    points = np.array([[0.6, 0.8, 0], [2, 0, 0]]).T
    assert superellipsoids.inside_outside(points, np.ones(11)) == pytest.approx([1, 4])


def test_haralicks_measures():
    p = np.zeros((8, 8))
    p[0, 1] = p[1, 0] = 0.5
    assert texture.haralick(p) == pytest.approx([0.5, 1, 1, -1, 0.5, 0.25])


def test_black_grey_and_pure_colours_in_hsi():
    picture = np.array([[[0, 0, 0], [128, 128, 128], [255, 0, 0], [0, 0, 255], [255, 255, 255]]], np.uint8)
    assert texture.hsi_levels(picture)[:, 0].T.tolist() == [[0, 0, 0], [0, 0, 2], [0, 3, 1], [5, 3, 1], [0, 0, 3]]


def test_co_occurrence_follows_its_offsets():
    window = np.zeros((1, 3, 32, 32), np.uint8)
    window[..., 1::2] = 1
    across, _, down, *_, through = texture.matrices(window)[0]
    assert (across[0, 1], down[0, 1], down[1, 1], through[0, 0]) == (0.5, 0, 0.5, 0.5)


@pytest.mark.parametrize("depth", [0, 700])
def test_a_tiny_frame_with_flat_or_unknown_depth_has_no_shape(depth):
    row = key_rows.row([0], [View(np.zeros((4, 40, 3), np.uint8), None, np.full((4, 40), depth, np.uint16))])
    descriptors = key_rows.descriptors(row, with_shape=True)
    assert descriptors.shape == (9, 128)
    assert not descriptors[:, :74].any()
    assert not row["shape"].any()
    assert descriptors[0, 74 + 3] == 1


def test_soft_weights():
    assert codebook.soft_weights(np.array([0, 1, 3, 7])) == pytest.approx([1, 0.25, 0.0625, 0.015625])
    words, one = np.array([[7.0], [0], [3], [1], [50]]), np.zeros((1, 1))
    assert codebook.histograms(one, [1], words)[0] == pytest.approx(unit(np.array([1 / 64, 1, 1 / 16, 1 / 4, 0])))
    assert codebook.histograms(one, [1], words[1:3])[0] == pytest.approx(unit(np.array([1, 1 / 8])))
    assert codebook.histograms(one, [1], words, soft=False)[0].tolist() == [0, 1, 0, 0, 0]


def test_the_threshold_keeps_what_one_by_one_choice_keeps():
    vectors, kept = np.random.default_rng(0).random((1300, 2)), []
    for vector in vectors:
        if all(np.sqrt(np.square(vector - other).mean()) > 0.03 for other in kept):
            kept.append(vector)
    assert np.array_equal(codebook.distinct(vectors, 0.03), kept)


def test_a_tree_finds_clusters_and_keeps_its_least_leaf():
    samples = np.repeat([[0.0, 0], [5, 0], [5, 9], [40, 40]], [20, 20, 20, 2], axis=0)
    leaves = codebook.grow(samples, 0).tolist()
    assert sorted(leaves)[:2] == [[0, 0], [5, 0]]
    assert [40, 40] not in leaves


@given(st.integers(0, 1000))
def test_the_inverted_index_gives_the_distances_of_brute_force(seed):
    rng = np.random.default_rng(seed)
    vectors = unit(rng.random((50, 30)) * (rng.random((50, 30)) < 0.2) + np.eye(50, 30, k=0)[rng.integers(0, 30, 50)])
    distances = InvertedIndex(sparse.csr_array(vectors)).distances(vectors[0])
    assert distances == pytest.approx(np.linalg.norm(vectors - vectors[0], axis=1), abs=1e-6)
