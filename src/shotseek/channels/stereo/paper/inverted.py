"""The inverted index."""

import numpy as np
from scipy import sparse

from shotseek.arrays import Array


class InvertedIndex:
    """Each word lists the key frames that have it, with its weight in each."""

    def __init__(self, histograms: sparse.csr_array) -> None:
        self.histograms = histograms
        self._postings = histograms.tocsc()

    def distances(self, query: Array) -> Array:
        """From a unit vector to every key frame: sqrt(2 - 2 dot), from the lists of the query's words alone."""
        words = np.flatnonzero(query)
        return np.asarray(np.sqrt(np.maximum(0, 2 - 2 * (self._postings[:, words] @ query[words]))))

    def brute_force(self, query: Array) -> Array:
        """The same from every key frame's whole vector, to check the index by. One with no words is at sqrt(2)."""
        blocks = (self.histograms[first : first + 2000].toarray() for first in range(0, self.histograms.shape[0], 2000))
        return np.concatenate([np.where(b.any(axis=1), np.linalg.norm(b - query, axis=1), 2**0.5) for b in blocks])
