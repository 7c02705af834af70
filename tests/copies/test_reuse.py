import json

import cv2
import numpy as np
import pytest
from footage import decode, pan, run, sample_clip, tune, write

from shotseek import Library
from shotseek.copies import candidates


def inset(frame):
    ground = np.full((270, 480, 3), (40, 64, 96), np.uint8)
    ground[30:150, 200:420] = cv2.resize(frame, (220, 120), interpolation=cv2.INTER_AREA)
    return ground


@pytest.fixture(scope="module")
def edit(tmp_path_factory):
    """The edit has 2 s of its own, an inset of the source from 0.2 s, 2 s more, and the source from 0.4 s backwards."""
    root, source = tmp_path_factory.mktemp("edit"), decode(sample_clip("bigbuckbunny"), 480, 270)
    write(
        root / "v" / "rushes" / "source.mp4",
        source,
        prepare=lambda _, stream: stream.metadata.update(timecode="10:00:00:00"),
    )
    own = [pan(name, 2, size=(480, 270)) for name in ("cat", "coffee")]
    write(root / "v" / "edits" / "edit.mp4", [*own[0], *map(inset, source[5:105]), *own[1], *source[10:110][::-1]])
    library = Library(root / "library")
    library.index(root / "v")
    return library, root / "v"


def test_a_conform_report_has_each_range_and_those_with_no_source(edit):
    library, videos = edit
    pieces = library.conform(videos / "edits" / "edit.mp4")
    assert [piece.start for piece in pieces] == pytest.approx([0, 2, 6, 8], abs=0.2)
    assert [piece.source and piece.speed for piece in pieces] == [None, 1, None, -1]
    assert [pieces[n].source.start for n in (1, 3)] == pytest.approx([0.2, 0.4], abs=0.2)
    assert pieces[1].source_in.startswith("10:00:00:0")
    text = run("copies", videos / "edits" / "edit.mp4", "--format", "edl", "--library", library.path).stdout
    assert text.count(" BL ") == 2 and "M2   AX             -25.0" in text


def test_a_second_run_aligns_nothing_and_a_pair_can_be_dismissed(edit, monkeypatch):
    library, videos = edit
    first = library.copies(between=(videos / "rushes", videos / "edits"))
    monkeypatch.setattr(candidates, "match", None)
    assert len(first) == 2 and library.copies() == first
    assert library.copies(only_new=True) == library.copies(between=(videos / "rushes", videos / "rushes")) == []
    library.not_a_match(*library.videos())
    assert json.loads(run("copies", "--json", "--library", library.path).stdout) == []
    library.not_a_match(*library.videos(), undo=True)


def test_sound_is_compared_searched_and_tells_two_cameras_from_shared_music(library, folder, shared_pool):
    rng, bikes = np.random.default_rng(0), decode(sample_clip("bikes"), 320, 136)
    envelope = np.exp(-(np.arange(48000 * 14) % 12000) / 800)
    event, music = ((tune(seed, 14) + tune(seed + 1, 14)) * envelope for seed in (1, 5))

    def heard(sound):
        room = np.zeros(6000)
        room[[0, *rng.integers(200, 6000, 30)]] = [1, *rng.normal(0, 0.12, 30)]
        return 0.5 * np.convolve(sound, room)[: len(sound)] + rng.normal(0, 0.01, len(sound))

    write(folder / "left.mp4", pan("cat", 12, 5), 5, sound=heard(event[: 48000 * 12]))
    write(folder / "right.mp4", pan("rocket", 12, 5), 5, sound=heard(event[48000 * 2 :]))
    write(folder / "a.mp4", bikes, sound=music[:480000])
    write(folder / "b.mp4", bikes, sound=tune(9, 10), options={"crf": "30"})
    write(folder / "montage.mp4", pan("coffee", 10, 5), 5, sound=music[:480000])
    library.index(folder, channels="sound")
    found = {(c.kind, c.sound, *sorted((c.a.path.stem, c.b.path.stem))): c for c in library.copies()}
    assert found.keys() == {("whole", "different", "a", "b"), ("event", "same", "left", "right")}
    assert abs((same := found["event", "same", "left", "right"]).a.start - same.b.start) == pytest.approx(2, abs=0.05)
    hits = library.search(clip=folder / "a.mp4", start=3, end=8, channels="sound", top=None)
    assert sorted((hit.path.stem, round(hit.start)) for hit in hits) == [("a", 3), ("montage", 3)]
