"""Read a file a block at a time, hashing each, so that decoding it also names it."""

import io
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import xxhash

from shotseek import heartbeat
from shotseek.errors import access_error
from shotseek.fs.paths import Place

BLOCK = 1 << 17
_HELD = 160
_READ_AHEAD, _AHEAD_SHARE = 64, 32
"""A long run is read up to 8 MB at a time, so that workers which share a spinning disk seldom move its head. Only a
small share of what was read so far is read ahead, since the run may end at any point."""

_current: ContextVar["Blocks | None"] = ContextVar("blocks", default=None)


class Blocks:
    """One file's blocks: the last few themselves, and a hash of each that was read."""

    def __init__(self, path: Place, size: int, known: Mapping[int, bytes]) -> None:
        self.path, self.size = path, size
        self.digests: dict[int, bytes] = {}
        self.held = OrderedDict(known)
        self._file: Any = None
        self._run = self._next = 0

    @property
    def count(self) -> int:
        """How many the file has."""
        return -(-self.size // BLOCK)

    def block(self, number: int) -> bytes:
        """One block. Raises the system's own errors."""
        if number not in self.held:
            self._run = self._run if number == self._next else 0
            self._fetch(number, min(_READ_AHEAD, 1 + self._run // _AHEAD_SHARE))
        self.held.move_to_end(number)
        if number not in self.digests:
            self.digests[number] = xxhash.xxh3_128_digest(self.held[number])
        return self.held[number]

    def _fetch(self, first: int, count: int) -> None:
        self._file = self._file or self.path.open("rb", buffering=0)
        self._file.seek(first * BLOCK)
        content = bytearray()
        with heartbeat.reading():
            while len(content) < count * BLOCK and (more := self._file.read(count * BLOCK - len(content))):
                content += more
        for number in range(count):
            self.held[first + number] = block = bytes(content[number * BLOCK : (number + 1) * BLOCK])
            self.digests[first + number] = xxhash.xxh3_128_digest(block)
        self._run, self._next = self._run + count, first + count
        while len(self.held) > _HELD:
            self.held.popitem(last=False)

    def close(self) -> None:
        """Let go of the file."""
        if self._file:
            self._file.close()


class _View(io.RawIOBase):
    def __init__(self, blocks: Blocks) -> None:
        self._blocks, self._at = blocks, 0

    def read(self, size: int = -1) -> bytes:
        number, offset = divmod(self._at, BLOCK)
        content = self._blocks.block(number)[offset : offset + size] if self._at < self._blocks.size else b""
        self._at += len(content)
        return content

    def seek(self, offset: int, whence: int = 0) -> int:
        if (at := offset + (0, self._at, self._blocks.size)[whence]) < 0:
            raise OSError("a place before the file's start")
        self._at = at
        return at

    def tell(self) -> int:
        return self._at


@contextmanager
def recording(path: Place, size: int, known: Mapping[int, bytes]) -> Iterator[Blocks]:
    """Inside this, whatever opens the file with `open_bytes` shares its blocks. `known` ones are not read again."""
    token = _current.set(blocks := Blocks(path, size, known))
    try:
        yield blocks
    finally:
        _current.reset(token)
        blocks.close()


def open_bytes(path: Place) -> io.RawIOBase:
    """A file, to be read with no buffer."""
    blocks = _current.get()
    return _View(blocks) if blocks and blocks.path == path else path.open("rb", buffering=0)


def hash_rest(blocks: Blocks, numbers: Iterable[int]) -> None:
    """Read these blocks for their hashes alone."""
    try:
        for number in numbers:
            if number not in blocks.digests:
                blocks.block(number)
    except OSError as error:
        raise access_error(blocks.path, error) from error
