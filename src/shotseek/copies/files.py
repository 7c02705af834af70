"""The files that hold a video, as they are on the disk now."""

import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from shotseek.errors import AccessError
from shotseek.fs.paths import Place, locate, real_path
from shotseek.fs.placeholders import is_placeholder
from shotseek.fs.urls import Url
from shotseek.media.identity import content_ids, variant_id
from shotseek.store.catalog import FileRecord


@dataclass(frozen=True)
class Sighting:
    """What is at a path at one moment."""

    real: str
    """The path with every link followed."""
    is_link: bool
    device: str
    inode: str
    """Empty where the disk gives none."""
    size: int
    mtime_ns: int
    ctime_ns: int

    @property
    def stamp(self) -> tuple[int, int, int]:
        """As a catalogue's record has it."""
        return self.size, self.mtime_ns, self.ctime_ns

    def may_be(self, other: "Sighting") -> bool:
        """Whether the two could be one file: by a link, another spelling, or a share that is mounted twice."""
        if _folded(self.real) == _folded(other.real) and self.stamp == other.stamp:
            return True
        if self.device == other.device and self.inode and other.inode:
            return self.inode == other.inode
        # Two views of one file may differ in the precision of its times, and only disks give a change time.
        same_age = abs(self.mtime_ns - other.mtime_ns) <= _TIME_PRECISION_NS
        on_disks = "://" not in self.device + other.device
        same_change = not on_disks or abs(self.ctime_ns - other.ctime_ns) <= _TIME_PRECISION_NS
        return self.size == other.size and same_age and same_change


_TIME_PRECISION_NS = 10**9


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()


def sight(path: Place) -> Sighting | None:
    """What is at a path now, or `None` if nothing can be read there without a download."""
    try:
        status = path.stat()
    except OSError:
        return None
    if is_placeholder(status):
        return None
    stamp = status.st_size, status.st_mtime_ns, status.st_ctime_ns
    if isinstance(path, Url):
        return Sighting(str(path), False, path.root, str(path) if path.root.startswith("s3://") else "", *stamp)
    return Sighting(real_path(path), path.is_symlink(), str(status.st_dev), str(status.st_ino or ""), *stamp)


@dataclass(frozen=True)
class File:
    """One name of a video."""

    path: Place
    video: str
    mtime_ns: int
    seen: Sighting | None
    """`None` if it is offline."""
    hashed: bool = True
    """Whether all its bytes have been read at this very path, and not only recognised after a move."""

    @property
    def offline(self) -> bool:
        """Whether it cannot be read now."""
        return self.seen is None


def current_file(record: FileRecord, stereo: str | None, *, trusting: bool) -> File | None:
    """A file as it is now, or `None` if it was edited since it was indexed. A moved one is hashed unless `trusting`."""
    path, video = locate(record.path), record.video or ""
    seen = sight(path)
    if seen and seen.stamp == record.stamp and (record.hashed or trusting):
        return File(path, video, record.mtime_ns, seen, record.hashed)
    with suppress(AccessError):
        if seen and seen.size == record.size and has_content(path, video, stereo):
            return File(path, video, record.mtime_ns, seen)
        if seen and not record.offline:
            return None
    return File(path, video, record.mtime_ns, None)


def has_content(path: Place, video: str, stereo: str | None) -> bool:
    """Whether all of a file's bytes are those of a video."""
    return video in [variant_id(each, stereo) for each in content_ids(path)]


def link_count(path: Place) -> int:
    """How many names a file has."""
    with suppress(OSError):
        return max(1, path.stat().st_nlink) if isinstance(path, Path) else 1
    return 1
