"""What is indexed, what is passed over, and what is reported."""

import os
import shutil
import struct
from fractions import Fraction

import av
import numpy as np
import pytest
from footage import pan, photo, write
from PIL import Image

from shotseek import Library

pytestmark = pytest.mark.usefixtures("shared_pool")


def held(library):
    return sorted(path.name for path in library.videos())


def test_clutter_is_passed_over_quietly(library, folder):
    video = write(folder / "A.MP4", pan("cat", 0.5))
    hidden = ["._A.MP4", ".cache/a.mp4", "$RECYCLE.BIN/a.mp4", "@eaDir/a.mp4", "#snapshot/a.mp4", "CacheClip/a.mp4"]
    for name in [*hidden, "Film.fcpbundle/Day 1/Render Files/a.mov", "A.depth.mkv"]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(video, folder / name)
    Image.fromarray(photo("cat")).save(folder / "photo.jpg")
    (folder / "code.ts").write_text("export const answer = 42;\n")
    os.mkfifo(folder / "pipe.mp4")
    with av.open(str(folder / "song.mp4"), "w") as output:
        track, block = (
            output.add_stream("aac", 48000),
            av.AudioFrame.from_ndarray(np.zeros((2, 9000), np.float32), "fltp"),
        )
        block.sample_rate = 48000
        output.mux(track.encode(block) + track.encode())
    report = library.index(folder)
    assert (held(library), report.failed, report.warnings) == (["A.MP4"], [], [])


def test_exclusions_are_remembered_until_taken_back(library, folder):
    write(folder / "keep.mp4", pan("cat", 0.5))
    write(folder / "drafts" / "old.mp4", pan("coffee", 0.5))
    library.index(folder)
    library.index(folder, exclude="drafts")
    write(folder / "drafts" / "new.mp4", pan("rocket", 0.5))
    library.index(folder)
    assert held(library) == ["keep.mp4"]
    library.index(folder, include="drafts")
    assert held(library) == ["keep.mp4", "new.mp4", "old.mp4"]


def test_links_cause_no_second_decode_and_no_double_hits(library, folder, tmp_path):
    video = write(folder / "sub" / "real.mp4", pan("cat", 0.5))
    (folder / "a-link.mp4").symlink_to(video)
    (folder / "hard.mp4").hardlink_to(video)
    (folder / "a-folder").symlink_to(folder / "sub")
    (folder / "sub" / "loop").symlink_to(folder)
    (folder / "self.mp4").symlink_to(folder / "self.mp4")
    (folder / "outside.mp4").symlink_to(write(tmp_path / "far" / "x.mp4", pan("coffee", 0.5)))
    report = library.index([folder, folder, folder / "sub", folder / "a-folder"])
    assert (report.indexed, report.failed) == (2, [])
    first, second = library.search("a cat")
    assert ({first.path, *first.duplicates}, second.path) == ({video, folder / "hard.mp4"}, folder / "outside.mp4")


def test_an_unreadable_folder_is_reported_and_loses_nothing(library, folder, monkeypatch):
    write(folder / "locked" / "a.mp4", pan("cat", 0.5))
    library.index(folder)
    write(folder / "open" / "b.mp4", pan("coffee", 0.5))
    scandir = os.scandir

    def refusing(path):  # Permissions do not stop root, who may be running the tests.
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    (problem,) = library.index(folder).failed
    assert (problem.path, problem.reason) == (folder / "locked", "permission denied")
    assert held(library) == ["a.mp4", "b.mp4"]


def test_bad_files_are_named_and_tried_again_only_when_asked_or_changed(library, folder, monkeypatch):
    whole = write(folder / "good.mp4", pan("cat", 2)).read_bytes()
    causes = {"empty.mp4": "empty", "text.avi": "not a video", "cut.mp4": "unfinished download", "A001.braw": "proxies"}
    for name, content in zip(causes, [b"", b"hello", whole[:4000], whole], strict=True):
        (folder / name).write_bytes(content)
    assert library.index(folder).indexed == 1
    failed = library.status().failed
    assert {problem.path.name for problem in failed} == causes.keys()
    assert all(causes[problem.path.name] in problem.reason for problem in failed)
    seen = []
    assert len(library.index(folder, progress=seen.append).failed) == 4
    assert not seen
    library.index(folder, retry=True, progress=seen.append)
    assert seen[-1].files_done == 4
    write(folder / "cut.mp4", pan("rocket", 1))
    assert library.index(folder).indexed == 1
    assert len(library.status().failed) == 3


@pytest.mark.parametrize("name", ["a.mkv", "a.avi", "a.mp4"])
def test_a_truncated_download_is_indexed_as_far_as_it_plays(name, library, folder):
    def index_first(output, stream):
        output.container_options["movflags"] = "faststart"

    path = write(
        folder / name, pan("cat", 6), 25, "mjpeg", "yuvj420p", prepare=index_first if name == "a.mp4" else None
    )
    os.truncate(path, path.stat().st_size // 2)
    assert library.index(folder).failed == []
    status = library.status()
    assert 1 < status.seconds < 4
    assert "of the 0:06.0" in status.warnings[0].reason


@pytest.mark.parametrize("claimed", [0, 500, 4e9])
def test_a_wrong_or_missing_duration_does_not_matter(claimed, library, folder):
    path = write(folder / "a.mkv", pan("cat", 2) + pan("rocket", 2))
    content = path.read_bytes().replace(b"DURATION", b"COMMENTS")
    path.write_bytes(
        content.replace(b"\x44\x89\x88" + struct.pack(">d", 4000), b"\x44\x89\x88" + struct.pack(">d", claimed))
    )
    assert path.read_bytes() != content
    library.index(folder)
    assert (library.status().seconds, library.status().shots) == (4, 2)


def test_what_a_file_says_of_itself_is_kept(library, folder):
    def label(output, stream):
        output.metadata["creation_time"] = "2020-05-06T07:08:09Z"
        stream.metadata.update(timecode="01:00:00;02", reel_name="A001")

    path = write(folder / "a.mov", pan("cat", 1), Fraction(30000, 1001), prepare=label)
    library.index(path)
    info = Library(library.path).info(path)
    assert (info.size, info.codec, info.frame_rate, info.width) == (
        path.stat().st_size,
        "h264",
        Fraction(30000, 1001),
        320,
    )
    assert (info.recorded.isoformat(), info.timecode, info.reel) == ("2020-05-06T07:08:09+00:00", "01:00:00;02", "A001")
