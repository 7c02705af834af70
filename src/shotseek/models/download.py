"""Fetch a published model's files, once. No token or other credential is sent."""

import logging
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from shotseek.errors import ModelError
from shotseek.fs.private import cache_folder, make_private

Report = Callable[[str, int, int], None]
"""Is told a model's name, the bytes of it that are there, and the bytes in all."""
_report: ContextVar[Report | None] = ContextVar("report", default=None)
_BLOCK, _TIMEOUT_SECONDS = 1 << 20, 300
_PAUSES = (1, 4)
"""Seconds before each further try after a connection breaks."""

log = logging.getLogger(__name__)


@contextmanager
def reporting(report: Report) -> Iterator[None]:
    """Tell a function of the progress of any download inside the block."""
    token = _report.set(report)
    try:
        yield
    finally:
        _report.reset(token)


@dataclass(frozen=True)
class Published:
    """Some files of one revision of a model on the Hugging Face hub."""

    repository: str
    revision: str
    files: Sequence[str]
    megabytes: int
    variable: str | None = None
    """An environment variable that names a folder with just this model."""

    @property
    def name(self) -> str:
        """Without its publisher."""
        return self.repository.partition("/")[2]

    @property
    def advice(self) -> str:
        """How to do without the download."""
        where = f"one folder, and set {self.variable} to that folder"
        where = where if self.variable else f"FOLDER/{self.name}, and set SHOTSEEK_MODELS to FOLDER"
        address = f"https://huggingface.co/{self.repository}/tree/{self.revision}"
        return f"Fetch {' and '.join(self.files)} from {address} into {where}."

    def given(self) -> Path | None:
        """The folder in which the user has put the files, if any."""
        own, shared = os.environ.get(self.variable or ""), os.environ.get("SHOTSEEK_MODELS")
        folder = Path(own).expanduser() if own else Path(shared).expanduser() / self.name if shared else None
        if folder is None or not (own or folder.is_dir()):
            return None
        for name in self.files:
            if not (folder / name).is_file():
                variable = self.variable if own else "SHOTSEEK_MODELS"
                raise ModelError(f"{variable} names {folder}, which lacks {name}. {self.advice}")
        return folder

    def fetched(self) -> Path:
        """A folder with the files: the user's, the hub client's cache, or ours, into which they are downloaded."""
        from huggingface_hub import constants, hf_hub_url, try_to_load_from_cache

        if given := self.given():
            return given
        cached = [try_to_load_from_cache(self.repository, name, revision=self.revision) for name in self.files]
        if all(isinstance(path, str) for path in cached):
            return Path(str(cached[0])).parent
        folder = cache_folder("downloads") / f"{self.name}-{self.revision}"
        if missing := [name for name in self.files if not (folder / name).is_file()]:
            if constants.HF_HUB_OFFLINE:
                raise ModelError(f"{self.name} could not be downloaded, as HF_HUB_OFFLINE is set. {self.advice}")
            log.info("Fetching the model %s (%s MB, once)", self.repository, f"{self.megabytes:,}")
            make_private(folder)
        for name in missing:
            self._download(hf_hub_url(self.repository, name, revision=self.revision), folder / name)
        return folder

    def _download(self, url: str, target: Path) -> None:
        import httpx

        unfinished = target.with_name(f"{target.name}.part")
        for pause in (*_PAUSES, None):
            try:
                self._continue(url, unfinished)
                unfinished.replace(target)
                return
            except httpx.HTTPError as error:
                refused = isinstance(error, httpx.HTTPStatusError)
                if pause is None or isinstance(error, httpx.ConnectError) or refused:
                    cause = (
                        f"the server answered {error.response.status_code}"
                        if isinstance(error, httpx.HTTPStatusError)
                        else error
                    )
                    raise ModelError(
                        f"{self.name} could not be downloaded ({cause or type(error).__name__}). "
                        f"Run this again to go on from there. Or: {self.advice}"
                    ) from error
                time.sleep(pause)

    def _continue(self, url: str, unfinished: Path) -> None:
        import httpx

        # The last byte is asked for again, so that the range is never empty.
        start = max(0, unfinished.stat().st_size - 1) if unfinished.exists() else 0
        headers = {"Range": f"bytes={start}-", "Accept-Encoding": "identity"}
        with (
            httpx.stream("GET", url, headers=headers, follow_redirects=True, timeout=_TIMEOUT_SECONDS) as response,
            unfinished.open("ab") as file,
        ):
            response.raise_for_status()
            file.truncate(start if response.status_code == httpx.codes.PARTIAL_CONTENT else 0)
            for block in response.iter_bytes():
                file.write(block)
                if (report := _report.get()) and file.tell() % _BLOCK < len(block):
                    there = sum(path.stat().st_size for path in unfinished.parent.iterdir())
                    report(self.name, there, max(there, self.megabytes * 10**6))
