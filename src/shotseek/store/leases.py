"""Readers leave a note of what they are reading, so that clean-up spares it."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from shotseek.paths import Place
from shotseek.store.head import Head, read_head
from shotseek.urls import Url

_FOLDER = "readers"
_EXPIRY_SECONDS = 6 * 3600
"""A note this old was left by a reader that was killed."""


@contextmanager
def leased_head(folder: Place) -> Iterator[Head | None]:
    """The note is made before the head is read. So a writer that sees no note knows that later readers get its head."""
    if isinstance(folder, Url):
        yield read_head(folder)  # There, clean-up waits out a grace period instead.
        return
    note = folder / _FOLDER / os.urandom(8).hex()
    # A library may be read-only to this user.
    with suppress(OSError):
        note.touch()
    try:
        head = read_head(folder)
        if head:
            with suppress(OSError):
                note.write_text(json.dumps(head.tables))
        yield head
    finally:
        with suppress(OSError):
            note.unlink()


def versions_in_use(folder: Path) -> list[dict[str, int]] | None:
    """What each running reader has open, or `None` if one has yet to say."""
    (folder / _FOLDER).mkdir(exist_ok=True)
    in_use = []
    for note in (folder / _FOLDER).iterdir():
        try:
            if time.time() - note.stat().st_mtime > _EXPIRY_SECONDS:
                note.unlink()
            else:
                in_use.append(json.loads(note.read_text()))
        except FileNotFoundError:
            continue
        except ValueError:
            return None
    return in_use
