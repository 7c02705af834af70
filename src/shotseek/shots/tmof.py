"""The temporally maximum occurrence frame (TMOF) of each second of a shot."""

from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

import numpy as np

from shotseek.arrays import Array
from shotseek.media.frame import Frame
from shotseek.media.pictures import fitted_size

T = TypeVar("T")
SIDE = 160
_SIGMA, _REACH = 2, 8
_CLOSE = 1e-5


def tmof(frames: Array) -> Array:
    """For each value of 8-bit frames, the peak of its histogram over time, smoothed by a Gaussian. Ties go low.

    A peak is within one deviation of some sample, so only those levels are tried.
    """
    samples = np.sort(frames.reshape(len(frames), -1), axis=0).astype(np.int16)
    peaks = samples[0].copy()
    varied = np.flatnonzero(samples[0] != samples[-1])
    samples, gaps = samples[:, varied], np.arange(-_REACH, _REACH + 1)
    kernel = np.exp(-0.5 * (gaps / _SIGMA) ** 2).astype(np.float32)
    # Row g holds the weights that a sample g levels away gives to the five levels around another.
    weights = np.array(
        [np.roll(np.pad(kernel, (0, 512 - len(kernel))), s - _REACH) for s in range(-_SIGMA, _SIGMA + 1)]
    ).T
    weights, best = np.ascontiguousarray(weights), np.zeros(len(varied), np.float32)
    levels = np.zeros(len(varied), np.int16)
    for sample in samples:
        heights = sum(weights.take((other - sample) & 511, axis=0) for other in samples)
        for shift, height in enumerate(np.transpose(heights), -_SIGMA):
            higher = height > best + _CLOSE
            np.copyto(best, height, where=higher)
            np.copyto(levels, sample + shift, where=higher)
    peaks[varied] = levels
    return np.asarray(peaks, np.uint8).reshape(frames.shape[1:])


def likest(frames: Array, synthetic: Array) -> int:
    """A TMOF is no real frame, and erases what moves fast. This one stands for it."""
    return int(np.abs(frames.astype(np.int16) - synthetic).reshape(len(frames), -1).sum(axis=1).argmin())


class Groups(Generic[T]):
    """Hands over the times of each second of a shot, and whatever was kept of its frames."""

    def __init__(self, take: Callable[[list[float], list[T]], None]) -> None:
        self._take = take
        self._times: list[float] = []
        self._kept: list[T] = []
        self._size = (0, 0)

    def push(self, frame: Frame, kept: T) -> None:
        if self._times and (
            frame.boundary is not None or frame.time >= self._times[0] + 0.97 or frame.size != self._size
        ):
            self.finish()
        self._times.append(frame.time)
        self._kept.append(kept)
        self._size = frame.size

    def finish(self) -> None:
        if self._times:
            self._take(self._times, self._kept)
        self._times, self._kept = [], []


def key_times(frames: Iterable[Frame]) -> list[float]:
    keys: list[float] = []

    def choose(times: list[float], pictures: list[Array]) -> None:
        keys.append(times[likest(stack := np.array(pictures), tmof(stack))])

    groups = Groups(choose)
    for frame in frames:
        groups.push(frame, frame.rgb(*fitted_size(*frame.size, SIDE)))
    groups.finish()
    return keys
