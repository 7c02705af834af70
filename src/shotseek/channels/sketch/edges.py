"""Edge directions by cell: the paper's histogram descriptor, and a softer map."""

import cv2
import numpy as np

from shotseek.arrays import Array, Picture, unit
from shotseek.media.pictures import resize
from shotseek.query.sketches import HEIGHT, WIDTH

ROWS, COLUMNS, BINS = 16, 24, 6
CELLS = ROWS * COLUMNS
EMPTY = np.full(CELLS, -1, np.int8)
MAP_SHAPE = (ROWS, COLUMNS, 4)
_CELL_OF = (COLUMNS * (np.arange(HEIGHT)[:, None] // 16) + np.arange(WIDTH) // 16).ravel()


def prepare(frame: Picture) -> Array:
    """A frame as smoothed and equalised greys."""
    return cv2.equalizeHist(cv2.cvtColor(cv2.bilateralFilter(frame, 9, 75, 75), cv2.COLOR_RGB2GRAY))


def gradients(grey: Array, sigma: float = 1) -> tuple[Array, Array]:
    """Magnitudes and angles."""
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), sigma, borderType=cv2.BORDER_REPLICATE)
    across, down = (cv2.Sobel(smooth, cv2.CV_32F, dx, 1 - dx, borderType=cv2.BORDER_REPLICATE) for dx in (1, 0))
    return cv2.cartToPolar(across, down)


def ehd(edges: tuple[Array, Array], mask: Array | None = None) -> Array:
    """For each cell, the fullest direction among its strong pixels, or -1 if it has under 8."""
    at = np.arange(HEIGHT * WIDTH) if mask is None else np.flatnonzero(mask)
    magnitudes = edges[0].ravel()[at]
    # The rounding of float32 leaves a flat picture a little above the paper's 1e-6.
    if not len(at) or magnitudes.max() < 1e-3:
        return EMPTY
    levels = np.rint(magnitudes * (255 / magnitudes.max())).astype(np.uint8)
    at = at[levels > cv2.threshold(levels[None], 0, 1, cv2.THRESH_OTSU)[0]]
    bins = (edges[1].ravel()[at] * (BINS / np.pi) + 0.5).astype(int) % BINS
    counts = np.bincount(BINS * _CELL_OF[at] + bins, minlength=BINS * CELLS).reshape(CELLS, BINS)
    return np.where(counts.sum(axis=1) < 8, -1, counts.argmax(axis=1)).astype(np.int8)


def stretched_ehd(grey: Array, mask: Array, *, masked: bool) -> Array:
    """Of what lies in the mask's bounding box, stretched to the canvas."""
    left, top, width, height = cv2.boundingRect(mask)
    grey, mask = (cv2.resize(layer[top : top + height, left : left + width], (WIDTH, HEIGHT)) for layer in (grey, mask))
    return ehd(gradients(grey), mask if masked else None)


def ehd_distance(drawn: Array, others: Array) -> Array:
    """The mean circular distance over the drawn cells, with 3 against an empty one, divided by 3."""
    theirs = others[..., drawn >= 0]
    gaps = np.abs(theirs - drawn[drawn >= 0])
    return np.asarray(
        np.where(theirs < 0, 3, np.minimum(gaps, BINS - gaps)).sum(axis=-1) / max(3 * theirs.shape[-1], 1)
    )


def _directions(strength: Array, angles: Array) -> Array:
    doubled = 2 * angles
    cosine, sine = np.cos(doubled), np.sin(doubled)
    shares = np.dstack([np.maximum(wave, 0) ** 2 * strength for wave in (cosine, sine, -cosine, -sine)])
    return np.sqrt(resize(cv2.GaussianBlur(resize(shares, 48, 32), (0, 0), 0.8), COLUMNS, ROWS))


def edge_map(grey: Array) -> Array:
    """How much strong edge each cell has in each of four directions, from 0 to about 1."""
    magnitudes, angles = gradients(resize(grey, WIDTH // 2, HEIGHT // 2), 1.3)
    return _directions(np.clip(magnitudes / (np.quantile(magnitudes[::2, ::2], 0.95) + 8) - 0.2, 0, 1), angles)


def stroke_map(layer: Array) -> Array:
    """A drawn layer in the terms of `edge_map`."""
    magnitudes, angles = gradients(resize(layer, WIDTH // 2, HEIGHT // 2), 1.0)
    return _directions(np.minimum(magnitudes / 150, 1), angles)


def contrasted(maps: Array) -> Array:
    """Unit vectors in which a direction counts by how far it stands out, so that clutter matches nothing well."""
    values = maps - 0.6 * maps.mean(axis=-1, keepdims=True)
    values = values.reshape(*maps.shape[:-3], -1)
    return unit(values - values.mean(axis=-1, keepdims=True))


def coarse(maps: Array) -> Array:
    """An edge map at half the resolution, as a unit vector for the index."""
    return contrasted(resize(cv2.GaussianBlur(maps, (0, 0), 0.6), COLUMNS // 2, ROWS // 2))
