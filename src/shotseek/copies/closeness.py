"""Look closely at two still stretches, by decoding them again."""

from concurrent.futures import ThreadPoolExecutor
from enum import IntEnum

import cv2
import numpy as np

from shotseek.arrays import Array
from shotseek.channels.fingerprint.alignment import Alignment
from shotseek.channels.fingerprint.geometry import GRID
from shotseek.errors import FileError
from shotseek.media.frame import Frame
from shotseek.media.reading import Needs, Source

_BLOCK = 8
_STEP_SECONDS = 0.6


class Closeness(IntEnum):
    """What a close look has shown of two stretches."""

    DIFFERENT = 0
    PLAIN = 1
    """The same, but with no detail: colour bars, say."""
    QUIET = 2
    """The same view, which the same camera might have had at another time."""
    ALIKE = 3
    """The same frozen picture, or the same drawn one."""
    SAME = 4
    """Even their faint changes agree."""


def look_closely(
    source_a: Source, source_b: Source, alignment: Alignment, time: float, step: float, slack: float, side: int
) -> Closeness:
    """Compare what `a` shows at `time` and up to `step` seconds later with what `b` does, `side` pixels across.

    The alignment may be out by `slack` seconds.
    """
    step, fit, time_map = min(step, _STEP_SECONDS), alignment.fit, alignment.time_map
    since, until = float(time_map(time)), float(time_map(time + step))
    try:
        with ThreadPoolExecutor(1) as beside:
            later = beside.submit(_frames, source_b, since - slack, until + slack)
            first, second = _frames(source_a, time, time + step), later.result()
    except FileError:
        return Closeness.DIFFERENT
    if not first or not second:
        return Closeness.DIFFERENT
    greys = [_grey(first[i], side * 3 // 2) for i in (0, -1)]
    middle = _grey(min(second, key=lambda frame: abs(frame.time - since)), side * 3 // 2)
    # Compare at the coarser of the two resolutions.
    spans = [np.abs(where[:2, :2]).T @ grey.shape[::-1] for where, grey in ((fit.a, greys[0]), (fit.b, middle))]
    width, height = (max(4, int(length) // _BLOCK) * _BLOCK for length in np.minimum(np.minimum(*spans), side))
    ends = [_shared(grey, fit.a, width, height) for grey in greys]

    # The very frames that `a` shows are picked out at a small size.
    chosen = []
    for frame, expected in ((first[0], since), (first[-1], until)):
        target = _shared(_grey(frame, 96), fit.a, 56, 56)
        near = [other for other in second if abs(other.time - expected) <= slack + 0.02] or second
        best = min(near, key=lambda other: cv2.norm(_shared(_grey(other, 96), fit.b, 56, 56), target))
        chosen.append(_grey(best, side * 3 // 2))
    where = _registered(ends[0], chosen[0], fit.b)
    # Logos and captions keep to the edges. What differs in the middle may be another slide.
    excused = alignment.overlay.astype(np.float32)
    excused[GRID * 3 // 10 : GRID * 7 // 10 + 1, GRID // 6 : -GRID // 6] = 0
    visible = cv2.resize(excused, (width // _BLOCK, height // _BLOCK)) == 0
    return _judge(ends, [_shared(grey, where, width, height) for grey in chosen], visible)


def _frames(source: Source, start: float, end: float) -> list[Frame]:
    """Those that are on screen in this range."""
    held: list[Frame] = []
    for frame in source.read(start, end, Needs(rate=60, exact=True)):
        if frame.time > end and held:
            break
        if frame.time <= start:
            held = [frame]
        else:
            frame.shrink()
            held.append(frame)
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
    mean = ends[0] + ends[1]
    fading = (change_a * mean).sum() ** 2 > 0.6 * (change_a**2).sum() * (mean**2).sum()
    moving = (power > 0.01) & visible
    # Where the whole picture moves, frames an instant apart differ in many parts.
    sweeping = moving.mean() > 0.65 and np.median(product[moving] / power[moving]) > 0.6
    if (
        active.mean() > 0.08
        and agreement > 0.55
        and not fading
        and differs.sum() <= (0.3 if sweeping else 0.04) * moving.sum()
    ):
        return Closeness.SAME
    if differs.any() or (active.mean() > 0.2 and agreement < 0.1):
        return Closeness.DIFFERENT
    slanted = np.minimum(*(np.abs(cv2.Sobel(ends[0], cv2.CV_32F, dx, 1 - dx)) for dx in (0, 1))) > 1.5
    if slanted.mean() <= 0.012:
        return Closeness.PLAIN
    return Closeness.ALIKE if power.mean() < 5e-5 or (_blocks(ends[0] ** 2) < 0.02).mean() > 0.4 else Closeness.QUIET
