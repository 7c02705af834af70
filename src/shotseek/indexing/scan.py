"""Find the video files under some paths."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from stat import S_ISDIR, S_ISREG

from shotseek.errors import access_error
from shotseek.fs.paths import Place, is_under, locate, real_path
from shotseek.fs.patterns import Patterns
from shotseek.fs.placeholders import is_placeholder, stands_for
from shotseek.fs.urls import Stat, Url
from shotseek.media.names import SOUND_NAME, SUBTITLE_NAME, VIDEO_NAME
from shotseek.results import Problem
from shotseek.store.catalog import FileRecord
from shotseek.store.manifest import NAME as MANIFEST

Wanted = Callable[[str], bool]
_DEPTH = re.compile(r"(?is)(.+)\.depth(\.[^.]+)?")
_USED = "read with its video"
_CLUTTER = re.compile(
    r"""(?isx) \..* | __MACOSX | node_modules
    | \$RECYCLE\.BIN | RECYCLE[RD] | System\ Volume\ Information | lost\+found | Network\ Trash\ Folder
    | @eaDir | [#@]recycle | [#~]snapshots? | @Recently-Snapshot | @__thumb | @sharesnap | @Transcode
    | CacheClip | OptimizedMedia | ProxyMedia | Render\ Files | Transcoded\ Media | Analysis\ Files
    | Media\ Cache(\ Files)?
    | Adobe\ Premiere\ Pro\ (Video\ |Audio\ )?Preview(s|\ Files) | Adobe\ After\ Effects\ Disk\ Cache.*
    | .*\.(PRV|fcpcache|lrdata|aecache)"""
)


@dataclass
class Scan:
    """What was found under some paths."""

    files: list[FileRecord] = field(default_factory=list)
    unreadable: list[Problem] = field(default_factory=list)
    absent: list[Place] = field(default_factory=list)
    """Roots that do not exist."""
    placeholders: list[str] = field(default_factory=list)
    """Videos that a cloud service has not downloaded."""
    passed_over: list[Problem] = field(default_factory=list)


class Roots:
    """The paths that a run was given."""

    def __init__(self, roots: Sequence[Place]) -> None:
        self._roots = set(map(str, roots))
        self._of_folder: dict[str, str | None] = {}

    def of(self, path: str) -> str | None:
        """The deepest root that is this path or holds it."""
        if path in self._roots:
            return path
        folder = os.path.dirname(path)  # noqa: PTH120
        if folder not in self._of_folder:
            self._of_folder[folder] = self.of(folder) if folder != path else None
        return self._of_folder[folder]


def observe(path: str, volume: str, status: os.stat_result | Stat) -> FileRecord:
    """A record of a file as it is now, with no content id yet."""
    inode = f"{status.st_dev}:{status.st_ino}"
    access = "" if isinstance(status, Stat) else f"{status.st_mode} {status.st_uid} {status.st_gid} {status.st_nlink}"
    return FileRecord(path, volume, status.st_size, status.st_mtime_ns, status.st_ctime_ns, inode, access=access)


def is_excluded(path: str, root: str, excludes: Patterns) -> bool:
    """Folders above the root are not held against a file, unless a pattern is a whole path."""
    return excludes.match(path, below=os.path.dirname(root))  # noqa: PTH120


def _stems(names: Iterable[str]) -> set[str]:
    return {name.rpartition(".")[0].lower() for name in names if VIDEO_NAME.fullmatch(name)}


def _why_passed_over(name: str, is_wanted: Wanted, stems: set[str], *, is_file: bool) -> str | None:
    """`NAME.depth.mkv` is depth only beside a video called NAME."""
    if (depth := _DEPTH.fullmatch(name)) and depth[1].lower() in stems:
        return _USED
    if name.startswith("."):
        return "hidden"
    if not is_file:
        return "a bin, cache or proxy folder" if _CLUTTER.fullmatch(name) else None
    if is_wanted(name):
        return None
    return (
        "sound only" if SOUND_NAME.fullmatch(name) else _USED if SUBTITLE_NAME.fullmatch(name) else "not named as video"
    )


def _scan_url(root: Url, excludes: Patterns, found: Scan, paths: set[str], is_wanted: Wanted) -> None:
    pending: list[tuple[Url, Stat | None]] = [(root, None)]
    while pending:
        url, status = pending.pop()
        try:
            if S_ISREG((status := status or url.stat()).st_mode):
                found.files += [observe(str(url), str(root.parent if url == root else root), status)] * (
                    str(url) not in paths
                )
                paths.add(str(url))
            elif {url / MANIFEST, url / "writer.lock"} - (entries := url.entries()).keys():
                stems = _stems(entry.name for entry in entries)
                for entry, its in entries.items():
                    reason = _why_passed_over(entry.name, is_wanted, stems, is_file=S_ISREG(its.st_mode))
                    if reason := reason or ("excluded" if is_excluded(str(entry), str(root), excludes) else None):
                        found.passed_over += [Problem(entry, reason)] * (reason != _USED)
                    else:
                        pending.append((entry, its))
        except FileNotFoundError:
            found.absent += [url] * (url == root)
        except OSError as error:
            found.unreadable.append(Problem(url, access_error(url, error).reason))


def scan(roots: Sequence[Place], excludes: Patterns, *, with_sound: bool = False) -> Scan:
    """Links are followed last, and only to what was not reached without them."""
    found = Scan()
    folders: set[tuple[int, int | str]] = set()
    inodes: set[str] = set()
    paths: set[str] = set()
    links: deque[tuple[str, str, str]] = deque()

    def is_wanted(name: str) -> bool:
        return bool(VIDEO_NAME.fullmatch(name) or (with_sound and SOUND_NAME.fullmatch(name)))

    def visit(path: str, root: str, volume: str, device: int | None, *, linked: bool) -> None:
        try:
            status = os.stat(path)  # noqa: PTH116
            if S_ISREG(status.st_mode):
                file = observe(path, volume, status)
                wanted = path == root or is_wanted(os.path.basename(path))  # noqa: PTH119
                if wanted and path not in paths and not (linked and status.st_ino and file.inode in inodes):
                    if is_placeholder(status):
                        found.placeholders.append(path)
                    else:
                        found.files.append(file)
                    paths.add(path)
                    inodes.add(file.inode)
            elif S_ISDIR(status.st_mode) and (key := (status.st_dev, status.st_ino or real_path(path))) not in folders:
                folders.add(key)
                enter(path, root, path if status.st_dev != device else volume, status.st_dev, linked=linked)
        except OSError as error:
            if path == root and isinstance(error, FileNotFoundError):
                found.absent.append(locate(path))
            elif not isinstance(error, FileNotFoundError) and not os.path.islink(path):  # noqa: PTH114
                found.unreadable.append(Problem(locate(path), access_error(path, error).reason))

    def enter(folder: str, root: str, volume: str, device: int, *, linked: bool) -> None:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        if {MANIFEST, "writer.txt"} <= {entry.name for entry in entries}:
            return
        stems = _stems(entry.name for entry in entries)
        for entry in entries:
            if (name := stands_for(entry.name)) and is_wanted(name):
                found.placeholders.append(os.path.join(folder, name))  # noqa: PTH118
            reason = _why_passed_over(entry.name, is_wanted, stems, is_file=entry.is_file(follow_symlinks=False))
            if reason := reason or ("excluded" if is_excluded(entry.path, root, excludes) else None):
                found.passed_over += [Problem(locate(entry.path), reason)] * (reason != _USED)
                continue
            if entry.is_symlink():
                links.append((entry.path, root, volume))
            else:
                visit(entry.path, root, volume, device, linked=linked)

    for url in sorted(root for root in roots if isinstance(root, Url)):
        _scan_url(url, excludes, found, paths, is_wanted)
    for root in map(str, sorted(root for root in roots if isinstance(root, Path))):
        visit(root, root, os.path.dirname(root), None, linked=False)  # noqa: PTH120
    while links:
        link, root, volume = links.popleft()
        # A link up the tree would bring in folders that nobody asked for.
        if not is_under(root, real_path(link)):
            visit(link, root, volume, None, linked=True)
    return found
