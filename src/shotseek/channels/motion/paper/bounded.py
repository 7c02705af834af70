"""PCA over the collection, and the Bounded Coordinate System distance."""

from collections.abc import Mapping

import numpy as np

from shotseek.arrays import Array


def fit_pca(rows: Array) -> dict[str, Array]:
    """With fewer than two rows there is nothing to scale by."""
    if len(rows) < 2:
        return {}
    mean, deviation = rows.mean(axis=0), rows.std(axis=0)
    deviation[deviation < 1e-12] = 1
    standard = (rows - mean) / deviation
    return {"mean": mean, "projection": np.linalg.eigh(standard.T @ standard)[1][:, ::-1] / deviation[:, None]}


def project(rows: Array, pca: Mapping[str, Array], dims: int) -> Array:
    """Rows on their first `dims` principal components."""
    return np.asarray((rows - pca["mean"]) @ pca["projection"][:, :dims]) if "projection" in pca else rows


def coordinate_system(points: Array) -> Array:
    """The origin, then the principal axes from the longest down, each twice its standard deviation long."""
    origin = points.mean(axis=0)
    variances, directions = np.linalg.eigh((points - origin).T @ (points - origin) / len(points))
    return np.vstack([origin, (directions * 2 * np.sqrt(np.maximum(variances, 0))).T[::-1]])


def distance(system: Array, others: Array) -> Array:
    """|O - O'| + 1/2 sum of min(|a - a'|, |a + a'|) over the axes. A missing axis is a zero one."""
    apart, opposed = (np.linalg.norm(others + sign * system, axis=-1) for sign in (-1, 1))
    return np.asarray(apart[..., 0] + np.minimum(apart, opposed)[..., 1:].sum(axis=-1) / 2)
