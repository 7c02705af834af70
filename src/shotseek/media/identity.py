"""Name a file by its bytes."""

from collections.abc import Iterable, Iterator

import xxhash

from shotseek import heartbeat
from shotseek.errors import access_error
from shotseek.fs.paths import Place
from shotseek.media.blocks import BLOCK, open_bytes

WHOLE_BYTES = 32 * BLOCK
"""A file of up to 4 MB is hashed in one piece.

A larger one is named by its blocks' hashes, which workers find apart.
"""
_READ = 32 * BLOCK
_SAMPLES, _SAMPLE_BYTES = 8, 1 << 15


def _blocks(path: Place) -> Iterator[bytes]:
    try:
        with open_bytes(path) as file:
            while True:
                block = b""
                with heartbeat.reading():
                    while len(block) < _READ and (more := file.read(_READ - len(block))):
                        block += more
                yield from (block[start : start + BLOCK] for start in range(0, len(block), BLOCK))
                if len(block) < _READ:
                    return
    except OSError as error:
        raise access_error(path, error) from error


def file_hash(path: Place) -> str:
    """The XXH3-128 hash of every byte."""
    digest = xxhash.xxh3_128()
    for block in _blocks(path):
        digest.update(block)
    return digest.hexdigest()


def content_ids(path: Place) -> list[str]:
    """A file's content id and, if that differs, the one that format 1 gave it, by which a library may know it."""
    whole, digests = xxhash.xxh3_128(), []
    for block in _blocks(path):
        whole.update(block)
        digests.append(xxhash.xxh3_128_digest(block))
    return [*([id_of_blocks(digests)] if len(digests) * BLOCK > WHOLE_BYTES else []), whole.hexdigest()]


def id_of_blocks(digests: Iterable[bytes]) -> str:
    """The content id of a large file, from the hash of each block in turn."""
    return xxhash.xxh3_128_hexdigest(b"".join(digests))


def variant_id(video: str, variant: str | None) -> str:
    """The same bytes with another stereo layout, or with other depth, are another video."""
    return xxhash.xxh3_128_hexdigest(f"{video}{variant}".encode()) if variant else video


def sample_id(path: Place, size: int) -> str:
    """A hash of a few evenly spaced parts."""
    digest = xxhash.xxh3_64()
    try:
        with heartbeat.reading(), open_bytes(path) as file:
            for number in range(_SAMPLES):
                file.seek(max(0, size - _SAMPLE_BYTES) * number // (_SAMPLES - 1))
                part = file.read(_SAMPLE_BYTES) or b""
                digest.update(
                    part + (file.read(_SAMPLE_BYTES - len(part)) or b"" if len(part) < _SAMPLE_BYTES else b"")
                )
    except OSError as error:
        raise access_error(path, error) from error
    return digest.hexdigest()
