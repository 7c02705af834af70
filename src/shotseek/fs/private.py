"""Folders that only their owner may enter."""

import os
from contextlib import suppress
from pathlib import Path

import platformdirs

_OWNER_ONLY = 0o700


def make_private(folder: Path) -> Path:
    """Make a folder, or close an existing one to other accounts. Disks such as exFAT have no permissions to set."""
    folder.mkdir(_OWNER_ONLY, parents=True, exist_ok=True)
    _close(folder)
    return folder


def _close(folder: Path) -> None:
    with suppress(OSError):
        if folder.stat().st_mode & 0o077:
            folder.chmod(_OWNER_ONLY)


def data_folder() -> Path:
    """The user's folder for shotseek's data, which holds the default library. It need not exist yet."""
    return platformdirs.user_data_path("shotseek", appauthor=False)


def _default_cache() -> Path:
    return platformdirs.user_cache_path("shotseek", appauthor=False)


def cache_folder(name: str) -> Path:
    """A folder of the cache, which need not exist yet. A cache that the user names may hold others' files too."""
    return Path(os.environ.get("SHOTSEEK_CACHE") or _default_cache()) / name


def close_own_folders(library: Path | None) -> None:
    """Close the folders that shotseek chose for itself, and a library inside them. Others may be shared on purpose."""
    data = data_folder()
    inside = [library] if library and library.is_relative_to(data.resolve()) else []
    for folder in (data, *inside, _default_cache(), cache_folder("eval")):
        _close(folder)
