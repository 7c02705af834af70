import json
import shutil

import av
import cv2
import numpy as np
import pytest
from footage import photo, run, still, write

from shotseek import Library
from shotseek.channels.action.paper import cuboids
from shotseek.channels.depth.paper import poses
from shotseek.errors import BadFileError, NothingToMatchError
from shotseek.evaluation import classify, evaluate, write_report
from shotseek.features import words

pytestmark = pytest.mark.usefixtures("shared_pool")

MOVES = {"jump": (0, 1, 0), "sway": (1, 0, 0), "push": (0, 0, 1), "pull": (0, 0, -1), "rest": (0, 0, 0)}


def perform(move, place=0, ground="bricks", seconds=2):
    """Colour and depth of a figure that makes a move. A push and a pull show in depth alone."""
    colours, depths = [], []
    for number in range(round(25 * seconds)):
        x, y = (np.array([50 + place, 35]) + np.multiply(MOVES[move][:2], 22 * np.sin(number * np.pi / 12.5))).astype(
            int
        )
        colours.append(photo(ground, 160, 120).copy())
        colours[-1][y : y + 50, x : x + 36] = photo("astronaut", 36, 50)
        depths.append(np.full((120, 160), 3000, np.uint16))
        depths[-1][:, :6] = 0
        depths[-1][y : y + 50, x : x + 36] = 2000
        if MOVES[move][2]:
            depths[-1][y + 10 : y + 30, x + 8 : x + 28] = 2000 - 70 * (MOVES[move][2] * number % 10)
    return colours, depths


def write_depth(path, depths):
    if path.suffix == ".depth":
        path.mkdir()
        return [cv2.imwrite(str(path / f"{number}.png"), values) for number, values in enumerate(depths)]
    return write(path, [av.VideoFrame.from_ndarray(values, "gray16le") for values in depths], 25, "ffv1", "gray16le")


def record(path, move, depth=".depth.mkv", **options):
    colours, depths = perform(move, **options)
    write(path, colours)
    if depth:
        write_depth(path.with_suffix(depth), depths)
    return path


def test_a_still_video_has_no_interest_points():
    strength = cuboids.response(cuboids.smooth(np.repeat(photo("cat")[None, ..., 0] / np.float32(255), 20, axis=0)))
    assert strength.max() < 1e-12
    assert not len(cuboids.interest_points(strength))


def test_a_square_shown_for_one_frame_is_a_peak():
    clip = np.zeros((21, 41, 41), np.float32)
    clip[10, 18:23, 18:23] = 1
    smoothed = cuboids.smooth(clip)
    t, y, x = cuboids.interest_points(strength := cuboids.response(smoothed))[0]
    assert (abs(t - 10) <= 1, y, x, strength.max()) == (True, 20, 20, pytest.approx(0.031, abs=0.001))
    assert np.linalg.norm(cuboids.sift(smoothed, np.array([[t, y, x], [0, 15, 15]]))[0]) == pytest.approx(1)


def test_the_32_directions_are_evenly_spread():
    nearest = np.sort(cuboids.DIRECTIONS @ cuboids.DIRECTIONS.T, axis=1)[:, -2]
    assert np.degrees(np.arccos(nearest)) == pytest.approx([37.4] * 32, abs=0.05)


def test_hog_of_a_ramp_and_unknown_depths():
    histogram = poses.hog(np.tile(np.linspace(0, 1, 64), (64, 1))).reshape(16, 9)
    assert histogram[:, 0].all()
    assert not histogram[:, 1:].any()
    assert poses.filled(np.array([[1, np.nan, np.nan, 4]], np.float32)).tolist() == [[1, 1, 4, 4]]


def test_k_means_and_too_few_samples():
    samples = np.float32([[0], [1], [10], [11], [11]])
    assert sorted(words.k_means(samples, 2).ravel()) == pytest.approx([0.5, 32 / 3])
    assert sorted(words.k_means(samples, 64).ravel()) == [0, 1, 10, 11]


@pytest.fixture(scope="module")
def practice(tmp_path_factory):
    folder = tmp_path_factory.mktemp("practice")
    for move in ("jump", "sway", "push", "pull"):
        for take, (ground, depth) in enumerate(
            [("bricks", ".depth.mkv"), ("coffee", ".depth"), ("rocket", ".depth.mkv")]
        ):
            record(folder / move / f"{take}.mp4", move, depth, place=15 * take, ground=ground)
    library = Library(folder / ".library")
    report = library.index(folder, channels="all")
    assert (report.indexed, report.warnings) == (12, [])
    return library


