"""Flush a local library's files and note their checksums, and later tell which have changed."""

from collections.abc import Collection, Mapping
from pathlib import Path

from shotseek.errors import DamagedLibraryError
from shotseek.media.identity import file_hash
from shotseek.store.files import flush
from shotseek.store.manifest import Checksum

QUICK_BYTES = 16_000_000
"""How much a command hashes before it trusts a table: a few milliseconds' work. `check` hashes everything."""


def seal(folder: Path, names: Collection[str], known: Mapping[str, Checksum]) -> dict[str, Checksum]:
    """The checksums of these files. Those not yet `known` are first flushed, with the folders that list them."""
    sealed = {name: known[name] for name in names if name in known}
    new = sorted(set(names) - known.keys())
    for name in new:
        flush(folder / name)
        status = (folder / name).stat()
        sealed[name] = Checksum(status.st_size, status.st_mtime_ns, file_hash(folder / name))
    for parent in sorted({parent for name in new for parent in Path(name).parents}, reverse=True):
        flush(folder / parent)
    return dict(sorted(sealed.items()))


def damage_to(path: Path, checksum: Checksum, *, hashed: bool = True) -> str | None:
    """What is wrong with a file, if anything."""
    try:
        size = path.stat().st_size
    except (FileNotFoundError, NotADirectoryError):
        return "missing"
    if size != checksum.size:
        return "empty" if not size else f"{size:,} bytes long, not {checksum.size:,}"
    return "not as it was written" if hashed and file_hash(path) != checksum.digest else None


def is_touched(path: Path, checksum: Checksum) -> bool:
    """Whether a file has been written or copied since it was sealed."""
    return not path.exists() or path.stat().st_mtime_ns != checksum.mtime_ns


def verify(folder: Path, checksums: Mapping[str, Checksum], budget: float = QUICK_BYTES) -> None:
    """Raise if a file has the wrong size, or the wrong bytes as far as the `budget` lets them be hashed."""
    for name in sorted(checksums, key=lambda name: (not is_touched(folder / name, checksums[name]), checksums[name])):
        budget -= checksums[name].size
        if damage := damage_to(folder / name, checksums[name], hashed=budget >= 0):
            raise DamagedLibraryError(folder, f"{name} is {damage}")
