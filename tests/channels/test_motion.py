from itertools import combinations, pairwise

import cv2
import numpy as np
import pytest
from footage import photo, run, still, write
from hypothesis import given
from hypothesis import strategies as st

from shotseek import Library
from shotseek.channels.motion.camera import MOVES
from shotseek.channels.motion.paper import bounded, signature
from shotseek.errors import LibraryError, NothingToMatchError
from shotseek.shots import zncc

pytestmark = pytest.mark.usefixtures("shared_pool")


def moving(subject, move, seconds=2):
    right, down, grow = MOVES.get(move, (0, 0, 0))
    frames = []
    for step in 0.15 * np.linspace(-1, 1, 25 * seconds):
        scale, shift = np.exp(grow * step), 280 * step * np.array([right, down])
        matrix = np.column_stack([np.eye(2) * scale, shift + np.array([160, 120]) - scale * np.array([240, 180])])
        frames.append(cv2.warpAffine(photo(subject, 480, 360), matrix, (320, 240)))
    return frames


def figure(ground, axis):
    frames = [frame.copy() for frame in still(ground, 2)]
    for number, frame in enumerate(frames):
        y, x = 90 + round(50 * np.sin(number / 3)) * np.array([axis == "jumps", axis == "sways"])
        frame[y : y + 70, x : x + 50] = photo("astronaut", 50, 70)
    return frames


def sliding(count=20):
    texture = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 255, (128, 400, 3), np.uint8), (0, 0), 1)
    return [np.ascontiguousarray(texture[:, 200 - 3 * n : 392 - 3 * n]) for n in range(count)]


def key_rows(library, path):
    return np.concatenate(library.rows(path, "motion")["key_rows"]).reshape(-1, 7)


def test_zncc():
    x = photo("cat") // 3
    assert (zncc.zncc(x, 2 * x + 7), zncc.zncc(x, 255 - x)) == pytest.approx((1, -1), abs=1e-4)
    assert (zncc.zncc(x * 0, x * 0 + 9), zncc.zncc(x * 0, x)) == (1, 0)


@given(st.lists(st.integers(0, 20), min_size=1, max_size=9))
def test_k_means_is_exact(points):
    values = np.sort(points).astype(float)
    solutions = zncc.k_means(values, 4)
    assert len(solutions) == min(4, len(set(points)))
    for k, (error, _) in enumerate(solutions, 1):
        splits = ([0, *inner, len(values)] for inner in combinations(range(1, len(values)), k - 1))
        assert error == pytest.approx(
            min(sum(values[a:b].var() * (b - a) for a, b in pairwise(s)) for s in splits), abs=1e-9
        )


def test_key_frames_are_the_first_and_those_nearest_each_centre():
    distances = [0.1, 0.11, 0.12, 0.5, 0.5, 0.9, 0.91, 0.92, 0.51]
    assert zncc.select(distances, 3) == zncc.select(distances, "elbow") == [0, 2, 4, 7]
    assert zncc.select([0.2, 0.2], 5) == zncc.select([0.2], "elbow") == [0, 1]


def test_direction_bins():
    vectors = np.array([(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1), (10, -1)], float)
    assert signature.bins(vectors).tolist() == [0, 1, 4, 7, 10, 1]
    assert signature.dominant(vectors[:3], np.array([6, 1, 1])) == (0.125, 1, 1)
    assert signature.dominant(vectors[:1], np.ones(1)) == (0, 0, 0)


def test_the_generalised_gaussian():
    rng = np.random.default_rng(0)
    assert signature.fit_ggd(rng.normal(size=100_000)) == pytest.approx((2**0.5, 2), abs=0.05)
    assert signature.fit_ggd(rng.laplace(size=100_000)) == pytest.approx((1, 1), abs=0.05)
    assert signature.residual_shape(np.zeros(9)) == (0, 2)


def test_residuals_are_every_sth_covered_pixel_in_raster_order():
    luma = np.random.default_rng(0).integers(0, 255, (400, 320), np.uint8)
    blocks = np.array([(x, y, 16, 16) for y in range(0, 400, 16) for x in range(0, 304, 16) if (x + y) % 48])
    covered = np.zeros(luma.shape, bool)
    for x, y, _, _ in blocks:
        covered[y : y + 16, x : x + 16] = True
    expected = (luma - (luma / 2 + np.roll(luma, -1, axis=1) / 2))[covered][::2]
    assert signature.residuals(luma, luma, blocks, np.tile([0.5, 0], (len(blocks), 1))) == pytest.approx(
        expected, abs=1e-3
    )


def test_the_bounded_coordinate_system():
    x, y = (bounded.coordinate_system(np.array(p, float)) for p in ([(-1, 0), (1, 0)], [(3, 3), (3, 5)]))
    assert bounded.distance(x, y) == bounded.distance(x * [[1], [-1], [1]], y) == pytest.approx(5 + 2**0.5)
    assert not bounded.coordinate_system(np.ones((1, 2)))[1:].any()


