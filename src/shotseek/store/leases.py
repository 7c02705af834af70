"""Readers leave a note of what they are reading, so that clean-up spares it."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from shotseek.fs.paths import Place
from shotseek.fs.urls import Url
from shotseek.store.manifest import Manifest, read_manifest

FOLDER = "readers"


@contextmanager
def _holding(note: Path) -> Iterator[None]:
    """Hold a note's lock, which the system lets go when a process dies, and then delete the note."""
    lock = note.with_suffix(".lock")
    with FileLock(lock, timeout=0):
        try:
            yield
        finally:
            note.unlink(missing_ok=True)
    with suppress(OSError):
        lock.unlink()


@contextmanager
def leased_manifest(folder: Place) -> Iterator[Manifest | None]:
    """The current manifest, whose versions are not deleted meanwhile.

    The note is made before the manifest is read. So a writer that sees no note knows that later readers get its own.
    """
    if isinstance(folder, Url) or not (folder / FOLDER).is_dir():
        yield read_manifest(folder)  # In a bucket, clean-up waits out a grace period instead.
        return
    note = folder / FOLDER / os.urandom(8).hex()
    with ExitStack() as stack:
        with suppress(OSError, NotImplementedError):  # A library may be read-only to this user.
            stack.enter_context(_holding(note))
            note.touch()
        manifest = read_manifest(folder)
        if manifest and note.exists():
            with suppress(OSError):
                note.write_text(json.dumps(manifest.tables))
        yield manifest


def versions_in_use(folder: Path) -> list[dict[str, int]] | None:
    """What each running reader has open, or `None` if one has yet to say. Killed readers' notes are deleted."""
    (folder / FOLDER).mkdir(exist_ok=True)
    in_use = []
    for note in (folder / FOLDER).iterdir():
        if not re.fullmatch("[0-9a-f]{16}", note.name):
            continue
        with suppress(Timeout, PermissionError), _holding(note):
            pass
        try:
            in_use.append(json.loads(note.read_text()))
        except FileNotFoundError:
            continue
        except ValueError:
            return None
    return in_use
