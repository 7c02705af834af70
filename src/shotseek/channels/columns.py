"""Between NumPy arrays and Arrow columns."""

import numpy as np
import pyarrow as pa

from shotseek.arrays import Array


def vector_column(vectors: Array | list[Array], kind: pa.FixedSizeListType) -> pa.Array:
    values = np.asarray(vectors, kind.value_type.to_pandas_dtype()).ravel()
    return pa.FixedSizeListArray.from_arrays(pa.array(values), type=kind)


def array_of(table: pa.Table, name: str) -> Array:
    """A column of numbers as an array, or of fixed-size lists as a float32 matrix."""
    column = table[name].combine_chunks()
    if pa.types.is_fixed_size_list(column.type):
        return np.asarray(column.flatten().to_numpy(), np.float32).reshape(-1, column.type.list_size)
    return np.asarray(column.to_numpy(zero_copy_only=False))
