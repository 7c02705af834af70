"""The one writer of a library."""

import io
import logging
import os
import platform
import shutil
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from copy import deepcopy
from pathlib import Path

import numpy as np
import pyarrow as pa
from filelock import FileLock, Timeout

from shotseek.arrays import Array
from shotseek.errors import LibraryError
from shotseek.notation import has_stray_bytes
from shotseek.store import records, upkeep
from shotseek.store.head import Head, read_head, replace_file, write_head
from shotseek.store.records import FILES, VIDEOS, FileRecord, VideoRecord
from shotseek.store.snapshot import Snapshot
from shotseek.store.tables import STORAGE_VERSION, Dataset, location, one_of, open_table, storage_errors

_COMMITS_BETWEEN_UPKEEP = 40

log = logging.getLogger(__name__)


@contextmanager
def open_writer(folder: Path) -> Iterator["Writer"]:
    """Makes the library if need be, and waits for any other writer. What is not committed by the end is dropped."""
    if has_stray_bytes(str(folder)) or any(character < " " for character in str(folder)):
        raise LibraryError(f"{folder}: a library's own path must be UTF-8 text, without control characters")
    read_head(folder)
    holder = folder / "writer.txt"
    with storage_errors(folder, "written"):
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / "writer.lock")
        try:
            lock.acquire(timeout=0.5)
        except Timeout:
            name = holder.read_text(errors="replace") if holder.exists() else "another process"
            log.warning("Waiting for %s, which is writing to %s", name, folder)
            lock.acquire()
        except NotImplementedError as error:
            raise LibraryError(f"{folder}: its file system has no locks, so it cannot hold a library") from error
    try:
        with storage_errors(folder, "written"):
            holder.write_text(f"process {os.getpid()} on {platform.node()}")
            writer = Writer(folder)
        yield writer
    finally:
        lock.release()


class Writer:
    """Gathers changes, and writes them on `commit`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        head = read_head(folder)
        if head is None:
            write_head(folder, head := Head())
            (folder / "readers").mkdir(exist_ok=True)
        self.head = head
        self.snapshot = Snapshot(folder, deepcopy(head))
        """As of the last commit."""
        self._datasets: dict[str, Dataset] = {}
        self._rows: dict[str, list[pa.Table]] = defaultdict(list)
        self._videos: dict[str, VideoRecord] = {}
        self._files: dict[str, FileRecord] = {}
        self._dropped: dict[tuple[str, str], set[str]] = defaultdict(set)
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
        with storage_errors(self.folder, "written"):
            for (table, column), ids in self._dropped.items():
                if table in self.head.tables:
                    self._dataset(table).delete(one_of(column, ids))
            for table, parts in self._rows.items():
                self._append(table, pa.concat_tables(parts).combine_chunks())
            self.head.unsettled = sorted({*self.head.unsettled, *changed})
            self._publish()
        for gathered in (self._rows, self._videos, self._files, self._dropped):
            gathered.clear()
        self._commits += bool(changed)
        if changed and self._commits % _COMMITS_BETWEEN_UPKEEP == 0:
            self.tidy()

    def tidy(self, *, purge: bool = False) -> None:
        """Compact, index and clean up. With `purge`, no deleted row's bytes stay behind."""
        with storage_errors(self.folder, "written"):
            for table in self.head.unsettled:
                if table in self.head.tables:
                    upkeep.compact(self._dataset(table), purge=purge)
                    upkeep.keep_index(self._dataset(table), table, self.head)
            self._publish()
            upkeep.clean_up(self.folder, self.head)

    def settle(self) -> None:
        """Note that fits and upkeep have caught up with the rows."""
        self.head.unsettled = []
        self.commit()

    def _publish(self) -> None:
        self.head.tables |= {table: dataset.version for table, dataset in self._datasets.items()}
        if self.head != self.snapshot.head:
            write_head(self.folder, self.head)
            self.snapshot = Snapshot(self.folder, deepcopy(self.head))

    def _dataset(self, table: str) -> Dataset:
        if table not in self._datasets:
            dataset = open_table(self.folder, table, self.head.tables[table])
            if dataset.latest_version != dataset.version:
                dataset.restore()  # Undo what an interrupted writer left unpublished.
            self._datasets[table] = dataset
        return self._datasets[table]

    def _append(self, table: str, rows: pa.Table) -> None:
        import lance

        if table in self.head.tables:
            self._datasets[table] = lance.write_dataset(rows, self._dataset(table), mode="append")
        else:
            with suppress(FileNotFoundError):
                shutil.rmtree(self.folder / f"{table}.lance")
            where = location(self.folder, table)
            self._datasets[table] = lance.write_dataset(rows, where, data_storage_version=STORAGE_VERSION)
