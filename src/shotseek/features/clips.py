"""Cut a stream of frames into clips at 25 frames a second, as the colour and depth features need."""

from collections.abc import Callable

import numpy as np

from shotseek.arrays import Array
from shotseek.media.frame import Frame
from shotseek.shots.windows import Windows

RATE, SIDE, LONGEST_SECONDS = 25, 160, 10


def small_size(frame: Frame) -> tuple[int, int]:
    """The width and height at which a frame goes into a clip."""
    scale = SIDE / max(frame.size)
    return max(8, round(frame.size[0] * scale)), max(8, round(frame.size[1] * scale))


def clips(take: Callable[[float, Array], None]) -> Windows[Array]:
    """Windows of pictures, which hand `take` each clip's start and its pictures at an even rate."""

    def resample(times: list[float], pictures: list[Array]) -> None:
        middles = (np.array(times[1:]) + times[:-1]) / 2
        take(times[0], np.array(pictures)[middles.searchsorted(np.arange(times[0], times[-1] + 0.5 / RATE, 1 / RATE))])

    return Windows(LONGEST_SECONDS, resample)
