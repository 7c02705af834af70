"""Find the speech in some sound, and pack it into the recogniser's windows."""

import cv2
import numpy as np

from shotseek.arrays import Array
from shotseek.models.whisper.recogniser import RATE, VOICE_STEP, WINDOW_SECONDS, voice_chances

STEPS = RATE / VOICE_STEP
"""A second."""
_LEVEL, _SILENCE = 0.08, 1e-4
"""The root mean square that all sound is brought to, and below which it is not raised further."""
_VOICED, _MAYBE = 0.5, 0.12
"""Speech has a step this sure. It runs on while the detector has this much doubt, as it has under music."""
_SHORTEST, _PAD, _SLACK = 0.12, 0.4, 7.0
"""In seconds: the shortest speech, what is kept on each side of it, and how much earlier a window may end."""
_FRESH_SECONDS = 2.0


def loudness(samples: Array) -> Array:
    """The mean square of each step."""
    padded = np.pad(samples, (0, -len(samples) % VOICE_STEP))
    return np.asarray(np.square(padded).reshape(-1, VOICE_STEP).mean(axis=1))


def smoothed(values: Array, seconds: float) -> Array:
    """A running mean over steps."""
    return np.asarray(cv2.blur(values.astype(np.float64)[None], (max(1, round(seconds * STEPS)), 1))[0])


def levelled(samples: Array) -> Array:
    """With an even loudness from second to second. The recogniser drops quiet speech beside loud speech in silence."""
    power = smoothed(smoothed(loudness(samples), 1.0), 0.5)
    gain = _LEVEL / np.sqrt(np.maximum(power, _SILENCE**2))
    steps = np.arange(len(samples), dtype=np.float32) / VOICE_STEP - 0.5
    return np.asarray((samples * np.interp(steps, np.arange(len(gain)), gain)).clip(-1, 1), np.float32)


def pause(samples: Array) -> int:
    """The quietest place in some sound, where a cut is least likely to split a word."""
    return int(smoothed(loudness(samples), 0.3).round(10).argmin()) * VOICE_STEP if len(samples) else 0


def windows(samples: Array) -> tuple[list[Array], list[Array]]:
    """Those of speech, and those of what may be speech under music. Each is the numbers of the steps that fill it.

    After some seconds of music the detector stops listening for a voice, so it is also started afresh now and then.
    """
    count, fresh = len(samples) // VOICE_STEP, round(_FRESH_SECONDS * STEPS)
    chances = voice_chances(samples)[:count]
    spoken, afresh = _voiced(chances, _SHORTEST), np.zeros(count)
    for first in range(0, count, fresh):
        if spoken[first : first + fresh].mean() < 0.5:
            afresh[first : first + fresh] = voice_chances(samples[first * VOICE_STEP :][: fresh * VOICE_STEP])[
                : min(fresh, count - first)
            ]
    activity = smoothed(chances + np.sqrt(loudness(samples)[:count]) / _LEVEL, 0.2) if count else chances
    return _packed(spoken, activity), _packed(_voiced(afresh, 2 * _SHORTEST, 2 * _PAD) & ~spoken, activity)


def _voiced(chances: Array, shortest: float, pad: float = _PAD) -> Array:
    spoken = np.zeros(len(chances), bool)
    for first, last in np.flatnonzero(np.diff(chances > _MAYBE, prepend=False, append=False)).reshape(-1, 2):
        if (chances[first:last] > _VOICED).sum() >= shortest * STEPS:
            spoken[max(0, first - round(pad * STEPS)) : last + round(pad * STEPS)] = True
    return spoken


def _packed(spoken: Array, activity: Array) -> list[Array]:
    """The encoder costs the same however full a window is, so each is filled, up to a pause."""
    steps, full, found = np.flatnonzero(spoken), int(WINDOW_SECONDS * STEPS), []
    while len(steps):
        earliest = full - round(_SLACK * STEPS)
        cut = len(steps) if len(steps) <= full else earliest + int(activity[steps[earliest:full]].argmin())
        found.append(steps[:cut])
        steps = steps[cut:]
    return found
