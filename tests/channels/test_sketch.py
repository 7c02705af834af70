import json

import cv2
import numpy as np
import pytest
from footage import photo, run, write
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from shotseek import Library
from shotseek.channels.sketch import edges, history, objects
from shotseek.channels.sketch.paper.cascade import survivors
from shotseek.errors import BadFileError, LibraryError, UsageError
from shotseek.evaluation import evaluate
from shotseek.query.sketches import parse_sketch, read_sketch

pytestmark = pytest.mark.usefixtures("shared_pool")

HILL, FLAT = [[0, 0.35], [0.5, 0.6], [1, 0.95]], [[0, 0.8], [1, 0.8]]


def ehd_of(grey):
    return edges.ehd(edges.gradients(grey))


def square(x, y):
    mask = np.zeros((256, 384), np.uint8)
    mask[y : y + 40, x : x + 40] = 1
    return mask


def box(x, y):
    return [[[x + 0.06 * dx, y + 0.13 * dy] for dx, dy in [(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]]]


def mover(*places):
    return {"poses": [box(*place) for place in places]}


def scene(ground, start, end, subject="cat", pan=0):
    """A figure crosses a landscape. With `pan`, the camera follows it over a photo."""
    back = np.full((256, 384, 3), 225, np.uint8)
    if ground:
        cv2.fillPoly(back, [(np.array([*ground, [1, 1], [0, 1]]) * [384, 256]).astype(np.int32)], (40, 110, 40))
    frames = []
    for number, (x, y) in enumerate((np.linspace(start, end, 60) * [384, 256]).astype(int)):
        shift = (pan * number) % 400
        frames.append((photo("motorcycle", 800, 256)[:, shift:][:, :384] if pan else back).copy())
        frames[-1][y - 33 : y + 33, x - 24 : x + 24] = photo(subject, 48, 66)
    return frames


def test_straight_lines_fill_their_cells():
    for axis, count, direction in ((1, 16, 0), (0, 24, 3)):
        grey = np.full((256, 384), 255, np.uint8)
        np.moveaxis(grey, axis, 0)[103:106] = 0
        assert ehd_of(grey)[ehd_of(grey) >= 0].tolist() == [direction] * count
        assert (ehd_of(grey) == ehd_of(255 - grey)).all()


def test_edge_distances():
    assert [3 * edges.ehd_distance(np.array([a]), np.array([b])) for a, b in [(0, 5), (1, 5), (0, 3)]] == [1, 2, 3]
    drawn = ehd_of(parse_sketch({"background": [HILL]}).background)
    assert (edges.ehd_distance(drawn, drawn), edges.ehd_distance(drawn, ehd_of(np.full((256, 384), 77, np.uint8)))) == (
        0,
        1,
    )


def test_motion_history():
    assert [history.trend(np.array(row)) for row in ([0, 1, 1, 0, 2, 2, 3, 0], [1, 2, 3, 2, 0, 0, 0, 0])] == [1, 1 / 3]
    right, left, down = (
        history.mhd(history.resample([square(*a), square(*b)]))
        for a, b in [((50, 50), (170, 50)), ((170, 50), (50, 50)), ((50, 50), (50, 170))]
    )
    assert right.tolist() == [1] * 8 + [0] * 8
    assert np.abs(right - left).sum() == np.abs(right - down).sum() == 16


def test_an_open_outline_gives_its_hull():
    closed, open_ = (parse_sketch({"background": [box(0.5, 0.5)[0][:count]]}).background for count in (5, 4))
    assert history.silhouette(open_).sum() == pytest.approx(history.silhouette(closed).sum(), rel=0.1)


@given(st.integers(0, 2**32 - 1), st.integers(0, 15))
def test_the_median(seed, half):
    frames = np.random.default_rng(seed).integers(0, 256, (2 * half + 1, 4, 4, 3), np.uint8)
    assert (objects.median(list(frames)) == np.median(frames, axis=0)).all()


def test_two_parts_are_two_objects_and_their_union():
    first, second, union = objects.tracks([square(10 + 9 * n, 10) | square(300 - 9 * n, 200) for n in range(8)])
    assert all(
        (a | b == both).all() and a.sum() == b.sum() == 1600 for a, b, both in zip(first, second, union, strict=True)
    )


def test_a_stage_keeps_ties_at_its_cut():
    kept, dropped = survivors(np.arange(6), np.array([3, 1, 2, 2, 5, 4]), 0.2, 2)
    assert (kept.tolist(), dropped.tolist()) == ([1, 2, 3], [0, 5, 4])


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    write(folder / "downhill.mp4", scene(HILL, (0.15, 0.25), (0.8, 0.65)))
    write(folder / "uphill.mp4", scene(HILL, (0.8, 0.65), (0.15, 0.25)))
    write(folder / "left.mp4", scene(FLAT, (0.85, 0.6), (0.2, 0.6)))
    write(folder / "rising.mp4", scene(FLAT, (0.5, 0.8), (0.5, 0.2)))
    write(folder / "followed.mp4", scene(None, (0.5, 0.5), (0.5, 0.5), "coffee", pan=3))
    library = Library(folder / ".library")
    library.index(folder, channels="sketch")
    return library


@pytest.mark.parametrize("method", ["best", "paper"])
@pytest.mark.parametrize(
    ("name", "ground", "places"),
    [
        ("downhill", HILL, [(0.15, 0.25), (0.8, 0.65)]),
        ("uphill", HILL, [(0.8, 0.65), (0.15, 0.25)]),
        ("left", FLAT, [(0.85, 0.6), (0.2, 0.6)]),
    ],
)
def test_a_sketch_finds_its_shot(name, ground, places, method, scenes):
    hit = scenes.search(sketch={"background": [ground], "objects": [mover(*places)]}, method=method)[0]
    assert hit.path.stem == name
    assert ("motion" in hit.details["sketch"]) == (method == "paper")


def test_a_wrong_place_and_a_wrong_background_are_forgiven(scenes):
    assert scenes.search(sketch={"objects": [mover((0.15, 0.7), (0.15, 0.3))]})[0].path.stem == "rising"
    poor = [[0.5, 0], [0.5, 1]]
    assert (
        scenes.search(sketch={"background": [poor], "objects": [mover((0.75, 0.55), (0.25, 0.55))]})[0].path.stem
        == "left"
    )


def test_a_figure_that_the_camera_follows_moves_through_the_scene(scenes):
    assert scenes.search(sketch={"objects": [mover((0.3, 0.5), (0.7, 0.5))]})[0].path.stem == "followed"


def test_a_background_alone_and_words_beside_a_sketch(scenes):
    assert {hit.path.stem for hit in scenes.search(sketch={"background": [HILL]}, channels="sketch", top=2)} == {
        "downhill",
        "uphill",
    }
    assert scenes.search("a motorcycle", sketch={"objects": [mover((0.2, 0.3), (0.8, 0.6))]})[0].path.stem == "followed"


def test_the_command_and_eval_with_a_picture_for_a_layer(scenes, tmp_path):
    ink = 255 - parse_sketch({"background": [HILL]}).background
    Image.fromarray(np.dstack([0 * ink] * 3 + [ink])).save(tmp_path / "hill.png")
    sketch = {"background": "hill.png", "objects": [mover((0.8, 0.65), (0.15, 0.25))]}
    (tmp_path / "a.json").write_text("\ufeff" + json.dumps(sketch))
    hit = json.loads(run("search", "--sketch", tmp_path / "a.json", "--library", scenes.path, "--json").stdout)[0]
    assert hit["path"].endswith("uphill.mp4")
    (tmp_path / "labels.csv").write_text(
        f"path,sketch\n{hit['path']},a.json\n{hit['path'].replace('up', 'down')},hill.png\n"
    )
    assert evaluate(tmp_path / "labels.csv", library=scenes).answers["sketch"][0].outcome.ranks == [1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("{", "not valid JSON"),
        ("[]", "must be an object"),
        ('{"background": [[]], "objects": [{"poses": [[]]}]}', "nothing is drawn"),
        ('{"backgrund": []}', "'backgrund'"),
        ('{"background": [[0, 0.5]]}', r"background\[0\]\[0\] must be a point"),
        ('{"objects": [{"poses": [[[[0, 0], [120, NaN]]]]}]}', r"objects\[0\].poses\[0\]\[0\]\[1\] is outside"),
        ('{"background": "gone.png"}', "background: .*no such file"),
        (json.dumps({"objects": [mover((0.5, 0.5))] * 99}), "objects has 99 entries"),
    ],
)
def test_a_bad_sketch_names_its_field(text, cause, tmp_path):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(BadFileError, match=cause):
        read_sketch(tmp_path / "a.json")


def test_a_sketch_that_is_no_file_cannot_name_one(scenes, indexed):
    with pytest.raises(UsageError, match="names a file"):
        scenes.search(sketch={"background": "/etc/hostname"})
    with pytest.raises(LibraryError, match="--channels sketch"):
        indexed.search(sketch={"background": [HILL]})
