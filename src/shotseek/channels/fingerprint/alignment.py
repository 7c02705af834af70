"""Align two traces in time, and follow the alignment as far as it holds.

That two pictures look alike proves little: so do two takes, or two hours from one camera. What proves a copy is that
they *change* alike, step after step. A stretch in which nothing changes is therefore kept apart as unproven.
"""

from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from shotseek.arrays import Array
from shotseek.channels.fingerprint.geometry import GRID, Fit, fit_picture, refine, shared_textures
from shotseek.channels.fingerprint.signature import blur
from shotseek.channels.fingerprint.trace import Trace

SPEEDS = np.array([1, 24 / 25, 25 / 24, *(s**k for s in (1.1, 1.15, 1.2, 1.25, 4 / 3, 1.42, 1.5) for k in (1, -1))])
_SEARCH_SECONDS, _ANCHOR_SECONDS, _CHUNK_SECONDS = 8.0, 2.5, 8.0
_LEAST_FIT = 0.55
_STEP_SECONDS = 0.35
_SLACK_SECONDS = (0.08, 0.22)
_MOVING = 0.006
"""The mean squared change of texture, over a step, that is more than compression causes."""
_STEP_AGREES, _PROOF = 0.6, 0.72
_SURE_SECONDS = 2.0
_SURE = ((0.84, 0.5), (0.94, 0.35))
"""An agreement that is proof, and over what share of the picture. Two people making one gesture come close."""
_LEAST_PROOFS = 3
_STILL_SECONDS = 1.5
_GAP_SECONDS = 0.6
"""A mismatch this short, such as a flash or a transition seen at other instants, does not end a copy."""

DIFFERENT, STILL, MOVING, BLANK, CONFLICT, NARROW = range(6)


@dataclass(frozen=True)
class Line:
    """The time in `b` that goes with a time in `a`."""

    speed: float
    offset: float

    def __call__(self, time: "float | Array") -> Array:
        return np.asarray(self.speed * time + self.offset)

    def inverse(self) -> "Line":
        return Line(1 / self.speed, -self.offset / self.speed)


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
    pieces: list[Piece]
    """Consecutive."""
    line: Line
    fit: Fit
    overlay: Array
    """Where, on the shared grid, the two differ even while they move alike: a logo, say."""

    def swapped(self) -> "Alignment":
        pieces = [replace(p, start=float(self.line(p.start)), end=float(self.line(p.end))) for p in self.pieces]
        return Alignment(pieces, self.line.inverse(), self.fit.swapped(), self.overlay)


def align(a: Trace, b: Trace, time_a: float, time_b: float, reach: float = np.inf) -> Alignment | None:
    """From a guess that these two moments show the same, give or take some seconds, and no farther than `reach`."""
    if len(a.near(time_a, 3)[0]) > 1.5 * len(b.near(time_b, 3)[0]) and sample_rate(a, time_a) > 1.5 * sample_rate(
        b, time_b
    ):
        # Each sample of the sparser trace has a partner in the denser, but not the other way round.
        found = _align(b, a, time_b, time_a, reach)
        return found and found.swapped()
    return _align(a, b, time_a, time_b, reach)


def sample_rate(trace: Trace, time: float) -> float:
    return len(trace.near(time, 3)[0]) / max(0.1, min(time + 3, trace.end) - max(time - 3, trace.start))


