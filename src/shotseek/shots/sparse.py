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
    """An encoder ends a group early at a cut. If the group is as long as ever, the cut is anywhere inside it."""
    before: Frame | None = None
    longest = 0.0
    for frame in frames:
        frame.is_sample = True
        if before:
            gap = frame.time - before.time
            if change(before, frame) > SAME_SCENE:
                is_exact = frame.kind != "I" or (abs(gap - longest) > 0.05 and longest > 0)
                frame.boundary = round(frame.time if is_exact else frame.time - gap / 2, 6)
            longest = max(longest, gap)
        yield (before := frame)