@pytest.mark.parametrize(
    ("name", "codec", "layout", "coded"),
    [
        ("a.avi", "mpeg4", "yuv420p", 1),
        ("a.mp4", "libx265", "yuv420p", 0),
        ("a.webm", "libvpx-vp9", "yuv420p", 0),
        ("m.avi", "mjpeg", "yuvj420p", 0),
    ],
)
def test_a_sliding_texture_in_any_codec(name, codec, layout, coded, library, folder):
    path = write(folder / name, sliding(), 25, codec, layout)
    library.index(path, channels="motion", method="paper")
    rows = key_rows(library, path)
    assert set(rows[:, 2]) == {1}
    assert np.median(rows[:, 3]) == pytest.approx(0.586, abs=0.02)
    assert set(rows[:, 6]) == {coded}


@pytest.mark.parametrize("estimated", [False, True])
def test_vectors_turn_with_the_picture(estimated, library, folder):
    path = write(folder / "a.mp4", sliding(), prepare=lambda _, stream: stream.set_display_rotation(90))
    library.index(path, channels="motion", method="paper", settings={"motion.estimated": estimated})
    assert {(row[2], row[6]) for row in key_rows(library, path)} == {(4, not estimated)}


def test_one_frame(library, folder):
    library.index(write(folder / "a.mp4", [photo("cat")]), channels="motion", method="paper")
    assert key_rows(library, folder / "a.mp4").tolist() == [[0, 0, 0, 0, 0, 2, 0]]


@pytest.fixture(scope="module")
def moves(tmp_path_factory):
    """A video whose shots make each move in turn, a jump and a sway."""
    folder = tmp_path_factory.mktemp("moves")
    subjects = ["cat", "motorcycle", "coffee", "astronaut", "cat", "motorcycle", "coffee"]
    write(
        folder / "moves.mp4",
        [f for name, move in zip(subjects, [*MOVES, "still"], strict=True) for f in moving(name, move)],
    )
    for axis in ("jumps", "sways"):
        write(folder / f"{axis}.mp4", figure("bricks", axis))
    library = Library(folder / ".library")
    library.index(folder, channels="motion", method="paper")
    return library


@pytest.mark.parametrize(("place", "move"), list(enumerate([*MOVES, "still"])))
def test_a_camera_move_is_found_by_name(place, move, moves):
    first, second = moves.search(camera=move, path="moves.mp4", top=2)
    assert (first.start, first.end) == pytest.approx((2 * place, 2 * place + 2), abs=0.05)
    assert (first.weak, second.weak, first.details["motion"]["camera"]) == (False, True, move)


def test_a_move_and_words_combine(moves):
    assert moves.search("a motorcycle", camera="zoom-out")[0].start == pytest.approx(10, abs=0.05)
    assert moves.search("a motorcycle", camera="pan-right")[0].start == pytest.approx(2, abs=0.05)


def test_a_clip_finds_what_moves_alike_whatever_it_shows_and_in_another_codec(moves, folder):
    zoom = write(folder / "zoom.mp4", moving("bricks", "zoom-in"), 25, "libx265")
    assert moves.search(clip=zoom, channels="motion")[0].start == pytest.approx(8, abs=0.05)
    for axis in ("jumps", "sways"):
        clip = write(folder / "query.webm", figure("rocket", axis), 25, "libvpx-vp9")
        assert moves.search(clip=clip, channels="motion")[0].path.stem == axis


def test_the_papers_score_is_minus_its_distance(moves):
    path = next(path for path in moves.videos() if path.stem == "jumps")
    hits = moves.search(clip=path, channels="motion", method="paper", per="video")
    rows = {hit.path: key_rows(moves, hit.path)[:, 1:6] for hit in hits}
    pca = bounded.fit_pca(np.concatenate(list(rows.values())))
    systems = {name: bounded.coordinate_system(bounded.project(points, pca, 2)) for name, points in rows.items()}
    assert [hit.score for hit in hits] == pytest.approx(
        [-bounded.distance(systems[path], systems[h.path]) for h in hits], abs=1e-5
    )
    assert (hits[0].path, hits[0].details) == (path, {"motion": {"vectors": "codec"}})


def test_clear_messages(moves, indexed, folder):
    clip = write(folder / "a.mp4", still("cat", 1))
    with pytest.raises(NothingToMatchError, match="nothing moves"):
        moves.search(clip=clip, channels="motion")
    assert moves.search(clip=clip)[0].channels.keys() <= {"semantic", "fingerprint"}
    with pytest.raises(LibraryError, match="--channels motion"):
        indexed.search(camera="still")


def test_shots_offers_the_papers_key_frames(folder):
    path = write(folder / "a.avi", sliding(24), 25, "mpeg4", options={"g": "12"})
    assert run("shots", path, "--key-frames", "zncc", "--k", "2").stdout.count("0:00.") == 1 + 2 * 3


def test_users_can_fix_the_weights(moves, folder):
    clip = write(folder / "a.mp4", moving("cat", "zoom-out"))
    by_looks, by_motion = (
        moves.search(clip=clip, weights={name: 0, "fingerprint": 0})[0] for name in ("motion", "semantic")
    )
    assert by_looks.weights == {"semantic": 1, "motion": 0}
    assert round(by_looks.start) in (0, 8)
    assert round(by_motion.start) == 10
