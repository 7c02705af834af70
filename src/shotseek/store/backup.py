"""The last good manifest of a local library, with a second copy of each file that many others depend on."""

import re
from contextlib import suppress
from pathlib import Path

from shotseek.store.catalog import FILES, VIDEOS
from shotseek.store.checksums import damage_to
from shotseek.store.files import UNFINISHED, replace_file
from shotseek.store.manifest import BACKUP, NAME, Checksum, Manifest, decode_manifest

_VITAL = re.compile(rf"[^/]+/_(versions|deletions)/|({FILES}|{VIDEOS})\.lance/data/")
_OURS = re.compile(rf"[0-9a-f]{{32}}|([0-9a-f]{{32}}|{NAME}){UNFINISHED}")


def is_vital(name: str) -> bool:
    """Whether losing this file would cost more than the rows in it: a table's own manifest, or the catalogue."""
    return bool(_VITAL.match(name))


def copies_of(manifest: Manifest) -> dict[str, Checksum]:
    """The files that a backup of this manifest holds, by their paths in the library."""
    return {f"{BACKUP}/{entry.digest}": entry for name, entry in manifest.checksums.items() if is_vital(name)}


def read_backup(folder: Path) -> Manifest | None:
    """The last good manifest, if it can be read."""
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
        return decode_manifest(folder, (folder / BACKUP / NAME).read_bytes())
    return None


def write_backup(folder: Path, manifest: Manifest) -> None:
    """Make the published manifest the last good one, and delete what only the one before needed."""
    for name, checksum in manifest.checksums.items():
        if is_vital(name) and not (copy := folder / BACKUP / checksum.digest).exists():
            replace_file(copy, (folder / name).read_bytes())
    if read_backup(folder) != manifest:
        replace_file(folder / BACKUP / NAME, (folder / NAME).read_bytes())
    needed = copies_of(manifest)
    for path in (folder / BACKUP).iterdir():
        if _OURS.fullmatch(path.name) and f"{BACKUP}/{path.name}" not in needed:
            path.unlink()


def restore(folder: Path, name: str, checksum: Checksum) -> bool:
    """Put a damaged file back from its second copy, and say whether there was a whole one."""
    copy = folder / BACKUP / checksum.digest
    if damage_to(copy, checksum):
        return False
    replace_file(folder / name, copy.read_bytes())
    return True
