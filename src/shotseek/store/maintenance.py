"""Keep tables compact and indexed."""

import logging
from collections.abc import Mapping

from shotseek.channels.protocol import Index
from shotseek.store.tables import Dataset

INDEXED_ROWS = 30_000
"""Below this, scanning every vector is about as quick as an index, and exact."""
_FRAGMENT_ROWS = 20_000
"""Fragments of this size are left alone, so compaction costs no more in a large library than in a small one."""
_SMALL_FRAGMENTS = 8
_UNINDEXED_ROWS = 5_000
_RETRAIN_GROWTH = 4
_WORDS_AS_GIVEN = {
    "base_tokenizer": "whitespace",
    **dict.fromkeys(("with_position", "stem", "remove_stop_words", "lower_case", "ascii_folding"), False),
}
"""Channels fold and split their own words."""
_BITS = 3
"""For each value of a vector. A search rescores its candidates exactly, and the index is held in memory."""

log = logging.getLogger(__name__)


def compact(dataset: Dataset, *, erase: bool) -> None:
    """Merge small fragments, and rewrite those with many deleted rows or, to `erase`, with any."""
    fragments = [fragment.metadata for fragment in dataset.get_fragments()]
    small = sum(fragment.physical_rows < _FRAGMENT_ROWS for fragment in fragments)
    threshold = 0.0 if erase else 0.1
    if small > _SMALL_FRAGMENTS or any(f.num_deletions > threshold * f.physical_rows for f in fragments):
        dataset.optimize.compact_files(
            target_rows_per_fragment=_FRAGMENT_ROWS, materialize_deletions_threshold=threshold, num_threads=1
        )


def keep_indexes(dataset: Dataset, declared: Mapping[str, Index], trained: int, *, erase: bool) -> int:
    """Bring a table's indexes up to date. Takes and returns how many rows it had when its vector index was trained."""
    rows, kinds = dataset.count_rows(), {name: kind for name, kind in declared.items() if name in dataset.schema.names}
    existing = {index.field_names[0]: index for index in dataset.describe_indices()}
    large = rows >= INDEXED_ROWS and "time" in dataset.schema.names
    if large and "video" not in existing:
        dataset.create_scalar_index("video", "BTREE")
    for column, kind in kinds.items():
        # A full-text index keeps the words of deleted rows.
        if kind == "text" and ((erase and column in existing) or (rows and column not in existing)):
            dataset.create_scalar_index(column, "INVERTED", replace=True, **_WORDS_AS_GIVEN)
        elif kind == "hash" and large and column not in existing:
            dataset.create_scalar_index(column, "BTREE")
        elif kind == "vector" and large and rows > _RETRAIN_GROWTH * trained:
            log.info("Building the vector index over %d rows", rows)
            _train(dataset, column, int(2 * rows**0.5))
            trained = rows
    if any(rows - index.num_rows_indexed > _UNINDEXED_ROWS for index in dataset.describe_indices()):
        dataset.optimize.optimize_indices()
    return trained


def _train(dataset: Dataset, column: str, partitions: int) -> None:
    """Footage in which little changes, as from one fixed camera, may have too few distinct vectors for so many."""
    # Lance quantises only vectors whose length is a multiple of 8.
    quantised = dataset.schema.field(column).type.list_size % 8 == 0
    kind = {"index_type": "IVF_RQ", "num_bits": _BITS} if quantised else {"index_type": "IVF_FLAT"}
    try:
        dataset.create_index(column, **kind, metric="dot", num_partitions=partitions, replace=True)
    except RuntimeError as error:
        if partitions == 1 or "IVF partitions" not in str(error):
            raise
        _train(dataset, column, max(1, partitions // 8))
