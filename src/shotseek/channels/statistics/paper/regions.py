"""Prepare a frame, and split its foreground from its background."""

import cv2
import numpy as np

from shotseek.arrays import Array, Picture
from shotseek.media.pictures import resize

SIDE = 256
_LAG, _LEAST_PAIRS = 4, 64


def normalise(picture: Picture) -> Array:
    """To a longer side of 256, and from 0 to 1 by one minimum and one maximum, so that hue survives. Flat gives 0."""
    scale = SIDE / max(picture.shape[:2])
    values = resize(picture, *(max(3, round(length * scale)) for length in picture.shape[1::-1])).astype(np.float32)
    return np.asarray((values - values.min()) / max(np.ptp(values), 1))


def chernoff_bound(values: Array, means: Array) -> Array:
    """exp(-e^2 m / (2 + e)) above the mean and exp(-e^2 m / 2) below it, where e = |value - m| / m."""
    excess = np.abs(values - means) / means
    return np.asarray(np.exp(-(excess**2) * means / np.where(values > means, 2 + excess, 2)))


def remove_outliers(frame: Array) -> Array:
    """Replace by its median each pixel that Chernoff's bound calls unlikely."""
    medians = cv2.medianBlur(frame, 3)
    return np.where(chernoff_bound(255 * frame, np.maximum(1, 255 * medians)) < 0.01, medians, frame)


def dominant_colour(levels: Array) -> Array:
    """0, 1 or 2 where (2 Ci - Cj - Ck) / 2 is highest and over 8, else -1."""
    scores = ((3 * levels - levels.sum(axis=-1, keepdims=True)) / 2).round(3)
    return np.where(scores.max(axis=-1) > 8, scores.argmax(axis=-1), -1)


def _is_long(grey: Array, region: Array) -> bool:
    """Whether the region's autocorrelation over 4 pixels, across or down, is 0.5 or more."""
    pairs = np.count_nonzero(region[_LAG:] & region[:-_LAG]) + np.count_nonzero(region[:, _LAG:] & region[:, :-_LAG])
    if pairs < _LEAST_PAIRS:
        return False
    inside = grey[region]
    centred = np.where(region, grey - inside.mean(), 0)
    products = (centred[_LAG:] * centred[:-_LAG]).sum() + (centred[:, _LAG:] * centred[:, :-_LAG]).sum()
    return bool(inside.var() < 1e-12 or products / pairs / inside.var() >= 0.5)


def foreground(frame: Array) -> Array:
    """The mask of the dominant colours whose regions are smooth."""
    dominant, grey = dominant_colour(255 * frame), frame.mean(axis=-1, dtype=float)
    return np.isin(dominant, [colour for colour in range(3) if _is_long(grey, dominant == colour)])


def split_picture(picture: Picture) -> Picture:
    """For display: the prepared frame, its foreground and its background side by side, the rest painted white."""
    frame = remove_outliers(normalise(picture))
    front = foreground(frame)[..., None]
    return np.asarray(255 * np.hstack([frame, np.where(front, frame, 1), np.where(front, 1, frame)]), np.uint8)
