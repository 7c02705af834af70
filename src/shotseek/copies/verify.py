"""From an alignment to the ranges that are surely the same footage."""

from bisect import bisect
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from shotseek.channels.fingerprint.alignment import Alignment, Piece, align, sample_rate
from shotseek.channels.fingerprint.changes import BLANK, CONFLICT, MOVING, NARROW, STILL
from shotseek.channels.fingerprint.detail import Closeness, look_closely
from shotseek.channels.fingerprint.lines import Line
from shotseek.channels.fingerprint.trace import Trace
from shotseek.media.reading import Source

_LEAST_SECONDS = 1.0
_EDGE_SECONDS = 0.5
_SPOT_SECONDS = 10
_SKIMMED_RATE = 2.7
_LOOK_SECONDS, _MOST_LOOKS = 10, 6


@dataclass(frozen=True, eq=False)
class Footage:
    video: str
    trace: Trace
    cuts: list[float]
    source: Source | None
    """Where it can be decoded, if anywhere."""

    @property
    def seconds(self) -> float:
        return self.trace.end

    @cached_property
    def decoded(self) -> Trace | None:
        return Trace.decoded(self.source, self.seconds) if self.source else None

    def is_covered(self, start: float, end: float) -> bool:
        slack = min(_EDGE_SECONDS, 0.15 * self.seconds)
        return start <= slack and end >= self.seconds - slack

    def shot_seconds(self, time: float) -> float:
        bounds, shot = [0, *self.cuts, self.seconds], bisect(self.cuts, time)
        return bounds[shot + 1] - bounds[shot]

    def bounds_near(self, time: float, reach: float) -> list[float]:
        """Where shots start or end."""
        return [bound for bound in (0, *self.cuts, self.seconds) if abs(bound - time) <= reach]


@dataclass(frozen=True)
class Match:
    a: Footage
    b: Footage
    start: float
    end: float
    """In `a`."""
    score: float
    alignment: Alignment
    background: bool = False
    """Whether the pictures are only a background to different sound."""

    @property
    def b_range(self) -> tuple[float, float]:
        start, end = np.clip(self.alignment.line(np.array([self.start, self.end])), 0, self.b.seconds).tolist()
        return start, end

    @property
    def is_whole(self) -> bool:
        return self.a.is_covered(self.start, self.end) and self.b.is_covered(*self.b_range) and not self.background

    def then(self, onward: "Match") -> "Match | None":
        """The match that follows from this one and another of its `b`, if both are of much the same range."""
        (start, end), first, second = self.b_range, self.alignment, onward.alignment
        if abs(start - onward.start) > _EDGE_SECONDS or abs(end - onward.end) > _EDGE_SECONDS:
            return None
        line = Line(second.line.speed * first.line.speed, float(second.line(first.line.offset)))
        where = second.fit.b @ np.linalg.inv(second.fit.a) @ first.fit.b
        if min(first.fit.a_share, first.fit.b_share, second.fit.a_share, second.fit.b_share) < 0.9:
            return None
        alignment = replace(first, line=line, fit=replace(first.fit, b=where), overlay=first.overlay | second.overlay)
        return Match(self.a, onward.b, self.start, self.end, min(self.score, onward.score), alignment)

    def swapped(self) -> "Match":
        return Match(self.b, self.a, *self.b_range, self.score, self.alignment.swapped(), self.background)


def match(
    a: Footage, b: Footage, time_a: float, time_b: float, reach: float = np.inf, tried: set[object] | None = None
) -> list[Match]:
    """The copies on the alignment that runs near these two moments, unless that one is among those `tried`."""
    alignment = align(a.trace, b.trace, time_a, time_b, reach)
    # Two skimmed videos can be aligned as they are only if both were sampled at the same instants.
    # A spot check, for which a search is waiting, makes do.
    skimmed = max(sample_rate(a.trace, time_a), sample_rate(b.trace, time_b)) < _SKIMMED_RATE
    if (
        skimmed
        and reach == np.inf
        and b.decoded
        and alignment
        and not all(p.kind == MOVING and p.score > 0.95 for p in alignment.pieces)
    ):
        alignment = align(a.trace, b.decoded, time_a, time_b, reach)
    if alignment is None:
        return []
    if tried is not None:
        ends = (alignment.pieces[0].start, alignment.pieces[-1].end)
        key = frozenset((side, round(float(t) * 2)) for end in ends for side, t in ((a, end), (b, alignment.line(end))))
        if key in tried:
            return []
        tried.add(key)
    if all(piece.kind != MOVING for piece in alignment.pieces):
        # Without two splices no closer look could make it a copy.
        edges = [alignment.pieces[0].start, *(piece.end for piece in alignment.pieces)]
        if len({time for time, splices in (_edge(a, b, alignment.line, edge) for edge in edges) if splices}) < 2:
            return []
    runs: list[list[tuple[Piece, Closeness]]] = [[]]
    for piece in alignment.pieces:
        closeness = _closeness(a, b, alignment, piece)
        if closeness == Closeness.DIFFERENT:
            runs.append([])
        else:
            runs[-1].append((piece, closeness))

    return [found for run in runs if run and (found := _judge(a, b, alignment, run))]


