"""One contract over many kinds of file: the right picture, upright, in its true shape, at the right time."""

import io
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from footage import decode, error, pan, photo, sample_clip, still, write

from shotseek.errors import AccessError, BadFileError, NotVideoError
from shotseek.media.probe import probe
from shotseek.media.reading import FrameReader, Stretch

KINDS = {
    "h264.MP4": ("libx264", "yuv420p"),
    "h264.avi": ("libx264", "yuv420p"),
    "raw.h264": ("libx264", "yuv420p"),
    "422-10bit.mkv": ("libx264", "yuv422p10le"),
    "hevc.mov": ("libx265", "yuv420p10le"),
    "prores.mov": ("prores_ks", "yuv422p10le"),
    "mjpeg.avi": ("mjpeg", "yuvj420p"),
    "av1.mkv": ("libsvtav1", "yuv420p"),
    "vp9.webm": ("libvpx-vp9", "yuv420p"),
    "wmv.wmv": ("wmv2", "yuv420p"),
    "avchd.MTS": ("libx264", "yuv420p"),
    "mpeg2.mxf": ("mpeg2video", "yuv422p"),
    "mpeg1.mpg": ("mpeg1video", "yuv420p"),
    "flash.flv": ("flv", "yuv420p"),
    "animation.gif": ("gif", "rgb8"),
}


def frames_of(path):
    return list(FrameReader(path, Stretch()))


def check_cat_then_coffee(path, tolerance=8):
    frames = frames_of(path)
    assert frames[0].time < 0.1 and frames[-1].time > 1.7
    for frame in frames:
        if abs(frame.time - 1) > 0.2:
            assert error(frame.glance, photo("cat" if frame.time < 1 else "coffee")) < tolerance


@pytest.mark.parametrize("name", KINDS)
def test_each_format_gives_the_right_picture_at_the_right_time(name, tmp_path):
    path = write(tmp_path / name, still("cat", 1) + still("coffee", 1), 25, *KINDS[name])
    check_cat_then_coffee(path, 14 if name.endswith("gif") else 8)


def test_dv_is_shown_in_its_true_shape(tmp_path):
    def widescreen(output, stream):
        stream.codec_context.sample_aspect_ratio = Fraction(64, 45)

    frames = still("cat", 1, size=(720, 576)) + still("coffee", 1, size=(720, 576))
    path = write(tmp_path / "tape.dv", frames, 25, "dvvideo", prepare=widescreen)
    check_cat_then_coffee(path)
    assert frames_of(path)[0].size == (1024, 576)


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_rotation_and_mirroring_are_applied(turns, mirror, tmp_path):
    path = write(
        tmp_path / "a.mp4", still("cat", 0.2), prepare=lambda _, s: s.set_display_rotation(90 * turns, hflip=mirror)
    )
    expected = np.rot90(photo("cat"), turns)[:, :: -1 if mirror else 1]
    shown = frames_of(path)[0].picture(320)
    assert shown.shape == expected.shape
    assert error(shown, np.ascontiguousarray(expected)) < 5


@pytest.mark.parametrize("colour_range", [1, 2])
def test_both_colour_ranges_give_the_same_levels(colour_range, tmp_path):
    ramp = np.tile(np.arange(256, dtype=np.uint8)[:, None], (64, 1, 3))
    frame = av.VideoFrame.from_ndarray(ramp).reformat(format="yuv420p", dst_color_range=colour_range)
    path = write(
        tmp_path / "a.mp4", [frame], prepare=lambda _, s: setattr(s.codec_context, "color_range", colour_range)
    )
    assert error(frames_of(path)[0].picture(256), ramp) < 2


def test_a_variable_rate_keeps_true_times(tmp_path):
    path = write(tmp_path / "a.mkv", [photo("cat"), photo("coffee"), photo("rocket")], times=[0, 0.5, 7.25])
    assert [frame.time for frame in frames_of(path)] == [0, 0.5, 7.25]


@pytest.mark.parametrize("transfer", ["smpte2084", "arib-std-b67"])
def test_hdr_is_tone_mapped(transfer, tmp_path):
    to_bt2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
    nits = 203 * (photo("coffee") / 255) ** 2.4 @ to_bt2020.T
    if transfer == "smpte2084":
        power = (nits / 10_000) ** (2610 / 16384)
        signal = ((3424 + 2413 * 32 * power) / (4096 + 2392 * 32 * power)) ** (2523 / 32)
    else:
        scene = nits / 1000 / (nits @ [0.2627, 0.6780, 0.0593] / 1000 + 1e-9)[..., None] ** (1 / 6)
        signal = np.where(
            scene < 1 / 12,
            np.sqrt(3 * scene),
            0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073,
        )
    frame = av.VideoFrame.from_ndarray((signal * 65535).astype(np.uint16), "rgb48le")
    frame = frame.reformat(format="yuv420p10le", dst_colorspace="BT2020", dst_color_range=1)
    tags = {"color_trc": transfer, "color_primaries": "bt2020", "colorspace": "bt2020nc", "crf": "10"}
    path = write(tmp_path / "a.mp4", [frame], layout="yuv420p10le", options=tags)
    assert error(frames_of(path)[0].picture(160), photo("coffee")) < 7 < 15 < error(decode(path)[0], photo("coffee"))


