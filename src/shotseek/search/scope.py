"""Which files a search may return."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime

from shotseek.paths import Patterns, is_under
from shotseek.store.records import FileRecord
from shotseek.store.snapshot import Snapshot


@dataclass(frozen=True)
class Filters:
    folder: str | None = None
    among: Collection[str] | None = None
    pattern: str | None = None
    after: datetime | None = None
    before: datetime | None = None


def files_in_scope(snapshot: Snapshot, filters: Filters) -> Mapping[str, list[FileRecord]]:
    """The files that pass, by video. A file with no recording date is judged by its modification time."""
    if filters == Filters():
        return snapshot.files_of
    pattern = Patterns([filters.pattern]) if filters.pattern else None
    dated = filters.after or filters.before
    dates = snapshot.videos["recorded"].to_pylist() if dated else []

    def in_time(file: FileRecord, video: str) -> bool:
        recorded = dates[snapshot.video_rows[video]]
        moment = datetime.fromisoformat(recorded).timestamp() if recorded else file.mtime_ns / 1e9
        return not (filters.after and moment < filters.after.timestamp()) and not (
            filters.before and moment >= filters.before.timestamp()
        )

    passed: dict[str, list[FileRecord]] = {}
    for file in snapshot.files:
        if (
            file.video
            and (filters.folder is None or is_under(file.path, filters.folder))
            and (filters.among is None or file.path in filters.among)
            and (pattern is None or pattern.match(file.path))
            and (not dated or in_time(file, file.video))
        ):
            passed.setdefault(file.video, []).append(file)
    return passed
