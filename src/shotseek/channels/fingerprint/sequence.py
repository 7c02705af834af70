"""A video's tiny pictures: packed a second to a row, and unpacked on demand."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

import numpy as np
import pyarrow as pa

from shotseek.arrays import Array
from shotseek.channels.fingerprint.signature import SIDE, tiny
from shotseek.errors import FileError
from shotseek.features.packing import compress, decompress
from shotseek.media.reading import Needs, Source


def pack(pictures: Array) -> bytes:
    """The change from each picture to the next, in coarser steps the more there is, which keeps the size near even."""
    values = pictures.astype(np.float32)
    movement = np.abs(np.diff(values, axis=0)).mean() if len(values) > 1 else 0
    step = int(np.clip(1.5 + 1.3 * movement, 1, 14))
    levels = np.rint(values / step).astype(np.uint8)
    # These differences wrap round, and so do the sums that undo them.
    changes = np.diff(levels, axis=0, prepend=np.uint8(0))
    changes[0] = np.diff(changes[0], axis=1, prepend=np.uint8(0))
    return bytes([step, len(pictures)]) + compress(changes)


def unpack(packed: bytes) -> Array:
    """The pictures of one packed row."""
    step, count = packed[:2]
    changes = decompress(packed[2:], count * SIDE * SIDE).reshape(count, SIDE, SIDE).copy()
    changes[0] = changes[0].cumsum(axis=1, dtype=np.uint8)
    return np.asarray(np.minimum(changes.cumsum(axis=0, dtype=np.uint8) * np.uint16(step), 255), np.uint8)


Block = tuple[Array, Array]
"""Times and pictures."""


def _unpacked(rows: pa.Table | None) -> Block:
    if rows is None or not len(rows):
        return np.zeros(0), np.zeros((0, SIDE, SIDE), np.uint8)
    times = [
        time + np.array(offsets)
        for time, offsets in zip(rows["time"].to_pylist(), rows["offsets"].to_pylist(), strict=True)
    ]
    return np.concatenate(times), np.concatenate([unpack(packed) for packed in rows["pictures"].to_pylist()])


class ThumbnailSequence:
    """A video's 32 x 32 grey pictures and their times, read in blocks."""

    def __init__(
        self, read: Callable[[float, float], Block], start: float, end: float, block_seconds: float = 30
    ) -> None:
        self.start, self.end, self._block_seconds = start, end, block_seconds
        self._block = lru_cache(maxsize=8)(lambda number: read(number * block_seconds, (number + 1) * block_seconds))

    @classmethod
    def stored(
        cls, rows_between: Callable[[float, float], pa.Table | None], start: float, end: float
    ) -> "ThumbnailSequence":
        """From a function that reads the rows between two times."""
        return cls(lambda since, until: _unpacked(rows_between(since, until)), start, end)

    @classmethod
    def of(cls, rows: pa.Table, start: float, end: float) -> "ThumbnailSequence":
        """From rows in memory."""
        times = rows["time"].to_numpy()

        def between(since: float, until: float) -> pa.Table:
            first, last = times.searchsorted([since, until])
            return rows.slice(first, last - first)

        return cls.stored(between, start, end)

    @classmethod
    def decoded(cls, source: Source, start: float, end: float) -> "ThumbnailSequence":
        """From the file itself, with nothing skimmed."""

        def read(since: float, until: float) -> Block:
            reading, held = source.read(since, until, Needs(exact=True, every_frame=False)), []
            with suppress(FileError):
                held = [(frame.time, tiny(frame.glance)) for frame in reading if reading.owns(frame.time)]
            return (np.array([time for time, _ in held]), np.array([p for _, p in held])) if held else _unpacked(None)

        return cls(read, start, end, block_seconds=6)

    def reversed(self) -> "ThumbnailSequence":
        """The same played backwards, over the same range of time."""

        def read(since: float, until: float) -> Block:
            times, pictures = self.between(self.start + self.end - until + 1e-6, self.start + self.end - since + 1e-6)
            return self.start + self.end - times[::-1], pictures[::-1]

        return ThumbnailSequence(read, self.start, self.end)

    def between(self, start: float, end: float) -> tuple[Array, Array]:
        """The times and pictures from `start` up to `end`."""
        first, last = (math.floor(min(max(time, self.start), self.end) / self._block_seconds) for time in (start, end))
        start, end = max(start, self.start - 1e-3), min(end, self.end + 1e-3)
        times, pictures = [], []
        for block_times, block_pictures in map(self._block, range(first, max(first, last) + 1)):
            inside = slice(*block_times.searchsorted([start, end]))
            times.append(block_times[inside])
            pictures.append(block_pictures[inside])
        return np.concatenate(times), np.concatenate(pictures)

    def near(self, time: float, reach: float) -> tuple[Array, Array]:
        """The times and pictures within `reach` seconds of a time."""
        return self.between(time - reach, time + reach)
