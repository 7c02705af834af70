"""Delete what no commit and no reader needs. Only files with the names that shotseek and Lance give are touched."""

import math
import re
import time
from collections.abc import Collection
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from shotseek.fs.paths import Place
from shotseek.fs.urls import Url
from shotseek.store.files import UNFINISHED, entries_of, remove_tree
from shotseek.store.leases import versions_in_use
from shotseek.store.manifest import NAME, Manifest
from shotseek.store.tables import files_of, forget_after, open_table, version_files

GRACE_SECONDS = 600
"""In a bucket, readers leave no notes and a deposed writer may still run. So only what is outdated this long goes."""
TABLE = re.compile(r"(files|videos|thumbnails|.+-[0-9a-f]{8})\.lance")
_TABLE_FILE = re.compile(
    r"""(?x) ( data/[01]{24}[0-9a-f]{26}\.lance | _versions/\d{20}\.manifest | _versions/latest_version_hint\.json
    | _deletions/[\d-]+\.(arrow|bin) | _transactions/[0-9a-f-]+\.txn | _indices/[0-9a-f-]{36}/.+
    | \w+/\.tmp\w{6} ) (\#\d+)?"""
)
_FIT = re.compile(rf".+-[0-9a-f]{{8}}-[0-9a-f]{{8}}\.npz({UNFINISHED})?")


def clean_up(folder: Place, manifest: Manifest, dropped: Collection[str], *, erase: bool) -> bool:
    """Returns whether nothing outdated is left. Only the writer may call this, with nothing unpublished."""
    if isinstance(folder, Url):
        _clean_bucket(folder, manifest, dropped, -math.inf if erase else GRACE_SECONDS)
        return erase
    readers = versions_in_use(folder)
    if readers is None:
        return False
    for path in folder.iterdir():
        if TABLE.fullmatch(path.name):
            needed = {tables[path.stem] for tables in (manifest.tables, *readers) if path.stem in tables}
            _clean_table(path, needed & version_files(folder, path.stem).keys())
        elif re.fullmatch(NAME + UNFINISHED, path.name):
            path.unlink()
    if not readers:
        _clean_fits(folder, manifest, -math.inf)
    return all(tables == manifest.tables for tables in readers)


def _clean_table(path: Path, versions: set[int]) -> None:
    needed: set[str] = set()
    if versions:
        forget_after(path.parent, path.stem, max(versions))
        for version, file in version_files(path.parent, path.stem).items():
            if version not in versions:
                file.unlink()
        needed = files_of(open_table(path.parent, path.stem, max(versions)), versions)
    for entry in (*sorted(path.rglob("*"), reverse=True), path):
        name = entry.relative_to(path).as_posix()
        if entry.is_dir():
            with suppress(OSError):
                entry.rmdir()
        elif name not in needed and _TABLE_FILE.fullmatch(name):
            entry.unlink()


def _clean_bucket(folder: Url, manifest: Manifest, dropped: Collection[str], grace: float) -> None:
    for table, version in manifest.tables.items():
        dataset = open_table(folder, table, version)
        old = [
            entry["version"]
            for entry, following in pairwise(dataset.versions())
            if entry["version"] < version and time.time() - following["timestamp"].timestamp() > grace
        ]
        if old:
            dataset.cleanup_old_versions(versions=old)
    for path in entries_of(folder):
        if TABLE.fullmatch(path.name) and path.stem not in manifest.tables and (grace < 0 or path.stem in dropped):
            remove_tree(path)
    _clean_fits(folder, manifest, grace)


def _clean_fits(folder: Place, manifest: Manifest, grace: float) -> None:
    for path in entries_of(folder / "fits"):
        outdated = _FIT.fullmatch(path.name) and path.name not in manifest.fits.values()
        if outdated and time.time() - path.stat().st_mtime_ns / 1e9 > grace:
            path.unlink()
