"""Space-time interest points (Dollar's cuboids) and their 3D SIFT descriptors (after Scovanner)."""

from itertools import product

import cv2
import numpy as np

from shotseek.arrays import Array, unit

LENGTH = 256
_SIGMA, _TAU = 2, 3
_THRESHOLD, _MOST_POINTS = 2e-4, 500
_PHI = (1 + 5**0.5) / 2
_CYCLED = [(0, a * y, b * z) for y, z in ((1, _PHI), (_PHI, 1 / _PHI)) for a, b in product((1, -1), repeat=2)]
_CORNERS = [v[shift:] + v[:shift] for v in _CYCLED for shift in range(3)] + list(product((1, -1), repeat=3))
DIRECTIONS = np.array(sorted(unit(np.array(_CORNERS, float)).round(12).tolist()), np.float32)
_OFFSETS = np.arange(-6, 6)


def smooth(clip: Array) -> Array:
    """Blur each frame of a clip by the detector's Gaussian."""
    return np.array([cv2.GaussianBlur(frame, (0, 0), _SIGMA, borderType=cv2.BORDER_REPLICATE) for frame in clip])


def response(smoothed: Array) -> Array:
    """R = (I * g * h_ev)^2 + (I * g * h_od)^2, given I * g."""
    t = np.arange(-2 * _TAU, 2 * _TAU + 1)
    even, odd = (-wave(np.pi * t / _TAU) * np.exp(-(t**2) / _TAU**2) for wave in (np.cos, np.sin))
    even -= even.mean()
    # Both filters sum to zero, so taking the first frame away changes nothing but the rounding.
    lines = (smoothed - smoothed[0]).reshape(len(smoothed), -1)
    filtered = (
        cv2.filter2D(lines, -1, (taps / np.abs(taps).sum())[:, None], borderType=cv2.BORDER_REPLICATE)
        for taps in (even, odd)
    )
    return np.asarray(np.square(next(filtered)) + np.square(next(filtered))).reshape(smoothed.shape)


def interest_points(strength: Array) -> Array:
    """Rows of (t, y, x): the strongest maxima of their 5 x 5 x 5 neighbourhoods."""
    across = np.array([cv2.dilate(frame, np.ones((5, 5), np.uint8)) for frame in strength])
    peaks = cv2.dilate(across.reshape(len(across), -1), np.ones((5, 1), np.uint8)).ravel()
    found = np.flatnonzero((strength.ravel() >= peaks) & (peaks > _THRESHOLD))
    found = found[np.argsort(-peaks[found], kind="stable")[:_MOST_POINTS]]
    return np.column_stack(np.unravel_index(found, strength.shape))


def sift(smoothed: Array, points: Array) -> Array:
    """For each point, 2 x 2 x 2 histograms of gradient directions in the 12 x 12 x 12 cube around it."""
    if not len(points):
        return np.zeros((0, LENGTH), np.float32)
    cubes = np.lib.stride_tricks.sliding_window_view(np.pad(smoothed, 7, "edge"), (14, 14, 14))[tuple(points.T)]
    inner = slice(1, -1)
    gradients = np.stack(
        [
            cubes[:, inner, inner, 2:] - cubes[:, inner, inner, :-2],
            cubes[:, inner, 2:, inner] - cubes[:, inner, :-2, inner],
            cubes[:, 2:, inner, inner] - cubes[:, :-2, inner, inner],
        ],
        axis=-1,
    ).reshape(len(points), -1, 3)
    t, y, x = np.reshape(np.meshgrid(*[_OFFSETS] * 3, indexing="ij"), (3, -1))
    cells, falloff = 32 * (4 * (t >= 0) + 2 * (y >= 0) + (x >= 0)), np.exp(-(t**2 + y**2 + x**2) / 72)
    histograms = np.array(
        [
            np.bincount(
                cells + (cube @ DIRECTIONS.T).argmax(axis=1),
                np.sqrt(np.einsum("vc,vc->v", cube, cube)) * falloff,
                LENGTH,
            )
            for cube in gradients
        ]
    )
    return unit(np.minimum(unit(histograms), 0.2)).astype(np.float32)
