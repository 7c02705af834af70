"""Look closely at two still stretches, by decoding them again."""

from enum import IntEnum
from pathlib import Path

import cv2
import numpy as np

from shotseek.arrays import Array
from shotseek.channels.fingerprint.alignment import Alignment
from shotseek.errors import FileError
from shotseek.media.frame import Frame
from shotseek.media.reading import Reading, Stretch

_SIDE, _BLOCK = 320, 8
_STEP_SECONDS, _SLACK_SECONDS = 0.6, 0.3


class Closeness(IntEnum):
    DIFFERENT = 0
    PLAIN = 1
    """The same, but with no detail: colour bars, say."""
    ALIKE = 2
    """The same picture, which the same camera might have taken at another time."""
    SAME = 3
    """Even their faint changes agree."""


def look_closely(path_a: Path, path_b: Path, alignment: Alignment, time: float, step: float) -> Closeness:
    """Compare what `a` shows at `time` and up to `step` seconds later with what `b` does."""
    step, fit, line = min(step, _STEP_SECONDS), alignment.fit, alignment.line
    since, until = float(line(time)), float(line(time + step))
    try:
        first = _frames(path_a, time, time + step)
        second = _frames(path_b, since - _SLACK_SECONDS, until + _SLACK_SECONDS)
    except FileError:
        return Closeness.DIFFERENT
    if not first or not second:
        return Closeness.DIFFERENT
    greys = [_grey(first[i], 480) for i in (0, -1)]
    middle = _grey(min(second, key=lambda frame: abs(frame.time - since)), 480)
    # Compare at the coarser of the two resolutions.
    spans = [np.abs(where[:2, :2]).T @ grey.shape[::-1] for where, grey in ((fit.a, greys[0]), (fit.b, middle))]
    width, height = (max(4, int(length) // _BLOCK) * _BLOCK for length in np.minimum(np.minimum(*spans), _SIDE))
    ends = [_shared(grey, fit.a, width, height) for grey in greys]

    # The very frames that `a` shows are picked out at a small size.
    rough = [_shared(_grey(frame, 160), fit.b, 80, 80) for frame in second]
    chosen = []
    for frame in (first[0], first[-1]):
        target = _shared(_grey(frame, 160), fit.a, 80, 80)
        chosen.append(_grey(second[int(np.argmin([cv2.norm(other, target) for other in rough]))], 480))
    where = _registered(ends[0], chosen[0], fit.b)
    visible = cv2.resize(alignment.overlay.astype(np.float32), (width // _BLOCK, height // _BLOCK)) == 0
    return _judge(ends, [_shared(grey, where, width, height) for grey in chosen], visible)


def _frames(path: Path, start: float, end: float) -> list[Frame]:
    """Those that are on screen in this range."""
    held: list[Frame] = []
    for frame in Reading(path, Stretch(start, end), exact=True, rate=30, side=640, context=0):
        if frame.time > end and held:
            break
        frame.shrink()
        held = [frame] if frame.time <= start else [*held, frame]
    return held


def _grey(frame: Frame, side: int) -> Array:
    return cv2.cvtColor(frame.picture(side), cv2.COLOR_RGB2GRAY).astype(np.float32)


def _shared(grey: Array, where: Array, width: int, height: int) -> Array:
    """The fine detail of the part that both show, at unit contrast."""
    to_pixels = np.array([[grey.shape[1], 0, -0.5], [0, grey.shape[0], -0.5]])
    from_pixels = np.array([[0.5 / width, 0, 0.25 / width], [0, 0.5 / height, 0.25 / height], [0, 0, 1]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    large = cv2.warpAffine(
        grey, to_pixels @ where @ from_pixels, (2 * width, 2 * height), flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
    smooth = cv2.GaussianBlur(cv2.resize(large, (width, height), interpolation=cv2.INTER_AREA), (0, 0), 1.0)
    detail = smooth - cv2.GaussianBlur(smooth, (0, 0), 4.0)
    return np.asarray(detail / (detail.std() + 0.5))


def _registered(target: Array, grey: Array, where: Array) -> Array:
    """The tiny pictures place the shared part only to within a few of these pixels."""
    height, width = target.shape
    rough = _shared(grey, where, width, height)
    if cv2.norm(rough, target) ** 2 < 0.02 * target.size:
        return where
    criteria = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 1e-3)
    try:
        start, mask = np.eye(2, 3, dtype=np.float32), np.ones(target.shape, np.uint8)
        nudge = cv2.findTransformECC(target, rough, start, cv2.MOTION_AFFINE, criteria, mask, 3)[1]
    except cv2.error:
        return where
    to_pixels = np.array([[width, 0, -0.5], [0, height, -0.5], [0, 0, 1]])
    return np.asarray(where @ np.linalg.inv(to_pixels) @ np.vstack([nudge, [0, 0, 1]]) @ to_pixels)


def _blocks(values: Array) -> Array:
    return cv2.resize(values, (values.shape[1] // _BLOCK, values.shape[0] // _BLOCK), interpolation=cv2.INTER_AREA)


def _judge(ends: list[Array], partners: list[Array], visible: Array) -> Closeness:
    change_a, change_b = ends[1] - ends[0], partners[1] - partners[0]
    power_a, power_b, product = _blocks(change_a**2), _blocks(change_b**2), _blocks(change_a * change_b)
    power = (power_a + power_b) / 2
    agreement = product[visible].sum() / (power[visible].sum() + 1e-9)
    active = (np.minimum(power_a, power_b) > 4e-4) & visible
    differs = np.zeros_like(visible)
    for own, other in zip(ends, partners, strict=True):
        differs[1:-1, 1:-1] |= (_blocks((own - other) ** 2) > 0.25 * _blocks(own**2 + other**2) + 0.3)[1:-1, 1:-1]
    differs &= visible
    # A fade changes every part in proportion to the picture, and a clock changes few parts.
    fading = (change_a * ends[0]).sum() ** 2 > 0.6 * (change_a**2).sum() * (ends[0] ** 2).sum()
    moving = (power > 0.01) & visible
    if active.mean() > 0.08 and agreement > 0.55 and not fading and differs.sum() <= 0.04 * moving.sum():
        return Closeness.SAME
    if differs.any() or (active.mean() > 0.2 and agreement < 0.1):
        return Closeness.DIFFERENT
    slanted = np.minimum(*(np.abs(cv2.Sobel(ends[0], cv2.CV_32F, dx, 1 - dx)) for dx in (0, 1))) > 1.5
    return Closeness.ALIKE if slanted.mean() > 0.012 else Closeness.PLAIN
