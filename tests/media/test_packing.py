import struct

import numpy as np
import pytest
from footage import error, package_folder, pan, photo, stereo_pair, write

from shotseek.errors import UsageError
from shotseek.media.disparity import disparity, filled
from shotseek.media.packing import Packing, name_tag, parse_override
from shotseek.media.pictures import resize
from shotseek.media.probe import probe
from shotseek.media.reading import Needs, Source


def packed(layout):
    packing, eyes = Packing.parse(layout), stereo_pair()
    picture = np.concatenate(eyes[:: -1 if packing.swapped else 1], int(packing.across))
    return [resize(picture, 320, 240) if packing.half else picture] * 3


def check(path, layout, claim=""):
    info = probe(path, claim).info
    assert (info.stereo, info.width, info.height) == (layout, 320, 240)
    view = next(iter(Source(path, info.stereo).read(0, 1, Needs()))).view(320)
    assert max(map(error, (view.picture, view.right), stereo_pair())) < 10


@pytest.mark.parametrize("layout", ["sbs", "tb", "half-sbs", "half-tb", "sbs-rl", "half-tb-rl"])
def test_every_layout_gives_each_eye_in_its_true_shape(folder, layout):
    check(write(folder / "a.mp4", packed(layout)), layout, parse_override(layout.upper()))


@pytest.mark.parametrize(
    ("mode", "layout"), [("left_right", "sbs"), ("right_left", "half-sbs-rl"), ("top_bottom", "half-tb")]
)
def test_matroskas_stereo_mode_is_read(folder, mode, layout):
    check(write(folder / "a.mkv", packed(layout), prepare=lambda _, s: s.metadata.update(stereo_mode=mode)), layout)


def test_h264_frame_packing_is_read(folder):
    check(write(folder / "a.mp4", packed("half-sbs"), options={"x264-params": "frame-packing=3"}), "half-sbs")


def test_mp4s_stereo_box_is_read(folder):
    content = bytearray(write(folder / "a.mp4", packed("tb")).read_bytes())
    box, moov = struct.pack(">I4sIB", 13, b"st3d", 0, 1), content.rindex(b"moov")
    for name in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"avc1"):
        at = content.index(name, moov) - 4
        struct.pack_into(">I", content, at, int.from_bytes(content[at : at + 4]) + len(box))
    at = content.index(b"avcC", moov) - 4
    (folder / "b.mp4").write_bytes(content[:at] + box + content[at:])
    check(folder / "b.mp4", "tb")


@pytest.mark.parametrize(
    ("name", "layout"),
    [
        ("Film.2010.3D.SBS.mkv", "any-sbs"),
        ("Film.HSBS.x264.mkv", "half-sbs"),
        ("Film (Half-OU).mkv", "half-tb"),
        ("film_hou.mp4", "half-tb"),
        ("film.TAB.RL.mp4", "any-tb-rl"),
        ("dive_180_LR.mp4", "any-sbs"),
        ("table house you.mp4", "None"),
        ("new_tab.mp4", "None"),
        ("Guitar TAB lesson.mp4", "None"),
        ("film.tab.mp4", "any-tb"),
        ("Film 3D tab.mp4", "any-tb"),
    ],
)
def test_name_tags(name, layout):
    assert str(name_tag(name)) == layout


def test_3d_is_never_guessed_and_a_tag_must_fit_the_picture(folder):
    assert probe(write(folder / "wide.mp4", packed("sbs"))).info.stereo is None
    check(write(folder / "a.SBS.mp4", packed("half-sbs")), "half-sbs")
    assert probe(folder / "a.SBS.mp4", "none").info.stereo is None
    news = probe(write(folder / "SBS news.mp4", pan("astronaut", 1)))
    assert (news.info.stereo, news.info.width) == (None, 320)
    assert "does not fit" in news.complaint
    assert "no depth" in probe(write(folder / "b.SBS.mp4", [np.hstack([photo("cat")] * 2)] * 3)).complaint
    with pytest.raises(UsageError, match="half-sbs"):
        parse_override("sideways")


def test_disparity_of_a_real_pair():
    (truth,) = np.load(package_folder("skimage") / "data" / "motorcycle_disp.npz").values()
    errors = filled(disparity(*stereo_pair(741, 500))) - truth
    assert (abs(errors[np.isfinite(truth)]) > 2).mean() < 0.15
