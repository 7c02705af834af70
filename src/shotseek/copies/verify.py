"""From an alignment to the ranges that are surely the same footage."""

from bisect import bisect
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from shotseek.channels.fingerprint.alignment import Alignment, Piece, align, sample_rate
from shotseek.channels.fingerprint.changes import BLANK, CONFLICT, MOVING, NARROW, STILL
from shotseek.channels.fingerprint.sequence import ThumbnailSequence
from shotseek.channels.fingerprint.time_map import TimeMap
from shotseek.copies.closeness import Closeness, look_closely
from shotseek.media.reading import Source

_LEAST_SECONDS = 1.0
_LEAST_SHOT = 0.4
"""Half a second between two cuts, give or take a sample."""
_SAME_LEVELS = 5
_EDGE_SECONDS = 0.5
_SPOT_SECONDS = 10
_SURE_NARROW = 0.92
"""The agreement at which a small moving part is enough. Two people making one gesture stay under it."""
_SKIMMED_RATE = 2.7
_LOOK_SECONDS, _MOST_LOOKS = 10, 6


@dataclass(frozen=True, eq=False)
class Footage:
    """A video as copy detection sees it."""

    video: str
    sequence: ThumbnailSequence
    cuts: list[float]
    source: Source | None
    """Where it can be decoded, if anywhere."""

    @property
    def seconds(self) -> float:
        """Its length."""
        return self.sequence.end

    @cached_property
    def decoded(self) -> ThumbnailSequence | None:
        """Its thumbnail sequence from the file itself, with nothing skimmed."""
        return ThumbnailSequence.decoded(self.source, self.sequence.start, self.seconds) if self.source else None

    def is_covered(self, start: float, end: float) -> bool:
        """Whether a range is all of it, give or take a moment at each end."""
        slack = min(_EDGE_SECONDS, 0.15 * self.seconds)
        return start <= slack and end >= self.seconds - slack

    def shot_seconds(self, time: float) -> float:
        """The length of the shot at a time."""
        bounds, shot = [0, *self.cuts, self.seconds], bisect(self.cuts, time)
        return bounds[shot + 1] - bounds[shot]

    def bounds_near(self, time: float, reach: float) -> list[float]:
        """Where shots start or end."""
        return [bound for bound in (0, *self.cuts, self.seconds) if abs(bound - time) <= reach]


@dataclass(frozen=True)
class Match:
    """A range of `a` that is the same footage as one of `b`."""

    a: Footage
    b: Footage
    start: float
    end: float
    """In `a`."""
    score: float
    alignment: Alignment
    background: bool = False
    """Whether the pictures are only a background to different sound."""
    is_edited: bool = False
    """Whether one side is set inside another picture, or runs backwards."""
    sound: Literal["same", "different", "absent"] | None = None

    @property
    def b_range(self) -> tuple[float, float]:
        """The range in `b`."""
        start, end = sorted(
            np.clip(self.alignment.time_map(np.array([self.start, self.end])), 0, self.b.seconds).tolist()
        )
        return start, end

    @property
    def is_whole(self) -> bool:
        """Whether it is all of both videos."""
        return self.a.is_covered(self.start, self.end) and self.b.is_covered(*self.b_range) and not self.background

    def then(self, onward: "Match") -> "Match | None":
        """The match that follows from this one and another of its `b`, if both are of much the same range."""
        (start, end), first, second = self.b_range, self.alignment, onward.alignment
        if self.is_edited or onward.is_edited:
            return None
        if abs(start - onward.start) > _EDGE_SECONDS or abs(end - onward.end) > _EDGE_SECONDS:
            return None
        time_map = TimeMap(second.time_map.speed * first.time_map.speed, float(second.time_map(first.time_map.offset)))
        where = second.fit.b @ np.linalg.inv(second.fit.a) @ first.fit.b
        if min(first.fit.a_share, first.fit.b_share, second.fit.a_share, second.fit.b_share) < 0.9:
            return None
        alignment = replace(
            first, time_map=time_map, fit=replace(first.fit, b=where), overlay=first.overlay | second.overlay
        )
        return Match(self.a, onward.b, self.start, self.end, min(self.score, onward.score), alignment)

    def swapped(self) -> "Match":
        """The same match, from the other video's side."""
        return Match(
            self.b,
            self.a,
            *self.b_range,
            self.score,
            self.alignment.swapped(),
            self.background,
            self.is_edited,
            self.sound,
        )


