"""The library as one commit left it. Nothing in it changes, so what was read is kept."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import starmap
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
import pyarrow as pa

from shotseek.arrays import Array
from shotseek.store import records
from shotseek.store.head import Head
from shotseek.store.records import FileRecord, VideoRecord
from shotseek.store.tables import Dataset, new_session, one_of, open_table

T = TypeVar("T")

_KEPT_BYTES = 200_000_000
_PERIOD_SECONDS = 120
_PROBES, _REFINE = 64, 10


class Snapshot:
    def __init__(self, folder: Path, head: Head, earlier: "Snapshot | None" = None) -> None:
        """What has not changed is taken over from an `earlier` one."""
        self.folder, self.head = folder, head
        self._session: object = earlier._session if earlier else new_session()
        self._datasets: dict[str, Dataset] = {}
        self._records: dict[str, VideoRecord] = {}
        self._fits: dict[str, dict[str, Array]] = {
            build: fit
            for build, fit in (dict(earlier._fits) if earlier else {}).items()
            if earlier and earlier.head.fits[build] == head.fits.get(build)
        }
        self._rows: dict[tuple[str, str, int | None], pa.Table | None] = {}
        self._kept_bytes = 0
        self._derived: dict[Hashable, object] = {}

    def derived(self, key: Hashable, make: Callable[[], T]) -> T:
        """Whatever `make` works out from this commit, kept with it."""
        if key not in self._derived:
            self._derived[key] = make()
        return cast(T, self._derived[key])

    def dataset(self, table: str) -> Dataset:
        if table not in self._datasets and table in self.head.tables:
            self._datasets[table] = open_table(self.folder, table, self.head.tables[table], self._session)
        return self._datasets.get(table)

    def _whole(self, table: str, schema: pa.Schema) -> pa.Table:
        dataset = self.dataset(table)
        return schema.empty_table() if dataset is None else dataset.to_table()

    @cached_property
    def file_table(self) -> pa.Table:
        return self._whole(records.FILES, records.FILE_SCHEMA)

    @cached_property
    def files(self) -> list[FileRecord]:
        return records.file_records(self.file_table)

    @cached_property
    def files_of(self) -> records.FilesByVideo:
        return records.FilesByVideo(self.file_table)

    @cached_property
    def files_at(self) -> dict[str, list[FileRecord]]:
        grouped = defaultdict(list)
        for file in self.files:
            grouped[file.path].append(file)
        return dict(grouped)

    @cached_property
    def videos(self) -> pa.Table:
        return self._whole(records.VIDEOS, records.VIDEO_SCHEMA)

    @cached_property
    def video_rows(self) -> dict[str, int]:
        return {video: row for row, video in enumerate(self.videos["video"].to_pylist())}

    @cached_property
    def builds_of(self) -> dict[str, list[str]]:
        return dict(zip(self.video_rows, self.videos["builds"].to_pylist(), strict=True))

    def video(self, video: str) -> VideoRecord:
        if video not in self._records:
            self._records[video] = records.video_record(self.videos.slice(self.video_rows[video], 1).to_pylist()[0])
        return self._records[video]

    def fit(self, build: str) -> dict[str, Array]:
        if build not in self._fits and build in self.head.fits:
            with np.load(self.folder / "fits" / self.head.fits[build]) as arrays:
                self._fits[build] = dict(arrays)
        return self._fits.get(build, {})

    def rows_of(self, table: str, videos: Sequence[str], period: int | None = None) -> dict[str, pa.Table]:
        """All their rows, or those in the period of this number."""
        if self._kept_bytes > _KEPT_BYTES:
            self._rows, self._kept_bytes = {}, 0
        kept, dataset = self._rows, self.dataset(table)
        wanted = {video for video in videos if (table, video, period) not in kept}
        if wanted and dataset is not None:
            where = one_of("video", wanted)
            if period is not None:
                where += f" AND time >= {period * _PERIOD_SECONDS:.1f} AND time < {(period + 1) * _PERIOD_SECONDS:.1f}"
            rows = dataset.to_table(filter=where).sort_by([("video", "ascending"), ("time", "ascending")])
            self._kept_bytes += rows.nbytes
            found, offset = {}, 0
            for group in rows["video"].value_counts().to_pylist():
                found[group["values"]] = rows.slice(offset, group["counts"])
                offset += group["counts"]
            kept |= {(table, video, period): found.get(video) for video in wanted}
        return {video: rows for video in videos if (rows := kept.get((table, video, period))) is not None}

    def rows_at(self, table: str, moments: Sequence[tuple[str, float]]) -> list[dict[str, Any]]:
        """The row of each video at each time, all read at once."""
        if not moments:
            return []
        times = ",".join({repr(float(time)) for _, time in moments})
        where = f"{one_of('video', {video for video, _ in moments})} AND time IN ({times})"
        rows = self.dataset(table).to_table(filter=where, late_materialization=True).to_pylist()
        found = {(row["video"], row["time"]): row for row in rows}
        return [found[moment] for moment in moments]

    def rows_between(self, table: str, video: str, start: float, end: float) -> pa.Table | None:
        whole = self._rows.get((table, video, None))
        periods = range(int(start // _PERIOD_SECONDS), math.ceil(end / _PERIOD_SECONDS))
        parts = (
            [rows for n in periods for rows in self.rows_of(table, [video], n).values()] if whole is None else [whole]
        )
        if not parts:
            return None
        rows = pa.concat_tables(parts)
        first, last = rows["time"].to_numpy().searchsorted([start, end])
        return rows.slice(first, last - first)


class StoredRows:
    """One table as a channel sees it, perhaps narrowed to some videos."""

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

    def nearest(self, vector: Array, count: int, least: float = -1e9) -> list[tuple[str, float]]:
        dataset = self._snapshot.dataset(self._table)
        if dataset is None:
            return []
        nearest = {"column": "vector", "q": vector, "k": count, "metric": "dot"}
        if self._table in self._snapshot.head.trained:
            nearest |= {"minimum_nprobes": _PROBES, "refine_factor": max(2, min(_REFINE, 1000 // count))}
        found = dataset.to_table(["video", "time", "_distance"], nearest=nearest, filter=self._filter, prefilter=True)
        found = found.filter(1 - found["_distance"].to_numpy() >= least)
        found = found.sort_by([("_distance", "ascending"), ("video", "ascending"), ("time", "ascending")])
        return list(zip(found["video"].to_pylist(), found["time"].to_pylist(), strict=True))

    @cached_property
    def _filter(self) -> str | None:
        if self._scope is None:
            return None
        others = self._snapshot.video_rows.keys() - self._scope
        if len(others) < len(self._scope):
            return f"NOT ({one_of('video', others)})" if others else None
        return one_of("video", self._scope)
