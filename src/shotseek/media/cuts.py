"""Place a cut to the frame. Indexing does not decode every frame, so it knows a cut only to a tenth of a second."""

from contextlib import suppress
from itertools import islice, pairwise

from shotseek.errors import FileError
from shotseek.media.container import open_video
from shotseek.media.differences import difference
from shotseek.media.reading import Needs, Source

_REACH_SECONDS = 0.25
_CLEAR = 2.0
"""A cut changes the picture this many times more than any step near it. A dissolve has no such step, and stays put."""
_EVERY_FRAME = Needs(side=160, rate=1000, exact=True)
_COUNTED_FROM_FIRST_PICTURE = ("avi", "mpegts", "mpeg")


def exact_cut(source: Source, time: float) -> float:
    """The time of the first frame after the cut that lies near a time."""
    with suppress(FileError):
        frames = source.read(max(0, time - _REACH_SECONDS), time + _REACH_SECONDS, _EVERY_FRAME)
        glances = [(frame.time, frame.glance) for frame in frames if abs(frame.time - time) <= _REACH_SECONDS]
        steps = sorted((difference(a, b), at) for (_, a), (at, b) in pairwise(glances))
        # An interlaced frame may hold a field of each shot, which makes two large steps.
        if len(steps) > 2 and steps[-1][0] > _CLEAR * steps[-3][0] + 1:
            return steps[-1][1]
    return time


def first_picture(source: Source) -> float:
    """The time from which an editing system counts a file's frames."""
    with suppress(FileError):
        with open_video(source.path) as (container, _):
            if container.format.name not in _COUNTED_FROM_FIRST_PICTURE:
                return 0.0
        return min((frame.time for frame in islice(source.read(0, 5, _EVERY_FRAME), 1)), default=0.0)
    return 0.0
