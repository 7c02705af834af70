import struct
import zlib

import numpy as np
import pytest
from footage import error, photo
from PIL import Image

from shotseek.errors import BadFileError, UsageError
from shotseek.media.pictures import inside_bars
from shotseek.media.stills import from_array, read_still


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "gif", "heic", "tif"])
def test_each_format_is_read(suffix, tmp_path):
    Image.fromarray(photo("cat")).save(tmp_path / f"a.{suffix}")
    assert error(read_still(tmp_path / f"a.{suffix}"), photo("cat")) < 6


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "heic"])
def test_exif_rotation_is_applied_once(suffix, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(photo("cat"))).save(tmp_path / f"a.{suffix}", exif=exif.tobytes())
    assert read_still(tmp_path / f"a.{suffix}").shape == (240, 320, 3)
    assert error(read_still(tmp_path / f"a.{suffix}"), photo("cat")) < 6


@pytest.mark.parametrize("suffix", ["png", "gif", "webp"])
def test_transparency_is_white(suffix, tmp_path):
    Image.new("RGBA", (20, 20), (0, 0, 0, 0)).save(tmp_path / f"a.{suffix}")
    assert read_still(tmp_path / f"a.{suffix}").min() == 255


def test_sixteen_bits_keep_their_levels(tmp_path):
    Image.fromarray(np.full((8, 8), 128 * 257, np.uint16)).save(tmp_path / "a.png")
    assert (read_still(tmp_path / "a.png") == 128).all()


def test_a_huge_picture_is_refused_from_its_header(tmp_path):
    Image.new("L", (1, 1)).save(tmp_path / "a.png")
    content = bytearray((tmp_path / "a.png").read_bytes())
    content[16:24] = struct.pack(">II", 60_000, 60_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "a.png").write_bytes(content)
    with pytest.raises(BadFileError, match="over the limit"):
        read_still(tmp_path / "a.png")


def test_arrays_of_any_usual_type_agree():
    for pixels in (photo("cat") / 255, photo("cat").astype(np.uint16) * 257, photo("cat").astype(int)):
        assert (from_array(pixels) == photo("cat")).all()
    with pytest.raises(UsageError, match="from 0 to 1"):
        from_array(photo("cat").astype(float))


def test_bars_are_found_but_a_dark_edge_is_not():
    assert inside_bars(np.pad(photo("cat"), [(40, 40), (0, 0), (0, 0)])) == (slice(40, 280), slice(0, 320))
    assert inside_bars(np.pad(photo("cat"), [(80, 0), (0, 0), (0, 0)])) == (slice(0, 320), slice(0, 320))
