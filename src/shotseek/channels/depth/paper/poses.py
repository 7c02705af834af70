"""The moving region of each depth frame, and its histogram of oriented gradients."""

import cv2
import numpy as np

from shotseek.arrays import Array, unit
from shotseek.media.disparity import filled

LENGTH = 144
_CHANGE, _LEAST_PIXELS = 0.04, 16
_CELLS = 9 * (4 * (np.arange(64)[:, None] // 16) + np.arange(64) // 16).ravel()


def nearness(depths: Array) -> Array:
    """The valid depths' 1st to 99th percentiles become 1 to 0. Unknown ones become NaN."""
    some = depths[::3, ::2, ::2] if depths.size > 10**6 else depths
    valid = some[some > 0]
    near, far = np.percentile(valid, [1, 99]) if valid.size else (0, 1)
    return np.where(depths > 0, np.clip((far - depths) / max(far - near, 1e-6), 0, 1), np.nan).astype(np.float32)


def hog(region: Array) -> Array:
    """Of a 64 x 64 region: 4 x 4 cells, and 9 bins centred on 0, 20, ... 160 degrees."""
    padded = np.pad(region, 1, "edge")
    across, down = (padded[1:-1, 2:] - padded[1:-1, :-2]).ravel(), (padded[2:, 1:-1] - padded[:-2, 1:-1]).ravel()
    position, length = np.arctan2(down, across) % np.pi * (9 / np.pi), np.hypot(across, down)
    low = position.astype(int)
    share = position - low
    votes = np.bincount(_CELLS + low % 9, length * (1 - share), LENGTH) + np.bincount(
        _CELLS + (low + 1) % 9, length * share, LENGTH
    )
    return unit(votes)


def poses(clip: Array) -> list[tuple[int, Array]]:
    """The number and HOG of each frame in which enough moves. `clip` runs from 0 to 1, with NaN for unknown."""
    found = []
    for number in range(1, len(clip)):
        changed = (np.abs(clip[number] - clip[number - 1]) > _CHANGE).astype(np.uint8)
        moving = cv2.morphologyEx(changed, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
        if np.count_nonzero(moving) >= _LEAST_PIXELS:
            left, top, width, height = cv2.boundingRect(moving)
            found.append(
                (number, hog(cv2.resize(filled(clip[number])[top : top + height, left : left + width], (64, 64))))
            )
    return found
