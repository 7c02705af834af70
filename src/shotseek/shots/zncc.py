"""Key frames by correlation and k-means within each group of pictures (Saoudi and Jai-Andaloussi)."""

from collections.abc import Iterable, Sequence
from typing import Generic, Literal, TypeVar

import numpy as np

from shotseek.arrays import Array, Picture
from shotseek.errors import UsageError
from shotseek.media.frame import Frame

Count = int | Literal["elbow"]
T = TypeVar("T")

_SIDE = 160
_LONGEST_GROUP, _INTRA_GROUP = 60, 12


def parse_count(typed: int | str) -> Count:
    """The number of clusters as a user typed it."""
    if typed == "elbow":
        return "elbow"
    if not str(typed).isdecimal() or not 1 <= int(typed) <= _LONGEST_GROUP:
        raise UsageError(f"k must be elbow, or a whole number from 1 to {_LONGEST_GROUP}, not {typed!r}")
    return int(typed)


def _centred(picture: Picture) -> tuple[Array, Array]:
    planes = np.ascontiguousarray(picture.reshape(-1, 3).T, np.float32)
    planes -= planes.mean(axis=1, keepdims=True)
    return planes, np.einsum("cp,cp->c", planes, planes)


def _correlation(first: tuple[Array, Array], second: tuple[Array, Array]) -> float:
    (x, energy_x), (y, energy_y) = first, second
    flat_x, flat_y = energy_x < 1e-3, energy_y < 1e-3
    values = np.einsum("cp,cp->c", x, y) / np.maximum(np.sqrt(energy_x * energy_y), 1e-12)
    return float(np.where(flat_x | flat_y, flat_x & flat_y, values).mean())


def zncc(a: Picture, b: Picture) -> float:
    """Zero-mean normalised cross-correlation, averaged over R, G and B. Two flat planes give 1, and one gives 0."""
    return _correlation(_centred(a), _centred(b))


def k_means(points: Array, most: int) -> list[tuple[float, list[float]]]:
    """Exactly, in one dimension: the least squared error and its centres, for each k up to `most` that is possible."""
    values = np.sort(np.asarray(points, float))
    sums, squares = (np.concatenate([[0], np.cumsum(v)]) for v in (values, values**2))
    sizes = np.arange(len(sums)) - np.arange(len(sums))[:, None]
    means = (sums - sums[:, None]) / np.maximum(sizes, 1)
    costs = np.where(sizes > 0, np.maximum(squares - squares[:, None] - sizes * means**2, 0), np.inf)
    best: Array = np.where(np.arange(len(sums)) == 0, 0, np.inf)
    splits: list[Array] = []
    solutions = []
    for _ in range(min(most, len(np.unique(values)))):
        totals = best[:, None] + costs
        splits.append(totals.argmin(axis=0))
        best, end, centres = totals.min(axis=0), len(values), []
        for split in reversed(splits):
            centres.append(float(means[split[end], end]))
            end = split[end]
        solutions.append((float(best[-1]), centres[::-1]))
    return solutions


def elbow(errors: Sequence[float]) -> int:
    """The place of the error farthest below the line between the ends, or the last if there are under three."""
    if len(errors) < 3:
        return len(errors) - 1
    scaled = (np.array(errors) - errors[-1]) / max(errors[0] - errors[-1], 1e-300)
    return int(np.argmax((np.linspace(1, 0, len(errors)) - scaled).round(12)))


def select(distances: Sequence[float], k: Count) -> list[int]:
    """The key frames of a group, given each later candidate's distance from the one before. The first is always one."""
    if not distances:
        return [0]
    points = np.array(distances)
    solutions = k_means(points, 8 if k == "elbow" else k)
    centres = solutions[1 + elbow([error for error, _ in solutions[1:]]) if k == "elbow" else -1][1]
    return [0, *sorted({1 + int(np.abs(points - centre).round(12).argmin()) for centre in centres})]


class Grouper(Generic[T]):
    """Gathers whatever a caller keeps of each candidate, and hands back each finished group with its key frames."""

    def __init__(self, k: Count) -> None:
        self._k = k
        self._kept: list[T] = []
        self._distances: list[float] = []
        self._previous: tuple[Array, Array] | None = None
        self._predicted = self._cut = False

    def wants(self, frame: Frame) -> bool:
        """Every frame must be offered here. B-frames are no candidates."""
        self._cut |= frame.boundary is not None
        return frame.kind != "B"

    def add(self, frame: Frame, kept: T) -> tuple[list[T], list[int]] | None:
        """The group that this candidate ends, if any. In a run of I-frames, all but each twelfth count as P."""
        longest = _LONGEST_GROUP if self._predicted else _INTRA_GROUP
        opens = self._cut or len(self._kept) >= longest or (frame.kind == "I" and self._predicted)
        finished = self.flush() if opens else None
        current = _centred(frame.picture(_SIDE))
        if self._kept and self._previous:
            same_size = current[0].shape == self._previous[0].shape
            self._distances.append(1 - max(0, _correlation(self._previous, current)) if same_size else 1)
        self._kept.append(kept)
        self._previous, self._cut, self._predicted = current, False, self._predicted or frame.kind == "P"
        return finished

    def flush(self) -> tuple[list[T], list[int]] | None:
        """End the group that is under way, and return it with its key frames."""
        finished = (self._kept, select(self._distances, self._k)) if self._kept else None
        self._kept, self._distances, self._predicted = [], [], False
        return finished


def key_times(frames: Iterable[Frame], k: Count) -> list[float]:
    """The times of the paper's key frames."""
    grouper = Grouper[float](k)
    groups = [grouper.add(frame, frame.time) for frame in frames if grouper.wants(frame)]
    return [group[0][index] for group in (*groups, grouper.flush()) if group for index in group[1]]
