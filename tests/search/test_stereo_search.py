import json

import cv2
import numpy as np
import pytest
import solids
from footage import error, pan, photo, run, stereo_pair, write
from PIL import Image

from shotseek import Library
from shotseek.errors import BadFileError, LibraryError

pytestmark = pytest.mark.usefixtures("shared_pool")

SHAPES = ["ball", "ring", "cone"]


def solid(name, seed):
    return next(solids.pairs(name, seed))


def slide(eye):
    return [np.roll(eye, -2 * step, axis=1) for step in range(40)]


@pytest.fixture(scope="module")
def films(tmp_path_factory):
    folder = tmp_path_factory.mktemp("films")
    for seed, name in enumerate(SHAPES * 2):
        write(folder / f"{name}-{seed}.SBS.mp4", [np.hstack(solid(name, seed))] * 4, rate=4)
    left, right = map(slide, stereo_pair())
    write(folder / "bike.TAB.mp4", list(map(np.vstack, zip(left, right, strict=True))))
    write(folder / "bike flat.mp4", left)
    write(folder / "cat.mp4", [photo("cat")] * 25)
    library = Library(tmp_path_factory.mktemp("library") / "library")
    assert not library.index(folder, channels="stereo,depth").warnings
    return folder, library


@pytest.mark.parametrize("name", SHAPES)
def test_a_solid_finds_its_kind_whatever_the_texture(films, name):
    hits = films[1].search(image=np.hstack(solid(name, 99)), stereo="sbs", channels="stereo", top=2)
    assert [hit.path.name.partition("-")[0] for hit in hits] == [name, name]


def test_every_form_of_query_finds_the_same_solid(films, tmp_path):
    left, right = solid("ring", 50)
    Image.fromarray(left).save(tmp_path / "a.mpo", save_all=True, append_images=[Image.fromarray(right)])
    Image.fromarray(np.vstack([left, right])[::2]).save(tmp_path / "a.HOU.png")
    Image.fromarray(np.hstack([right, left])).save(tmp_path / "crossed.png")
    Image.fromarray(photo("coffee")).save(tmp_path / "cup.png")
    cv2.imwrite(str(tmp_path / "d.png"), cv2.circle(np.full((240, 320), 4000, np.uint16), (150, 110), 45, 1500, 34))
    queries = [
        {"image": tmp_path / "a.mpo"},
        {"image": tmp_path / "a.HOU.png"},
        {"image": tmp_path / "crossed.png", "stereo": "sbs-rl"},
        {"image": tmp_path / "crossed.png", "stereo": "sbs", "settings": {"stereo.swap": True}},
        {"image": tmp_path / "cup.png", "depth": tmp_path / "d.png"},
        {"clip": write(tmp_path / "clip.mp4", [np.hstack([left, right])] * 3), "stereo": "sbs"},
    ]
    for query in queries:
        assert films[1].search(**query, channels="stereo")[0].path.name.startswith("ring"), query


@pytest.mark.parametrize("exhaustive", [False, True])
def test_the_papers_method_finds_a_frames_video(films, exhaustive):
    query = {"image": np.hstack(solid("cone", 2)), "stereo": "sbs", "settings": {"stereo.exhaustive": exhaustive}}
    hit = films[1].search(**query, channels="stereo", method="paper")[0]
    assert (hit.path.name, hit.details["stereo"]["by"]) == ("cone-2.SBS.mp4", "shape, colour and texture")


@pytest.mark.parametrize("method", ["best", "paper"])
def test_a_plain_picture_is_answered_by_colour_and_texture_and_says_so(films, tmp_path, method):
    Image.fromarray(photo("cat")).save(tmp_path / "cat.png")
    options = ["--channels", "stereo", "--method", method, "--library", films[1].path, "--json"]
    done = run("search", "--image", tmp_path / "cat.png", *options)
    assert json.loads(done.stdout)[0]["path"].endswith("cat.mp4")
    assert "colour and texture alone" in done.stderr


def test_the_other_channels_see_one_eye(films):
    folder, library = films
    hit = library.search("a motorcycle", among=[folder / "bike.TAB.mp4"])[0]
    thumbnail = cv2.imdecode(np.frombuffer(library.thumbnail(hit), np.uint8), cv2.IMREAD_COLOR_RGB)
    assert thumbnail.shape == (168, 224, 3)
    assert error(thumbnail, slide(stereo_pair()[0])[round(hit.time * 25)]) < 12
    (copy,) = library.copies()
    assert {copy.a.path.name, copy.b.path.name} == {"bike.TAB.mp4", "bike flat.mp4"}
    assert library.rows(folder / "bike.TAB.mp4", "depth")["kind"].all()
    assert not library.rows(folder / "bike flat.mp4", "depth")["kind"].any()


def test_a_flat_version_never_makes_the_3d_one_spare(films):
    (group,) = films[1].copy_groups()
    assert not next(member for member in group.members if member.info.stereo).covered_by


def test_a_misfit_is_refused_and_a_pair_without_depth_is_named(films, caplog):
    with pytest.raises(BadFileError, match="layout tb does not fit"):
        films[1].search(image=np.hstack(stereo_pair()), stereo="tb")
    hit = films[1].search(image=np.hstack([photo("cat")] * 2), stereo="sbs", channels="stereo")[0]
    assert (hit.path.name, hit.details["stereo"]["query"]) == ("cat.mp4", "flat")
    assert "has no depth" in caplog.text


def test_a_pictures_depth_needs_the_channel(indexed, tmp_path):
    cv2.imwrite(str(tmp_path / "d.png"), np.ones((240, 320), np.uint16))
    with pytest.raises(LibraryError, match="--channels stereo"):
        indexed.search(image=photo("cat"), depth=tmp_path / "d.png")


def test_a_given_layout_is_remembered_and_a_new_one_rebuilds(library, folder):
    path = write(folder / "a.mp4", [np.hstack(stereo_pair())] * 5)
    write(folder / "flat.mp4", pan("astronaut", 1))
    library.index(folder)
    report = library.index(folder, stereo="sbs")
    assert (report.indexed, [problem.path.name for problem in report.warnings]) == (1, ["flat.mp4"])
    assert library.index(folder).unchanged == 2
    assert (library.info(path).width, len(library.status().warnings)) == (320, 1)
    library.index(folder, stereo="auto")
    assert (library.info(path).width, library.status().warnings) == (640, [])
    library.index(path.rename(folder / "a.SBS.mp4"))
    assert library.info(folder / "a.SBS.mp4").stereo == "sbs"


def test_shots_offers_tmof_key_frames(videos, library):
    shots = library.shots(videos / "programme.mkv", key_frames="tmof")
    assert [[int(time) for time in shot.key_frames] for shot in shots] == [[0, 1], [2, 3], [4, 5]]
