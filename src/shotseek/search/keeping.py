"""Whether one file can stand in for a copy of it."""

import cv2
import numpy as np

from shotseek.arrays import Array
from shotseek.errors import FileError
from shotseek.media.reading import Reading, Stretch
from shotseek.results import VideoInfo
from shotseek.search.matching import Footage, Match

_WHOLE_PICTURE = 0.88
_SAME_SIZE = 1.1
_TILE = 512


def serves_for(keeper: VideoInfo, other: VideoInfo, link: Match) -> bool:
    """`link` runs from the keeper to the other. The keeper must have all its length, picture, sound and detail."""
    fit = link.alignment.fit
    if (
        not link.b.is_covered(*link.b_range)
        or (other.has_sound and not keeper.has_sound)
        or fit.b_share < min(_WHOLE_PICTURE, fit.a_share - 0.03)
        or keeper.seconds < other.seconds - 0.15
        or link.alignment.line.speed > 1.06
    ):
        return False
    own, theirs = _pixels(keeper, fit.a), _pixels(other, fit.b)
    scale = np.sqrt(own.prod() / theirs.prod())
    if 1 / _SAME_SIZE < scale < _SAME_SIZE:
        # Of two equals, the one with more bytes a second has most likely been through fewer encoders.
        return (
            keeper.size / keeper.seconds >= 0.95 * other.size / other.seconds
            and keeper.frame_rate >= 0.8 * other.frame_rate
        )
    sharper = _detail_ratio(link, np.minimum(own, theirs))
    return sharper is not None and sharper > 1


def _pixels(info: VideoInfo, where: Array) -> Array:
    """The width and height of the shared part, in the video's pixels."""
    return np.asarray(np.abs(where[:2, :2]).T @ [info.width, info.height])


def _detail_ratio(link: Match, size: Array) -> float | None:
    """The keeper's fine detail over the other's, at the finest scale that both can hold.

    Resizing, up or down, weakens that detail. So the original has more, whichever of the two is larger.
    """
    if link.a.path is None or link.b.path is None:
        return None
    ratios = []
    for share in (0.2, 0.5, 0.8):
        time = link.start + share * (link.end - link.start)
        try:
            own = _fine_detail(link.a, time, link.alignment.fit.a, size)
            theirs = _fine_detail(link.b, float(link.alignment.line(time)), link.alignment.fit.b, size)
        except (FileError, ValueError):
            return None
        ratios.append(own / theirs)
    return float(np.median(ratios))


def _fine_detail(footage: Footage, time: float, where: Array, size: Array) -> float:
    """The energy near the limit of a picture of `size`, relative to that of coarser detail."""
    assert footage.path
    reading = Reading(footage.path, Stretch(time, time + 0.1), exact=True, rate=1000, side=16384, context=0)
    frame = None
    for frame in reading:
        if frame.time >= time - 0.02:
            break
    if frame is None:
        raise ValueError("no frame")
    grey = cv2.cvtColor(frame.picture(16384), cv2.COLOR_RGB2GRAY)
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
