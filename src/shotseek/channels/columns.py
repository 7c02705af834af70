"""Stored rows as NumPy arrays, and back."""

from collections.abc import Mapping, Sequence
from itertools import accumulate

import numpy as np
import pyarrow as pa

from shotseek.arrays import Array
from shotseek.channels.protocol import Rows, Span

_SPAN_ROWS = 128
"""Of a longer span, such as a whole film, only the part around its most promising moment is read."""


def vector_column(vectors: Array | list[Array], kind: pa.FixedSizeListType) -> pa.Array:
    """Rows of numbers as a column of fixed-size lists."""
    values = np.asarray(vectors, kind.value_type.to_pandas_dtype()).ravel()
    return pa.FixedSizeListArray.from_arrays(pa.array(values), type=kind)


def array_of(table: pa.Table, name: str) -> Array:
    """A column of numbers as an array, or of fixed-size lists as a float32 matrix."""
    column = table[name].combine_chunks()
    if pa.types.is_fixed_size_list(column.type):
        return np.asarray(column.flatten().to_numpy(), np.float32).reshape(-1, column.type.list_size)
    return np.asarray(column.to_numpy(zero_copy_only=False))


def rows_in(rows: Rows, spans: Sequence[Span], names: Sequence[str]) -> list[dict[str, Array] | None]:
    """For each span, these columns and `time` of the rows inside it, if there are any."""
    table, counts = rows.inside(spans, ["time", *names], _SPAN_ROWS)
    columns = {name: array_of(table, name) for name in table.column_names}
    return [
        {name: values[last - count : last] for name, values in columns.items()} if count else None
        for count, last in zip(counts, accumulate(counts), strict=True)
    ]


def mean_vectors(rows: Rows, spans: Sequence[Span], size: int, name: str = "vector") -> Array:
    """Zeros for a span with no rows."""
    means = [held[name].mean(axis=0) if held else np.zeros(size) for held in rows_in(rows, spans, [name])]
    return np.array(means, np.float32).reshape(len(spans), size)


class Scan:
    """Some small columns of every row in the library, by video and time. They are read once a commit."""

    def __init__(self, rows: Rows, names: Sequence[str]) -> None:
        def read() -> tuple[dict[str, Array], Array, Array]:
            table = rows.everything(names)
            groups = table["video"].value_counts()
            columns = {name: array_of(table, name) for name in ("time", *names)}
            return columns, np.array(groups.field(0).to_pylist(), "U32"), groups.field(1).to_numpy()

        self._rows = rows
        self._columns, self.videos, self.counts = rows.derived(f"scan {names}", read)
        self.firsts = np.cumsum(self.counts) - self.counts

    def __getitem__(self, name: str) -> Array:
        return self._columns[name]

    def in_scope(self) -> Array:
        """Which rows a search may return."""
        wanted = np.ones(len(self.videos), bool) if self._rows.is_whole else np.isin(self.videos, self._rows.videos())
        return np.repeat(wanted, self.counts)

    def inside(self, span: Span) -> slice:
        """The rows that lie in a span."""
        place = int(self.videos.searchsorted(span.video))
        if place == len(self.videos) or self.videos[place] != span.video:
            return slice(0, 0)
        first = self.firsts[place]
        return slice(*(first + self["time"][first : first + self.counts[place]].searchsorted([span.start, span.end])))

    def moments(self, rows: Array) -> list[tuple[str, float]]:
        """The video and time of each of some rows."""
        videos = self.videos[self.firsts.searchsorted(rows, "right") - 1]
        return list(zip(videos.tolist(), self["time"][rows].tolist(), strict=True))

    def best(self, scores: Array, count: int) -> list[tuple[str, float]]:
        """The moments of the rows in scope that score highest."""
        allowed = np.flatnonzero(self.in_scope())
        return self.moments(allowed[np.argsort(-scores[allowed], kind="stable")[:count]])

    def layout(self) -> dict[str, Array]:
        """Kept in a fit, it says which row each of the fit's values is for."""
        return {"videos": self.videos.astype("S32"), "counts": self.counts}

    def carried(self, fit: Mapping[str, Array], values: Array, missing: float) -> Array:
        """A fit's values, one a row, laid out for the rows that there are now."""
        known = dict(
            zip(fit["videos"].astype("U32").tolist(), np.split(values, np.cumsum(fit["counts"])[:-1]), strict=True)
        )
        parts = [
            known[v] if len(known.get(v, ())) == n else np.full((n, *values.shape[1:]), missing, values.dtype)
            for v, n in zip(self.videos.tolist(), self.counts, strict=True)
        ]
        return np.concatenate([values[:0], *parts])


def is_outgrown(fitted: Array, now: Array | int) -> bool:
    """Whether a fit is due again: when the number of rows, or of any kind of them, has more than doubled."""
    return bool(np.any(now > 2 * fitted))
