"""Rough shots from frames that lie seconds apart, for the first pass."""

from collections.abc import Iterable, Iterator

from shotseek.media.frame import Frame
from shotseek.media.skim import SAME_SCENE, change
from shotseek.shots.key_frames import mark_key_frames

_LONG_GAP_SECONDS = 3.0


def mark_rough_shots(frames: Iterable[Frame]) -> Iterator[Frame]:
    """A frame of another scene opens a shot. One that stands for a long time is a key frame, whatever it shows."""
    last = 0.0
    for frame in mark_key_frames(_boundaries(frames)):
        frame.key |= frame.time - last > _LONG_GAP_SECONDS
        last = frame.time
        yield frame


def _boundaries(frames: Iterable[Frame]) -> Iterator[Frame]:
    """Unless the encoder shows where it is, a cut is put halfway between the frames on its two sides."""
    before: Frame | None = None
    for frame in frames:
        frame.is_sample = True
        if before and change(before, frame) > SAME_SCENE:
            frame.boundary = round(frame.time if frame.may_follow_cut else (before.time + frame.time) / 2, 6)
        yield (before := frame)
