"""The library's plain files, in a folder or in a bucket."""

import os
import shutil
from contextlib import suppress

from shotseek.paths import Place
from shotseek.urls import Url, retried


def entries_of(folder: Place) -> list[Place]:
    with suppress(FileNotFoundError):
        return list(folder.iterdir())
    return []


def replace_file(path: Place, content: bytes) -> None:
    """Whatever happens, the file is then either as it was or wholly new."""
    if isinstance(path, Url):
        path.write_bytes(content)
        return
    path.parent.mkdir(exist_ok=True)
    unfinished = path.with_name(path.name + ".part")
    with unfinished.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    unfinished.replace(path)


def remove_tree(folder: Place) -> None:
    with suppress(FileNotFoundError):
        retried(lambda: folder.system.rm(folder.key, recursive=True)) if isinstance(folder, Url) else shutil.rmtree(
            folder
        )


def size_of(folder: Place) -> int:
    if isinstance(folder, Url):
        return sum(info["size"] for info in retried(lambda: folder.system.find(folder.key, detail=True)).values())
    size = 0
    for path in folder.rglob("*"):
        with suppress(OSError):
            size += path.stat().st_size if path.is_file() else 0
    return size
