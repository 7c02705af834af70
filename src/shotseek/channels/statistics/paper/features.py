"""The 42 statistics of a frame, and their distance."""

import numpy as np

from shotseek.arrays import Array, Picture
from shotseek.channels.statistics.paper.regions import foreground, normalise, remove_outliers

_UNSIGNED = [0, 2, 5]
"""Excitation, autocorrelation and skewness have means near zero, which Canberra cannot compare."""


def mask_features(frame: Array) -> Array:
    """For each colour, feature and 3 x 3 mask, with NaN where a mask is skipped.

    The features are excitation, orientation, autocorrelation, eigenvector, variation, skewness and kurtosis.
    """
    planes = np.ascontiguousarray(frame.transpose(2, 0, 1), np.float32)
    height, width = frame.shape[0] - 2, frame.shape[1] - 2
    masks = np.stack([planes[:, y : y + height, x : x + width] for y, x in np.ndindex(3, 3)])
    centre = masks[4].copy()
    down, across = masks[7] - masks[1], masks[3] - masks[5]
    # Measured from the centre, so that a flat mask is exactly flat.
    masks -= centre
    rise = masks.sum(axis=0)
    masks -= rise / 9
    squares = masks * masks
    spread = squares.sum(axis=0)
    deviation = np.sqrt(spread / 8)
    uneven = deviation >= 1e-6
    inverse = uneven / np.maximum(deviation, 1e-6)

    turn = np.floor((np.arctan2(down, across) + np.pi) / (np.pi / 4) + 0.5) % 8
    features = [
        np.arctan(rise / np.maximum(centre, 1 / 255)),
        np.where((down == 0) & (across == 0), np.nan, turn * np.pi / 4),
        np.einsum("m...,m...->...", masks[1:], masks[:-1]) * inverse**2 / 8,
        _leading_eigenvector(masks, spread),
        uneven * deviation / np.maximum(centre + rise / 9, 1e-9),
        np.einsum("m...,m...->...", squares, masks) * inverse**3 / 8,
        np.einsum("m...,m...->...", squares, squares) * inverse**4 / 8,
    ]
    return np.stack(features, axis=1, dtype=np.float32)


def _leading_eigenvector(centred: Array, spread: Array) -> Array:
    """The absolute components of the colour covariance's first eigenvector, in closed form.

    The largest eigenvalue is a root of a cubic, and the squared components are as the principal minors at that root.
    """
    own = spread.astype(float) / 8
    shared = np.array([np.einsum("m...,m...->...", centred[:, i - 1], centred[:, i - 2]) for i in range(3)], float) / 8
    mean = own.mean(axis=0)
    off = own - mean
    size = np.sqrt(((off**2).sum(axis=0) + 2 * (shared**2).sum(axis=0)) / 6) + 1e-30
    determinant = off.prod(axis=0) + 2 * shared.prod(axis=0) - (off * shared**2).sum(axis=0)
    largest = mean + 2 * size * np.cos(np.arccos(np.clip(determinant / (2 * size**3), -1, 1)) / 3)
    gaps = largest - own
    minors = np.maximum(np.roll(gaps, 1, axis=0) * np.roll(gaps, 2, axis=0) - shared**2, 0) + 1e-60
    return np.where(largest < 1e-12, np.nan, np.sqrt(minors / minors.sum(axis=0)))


def describe(picture: Picture) -> Array:
    """Background then foreground; in each R, G, B; in each the seven features' means. A flat picture gives zeros."""
    frame = remove_outliers(normalise(picture))
    values = mask_features(frame).reshape(3, 7, -1)
    values[:, _UNSIGNED] = np.abs(values[:, _UNSIGNED])
    front = foreground(frame)[1:-1, 1:-1].ravel()
    parts, counted = np.array([~front, front], np.float32), ~np.isnan(values.reshape(21, -1))
    sums = parts @ np.where(counted, values.reshape(21, -1), 0).T
    return np.asarray(sums / np.maximum(parts @ counted.T.astype(np.float32), 1)).ravel()


def canberra(query: Array, rows: Array) -> Array:
    """Distance from `query` to each row: sum of |a - b| / (|a| + |b|), with 0/0 = 0."""
    terms = np.abs(rows - query)
    terms /= np.abs(rows) + (np.abs(query) + np.float32(1e-30))
    return np.asarray(terms.sum(axis=-1))
