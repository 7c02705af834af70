import av
import numpy as np
import pytest
from footage import decode, error, photo, still, write

from shotseek.errors import AccessError, UsageError
from shotseek.media.probe import probe


@pytest.fixture
def source(folder):
    """Frame n has the grey level 2n, and a tone sounds from 2.0 to 2.5 s."""
    seconds = np.arange(4 * 48000) / 48000
    tone = np.sin(seconds * 2 * np.pi * 440) * ((seconds >= 2) & (seconds < 2.5)) / 2
    return write(
        folder / "a.mp4", [np.full((64, 96, 3), 2 * n, np.uint8) for n in range(100)], options={"crf": "1"}, sound=tone
    )


@pytest.mark.parametrize("name", ["cut.mp4", "cut.mkv", "cut.mov", "cut.webm"])
def test_picture_and_sound_are_cut_at_the_times_given(name, source, library, tmp_path):
    library.export(source, "0:01.4", 3, tmp_path / name)
    assert [frame.mean() for frame in decode(tmp_path / name)] == pytest.approx(range(70, 150, 2), abs=1.5)
    with av.open(str(tmp_path / name)) as container:
        assert container.duration / 1e6 == pytest.approx(1.6, abs=0.03)
        loud = [f.time + np.flatnonzero(abs(f.to_ndarray()[0]) > 0.2) / 48000 for f in container.decode(audio=0)]
    assert (np.concatenate(loud).min(), np.concatenate(loud).max()) == pytest.approx((0.6, 1.1), abs=0.025)


def test_orientation_and_odd_sizes_are_kept(folder, library, tmp_path):
    path = write(
        folder / "a.mp4",
        still("cat", 1, size=(321, 241)),
        layout="yuv444p",
        prepare=lambda _, s: s.set_display_rotation(90),
    )
    library.export(path, 0.2, 0.8, tmp_path / "cut.mp4")
    assert (probe(tmp_path / "cut.mp4").info.width, probe(tmp_path / "cut.mp4").info.height) == (241, 321)
    assert error(decode(tmp_path / "cut.mp4")[0], photo("cat")) < 5


def test_nothing_is_overwritten_unasked_and_the_source_never(source, library, tmp_path):
    (tmp_path / "cut.mp4").write_text("precious")
    with pytest.raises(AccessError, match="--force"):
        library.export(source, 0, 1, tmp_path / "cut.mp4")
    assert (tmp_path / "cut.mp4").read_text() == "precious"
    library.export(source, 0, 1, tmp_path / "cut.mp4", force=True)
    assert len(decode(tmp_path / "cut.mp4")) == 25
    with pytest.raises(UsageError, match="source"):
        library.export(source, 0, 1, source, force=True)
