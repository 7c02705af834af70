"""Compress small arrays for a binary column."""

import numpy as np
import pyarrow as pa

from shotseek.arrays import Array

_CODEC = pa.Codec("zstd", 1)


def compress(values: Array) -> bytes:
    """An array's bytes in Zstandard."""
    return bytes(_CODEC.compress(values.tobytes(), asbytes=True))


def decompress(packed: bytes, size: int) -> Array:
    """The `size` bytes that were compressed, read-only."""
    return np.frombuffer(_CODEC.decompress(packed, size), np.uint8)


def pack_rows(values: Array) -> bytes:
    """The number of an array's rows, and then its bytes compressed."""
    return len(values).to_bytes(4) + compress(values)


def unpack_rows(packed: bytes, row_bytes: int) -> Array:
    """The bytes of `pack_rows`, one row a row."""
    return decompress(packed[4:], int.from_bytes(packed[:4]) * row_bytes).reshape(-1, row_bytes)
