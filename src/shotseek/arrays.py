"""Names for the NumPy arrays that cross layers."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Picture: TypeAlias = NDArray[Any]
"""Height x width x 3, RGB, uint8, upright, with square pixels unless a size was asked for."""


def unit(vectors: Array) -> Array:
    """Scale along the last axis to length 1. Zero stays zero."""
    scaled: Array = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled


def logistic(values: Array) -> Array:
    """Chances from log-odds."""
    return np.asarray(0.5 + 0.5 * np.tanh(values / 2))


def log_odds(chances: Array) -> Array:
    """The inverse of `logistic`, kept finite."""
    clipped = np.clip(chances, 1e-6, 1 - 1e-6)
    return np.asarray(np.log(clipped / (1 - clipped)))
