"""Describe each moment of depth by where the subject arrives or leaves, nears or recedes, and stands out."""

import cv2
import numpy as np

from shotseek.arrays import Array

SIDE, GROUPS = 10, 3
MIRRORED = np.arange(GROUPS * 2 * SIDE * SIDE).reshape(GROUPS, 2, SIDE, SIDE)[..., ::-1].ravel()
STRIDE = 2
_NOISE, _EDGE = 0.03, 0.5


def changes(clip: Array) -> tuple[Array, Array]:
    """For every second frame but the last: how much changes, and signed maps around the subject.

    `clip` is nearness, with NaN for unknown, which counts as farther than anything.
    """
    frames = np.nan_to_num(clip[::STRIDE], nan=-_EDGE)
    if len(frames) < 2:
        return np.zeros(0), np.zeros((0, GROUPS, 2 * SIDE * SIDE))
    frames = np.array([cv2.medianBlur(frame, 3) for frame in frames])
    steps = np.diff(frames, axis=0)
    steps[np.abs(steps) < _NOISE] = 0
    steps = np.array(
        [
            step * cv2.morphologyEx((step != 0).astype(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))
            for step in steps
        ]
    )
    activity = np.sqrt(np.minimum(np.abs(steps), _EDGE))
    rows, columns = activity.sum(axis=2) + 1e-6, activity.sum(axis=1) + 1e-6
    moment = np.arange(len(steps))
    near = np.exp(-0.5 * ((moment[:, None] - moment) / 14) ** 2)
    (middle_y, spread_y), (middle_x, spread_x) = _extent(near @ rows), _extent(near @ columns)

    maps = []
    for number, step in enumerate(steps):
        size = np.sqrt((spread_y[number] ** 2 + spread_x[number] ** 2) / 2) + 2
        down, across = (
            _cells(n, middle[number], size) for n, middle in zip(step.shape, (middle_y, middle_x), strict=True)
        )
        usual = frames[max(0, number - 14) : number + 15 : 2].mean(axis=0)
        outline = np.abs(step) >= _EDGE / 2
        groups = (np.sign(step) * outline, np.where(outline, 0, step), np.clip(frames[number] - usual, -_EDGE, _EDGE))
        maps.append([[down.T @ np.maximum(sign * group, 0) @ across for sign in (1, -1)] for group in groups])
    return activity.mean(axis=(1, 2)), np.reshape(maps, (len(steps), GROUPS, -1))


def _extent(weights: Array) -> tuple[Array, Array]:
    shares, places = weights / weights.sum(axis=1, keepdims=True), np.arange(weights.shape[1])
    middle = shares @ places
    return middle, np.sqrt(np.maximum(shares @ places**2 - middle**2, 0))


def _cells(length: int, middle: float, size: float) -> Array:
    centres = middle + size * np.linspace(-2.2, 2.2, SIDE)
    return np.asarray(np.exp(-0.5 * ((np.arange(length)[:, None] - centres) / (0.3 * size)) ** 2), np.float32)
