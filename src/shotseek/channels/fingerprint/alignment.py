"""Align two thumbnail sequences in time, and follow the alignment as far as it holds."""

from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from shotseek.arrays import Array
from shotseek.channels.fingerprint.changes import BLANK, CONFLICT, DIFFERENT, MOVING, NARROW, STILL, Chunk, compare
from shotseek.channels.fingerprint.geometry import GRID, Fit, fit_picture, refine, shared_textures
from shotseek.channels.fingerprint.sequence import ThumbnailSequence
from shotseek.channels.fingerprint.time_map import LEAST_FIT, SPEEDS, TimeMap, best_time_map, distances

_SEARCH_SECONDS, _ANCHOR_SECONDS, _CHUNK_SECONDS = 8.0, 2.5, 8.0
_PROOF = 0.72
_SURE_SECONDS = 2.0
_SURE = ((0.84, 0.5), (0.94, 0.35))
"""An agreement that is proof, and over what share of the picture. Two people making one gesture come close."""
_LEAST_PROOFS = 3
_STILL_SECONDS = 1.5
_GAP_SECONDS = 0.6
"""A mismatch this short, such as a flash or a transition seen at other instants, does not end a copy."""


@dataclass(frozen=True)
class Piece:
    """A range of `a` whose pictures agree with those of `b`."""

    start: float
    end: float
    kind: int
    """`MOVING` is proven. `NARROW` moves alike, but too little of it to be sure. `STILL` does not move.

    `BLANK` shows nothing."""
    score: float


@dataclass(frozen=True)
class Alignment:
    """How a range of one video lies over another, in time and in the picture."""

    pieces: list[Piece]
    """They follow each other without a gap."""
    time_map: TimeMap
    fit: Fit
    overlay: Array
    """Where, on the shared grid, the two differ even while they move alike: a logo, say."""

    def swapped(self) -> "Alignment":
        """The same alignment, from the other video's side."""
        pieces = [replace(p, start=float(self.time_map(p.start)), end=float(self.time_map(p.end))) for p in self.pieces]
        return Alignment(pieces, self.time_map.inverse(), self.fit.swapped(), self.overlay)


def align(
    a: ThumbnailSequence, b: ThumbnailSequence, time_a: float, time_b: float, reach: float = np.inf
) -> Alignment | None:
    """From a guess that these two moments show the same, give or take some seconds, and no farther than `reach`."""
    if len(a.near(time_a, 3)[0]) > 1.5 * len(b.near(time_b, 3)[0]) and sample_rate(a, time_a) > 1.5 * sample_rate(
        b, time_b
    ):
        # Each sample of the sparser sequence has a partner in the denser, but not the other way round.
        found = _align(b, a, time_b, time_a, reach)
        return found and found.swapped()
    return _align(a, b, time_a, time_b, reach)


def sample_rate(sequence: ThumbnailSequence, time: float) -> float:
    """How many pictures a second a sequence has around a time."""
    return len(sequence.near(time, 3)[0]) / max(0.1, min(time + 3, sequence.end) - max(time - 3, sequence.start))


def _align(a: ThumbnailSequence, b: ThumbnailSequence, time_a: float, time_b: float, reach: float) -> Alignment | None:
    times_a, pictures_a = a.near(time_a, _ANCHOR_SECONDS)
    times_b, pictures_b = b.near(time_b, _SEARCH_SECONDS)
    if not len(times_a) or not len(times_b):
        return None
    at = int(np.abs(times_a - time_a).argmin())
    stride = 1 + len(times_b) // 48
    found = fit_picture(pictures_a[at], pictures_b[::stride], int(np.abs(times_b[::stride] - time_b).argmin()))
    if found is None or found[1].similarity < LEAST_FIT - 0.1:
        return None
    fit, guess = found[1], TimeMap(1, time_b - time_a)
    for attempt in range(2):
        gaps = distances(shared_textures(pictures_a, fit.a), shared_textures(pictures_b, fit.b))
        time_map, peaked = best_time_map(times_a, times_b, gaps, at, guess)
        if attempt or peaked < 0.45:
            break
        # The geometry was fitted to a frame that may have been some way off in time.
        partners = np.abs(times_b - time_map(times_a)[:, None]).argmin(axis=1)
        best = int(gaps[np.arange(len(times_a)), partners].argmin())
        better = refine(pictures_a[best], pictures_b[partners[best]], fit)
        if np.allclose(better.b, fit.b, atol=0.004) and np.allclose(better.a, fit.a, atol=0.004):
            break
        fit = better
    if peaked < 0.45:
        return None
    return _follow(a, b, float(times_a[at]), time_map, fit, reach)


def _refit(time_map: TimeMap, chunks: list[Chunk]) -> TimeMap:
    """Fit the line to when the moving samples were met. The usual speeds are preferred while they fit as well."""
    times, partners = (
        np.concatenate([getattr(c, name)[c.states == MOVING] for c in chunks]) for name in ("times", "partners")
    )
    if len(times) < 4:
        return time_map
    spread = ((times - times.mean()) ** 2).sum()
    speed = (((times - times.mean()) * (partners - partners.mean())).sum() + 0.3 * time_map.speed) / (spread + 0.3)
    usual = SPEEDS[np.abs(SPEEDS - speed).argmin()]
    for plain in (1.0, usual):
        if abs(plain - speed) * np.ptp(times) < max(0.1, 1.2 * min(np.median(np.diff(times)), 0.4)):
            speed = plain
            break
    speed = np.clip(speed, 0.48, 2.1)
    return TimeMap(float(speed), float(np.median(partners - speed * times)))


