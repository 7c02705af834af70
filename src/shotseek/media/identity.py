"""Name a file by its bytes."""

import xxhash

from shotseek import heartbeat
from shotseek.errors import access_error
from shotseek.fs.paths import Place

_BLOCK = 1 << 20
_SAMPLES, _SAMPLE_BYTES = 8, 1 << 15


def content_id(path: Place) -> str:
    """A hash of every byte."""
    digest = xxhash.xxh3_128()
    try:
        with path.open("rb", buffering=0) as file:
            while True:
                with heartbeat.reading():
                    block = file.read(_BLOCK)
                if not block:
                    return digest.hexdigest()
                digest.update(block)
    except OSError as error:
        raise access_error(path, error) from error


def variant_id(video: str, variant: str | None) -> str:
    """The same bytes with another stereo layout, or with other depth, are another video."""
    return xxhash.xxh3_128_hexdigest(f"{video}{variant}".encode()) if variant else video


def sample_id(path: Place, size: int) -> str:
    """A hash of a few evenly spaced parts."""
    digest = xxhash.xxh3_64()
    try:
        with heartbeat.reading(), path.open("rb", buffering=0) as file:
            for number in range(_SAMPLES):
                file.seek(max(0, size - _SAMPLE_BYTES) * number // (_SAMPLES - 1))
                digest.update(file.read(_SAMPLE_BYTES))
    except OSError as error:
        raise access_error(path, error) from error
    return digest.hexdigest()
