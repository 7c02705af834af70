"""Describe a tiny grey picture so that levels, overlays, crops and quarter turns matter little."""

from functools import cache, lru_cache
from itertools import product

import cv2
import numpy as np

from shotseek.arrays import Array, unit
from shotseek.media.pictures import Box, inside_bars

SIDE = 32

CROPS: list[Box] = [
    (0, 0, 1, 1),
    *(
        (x * (1 - size), y * (1 - size), size, size)
        for size, places in ((0.9, 3), (0.8, 5), (0.7, 4), (0.62, 5), (0.54, 7))
        for x, y in product(np.linspace(0, 1, places).tolist(), repeat=2)
    ),
    # The middle of a wide picture at 4:3, square or upright, and the other way round.
    *(((1 - size) / 2, 0, size, 1) for size in (0.75, 0.56, 0.42, 0.32)),
    *((0, (1 - size) / 2, 1, size) for size in (0.75, 0.56, 0.32)),
]
TURNS = [
    np.array(m, float) * [[sx], [sy]] for m in ([[1, 0], [0, 1]], [[0, 1], [1, 0]]) for sx in (1, -1) for sy in (1, -1)
]
"""The eight ways to turn and mirror a picture, as matrices on (x, y) about its centre. The first leaves it be."""


def tiny(picture: Array) -> Array:
    """A picture as 32 x 32 greys."""
    return cv2.resize(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), (SIDE, SIDE), interpolation=cv2.INTER_AREA)


@cache
def _gaussian(side: int, sigma: float) -> Array:
    weights = np.exp(-0.5 * ((np.arange(side)[:, None] - np.arange(side)) / sigma) ** 2)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)


def blur(pictures: Array, sigma: float) -> Array:
    """A Gaussian blur of each of some square pictures."""
    weights = _gaussian(pictures.shape[-1], sigma)
    return np.asarray(weights @ (pictures.reshape(-1, len(weights)) @ weights.T).reshape(pictures.shape))


def texture(pictures: Array) -> Array:
    """Local detail over local contrast. A logo or a bright sky then counts by its area alone. Flat parts are near 0."""
    smooth = blur(np.asarray(pictures, np.float32), 0.6)
    detail = smooth - blur(smooth, 1.6)
    energy = detail * detail
    floor = 0.1 * energy.mean(axis=(-2, -1), keepdims=True) + 0.4
    return np.asarray(detail / np.sqrt(blur(energy, 1.6) + floor))


def content_box(picture: Array) -> Box:
    """What lies inside any bars. The line of pixels that a bar partly covers is left out with it."""
    rows, columns = inside_bars(picture, black=min(24, float(picture.max()) / 4))
    left, top = ((bar + (bar > 0) / 2) / SIDE for bar in (columns.start, rows.start))
    return left, top, 1 - 2 * left, 1 - 2 * top


def _band(lines: Array) -> int:
    """How many of the first lines are a band of one grey that ends in a sharp edge, such as a caption's."""
    count = int((np.abs(lines - lines[0, 0]).max(axis=1) > 12).argmax())
    if not 0 < count <= SIDE // 3 or np.median(np.abs(lines[count + 1] - lines[0, 0])) < 25:
        return 0
    return count + 1


def clear_box(picture: Array) -> Box:
    """What is left when a bar or band of any grey is taken from each side that has one."""
    return _clear_box(picture.astype(np.uint8).tobytes())


@lru_cache(maxsize=1024)
def _clear_box(pixels: bytes) -> Box:
    picture = np.frombuffer(pixels, np.uint8).reshape(SIDE, SIDE)
    values = picture.astype(np.int16)
    top, bottom, left, right = (_band(lines) / SIDE for lines in (values, values[::-1], values.T, values.T[::-1]))
    inner = content_box(picture)
    left, right, top, bottom = max(left, inner[0]), max(right, inner[0]), max(top, inner[1]), max(bottom, inner[1])
    return left, top, 1 - left - right, 1 - top - bottom


