"""Ranges of video that are converted for the browser, streamed as they grow, and kept for a while."""

import asyncio
import os
from collections.abc import AsyncGenerator
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from shotseek.errors import ShotseekError
from shotseek.media.reading import Source, Stretch
from shotseek.results import Video
from shotseek.web import jobs
from shotseek.workers.executor import Call
from shotseek.workers.pool import Pool

LONGEST_SECONDS = 20
_CACHE_BYTES, _CACHE_FILES = 500_000_000, 1000
_AT_ONCE, _WAITING = 3, 24
_PATIENCE_SECONDS = 120


@dataclass
class _Piece:
    file: Path
    done: Future[bool]
    readers: int = 0

    @property
    def cancellation(self) -> Path:
        return self.file.with_suffix(".wanted")

    @property
    def is_whole(self) -> bool:
        return self.done.done() and not self.done.exception() and self.done.result()


class Conversions:
    """Only the event loop's thread may stream."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._pool = folder, Pool(_AT_ONCE)
        self._pieces: dict[tuple[str, Stretch, int], _Piece] = {}
        """The one used last comes last."""

    def warm_up(self) -> None:
        """Start a worker, so that the first playback does not wait for one."""
        with suppress(RuntimeError):
            self._pool.submit(Call(jobs.warm_up, ()))

    async def stream(self, video: Video, stretch: Stretch, side: int) -> AsyncGenerator[bytes, None]:
        """A conversion stops when its last reader leaves."""
        key = (video.video, stretch, side)
        piece = self._pieces.pop(key) if key in self._pieces else self._begin(video, stretch, side)
        self._pieces[key] = piece
        piece.readers += 1
        deadline = asyncio.get_running_loop().time() + _PATIENCE_SECONDS
        try:
            with piece.file.open("rb", buffering=0) as file:
                while True:
                    finished = piece.done.done()
                    if block := file.read(1 << 18):
                        yield block
                    elif finished:
                        piece.done.result()
                        return
                    elif asyncio.get_running_loop().time() > deadline:
                        raise ShotseekError(f"{video.path}: it takes too long to convert")
                    else:
                        await asyncio.sleep(0.015)
        finally:
            piece.readers -= 1
            if not piece.readers:
                piece.cancellation.unlink(missing_ok=True)
                if not piece.is_whole:
                    self._drop(key)

    def _begin(self, video: Video, stretch: Stretch, side: int) -> _Piece:
        if sum(not piece.done.done() for piece in self._pieces.values()) >= _WAITING:
            raise ShotseekError("too many videos are being converted: try again in a moment")
        size = sum(piece.file.stat().st_size for piece in self._pieces.values())
        for key, piece in list(self._pieces.items()):
            if not piece.readers and (size > _CACHE_BYTES or len(self._pieces) > _CACHE_FILES):
                size -= piece.file.stat().st_size
                self._drop(key)
        piece = _Piece(self._folder / f"{os.urandom(8).hex()}.mp4", Future())
        piece.file.touch()
        piece.cancellation.touch()
        arguments = Source(video.path, video.info.stereo), stretch, side, piece.file, piece.cancellation
        piece.done = self._pool.submit(Call(jobs.convert, arguments, str(video.path)))
        return piece

    def _drop(self, key: tuple[str, Stretch, int]) -> None:
        piece = self._pieces.pop(key)
        piece.done.add_done_callback(lambda _: piece.file.unlink(missing_ok=True))

    def close(self) -> None:
        """Stop every conversion."""
        self._pool.close()