def match(a: Footage, b: Footage, time_a: float, time_b: float, tried: set[object] | None = None) -> list[Match]:
    """The copies on the alignment that runs near these two moments, unless that one is among those `tried`."""
    alignment = align(a.sequence, b.sequence, time_a, time_b)
    # Two skimmed videos can be aligned as they are only if both were sampled at the same instants.
    skimmed = max(sample_rate(a.sequence, time_a), sample_rate(b.sequence, time_b)) < _SKIMMED_RATE
    if skimmed and b.decoded and alignment and not all(p.kind == MOVING and p.score > 0.95 for p in alignment.pieces):
        alignment = align(a.sequence, b.decoded, time_a, time_b)
    if alignment is None:
        return []
    if tried is not None:
        ends = (alignment.pieces[0].start, alignment.pieces[-1].end)
        key = frozenset(
            (side, round(float(t) * 2)) for end in ends for side, t in ((a, end), (b, alignment.time_map(end)))
        )
        if key in tried:
            return []
        tried.add(key)
    if all(piece.kind != MOVING for piece in alignment.pieces):
        # Without two splices no closer look could make it a copy.
        edges = [alignment.pieces[0].start, *(piece.end for piece in alignment.pieces)]
        if len({time for time, splices in (_edge(a, b, alignment.time_map, edge) for edge in edges) if splices}) < 2:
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
        _edge(a, b, alignment.time_map, t) for t in (run[0][0].start, run[-1][0].end)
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
    is_whole_shot = {start, end} <= set(a.cuts) and alignment.time_map.speed == 1
    least = _LEAST_SHOT if is_whole_shot and best == Closeness.SAME else _LEAST_SECONDS
    return found if found.end - found.start >= least or found.is_whole else None


def _uncertainty(a: Footage, b: Footage, time_map: TimeMap, time: float) -> float:
    """Seconds, from how sparse the thumbnail sequences are."""
    return 1.4 / max(1.5, min(sample_rate(a.sequence, time), sample_rate(b.sequence, float(time_map(time)))))


def _edge(a: Footage, b: Footage, time_map: TimeMap, time: float) -> tuple[float, int]:
    """The cut at which a copy's edge lies, if there is one, and in how many of the two videos there is."""
    time_b = float(time_map(time))
    reach = 0.25 + 1.1 * _uncertainty(a, b, time_map, time)
    own = a.bounds_near(time, reach)
    theirs = [float(time_map.inverse()(bound)) for bound in b.bounds_near(time_b, reach)]
    return min([*own, *theirs], key=lambda bound: abs(bound - time), default=time), bool(own) + bool(theirs)


