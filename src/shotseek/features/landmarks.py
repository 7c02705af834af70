"""Landmark hashes of sound: pairs of peaks in its spectrogram (Wang 2003).

They outlast compression, noise and a voice-over.
"""

import cv2
import numpy as np

from shotseek.arrays import Array

RATE, _WINDOW, _HOP = 8000, 512, 128
STEP = _HOP / RATE
_REACH = (15, 15)
"""A peak is the highest within so many bins and steps."""
_PEAKS_A_SECOND, _PARTNERS, _FURTHEST_STEPS, _FURTHEST_BINS = 22, 3, 63, 63
_SILENCE = 1e-3


def landmarks(samples: Array) -> tuple[Array, Array]:
    """The time and the hash of each."""
    if len(samples) < 2 * _WINDOW:
        return np.zeros(0), np.zeros(0, np.int32)
    frames = np.lib.stride_tricks.sliding_window_view(samples, _WINDOW)[::_HOP] * np.hanning(_WINDOW).astype(np.float32)
    levels = np.abs(np.fft.rfft(frames)[:, 8:248]).astype(np.float32)
    logs = cv2.GaussianBlur(np.log(levels + _SILENCE), (3, 3), 0.7)
    # A hum is as loud at every step, and so has no peak that stands out in time.
    is_peak = (logs == cv2.dilate(logs, np.ones(_REACH, np.uint8))) & (logs > cv2.blur(logs, (1, 63)) + 0.3)
    steps, bins = np.nonzero(is_peak & (levels > 10 * _SILENCE))
    seconds = (steps * STEP).astype(int)
    order = np.lexsort((-logs[steps, bins], seconds))
    kept = np.sort(order[np.arange(len(order)) - seconds.searchsorted(seconds[order]) < _PEAKS_A_SECOND])
    steps, bins, paired, times, hashes = steps[kept], bins[kept], np.zeros(len(kept), int), [], []
    for ahead in range(1, 4 * _PARTNERS):
        later, across = steps[ahead:] - steps[:-ahead], bins[ahead:] - bins[:-ahead]
        good = (later > 1) & (later <= _FURTHEST_STEPS) & (np.abs(across) <= _FURTHEST_BINS)
        good = np.flatnonzero(good & (paired[: len(good)] < _PARTNERS))
        paired[good] += 1
        times.append(steps[good] * STEP)
        hashes.append(bins[good] << 13 | (across[good] + 64) << 6 | later[good])
    return np.concatenate(times), np.concatenate(hashes).astype(np.int32)


def loosened(times: Array, hashes: Array) -> tuple[Array, Array]:
    """A query's landmarks, each also with its peaks one step nearer and farther, since its steps fall elsewhere."""
    return np.tile(times, 3), np.concatenate([hashes - 1, hashes, hashes + 1])


def pairs(hashes: Array, others: Array) -> tuple[Array, Array]:
    """The places in each of all equal hashes."""
    order = np.argsort(hashes, kind="stable")
    first, last = (hashes[order].searchsorted(others, side) for side in ("left", "right"))
    counts = last - first
    own = np.repeat(first - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
    return order[own], np.repeat(np.arange(len(others)), counts)


def best_offset(times: Array, offsets: Array) -> tuple[float, Array]:
    """The offset that most pairs agree on, and the distinct times at which they do."""
    if not len(offsets):
        return 0.0, times
    steps = np.sort(np.rint(offsets / STEP))
    best = steps[(steps.searchsorted(steps + 1, "right") - steps.searchsorted(steps - 1)).argmax()] * STEP
    return float(best), np.unique(times[np.abs(offsets - best) < 1.6 * STEP])
