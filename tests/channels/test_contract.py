"""What every channel must do, and every part with every channel and method."""

import shutil
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from footage import pan, photo, write

from shotseek import Library, ShotseekError
from shotseek.channels import Query, Span, registry
from shotseek.errors import NothingToMatchError, UsageError
from shotseek.query.registry import parts_from
from shotseek.search.clips import ClipDescriber
from shotseek.store.manifest import read_manifest
from shotseek.store.reader import Snapshot
from shotseek.store.rows import StoredRows

PICTURE_CHANNELS = ["semantic", "fingerprint", "motion", "statistics", "action", "depth", "sketch", "stereo"]


def crossing(name, step):
    frames = pan(name, 2, size=(160, 120))
    for number, frame in enumerate(frames):
        frame[20 + step * number :][:30, 10 + 2 * number :][:, :30] = photo("rocket", 30, 30)
    return frames


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """A library with every channel, and a value for each kind of part."""
    root = tmp_path_factory.mktemp("contract")
    for step, name in enumerate(("cat", "coffee")):
        write(root / "videos" / f"{name}.mp4", crossing(name, step))
        write(root / "videos" / f"{name}.depth.mkv", crossing("bricks", step), codec="ffv1", layout="gray")
    write(root / "videos" / "blank.mp4", [np.zeros((120, 160, 3), np.uint8)])
    library = Library(root / "library")
    assert library.index(root / "videos", channels=PICTURE_CHANNELS, method="paper").failed == []
    square = [[[0.1, 0.1], [0.3, 0.1], [0.3, 0.3], [0.1, 0.3], [0.1, 0.1]]]
    return library, {
        "text": "a cat",
        "image": crossing("cat", 0)[25],
        "clip": root / "videos" / "cat.mp4",
        "depth": root / "videos" / "cat.depth.mkv",
        "camera": "pan-right",
        "sketch": {"background": square},
    }


@pytest.mark.parametrize("name", registry.available())
def test_a_channel_declares_itself(name):
    channel = registry.create(name)
    assert channel.name == name and channel.build == registry.create(name).build
    assert str(channel.schema.field("time").type) == "double"
    assert channel.parts and channel.cost > 0
    with pytest.raises(UsageError, match="no setting"):
        registry.create(name, {"no such thing": 1})


@pytest.mark.parametrize("method", ["best", "paper"])
@pytest.mark.parametrize("name", PICTURE_CHANNELS)
def test_a_matcher_keeps_to_its_scope_and_answers_for_any_span(name, method, world):
    library, values = world
    snapshot = Snapshot(library.path, read_manifest(library.path))
    channel = registry.create(name, snapshot.manifest.channels[name])
    videos = {path.stem: video for path, video in library.videos().items()}
    spans = [Span(videos["cat"], 0, 2, 1), Span(videos["blank"], 0, 0.04), Span(videos["cat"], 50, 60, 55)]
    for kind in channel.parts & values.keys():
        (part,) = parts_from({kind: values[kind]})
        query = Query(kind, part.load(ClipDescriber(snapshot, [channel])), method)
        if matcher := channel.matcher(query, StoredRows(snapshot, channel.build, {videos["cat"]})):
            proposed = {video for video, _ in matcher.candidates(10)}
            assert proposed == {videos["cat"]} or (channel.proves and not proposed)
            own, _, outside = matcher.score(spans)
            assert np.isfinite(own.score) and 0 <= own.time <= 2 and 0 <= own.chance <= 1
            assert (outside, matcher.score([])) == (None, [])


@pytest.mark.parametrize("method", ["best", "paper"])
def test_any_parts_with_any_channel_give_hits_or_a_clear_refusal(method, world):
    library, values = world
    answered = 0
    for kinds in [*combinations(values, 1), *combinations(values, 2)]:
        query = {kind: values[kind] for kind in kinds} | {"method": method}
        if kinds != ("image", "depth"):
            hits = library.search(**query)
            assert hits and [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True), kinds
        for name in PICTURE_CHANNELS if len(kinds) == 1 else ():
            if kinds[0] not in registry.create(name).parts:
                with pytest.raises(UsageError, match="cannot search by"):
                    library.search(**query, channels=name)
            elif (name, kinds[0], method) == ("semantic", "sketch", "paper"):
                with pytest.raises(NothingToMatchError):
                    library.search(**query, channels=name)
            else:
                answered += bool(library.search(**query, channels=name))
    assert answered == (15 if method == "best" else 14)


def test_each_part_counts_the_same(world):
    library, values = world
    hit = library.search("a cat", clip=values["clip"])[0]
    assert (hit.path.stem, hit.weak) == ("cat", False)
    assert hit.weights["semantic"] >= 0.5
    assert {"semantic", "sketch"} <= library.search("a cat", sketch=values["sketch"])[0].channels.keys()
    drawn = [
        library.search("a cat", **parts, channels="semantic")[0].score for parts in ({}, {"sketch": values["sketch"]})
    ]
    assert drawn[0] != drawn[1]


def test_examples_may_come_in_any_container(world):
    library, values = world
    cat, coffee = values["clip"], values["clip"].with_name("coffee.mp4")
    assert library.search(like=(cat, coffee)) == library.search(like=[cat, coffee])
    assert library.search("a photograph", like=photo("coffee"))[0].path == coffee
    for wrong in ({"text": ["a", "b"]}, {"like": 5}, {"clip": 5}, {"text": "a", "colour": "red"}):
        with pytest.raises(ShotseekError):
            library.search(**wrong)


@pytest.fixture(scope="module")
def golden(tmp_path_factory):
    """The released library of format 1, and today's rows for the same footage."""
    root = tmp_path_factory.mktemp("golden")
    old = Library(shutil.copytree(Path(__file__).parents[1] / "store" / "format-1", root / "old"))
    new = Library(root / "new")
    new.index(
        video := write(root / "programme.mp4", pan("coffee", 2) + pan("rocket", 2)),
        channels=PICTURE_CHANNELS,
        method="paper",
    )
    return old, next(path for path in old.videos() if path.name == video.name), new, video


@pytest.mark.parametrize("name", PICTURE_CHANNELS)
def test_rows_are_those_that_the_first_release_wrote(name, golden):
    """The encoder's output depends on the machine, so they are compared by their cosines."""
    old, old_path, new, path = golden
    before, now = old.rows(old_path, name), new.rows(path, name)
    assert before.keys() == now.keys()
    assert now["time"] == pytest.approx(before["time"], abs=0.3)
    a, b = before["vector"].ravel(), now["vector"].ravel()
    assert a @ b / np.sqrt((a @ a) * (b @ b)) > 0.97
