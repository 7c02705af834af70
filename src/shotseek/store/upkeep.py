"""Keep tables compact and indexed, and remove what no commit and no reader needs."""

import logging
import math
import time
from collections.abc import Collection
from itertools import pairwise
from pathlib import Path

from shotseek.paths import Place
from shotseek.store.files import entries_of, remove_tree
from shotseek.store.head import Head
from shotseek.store.leases import versions_in_use
from shotseek.store.tables import Dataset, open_table
from shotseek.urls import Url

INDEXED_ROWS = 30_000
"""Below this, scanning every vector is about as quick as an index, and exact."""
_FRAGMENT_ROWS = 20_000
"""Fragments of this size are left alone, so compaction costs no more in a large library than in a small one."""
_SMALL_FRAGMENTS = 8
_UNINDEXED_ROWS = 5_000
_RETRAIN_GROWTH = 4
GRACE_SECONDS = 600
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


def keep_index(dataset: Dataset, trained: int) -> int:
    """Takes and gives how many rows the table had when its vector index was trained."""
    rows = dataset.count_rows()
    if rows < INDEXED_ROWS or "time" not in dataset.schema.names:
        return trained
    if not dataset.has_index:
        dataset.create_scalar_index("video", "BTREE")
    if "vector" in dataset.schema.names and rows > _RETRAIN_GROWTH * trained:
        log.info("Building the vector index over %d rows", rows)
        _train(dataset, int(2 * rows**0.5))
        return int(rows)
    if dataset.stats.index_stats("video_idx")["num_unindexed_rows"] > _UNINDEXED_ROWS:
        dataset.optimize.optimize_indices()
    return trained


def _train(dataset: Dataset, partitions: int) -> None:
    """Footage in which little changes, as from one fixed camera, may have too few distinct vectors for so many."""
    # Lance quantises only vectors whose length is a multiple of 8.
    quantised = dataset.schema.field("vector").type.list_size % 8 == 0
    kind = {"index_type": "IVF_RQ", "num_bits": _BITS} if quantised else {"index_type": "IVF_FLAT"}
    try:
        dataset.create_index("vector", **kind, metric="dot", num_partitions=partitions, replace=True)
    except RuntimeError as error:
        if partitions == 1 or "IVF partitions" not in str(error):
            raise
        _train(dataset, max(1, partitions // 8))


def clean_up(folder: Place, head: Head, dropped: Collection[str], *, purge: bool) -> None:
    """Only the writer may call this, with nothing unpublished.

    In a bucket, readers leave no notes and a deposed writer may still be running. So only what has been outdated for
    a while goes, unless this is a `purge`.
    """
    readers = [] if isinstance(folder, Url) else versions_in_use(folder)
    if readers is None:
        return
    grace = GRACE_SECONDS if isinstance(folder, Url) and not purge else -math.inf
    for table, version in head.tables.items():
        dataset = open_table(folder, table, version)
        needed = {version, *(reader.get(table) for reader in readers)}
        old = [
            entry["version"]
            for entry, following in pairwise(dataset.versions())
            if entry["version"] not in needed
            and entry["version"] < version
            and time.time() - following["timestamp"].timestamp() > grace
        ]
        if old:
            dataset.cleanup_old_versions(versions=old, delete_unverified=isinstance(folder, Path))
    if all(reader == head.tables for reader in readers):
        for path in entries_of(folder):
            if (
                path.suffix == ".lance"
                and path.stem not in head.tables
                and (isinstance(path, Path) or purge or path.stem in dropped)
            ):
                remove_tree(path)
    for path in () if readers else entries_of(folder / "fits"):
        if path.name not in head.fits.values() and time.time() - path.stat().st_mtime_ns / 1e9 > grace:
            path.unlink()
