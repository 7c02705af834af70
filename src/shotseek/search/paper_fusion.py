"""Three-tier neighbourhood graphs, their fusion, shortest-edge clustering and graph re-ranking.

The paper names these steps without defining them, so this is our reading. Node 0 is the query.
"""

from collections.abc import Sequence

import numpy as np

from shotseek.arrays import Array

_MOST_NEIGHBOURS, _MOST_GROWN = 20, 100


def neighbourhood_size(items: int) -> int:
    """The k of the graphs over so many items."""
    return min(_MOST_NEIGHBOURS, max(2, items // 2))


def three_tier_graph(distances: Array, k: int) -> Array:
    """Edge weights. An infinite distance is no neighbour, and ties go to the lower node."""
    ranked = distances.copy()
    np.fill_diagonal(ranked, -np.inf)
    near = np.zeros(distances.shape, np.float32)
    np.put_along_axis(near, np.argsort(ranked, axis=1, kind="stable")[:, :k], 1, axis=1)
    near *= ranked < np.inf
    shared = near @ near.T
    overlap = shared / (near.sum(axis=1)[:, None] + near.sum(axis=1) - shared)
    reliable = near * (overlap * (2 * k - 1) > 1.0001)
    directed = near * (reliable @ near.T)
    np.fill_diagonal(directed, 0)
    return np.asarray(directed + directed.T)


def strengthen_clusters(weights: Array, k: int) -> Array:
    """Join clusters of at most k/2 nodes along the shortest edges, and double the weights inside each."""
    cluster = np.arange(len(weights))
    edges = np.argwhere(np.triu(weights) > 0)
    for a, b in edges[np.argsort(-weights[tuple(edges.T)], kind="stable")]:
        joined = (cluster == cluster[a]) | (cluster == cluster[b])
        if np.count_nonzero(joined) <= k / 2:
            cluster[joined] = cluster[a]
    return np.asarray(weights * (1 + (cluster[:, None] == cluster)))


def grow_ranking(weights: Array, rank_sums: Array) -> list[int]:
    """Add the node most tied to those already added, again and again. The rest follow by `rank_sums`."""
    waiting = [int(node) for node in np.argsort(rank_sums, kind="stable") if node]
    ties, order = weights[0].copy(), []  # type: ignore[var-annotated]
    while waiting and len(order) < _MOST_GROWN and ties[waiting].max() > 0:
        order.append(waiting.pop(int(ties[waiting].argmax())))
        ties += weights[order[-1]]
    return order + waiting


def fused_order(features: Sequence[tuple[Array, Array]], *, cluster: bool) -> list[int]:
    """The items in order, given each feature's scores for the query (NaN if missing) and likeness between items."""
    count = len(features[0][0])
    k, weights, rank_sums = neighbourhood_size(count), np.zeros((count + 1, count + 1)), np.zeros(count + 1)
    for scores, likeness in features:
        missing = np.isnan(scores)
        distances = np.full(weights.shape, np.inf)
        distances[0, 1:] = np.where(missing, np.inf, -scores)
        distances[1:, 1:] = np.where(missing | missing[:, None], np.inf, -likeness)
        weights += three_tier_graph(distances, k)
        rank_sums[1:] += np.where(missing, count, np.argsort(np.argsort(distances[0, 1:], kind="stable")))
    return [node - 1 for node in grow_ranking(strengthen_clusters(weights, k) if cluster else weights, rank_sums)]
