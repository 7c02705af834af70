"""The default's description of a moving object, and how alike two are wherever and however large they were drawn."""

import cv2
import numpy as np

from shotseek.arrays import Array, unit
from shotseek.channels.sketch.history import MOMENTS, centroid
from shotseek.media.pictures import resize

_SHAPE = 8
SIZE = 4 + _SHAPE * _SHAPE
"""For each moment: x, y, width, height, and the silhouette within its box."""
PLACES = (3, 8, 12)
HEADINGS = 8


def figure(track: list[Array | None]) -> Array:
    """The moments at which it is seen are spread over all 8."""
    seen = []
    for mask in (mask for mask in track if mask is not None and mask.any()):
        left, top, width, height = cv2.boundingRect(mask)
        shape = resize(mask[top : top + height, left : left + width].astype(np.float32), _SHAPE, _SHAPE)
        seen.append([*centroid(mask), width, height, *shape.ravel()])
    return cv2.resize(np.array(seen or [[0] * SIZE], np.float32), (SIZE, MOMENTS))


def places(track: list[Array | None]) -> Array:
    """Where it is early, midway and late, blurred."""
    maps = np.array(
        [np.zeros((16, 24)) if mask is None else resize(mask * np.uint8(255), 24, 16) for mask in track], np.float32
    )
    thirds = (maps[part].mean(axis=0) for part in (slice(0, 3), slice(2, 6), slice(5, 8)))
    values = np.sqrt([resize(cv2.GaussianBlur(third, (0, 0), 0.8), 12, 8) for third in thirds])
    return unit((values - values.mean()).ravel())


def heading(figures: Array) -> Array:
    """How far each goes in each of 8 directions, from 0 to 1. The last value is how little it goes anywhere."""
    travel = figures[..., -2:, :2].mean(axis=-2) - figures[..., :2, :2].mean(axis=-2)
    length = np.linalg.norm(travel, axis=-1, keepdims=True)
    angles = np.arange(HEADINGS) * 2 * np.pi / HEADINGS
    toward = travel @ [np.cos(angles), np.sin(angles)] / (length + 15) / 2
    return np.concatenate([toward, 15 / (length + 15)], axis=-1)


def likeness(drawn: Array, seen: Array) -> Array:
    """For each seen figure, from about -1 to 1: its heading, path, place, size and shape."""
    own, paths = drawn[:, :2] - drawn[:, :2].mean(axis=0), seen[..., :2] - seen[..., :2].mean(axis=1, keepdims=True)
    path = 1 - ((paths - own) ** 2).sum(axis=(1, 2)) / ((paths**2).sum(axis=(1, 2)) + (own**2).sum() + MOMENTS * 20**2)
    offset = np.linalg.norm(seen[..., :2].mean(axis=1) - drawn[:, :2].mean(axis=0), axis=1)
    sizes = np.log((seen[..., 2:4].mean(axis=1) + 4) / (drawn[:, 2:4].mean(axis=0) + 4))
    shapes = unit(seen[..., 4:] - 0.55) @ unit(drawn[:, 4:] - 0.55).T
    return np.column_stack(
        [
            heading(seen) @ heading(drawn),
            path,
            1 / (1 + (offset / 30) ** 2),
            1 / (1 + (sizes**2).sum(axis=1) / 0.3**2),
            shapes.max(axis=1).mean(axis=1),
        ]
    )