@pytest.fixture(scope="module")
def depth_only(tmp_path_factory):
    folder = tmp_path_factory.mktemp("depth")
    for number, (move, depth) in enumerate(
        [("push", ".depth.mkv"), ("pull", ".depth"), ("jump", ".depth"), ("sway", None)]
    ):
        record(folder / f"{move}.mp4", move, depth, place=number)
    library = Library(folder / ".library")
    library.index(folder, channels="action,depth", method="paper")
    return library


@pytest.mark.parametrize("method", ["best", "paper"])
def test_a_move_is_found_by_colour(method, practice, folder):
    query = record(folder / "query.mp4", "sway", None, place=8, ground="cat")
    for channels in ("action", "action,motion"):
        assert practice.search(clip=query, channels=channels, method=method)[0].path.parent.name == "sway"


@pytest.mark.parametrize("move", ["push", "pull"])
def test_depth_tells_apart_what_colour_cannot(move, depth_only, folder):
    query = record(folder / "query.mp4", move, place=20, ground="cat")
    write_depth(folder / "apart.depth", perform(move, place=20)[1])
    for parts in ({"clip": query}, {"clip": query, "depth": folder / "apart.depth"}, {"depth": folder / "apart.depth"}):
        hits = depth_only.search(**parts, channels="depth")
        assert (hits[0].path.stem, hits[0].details) == (move, {"depth": {"from": "depth"}})


def test_the_same_colour_with_other_depth_is_another_video(practice, folder):
    for move in ("push", "pull"):
        hit = practice.search(clip=record(folder / f"{move}.mp4", move, place=8, ground="cat"), channels="depth")[0]
        assert (hit.path.parent.name, hit.duplicates) == (move, [])


def test_a_video_without_depth_is_not_held_back_nor_compared_with_depth(depth_only, folder):
    first = depth_only.search(clip=record(folder / "query.mp4", "sway", place=20, ground="cat"))[0]
    assert first.path.stem == "sway"
    assert "depth" not in first.channels


def test_depth_that_is_bad_is_reported_and_then_mended(library, folder):
    path = record(folder / "a.mp4", "jump", None)
    (folder / "a.depth.mkv").write_text("not depth")
    for change, cause in [
        (lambda: None, "not a video"),
        (lambda: write_depth(folder / "a.depth.mkv", perform("jump", seconds=1)[1]), "does not fit"),
    ]:
        change()
        report = library.index(folder, channels="depth")
        assert report.failed == []
        assert cause in report.warnings[0].reason == library.status().warnings[0].reason
        assert set(library.rows(path, "depth")["kind"]) == {0}
    with pytest.raises(BadFileError, match="does not fit"):
        library.search(clip=path, depth=folder / "a.depth.mkv")
    write_depth(folder / "a.depth.mkv", perform("jump")[1])
    assert library.index(folder).indexed == 1
    assert (library.rows(path, "depth")["kind"].tolist(), library.status().warnings, library.status().videos) == (
        [1],
        [],
        1,
    )
    assert library.index(folder).unchanged == 1


def test_a_short_query_finds_each_time_in_a_long_recording(library, folder, tmp_path):
    script = ["rest", "sway", "rest", "jump", "rest", "sway", "sway", "rest", "rest", "jump", "rest", "sway"]
    write(folder / "long.mp4", [frame for move in script for frame in perform(move)[0]])
    library.index(folder, channels="action")
    hits = library.search(clip=record(tmp_path / "query.mp4", "jump", None, place=20), top=2)
    assert sorted((hit.start, hit.end) for hit in hits) == [
        pytest.approx(times, abs=0.5) for times in ((6, 8), (18, 20))
    ]


def test_a_still_query_says_that_no_motion_was_found(practice, folder):
    for method in ("best", "paper"):
        with pytest.raises(NothingToMatchError, match="no motion"):
            practice.search(clip=write(folder / "a.mp4", still("cat", 1)), channels="action", method=method)


def test_another_dictionary_needs_no_decoding(depth_only, tmp_path):
    library = Library(shutil.copytree(depth_only.path, tmp_path / "copy"))
    assert library.index(depth_only.path.parent, settings={"action.words": 64}).indexed == 0
    with np.load(next(library.path.glob("fits/action-*"))) as fit:
        assert fit["words0"].shape == (64, 256)


def test_classify_and_the_confusion_matrix(practice, folder, tmp_path):
    query, labels = record(folder / "query.mp4", "jump", place=8, ground="cat"), practice.path.parent
    result = json.loads(run("classify", query, "--labels", labels, "--library", practice.path, "--json").stdout)
    assert (result["label"], result["share"], len(result["votes"])) == ("jump", 0.6, 5)
    own = labels / "sway" / "0.mp4"
    assert own not in [vote.path for vote in classify(own, labels, library=practice).votes]
    write_report(evaluate(labels, library=practice, channels="action"), tmp_path / "report")
    assert "jump,3,0,0,0" in (tmp_path / "report" / "confusion.csv").read_text()