def _closeness(a: Footage, b: Footage, alignment: Alignment, piece: Piece) -> Closeness:
    if piece.kind not in (STILL, NARROW):
        return {MOVING: Closeness.SAME, BLANK: Closeness.PLAIN, CONFLICT: Closeness.DIFFERENT}[piece.kind]
    length = piece.end - piece.start
    if length < (_LEAST_SHOT if piece.kind == NARROW else _LEAST_SECONDS) and not (
        a.is_covered(piece.start, piece.end) and b.seconds < 2 * _LEAST_SECONDS
    ):
        return Closeness.PLAIN
    if a.source is None or b.source is None:
        return Closeness.DIFFERENT
    doubtful = piece.kind == NARROW and (piece.score < 0.9 or length < 2.6)
    count = min(_MOST_LOOKS, 1 + doubtful + int(length // _LOOK_SECONDS))
    # Slides can differ in one word. Movements that differ show at a size which spares a blurred copy.
    side = 320 if piece.kind == STILL else 176
    slack = _uncertainty(a, b, alignment.time_map, piece.start) / 1.4
    best = Closeness.PLAIN
    for number in range(count):
        time = piece.start + length * (number + 0.3) / count
        seen = look_closely(a.source, b.source, alignment, time, length / count / 2, slack, side)
        if seen == Closeness.DIFFERENT:
            return seen
        best = max(best, seen)
    return best


def bridged(matches: list[Match]) -> list[Match]:
    """Join the matches of one pair that lie on one line, and run them on to the ends, across fades and black.

    Those prove nothing, but while the two stay pixel for pixel alike they do not end a proven copy either.
    """
    joined: list[Match] = []
    for found in sorted(matches, key=lambda each: each.start):
        last = joined[-1] if joined else None
        on_line = last and abs(last.alignment.time_map(found.start) - found.alignment.time_map(found.start)) < 0.3
        if last and on_line and _stay_alike(last, last.end, found.start):
            pieces = [*last.alignment.pieces, *found.alignment.pieces]
            joined[-1] = replace(last, end=max(last.end, found.end), alignment=replace(last.alignment, pieces=pieces))
        else:
            joined.append(found)
    if len(joined) == 1 and abs((only := joined[0]).a.seconds - only.b.seconds) < _EDGE_SECONDS:
        is_most = (
            only.end - only.start > only.a.seconds / 2
            and abs(only.alignment.time_map(only.start) - only.start) < _EDGE_SECONDS
        )
        if is_most and _stay_alike(only, 0, only.start) and _stay_alike(only, only.end, only.a.seconds):
            return [replace(only, start=0.0, end=only.a.seconds)]
    return joined


def _stay_alike(found: Match, start: float, end: float) -> bool:
    times, pictures = found.a.sequence.between(start, end)
    if found.is_edited or not len(times):
        return not found.is_edited
    expected = found.alignment.time_map(times)
    times_b, pictures_b = found.b.sequence.between(float(expected[0]) - 1, float(expected[-1]) + 1)
    for time, picture in zip(expected, pictures, strict=True):
        near = pictures_b[np.abs(times_b - time) < 0.3].astype(np.int16)
        if not len(near) or np.abs(near - picture).mean(axis=(1, 2)).min() > _SAME_LEVELS:
            return False
    return True


def are_duplicates(a: Footage, b: Footage) -> bool:
    """Whether two videos seem whole copies, by a few stretches of their stored pictures. Nothing is decoded.

    What does not move could differ in a word, so most of each stretch must.
    """
    if abs(a.seconds - b.seconds) > _EDGE_SECONDS:
        return False
    for share in (0.5,) if a.seconds <= 2 * _SPOT_SECONDS else (0.5, 0, 0.25, 0.75, 1):
        time = min(max(share * a.seconds, 0.1), a.seconds - 0.1)
        start, end = max(0, time - _SPOT_SECONDS), min(a.seconds, time + _SPOT_SECONDS)
        found = align(a.sequence, b.sequence, time, time, _SPOT_SECONDS)
        if found is None or abs(float(found.time_map(time)) - time) >= _EDGE_SECONDS:
            return False
        pieces = found.pieces
        moving = sum(
            p.end - p.start
            for p in pieces
            if p.kind in (MOVING, BLANK) or (p.kind == NARROW and p.score > _SURE_NARROW)
        )
        covered = pieces[0].start <= start + _EDGE_SECONDS and pieces[-1].end >= end - _EDGE_SECONDS
        if (
            not covered
            or moving < (end - start) / 2
            or {p.kind for p in pieces} == {BLANK}
            or any(p.kind == CONFLICT for p in pieces)
        ):
            return False
    return True
