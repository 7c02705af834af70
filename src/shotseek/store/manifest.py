"""The manifest, `library.json`: it names one version of every table, so replacing it commits them all at once."""

import json
import os
from dataclasses import dataclass, field
from typing import NamedTuple

from shotseek.errors import DamagedLibraryError, LibraryError
from shotseek.fs.paths import Place, is_under
from shotseek.fs.urls import Url
from shotseek.query.protocol import Setting
from shotseek.store.files import entries_of
from shotseek.store.s3 import read_tagged

FORMAT = 2
NAME = "library.json"
BACKUP = "backup"
"""The folder that holds the last good manifest."""
_NO_CONTENT = (".", "writer.", NAME, "token", "work", "Thumbs.db", "desktop.ini", "lost+found")
"""How the names start that a folder may hold and still count as empty."""


class Checksum(NamedTuple):
    """One of the library's files, as it was when it was flushed."""

    size: int
    mtime_ns: int
    digest: str


@dataclass
class Manifest:
    """One commit of a library."""

    format: int = FORMAT
    commit: str = ""
    tables: dict[str, int] = field(default_factory=dict)
    channels: dict[str, dict[str, Setting]] = field(default_factory=dict)
    """The channels that are built for every video that is indexed, with their settings."""
    excludes: list[str] = field(default_factory=list)
    preferred: list[str] = field(default_factory=list)
    """The folders or patterns whose files are kept among equal copies, the most preferred first."""
    fits: dict[str, str] = field(default_factory=dict)
    """For each build, the file that holds its fit."""
    unsettled: list[str] = field(default_factory=list)
    """Tables whose rows have changed since they were fitted and compacted."""
    unerased: bool = False
    """Whether the library's files may still hold something of a file that it has forgotten."""
    trained: dict[str, int] = field(default_factory=dict)
    """How many rows each table had when its vector index was trained."""
    stereo: dict[str, str] = field(default_factory=dict)
    """What the user has said of the stereo layout of the files at or under some paths."""
    checksums: dict[str, Checksum] = field(default_factory=dict)
    """Of every file that the tables and fits need, by its path in the library. A bucket keeps its own."""

    def layout_override(self, path: str) -> str:
        """What the user has said of this file's stereo layout."""
        return self.stereo.get(max((root for root in self.stereo if is_under(path, root)), key=len, default=""), "")


def decode_manifest(folder: Place, content: bytes) -> Manifest:
    """Raises `ValueError`, `KeyError` or `TypeError` if these bytes are no manifest."""
    fields = json.loads(content)
    if fields["format"] > FORMAT:
        raise LibraryError(
            f"{folder}: the library has format {fields['format']}, newer than {FORMAT}: upgrade shotseek"
        )
    manifest = Manifest(**fields)
    manifest.checksums = {path: Checksum(*entry) for path, entry in manifest.checksums.items()}
    return manifest


def encode_manifest(manifest: Manifest) -> bytes:
    """Give it a new commit id, and return its bytes."""
    manifest.commit = os.urandom(8).hex()
    return json.dumps(vars(manifest)).encode()


def read_manifest(folder: Place) -> Manifest | None:
    """The current commit, or `None` where a library could be made: nothing is there, or an empty folder."""
    try:
        content = read_tagged(folder / NAME)[0] if isinstance(folder, Url) else (folder / NAME).read_bytes()
        return decode_manifest(folder, content)
    except LibraryError:
        raise
    except FileNotFoundError:
        if all(entry.name.startswith(_NO_CONTENT) for entry in entries_of(folder)):
            return None
        if (folder / NAME).exists():
            return read_manifest(folder)
        raise _no_manifest(folder, "missing", "not a library, and not empty: choose a new or empty folder") from None
    except NotADirectoryError:
        raise LibraryError(f"{folder}: a file, but a library is a folder") from None
    except OSError as error:
        raise LibraryError(f"{folder}: the library cannot be read: {error.strerror}") from error
    except (ValueError, KeyError, TypeError) as error:
        raise _no_manifest(folder, "unreadable", f"not a library: its {NAME} is another program's") from error


def _no_manifest(folder: Place, state: str, otherwise: str) -> LibraryError:
    if (folder / BACKUP / NAME).exists() or all((folder / name).exists() for name in ("files.lance", "videos.lance")):
        return DamagedLibraryError(folder, f"{NAME} is {state}")
    return LibraryError(f"{folder}: {otherwise}")