def _follow(
    a: ThumbnailSequence, b: ThumbnailSequence, time: float, time_map: TimeMap, fit: Fit, reach: float
) -> Alignment | None:
    low, high = time - _ANCHOR_SECONDS, time + _ANCHOR_SECONDS
    anchor = compare(a, b, low, high, time_map, fit)
    if anchor is None or (anchor.states == CONFLICT).sum() > 2 + (anchor.states == MOVING).sum():
        return None
    better = _refit(time_map, [anchor])
    if np.abs(better(anchor.times) - time_map(anchor.times)).max() > 0.06:
        anchor = compare(a, b, low, high, better, fit) or anchor
    chunks, time_map = [anchor], better
    while True:
        times, states, agreement = (
            np.concatenate([getattr(c, name) for c in chunks]) for name in ("times", "states", "agreement")
        )
        states = np.where(
            np.concatenate([np.full(len(c.times), c.stray) for c in chunks]) & (states == MOVING), CONFLICT, states
        )
        first, last = _run(times, states, int(np.abs(times - time).argmin()))
        if first > last:
            return None
        back = times[first] - times[0] <= _GAP_SECONDS and low > max(
            a.start, time - reach, float(time_map.inverse()(b.start))
        )
        on = times[-1] - times[last] <= _GAP_SECONDS and high < min(
            a.end, time + reach, float(time_map.inverse()(b.end))
        )
        if not (back or on):
            break
        length = min(max(high - low, _CHUNK_SECONDS) / 2, 60) if high - low > 60 else _CHUNK_SECONDS
        if back:
            low -= length
            chunks[:0] = filter(None, [compare(a, b, low, low + length, time_map, fit)])
        if on:
            high += length
            chunks += filter(None, [compare(a, b, high - length, high, time_map, fit)])
        time_map = _refit(time_map, chunks)

    # A copy's edge lies between the last sample that agrees and the first that does not.
    edges = np.concatenate([[max(low, a.start)], (times[1:] + times[:-1]) / 2, [min(high, a.end)]])
    edges = np.clip(edges, float(time_map.inverse()(b.start)), float(time_map.inverse()(b.end)))
    run = slice(first, last + 1)
    pieces = _pieces(
        edges[first : last + 2], states[run], agreement[run], np.concatenate([c.breadth for c in chunks])[run]
    )
    proven = [chunk.overlay for chunk in chunks if 2 * (chunk.states == MOVING).sum() > len(chunk.states)]
    overlay = np.mean(proven, axis=0) > 0.5 if proven else np.zeros((GRID, GRID), bool)
    return Alignment(pieces, time_map, fit, overlay) if pieces else None


def _run(times: Array, states: Array, at: int) -> tuple[int, int]:
    """The first and last of the agreeing samples around `at`, across short gaps."""
    good = np.flatnonzero((states != DIFFERENT) & (states != CONFLICT))
    if not len(good):
        return 0, -1
    missed = np.diff(good) - 1
    breaks = np.flatnonzero(
        (missed > 0) & (times[good[1:] - 1] - times[good[:-1] + (missed > 0)] + 0.125 > _GAP_SECONDS)
    )
    nearest = int(np.abs(good - at).argmin())
    side = int(breaks.searchsorted(nearest))
    return int(good[breaks[side - 1] + 1 if side else 0]), int(good[breaks[side] if side < len(breaks) else -1])


def _pieces(edges: Array, states: Array, agreement: Array, breadth: Array) -> list[Piece]:
    """Long still or blank stretches are pieces of their own. What lies between them is proven or not as a whole."""
    kinds = np.full(len(states), MOVING)
    for state, first, last in _runs(states):
        if state == BLANK or (state == STILL and edges[last] - edges[first] >= _STILL_SECONDS):
            kinds[first:last] = state
    pieces = []
    for kind, first, last in _runs(kinds):
        score = 0.9
        if kind == MOVING:
            judged, proofs = agreement[first:last], (states[first:last] == MOVING).sum()
            bad = np.isin(states[first:last], (DIFFERENT, CONFLICT)).mean()
            score = float(judged[judged != 0].mean()) if judged.any() else score
            if (np.median(judged[judged != 0] if judged.any() else 1) < _PROOF or bad > 0.35) and (
                states[first:last] == CONFLICT
            ).any():
                kind = CONFLICT
            elif proofs < _LEAST_PROOFS:
                kind = STILL
            elif edges[last] - edges[first] < _SURE_SECONDS or not any(
                score >= least and breadth[first:last].mean() >= broad for least, broad in _SURE
            ):
                kind = NARROW
        pieces.append(Piece(float(edges[first]), float(edges[last]), kind, score))
    return pieces


def _runs(values: Array) -> list[tuple[int, int, int]]:
    """Each run of equal values: the value, its first index, and the index after its last."""
    runs, first = [], 0
    for value, members in groupby(values.tolist()):
        runs.append((value, first, first := first + len(list(members))))
    return runs
