"""One table as a channel sees it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import starmap
from typing import Any, TypeVar

import pyarrow as pa

from shotseek.arrays import Array
from shotseek.channels.protocol import Span
from shotseek.store import catalog
from shotseek.store.reader import Snapshot
from shotseek.store.tables import allowing, among_numbers, any_of

T = TypeVar("T")

_PROBES = 96
_EXACT_ROWS = 2_000
"""Among so few, reading every vector is as quick as the index."""
_LEAST_ASKED = 200
"""The index's scores are rough. So the best few are sought among this many, and larger counts are exceeded by half."""


class StoredRows:
    """It may be narrowed to some videos, its scope."""

    def __init__(
        self,
        snapshot: Snapshot,
        table: str,
        scope: Collection[str] | None = None,
        spread: Callable[..., Iterator[Any]] = starmap,
    ) -> None:
        self._spread = spread
        self._snapshot, self._table, self._scope = snapshot, table, scope

    @property
    def fit(self) -> Mapping[str, Array]:
        return self._snapshot.fit(self._table)

    @property
    def is_whole(self) -> bool:
        return self._scope is None

    def everything(self, columns: Sequence[str]) -> pa.Table:
        rows = self._snapshot.dataset(self._table).to_table(["video", "time", *columns])
        return rows.sort_by([("video", "ascending"), ("time", "ascending")])

    def derived(self, key: str, make: Callable[[], T]) -> T:
        return self._snapshot.derived((self._table, key), make)

    def spread(self, function: Callable[..., T], calls: Iterable[tuple[object, ...]]) -> Iterator[T]:
        return self._spread(function, calls)

    def videos(self) -> list[str]:
        return sorted(self._snapshot.video_rows if self._scope is None else self._scope)

    def of(self, videos: Sequence[str]) -> Mapping[str, pa.Table]:
        return self._snapshot.rows_of(self._table, videos)

    def between(self, video: str, start: float, end: float) -> pa.Table | None:
        return self._snapshot.rows_between(self._table, video, start, end)

    def seconds(self, video: str) -> float:
        return self._snapshot.video(video).info.seconds

    def inside(self, spans: Sequence[Span], columns: Sequence[str], most: int) -> tuple[pa.Table, list[int]]:
        addresses = self._snapshot.addresses(self._table)
        ids = [addresses.between(span.video, span.start, span.end, span.time, most) for span in spans]
        return self._snapshot.take(self._table, ids, columns), list(map(len, ids))

    def _allowed(self) -> tuple[int, bytes | None]:
        """How many rows are in scope and, unless all are, which."""
        addresses, scope = self._snapshot.addresses(self._table), self._scope
        if scope is None:
            return len(addresses), None
        return self._snapshot.recent(
            (self._table, frozenset(scope)), lambda: (len(ids := addresses.of(scope)), allowing(ids))
        )

    def _scan(self, columns: Sequence[str], **options: object) -> pa.Table:
        allowed = None if self._scope is None else self._allowed()[1]
        return (
            self._snapshot.dataset(self._table)
            .scanner(list(columns), prefilter=True, row_addr_allowlist=allowed, **options)
            .to_table()
        )

    def containing(self, column: str, terms: Sequence[str], count: int, columns: Sequence[str]) -> pa.Table:
        return self._scan(["video", *columns, "_score"], full_text_query=any_of(column, terms), limit=count)

    def equal_to(self, column: str, values: Sequence[int], columns: Sequence[str]) -> pa.Table:
        return self._scan(["video", *columns], filter=among_numbers(column, values))

    def count(self) -> int:
        dataset = self._snapshot.dataset(self._table)
        whole = self.derived("count", lambda: 0 if dataset is None else int(dataset.count_rows()))
        return self._allowed()[0] if whole and self._scope is not None else whole

    def distinct(self, column: str) -> list[Any]:
        return list(self._snapshot.dataset(self._table).to_table([column])[column].unique().to_pylist())

    def names(self) -> pa.Table:
        return self._snapshot.derived("names", lambda: catalog.names_table(self._snapshot.file_table))

    def nearest(self, vector: Array, count: int, least: float = -1e9) -> list[tuple[str, float]]:
        if not self.count():
            return []
        found = self._nearest(vector, count, [])
        gaps, addresses = found["_distance"].to_numpy(), self._snapshot.addresses(self._table)
        ranked = sorted(zip(gaps.tolist(), addresses.moments(found["_rowid"].to_numpy()), strict=True))
        return [moment for gap, moment in ranked if 1 - gap >= least]

    def nearest_rows(self, vector: Array, count: int, columns: Sequence[str]) -> pa.Table:
        return self._nearest(vector, count, ["video", *columns])

    def _nearest(self, vector: Array, count: int, columns: Sequence[str]) -> pa.Table:
        dataset, rows = self._snapshot.dataset(self._table), self.count()
        whole, allowed = self.derived("count", int), None if self._scope is None else self._allowed()[1]
        indexed = self._table in self._snapshot.manifest.trained and rows > _EXACT_ROWS
        nearest = {"column": "vector", "q": vector, "k": count, "metric": "dot", "use_index": indexed}
        # The fewer rows are in scope, the farther apart the best of them lie.
        for probes in (int(_PROBES * (whole / rows) ** 0.5), 1 << 20):
            if indexed:
                nearest |= {"nprobes": probes}
                nearest |= (
                    {"refine_factor": _LEAST_ASKED // count} if 2 * count <= _LEAST_ASKED else {"k": count * 3 // 2}
                )
            asked = {"nearest": nearest, "with_row_id": True, "prefilter": True, "row_addr_allowlist": allowed}
            found = dataset.scanner([*columns, "_distance"], **asked).to_table()
            if len(found) >= min(count, rows):
                break
        return found
