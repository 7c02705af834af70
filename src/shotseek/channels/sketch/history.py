"""Silhouettes, and the paper's motion history descriptor."""

import cv2
import numpy as np

from shotseek.arrays import Array
from shotseek.query.sketches import HEIGHT, WIDTH

MOMENTS = 8
DISC = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (11, 11))


def closed_and_filled(mask: Array) -> Array:
    """A mask with its gaps closed and its holes filled."""
    closed = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, DISC)
    return cv2.drawContours(
        closed, cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], -1, (1,), -1
    )


def silhouette(layer: Array) -> Array:
    """An outline that filling hardly adds to was open, and gives its convex hull."""
    ink = (layer < 128).astype(np.uint8)
    filled = closed_and_filled(ink)
    if filled.sum() < 1.5 * ink.sum():
        cv2.fillConvexPoly(filled, cv2.convexHull(cv2.findNonZero(ink)), (1,))
    return filled


def centroid(mask: Array) -> Array:
    """The x and y of a mask's centre."""
    moments = cv2.moments(mask, binaryImage=True)
    return np.array([moments[name] / max(moments["m00"], 1) for name in ("m10", "m01")])


def resample(poses: list[Array]) -> list[Array]:
    """At each of 8 moments, the nearest pose, shifted to the interpolated centroid."""
    centres, places = np.array([centroid(pose) for pose in poses]), np.linspace(0, len(poses) - 1, MOMENTS)
    path = np.column_stack([np.interp(places, np.arange(len(poses)), axis) for axis in centres.T])
    nearest = np.floor(places + 0.5).astype(int)
    shifts = (np.column_stack([np.eye(2), shift]) for shift in np.rint(path - centres[nearest]))
    return [cv2.warpAffine(poses[pose], shift, (WIDTH, HEIGHT)) for pose, shift in zip(nearest, shifts, strict=True)]


def trend(line: Array) -> float:
    """(rises - falls) / (rises + falls) between neighbours, once zeros are dropped."""
    steps = np.sign(np.diff(line[line > 0].astype(int)))
    return float(steps.sum() / max(np.count_nonzero(steps), 1))


def mhd(silhouettes: list[Array | None]) -> Array:
    """The trends of the 8 rows, then of the 8 columns, of the motion history's most frequent values by block."""
    history: Array = np.zeros((HEIGHT, WIDTH), np.uint8)
    for value, mask in enumerate(silhouettes, 1):
        if mask is not None:
            history = np.maximum(history, mask * np.uint8(value))
    left, top, width, height = cv2.boundingRect(history)
    if not width:
        return np.zeros(16)
    crop = cv2.resize(
        history[top : top + height, left : left + width],
        (max(width, 8), max(height, 8)),
        interpolation=cv2.INTER_NEAREST,
    )
    down, across = (np.repeat(np.arange(8), np.diff(np.arange(9) * size // 8)) for size in crop.shape)
    counts = np.bincount((9 * (8 * down[:, None] + across) + crop).ravel(), minlength=64 * 9).reshape(8, 8, 9)
    blocks = 8 - counts[..., ::-1].argmax(axis=-1)
    return np.array([trend(line) for line in (*blocks, *blocks.T)])
