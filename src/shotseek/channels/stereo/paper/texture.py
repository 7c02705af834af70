"""Co-occurrence of hue, saturation and intensity, in overlapping windows."""

import numpy as np

from shotseek.arrays import Array, Picture

LENGTH = 54
WINDOW, STRIDE = 32, 16
_FLAT = [(1, 0), (1, -1), (0, -1), (-1, -1)]
_OFFSETS = [*((dx, dy, plane) for plane in (0, 1) for dx, dy in _FLAT), (0, 0, 1)]
_LEVELS = np.arange(8)


def hsi_levels(picture: Picture) -> Array:
    """The planes H, S and I, in 8, 4 and 4 equal bins. Black has no saturation, and grey has hue 0."""
    red, green, blue = picture.transpose(2, 0, 1).astype(np.int32)
    total, least = red + green + blue, np.minimum(np.minimum(red, green), blue)
    hue = np.arctan2(3**0.5 * (green - blue), 2 * red - green - blue) % (2 * np.pi)
    planes = [hue * (4 / np.pi) + 1e-9, 4 * (total - 3 * least) // np.maximum(total, 1), 4 * total // 765]
    return np.minimum(np.array(planes, np.uint8), np.array([7, 3, 3], np.uint8)[:, None, None])


def _pair(offset: int) -> tuple[slice, slice]:
    return {0: (slice(None),) * 2, 1: (slice(-1), slice(1, None)), -1: (slice(1, None), slice(-1))}[offset]


def matrices(windows: Array) -> Array:
    """For windows of planes x rows x columns: nine symmetric 8 x 8 matrices each, which sum to 1."""
    firsts = windows.astype(np.uint16) * 8 + (64 * np.arange(len(windows), dtype=np.uint16))[:, None, None, None]
    counts = []
    for offset in _OFFSETS:
        (x, to_x), (y, to_y), (plane, to_plane) = map(_pair, offset)
        pairs = firsts[:, plane, y, x] + windows[:, to_plane, to_y, to_x]
        counts.append(np.bincount(pairs.ravel(), minlength=64 * len(windows)).reshape(-1, 8, 8))
    both = np.stack(counts, axis=1)
    both = both + both.swapaxes(-1, -2)
    return np.asarray(both / both.sum(axis=(-1, -2), keepdims=True))


def haralick(p: Array) -> Array:
    """Angular second moment, contrast, entropy, correlation, mean and variance. With no variance, correlation is 1."""
    axes, i, j = (-1, -2), _LEVELS[:, None], _LEVELS
    mean = (p * i).sum(axes)
    variance, covariance = (p * i * i).sum(axes) - mean**2, (p * i * j).sum(axes) - mean**2
    correlation = np.where(variance > 1e-12, covariance / np.maximum(variance, 1e-12), 1)
    entropy = -(p * np.log2(p + (p == 0))).sum(axes)
    return np.stack([(p * p).sum(axes), (p * (i - j) ** 2).sum(axes), entropy, correlation, mean, variance], -1)


def describe(picture: Picture) -> tuple[Array, Array]:
    """Each window's 54 values, and its centre, as fractions of the height and width."""
    size = np.array(picture.shape[:2])
    planes = np.pad(hsi_levels(picture), [(0, 0), *((0, max(0, WINDOW - length)) for length in size)], "edge")
    windows = np.lib.stride_tricks.sliding_window_view(planes, (3, WINDOW, WINDOW))[0, ::STRIDE, ::STRIDE]
    centres = (np.argwhere(np.ones(windows.shape[:2])) * STRIDE + WINDOW / 2) / np.maximum(size, WINDOW)
    return haralick(matrices(windows.reshape(-1, 3, WINDOW, WINDOW))).reshape(-1, LENGTH), centres
