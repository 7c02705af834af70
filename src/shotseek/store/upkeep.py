"""Keep tables compact and indexed, and remove what no commit and no reader needs."""

import logging
import shutil
from pathlib import Path

from shotseek.store.head import Head
from shotseek.store.leases import versions_in_use
from shotseek.store.tables import Dataset, open_table

INDEXED_ROWS = 30_000
"""Below this, scanning every vector is about as quick as an index, and exact."""
_FRAGMENT_ROWS = 20_000
"""Fragments of this size are left alone, so compaction costs no more in a large library than in a small one."""
_SMALL_FRAGMENTS = 8
_UNINDEXED_ROWS = 5_000
_RETRAIN_GROWTH = 4
_BITS = 3
"""For each value of a vector. A search rescores its candidates exactly, and the index is held in memory."""

log = logging.getLogger(__name__)


def compact(dataset: Dataset, *, purge: bool) -> None:
    fragments = [fragment.metadata for fragment in dataset.get_fragments()]
    small = sum(fragment.physical_rows < _FRAGMENT_ROWS for fragment in fragments)
    threshold = 0.0 if purge else 0.1
    if small > _SMALL_FRAGMENTS or any(f.num_deletions > threshold * f.physical_rows for f in fragments):
        dataset.optimize.compact_files(
            target_rows_per_fragment=_FRAGMENT_ROWS, materialize_deletions_threshold=threshold, num_threads=1
        )


def keep_index(dataset: Dataset, table: str, head: Head) -> None:
    rows = dataset.count_rows()
    if rows < INDEXED_ROWS or "time" not in dataset.schema.names:
        return
    if not dataset.has_index:
        dataset.create_scalar_index("video", "BTREE")
    if "vector" in dataset.schema.names and rows > _RETRAIN_GROWTH * head.trained.get(table, 0):
        log.info("Building the vector index over %d rows", rows)
        dataset.create_index(
            "vector", "IVF_RQ", metric="dot", num_partitions=int(2 * rows**0.5), num_bits=_BITS, replace=True
        )
        head.trained[table] = rows
    elif dataset.stats.index_stats("video_idx")["num_unindexed_rows"] > _UNINDEXED_ROWS:
        dataset.optimize.optimize_indices()


def clean_up(folder: Path, head: Head) -> None:
    """Only the writer may call this, with nothing unpublished."""
    readers = versions_in_use(folder)
    if readers is None:
        return
    for table, version in head.tables.items():
        dataset = open_table(folder, table, version)
        needed = {version, *(reader.get(table) for reader in readers)}
        if old := [entry["version"] for entry in dataset.versions() if entry["version"] not in needed]:
            dataset.cleanup_old_versions(versions=old, delete_unverified=True)
    if all(reader == head.tables for reader in readers):
        for path in folder.glob("*.lance"):
            if path.stem not in head.tables:
                shutil.rmtree(path)
    if not readers:
        for path in folder.glob("fits/*"):
            if path.name not in head.fits.values():
                path.unlink()
