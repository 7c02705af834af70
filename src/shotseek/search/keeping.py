"""Whether one file can stand in for a copy of it."""

from contextlib import suppress

import cv2
import numpy as np

from shotseek.arrays import Array
from shotseek.channels.fingerprint.geometry import shared_textures
from shotseek.errors import FileError
from shotseek.media.frame import Frame
from shotseek.media.reading import Needs
from shotseek.results import VideoInfo
from shotseek.search.matching import Footage, Match

_WHOLE_PICTURE = 0.88
_SAME_SIZE = 1.1
_TILE, _FULL = 512, 16384


def serves_for(keeper: VideoInfo, other: VideoInfo, link: Match) -> bool:
    """`link` runs from the keeper to the other. It must have all its length, picture, sound, eyes and detail."""
    fit = link.alignment.fit
    if (
        not link.b.is_covered(*link.b_range)
        or (other.has_sound and not keeper.has_sound)
        or (other.stereo and not keeper.stereo)
        or fit.b_share < min(_WHOLE_PICTURE, fit.a_share - 0.03)
        or keeper.seconds < other.seconds - 0.15
        or link.alignment.line.speed > 1.06
    ):
        return False
    if _is_defaced(link):
        return False
    own, theirs = _pixels(keeper, fit.a), _pixels(other, fit.b)
    scale = np.sqrt(own.prod() / theirs.prod())
    if not 1 / _SAME_SIZE < scale < _SAME_SIZE:
        return _detail_ratio(link, np.minimum(own, theirs)) > 1
    if keeper.frame_rate < 0.8 * other.frame_rate:
        return False
    if (
        keeper.has_sound > other.has_sound
        or bool(keeper.stereo) > bool(other.stereo)
        or keeper.seconds > other.seconds + 0.5
        or _is_defaced(link.swapped())
    ):
        return _detail_ratio(link, np.minimum(own, theirs)) > 0.7
    # Of two equals, the one with more bytes has most likely been through fewer encoders.
    return keeper.size >= other.size


def _is_defaced(link: Match) -> bool:
    """Whether `a` has a logo where `b` has picture, or has lost most of its colours."""
    middle, fit = (link.start + link.end) / 2, link.alignment.fit
    sides = ((link.a, middle, fit.a), (link.b, float(link.alignment.line(middle)), fit.b))
    if link.alignment.overlay.mean() > 0.02:
        own, theirs = (shared_textures(footage.trace.near(time, 4)[1], where) for footage, time, where in sides)
        if own.std(axis=0)[link.alignment.overlay].mean() < 0.8 * theirs.std(axis=0)[link.alignment.overlay].mean():
            return True
    colours = [_colourfulness(frame) for footage, time, _ in sides if (frame := _frame_at(footage, time, 64))]
    return len(colours) == 2 and colours[0] + 0.2 < 0.8 * colours[1]


def _colourfulness(frame: Frame) -> float:
    """The spread of the colours that brightness does not predict, so that sepia counts as grey."""
    pixels = cv2.cvtColor(frame.glance, cv2.COLOR_RGB2YCrCb).reshape(-1, 3).astype(float)
    powers = np.vander(pixels[:, 0] / 255, 4)
    return float((pixels[:, 1:] - powers @ np.linalg.lstsq(powers, pixels[:, 1:])[0]).std())


def _frame_at(footage: Footage, time: float, side: int) -> Frame | None:
    frame = None
    if footage.source:
        with suppress(FileError):
            for frame in footage.source.read(time, time + 0.1, Needs(side, 1000, exact=True)):
                if frame.time >= time - 0.02:
                    break
    return frame


def _pixels(info: VideoInfo, where: Array) -> Array:
    """The width and height of the shared part, in the video's pixels."""
    return np.asarray(np.abs(where[:2, :2]).T @ [info.width, info.height])


def _detail_ratio(link: Match, size: Array) -> float:
    """The keeper's fine detail over the other's, at the finest scale that both can hold.

    Resizing, up or down, weakens that detail. So the original has more, whichever of the two is larger.
    """
    ratios, fit = [], link.alignment.fit
    for share in (0.2, 0.5, 0.8):
        time = link.start + share * (link.end - link.start)
        own, theirs = _frame_at(link.a, time, _FULL), _frame_at(link.b, float(link.alignment.line(time)), _FULL)
        if own is None or theirs is None:
            return 0
        ratios.append(_fine_detail(own, fit.a, size) / _fine_detail(theirs, fit.b, size))
    return float(np.median(ratios))


def _fine_detail(frame: Frame, where: Array, size: Array) -> float:
    """The energy near the limit of a picture of `size`, relative to that of coarser detail."""
    grey = cv2.cvtColor(frame.picture(_FULL), cv2.COLOR_RGB2GRAY)
    # The same middle part of the scene in both, at each one's own resolution.
    reach = np.minimum(1, _TILE / size) / 2
    corners = where[:2] @ [0.5 + np.array([-1, 1]) * reach[0], 0.5 + np.array([-1, 1]) * reach[1], [1, 1]]
    (left, right), (top, bottom) = np.rint(np.sort(corners).clip(0, 1) * [[grey.shape[1]], [grey.shape[0]]]).astype(int)
    tile = grey[top:bottom, left:right].astype(np.float32)
    tile = tile.T if abs(where[0, 1]) > abs(where[0, 0]) else tile
    power = np.abs(np.fft.fft2((tile - tile.mean()) * np.outer(*map(np.hanning, tile.shape)))) ** 2
    down, across = (
        np.abs(np.fft.fftfreq(n) * n) / limit for n, limit in zip(tile.shape, (reach * size)[::-1], strict=True)
    )
    radius = np.maximum(down[:, None], across)
    return float(
        (power[(radius > 0.55) & (radius < 0.95)].sum() + 1) / (power[(radius > 0.1) & (radius < 0.3)].sum() + 1)
    )
