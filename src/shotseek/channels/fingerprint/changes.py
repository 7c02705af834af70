"""Judge, sample by sample, whether two aligned thumbnail sequences change alike.

That two pictures look alike proves little: so do two takes, or two hours from one camera. What proves a copy is that
they *change* alike, step after step. A stretch in which nothing changes is therefore kept apart as unproven.
"""

from dataclasses import dataclass

import numpy as np

from shotseek.arrays import Array
from shotseek.channels.fingerprint.geometry import GRID, Fit, shared_textures
from shotseek.channels.fingerprint.sequence import ThumbnailSequence
from shotseek.channels.fingerprint.signature import blur
from shotseek.channels.fingerprint.time_map import TimeMap

_STEP_SECONDS = 0.35
_SLACK_SECONDS = (0.08, 0.22)
_MOVING = 0.006
"""The mean squared change of texture, over a step, that is more than compression causes."""
_STEP_AGREES = 0.6
_POOLING = np.repeat(np.eye(GRID // 4, dtype=np.float32), 4, axis=1) / 4

DIFFERENT, STILL, MOVING, BLANK, CONFLICT, NARROW = range(6)


@dataclass(frozen=True)
class Chunk:
    """The judged samples of some seconds of an alignment."""

    times: Array
    states: Array
    agreement: Array
    breadth: Array
    """For each sample, the share of the picture that moves alike."""
    partners: Array
    """For each sample, when `b` shows it best."""
    overlay: Array
    stray: bool
    """Whether some part in the middle of the picture keeps moving otherwise than its partner."""


def _blocks(values: Array) -> Array:
    return np.asarray(_POOLING @ values @ _POOLING.T)


def _partners(times: Array, first: Array, times_b: Array, second: Array, time_map: TimeMap) -> tuple[Array, Array]:
    """For each texture, the closest blend of two consecutive ones of `b` near the line, and its time."""
    x, y = first.reshape(len(first), -1), second.reshape(len(second), -1)
    following = np.minimum(np.arange(len(y)) + 1, len(y) - 1)
    steps = y[following] - y
    lengths = (steps * steps).sum(axis=1)
    along = x @ steps.T - (y * steps).sum(axis=1)
    shares = np.clip(along / (lengths + 1e-6), 0, 1)
    errors = (y * y).sum(axis=1) - 2 * x @ y.T - 2 * shares * along + shares**2 * lengths
    when = times_b + shares * (times_b[following] - times_b)
    late = np.maximum(times_b - time_map(times)[:, None], time_map(times)[:, None] - times_b[following])
    slack = np.clip(0.6 * np.ptp(times) / len(times), *_SLACK_SECONDS)
    best = np.argmin(errors + 1e4 * np.maximum(late - slack, 0), axis=1)
    rows = np.arange(len(x))
    return (y[best] + shares[rows, best, None].astype(np.float32) * steps[best]).reshape(first.shape), when[rows, best]


def compare(
    a: ThumbnailSequence, b: ThumbnailSequence, start: float, end: float, time_map: TimeMap, fit: Fit
) -> Chunk | None:
    """Judge each sample of `a` from `start` to `end` against its partner in `b`."""
    times, pictures = a.between(start - 1.1, end + 1.1)
    times_b, pictures_b = b.between(float(time_map(start)) - 2.5, float(time_map(end)) + 2.5)
    if not len(times) or not len(times_b):
        return None
    first = shared_textures(pictures, fit.a)
    second, partners = _partners(times, first, times_b, shared_textures(pictures_b, fit.b), time_map)

    energy, error = _blocks(first**2 + second**2), _blocks((first - second) ** 2)
    textured = energy > 0.15
    agrees = textured & (error < 0.35 * energy)
    blank = textured.sum(axis=(1, 2)) < 2
    alike = ~blank & (agrees.sum(axis=(1, 2)) >= 0.45 * textured.sum(axis=(1, 2)))
    inside = (time_map(times) > b.start - 0.1) & (time_map(times) < b.end + 0.05)
    alike &= inside
    states = np.where(blank & inside, BLANK, np.where(alike, STILL, DIFFERENT))

    # Each sample's step runs to a later one, or at the end of a run from an earlier one.
    later = np.minimum(times.searchsorted(times + _STEP_SECONDS), len(times) - 1)
    earlier = np.maximum(times.searchsorted(times - _STEP_SECONDS, "right") - 1, 0)
    other = np.where(alike[later] & (later > np.arange(len(times))), later, earlier)
    stepped = alike & alike[other]
    change_a, change_b = (first[other] - first)[stepped], (second[other] - second)[stepped]
    agreement, overlay, stray = np.zeros(len(times)), np.zeros((GRID, GRID), bool), False
    breadth = np.zeros(len(times))
    if stepped.any():
        overlay = _overlay(first[alike], second[alike])
        power, product = ((change_a**2 + change_b**2) / 2) * ~overlay, change_a * change_b * ~overlay
        # Captions come and go in the lowest quarter, so there only agreement counts.
        low = slice(GRID * 3 // 4, None)
        captioned = product[:, low].sum(axis=(1, 2)) < 0.5 * power[:, low].sum(axis=(1, 2))
        power[captioned, low] = product[captioned, low] = 0
        amount = power.mean(axis=(1, 2))
        agreement[stepped] = product.mean(axis=(1, 2)) / (amount + 1e-9)
        agreed = agreement[stepped]
        states[stepped] = np.select(
            [(amount > _MOVING) & (agreed > _STEP_AGREES), (amount > 3 * _MOVING) & (agreed < _STEP_AGREES)],
            [MOVING, CONFLICT],
            STILL,
        )
        agreement[stepped] *= amount > _MOVING
        breadth[stepped] = (_blocks(product) > np.maximum(0.6 * _blocks(power), 3 * _MOVING)).mean(axis=(1, 2))
        # A figure on a plain ground has too little detail to be told from another.
        breadth *= textured.mean(axis=(1, 2)) > 0.7
        moved = states[stepped] == MOVING
        if moved.any():
            middle_power, middle_product = (_blocks(values[moved].mean(axis=0))[1:-2] for values in (power, product))
            stray = bool(
                ((middle_power > max(0.08, amount[moved].mean())) & (middle_product < 0.4 * middle_power)).any()
            )
    own = (times >= start) & (times < end)
    return Chunk(times[own], states[own], agreement[own], breadth[own], partners[own], overlay, stray)


def _overlay(first: Array, second: Array) -> Array:
    """Where the two differ all the time, and one of them changes far less than the other, or neither changes."""
    differs = blur(np.median(np.abs(first - second), axis=0), 1.0) > 0.33
    spreads = np.sort([blur(textures.std(axis=0), 1.0) for textures in (first, second)], axis=0)
    return np.asarray(blur((differs & (spreads[0] < 0.6 * spreads[1] + 0.1)).astype(np.float32), 1.0) > 0.25)
