"""Compare two sound tracks by their spectrograms, which lossy coding keeps and any other words or music change."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from shotseek.arrays import Array
from shotseek.notation import clock

RATE = 32_000
_WINDOW, _HOP = 1024, 512
_EDGES = np.unique(np.geomspace(3, 480, 24).astype(int))
"""The first bins of the bands, from about 100 Hz to 15 kHz."""
_SPEECH_BANDS = _EDGES[:-1] * RATE / _WINDOW < 3000
"""Those that every usable encoding keeps."""
_SLACK_HOPS = 20
_SMOOTHED_HOPS = 12
"""A fifth of a second: about one syllable."""
_SILENCE = 1e-7
"""70 dB under full scale."""
_MASKED = 10**-2.7
"""A band 27 dB under the moment's whole sound may be dropped or filled by an encoder."""
_MOST_RATIO = 10**0.55
"""5.5 dB. AAC, MP3 and Opus at 48 kb/s a channel stay within it."""
_GAINS = (0.24, 4.2)
"""Mixing channels up or down changes the level by up to 6 dB."""


@dataclass(frozen=True)
class Spectrogram:
    """A sound track's power, by hop, channel and band."""

    start: float
    power: Array

    @property
    def is_silent(self) -> bool:
        """Whether nothing in it can be heard."""
        return not self.power.size or bool(self.power.sum(axis=2).max() < _SILENCE)


def spectrogram(blocks: Iterable[tuple[float, Array]]) -> Spectrogram:
    """From timed blocks of channels x samples."""
    start, parts, held = 0.0, [], list[Array]()
    for number, (time, block) in enumerate(blocks):
        start = start if number else time
        held.append(block)
        if len(held) > 200:
            samples = np.hstack(held)
            parts.append(_power(samples))
            held = [samples[:, len(parts[-1]) * _HOP :]]
    if held:
        parts.append(_power(np.pad(np.hstack(held), [(0, 0), (0, _WINDOW)])))
    return Spectrogram(start, np.concatenate(parts) if parts else np.zeros((0, 1, len(_EDGES) - 1), np.float32))


def _power(samples: Array) -> Array:
    if samples.shape[1] < _WINDOW:
        return np.zeros((0, len(samples), len(_EDGES) - 1), np.float32)
    windows = np.lib.stride_tricks.sliding_window_view(samples, _WINDOW, axis=1)[:, ::_HOP]
    spectra = np.fft.rfft(windows * np.hanning(_WINDOW).astype(np.float32)) * (4 / _WINDOW)
    bands = np.add.reduceat(np.abs(spectra) ** 2, _EDGES, axis=2)[..., :-1]
    return np.asarray(bands.swapaxes(0, 1), np.float32)


def sound_difference(kept: Spectrogram, other: Spectrogram, offset: float) -> str | None:
    """What the other track has that the kept one lacks or covers up, `offset` seconds later."""
    if other.is_silent:
        return None
    own = _aligned(kept.power, other.power, round((other.start + offset - kept.start) * RATE / _HOP))
    gain = other.power[..., _SPEECH_BANDS].sum(dtype=float) / (own[..., _SPEECH_BANDS].sum(dtype=float) + 1e-30)
    if not _GAINS[0] < gain < _GAINS[1]:
        return "has other sound"
    own, theirs = _smoothed(own * np.float32(gain)), _smoothed(other.power)
    floor = _MASKED * np.maximum(own, theirs).sum(axis=2, keepdims=True) + _SILENCE
    lacks = theirs + floor > _MOST_RATIO * (_loudest_near(own) + floor)
    covers = own + floor > _MOST_RATIO * (_loudest_near(theirs) + floor)
    differs = lacks.any(axis=(1, 2)) | covers[..., _SPEECH_BANDS].any(axis=(1, 2))
    # An encoder fades in and out, and pads.
    differs[: _SMOOTHED_HOPS // 2 + 3] = differs[-_SMOOTHED_HOPS // 2 - 3 :] = False
    if differs.any() or len(differs) < 2 * _SMOOTHED_HOPS:
        return f"has other sound at {clock(max(other.start + int(differs.argmax()) * _HOP / RATE, 0))}"
    return None


def _aligned(kept: Array, other: Array, guess: int) -> Array:
    """The kept track's hops that go with the other's, near a guess, with silence where it has none."""
    first = guess - _SLACK_HOPS
    padded = np.zeros((len(other) + 2 * _SLACK_HOPS, *other.shape[1:]), np.float32)
    inside = kept[max(first, 0) : max(first + len(padded), 0)]
    if len(inside):
        padded[max(-first, 0) :][: len(inside)] = inside
    levels, wanted = (np.cbrt(power.sum(axis=1)) for power in (padded, other))
    best = min(range(2 * _SLACK_HOPS + 1), key=lambda lag: cv2.norm(levels[lag : lag + len(other)], wanted))
    return padded[best : best + len(other)]


def _smoothed(power: Array) -> Array:
    return cv2.blur(power.reshape(len(power), -1), (1, _SMOOTHED_HOPS)).reshape(power.shape)


def _loudest_near(power: Array) -> Array:
    """The tracks are aligned only to within a hop, and an encoder smears an onset."""
    return cv2.dilate(power.reshape(len(power), -1), np.ones((3, 1), np.uint8)).reshape(power.shape)
