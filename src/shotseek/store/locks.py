"""Keep a library to one writer: by a lock in a folder, and by a lease in a bucket."""

import json
import logging
import os
import platform
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from filelock import FileLock, Timeout

from shotseek.errors import LibraryError
from shotseek.fs.paths import Place
from shotseek.fs.private import make_private
from shotseek.fs.urls import Url
from shotseek.store import leases, s3
from shotseek.store.files import entries_of, replace_file
from shotseek.store.manifest import NAME, Manifest, encode_manifest

LEASE_SECONDS = 15.0
"""A lease that has not been renewed for this long, by the clock of whoever waits for it, may be taken."""

log = logging.getLogger(__name__)


class Lock(Protocol):
    """The right to write a library."""

    def confirm(self) -> None:
        """Raise `LibraryError` if another writer has taken over."""

    def publish(self, manifest: Manifest) -> None:
        """Make a manifest the current one."""

    def release(self) -> None:
        """Let the next writer in."""


def acquire(folder: Place) -> Lock:
    """Waits for any other writer."""
    return _Lease(folder) if isinstance(folder, Url) else _FileLock(folder)


def _own_name() -> str:
    return f"process {os.getpid()} on {platform.node()}"


def _tell_of(holder: str, folder: Place) -> None:
    log.warning("Waiting for %s, which is writing to %s", holder, folder)


class _FileLock:
    def __init__(self, folder: Path) -> None:
        if all(entry.name.startswith(".") for entry in entries_of(folder)):
            make_private(folder)
        self._folder, self._lock, holder = folder, FileLock(folder / "writer.lock"), folder / "writer.txt"
        try:
            self._lock.acquire(timeout=0.5)
        except Timeout:
            _tell_of(holder.read_text(errors="replace") if holder.exists() else "another process", folder)
            self._lock.acquire()
        except NotImplementedError as error:
            raise LibraryError(f"{folder}: its file system has no locks, so it cannot hold a library") from error
        with suppress(OSError):
            holder.write_text(_own_name())

    def confirm(self) -> None:
        """The system holds the lock for as long as the process lives."""

    def publish(self, manifest: Manifest) -> None:
        replace_file(self._folder / NAME, encode_manifest(manifest))
        (self._folder / leases.FOLDER).mkdir(exist_ok=True)

    def release(self) -> None:
        self._lock.release()


class _Lease:
    """A writer that was only paused may wake after its lease has gone. It can then publish nothing."""

    def __init__(self, folder: Url) -> None:
        self._folder, self._url = folder, folder / "writer.lock"
        self._renewing, self._released = threading.Lock(), threading.Event()
        self._tag: str | None = self._take()
        self._renewed = time.time()
        if s3.swap(self._url, self._content(), None) or s3.swap(self._url, self._content(), f'"{"0" * 32}"'):
            self._url.unlink()
            raise LibraryError(f"{folder}: its server ignores conditional writes, so it cannot hold a library safely")
        self._manifest_tag = self._fence()
        threading.Thread(target=self._keep, daemon=True).start()

    @staticmethod
    def _content(*, held: bool = True) -> bytes:
        return json.dumps({"holder": _own_name() if held else None, "nonce": os.urandom(8).hex()}).encode()

    def _take(self) -> str:
        seen, since = None, 0.0
        while True:
            holder = tag = None
            with suppress(FileNotFoundError):
                content, tag = s3.read_tagged(self._url)
                holder = json.loads(content)["holder"]
            if holder and not since:
                _tell_of(holder, self._folder)
            if holder and tag != seen:
                seen, since = tag, time.monotonic()
            free = not holder or time.monotonic() - since > LEASE_SECONDS
            if free and (own := s3.swap(self._url, self._content(), tag)):
                return own
            time.sleep(0.5)

    def _fence(self) -> str | None:
        """Give the manifest a new tag, so that no earlier writer can replace it. White space changes nothing else."""
        while True:
            try:
                content, tag = s3.read_tagged(self._folder / NAME)
            except FileNotFoundError:
                return None
            padding = bytes(b" \t"[byte & 1] for byte in os.urandom(64))
            if own := s3.swap(self._folder / NAME, content.rstrip() + padding, tag):
                return own

    def _keep(self) -> None:
        while not self._released.wait(LEASE_SECONDS / 10):
            with suppress(OSError, LibraryError):
                self.confirm()

    def confirm(self) -> None:
        with self._renewing:
            # The monotonic clock stands still while a laptop sleeps.
            if self._tag and not 0 <= (now := time.time()) - self._renewed < LEASE_SECONDS / 6:
                self._tag, self._renewed = s3.swap(self._url, self._content(), self._tag), now
            if not self._tag:
                raise taken_over(self._folder)

    def publish(self, manifest: Manifest) -> None:
        self.confirm()
        if not (tag := s3.swap(self._folder / NAME, encode_manifest(manifest), self._manifest_tag)):
            raise taken_over(self._folder)
        self._manifest_tag = tag

    def release(self) -> None:
        self._released.set()
        with self._renewing, suppress(OSError):
            tag, self._tag = self._tag, None
            if tag:
                s3.swap(self._url, self._content(held=False), tag)


def taken_over(folder: Place) -> LibraryError:
    """The error for a writer that has lost its lease."""
    return LibraryError(f"{folder}: another writer has been at the library, which is unharmed: run this again")
