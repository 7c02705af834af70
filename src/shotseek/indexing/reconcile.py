"""Keep the catalogue of files true to what a run finds on disk."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from shotseek.errors import AccessError
from shotseek.fs.paths import Place, is_under
from shotseek.fs.patterns import Patterns
from shotseek.indexing.offline import away
from shotseek.indexing.scan import Roots, is_excluded
from shotseek.results import IndexReport
from shotseek.store.catalog import FileRecord, Presence
from shotseek.store.writer import Writer


class Reconciler:
    """Compares the catalogue with the files that a run meets."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._before = writer.snapshot.files
        self._at = writer.snapshot.files_at
        self._like: dict[tuple[int, int], list[FileRecord]] = defaultdict(list)
        for record in self._before:
            self._like[record.size, record.mtime_ns].append(record)
        self._confirmed: dict[str, FileRecord] = {}
        self._undecided: set[str] = set()
        self._provisional, self._replaced = writer.snapshot.provisional, set[FileRecord]()

    def recall(self, file: FileRecord) -> FileRecord | None:
        """The record of this very file, if its bytes have not changed.

        A new change time may be that of an edit which kept the size and date, unless new permissions explain it.
        """
        for record in self._at.get(file.path, ()):
            if (record.size, record.mtime_ns, record.depth, record.stereo) == (
                file.size,
                file.mtime_ns,
                file.depth,
                file.stereo,
            ):
                if record.ctime_ns == file.ctime_ns:
                    return record._replace(access=file.access)
                if record.access not in ("", file.access) and record.inode == file.inode and not record.offline:
                    return record._replace(access=file.access, ctime_ns=file.ctime_ns, hashed=False)
        return None

    def moved_from(self, file: FileRecord) -> list[FileRecord]:
        """Records that this file may be under a new name."""
        if self._at.get(file.path):
            return []
        return [r for r in self._like.get((file.size, file.mtime_ns), ())[:50] if r.video and not r.is_present()]

    def confirm(self, record: FileRecord) -> None:
        """Note that a file is there, and store its record if that has changed."""
        old = next((old for old in self._at.get(record.path, ()) if old.video == record.video), None)
        if old and old.inode == record.inode and is_under(record.volume, old.volume):
            record = record._replace(volume=old.volume)  # Naming a file by itself does not take it out of its folder.
        self._confirmed[record.path] = record
        for other in self._at.get(record.path, ()):
            if other.video in self._provisional and other.video != record.video and other.mtime_ns == record.mtime_ns:
                self._writer.drop_first_pass(other)
                self._replaced.add(other)
        if old != record:
            self._writer.put_file(record, new=old is None)

    def leave(self, path: str) -> None:
        """The file could not be read this time, so what is known of its path stands."""
        self._undecided.add(path)

    def is_undecided(self, path: str) -> bool:
        """Whether this file was left for a later run."""
        return path in self._undecided

    def close(self, roots: Sequence[Place], excludes: Patterns, report: IndexReport) -> None:
        """Drop the records of files that were moved, deleted, edited or excluded, and mark those that are offline."""
        arrivals: dict[str, list[FileRecord]] = defaultdict(list)
        for path, record in self._confirmed.items():
            if record.video and all(old.video != record.video for old in self._at.get(path, ())):
                arrivals[record.video].append(record)
        given, unlisted = Roots(roots), Roots([problem.path for problem in report.failed])
        known, gone = [], []
        for record in (record for record in self._before if record not in self._replaced):
            root = given.of(record.path)
            successor = self._confirmed.get(record.path)
            if root and record.video and not record.offline:
                known.append(record)
            excluded = root is not None and is_excluded(record.path, root, excludes)
            if (record.path in self._undecided and not excluded) or (successor and successor.video == record.video):
                continue
            arrived = arrivals.get(record.video or "", [])
            if any(new.inode == record.inode for new in arrived) and (successor or _missing(record)):
                self._writer.drop_file(record)
            elif excluded:
                self._writer.drop_file(record)
                report.removed += bool(record.video)
            elif root and record.offline:
                report.offline += 1
            elif root and (successor or (not unlisted.of(record.path) and _missing(record))):
                if record.video and not arrived:
                    gone.append(record)
                else:
                    self._writer.drop_file(record)

        offline = away(known, gone, self._confirmed, given)
        for record in gone:
            if record in offline:
                self._writer.put_file(record._replace(offline=True), new=False)
                report.offline += 1
            else:
                self._writer.drop_file(record)
                report.removed += record.path not in self._confirmed


def _missing(record: FileRecord) -> bool:
    """Whether it is known not to be there. A folder that cannot be read, or a server that fails, proves nothing."""
    with suppress(AccessError):
        return record.presence() == Presence.MISSING
    return False
