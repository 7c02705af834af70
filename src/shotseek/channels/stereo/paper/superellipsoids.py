"""Fit a superellipsoid to a part, and describe how the part differs from it.

A fit is 11 numbers: the sizes a1 to a3, the exponents e1 and e2, three Euler angles and a translation.
"""

import numpy as np

from shotseek.arrays import Array
from shotseek.channels.stereo.paper.parts import SIZE, Part

_POINTS, _ITERATIONS = 300, 50
_LOW, _HIGH = np.array([0.5] * 3 + [0.1] * 2 + [-np.inf] * 6), np.array([32] * 3 + [2] * 2 + [np.inf] * 6)
_NUDGE, _SETTLED = 1e-5, 1e-3
_THETA, _PHI = np.meshgrid((np.arange(8) + 0.5) * np.pi / 8, np.arange(8) * np.pi / 4, indexing="ij")
_DIRECTIONS = np.reshape([np.sin(_THETA) * np.cos(_PHI), np.sin(_THETA) * np.sin(_PHI), np.cos(_THETA)], (3, 64))


def inside_outside(points: Array, fit: Array) -> Array:
    """F = (|x/a1|^(2/e2) + |y/a2|^(2/e2))^(e2/e1) + |z/a3|^(2/e1), of points (3 x n) in the frame of each fit."""
    scaled, e1, e2 = np.abs(points / fit[..., :3, None]), fit[..., 3, None], fit[..., 4, None]
    x, y, z = scaled[..., 0, :], scaled[..., 1, :], scaled[..., 2, :]
    return np.asarray((x ** (2 / e2) + y ** (2 / e2)) ** (e2 / e1) + z ** (2 / e1))


def _in_frame(points: Array, fit: Array) -> Array:
    (cx, cy, cz), (sx, sy, sz) = np.cos(fit[..., 5:8].T), np.sin(fit[..., 5:8].T)
    turn = np.array(
        [
            [cy * cz, sx * sy * cz - cx * sz, cx * sy * cz + sx * sz],
            [cy * sz, sx * sy * sz + cx * cz, cx * sy * sz - sx * cz],
            [-sy, sx * cy, cx * cy],
        ]
    )
    return np.asarray(turn.T @ (points - fit[..., 8:, None]))


def _misfit(points: Array, fit: Array) -> Array:
    return np.asarray(inside_outside(_in_frame(points, fit), fit) ** fit[..., 3, None] - 1)


def _residuals(points: Array, fit: Array) -> Array:
    return np.asarray(np.sqrt(fit[..., :3].prod(axis=-1, keepdims=True)) * _misfit(points, fit))


def fit_points(voxels: Array) -> tuple[Array, Array]:
    """The fit that minimises mean(a1 a2 a3 (F^e1 - 1)^2), and the points along their principal axes, z longest.

    By Levenberg and Marquardt, within bounds. SciPy's solver takes six times as long on problems this small.
    """
    centred = voxels - voxels.mean(axis=0)
    everything = (centred @ np.linalg.eigh(centred.T @ centred)[1]).T
    points = np.ascontiguousarray(everything[:, :: -(-len(voxels) // _POINTS)])
    fit = np.clip([*np.ptp(everything, axis=1) / 2, 1, 1, *[0] * 6], _LOW, _HIGH)
    nudges, dampings = np.vstack([np.zeros(11), _NUDGE * np.eye(11)]), np.array([1e-3, 0.03, 1, 30])[:, None, None]
    with np.errstate(all="ignore"):
        for _ in range(_ITERATIONS):
            residuals = _residuals(points, fit + nudges)
            slopes = (residuals[1:] - residuals[0]) / _NUDGE
            gradient, cost = slopes @ residuals[0], residuals[0] @ residuals[0]
            free = ~((fit <= _LOW) & (gradient > 0) | (fit >= _HIGH) & (gradient < 0))
            curvature = slopes @ slopes.T * np.outer(free, free)
            if not np.isfinite(curvature).all():
                break
            damped = curvature + dampings * np.diag(curvature.diagonal() + 1e-3)
            tried = np.clip(fit - np.linalg.solve(damped, gradient * free), _LOW, _HIGH)
            costs = np.nan_to_num(np.square(_residuals(points, tried)).sum(axis=1), nan=np.inf)
            fit = tried[costs.argmin()] if costs.min() < cost else fit
            if not costs.min() < (1 - _SETTLED) * cost:
                break
    return fit, everything


def distance_field(points: Array, fit: Array) -> Array:
    """The magnitudes of the 2-D DFT of the gap between object and fit, in 8 x 8 directions."""
    local = _in_frame(points, fit)
    radii = np.linalg.norm(local, axis=0)
    actual = radii[(_DIRECTIONS.T @ (local / np.maximum(radii, 1e-9))).argmax(axis=1)]
    gaps = (actual - inside_outside(_DIRECTIONS, fit) ** (-fit[3] / 2)) / fit[:3].mean()
    return np.abs(np.fft.fft2(gaps.reshape(8, 8))).ravel() / 64


def describe(part: Part, boundary_voxels: int) -> Array:
    """A part's 74 values: its distance field, its fit, its place among the others, and the error."""
    fit, points = fit_points(part.voxels)
    error = np.sqrt(np.square(_misfit(points, fit)).mean())
    place = [len(part.voxels) / boundary_voxels, part.degree / 7, part.is_line, part.thickness / SIZE]
    return np.array([*distance_field(points, fit), *np.sort(fit[:3]) / SIZE, *fit[3:5], *place, error])