def test_interlaced_video_shows_one_field(tmp_path):
    woven = photo("cat").copy()
    woven[1::2] = photo("rocket")[1::2]
    path = write(tmp_path / "a.ts", [woven] * 5, layout="yuv422p", options={"flags": "+ildct+ilme", "crf": "10"})
    assert min(error(frames_of(path)[0].glance, photo(name)) for name in ("cat", "rocket")) < 5


def test_8k_is_read_small(tmp_path):
    path = write(tmp_path / "a.mp4", [cv2.resize(photo("cat"), (7680, 4320))], options={"preset": "ultrafast"})
    (frame,) = frames_of(path)
    assert frame.size == (7680, 4320)
    assert error(frame.glance, photo("cat")) < 5
    assert frame.decoded.width <= 480


def test_a_size_and_clock_that_change_mid_stream(tmp_path):
    parts = [write(tmp_path / "1.ts", still("cat", 1)), write(tmp_path / "2.ts", still("coffee", 1, size=(640, 360)))]
    (tmp_path / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    check_cat_then_coffee(tmp_path / "joined.ts")


def test_cover_art_and_lesser_tracks_are_passed_over(tmp_path):
    with av.open(str(tmp_path / "a.mkv"), "w") as output:
        cover = output.add_stream("mjpeg", 25, width=640, height=480, pix_fmt="yuvj420p")
        cover.disposition = av.stream.Disposition.attached_pic
        preview, main = (output.add_stream("libx264", 25, width=w, height=h) for w, h in ((160, 120), (320, 240)))
        for stream, frames in (
            (cover, [photo("rocket")]),
            (preview, still("bricks", 2)),
            (main, still("cat", 1) + still("coffee", 1)),
        ):
            for picture in [*frames, None]:
                output.mux(stream.encode(None if picture is None else av.VideoFrame.from_ndarray(picture)))
    check_cat_then_coffee(tmp_path / "a.mkv")


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi"])
def test_segments_give_each_frame_once(name, tmp_path):
    path = write(tmp_path / name, pan("cat", 20, size=(96, 64)), options={"g": "70", "sc_threshold": "0"})
    times = []
    for start, end in [(0, 4), (4, 5), (5, 5.5), (5.5, 13), (13, 19.9), (19.9, 400), (400, np.inf)]:
        reading = FrameReader(path, Stretch(start, end, snap=True))
        times += [frame.time for frame in reading if reading.owns(frame.time)]
    assert times == [frame.time for frame in frames_of(path)]


@pytest.mark.parametrize(
    ("codec", "preset"),
    [("libx264", "veryfast"), ("libx264", "medium"), ("libx265", "ultrafast"), ("libx265", "veryfast")],
)
def test_leaving_out_frames_does_not_harm_the_others(codec, preset, tmp_path):
    path = write(
        tmp_path / "a.mp4", decode(sample_clip("bikes"), 1600, 900)[30:70], 25, codec, options={"preset": preset}
    )
    truth = decode(path, 64, 64)
    assert max(error(frame.glance, truth[round(frame.time * 25)]) for frame in frames_of(path)) < 4


def test_camera_footage_is_skimmed_except_around_a_cut(library, tmp_path):
    frames = pan("cat", 3.6, size=(1280, 720), travel=0.05) + pan("coffee", 3.4, size=(1280, 720), travel=0.05)
    path = write(
        tmp_path / "a.mov", frames, 25, "libx265", options={"x265-params": "keyint=25:scenecut=0:log-level=none"}
    )
    assert [frame.time for frame in frames_of(path) if not 3 < frame.time < 4] == list(range(7))
    assert [shot.end for shot in library.shots(path)] == pytest.approx([3.6, 7], abs=0.05)


@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile real.mp4\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nreal.mp4\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_dressed_as_a_video_opens_nothing(text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "real.mp4", still("cat", 1))
    (tmp_path / "list.mp4").write_text(text)
    with pytest.raises(BadFileError, match="playlist"):
        probe(tmp_path / "list.mp4")


def test_one_frame_is_a_video_unless_it_is_a_gif(tmp_path):
    assert len(frames_of(write(tmp_path / "a.mp4", [photo("cat")]))) == 1
    with pytest.raises(NotVideoError):
        probe(write(tmp_path / "a.gif", [photo("cat")], 25, "gif", "rgb8"))


def test_a_read_error_is_not_taken_for_the_end_of_the_file(tmp_path, monkeypatch):
    class Dropping(io.FileIO):
        def read(self, size=-1):
            if self.tell() > 200_000:
                raise OSError(5, "Input/output error")
            return super().read(size)

    path = write(tmp_path / "a.mkv", pan("bricks", 4), 25, "mjpeg", "yuvj420p")
    monkeypatch.setattr(type(path), "open", lambda path, *_, **__: Dropping(path))
    with pytest.raises(AccessError, match="input/output error"):
        frames_of(path)
