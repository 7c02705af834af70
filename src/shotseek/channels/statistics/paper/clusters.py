"""Fuzzy weighted medoid clusters (Mei and Chen), as an index over the vectors."""

import numpy as np

from shotseek.arrays import Array
from shotseek.channels.statistics.paper.features import canberra

LEAST_ITEMS = 100
_FUZZINESS = 1.1
_SAMPLE, _MOST_CLUSTERS, _ROUNDS = 4000, 256, 100


def _shares(sums: Array, axis: int) -> Array:
    sums = np.maximum(sums, 1e-12)
    shares = (sums / sums.min(axis=axis, keepdims=True)) ** np.float32(-1 / (_FUZZINESS - 1))
    shares[shares < 1e-12] = 0  # Denormal numbers would slow the products a hundredfold.
    return np.asarray(shares / shares.sum(axis=axis, keepdims=True))


def fuzzy_medoids(distances: Array, count: int) -> Array:
    """Each item's cluster, minimising the sum of u_ci^m v_cj^p d_ij."""
    starts = [int(distances.sum(axis=1).argmin())]
    nearest = distances[starts[0]]
    while len(starts) < count:
        starts.append(int(nearest.argmax()))
        nearest = np.minimum(nearest, distances[starts[-1]])
    weights = np.zeros((count, len(distances)), distances.dtype)
    weights[np.arange(count), starts] = 1
    memberships = np.zeros_like(weights)
    for _ in range(_ROUNDS):
        before, memberships = memberships, _shares(weights**_FUZZINESS @ distances, axis=0)
        if np.abs(memberships - before).max() < 1e-5:
            break
        weights = _shares(memberships**_FUZZINESS @ distances, axis=1)
    return np.asarray(memberships.argmax(axis=0))


def nearest_entries(vectors: Array, entries: Array) -> Array:
    """The number of the index entry nearest each vector."""
    blocks = np.array_split(vectors, 1 + len(vectors) // 2000)
    return np.concatenate([np.argmin([canberra(entry, block) for entry in entries], axis=0) for block in blocks])


def fit_clusters(vectors: Array) -> tuple[Array, Array]:
    """The index entries, which are the clusters' medians, and each vector's entry."""
    sampled = np.sort(np.random.default_rng(0).permutation(len(vectors))[:_SAMPLE])
    sample = vectors[sampled]
    distances = np.array([canberra(vector, sample) for vector in sample], np.float32)
    clusters = fuzzy_medoids(distances, min(_MOST_CLUSTERS, round(len(vectors) ** 0.5)))
    used, clusters = np.unique(clusters, return_inverse=True)
    entries = np.array([np.median(sample[clusters == number], axis=0) for number in range(len(used))])
    labels = nearest_entries(vectors, entries)
    labels[sampled] = clusters
    return entries, labels


class ClusterIndex:
    """Searches only the clusters whose entries lie near the query."""

    def __init__(self, vectors: Array, entries: Array, labels: Array) -> None:
        self._entries = entries
        order = np.argsort(labels, kind="stable")
        self._members = np.split(order, np.cumsum(np.bincount(labels, minlength=len(entries)))[:-1])
        self._vectors = vectors

    def search(self, query: Array, count: int, allowed: Array, threshold: float, probes: int) -> tuple[Array, Array]:
        """Rows and distances from the nearest clusters, any within the threshold, and more if too few are found."""
        reach = canberra(query, self._entries)
        rows: list[Array] = []
        found = 0
        for place, cluster in enumerate(np.argsort(reach, kind="stable")):
            if place >= probes and reach[cluster] > threshold and found >= count:
                break
            rows.append(self._members[cluster][allowed[self._members[cluster]]])
            found += len(rows[-1])
        searched = np.sort(np.concatenate(rows))
        distances = canberra(query, self._vectors[searched])
        best = np.argsort(distances, kind="stable")[:count]
        return searched[best], distances[best]
