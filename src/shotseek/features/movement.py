"""Describe how a subject moves, wherever it is in the picture and however large."""

from dataclasses import dataclass

import cv2
import numpy as np

from shotseek.arrays import Array, unit
from shotseek.features.flow import Flow, places

CELLS, BINS = 4, 8
_LAGS_SECONDS = np.array([0.08, 0.16, 0.24, 0.32, 0.48, 0.64, 0.88, 1.12])
_GRIDS = np.arange(3 * CELLS * CELLS * BINS).reshape(3, CELLS, CELLS, BINS)[:, :, ::-1]
MIRRORED = np.concatenate([_GRIDS[:2, ..., (4 - np.arange(BINS)) % BINS], _GRIDS[2:, ..., -np.arange(BINS)]]).ravel()
"""The order in which a moment's histograms would stand if the picture were mirrored."""
_ONE = CELLS * CELLS * BINS
SUMMARY_SIZE = 4 * _ONE + 4 + len(_LAGS_SECONDS)
SUMMARY_MIRRORED = np.concatenate([MIRRORED, 3 * _ONE + MIRRORED[:_ONE], np.arange(4 * _ONE, SUMMARY_SIZE)])


@dataclass(frozen=True)
class Movement:
    """One entry a flow."""

    times: Array
    histograms: Array
    """Three grids of directions around the subject: its flow, that flow less its mean, and its edges."""
    velocity: Array
    """Of the whole subject, in its own sizes a second."""
    amount: Array
    """The mean over the picture of the root of the subject's speed."""


def directions(x: Array, y: Array, down: Array, across: Array, turn: float = 2 * np.pi) -> Array:
    """Histograms of a field's directions, weighted by the roots of its lengths, in cells given by their weights."""
    lengths, angles = cv2.cartToPolar(x, y)
    at = np.flatnonzero(lengths)
    position, weight = angles.ravel()[at] * (BINS / turn), np.sqrt(lengths.ravel()[at])
    low = position.astype(int)
    votes = np.zeros((x.size, BINS), np.float32)
    votes[at, low % BINS], votes[at, (low + 1) % BINS] = weight * (1 + low - position), weight * (position - low)
    return np.asarray(across.T @ (down.T @ votes.reshape(len(down), -1)).reshape(CELLS, -1, BINS))


def _near(times: Array, seconds: float) -> Array:
    return np.asarray(np.exp(-0.5 * ((times[:, None] - times) / seconds) ** 2))


def follow(flows: list[Flow]) -> Movement:
    """The flows must be consecutive, and of one size."""
    if not flows:
        return Movement(np.zeros(0), np.zeros((0, 3, _ONE)), np.zeros((0, 2)), np.zeros(0))
    times, at = np.array([flow.start for flow in flows]), places(*flows[0].grey.shape)
    activity = [np.sqrt(cv2.magnitude(*cv2.split(flow.subject))) for flow in flows]
    basis = np.dstack([np.ones(at.shape[:2], np.float32), at, at * at]).reshape(-1, 5)
    moments = np.array([each.ravel() @ basis for each in activity], float) + np.array([1e-3, 0, 0, 0, 0])
    smooth = _near(times, 0.2) @ moments
    centres = smooth[:, 1:3] / smooth[:, :1]
    scatter = moments[:, 3:] - 2 * centres * moments[:, 1:3] + centres**2 * moments[:, :1]
    sizes = (
        np.sqrt(np.maximum(_near(times, 0.8) @ scatter.mean(axis=1), 0) / (_near(times, 0.8) @ moments[:, 0])) + 0.02
    )

    histograms, velocities = [], []
    cells = (np.arange(CELLS) - (CELLS - 1) / 2) * 3 / CELLS
    for flow, active, centre, size, total in zip(flows, activity, centres, sizes, moments[:, 0], strict=True):
        down, across = (
            np.exp(-0.5 * (((axis - middle)[:, None] / (1.25 * size) - cells) * CELLS / 1.5) ** 2).astype(np.float32)
            for axis, middle in ((at[:, 0, 1], centre[1]), (at[0, :, 0], centre[0]))
        )
        x, y = cv2.split(flow.subject)
        mean = (active.ravel() @ flow.subject.reshape(-1, 2) / total).astype(np.float32)
        inside = np.minimum(4 * active, 1)
        around = np.square(cv2.blur(inside, (7, 7)))
        around[around < 1e-3] = 0
        edges = (cv2.Sobel(flow.grey, cv2.CV_32F, dx, 1 - dx) * around for dx in (1, 0))
        histograms.append(
            [
                directions(x, y, down, across),
                directions((x - mean[0]) * inside, (y - mean[1]) * inside, down, across),
                directions(next(edges), next(edges), down, across, np.pi),
            ]
        )
        velocities.append(mean / size)
    return Movement(
        times, np.reshape(histograms, (len(flows), 3, -1)), np.array(velocities), moments[:, 0] / len(basis)
    )


def summarise(movement: Movement) -> Array:
    """One unit vector: the mean histograms, how the flow's varies, how fast the subject goes, and its rhythm."""
    flow = np.sqrt(movement.histograms[:, 0])
    pace = np.sqrt([*np.abs(movement.velocity.mean(axis=0)), *movement.velocity.std(axis=0)])
    swings = unit(flow) - unit(flow).mean(axis=0)
    products = swings @ swings.T
    echoes = np.array([np.trace(products, lag) for lag in range(len(flow))]) / (np.trace(products) + 1e-9)
    step = np.ptp(movement.times) / max(len(flow) - 1, 1)
    rhythm = np.interp(_LAGS_SECONDS, step * np.arange(len(flow)), echoes, right=0)
    means = unit(np.sqrt(movement.histograms.mean(axis=0))).ravel()
    return np.concatenate([means, unit(flow.std(axis=0)), 0.25 * pace, 0.45 * rhythm]).astype(np.float32) / 2
