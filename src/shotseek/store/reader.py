"""The library as one commit left it. Nothing in it changes, so what was read is kept."""

import io
import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
import pyarrow as pa

from shotseek.arrays import Array
from shotseek.fs.paths import Place
from shotseek.store import catalog
from shotseek.store.addresses import Addresses
from shotseek.store.catalog import Built, FileRecord, Presence, VideoRecord
from shotseek.store.checksums import verify
from shotseek.store.manifest import Checksum, Manifest
from shotseek.store.migrations import upgraded_files, upgraded_videos
from shotseek.store.tables import Dataset, new_session, one_of, open_table, take

T = TypeVar("T")

_KEPT_BYTES = 200_000_000
_PERIOD_SECONDS = 120
_KEPT_RECORDS, _KEPT_RECENT = 5_000, 16


class Snapshot:
    """Reads the tables and fits that one manifest names."""

    def __init__(self, folder: Place, manifest: Manifest, earlier: "Snapshot | None" = None) -> None:
        """What has not changed is taken over from an `earlier` one."""
        self.folder, self.manifest = folder, manifest
        self._session: object = earlier._session if earlier else new_session()
        self._verified: set[Checksum] = earlier._verified & set(manifest.checksums.values()) if earlier else set()
        self._addresses: dict[str, Addresses] = dict(earlier._addresses) if earlier else {}
        self._datasets: dict[str, Dataset] = {}
        self._records: dict[str, VideoRecord] = {}
        self._fits: dict[str, dict[str, Array]] = {
            build: fit
            for build, fit in (dict(earlier._fits) if earlier else {}).items()
            if earlier and earlier.manifest.fits[build] == manifest.fits.get(build)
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

    def verify(self, prefix: str = "") -> None:
        """Raise if a quick look shows damage to the files whose paths start so."""
        checksums = self.manifest.checksums.items()
        unverified = {
            name: entry for name, entry in checksums if name.startswith(prefix) and entry not in self._verified
        }
        if isinstance(self.folder, Path):
            verify(self.folder, unverified)
        self._verified.update(unverified.values())

    def row_counts(self, table: str) -> dict[str, int]:
        """How many rows each video has in a table."""
        if (dataset := self.dataset(table)) is None:
            return {}
        return {
            group["values"]: group["counts"]
            for group in dataset.to_table(["video"])["video"].value_counts().to_pylist()
        }

    def dataset(self, table: str) -> Dataset:
        """The open table, or `None` if the library has none of that name."""
        if table not in self._datasets and table in self.manifest.tables:
            self.verify(f"{table}.lance/")
            self._datasets[table] = open_table(self.folder, table, self.manifest.tables[table], self._session)
        return self._datasets.get(table)

    def _whole(self, table: str, schema: pa.Schema) -> pa.Table:
        dataset = self.dataset(table)
        return schema.empty_table() if dataset is None else dataset.to_table().combine_chunks()

    @cached_property
    def file_table(self) -> pa.Table:
        """All the rows of the files."""
        return upgraded_files(self._whole(catalog.FILES, catalog.FILE_SCHEMA))

    @cached_property
    def files(self) -> list[FileRecord]:
        """Every file's record."""
        return catalog.file_records(self.file_table)

    @cached_property
    def files_of(self) -> catalog.FilesByVideo:
        """The files that hold each video."""
        return catalog.FilesByVideo(self.file_table)

    @cached_property
    def files_at(self) -> dict[str, list[FileRecord]]:
        """The records of each path."""
        grouped = defaultdict(list)
        for file in self.files:
            grouped[file.path].append(file)
        return dict(grouped)

    @cached_property
    def videos(self) -> pa.Table:
        """All the rows of the videos, in the current format."""
        return upgraded_videos(self._whole(catalog.VIDEOS, catalog.VIDEO_SCHEMA), {})

    @cached_property
    def video_rows(self) -> dict[str, int]:
        """Each video's row in those."""
        return {video: row for row, video in enumerate(self.videos["video"].to_pylist())}

    def built(self, build: str) -> dict[str, Built]:
        """The videos that have a build, each with what is known of it."""

        def read() -> dict[str, Built]:
            import pyarrow.compute as pc

            builds = self.videos["builds"].combine_chunks()
            wanted = pc.equal(builds.values.field("name"), build)
            videos = self.videos["video"].take(builds.value_parent_indices().filter(wanted)).to_pylist()
            entries = builds.values.filter(wanted)
            return dict(
                zip(videos, map(Built, *(entries.field(name).to_pylist() for name in Built._fields)), strict=True)
            )

        return self.derived((build, "built"), read)

    @cached_property
    def provisional(self) -> set[str]:
        """The videos that have had only a first pass."""
        import pyarrow.compute as pc

        builds = self.videos["builds"].combine_chunks()
        rows = builds.value_parent_indices().filter(pc.equal(builds.values.field("state"), "provisional"))
        return set(self.videos["video"].take(rows.unique()).to_pylist())

    def lacking(self, build: str, states: tuple[str, ...] = ("whole", "lean", "provisional")) -> set[str]:
        """The videos that do not have a build in one of these states."""

        def read() -> set[str]:
            import pyarrow.compute as pc

            builds = self.videos["builds"].combine_chunks()
            had = pc.and_(
                pc.equal(builds.values.field("name"), build), pc.is_in(builds.values.field("state"), pa.array(states))
            )
            lacks = np.ones(len(self.videos), bool)
            lacks[builds.value_parent_indices().filter(had).to_numpy()] = False
            return {video for video in self.videos["video"].filter(lacks).to_pylist() if video in self.files_of}

        return self.derived((build, states), read)

    def indexed_as(self, path: Place, depth: str = "") -> str | None:
        """The content id of a file that has not changed since it was indexed with depth of this stamp."""
        unchanged = (file for file in self.files_at.get(str(path), ()) if file.presence() == Presence.UNTOUCHED)
        return next((file.video for file in unchanged if file.depth == depth), None)

    def video(self, video: str) -> VideoRecord:
        """One video's record."""
        return self._records.get(video) or self.records_of([video])[video]

    def records_of(self, videos: Iterable[str]) -> dict[str, VideoRecord]:
        """Several videos' records."""
        if len(self._records) > _KEPT_RECORDS:
            self._records = {}
        kept, wanted = self._records, set(videos)
        rows = self.videos.take(np.array([self.video_rows[video] for video in wanted if video not in kept], int))
        kept |= {row["video"]: catalog.video_record(row) for row in rows.to_pylist()}
        return {video: kept[video] for video in wanted}

    def addresses(self, table: str) -> Addresses:
        """Where a table's rows are, by video and time."""
        return self.derived((table, "addresses"), lambda: self._read_addresses(table))

    def _read_addresses(self, table: str) -> Addresses:
        self._addresses[table] = Addresses(self.dataset(table), self._addresses.get(table))
        return self._addresses[table]

    def take(self, table: str, ids: Sequence[Array], columns: Sequence[str]) -> pa.Table:
        """These columns of the rows with some addresses."""
        return take(self.dataset(table), np.concatenate([np.zeros(0, np.uint64), *ids]), columns)

    def fit(self, build: str) -> dict[str, Array]:
        """What a build has learnt from the collection, if anything."""
        if build not in self._fits and build in self.manifest.fits:
            self.verify(f"fits/{self.manifest.fits[build]}")
            with np.load(io.BytesIO((self.folder / "fits" / self.manifest.fits[build]).read_bytes())) as arrays:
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
        """From the row of each video at each time, or `None` where there is no such row."""
        if not moments or table not in self.manifest.tables:
            return [None] * len(moments)
        ids = [self.addresses(table).between(video, time, math.inf)[:1] for video, time in moments]
        values = iter(self.take(table, ids, [column])[column].to_pylist())
        return [next(values) if len(found) else None for found in ids]

    def rows_between(self, table: str, video: str, start: float, end: float) -> pa.Table | None:
        """A video's rows from one time up to another."""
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
