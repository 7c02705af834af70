"""Tell a file that was deleted or edited from one whose disk is away."""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from shotseek.fs.paths import is_url, locate
from shotseek.indexing.scan import Roots
from shotseek.store.catalog import FileRecord


def away(
    known: Sequence[FileRecord], gone: Sequence[FileRecord], successors: Mapping[str, FileRecord], roots: Roots
) -> set[FileRecord]:
    """Those of `gone` that are offline.

    `known` were online under the roots before this run. `successors` are the files that now stand at some paths.
    """

    def group(file: FileRecord) -> str:
        root = roots.of(file.path) or ""
        return max(file.volume, "" if root == file.path else root, key=len)

    def displaced(file: FileRecord) -> bool:
        """What stands at its path was last changed before we read it there, so it is no edit of it."""
        successor = successors.get(file.path)
        return successor is not None and max(successor.mtime_ns, successor.ctime_ns) < file.seen_ns - 10**8

    totals = Counter(map(group, known)) if gone else Counter()
    grouped: dict[str, list[FileRecord]] = defaultdict(list)
    emptied: dict[Path | None, list[FileRecord]] = defaultdict(list)
    for file in gone:
        grouped[group(file)].append(file)
        emptied[None if is_url(file.path) else _empty_ancestor(Path(file.path))].append(file)

    offline = {file for file in gone if not is_url(file.path) and displaced(file)}
    for folder, files in grouped.items():
        if is_url(folder):
            # No part of a bucket can be unplugged, but all of it can be looked for on the wrong server.
            whole = len(files) == totals[folder] > 1 and not any(file.path in successors for file in files)
            offline.update(files if whole else ())
            continue
        vanished = sum(file.path not in successors or file in offline for file in files)
        named_alone = all(roots.of(file.path) == file.path and locate(file.path).parent.is_dir() for file in files)
        if not named_alone and (2 * vanished > totals[folder] or (len(files) == totals[folder] and vanished > 1)):
            offline.update(files)
    for ancestor, files in emptied.items():
        if ancestor and len(files) > 1:
            offline.update(files)
    return offline


def _empty_ancestor(path: Path) -> Path | None:
    """The nearest folder above a path that still exists, if nothing is in it, as in a mount point without its disk."""
    for folder in path.parents:
        with suppress(OSError), os.scandir(folder) as entries:
            return None if any(entries) else folder
    return None
