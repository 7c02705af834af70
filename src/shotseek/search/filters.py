"""Which files a search may return."""

import os
from datetime import datetime
from typing import get_args

import numpy as np
import pyarrow as pa

from shotseek.arrays import Array
from shotseek.fs.paths import as_folder
from shotseek.fs.patterns import Patterns
from shotseek.media.tags import date_in_name, local_time
from shotseek.query.request import Filters, Orientation
from shotseek.store.catalog import FilesByVideo
from shotseek.store.reader import Snapshot

_SQUARE = 1.05


def files_in_scope(snapshot: Snapshot, filters: Filters) -> FilesByVideo:
    """The files that pass, by video. A file with no recording date is judged by its name, or else its own date."""
    if filters == Filters():
        return snapshot.files_of
    return snapshot.recent(filters, lambda: FilesByVideo(_passing(snapshot, filters)))


def _passing(snapshot: Snapshot, filters: Filters) -> pa.Table:
    import pyarrow.compute as pc

    files = snapshot.file_table.filter(snapshot.file_table["video"].is_valid())
    if filters.folder is not None:
        itself, inside = os.fsencode(filters.folder), os.fsencode(as_folder(filters.folder))
        files = files.filter(pc.or_(pc.equal(files["path"], itself), pc.starts_with(files["path"], inside)))
    if filters.among is not None:
        files = files.filter(pc.is_in(files["path"], pa.array(map(os.fsencode, filters.among), pa.binary())))
    if filters.pattern:
        pattern = Patterns([filters.pattern])
        files = files.filter(np.array([pattern.match(os.fsdecode(path)) for path in files["path"].to_pylist()], bool))
    if (filters.min_height, filters.orientation, filters.has_sound) != (None, None, None):
        rows = pc.index_in(files["video"], snapshot.videos["video"])
        width, height, heard = (
            snapshot.videos[name].take(rows).to_numpy() for name in ("width", "height", "has_sound")
        )
        shape = np.select([width > _SQUARE * height, height > _SQUARE * width, width > 0], get_args(Orientation), "")
        passes = np.minimum(width, height) >= (filters.min_height or 0)
        passes &= (shape == filters.orientation) | (filters.orientation is None)
        files = files.filter(passes & ((heard == filters.has_sound) | (filters.has_sound is None)))
    if filters.after or filters.before:
        moments = dates(snapshot, files)
        after = filters.after.timestamp() if filters.after else -np.inf
        files = files.filter(
            (moments >= after) & (moments < (filters.before.timestamp() if filters.before else np.inf))
        )
    return files


def dates(snapshot: Snapshot, files: pa.Table) -> Array:
    """When each of some files was recorded, as a POSIX time."""
    import pyarrow.compute as pc

    recorded = snapshot.videos["recorded"].take(pc.index_in(files["video"], snapshot.videos["video"]))
    return np.array(list(map(_when, recorded.to_pylist(), files["path"].to_pylist(), files["mtime_ns"].to_pylist())))


def _when(recorded: str | None, path: bytes, mtime_ns: int) -> float:
    name = os.fsdecode(path).replace(os.sep, "/").rpartition("/")[2]
    named = local_time(datetime.fromisoformat(recorded)) if recorded else date_in_name(name)
    return named.timestamp() if named else mtime_ns / 1e9
