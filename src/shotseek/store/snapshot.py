"""The library as one commit left it. Nothing in it changes, so what was read is kept."""

import io
import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np
import pyarrow as pa

from shotseek.arrays import Array
from shotseek.paths import Place
from shotseek.store import records
from shotseek.store.addresses import Addresses
from shotseek.store.head import Head
from shotseek.store.records import FileRecord, VideoRecord
from shotseek.store.tables import Dataset, new_session, one_of, open_table, take

T = TypeVar("T")

_KEPT_BYTES = 200_000_000
_PERIOD_SECONDS = 120
_KEPT_RECORDS, _KEPT_RECENT = 5_000, 16


class Snapshot:
    def __init__(self, folder: Place, head: Head, earlier: "Snapshot | None" = None) -> None:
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
        self._recent: dict[Hashable, object] = {}

    def derived(self, key: Hashable, make: Callable[[], T]) -> T:
        """Whatever `make` works out from this commit, kept with it."""
        if key not in self._derived:
            self._derived[key] = make()
        return cast(T, self._derived[key])

    def recent(self, key: Hashable, make: Callable[[], T]) -> T:
        """The same for keys that depend on the query, of which only a few are kept."""
        recent = self._recent = self._recent if len(self._recent) < _KEPT_RECENT else {}
        if key not in recent:
            recent[key] = make()
        return cast(T, recent[key])

    def dataset(self, table: str) -> Dataset:
        if table not in self._datasets and table in self.head.tables:
            self._datasets[table] = open_table(self.folder, table, self.head.tables[table], self._session)
        return self._datasets.get(table)

    def _whole(self, table: str, schema: pa.Schema) -> pa.Table:
        dataset = self.dataset(table)
        return schema.empty_table() if dataset is None else dataset.to_table().combine_chunks()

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
        return self._records.get(video) or self.records_of([video])[video]

    def records_of(self, videos: Iterable[str]) -> dict[str, VideoRecord]:
        if len(self._records) > _KEPT_RECORDS:
            self._records = {}
        kept, wanted = self._records, set(videos)
        rows = self.videos.take(np.array([self.video_rows[video] for video in wanted if video not in kept], int))
        kept |= {row["video"]: records.video_record(row) for row in rows.to_pylist()}
        return {video: kept[video] for video in wanted}

    def addresses(self, table: str) -> Addresses:
        return self.derived((table, "addresses"), lambda: Addresses(self.dataset(table)))

    def take(self, table: str, ids: Sequence[Array], columns: Sequence[str]) -> pa.Table:
        """These columns of the rows with some addresses."""
        return take(self.dataset(table), np.concatenate([np.zeros(0, np.uint64), *ids]), columns)

    def fit(self, build: str) -> dict[str, Array]:
        if build not in self._fits and build in self.head.fits:
            with np.load(io.BytesIO((self.folder / "fits" / self.head.fits[build]).read_bytes())) as arrays:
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

    def values_at(self, table: str, column: str, moments: Sequence[tuple[str, float]]) -> list[Any]:
        """From the row of each video at each time."""
        if not moments:
            return []
        ids = [self.addresses(table).between(video, time, math.inf)[:1] for video, time in moments]
        return list(self.take(table, ids, [column])[column].to_pylist())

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
