"""The library's plain files, in a folder or in a bucket."""

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from shotseek.fs.paths import Place
from shotseek.fs.urls import Url, retried

UNFINISHED = r"(\.[0-9a-f]{8})?\.part"
"""What `replace_file` adds to a name while it writes, as a regular expression."""


_WINDOWS_TRIES = 250


def entries_of(folder: Place) -> list[Place]:
    """What a folder holds, if it exists."""
    with suppress(FileNotFoundError):
        return list(folder.iterdir())
    return []


def flush(path: Path) -> None:
    """Wait until a file's bytes, or a folder's list of names, are on the disk."""
    if path.is_dir():
        # Windows cannot open a folder, and some shares cannot flush one.
        with suppress(OSError):
            _flush(path, os.O_RDONLY)
    else:
        _flush(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)


def _flush(path: Path, mode: int) -> None:
    descriptor = os.open(path, mode)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def replace_file(path: Place, content: bytes) -> None:
    """Write a file so that, even after a power cut, it is either as it was or wholly new."""
    if isinstance(path, Url):
        path.write_bytes(content)
        return
    if not path.parent.is_dir():
        path.parent.mkdir(parents=True, exist_ok=True)
        flush(path.parent.parent)
    unfinished = path.with_name(f"{path.name}.{os.urandom(4).hex()}.part")
    try:
        unfinished.write_bytes(content)
        flush(unfinished)
        _replace(unfinished, path)
    finally:
        unfinished.unlink(missing_ok=True)
    flush(path.parent)


def _replace(source: Path, target: Path) -> None:
    """Windows refuses while any reader has the target open, which is never for long."""
    for _ in range(_WINDOWS_TRIES if os.name == "nt" else 0):
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(0.02)
    source.replace(target)


def remove_tree(folder: Place) -> None:
    """Delete a folder with all that it holds."""
    with suppress(FileNotFoundError):
        if isinstance(folder, Url):
            retried(lambda: folder.system.rm(folder.key, recursive=True))
        else:
            shutil.rmtree(folder)


def size_of(folder: Place) -> int:
    """The bytes in all the files under a folder."""
    if isinstance(folder, Url):
        return sum(info["size"] for info in retried(lambda: folder.system.find(folder.key, detail=True)).values())
    size = 0
    for path in folder.rglob("*"):
        with suppress(OSError):
            size += path.stat().st_size if path.is_file() else 0
    return size
