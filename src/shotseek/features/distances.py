"""Distances between rows of vectors."""

import numpy as np

from shotseek.arrays import Array


def squared_distances(a: Array, b: Array) -> Array:
    """From each row of `a` to each row of `b`. Rounding may leave one a little under zero."""
    gaps = a @ (-2 * b.T)
    gaps += (b * b).sum(axis=1)
    gaps += (a * a).sum(axis=1)[:, None]
    return np.asarray(gaps)
