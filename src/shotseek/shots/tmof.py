"""The temporally maximum occurrence frame (TMOF) of each second of a shot."""

from collections.abc import Iterable

import numpy as np

from shotseek.arrays import Array
from shotseek.media.frame import Frame
from shotseek.media.pictures import fitted_size
from shotseek.shots.windows import Windows

GROUP_SECONDS = 0.97
"""A second, less the jitter of a frame's time."""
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


def key_times(frames: Iterable[Frame]) -> list[float]:
    """For each second of each shot, the time of the frame that is most like its TMOF."""
    keys: list[float] = []

    def choose(times: list[float], pictures: list[Array]) -> None:
        keys.append(times[likest(stack := np.array(pictures), tmof(stack))])

    groups = Windows(GROUP_SECONDS, choose)
    for frame in frames:
        groups.push_frame(frame, frame.rgb(*fitted_size(*frame.size, SIDE)))
    groups.finish()
    return keys
