"""Which time in one video goes with which in another."""

from dataclasses import dataclass

import numpy as np

from shotseek.arrays import Array

SPEEDS = np.array(
    [1, 24 / 25, 25 / 24, *(s**k for s in (1.1, 1.15, 1.2, 1.25, 4 / 3, 1.42, 1.5, 1.65, 1.8, 2) for k in (1, -1))]
)
LEAST_FIT = 0.55


@dataclass(frozen=True)
class TimeMap:
    """The time in `b` that goes with a time in `a`."""

    speed: float
    offset: float

    def __call__(self, time: "float | Array") -> Array:
        return np.asarray(self.speed * time + self.offset)

    def inverse(self) -> "TimeMap":
        """The map from `b` back to `a`."""
        return TimeMap(1 / self.speed, -self.offset / self.speed)


def distances(first: Array, second: Array) -> Array:
    """0 for equal textures, and about 1 for unrelated ones."""
    x, y = first.reshape(len(first), -1), second.reshape(len(second), -1)
    energy = (x * x).sum(axis=1)[:, None] + (y * y).sum(axis=1)
    return np.asarray((energy - 2 * x @ y.T) / (energy + 1))


def best_time_map(times_a: Array, times_b: Array, gaps: Array, at: int, guess: TimeMap) -> tuple[TimeMap, float]:
    """The line on which most samples of `a` near `at` meet their closest of `b`, and the share that do."""
    least = gaps.min(axis=1, keepdims=True)
    spread = np.minimum(np.median(gaps, axis=1, keepdims=True) - least, 0.5)
    weights = (least[:, 0] < 1 - LEAST_FIT) * np.exp(-0.5 * ((times_a - times_a[at]) / 2) ** 2)
    # In slow footage, samples just outside a copy have close partners too, but not as close.
    weights *= np.minimum(1, (np.quantile(least, 0.2) + 0.002) / (least[:, 0] + 0.002))
    closeness = np.exp(-(gaps - least) / (0.35 * spread + 0.15 * least + 0.002))
    rows = np.unique(np.clip(at + np.array([-6, -3, 0, 3, 6]), 0, len(times_a) - 1))
    columns = np.argsort(gaps[rows], axis=1)[:, :3]
    # A frame of a slower video is held for several samples, so the middle of the best ones is tried too.
    met_at = np.column_stack(
        [times_b[columns], np.median(times_b[columns], axis=1) + 0.06, times_b[columns[:, 0]] - 0.06]
    )
    through_a = np.append(np.repeat(times_a[rows], met_at.shape[1]), [times_a[at], times_a[at]])
    through_b = np.append(met_at, [guess(times_a[at]), times_a[at]])
    paths = through_b[:, None] + SPEEDS[:, None, None] * (times_a - through_a[:, None])
    places = np.interp(paths, times_b, np.arange(len(times_b)))
    sample = np.arange(len(times_a))
    met = np.maximum(
        closeness[sample, np.floor(places + 0.25).astype(int)], closeness[sample, np.ceil(places - 0.25).astype(int)]
    )
    inside = (paths > times_b[0] - 0.2) & (paths < times_b[-1] + 0.4)
    votes = (met * inside) @ weights
    votes[0] *= 1.12
    votes[0, -2:] *= [1.005, 1.01]
    speed, anchor = np.unravel_index(votes.argmax(), votes.shape)
    time_map = TimeMap(float(SPEEDS[speed]), float(through_b[anchor] - SPEEDS[speed] * through_a[anchor]))
    return time_map, float(votes[speed, anchor] / (inside[speed, anchor] @ weights + 1e-9))
