"""The one writer of a library."""

import io
import math
import os
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
import pyarrow as pa

from shotseek.arrays import Array
from shotseek.channels import registry
from shotseek.channels.protocol import Index
from shotseek.errors import LibraryError
from shotseek.fs.paths import Place
from shotseek.fs.urls import RETRY_SECONDS, Url
from shotseek.notation import has_stray_bytes
from shotseek.store import catalog, checksums, locks, maintenance
from shotseek.store.backup import write_backup
from shotseek.store.catalog import CATALOG, FILES, VIDEOS, Built, FileRecord, VideoRecord
from shotseek.store.cleanup import clean_up
from shotseek.store.files import replace_file
from shotseek.store.manifest import FORMAT, Manifest, read_manifest
from shotseek.store.migrations import upgraded_videos
from shotseek.store.reader import Snapshot
from shotseek.store.tables import (
    STORAGE_VERSION,
    Dataset,
    files_of,
    forget_after,
    location,
    one_of,
    open_table,
    storage_errors,
)
from shotseek.store.verdicts import Verdicts

T = TypeVar("T")
_COMMITS_BETWEEN_TIDYING = 40


@contextmanager
def locked(folder: Place) -> Iterator[locks.Lock]:
    """Wait for any other writer, and keep the others out."""
    if has_stray_bytes(str(folder)) or any(character < " " for character in str(folder)):
        raise LibraryError(f"{folder}: a library's own path must be UTF-8 text, without control characters")
    with storage_errors(folder, "written"):
        lock = locks.acquire(folder)
    try:
        yield lock
    finally:
        lock.release()


@contextmanager
def open_writer(folder: Place) -> Iterator["Writer"]:
    """Make or upgrade the library if need be, and be its writer. What is not committed by the end is dropped."""
    read_manifest(folder)  # A folder that is not ours gets no lock file.
    with locked(folder) as lock:
        with storage_errors(folder, "written"):
            manifest = read_manifest(folder)
            if manifest is None:
                lock.publish(manifest := Manifest())
            writer = Writer(folder, lock, manifest)
            writer.verify()
            writer.upgrade()
        yield writer