def _judge(a: Footage, b: Footage, alignment: Alignment, run: list[tuple[Piece, Closeness]]) -> Match | None:
    (start, splices_in), (end, splices_out) = (
        _edge(a, b, alignment.line, t) for t in (run[0][0].start, run[-1][0].end)
    )
    best = max(closeness for _, closeness in run)
    # Slight evidence needs a splice at each end, since two takes can agree for a while and then drift apart.
    # A still picture counts only as a whole shot of both, since one quiet hour looks like any other.
    needed = 0 if any(piece.kind == MOVING for piece, _ in run) else 1 if best == Closeness.SAME else 2
    if best < Closeness.ALIKE or min(splices_in, splices_out) < needed:
        return None
    shown = [piece for piece, closeness in run if closeness > Closeness.PLAIN]
    score = float(np.average([piece.score for piece in shown], weights=[p.end - p.start + 1e-6 for p in shown]))
    found = Match(a, b, max(start, 0), min(end, a.seconds), max(score, 0), alignment)
    if not (a.is_covered(start, end) or b.is_covered(*found.b_range)):
        # Black or bars beside a partial copy are no part of it.
        start = shown[0].start if shown[0].start - start > _LEAST_SECONDS else found.start
        end = shown[-1].end if end - shown[-1].end > _LEAST_SECONDS else found.end
        found = replace(found, start=start, end=end)
    return found if found.end - found.start >= _LEAST_SECONDS or found.is_whole else None


def _uncertainty(a: Footage, b: Footage, line: Line, time: float) -> float:
    """Seconds, from how sparse the traces are."""
    return 1.4 / max(1.5, min(sample_rate(a.trace, time), sample_rate(b.trace, float(line(time)))))


def _edge(a: Footage, b: Footage, line: Line, time: float) -> tuple[float, int]:
    """The cut at which a copy's edge lies, if there is one, and in how many of the two videos there is."""
    time_b = float(line(time))
    reach = 0.25 + 1.1 * _uncertainty(a, b, line, time)
    own = a.bounds_near(time, reach)
    theirs = [float(line.inverse()(bound)) for bound in b.bounds_near(time_b, reach)]
    return min([*own, *theirs], key=lambda bound: abs(bound - time), default=time), bool(own) + bool(theirs)


def _closeness(a: Footage, b: Footage, alignment: Alignment, piece: Piece) -> Closeness:
    if piece.kind not in (STILL, NARROW):
        return {MOVING: Closeness.SAME, BLANK: Closeness.PLAIN, CONFLICT: Closeness.DIFFERENT}[piece.kind]
    length = piece.end - piece.start
    if length < _LEAST_SECONDS and not (a.is_covered(piece.start, piece.end) and b.seconds < 2 * _LEAST_SECONDS):
        return Closeness.PLAIN
    if a.source is None or b.source is None:
        return Closeness.DIFFERENT
    doubtful = piece.kind == NARROW and (piece.score < 0.9 or length < 2.6)
    count = min(_MOST_LOOKS, 1 + doubtful + int(length // _LOOK_SECONDS))
    # Slides can differ in one word. Movements that differ show at a size which spares a blurred copy.
    side = 320 if piece.kind == STILL else 176
    slack = _uncertainty(a, b, alignment.line, piece.start) / 1.4
    best = Closeness.PLAIN
    for number in range(count):
        time = piece.start + length * (number + 0.3) / count
        seen = look_closely(a.source, b.source, alignment, time, length / count / 2, slack, side)
        if seen == Closeness.DIFFERENT:
            return seen
        best = max(best, seen)
    return best


def are_duplicates(a: Footage, b: Footage) -> bool:
    """Whether two videos are whole copies, judged quickly from a few stretches if they are long."""
    if abs(a.seconds - b.seconds) > _EDGE_SECONDS:
        return False
    for share in (0.5,) if a.seconds <= 2 * _SPOT_SECONDS else (0.5, 0, 0.25, 0.75, 1):
        time = min(max(share * a.seconds, 0.1), a.seconds - 0.1)
        start, end = max(0, time - _SPOT_SECONDS), min(a.seconds, time + _SPOT_SECONDS)
        spans = [(m.start, m.end, m.b_range[0]) for m in match(a, b, time, time, _SPOT_SECONDS)]
        if not any(
            s <= start + _EDGE_SECONDS and e >= end - _EDGE_SECONDS and abs(s - t) < _EDGE_SECONDS for s, e, t in spans
        ):
            return False
    return True
