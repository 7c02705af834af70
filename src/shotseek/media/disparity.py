"""Depth from two eyes, and whether two pictures are a stereo pair at all."""

import math
from typing import Literal

import cv2
import numpy as np

from shotseek.arrays import Array, Picture
from shotseek.media.pictures import inside_bars

SIDE = 160
STEPS = 16
"""Disparity is found in sixteenths of a pixel."""
_BLOCK = 5
_FARTHEST = 30_000
_PATCH = 20

Kinship = Literal["pair", "same", "unrelated", "blank"]


def disparity(left: Picture, right: Picture) -> Array:
    """How many pixels further left each point of the left eye lies in the right one, with NaN for unknown.

    By semi-global matching, from -10% to +20% of the width, and at least from -16 to 31.
    """
    width = left.shape[1]
    least = -max(16, math.ceil(0.1 * width))
    count = 16 * math.ceil((max(31, 0.2 * width) - least + 1) / 16)
    matcher = cv2.StereoSGBM.create(
        least, count, _BLOCK, 800, 2400, 1, 15, 6, width // 4, 1, cv2.STEREO_SGBM_MODE_SGBM_3WAY
    )
    # The matcher leaves out the columns in which part of its range falls off the picture.
    before, after = least + count, -least
    padded = (cv2.copyMakeBorder(eye, 0, 0, before, after, cv2.BORDER_REPLICATE) for eye in (left, right))
    steps = matcher.compute(*padded)[:, before:-after]
    return np.where(steps < least * STEPS, np.nan, steps / STEPS).astype(np.float32)


def depth_of_pair(left: Picture, right: Picture) -> Array:
    """In the terms of a depth file: larger is farther, and 0 is unknown."""
    return np.asarray(np.nan_to_num(_FARTHEST - STEPS * disparity(left, right)), np.uint16)


def filled(values: Array) -> Array:
    """Each unknown value, NaN, takes that of the nearest known one."""
    unknown = np.isnan(values)
    if not unknown.any() or unknown.all():
        return np.nan_to_num(values)
    _, nearest = cv2.distanceTransformWithLabels(
        unknown.astype(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    return np.asarray(values[~unknown][nearest.astype(int) - 1])


def nearness(depth: Array) -> Array:
    """Greater where nearer, with the unknown depths, 0, filled."""
    return filled(np.where(depth > 0, -depth.astype(np.float32), np.nan))


def kinship(left: Picture, right: Picture) -> Kinship:
    """In a pair, most patches of one eye are found in the same rows of the other, and better there than elsewhere."""
    inside = inside_bars(left)
    # Only upright edges tell: a horizon runs through both halves of any picture.
    a, b = (
        cv2.Sobel(cv2.GaussianBlur(cv2.cvtColor(eye[inside], cv2.COLOR_RGB2GRAY), (0, 0), 0.8), cv2.CV_32F, 1, 0)
        for eye in (left, right)
    )
    height, width = a.shape
    reach, scores = max(32, width // 5), []
    for top in range(2, height - _PATCH - 1, _PATCH):
        for first in range(0, width - _PATCH + 1, _PATCH):
            if (patch := a[top : top + _PATCH, first : first + _PATCH]).std() > 4:
                strip = b[top - 2 : top + _PATCH + 2, max(0, first - reach) : first + _PATCH + reach]
                scores.append([cv2.matchTemplate(s, patch, cv2.TM_CCOEFF_NORMED).max() for s in (strip, strip[::-1])])
    if len(scores) < 4:
        return "unrelated" if cv2.absdiff(left, right).mean() > 20 else "blank"
    found, by_chance = np.array(scores).T
    if np.mean((found > 0.75) & (1 - found < 0.6 * (1 - by_chance))) < 0.3:
        return "unrelated"
    known = disparity(left, right)[inside][:, 8:-8]
    known = known[~np.isnan(known) & (np.abs(a[:, 8:-8]) > 4)]
    return "same" if known.size and np.ptp(np.percentile(known, [1, 99])) < 0.3 else "pair"
