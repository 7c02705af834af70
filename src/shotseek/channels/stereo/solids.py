"""The default description of shape: the outline and the relief of the thing in front, whatever its size and pose."""

import cv2
import numpy as np

from shotseek.arrays import Array
from shotseek.media import disparity

SIDE = 320
_RINGS, _ANGLES, _HARMONICS = 8, 64, 7
LENGTH = _RINGS * _HARMONICS + 6
_WEIGHTS = np.array([7.7] * (LENGTH - 6) + [1.2, 1.2, 3.5, 1.6, 3.2, 15]) / 5
"""Chosen on two rendered sets, of 6 and 8 solids. Views of one solid are then mostly within 0.5 of each other."""
_RADII, _TURNS = np.meshgrid(
    (np.arange(_RINGS) + 0.5) / _RINGS, np.arange(_ANGLES) * 2 * np.pi / _ANGLES, indexing="ij"
)
_CIRCLE = np.array([_RADII * np.cos(_TURNS), _RADII * np.sin(_TURNS)])


def _plane(places: Array, heights: Array) -> Array:
    terms = np.column_stack([np.ones(len(places)), places])
    return np.asarray(np.linalg.lstsq(terms.T @ terms, terms.T @ heights)[0])


def _above_ground(nearness: Array) -> Array:
    """Nearness less that of the wall or floor, which is the plane that the farther points lie on."""
    places = np.argwhere(np.ones_like(nearness[::6, ::6])) * 6
    heights, ground = nearness[::6, ::6].ravel(), np.ones(len(places), bool)
    for _ in range(4):
        plane = _plane(places[ground], heights[ground])
        gaps = heights - plane[0] - places @ plane[1:]
        gaps = np.abs(gaps - np.percentile(gaps, 35))
        ground = gaps <= np.percentile(gaps, 60)
    rows, columns = np.ogrid[: nearness.shape[0], : nearness.shape[1]]
    return np.asarray(np.maximum(nearness - plane[0] - plane[1] * rows - plane[2] * columns, 0), np.float32)


def _subject(heights: Array) -> Array | None:
    """The largest thing that stands out."""
    top = np.percentile(heights[::2, ::2], 99.5)
    if top < 1e-2:
        return None
    levels = (np.minimum(heights / top, 1) * 255).astype(np.uint8)
    near = (levels > 0.8 * cv2.threshold(levels, 0, 1, cv2.THRESH_OTSU)[0]).astype(np.uint8)
    near = cv2.medianBlur(near, 5)
    count, labels, sizes, _ = cv2.connectedComponentsWithStats(near)
    largest = 1 + sizes[1:, cv2.CC_STAT_AREA].argmax() if count > 1 else 0
    return (labels == largest).astype(np.uint8) if largest and sizes[largest, cv2.CC_STAT_AREA] >= 60 else None


def _outline(mask: Array, centre: Array, frame: Array, blur: float) -> Array:
    """The outline on rings around its centre, as the sizes of their harmonics, which no turn or mirror changes."""
    rows, columns = (np.tensordot(frame, 3 * _CIRCLE, 1) + centre[:, None, None]).astype(np.float32)
    rings = cv2.remap(cv2.GaussianBlur(mask.astype(np.float32), (0, 0), blur), columns, rows, cv2.INTER_LINEAR)
    return np.ravel(np.abs(np.fft.rfft(rings))[:, :_HARMONICS] / _ANGLES * np.minimum(1 + np.arange(_HARMONICS), 2))


def _relief(places: Array, heights: Array) -> list[float]:
    """Two curvatures, what they leave unexplained, and the tilt: all in units of the surface's own unevenness."""
    plane = _plane(places, heights)
    uneven = (heights - plane[0] - places @ plane[1:]).std()
    terms = np.column_stack([places, places**2, places.prod(axis=1)])
    bowl, scale = _plane(terms, heights), uneven + 0.01 * heights.mean() + 1e-9
    curvatures = np.linalg.eigvalsh([[bowl[3], bowl[5] / 2], [bowl[5] / 2, bowl[4]]]) / scale
    rough = (heights - bowl[0] - terms @ bowl[1:]).std() / scale
    return [*np.clip(curvatures, -3, 3), rough, np.arctan2(np.linalg.norm(plane[1:]), uneven)]


def describe(depth: Array) -> Array:
    """Zeros if nothing stands out. The subject is first stretched until it is equally wide in all directions."""
    heights = cv2.medianBlur(_above_ground(disparity.nearness(depth)), 5)
    if (mask := _subject(heights)) is None:
        return np.zeros(LENGTH)
    places = np.argwhere(mask)
    centre, (spreads, axes) = places.mean(axis=0), np.linalg.eigh(np.cov(places.T) + 0.1 * np.eye(2))
    frame = axes * np.sqrt(spreads)
    inset = cv2.distanceTransform(mask, cv2.DIST_L2, 3)
    core = np.argwhere(inset >= min(2.5, inset.max() / 2))
    hull = cv2.convexHull(places.astype(np.int32))
    return np.asarray(
        _WEIGHTS
        * [
            *_outline(mask, centre, frame, 0.15 * spreads.prod() ** 0.25),
            *_relief((core - centre) @ np.linalg.inv(frame).T, heights[*core.T]),
            np.log(spreads[1] / spreads[0]) / 2,
            len(places) / (cv2.contourArea(hull) + cv2.arcLength(hull, True) / 2),
        ]
    )
