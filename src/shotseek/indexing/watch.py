"""Keep a library up to date with some folders."""

import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from threading import Event

from shotseek.errors import LibraryError
from shotseek.fs.paths import Place
from shotseek.fs.urls import Url
from shotseek.indexing import update
from shotseek.results import IndexReport, Problem
from shotseek.store.catalog import FileRecord
from shotseek.workers.executor import Executor

STILL_SECONDS = 2.0
"""A file is whole once it has not changed for this long."""
POLL_SECONDS = 2.0
_URL_POLL_SECONDS = 5.0
_RESCAN_SECONDS = 60.0
"""The system does not tell of every change, nor of a disk that comes back."""

log = logging.getLogger(__name__)


class _Growth:
    """Judges by our own clock, as a share's may be far off."""

    def __init__(self) -> None:
        self._since: dict[tuple[str, tuple[int, int, int]], float] = {}
        self._asked: dict[tuple[str, tuple[int, int, int]], float] = {}
        self.waiting = False

    def begin(self) -> None:
        self._since, self._asked, self.waiting = self._asked, {}, False

    def is_still(self, file: FileRecord) -> bool:
        now, key = time.monotonic(), (file.path, file.stamp)
        self._asked[key] = self._since.get(key, now)
        still = now - self._asked[key] >= STILL_SECONDS
        self.waiting |= not still
        return still


def watch(
    library: Place, roots: Sequence[Place], options: update.IndexOptions, executor: Executor, *, poll: bool, stop: Event
) -> Iterator[IndexReport]:
    """A report once it has caught up, and after each later change. The library is locked only during a round."""
    growth, changes = _Growth(), _changes(roots, poll, stop)
    options = replace(options, is_ready=growth.is_still)
    told: set[Problem] = set()
    due = earliest = 0.0
    offline, caught_up = 0, False
    for changed in changes:
        due = min(due, earliest) if changed else due
        if (began := time.monotonic()) < due:
            continue
        growth.begin()
        try:
            report = update.index(library, roots, options, executor)
        except LibraryError as error:
            if not (caught_up and isinstance(library, Url)):
                raise
            log.warning("%s. That is tried again", error)
            continue
        options = replace(options, retry=False, roots_may_be_absent=True)
        report.failed, told = [problem for problem in report.failed if problem not in told], set(report.failed)
        worked = report.indexed or report.recognised or report.removed
        if worked or report.failed or report.offline != offline or not (caught_up or growth.waiting):
            caught_up = True
            yield report
        offline, now = report.offline, time.monotonic()
        # A large tree is scanned for a third of the time at most.
        earliest = now + (0 if worked else 2 * (now - began))
        due = max(earliest, now + (0.5 if growth.waiting else _RESCAN_SECONDS))


def _changes(roots: Sequence[Place], poll: bool, stop: Event) -> Iterator[bool]:
    """A few times a second until stopped: whether something may have changed."""
    on_disk = [root for root in roots if isinstance(root, Path)]
    interval = POLL_SECONDS if len(on_disk) == len(roots) else _URL_POLL_SECONDS
    if not poll and len(on_disk) == len(roots):
        import watchfiles

        try:
            for found in watchfiles.watch(
                *on_disk,
                watch_filter=None,
                debounce=300,
                rust_timeout=250,
                yield_on_timeout=True,
                stop_event=stop,
                ignore_permission_denied=True,
            ):
                yield bool(found)
        except (OSError, RuntimeError, UnicodeError) as error:
            if all(root.exists() for root in roots):
                log.warning("The system does not report changes here (%s), so the folders are polled", error)
    last = 0.0
    while not stop.wait(0.25):
        polled = time.monotonic() - last >= interval
        last = time.monotonic() if polled else last
        yield polled
