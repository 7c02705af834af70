"""Index and watch in a process of its own, at low priority. A library is safe from any kill, so pausing is one."""

import logging
import os
import subprocess
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal

from shotseek.errors import EmptyLibraryError, ShotseekError, UsageError
from shotseek.fs.paths import locate
from shotseek.fs.urls import Url
from shotseek.models.download import reporting
from shotseek.results import Problem, Progress
from shotseek.web.schemas import Indexing
from shotseek.workers.process import Child, Parent

Chore = tuple[Literal["forget", "exclude", "include"], str]
_UNREAD_KEPT = 1000
_TELLING_SECONDS = 0.3


class Indexer:
    """Starts and stops the indexing process, and knows what it last said."""

    def __init__(self, library: str, folders: Sequence[str], channels: Sequence[str], workers: int | None) -> None:
        self.folders = list(folders)
        self.now = Indexing()
        self.unread: list[Problem] = []
        self._order: dict[str, Any] = {"library": library, "folders": self.folders, "workers": workers}
        self._channels = list(channels)
        self._chores: list[Chore] = []
        self._child: Child | None = None
        self._lock = threading.RLock()

    def start(self, channels: Sequence[str] = (), *, retry: bool = False, chores: Sequence[Chore] = ()) -> None:
        """The `channels` are built for every video of the library, after the `chores` are done."""
        with self._lock:
            self.close()
            self._channels = list(dict.fromkeys([*self._channels, *channels]))
            self._chores += chores
            if not (self.folders or self._channels or retry or self._chores):
                self.now = Indexing()
                return
            self.now, self.unread = Indexing("working", self.now.progress), []
            low = getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0)
            self._child = child = Child("shotseek.web.indexer", creationflags=low)
            child.send(self._order | {"channels": self._channels, "retry": retry, "chores": self._chores})
            threading.Thread(target=self._listen, args=[child], daemon=True).start()

    def _listen(self, child: Child) -> None:
        for news in child.messages():
            with self._lock:
                if child is self._child:
                    self.unread = [*self.unread, *news.pop("unread", ())][-_UNREAD_KEPT:]
                    self._chores = news.pop("chores", self._chores)
                    self.now = replace(self.now, **news)
        child.stop()
        with self._lock:
            if child is self._child and self.now.state not in ("off", "failed"):
                self.now = Indexing("failed", message="the indexing process was stopped, perhaps for lack of memory")

    def pause(self) -> None:
        """Stop the process, to be started again later."""
        with self._lock:
            if self.now.state in ("working", "watching"):
                self.close()
                self.now = replace(self.now, state="paused", seconds_left=None)

    def close(self) -> None:
        """Stop the process."""
        with self._lock:
            if child := self._child:
                self._child = None
                child.stop()


class _Teller(logging.Handler):
    """In the indexing process: passes on log lines, and progress a few times a second."""

    def __init__(self, parent: Parent) -> None:
        super().__init__()
        self._parent = parent
        self._began = self._told = 0.0
        self.watches = False

    def tell(self, **news: object) -> None:
        self._parent.send(news)

    def rest(self, state: str, message: str | None = None, unread: Sequence[Problem] = ()) -> None:
        self.tell(state=state, progress=None, seconds_left=None, message=message, unread=unread)

    def emit(self, record: logging.LogRecord) -> None:
        self.tell(message=record.getMessage())

    def download(self, name: str, done: int, total: int) -> None:
        if time.monotonic() - self._told > _TELLING_SECONDS:
            self._told = time.monotonic()
            self.tell(
                message=f"Fetching the model, once: {done // 10**6:,} of {total // 10**6:,} MB",
                progress=Progress(0, 0, 0, 0, done / total),
            )

    def progress(self, progress: Progress) -> None:
        now, finished = time.monotonic(), progress.files_done == progress.files_total
        self._began = self._began or now
        if now - self._told > _TELLING_SECONDS or finished:
            self._told = now
            self.tell(
                state="watching" if finished and self.watches and not progress.is_first_pass else "working",
                progress=progress,
                seconds_left=progress.seconds_left(now - self._began),
                message=None,
            )
        if finished:
            self._began = 0.0


def _work(
    teller: _Teller,
    library: str,
    folders: list[str],
    workers: int | None,
    channels: list[str],
    retry: bool,
    chores: list[Chore],
) -> None:
    from shotseek.indexing.scan import Roots
    from shotseek.library import Library
    from shotseek.store.manifest import read_manifest

    opened = Library(library)
    options: dict[str, Any] = {"channels": channels, "workers": workers, "progress": teller.progress}
    for chore, path in chores:
        with suppress(UsageError, EmptyLibraryError):
            opened.remove(path) if chore != "include" else None
        if chore != "forget":
            opened.index([], exclude=[path] * (chore == "exclude"), include=[path] * (chore == "include"))
    teller.tell(chores=[])
    with suppress(EmptyLibraryError):
        # Only files that the library knows are named, so nothing else is read.
        files = [*(opened.videos() if channels else ()), *(p.path for p in opened.status().failed if retry)]
        watched = Roots(list(map(locate, folders)))
        files = [file for file in files if retry or not watched.of(str(file))]
        if files := [file for file in files if isinstance(file, Url) or file.is_file()]:
            teller.tell(unread=opened.index(files, retry=retry, **options).failed)
    # A folder that is away and was never indexed is watched for from the next start.
    if away := [folder for folder in map(locate, folders) if not folder.exists() and not read_manifest(opened.path)]:
        teller.tell(unread=[Problem(folder, "it is not there") for folder in away])
        folders = [folder for folder in folders if locate(folder) not in away]
    teller.watches = True
    for report in opened.watch(folders, **options) if folders else ():
        teller.rest("watching", unread=report.failed)
    teller.rest("off")


def main() -> None:
    """Index as the server orders."""
    teller = _Teller(parent := Parent())
    logging.getLogger("shotseek").addHandler(teller)
    logging.getLogger("shotseek").setLevel(logging.INFO)
    if hasattr(os, "nice"):
        os.nice(10)
    try:
        with reporting(teller.download):
            _work(teller, **parent.receive())
    except ShotseekError as error:
        teller.rest("failed", str(error))


if __name__ == "__main__":
    main()
