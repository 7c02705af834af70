import csv
import io
from fractions import Fraction
from pathlib import Path
from urllib.parse import unquote

import opentimelineio as otio
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shotseek import Hit, VideoInfo
from shotseek.export.formats import render
from shotseek.media.timecode import Timecode

NTSC = Fraction(30000, 1001)


def source(name, rate, timecode, start=2.0, end=4.0, reel=None):
    info = VideoInfo(60, 1, 1920, 1080, "h264", Fraction(rate), True, None, timecode, reel)
    return Hit(Path("/media") / name, start, end, start, 0.5, {}, "0"), info


MIXED = [
    source("drop #1.mov", NTSC, "00:00:59;00", 1.001, 2.002, "A001"),
    source("non-drop.mov", NTSC, "01:00:59:00", 1.001, 2.002),
    source("pal.mp4", 25, None),
    source("film.mov", Fraction(24000, 1001), "10:00:00:00", 1.001, 3.003),
]
FIRST_FRAMES = [1800, 109800, 50, 864024]


@given(
    st.integers(0, 2_000_000), st.sampled_from([(NTSC, True), (NTSC, False), (2 * NTSC, True), (Fraction(25), False)])
)
def test_timecode_agrees_with_opentimelineio(frame, counting):
    rate, drop = counting
    text = Timecode(rate, drop).text(frame)
    assert text == otio.opentime.to_timecode(otio.opentime.RationalTime(frame, float(rate)), float(rate), drop)
    assert Timecode.of(source("a", rate, text)[1]).origin == frame


def test_an_edl_keeps_each_sources_own_timecode():
    lines = render(MIXED, "edl").splitlines()
    assert [line.split()[4:] for line in lines if line[:1].isdigit()] == [
        ["00:01:00;02", "00:01:01;02", "00:00:00;00", "00:00:01;00"],
        ["01:01:00:00", "01:01:01:00", "00:00:01;00", "00:00:02;00"],
        ["00:00:02:00", "00:00:04:00", "00:00:02;00", "00:00:04;00"],
        ["10:00:01:00", "10:00:03:00", "00:00:04;00", "00:00:06;00"],
    ]
    assert [line for line in lines if line.startswith("FCM")] == ["FCM: DROP FRAME", "FCM: NON-DROP FRAME"]
    clip = otio.adapters.read_from_string(render(MIXED[:1], "edl"), "cmx_3600", rate=float(NTSC)).video_tracks()[0][0]
    assert (clip.name, clip.source_range.start_time.value, clip.metadata["cmx_3600"]["reel"]) == (
        "drop #1.mov",
        1800,
        "A001",
    )


@pytest.mark.parametrize(("kind", "adapter"), [("otio", "otio_json"), ("xml", "fcp_xml")])
def test_timelines_read_back_at_mixed_rates(kind, adapter):
    clips = list(otio.adapters.read_from_string(render(MIXED, kind), adapter).video_tracks()[0].find_clips())
    assert [unquote(clip.media_reference.target_url).replace("//localhost", "//") for clip in clips] == [
        f"file://{hit.path}" for hit, _ in MIXED
    ]
    for clip, first, (hit, info) in zip(clips, FIRST_FRAMES, MIXED, strict=True):
        # xmeml counts in the timeline's frames, so its in point is the nearest of those.
        start = clip.source_range.start_time
        slack = 0.5 / start.rate if kind == "xml" else 1e-6
        assert start.to_seconds() == pytest.approx(float(first / info.frame_rate), abs=slack)
        assert clip.duration().to_seconds() == pytest.approx(hit.end - hit.start, abs=0.02)


def test_xml_keeps_drop_frame_apart_from_non_drop():
    text = render(MIXED, "xml")
    assert "<string>00:00:59;00</string>" in text
    assert "<string>01:00:59:00</string>" in text


def test_names_stay_text():
    awkward = [source('a,"b"\n002  X\udce9<&.mp4', 25, None, reel="=cmd|x")]
    (row,) = csv.DictReader(io.StringIO(render(awkward, "csv")))
    assert (row["path"], row["reel"]) == ('/media/a,"b"\\n002  X\\xe9<&.mp4', "'=cmd|x")
    assert sum(line[:1].isdigit() for line in render(awkward, "edl").splitlines()) == 1
    assert len(otio.adapters.read_from_string(render(awkward, "xml"), "fcp_xml").video_tracks()[0]) == 1
