"""Visual words: descriptors in few bytes, and a dictionary of them by k-means."""

import numpy as np

from shotseek.arrays import Array
from shotseek.features.distances import squared_distances
from shotseek.features.packing import pack_rows, unpack_rows

_ROUNDS = 100
_LEVELS = 24


def pack(values: Array, levels: int = _LEVELS) -> bytes:
    """Rows of values from 0 to 1, in steps that are finer near 0."""
    codes = np.rint(np.sqrt(values) * levels).astype(np.uint8)
    return pack_rows(codes)


def unpack(packed: bytes, size: int, levels: int = _LEVELS) -> Array:
    """The rows that `pack` was given, each of `size` values."""
    return np.square(unpack_rows(packed, size) / np.float32(levels))


def nearest_words(descriptors: Array, words: Array) -> tuple[Array, Array]:
    """Each descriptor's word, and its squared distance from it."""
    gaps = squared_distances(descriptors, words)
    nearest = gaps.argmin(axis=1)
    return nearest, gaps[np.arange(len(gaps)), nearest]


def k_means(samples: Array, size: int) -> Array:
    """From random samples, until the error falls by under 1e-4 of itself. Too few distinct samples give fewer words."""
    from scipy.sparse import csr_array

    distinct = sorted({sample.tobytes(): row for row, sample in enumerate(samples)}.values())
    words = samples[np.random.default_rng(0).permutation(distinct)[:size]]
    error = np.inf
    for _ in range(_ROUNDS):
        nearest, gaps = nearest_words(samples, words)
        before, error = error, float(gaps.sum(dtype=float))
        if before - error <= 1e-4 * error:
            break
        members = csr_array(
            (np.ones(len(samples), np.float32), (nearest, np.arange(len(samples)))), (len(words), len(samples))
        )
        counts = members.sum(axis=1)
        words = members @ samples / np.maximum(counts, 1)[:, None]
        words[counts == 0] = samples[np.argsort(-gaps, kind="stable")[: np.count_nonzero(counts == 0)]]
    return np.asarray(words, np.float32)
