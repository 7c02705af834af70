"""What the routes share: the library, and the processes that work beside the server."""

import logging
import tempfile
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from anyio import CapacityLimiter
from fastapi import Depends, Request

from shotseek.copies.groups import rechecked
from shotseek.errors import ShotseekError
from shotseek.library import Library
from shotseek.results import CopyGroup
from shotseek.store.work import Work
from shotseek.web import jobs
from shotseek.web.conversions import Conversions
from shotseek.web.indexer import Indexer
from shotseek.web.schemas import Copies
from shotseek.workers.executor import Call
from shotseek.workers.pool import Pool, default_workers


class Services:
    """Everything that lasts as long as the server."""

    def __init__(self, library: Library, folders: Sequence[str], channels: Sequence[str], workers: int | None) -> None:
        self.library = library
        logging.getLogger("shotseek.notes").setLevel(logging.ERROR)  # They go to the client.
        self._scratch = tempfile.TemporaryDirectory(prefix="shotseek-", ignore_cleanup_errors=True)
        self.scratch = Path(self._scratch.name).resolve()
        self.may_choose_folders = False
        self.folders = Work(library.path, "folders")
        """Those that were chosen on the page, which are watched whenever it is served."""
        self.indexer = Indexer(
            str(library.path), list(dict.fromkeys([*folders, *self.folders.read()])), channels, workers
        )
        self.conversions = Conversions(self.scratch)
        self.cutters = Pool(1)
        """For clips to download, which must not hold up a search."""
        self.decoders = Pool(2)
        """For uploads, so that no decoder's crash is the server's."""
        self.searches = CapacityLimiter(default_workers())
        """More at once would finish none sooner, and each holds memory."""
        self._finder, self._finding = Pool(1), threading.Lock()
        self._copies: Future[list[CopyGroup]] | None = None
        self._groups: list[CopyGroup] | None = None
        self._copies_of: object = None

    def start(self) -> None:
        """Begin indexing, and load the model."""
        self.indexer.start()
        threading.Thread(target=self._warm_up, daemon=True).start()

    def _warm_up(self) -> None:
        with suppress(ShotseekError):
            self.library.thumbnails(self.library.search("a first search loads the model"))
        self.conversions.warm_up()

    def copies(self, *, refresh: bool) -> Copies:
        """Finding them can take minutes, so it goes on between requests."""
        with self._finding:
            status = self.library.status()
            now = status.videos, status.provisional, status.offline, status.seconds, status.folders, status.preferred
            if not status.videos:
                return Copies([], False, False)
            if self._copies and self._copies.done():
                finished, self._copies = self._copies, None
                self._groups = finished.result()
            elif not self._copies and (refresh or self._groups is None):
                self._copies = self._finder.submit(Call(jobs.copy_groups, (str(self.library.path),)))
                self._copies_of = now
            groups = self._groups and rechecked(self._groups)
            return Copies(groups, self._copies is not None, self._copies_of != now or groups != self._groups)

    def close(self) -> None:
        """Stop every process, and delete the temporary files."""
        for part in (self.indexer, self.conversions, self.cutters, self.decoders, self._finder):
            part.close()
        self._scratch.cleanup()


async def _of(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


Shared = Annotated[Services, Depends(_of)]
