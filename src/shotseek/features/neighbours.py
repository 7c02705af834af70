"""Re-rank by the graph of nearest neighbours."""

import numpy as np

from shotseek.arrays import Array, unit
from shotseek.features.distances import squared_distances

_MANIFOLD_NEIGHBOURS, _CARRY = 8, 0.97
"""Chosen on two rendered sets, of 6 and 8 solids."""


def nearest_neighbours(similarity: Array, count: int) -> Array:
    """For each node of a square matrix, the others that are most similar to it, the nearest first."""
    others = np.where(np.eye(len(similarity), dtype=bool), -np.inf, similarity)
    return np.argsort(-others, axis=1, kind="stable")[:, :count]


def with_neighbours(vectors: Array, count: int) -> Array:
    """Database-side augmentation: each unit vector averaged with the mean of its nearest neighbours."""
    return unit(vectors + vectors[nearest_neighbours(vectors @ vectors.T, count)].mean(axis=1))


def manifold_ranking(query: Array, points: Array) -> Array:
    """From 0 to 1: how much of the query's score reaches each point, through chains of nearest neighbours.

    Views of one solid from far-apart sides are unlike, but the views between link them.
    """
    nodes = np.vstack([query, points]).astype(float)
    squares = np.maximum(squared_distances(nodes, nodes), 0)
    nearest = nearest_neighbours(-squares, _MANIFOLD_NEIGHBOURS)
    reach, links = np.sqrt(np.take_along_axis(squares, nearest[:, -1:], 1)) + 1e-3, np.zeros_like(squares)
    np.put_along_axis(links, nearest, 0.5, 1)
    links = (links + links.T) * np.exp(-squares / (reach * reach.T))
    reached = np.linalg.solve(np.diag(links.sum(axis=1) + 1e-9) - _CARRY * links, np.eye(len(nodes))[0])[1:]
    return np.asarray(np.maximum(reached / (reached.max() + 1e-30), 0) ** 0.25)
