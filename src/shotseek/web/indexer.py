"""Index and watch in a process of its own, at low priority. A library is safe from any kill, so pausing is one."""

import json
import logging
import os
import subprocess
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

from shotseek.errors import EmptyLibraryError, ShotseekError
from shotseek.fs.urls import Url
from shotseek.machine import helper_options, take_orders
from shotseek.results import Progress, to_json
from shotseek.web.schemas import Indexing


class Indexer:
    def __init__(self, library: str, folders: Sequence[str], channels: Sequence[str], workers: int | None) -> None:
        self.folders = list(folders)
        self.now = Indexing()
        self.unread: list[dict[str, str]] = []
        self._order: dict[str, Any] = {"library": library, "folders": self.folders, "workers": workers}
        self._channels = list(channels)
        self._process: subprocess.Popen[str] | None = None
        self._lock = threading.RLock()

    def start(self, channel: str | None = None, *, retry: bool = False) -> None:
        """A `channel` is built for every video of the library."""
        with self._lock:
            self.close()
            self._channels += [channel] if channel and channel not in self._channels else []
            if not (self.folders or self._channels or retry):
                self.now = Indexing()
                return
            self.now, self.unread = Indexing("working"), []
            self._process = process = subprocess.Popen(
                **helper_options("shotseek.web.indexer"),
                text=True,
                creationflags=getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0),
            )
            order = self._order | {"channels": self._channels, "retry": retry}
            print(json.dumps(order), file=process.stdin, flush=True)
            threading.Thread(target=self._listen, args=[process], daemon=True).start()

    def _listen(self, process: "subprocess.Popen[str]") -> None:
        with process:
            for news in map(json.loads, process.stdout or ()):
                with self._lock:
                    if process is self._process:
                        self.unread = [*self.unread, *news.pop("unread", ())][-1000:]
                        news |= {"progress": Progress(**news["progress"])} if news.get("progress") else {}
                        self.now = replace(self.now, **news)
        with self._lock:
            if process is self._process and self.now.state not in ("off", "failed"):
                self.now = Indexing("failed", message="the indexing process was stopped, perhaps for lack of memory")

    def pause(self) -> None:
        with self._lock:
            if self.now.state in ("working", "watching"):
                self.close()
                self.now = replace(self.now, state="paused", seconds_left=None)

    def close(self) -> None:
        with self._lock:
            if process := self._process:
                self._process = None
                process.kill()
                process.wait()


def _tell(**news: object) -> None:
    print(to_json(news), flush=True)


class _Teller(logging.Handler):
    """Passes on log lines, and progress a few times a second."""

    began = told = 0.0
    watches = False

    def emit(self, record: logging.LogRecord) -> None:
        _tell(message=record.getMessage())

    def progress(self, progress: Progress) -> None:
        now, finished = time.monotonic(), progress.files_done == progress.files_total
        self.began = self.began or now
        if now - self.told > 0.3 or finished:
            self.told = now
            left = progress.seconds_left(now - self.began)
            _tell(
                state="watching" if finished and self.watches else "working",
                progress=asdict(progress),
                seconds_left=left,
                message=None,
            )
        self.began *= not finished


def _work(library: str, folders: list[str], workers: int | None, channels: list[str], retry: bool) -> None:
    from shotseek.library import Library

    opened, teller = Library(library), _Teller()
    logging.getLogger("shotseek").addHandler(teller)
    logging.getLogger("shotseek").setLevel(logging.INFO)
    options: dict[str, Any] = {"channels": channels, "workers": workers, "progress": teller.progress}
    with suppress(EmptyLibraryError):
        # Only files that the library knows are named, so nothing else is read.
        files = [*(opened.videos() if channels else ()), *(p.path for p in opened.status().failed if retry)]
        if files := [file for file in files if isinstance(file, Url) or file.is_file()]:
            _tell(unread=opened.index(files, retry=retry, **options).failed)
    teller.watches = True
    for report in opened.watch(folders, **options) if folders else ():
        _tell(state="watching", progress=None, seconds_left=None, message=None, unread=report.failed)
    _tell(state="off", progress=None, seconds_left=None, message=None)


def main() -> None:
    orders = take_orders()
    order = json.loads(orders.readline())
    if hasattr(os, "nice"):
        os.nice(10)

    def leave_with_the_server() -> None:
        orders.read()
        os._exit(0)

    threading.Thread(target=leave_with_the_server, daemon=True).start()
    try:
        _work(**order)
    except ShotseekError as error:
        _tell(state="failed", progress=None, seconds_left=None, message=str(error))


if __name__ == "__main__":
    main()
