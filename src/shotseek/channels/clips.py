"""Cut a stream of frames into clips at 25 frames a second, as the colour and depth features need."""

from collections.abc import Callable

import numpy as np

from shotseek.arrays import Array
from shotseek.media.frame import Frame

RATE, SIDE, LONGEST_SECONDS = 25, 160, 10


def small_size(frame: Frame) -> tuple[int, int]:
    scale = SIDE / max(frame.size)
    return max(8, round(frame.size[0] * scale)), max(8, round(frame.size[1] * scale))


class Clips:
    """Hands over each clip's start and pictures. None runs across a cut or lasts over ten seconds."""

    def __init__(self, take: Callable[[float, Array], None]) -> None:
        self._take = take
        self._times: list[float] = []
        self._pictures: list[Array] = []

    def push(self, frame: Frame, picture: Array) -> None:
        if self._times and (
            frame.boundary is not None
            or frame.time - self._times[0] >= LONGEST_SECONDS
            or picture.shape != self._pictures[0].shape
        ):
            self.finish()
        self._times.append(frame.time)
        self._pictures.append(picture)

    def finish(self) -> None:
        if self._times:
            times = np.array(self._times)
            wanted = np.arange(times[0], times[-1] + 0.5 / RATE, 1 / RATE)
            nearest = ((times[1:] + times[:-1]) / 2).searchsorted(wanted)
            self._take(self._times[0], np.array(self._pictures)[nearest])
        self._times, self._pictures = [], []
