"""Cheap measures of how two small pictures differ."""

import cv2
import numpy as np

from shotseek.arrays import Array, Picture


def difference(a: Array, b: Array) -> float:
    """The mean absolute difference, in grey levels."""
    return cv2.norm(a, b, cv2.NORM_L1) / a.size


def contrast(picture: Picture) -> float:
    """The standard deviation over the picture, averaged over its colours."""
    return float(cv2.meanStdDev(picture)[1].mean())


def unexplained(a: Picture, b: Picture) -> float:
    """The share of two glances' detail that neither motion nor lighting explains: near 0 in a shot, 1 across a cut.

    Each of 16 blocks of `b` is looked for near its place in `a` by normalised correlation.
    """
    small_a, small_b = (cv2.resize(p, (40, 40), interpolation=cv2.INTER_AREA) for p in (a, b))
    return max(_unmatched(small_a, small_b), _unmatched(small_b, small_a))


def _unmatched(a: Picture, b: Picture) -> float:
    grey_a, grey_b = (cv2.cvtColor(p, cv2.COLOR_RGB2GRAY).astype(np.float32) for p in (a, b))
    padded = cv2.copyMakeBorder(grey_a, 6, 6, 6, 6, cv2.BORDER_REPLICATE)
    missed = total = 0.0
    for y in range(0, 40, 10):
        for x in range(0, 40, 10):
            block = grey_b[y : y + 10, x : x + 10]
            weight = min(float(cv2.meanStdDev(block)[1][0, 0]), 20) - 1.5
            if weight > 0:
                best = cv2.minMaxLoc(cv2.matchTemplate(padded[y : y + 22, x : x + 22], block, cv2.TM_CCOEFF_NORMED))[1]
                missed += weight * min(1, 2.5 * (1 - best))
                total += weight
    return missed / (total + 4)


def colour_change(a: Picture, b: Picture) -> float:
    """The Bhattacharyya distance between the two pictures' colour histograms, from 0 to 1."""
    first, second = (cv2.calcHist([p], [0, 1, 2], None, [8, 8, 8], [0, 256] * 3) for p in (a, b))
    return cv2.compareHist(first, second, cv2.HISTCMP_BHATTACHARYYA)
