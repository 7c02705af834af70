"""Find cuts, dissolves, wipes and fades."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

import cv2
import numpy as np

from shotseek.arrays import Array
from shotseek.media.differences import colour_change, contrast, difference, unexplained
from shotseek.media.frame import Frame

SHORTEST_SHOT = 0.3
_REACH = 1.5
"""Seconds looked at on each side of a frame."""
_HALF_LENGTHS = (0.25, 0.5, 0.85, 1.3)
_BLANK = 3.0
"""A picture with less contrast than this shows nothing."""
_FLASH = 0.4
_LEAST_CUT, _LEAST_BLEND, _MOST_STRAY = 1.25, 0.62, 0.22
_CERTAIN = 10.0
_STILLS_SECONDS = 0.9
"""Where frames lie this far apart, each may be a shot, so a cut need not be more sudden than its neighbours."""
_FROZEN, _INK_LEVELS, _SLIDE_ROWS = 0.12, 12, 5


@dataclass(slots=True)
class _Sample:
    frame: Frame
    small: Array
    contrast: float
    change: float = 0.0
    """The difference from the sample before."""
    jump: tuple[Array, Array] | None = None
    """If that is large: the glances on both sides of its largest step between decoded frames."""
    jump_time: float = 0.0
    jump_rest: float = 0.0
    """The next largest of those steps."""
    cut: bool = False
    blend: float = 0.0
    """How clearly this is the middle of a gradual transition."""
    blend_time: float = 0.0
    blend_half: float = 0.0

    @property
    def time(self) -> float:
        return self.frame.time


def mark_boundaries(frames: Iterable[Frame]) -> Iterator[Frame]:
    """Set `boundary` on the first frame of each new shot."""
    samples = _with_neighbours(_sampled(frames), _REACH)
    judged = (_judge(near, at) for near, at in samples)
    last = 0.0
    for near, at in _with_neighbours(judged, _REACH):
        time = _boundary(near, at)
        if time is not None and time - last >= SHORTEST_SHOT:
            near[at].frame.boundary = last = round(time, 6)
        yield near[at].frame


def _sampled(frames: Iterable[Frame]) -> Iterator[_Sample]:
    previous: _Sample | None = None
    for frame in frames:
        small = cv2.resize(frame.glance, (32, 32), interpolation=cv2.INTER_AREA)
        sample = _Sample(frame, small, contrast(small))
        if previous:
            sample.change = difference(previous.small, small)
            pairs = [(a, b) for a, b in pairwise([previous.frame, *frame.skipped, frame]) if not b.continues]
            is_sparse = frame.time - previous.time >= _STILLS_SECONDS
            if pairs and sample.change > (8 if is_sparse else min(20, max(2.5, 1.3 * previous.change))):
                steps = [difference(a.glance, b.glance) for a, b in pairs]
                before, after = pairs[int(np.argmax(steps))]
                sample.jump, sample.jump_time = (before.glance, after.glance), after.time
                sample.jump_rest = sorted([0, *steps])[-2]
        frame.skipped, previous = [], sample
        yield sample


def _with_neighbours(samples: Iterable[_Sample], reach: float) -> Iterator[tuple[list[_Sample], int]]:
    """Each sample, as its place in a list of those within reach of it, and the first beyond."""
    near: deque[_Sample] = deque()
    at = 0

    def step() -> tuple[list[_Sample], int]:
        nonlocal at
        while at > 1 and near[1].time <= near[at].time - reach:
            near.popleft()
            at -= 1
        at += 1
        return list(near), at - 1

    for sample in samples:
        near.append(sample)
        while sample.time >= near[at].time + reach:
            yield step()
    while at < len(near):
        yield step()


def _judge(near: list[_Sample], at: int) -> _Sample:
    sample = near[at]
    sample.cut = _is_cut(near, at)
    if (middle := _dip(near, at)) is not None:
        sample.blend, sample.blend_time, sample.blend_half = _CERTAIN, middle, _REACH
    elif not sample.cut and 0 < at < len(near) - 1 and min(sample.change, near[at + 1].change) > 0.8:
        for half in _HALF_LENGTHS:
            blend, time = _blend(near, at, half)
            if blend > sample.blend:
                sample.blend, sample.blend_time, sample.blend_half = blend, time, half
    return sample


def _is_cut(near: list[_Sample], at: int) -> bool:
    sample = near[at]
    if _is_new_slide(near, at):
        sample.jump_time = sample.jump_time or sample.time
        return True
    if sample.jump is None:
        return False
    if at and not sample.frame.continues and sample.time - near[at - 1].time >= _STILLS_SECONDS:
        return _novelty(*sample.jump) > _LEAST_CUT * 0.8
    size = difference(*sample.jump)
    around = [
        other.change for other in near[max(1, at - 3) : at + 4] if other is not sample and not other.frame.continues
    ]
    sudden = sample.change / (max(median(around or [0]), sample.jump_rest) + 1.5)
    if sudden < 1.2:
        return False
    novelty = _novelty(*sample.jump)
    if size < 4 or novelty * min(sudden, 6) ** 0.6 < _LEAST_CUT:
        return False
    # A flash, or something that passes the lens, leaves the picture as it was.
    before = [other for other in near[:at] if other.time >= sample.time - _FLASH] or [near[at - 1]]
    after = [other for other in near[at:] if other.time <= sample.time + _FLASH]
    return min(difference(a.small, b.small) for a in before for b in after) > 0.45 * sample.change


def _is_new_slide(near: list[_Sample], at: int) -> bool:
    """Between two frozen pictures, a change in several lines is a new slide. A pointer or a clock changes fewer."""
    sample, others = near[at], [other for other in near[1:] if other is not near[at]]
    if (
        not at
        or sample.change < 2 * _FROZEN
        or any(o.change > _FROZEN for o in others if abs(o.time - sample.time) < 0.8)
    ):
        return False
    if sample.time - near[0].time < 0.8 or near[-1].time - sample.time < 0.8:
        return False
    if max(near[at - 1].change, near[at + 1].change) > _FROZEN:
        return False
    changed = cv2.absdiff(near[at - 1].frame.glance, sample.frame.glance).max(axis=2) > _INK_LEVELS
    return bool((changed.sum(axis=1) >= 6).sum() >= _SLIDE_ROWS)


def _novelty(a: Array, b: Array) -> float:
    return unexplained(a, b) + 0.5 * colour_change(a, b)


def _blend(near: list[_Sample], at: int, half: float) -> tuple[float, float]:
    """How well the frames within `half` seconds pass from one scene to another by mixing, and their midpoint."""
    centre = near[at]
    first = max((i for i in range(at) if near[i].time <= centre.time - half + 0.04), default=0)
    last = min(
        (i for i in range(at + 1, len(near)) if near[i].time >= centre.time + half - 0.04), default=len(near) - 1
    )
    a, b = near[first].small, near[last].small
    gap = difference(a, b)
    if (
        gap < 12
        or not 0.3 < difference(a, centre.small) / gap < 0.75
        or not 0.3 < difference(b, centre.small) / gap < 0.75
    ):
        return 0, 0
    run = near[first : last + 1]
    if max(s.change for s in run[1:]) > gap * min(0.75, 5 / len(run)) or 2 * sum(s.frame.continues for s in run) > len(
        run
    ):
        return 0, 0
    opens = run[0].contrast < _BLANK and run[0].time < _REACH
    closes = run[-1].contrast < _BLANK and near[-1].time < centre.time + _REACH
    if opens or closes:
        return 0, 0
    # In a dissolve or a wipe each pixel stays between its two ends. Motion takes it elsewhere.
    low, high = cv2.min(a, b), cv2.max(a, b)
    stray = max(difference(s.small, cv2.min(cv2.max(s.small, low), high)) for s in run[1:-1]) / gap
    if stray > _MOST_STRAY:
        return 0, 0
    mixed = difference(centre.small, cv2.addWeighted(a, 0.5, b, 0.5, 0)) / gap
    novelty = _novelty(near[first].frame.glance, near[last].frame.glance)
    score = novelty * (1 - 2 * stray) * (1.25 - mixed)
    if score < _LEAST_BLEND:
        return 0, 0
    shares = [difference(a, s.small) / (difference(a, s.small) + difference(b, s.small)) for s in run]
    return score, float(np.interp(0.5, np.maximum.accumulate(shares), [s.time for s in run]))


def _dip(near: list[_Sample], at: int) -> float | None:
    """The middle of a fade to a blank picture and on to another scene, if this sample is its faintest."""
    sample = near[at]
    if not 0 < at < len(near) - 1 or sample.contrast > min(15, near[at - 1].contrast, near[at + 1].contrast):
        return None
    before, after = (max(side, key=lambda s: s.contrast) for side in (near[:at], near[at + 1 :]))
    faint = max(_BLANK, 0.3 * min(before.contrast, after.contrast))
    if sample.contrast > faint or min(before.contrast, after.contrast) < 2 * _BLANK:
        return None
    if unexplained(before.frame.glance, after.frame.glance) < 0.4:
        return None
    first = max(i for i in range(at) if near[i].contrast > faint)
    last = min(i for i in range(at + 1, len(near)) if near[i].contrast > faint)
    return (near[first].time + near[last].time) / 2


def _boundary(near: list[_Sample], at: int) -> float | None:
    """The time of the boundary that lies just before this sample, if there is one."""
    sample = near[at]
    blends = [other for other in near if other.blend]
    if sample.cut:
        return sample.jump_time
    for blend in blends:
        if at and near[at - 1].time < blend.blend_time <= sample.time:
            beaten = any(
                other.blend > blend.blend
                and abs(other.blend_time - blend.blend_time) < 0.3 + 0.6 * max(other.blend_half, blend.blend_half)
                for other in blends
            )
            reach = min(blend.blend_half, 0.85) + 0.1
            if not beaten and not any(other.cut and abs(other.time - blend.blend_time) < reach for other in near):
                return blend.blend_time
    return None