def without_bands(picture: Array) -> Array:
    """Bands painted over with the lines beside them. Bars, which pad a picture and do not cover it, are left."""
    inner, (left, top, width, height) = content_box(picture), clear_box(picture)
    rows, columns = (
        np.arange(SIDE).clip(int(start * SIDE), round((start + length) * SIDE) - 1) if not bar else np.arange(SIDE)
        for start, length, bar in ((top, height, inner[1]), (left, width, inner[0]))
    )
    return np.asarray(picture[rows][:, columns])


def placement(box: Box, turn: Array = TURNS[0]) -> Array:
    """The 3 x 3 map from the unit square, turned, to a box."""
    left, top, width, height = box
    matrix = np.eye(3)
    matrix[:2, :2] = np.diag([width, height]) @ turn
    matrix[:2, 2] = [left + width / 2, top + height / 2] - matrix[:2, :2].sum(axis=1) / 2
    return matrix


def resample(pictures: Array, where: Array, side: int = SIDE) -> Array:
    """Each picture on a square grid that `where` maps into it."""
    corners, shares = _taps(where[:2].astype(float).tobytes(), side)
    around = pictures.reshape(-1, SIDE * SIDE).take(corners, 1).astype(np.float32)
    return np.asarray(np.einsum("nkp,kp->np", around, shares).reshape(*pictures.shape[:-2], side, side))


@lru_cache(maxsize=256)
def _taps(where: bytes, side: int) -> tuple[Array, Array]:
    """The four pixels around each point of the grid, and their shares in it."""
    centres = (np.arange(side) + 0.5) / side
    places = np.frombuffer(where).reshape(2, 3, 1, 1)
    places = SIDE * (places[:, 0] * centres + places[:, 1] * centres[:, None] + places[:, 2]) - 0.5
    places = places.reshape(2, -1).clip(0, SIDE - 1.001)
    (x, y), (across, down) = places.astype(int), places - places.astype(int)
    shares = np.array([1 - down, down])[:, None] * np.array([1 - across, across])
    return y * SIDE + x + np.array([[0], [1], [SIDE], [SIDE + 1]]), shares.reshape(4, -1).astype(np.float32)


@cache
def _cosines(terms: int) -> tuple[Array, Array]:
    """For each crop, the low-frequency DCT bases across it and down it."""
    centres = (np.arange(SIDE) + 0.5) / SIDE

    def waves(start: float, length: float) -> Array:
        inside = (centres - start) / length
        cover = np.clip((0.5 - np.abs(inside - 0.5)) * length * SIDE + 0.5, 0, 1)
        return np.asarray(np.cos(np.pi * np.arange(terms)[:, None] * inside) * cover, np.float32)

    return np.array([waves(c[0], c[2]) for c in CROPS]), np.array([waves(c[1], c[3]) for c in CROPS])


def signatures(textures: Array, terms: int = 8) -> Array:
    """A unit vector of low frequencies for each texture. A blank one gives a short vector, which matches nothing."""
    across, down = _cosines(terms)
    values = (down[0] @ textures @ across[0].T).reshape(*textures.shape[:-2], -1)
    return np.asarray(values / np.maximum(np.linalg.norm(values, axis=-1, keepdims=True), 40))


def turned(vectors: Array) -> Array:
    """The signatures that a picture would have under each of `TURNS`, along a new last axis but one."""
    terms = round(vectors.shape[-1] ** 0.5)
    values = vectors.reshape(*vectors.shape[:-1], terms, terms)
    signs = {1: np.ones(terms, np.float32), -1: np.resize(np.array([1, -1], np.float32), terms)}
    flipped = [values * signs[sx] * signs[sy][:, None] for sx in (1, -1) for sy in (1, -1)]
    return np.stack([*flipped, *(v.swapaxes(-1, -2) for v in flipped)], axis=-3).reshape(*vectors.shape[:-1], 8, -1)


def cropped(textures: Array, terms: int) -> Array:
    """The signatures of each of `CROPS`, along a new last axis but one."""
    across, down = _cosines(terms)
    return unit(
        (down @ textures[..., None, :, :] @ across.swapaxes(1, 2)).reshape(*textures.shape[:-2], len(CROPS), -1)
    )


def signature(picture: Array) -> Array:
    """What is indexed."""
    return signatures(texture(resample(without_bands(picture), placement(content_box(picture)))))
