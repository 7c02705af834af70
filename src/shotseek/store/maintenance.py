"""Keep tables compact and indexed."""

import logging

from shotseek.store.tables import Dataset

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


def compact(dataset: Dataset, *, erase: bool) -> None:
    fragments = [fragment.metadata for fragment in dataset.get_fragments()]
    small = sum(fragment.physical_rows < _FRAGMENT_ROWS for fragment in fragments)
    threshold = 0.0 if erase else 0.1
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
