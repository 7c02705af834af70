"""Where in a table each video's rows are, so that a search reads only the rows that it needs."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from shotseek.arrays import Array
from shotseek.store.tables import Dataset


class Addresses:
    """Every row's time and Lance's id for it, by video and time. That is 16 bytes a row."""

    def __init__(self, dataset: Dataset) -> None:
        import pyarrow.compute as pc

        names: list[pa.Array] = [pa.array([], pa.string())]
        lengths, times, ids = [np.zeros(0, int)], [np.zeros(0)], [np.zeros(0, np.uint64)]
        for batch in dataset.to_batches(["video", "time"], with_row_id=True, batch_size=65536, batch_readahead=2):
            runs = pc.run_end_encode(batch["video"])
            names.append(runs.values)
            lengths.append(np.diff(runs.run_ends, prepend=0))
            times.append(batch["time"].to_numpy())
            ids.append(batch["_rowid"].to_numpy())
        # A video's rows are written together, but compaction may part them.
        coded = pa.concat_arrays(names).dictionary_encode()
        owners = np.repeat(coded.indices.to_numpy(), np.concatenate(lengths))
        self._times, self._ids = np.concatenate(times), np.concatenate(ids)
        steps = np.diff(owners)
        if (steps < 0).any() or (np.diff(self._times)[steps == 0] < 0).any():
            order = np.lexsort([self._times, owners])
            self._times, self._ids = self._times[order], self._ids[order]
        self._videos: list[str] = coded.dictionary.to_pylist()
        self._numbers = dict(zip(self._videos, range(len(self._videos)), strict=True))
        self._bounds = np.cumsum([0, *np.bincount(owners).tolist()])
        self._by_id = None if (self._ids[1:] > self._ids[:-1]).all() else self._ids.argsort()

    def __len__(self) -> int:
        return len(self._ids)

    def _rows(self, video: str) -> slice:
        number = self._numbers.get(video)
        return slice(0, 0) if number is None else slice(self._bounds[number], self._bounds[number + 1])

    def of(self, videos: Iterable[str]) -> Array:
        """The ids of all these videos' rows."""
        return np.concatenate([self._ids[:0], *(self._ids[self._rows(video)] for video in videos)])

    def between(self, video: str, start: float, end: float, around: float = 0, most: int | None = None) -> Array:
        """In time order. Of more than `most`, those around a time."""
        rows = self._rows(video)
        first, last, middle = self._times[rows].searchsorted([start, end, around]).tolist()
        if most and last - first > most:
            first = max(first, min(middle - most // 2, last - most))
            last = first + most
        return self._ids[rows][first:last]

    def moments(self, ids: Array) -> list[tuple[str, float]]:
        """The video and time of the rows with these ids."""
        places = self._ids.searchsorted(ids, sorter=self._by_id)
        places = places if self._by_id is None else self._by_id[places]
        numbers = self._bounds.searchsorted(places, "right") - 1
        return [(self._videos[n], time) for n, time in zip(numbers.tolist(), self._times[places].tolist(), strict=True)]
