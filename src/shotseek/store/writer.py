"""The one writer of a library."""

import io
import os
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from copy import deepcopy
from functools import partial

import numpy as np
import pyarrow as pa

from shotseek.arrays import Array
from shotseek.errors import LibraryError
from shotseek.notation import has_stray_bytes
from shotseek.paths import Place
from shotseek.store import locks, records, upkeep
from shotseek.store.files import replace_file
from shotseek.store.head import Head, read_head
from shotseek.store.records import FILES, VIDEOS, FileRecord, VideoRecord
from shotseek.store.snapshot import Snapshot
from shotseek.store.tables import STORAGE_VERSION, Dataset, location, one_of, open_table, storage_errors
from shotseek.urls import RETRY_SECONDS, Url

_COMMITS_BETWEEN_UPKEEP = 40


@contextmanager
def open_writer(folder: Place) -> Iterator["Writer"]:
    """Makes the library if need be, and waits for any other writer. What is not committed by the end is dropped."""
    if has_stray_bytes(str(folder)) or any(character < " " for character in str(folder)):
        raise LibraryError(f"{folder}: a library's own path must be UTF-8 text, without control characters")
    read_head(folder)
    with storage_errors(folder, "written"):
        lock = locks.acquire(folder)
    try:
        with storage_errors(folder, "written"):
            writer = Writer(folder, lock)
        yield writer
    finally:
        lock.release()


class Writer:
    """Gathers changes, and writes them on `commit`."""

    def __init__(self, folder: Place, lock: locks.Lock) -> None:
        self.folder, self._lock = folder, lock
        head = read_head(folder)
        if head is None:
            lock.publish(head := Head())
        self.head = head
        self.snapshot = Snapshot(folder, deepcopy(head))
        """As of the last commit."""
        self._datasets: dict[str, Dataset] = {}
        self._rows: dict[str, list[pa.Table]] = defaultdict(list)
        self._videos: dict[str, VideoRecord] = {}
        self._files: dict[str, FileRecord] = {}
        self._dropped: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._dropped_tables: set[str] = set()
        self._commits = 0

    def check_file_system(self) -> None:
        """Write a first table, so that a file system that cannot hold one is found out before any decoding."""
        if FILES not in self.head.tables:
            self._rows[FILES].append(records.FILE_SCHEMA.empty_table())
            self.commit()

    def put_video(self, record: VideoRecord, rows: Mapping[str, pa.Table], *, new: bool) -> None:
        self._videos[record.video] = record
        if not new:
            self._dropped[VIDEOS, "video"].add(record.video)
        for table, part in rows.items():
            if not new and table in self.snapshot.builds_of[record.video]:
                self._dropped[table, "video"].add(record.video)
            self._rows[table].append(part.add_column(0, "video", pa.repeat(record.video, len(part))))

    def put_file(self, record: FileRecord, *, new: bool) -> None:
        if not new:
            self.drop_file(record)
        self._files[record.id] = record

    def drop_file(self, record: FileRecord) -> None:
        self._files.pop(record.id, None)
        self._dropped[FILES, "id"].add(record.id)

    def drop_videos(self, videos: Collection[str]) -> None:
        for table in self.head.tables.keys() - {FILES} if videos else ():
            self._dropped[table, "video"].update(videos)

    def drop_table(self, table: str) -> None:
        self._dropped_tables.add(table)
        for entries in (self.head.tables, self.head.fits, self.head.trained, self._datasets):
            entries.pop(table, None)

    def put_fit(self, build: str, arrays: Mapping[str, Array]) -> None:
        self.head.fits.pop(build, None)
        if arrays:
            content = io.BytesIO()
            np.savez(content, allow_pickle=False, **arrays)
            self.head.fits[build] = f"{build}-{os.urandom(4).hex()}.npz"
            with storage_errors(self.folder, "written"):
                replace_file(self.folder / "fits" / self.head.fits[build], content.getvalue())

    def commit(self) -> None:
        if self._videos:
            self._rows[VIDEOS].append(records.videos_table(self._videos.values()))
        if self._files:
            self._rows[FILES].append(records.files_table(self._files.values()))
        changed = {*self._rows, *(table for table, _ in self._dropped)}
        for table in sorted(changed):
            self._attempt(self._write, table)
        self.head.unsettled = sorted({*self.head.unsettled, *changed})
        self._publish()
        for gathered in (self._rows, self._videos, self._files, self._dropped):
            gathered.clear()
        self._commits += bool(changed)
        if changed and self._commits % _COMMITS_BETWEEN_UPKEEP == 0:
            self.tidy()

    def tidy(self, *, purge: bool = False) -> None:
        """Compact, index and clean up. With `purge`, no deleted row's bytes stay behind."""
        for table in self.head.tables.keys() & self.head.unsettled:
            self._attempt(partial(self._keep_up, purge=purge), table)
        self._publish()
        self._lock.confirm()
        self._attempt(lambda _: upkeep.clean_up(self.folder, self.head, self._dropped_tables, purge=purge), "")

    def settle(self) -> None:
        """Note that fits and upkeep have caught up with the rows."""
        self.head.unsettled = []
        self.commit()

    def _write(self, table: str) -> None:
        for (name, column), ids in self._dropped.items():
            if name == table and table in self.head.tables:
                with self._one_step(table) as dataset:
                    dataset.delete(one_of(column, ids))
        if table in self._rows:
            self._append(table, pa.concat_tables(self._rows[table]).combine_chunks())

    def _keep_up(self, table: str, *, purge: bool) -> None:
        rows = self._dataset(table).count_rows()
        upkeep.compact(self._dataset(table), purge=purge)
        trained = upkeep.keep_index(self._dataset(table), self.head.trained.get(table, 0))
        if self._dataset(table).count_rows() != rows:
            raise locks.taken_over(self.folder)
        self.head.trained |= {table: trained} if trained else {}

    def _attempt(self, change: Callable[[str], None], table: str) -> None:
        """Lance retries neither its commits nor its listings. So in a bucket, a failed change is undone and redone."""
        for pause in RETRY_SECONDS if isinstance(self.folder, Url) else ():
            with suppress(LibraryError), storage_errors(self.folder, "written"):
                return change(table)
            self._datasets.pop(table, None)
            time.sleep(pause)
        with storage_errors(self.folder, "written"):
            return change(table)

    def _publish(self) -> None:
        self.head.tables |= {table: dataset.version for table, dataset in self._datasets.items()}
        if self.head != self.snapshot.head:
            with storage_errors(self.folder, "written"):
                self._lock.publish(self.head)
            self.snapshot = Snapshot(self.folder, deepcopy(self.head), self.snapshot)

    def _dataset(self, table: str) -> Dataset:
        """To be changed at once."""
        self._lock.confirm()
        if table not in self._datasets:
            dataset = open_table(self.folder, table, self.head.tables[table])
            if dataset.latest_version != dataset.version:
                dataset.restore()  # Undo what an interrupted writer left unpublished.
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

        if table in self.head.tables:
            with self._one_step(table) as dataset:
                self._datasets[table] = lance.write_dataset(rows, dataset, mode="append")
        else:
            self._lock.confirm()
            where = location(self.folder, table)
            self._datasets[table] = lance.write_dataset(
                rows, **where, mode="overwrite", data_storage_version=STORAGE_VERSION
            )
