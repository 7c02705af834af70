"""Where in a table each video's rows are, so that a search reads only the rows that it needs."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from shotseek.arrays import Array
from shotseek.store.tables import Dataset

_FRAGMENT_BITS = 32
"""A row's id is its fragment's number, and then its place in that."""
_RECENT_SHARE = 0.05


class Addresses:
    """Every row's time and Lance's id for it, by video and time. That is 16 bytes a row.

    Those of an `earlier` version of the table are kept, and only the fragments that have changed since are read.
    """

    def __init__(self, dataset: Dataset, earlier: "Addresses | None" = None) -> None:
        fragments = {_identity(fragment): fragment for fragment in dataset.get_fragments()}
        self._base_fragments: set[tuple[int, str]] = earlier._base_fragments if earlier else set()
        recent = [fragment for key, fragment in fragments.items() if key not in self._base_fragments]
        if earlier and sum(each.metadata.physical_rows for each in recent) < _RECENT_SHARE * len(earlier._base):
            self._base: _Part = earlier._base
        else:
            self._base, self._base_fragments, recent = _Part(dataset, list(fragments.values())), set(fragments), []
        self._recent, self._count = _Part(dataset, recent), int(dataset.count_rows())
        self._recent_numbers = np.array([fragment.fragment_id for fragment in recent], np.uint64)
        self._outdated = np.array([number for number, _ in self._base_fragments - fragments.keys()], np.uint64)

    def __len__(self) -> int:
        return self._count

    def _rows(self, video: str) -> tuple[Array, Array]:
        (times, ids), (later_times, later_ids) = self._base.rows(video), self._recent.rows(video)
        if not len(self._outdated) and not len(later_ids):
            return times, ids
        live = ~np.isin(ids >> _FRAGMENT_BITS, self._outdated)
        times, ids = np.concatenate([times[live], later_times]), np.concatenate([ids[live], later_ids])
        order = times.argsort(kind="stable")
        return times[order], ids[order]

    def of(self, videos: Iterable[str]) -> Array:
        """The ids of all these videos' rows."""
        return np.concatenate([np.zeros(0, np.uint64), *(self._rows(video)[1] for video in videos)])

    def between(self, video: str, start: float, end: float, around: float = 0, most: int | None = None) -> Array:
        """In time order. Of more than `most`, those around a time."""
        times, ids = self._rows(video)
        first, last, middle = times.searchsorted([start, end, around]).tolist()
        if most and last - first > most:
            first = max(first, min(middle - most // 2, last - most))
            last = first + most
        return ids[first:last]

    def moments(self, ids: Array) -> list[tuple[str, float]]:
        """The video and time of the rows with these ids."""
        is_recent = np.isin(ids >> _FRAGMENT_BITS, self._recent_numbers)
        old, new = iter(self._base.moments(ids[~is_recent])), iter(self._recent.moments(ids[is_recent]))
        return [next(new if recent else old) for recent in is_recent.tolist()]


def _identity(fragment: Any) -> tuple[int, str]:
    metadata = fragment.metadata
    return metadata.id, f"{metadata.files[0].path} {metadata.num_deletions}"


class _Part:
    """The rows of some fragments."""

    def __init__(self, dataset: Dataset, fragments: list[Any]) -> None:
        import pyarrow.compute as pc

        reading = {"with_row_id": True, "batch_size": 65536, "batch_readahead": 2, "fragments": fragments}
        names: list[pa.Array] = [pa.array([], pa.string())]
        lengths, times, ids = [np.zeros(0, int)], [np.zeros(0)], [np.zeros(0, np.uint64)]
        for batch in dataset.scanner(["video", "time"], **reading).to_batches() if fragments else ():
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

    def rows(self, video: str) -> tuple[Array, Array]:
        """A video's times and ids."""
        number = self._numbers.get(video)
        rows = slice(0, 0) if number is None else slice(self._bounds[number], self._bounds[number + 1])
        return self._times[rows], self._ids[rows]

    def moments(self, ids: Array) -> list[tuple[str, float]]:
        """The video and time of the rows with these ids."""
        places = self._ids.searchsorted(ids, sorter=self._by_id)
        places = places if self._by_id is None else self._by_id[places]
        numbers = self._bounds.searchsorted(places, "right") - 1
        return [(self._videos[n], time) for n, time in zip(numbers.tolist(), self._times[places].tolist(), strict=True)]