class Writer:
    """Gathers changes, and writes them on `commit`."""

    def __init__(self, folder: Place, lock: locks.Lock, manifest: Manifest) -> None:
        self.folder, self._lock, self.manifest = folder, lock, manifest
        self.snapshot = Snapshot(folder, deepcopy(manifest))
        """As of the last commit."""
        self._datasets: dict[str, Dataset] = {}
        self._rows: dict[str, dict[str, pa.Table]] = defaultdict(dict)
        """By table, and by the video that they are of."""
        self._videos: dict[str, VideoRecord] = {}
        self._files: dict[str, FileRecord] = {}
        self._dropped: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._dropped_tables: set[str] = set()
        self._commits = 0

    def verify(self) -> None:
        """Raise if the library is damaged. Files that were touched, as by copying the library, are hashed in full."""
        self.snapshot.verify()
        if isinstance(self.folder, Path):
            for name, checksum in self.manifest.checksums.items():
                if checksums.is_touched(path := self.folder / name, checksum):
                    checksums.verify(self.folder, {name: checksum}, math.inf)
                    self.manifest.checksums[name] = checksum._replace(mtime_ns=path.stat().st_mtime_ns)

    def upgrade(self) -> None:
        """Bring a library of an earlier format to the current one, in one commit."""
        if self.manifest.format == FORMAT:
            return
        if (videos := self.snapshot.dataset(VIDEOS)) is not None:
            counts = {table: self.snapshot.row_counts(table) for table in self.manifest.tables.keys() - set(CATALOG)}
            self._create(VIDEOS, upgraded_videos(videos.to_table(), counts))
        if FILES in self.manifest.tables:
            self._create(FILES, self.snapshot.file_table)
        # Format 1 could leave traces of forgotten files.
        self.manifest.format, self.manifest.unerased = FORMAT, True
        self._publish()

    def check_file_system(self) -> None:
        """Write a first table, so that a file system that cannot hold one is found out before any decoding."""
        if FILES not in self.manifest.tables:
            self._rows[FILES][""] = catalog.FILE_SCHEMA.empty_table()
            self.commit()

    def video(self, video: str) -> VideoRecord | None:
        """A video's record, with what has been put since the last commit."""
        return self._videos.get(video) or (self.snapshot.video(video) if video in self.snapshot.video_rows else None)

    def put_video(self, record: VideoRecord, rows: Mapping[str, pa.Table]) -> None:
        """Store a record, and these builds' rows in place of any that the video has."""
        builds = dict(record.builds)
        committed = self.snapshot.video_rows
        for table, part in rows.items():
            builds[table] = builds.get(table, Built(0))._replace(rows=len(part))
            if record.video in committed and table in self.snapshot.video(record.video).builds:
                self.drop_rows(table, [record.video])
            if len(part) or table not in self.manifest.tables or record.video in self._rows.get(table, ()):
                self._rows[table][record.video] = part.add_column(0, "video", pa.repeat(record.video, len(part)))
        if record.video in committed:
            self.drop_rows(VIDEOS, [record.video])
        self._videos[record.video] = replace(record, builds=builds)

    def drop_rows(self, table: str, videos: Collection[str]) -> None:
        """Delete these videos' committed rows from one table."""
        if videos:
            self._dropped[table, "video"].update(videos)

    def put_file(self, record: FileRecord, *, new: bool) -> None:
        """Store a file's record. Unless it is `new`, it replaces one."""
        if not new:
            self._dropped[FILES, "id"].add(record.id)
        self._files[record.id] = record

    def drop_file(self, record: FileRecord) -> None:
        """Forget a file."""
        self._files.pop(record.id, None)
        self._dropped[FILES, "id"].add(record.id)
        self.manifest.unerased = True

    def drop_videos(self, videos: Collection[str]) -> None:
        """Forget some videos, with all their rows."""
        for table in self.manifest.tables.keys() - {FILES}:
            self.drop_rows(table, videos)
        self.manifest.unerased |= bool(videos)

    def drop_first_pass(self, file: FileRecord) -> None:
        """Drop a file's provisional record and rows, which its full pass replaces in the same commit."""
        unerased = self.manifest.unerased
        self.drop_file(file)
        self.drop_videos([file.video or ""])
        self.manifest.unerased = unerased

    def drop_fragments(self, table: str, fragments: list[int]) -> None:
        """Take some of a table's data files out of it, and its indexes too, without reading any of them."""
        import lance

        dataset = self._dataset(table)
        for index in dataset.describe_indices():
            dataset.drop_index(index.name)
        self.manifest.trained.pop(table, None)
        if fragments:
            operation = lance.LanceOperation.Delete([], fragments, "true")
            lock = location(self.folder, table).get("commit_lock")
            lance.LanceDataset.commit(dataset, operation, read_version=dataset.version, commit_lock=lock)
            self._datasets[table] = open_table(self.folder, table, dataset.latest_version)
        self.manifest.unsettled = sorted({*self.manifest.unsettled, table})

    def drop_table(self, table: str) -> None:
        """Forget a whole table, with its fit."""
        self._dropped_tables.add(table)
        for entries in (self.manifest.tables, self.manifest.fits, self.manifest.trained, self._datasets):
            entries.pop(table, None)

    def put_fit(self, build: str, arrays: Mapping[str, Array]) -> None:
        """Replace what a build has learnt from the collection."""
        self.manifest.fits.pop(build, None)
        if arrays:
            content = io.BytesIO()
            np.savez(content, allow_pickle=False, **arrays)
            self.manifest.fits[build] = f"{build}-{os.urandom(4).hex()}.npz"
            with storage_errors(self.folder, "written"):
                replace_file(self.folder / "fits" / self.manifest.fits[build], content.getvalue())

    def commit(self) -> None:
        """Write all that was gathered, and publish it as one commit."""
        if self._videos:
            self._rows[VIDEOS][""] = catalog.videos_table(self._videos.values())
        if self._files:
            self._rows[FILES][""] = catalog.files_table(self._files.values())
        changed = {*self._rows, *(table for table, _ in self._dropped)}
        for table in sorted(changed):
            self._attempt(self._write, table)
        self.manifest.unsettled = sorted({*self.manifest.unsettled, *changed})
        self._publish()
        for gathered in (self._rows, self._videos, self._files, self._dropped):
            gathered.clear()
        self._commits += bool(changed)
        if changed and self._commits % _COMMITS_BETWEEN_TIDYING == 0:
            self.tidy()

    def tidy(self, *, final: bool = False) -> None:
        """Compact, index, back up and clean up. The `final` time in a run, what was forgotten is erased."""
        erase = final and self.manifest.unerased
        for table in [table for table in self.manifest.tables if erase or table in self.manifest.unsettled]:
            self._attempt(partial(self._maintain, erase=erase), table)
        if final:
            self.manifest.unsettled = []
        self._publish()
        self.back_up()
        self._lock.confirm()
        clean = self._attempt(lambda _: clean_up(self.folder, self.manifest, self._dropped_tables, erase=erase), "")
        if erase and clean:
            self._attempt(lambda _: Verdicts(self.folder).keep_only(self.snapshot.video_rows), "")
            self.manifest.unerased = False
            self._publish()
            self.back_up()

    def back_up(self) -> None:
        """Make the last commit the one that a repair can fall back on. Its versions last until the next backup."""
        if isinstance(self.folder, Path):
            with storage_errors(self.folder, "written"):
                write_backup(self.folder, self.snapshot.manifest)

    def _write(self, table: str) -> None:
        for (name, column), ids in self._dropped.items():
            if name == table and table in self.manifest.tables:
                with self._one_step(table) as dataset:
                    dataset.delete(one_of(column, ids))
        if table in self._rows:
            self._append(table, pa.concat_tables(self._rows[table].values()).combine_chunks())

    def _maintain(self, table: str, *, erase: bool) -> None:
        rows = self._dataset(table).count_rows()
        maintenance.compact(self._dataset(table), erase=erase)
        trained = maintenance.keep_indexes(
            self._dataset(table), self._indexes(table), self.manifest.trained.get(table, 0), erase=erase
        )
        if self._dataset(table).count_rows() != rows:
            raise locks.taken_over(self.folder)
        self.manifest.trained |= {table: trained} if trained else {}

    @staticmethod
    def _indexes(table: str) -> Mapping[str, Index]:
        name = table.rpartition("-")[0]
        return registry.create(name).indexes if name and registry.is_available(name) else {}

    def _attempt(self, change: Callable[[str], T], table: str) -> T:
        """Lance retries neither its commits nor its listings. So in a bucket, a failed change is undone and redone."""
        for pause in RETRY_SECONDS if isinstance(self.folder, Url) else ():
            with suppress(LibraryError), storage_errors(self.folder, "written"):
                return change(table)
            self._datasets.pop(table, None)
            time.sleep(pause)
        with storage_errors(self.folder, "written"):
            return change(table)

    def _publish(self) -> None:
        self.manifest.tables |= {table: dataset.version for table, dataset in self._datasets.items()}
        if self.manifest != self.snapshot.manifest:
            with storage_errors(self.folder, "written"):
                if isinstance(self.folder, Path):
                    self.manifest.checksums = checksums.seal(self.folder, self._needed_files(), self.manifest.checksums)
                self._lock.publish(self.manifest)
            self.snapshot = Snapshot(self.folder, deepcopy(self.manifest), self.snapshot)

    def _needed_files(self) -> set[str]:
        needed = {f"fits/{name}" for name in self.manifest.fits.values()}
        for table, version in self.manifest.tables.items():
            sealed = {name for name in self.manifest.checksums if name.startswith(f"{table}.lance/")}
            if not sealed or version != self.snapshot.manifest.tables.get(table):
                sealed = {f"{table}.lance/{name}" for name in files_of(self._dataset(table), [version])}
            needed |= sealed
        return needed

    def _dataset(self, table: str) -> Dataset:
        """A table that is ready to be changed, rid of what an interrupted writer left unpublished."""
        self._lock.confirm()
        if table not in self._datasets:
            if isinstance(self.folder, Path):
                forget_after(self.folder, table, self.manifest.tables[table])
            dataset = open_table(self.folder, table, self.manifest.tables[table])
            if dataset.latest_version != dataset.version:
                dataset.restore()
            self._datasets[table] = dataset
        return self._datasets[table]

    @contextmanager
    def _one_step(self, table: str) -> Iterator[Dataset]:
        """Lance would quietly merge in the last change of a deposed writer."""
        version = self._dataset(table).version
        yield self._datasets[table]
        if self._datasets[table].version > version + 1:
            raise locks.taken_over(self.folder)

    def _append(self, table: str, rows: pa.Table) -> None:
        import lance

        if table in self.manifest.tables:
            with self._one_step(table) as dataset:
                self._datasets[table] = lance.write_dataset(rows, dataset, mode="append")
        else:
            self._create(table, rows)

    def _create(self, table: str, rows: pa.Table) -> None:
        """Write a version of a table that holds just these rows."""
        import lance

        self._lock.confirm()
        if isinstance(self.folder, Path):
            forget_after(self.folder, table, self.manifest.tables.get(table, 0))
        where = location(self.folder, table)
        self._datasets[table] = lance.write_dataset(
            rows, **where, mode="overwrite", data_storage_version=STORAGE_VERSION
        )
