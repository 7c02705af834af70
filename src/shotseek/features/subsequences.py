"""Match one sequence of moments inside another, from their matrices of similarity."""

import numpy as np

from shotseek.arrays import Array


def in_context(similarity: Array) -> Array:
    """Two moments are as alike as they and their neighbours in time are."""
    padded = np.pad(similarity, [(0, 0), (1, 1), (1, 1)], "edge")
    return np.asarray((padded[:, :-2, :-2] + similarity + padded[:, 2:, 2:]) / 3)


def in_order(similarity: Array, weights: Array) -> Array:
    """For each end, the best mean similarity along the query's moments in order, at up to twice their pace."""
    totals = np.zeros((len(similarity), similarity.shape[2] + 2), np.float32)
    totals[:, :2] = -1
    for moment, weight in enumerate(weights):
        held = totals[:, 2:] - 0.1 * weight
        totals[:, 2:] = weight * similarity[:, moment] + np.maximum(np.maximum(totals[:, :-2], totals[:, 1:-1]), held)
    return totals[:, 2:]
