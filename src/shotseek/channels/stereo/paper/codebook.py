"""The TB-PCT codebook, and soft weighting over its words."""

from collections.abc import Callable

import numpy as np

from shotseek.arrays import Array, unit
from shotseek.features.distances import squared_distances

TREES, NEAREST = 4, 4
THRESHOLD, MOST_KEPT = 0.1, 20_000
_DIMENSIONS, _LEAVES, _LEAST_LEAF = 11, 256, 5
_BLOCK = 512

Splitter = Callable[[Array, int, np.random.Generator], Array | None]


def distinct(vectors: Array, threshold: float = THRESHOLD, most: int = MOST_KEPT) -> Array:
    """In order, each vector whose RMS difference from every one kept before it is over the threshold."""
    least, kept = threshold**2 * vectors.shape[1], vectors[:0]
    for first in range(0, len(vectors), _BLOCK):
        block = vectors[first : first + _BLOCK]
        block = block[(squared_distances(block, kept) > least).all(axis=1)]
        close, alive = np.triu(squared_distances(block, block) <= least, 1), np.ones(len(block), bool)
        for row in np.flatnonzero(close.any(axis=1)):
            alive &= ~(close[row] & alive[row])
        kept = np.concatenate([kept, block[alive]])
        if len(kept) >= most:
            break
    return kept[:most]


def best_split(members: Array, least: int, rng: np.random.Generator) -> Array | None:
    """Which members go left, by the midpoint, in 11 random dimensions, that most lowers the summed squared error."""
    count, centred = len(members), members - members.mean(axis=0)
    sizes = np.arange(least, count - least + 1)
    best, left = 1e-6, None
    for dimension in rng.permutation(members.shape[1])[:_DIMENSIONS]:
        order = members[:, dimension].argsort(kind="stable")
        values, sums = members[order, dimension], centred[order].cumsum(axis=0)[least - 1 : count - least]
        gains = np.einsum("ij,ij->i", sums, sums) * count / (sizes * (count - sizes))
        gains[values[sizes - 1] == values[sizes]] = 0
        if gains.max() > best:
            best, left = gains.max(), members[:, dimension] <= values[sizes[gains.argmax()] - 1]
    return left


def grow(samples: Array, seed: int, split: Splitter = best_split) -> Array:
    """The means of the leaves of one predictive clustering tree."""
    rng, least = np.random.default_rng(seed), max(_LEAST_LEAF, -(-len(samples) // _LEAVES))
    nodes, leaves = [samples], []
    while nodes:
        members = nodes.pop()
        if len(members) >= 2 * least and (left := split(members, least, rng)) is not None:
            nodes += [members[~left], members[left]]
        else:
            leaves.append(members.mean(axis=0))
    return np.array(leaves)


def soft_weights(distances: Array) -> Array:
    """From the distances to the nearest words, rising: 1 / (1 + distance), halved for each place."""
    return np.asarray(1 / (1 + distances) / 2.0 ** np.arange(distances.shape[-1]))


def histograms(descriptors: Array, counts: Array, words: Array, *, soft: bool = True) -> Array:
    """A unit vector over the words for each key frame, which has so many of the descriptors."""
    gaps, rows = squared_distances(descriptors, words), np.arange(len(descriptors))
    nearest, squares = [], []
    for _ in range(min(NEAREST if soft else 1, len(words))):
        nearest.append(gaps.argmin(axis=1))
        squares.append(gaps[rows, nearest[-1]])
        gaps[rows, nearest[-1]] = np.inf
    weights = soft_weights(np.sqrt(np.maximum(np.transpose(squares), 0))).ravel() if soft else None
    cells = np.repeat(np.arange(len(counts)), counts)[:, None] * len(words) + np.transpose(nearest)
    votes = np.bincount(cells.ravel(), weights, len(counts) * len(words))
    return unit(votes.reshape(len(counts), len(words)).astype(np.float32))
