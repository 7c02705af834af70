from datetime import UTC, datetime
from fractions import Fraction
from xml.etree import ElementTree

import av
import cv2
import numpy as np
import pytest
from footage import decode, error, pan, photo, run, still, write

from shotseek import Library
from shotseek.media.sound import mono


@pytest.fixture(scope="module", params=["mp4", "avi", "ts"])
def programme(request, tmp_path_factory):
    """Its cuts are at frames 38 and 79."""
    root = tmp_path_factory.mktemp("handoff")
    frames = still("cat", 1.52) + still("rocket", 1.64) + still("coffee", 2)
    library = Library(root / "library")
    library.index(write(root / f"a.{request.param}", frames))
    return library, library.search("a rocket", top=1)


def test_cuts_are_exact_in_clips_and_timelines(programme, tmp_path):
    library, hits = programme
    clips, failures = library.export_all(hits, tmp_path)
    assert not failures
    (clip,) = clips
    frames = decode(clip)
    assert len(frames) == 41 and max(error(frames[n], photo("rocket")) for n in (0, -1)) < 5
    assert "00:00:01:13 00:00:03:04" in library.render(hits, "edl")
    assert "00:00:00:00 00:00:05:04" in library.render(hits, "edl", handles=10)


@pytest.mark.parametrize("rate", [10, 15, 120, Fraction(30000, 1001)])
def test_xml_has_linked_sound_at_any_rate(rate, library, folder, shared_pool):
    library.index(write(folder / "a & b.mp4", still("cat", 2, rate, (160, 120)), rate, sound=np.zeros(96000)))
    hits = library.search("a cat")
    root = ElementTree.fromstring(library.render(hits, "xml", rate="25", title="<Cats>"))
    items = root.findall(".//clipitem")
    assert (root.findtext("sequence/name"), root.findtext(".//format//width"), len(items)) == ("<Cats>", "160", 3)
    assert all([link.text for link in item.iter("linkclipref")] == [each.get("id") for each in items] for item in items)
    assert {item.findtext("end") for item in items} == {"50"}
    clip = ElementTree.fromstring(library.render(hits, "fcpxml", rate=25)).find(".//asset-clip")
    assert (clip.get("start"), clip.get("duration")) == ("0s", "2s")
    assert " AA/V  C        00:00:00:00 00:00:02:00 " in library.render(hits, "edl", rate=25)


def test_a_pruned_list_is_cut_into_clips_that_keep_date_and_timecode(library, folder, tmp_path):
    def tag(output, _):
        output.metadata.update(creation_time="2019-06-01T12:00:00Z", timecode="10:00:00:00")

    write(folder / "a.mov", pan("cat", 3), prepare=tag)
    (folder / "hits.csv").write_text("\ufeffPath;start;end\r\na.mov;1,0;2\r\ngone.mov;0;1\r\n", "utf-8")
    assert (
        "gone.mov" in run("export", folder / "hits.csv", "-o", tmp_path / "out", "--codec", "prores", status=3).stderr
    )
    library.index(tmp_path / "out")
    info = library.info(tmp_path / "out" / "001 a 1.0.mov")
    assert (info.codec, info.timecode, info.recorded) == (
        "prores",
        "10:00:01:00",
        datetime(2019, 6, 1, 12, 0, 1, tzinfo=UTC),
    )


def test_all_mean_one_moment_after_a_break_in_the_clock(library, folder, tmp_path):
    tones = {"cat": 300, "rocket": 900}
    parts = [
        write(tmp_path / f"{name}.ts", pan(name, 3), sound=0.3 * np.sin(2 * np.pi * pitch * np.arange(144000) / 48000))
        for name, pitch in tones.items()
    ]
    (joined := folder / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    library.export(joined, 4, 5, cut := tmp_path / "cut.mp4")
    assert error(decode(cut)[0], pan("rocket", 3)[24]) < 12
    assert np.abs(np.fft.rfft(mono(cut, 1, 0, 1), 16000)).argmax() == pytest.approx(900, abs=3)


def test_what_cameras_write_is_read_right(library, folder, shared_pool):
    write(folder / "raw.h264", still("cat", 3, 12) + still("rocket", 3, 12), 12)
    write(folder / "Interview.In.Depth.mp4", [photo(name) for name in ("cat", "rocket", "coffee", "bricks")], 1)
    write(folder / "VID-20090614-WA0001.mp4", still("astronaut", 1))
    shape = np.zeros((120, 160, 4), np.uint8)
    shape[..., 0], shape[40:80, 40:120, 3] = 255, 255
    write(folder / "title.mov", [av.VideoFrame.from_ndarray(shape, "rgba")] * 5, codec="qtrle", layout="argb")
    (folder / "notes.txt").touch()
    report = library.index(folder)
    assert [(problem.path.name, problem.reason) for problem in report.passed_over] == [
        ("notes.txt", "not named as video")
    ]
    cuts = {path.name: [shot.start for shot in library.video(video).shots] for path, video in library.videos().items()}
    assert cuts["raw.h264"] == pytest.approx([0, 3], abs=0.01) and cuts["Interview.In.Depth.mp4"] == [0, 1, 2, 3]
    assert [hit.path.name for hit in library.search(after="2009", before="2010")] == ["VID-20090614-WA0001.mp4"]
    picture = library.frame(library.search(path="title.mov")[0])
    assert (picture[0, 0].tolist(), picture[60, 80].tolist()) == ([255, 255, 255], [255, 0, 0])


def test_slides_on_one_template_are_shots(library, folder):
    slides = []
    for lines in (("Photosynthesis", "Leaves turn light into sugar"), ("Volcanoes erupt", "Magma rises in the crust")):
        slides.append(np.full((360, 640, 3), 255, np.uint8))
        for number, line in enumerate(lines):
            cv2.putText(slides[-1], line, (40, 80 + 90 * number), cv2.FONT_HERSHEY_SIMPLEX, 1.1, (0, 0, 0), 2)
    shots = library.shots(write(folder / "a.mp4", [slide for slide in slides for _ in range(40)], 10))
    assert [shot.start for shot in shots] == [0, 4]