def _align(a: Trace, b: Trace, time_a: float, time_b: float, reach: float) -> Alignment | None:
    times_a, pictures_a = a.near(time_a, _ANCHOR_SECONDS)
    times_b, pictures_b = b.near(time_b, _SEARCH_SECONDS)
    if not len(times_a) or not len(times_b):
        return None
    at = int(np.abs(times_a - time_a).argmin())
    stride = 1 + len(times_b) // 48
    found = fit_picture(pictures_a[at], pictures_b[::stride], int(np.abs(times_b[::stride] - time_b).argmin()))
    if found is None or found[1].likeness < _LEAST_FIT - 0.1:
        return None
    fit, guess = found[1], Line(1, time_b - time_a)
    for attempt in range(2):
        gaps = _distances(shared_textures(pictures_a, fit.a), shared_textures(pictures_b, fit.b))
        line, peaked = _best_line(times_a, times_b, gaps, at, guess)
        if attempt or peaked < 0.45:
            break
        # The geometry was fitted to a frame that may have been some way off in time.
        partners = np.abs(times_b - line(times_a)[:, None]).argmin(axis=1)
        best = int(gaps[np.arange(len(times_a)), partners].argmin())
        better = refine(pictures_a[best], pictures_b[partners[best]], fit)
        if np.allclose(better.b, fit.b, atol=0.004) and np.allclose(better.a, fit.a, atol=0.004):
            break
        fit = better
    if peaked < 0.45:
        return None
    return _follow(a, b, float(times_a[at]), line, fit, reach)


def _distances(first: Array, second: Array) -> Array:
    """0 for equal textures, and about 1 for unrelated ones."""
    x, y = first.reshape(len(first), -1), second.reshape(len(second), -1)
    energy = (x * x).sum(axis=1)[:, None] + (y * y).sum(axis=1)
    return np.asarray((energy - 2 * x @ y.T) / (energy + 1))


def _best_line(times_a: Array, times_b: Array, gaps: Array, at: int, guess: Line) -> tuple[Line, float]:
    """The line on which most samples of `a` near `at` meet their closest of `b`, and the share that do."""
    least = gaps.min(axis=1, keepdims=True)
    spread = np.minimum(np.median(gaps, axis=1, keepdims=True) - least, 0.5)
    weights = (least[:, 0] < 1 - _LEAST_FIT) * np.exp(-0.5 * ((times_a - times_a[at]) / 2) ** 2)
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
    line = Line(float(SPEEDS[speed]), float(through_b[anchor] - SPEEDS[speed] * through_a[anchor]))
    return line, float(votes[speed, anchor] / (inside[speed, anchor] @ weights + 1e-9))


