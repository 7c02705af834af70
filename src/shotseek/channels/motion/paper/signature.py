"""The paper's five numbers for a key frame."""

import math

import cv2
import numpy as np

from shotseek.arrays import Array

DIRECTIONS = 12
RESIDUALS = 65_536
BLOCK = _REACH = 16
_ONES = np.ones(BLOCK, np.float32)
NO_MOTION = (0.0, 0.0, 0.0, 0.0, 2.0)


def bins(vectors: Array) -> Array:
    """0 for a zero vector, else 1 + floor(angle * 12 / 2 pi + 1/2) mod 12. x points right and y up."""
    angles = np.arctan2(vectors[:, 1], vectors[:, 0])
    return np.where(
        vectors.any(axis=1), 1 + np.floor(angles * DIRECTIONS / (2 * np.pi) + 0.5).astype(int) % DIRECTIONS, 0
    )


def dominant(vectors: Array, weights: Array) -> tuple[float, float, float]:
    """D, C and I: the fullest moving bin's share of all weight, its number, and the mean length in it."""
    binned = bins(vectors)
    totals = np.bincount(binned, weights, DIRECTIONS + 1)
    fullest = 1 + int(totals[1:].argmax())
    if not totals[fullest]:
        return 0, 0, 0
    inside = binned == fullest
    return (
        totals[fullest] / totals.sum(),
        fullest,
        float(np.average(np.hypot(*vectors[inside].T), weights=weights[inside])),
    )


def residuals(luma: Array, previous: Array, blocks: Array, shifts: Array) -> Array:
    """Actual minus predicted, for every s-th pixel that has a vector, with s as small as the limit allows.

    `blocks` are rows of left, top, width and height, on a grid of 8 pixels. `shifts` lead to where each came from.
    """
    height, width = luma.shape
    owner = np.full((height // 8 + 3, width // 8 + 3), -1)
    left, top, across, down = (blocks // 8).T
    for dy, dx in np.ndindex(2, 2):
        covers = (across > dx) & (down > dy)
        owner[top[covers] + dy, left[covers] + dx] = np.flatnonzero(covers)
    owner = owner[: height // 8, : width // 8]
    # Each line of pixels has as many with a vector as its row of cells has, times 8.
    rows, columns = np.nonzero(owner >= 0)
    if not len(rows):
        return np.zeros(0, np.float32)
    cells = np.bincount(rows, minlength=len(owner))
    firsts = np.cumsum(cells) - cells
    picked = np.arange(0, 64 * len(rows), math.ceil(64 * len(rows) / RESIDUALS), dtype=np.int32)
    row = rows[picked >> 6]
    line, along = np.divmod(picked - 64 * firsts[row], 8 * cells[row])
    column = columns[firsts[row] + (along >> 3)]
    x, y = 8 * column + (along & 7), 8 * row + line
    source = (shifts[owner[row, column]] + np.column_stack([x, y])).astype(np.float32)
    source = np.pad(source, [(0, -len(source) % 256), (0, 0)]).reshape(-1, 256, 2)
    predicted = cv2.remap(previous.astype(np.float32), source, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(luma[y, x] - predicted.ravel()[: len(x)])


def estimate(luma: Array, previous: Array) -> tuple[Array, Array]:
    """Blocks and shifts, by a full search within 16 pixels for the least sum of absolute differences."""
    rows, columns = (length // BLOCK for length in luma.shape)
    height, width, span = rows * BLOCK, columns * BLOCK, 2 * _REACH + 1
    if not rows or not columns:
        return np.zeros((0, 4), int), np.zeros((0, 2))
    padded = np.pad(previous, _REACH, "edge")
    # All shifts across lie side by side, so that each shift down is one subtraction.
    shifted = np.hstack([padded[:, dx : dx + width] for dx in range(span)])
    tiled = np.tile(luma[:height, :width], span)
    sums = np.empty((span, rows, span * columns), np.float32)
    for dy, row in np.ndindex(span, rows):
        top = row * BLOCK
        lines = cv2.absdiff(tiled[top : top + BLOCK], shifted[top + dy : top + dy + BLOCK])
        sums[dy, row] = cv2.reduce(lines, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32F).reshape(-1, BLOCK) @ _ONES
    sums = sums.reshape(span, rows, span, columns).transpose(1, 3, 0, 2).reshape(rows * columns, -1)
    shifts = np.mgrid[-_REACH : _REACH + 1, -_REACH : _REACH + 1].reshape(2, -1)[::-1].T
    shortest_first = np.argsort((shifts**2).sum(axis=1), kind="stable")
    top, left = BLOCK * np.mgrid[:rows, :columns].reshape(2, -1)
    blocks = np.column_stack([left, top, np.full((len(top), 2), BLOCK)])
    return blocks, shifts[shortest_first[sums[:, shortest_first].argmin(axis=1)]].astype(float)


def fit_ggd(samples: Array) -> tuple[float, float]:
    """Alpha and beta of p(x) = beta / (2 alpha Gamma(1/beta)) exp(-(|x| / alpha)^beta), by maximum likelihood."""
    from scipy.optimize import brentq
    from scipy.special import digamma

    logs = np.log(np.abs(samples[samples != 0]), dtype=np.float32)

    def slope(beta: float) -> float:
        powers = np.exp(np.float32(beta) * logs)
        total = float(powers.sum())
        return float(
            1 + digamma(1 / beta) / beta - float(powers @ logs) / total + math.log(beta * total / len(samples)) / beta
        )

    low, high = slope(0.1), slope(10)
    beta = brentq(slope, 0.1, 10, xtol=1e-4) if low * high < 0 else 10 if high > 0 else 0.1
    return (beta * float(np.exp(beta * logs).sum()) / len(samples)) ** (1 / beta), float(beta)


def residual_shape(values: Array) -> tuple[float, float]:
    """Real residuals hold many exact zeros, with which the fit has no usable root. So they are dithered."""
    if not values.any():
        return 0, 2
    return fit_ggd(values + (0.6180339887 * np.arange(len(values)) + 0.5) % 1 - 0.5)