@dataclass(frozen=True)
class _Chunk:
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
    return np.asarray(values.reshape(*values.shape[:-2], GRID // 4, 4, GRID // 4, 4).mean(axis=(-3, -1)))


def _partners(times: Array, first: Array, times_b: Array, second: Array, line: Line) -> tuple[Array, Array]:
    """For each texture, the closest blend of two consecutive ones of `b` near the line, and its time."""
    x, y = first.reshape(len(first), -1), second.reshape(len(second), -1)
    following = np.minimum(np.arange(len(y)) + 1, len(y) - 1)
    steps = y[following] - y
    lengths = (steps * steps).sum(axis=1)
    along = x @ steps.T - (y * steps).sum(axis=1)
    shares = np.clip(along / (lengths + 1e-6), 0, 1)
    errors = (y * y).sum(axis=1) - 2 * x @ y.T - 2 * shares * along + shares**2 * lengths
    when = times_b + shares * (times_b[following] - times_b)
    late = np.maximum(times_b - line(times)[:, None], line(times)[:, None] - times_b[following])
    slack = np.clip(0.6 * np.ptp(times) / len(times), *_SLACK_SECONDS)
    best = np.argmin(errors + 1e4 * np.maximum(late - slack, 0), axis=1)
    rows = np.arange(len(x))
    return (y[best] + shares[rows, best, None].astype(np.float32) * steps[best]).reshape(first.shape), when[rows, best]


def _compare(a: Trace, b: Trace, start: float, end: float, line: Line, fit: Fit) -> _Chunk | None:
    times, pictures = a.between(start - 1.1, end + 1.1)
    times_b, pictures_b = b.between(float(line(start)) - 2.5, float(line(end)) + 2.5)
    if not len(times) or not len(times_b):
        return None
    first = shared_textures(pictures, fit.a)
    second, partners = _partners(times, first, times_b, shared_textures(pictures_b, fit.b), line)

    energy, error = _blocks(first**2 + second**2), _blocks((first - second) ** 2)
    textured = energy > 0.15
    agrees = textured & (error < 0.35 * energy)
    blank = textured.sum(axis=(1, 2)) < 2
    alike = ~blank & (agrees.sum(axis=(1, 2)) >= 0.45 * textured.sum(axis=(1, 2)))
    inside = (line(times) > b.start - 0.1) & (line(times) < b.end + 0.05)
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
    return _Chunk(times[own], states[own], agreement[own], breadth[own], partners[own], overlay, stray)


def _overlay(first: Array, second: Array) -> Array:
    """Where the two differ all the time, and one of them changes far less than the other, or neither changes."""
    differs = blur(np.median(np.abs(first - second), axis=0), 1.0) > 0.33
    spreads = np.sort([blur(textures.std(axis=0), 1.0) for textures in (first, second)], axis=0)
    return np.asarray(blur((differs & (spreads[0] < 0.6 * spreads[1] + 0.1)).astype(np.float32), 1.0) > 0.25)


def _refit(line: Line, chunks: list[_Chunk]) -> Line:
    """Fit the line to when the moving samples were met. The usual speeds are preferred while they fit as well."""
    times, partners = (
        np.concatenate([getattr(c, name)[c.states == MOVING] for c in chunks]) for name in ("times", "partners")
    )
    if len(times) < 4:
        return line
    spread = ((times - times.mean()) ** 2).sum()
    speed = (((times - times.mean()) * (partners - partners.mean())).sum() + 0.3 * line.speed) / (spread + 0.3)
    usual = SPEEDS[np.abs(SPEEDS - speed).argmin()]
    for plain in (1.0, usual):
        if abs(plain - speed) * np.ptp(times) < max(0.1, 1.2 * min(np.median(np.diff(times)), 0.4)):
            speed = plain
            break
    speed = np.clip(speed, 0.62, 1.6)
    return Line(float(speed), float(np.median(partners - speed * times)))


def _follow(a: Trace, b: Trace, time: float, line: Line, fit: Fit, reach: float) -> Alignment | None:
    low, high = time - _ANCHOR_SECONDS, time + _ANCHOR_SECONDS
    anchor = _compare(a, b, low, high, line, fit)
    if anchor is None or (anchor.states == CONFLICT).sum() > 2 + (anchor.states == MOVING).sum():
        return None
    better = _refit(line, [anchor])
    if np.abs(better(anchor.times) - line(anchor.times)).max() > 0.06:
        anchor = _compare(a, b, low, high, better, fit) or anchor
    chunks, line = [anchor], better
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
            a.start, time - reach, float(line.inverse()(b.start))
        )
        on = times[-1] - times[last] <= _GAP_SECONDS and high < min(a.end, time + reach, float(line.inverse()(b.end)))
        if not (back or on):
            break
        length = min(max(high - low, _CHUNK_SECONDS) / 2, 60) if high - low > 60 else _CHUNK_SECONDS
        if back:
            low -= length
            chunks[:0] = filter(None, [_compare(a, b, low, low + length, line, fit)])
        if on:
            high += length
            chunks += filter(None, [_compare(a, b, high - length, high, line, fit)])
        line = _refit(line, chunks)

    # A copy's edge lies between the last sample that agrees and the first that does not.
    edges = np.concatenate([[max(low, a.start)], (times[1:] + times[:-1]) / 2, [min(high, a.end)]])
    edges = np.clip(edges, float(line.inverse()(b.start)), float(line.inverse()(b.end)))
    run = slice(first, last + 1)
    pieces = _pieces(
        edges[first : last + 2], states[run], agreement[run], np.concatenate([c.breadth for c in chunks])[run]
    )
    proven = [chunk.overlay for chunk in chunks if 2 * (chunk.states == MOVING).sum() > len(chunk.states)]
    overlay = np.mean(proven, axis=0) > 0.5 if proven else np.zeros((GRID, GRID), bool)
    return Alignment(pieces, line, fit, overlay) if pieces else None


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
