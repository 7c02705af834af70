"""Find all the damage to a library: by checksums, by reading every row, and by counting each video's rows."""

import io
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from shotseek.fs.paths import Place
from shotseek.store import backup
from shotseek.store.catalog import CATALOG, VIDEOS
from shotseek.store.checksums import damage_to
from shotseek.store.manifest import BACKUP, FORMAT, NAME, Manifest
from shotseek.store.reader import Snapshot
from shotseek.store.tables import storage_errors
from shotseek.store.verdicts import FOLDER as VERDICTS
from shotseek.store.verdicts import Verdicts

_NOT_DAMAGE = re.compile(
    r"Permission denied|is denied|Too many open|\b(40[13]|5\d\d) [A-Z]|sending request|cannot be reached"
)


@dataclass
class Damage:
    """What is wrong with a library's files."""

    files: dict[str, str] = field(default_factory=dict)
    """What is wrong with each, by its path in the library."""
    tables: set[str] = field(default_factory=set)
    """Those that cannot be opened."""
    fragments: dict[str, list[int]] = field(default_factory=dict)
    """For each other table with a damaged file, the fragments that are lost. There are none if only an index is."""


def changed_files(folder: Place, manifest: Manifest) -> dict[str, str]:
    """What is wrong with each file that does not match its checksum."""
    found = (
        {n: damage_to(folder / n, entry) for n, entry in manifest.checksums.items()} if isinstance(folder, Path) else {}
    )
    return {name: damage for name, damage in found.items() if damage}


def find_damage(folder: Place, manifest: Manifest) -> Damage:
    """Libraries in buckets, and those of format 1, have no checksums, so everything is also read."""
    damage = Damage(changed_files(folder, manifest))
    unverified = Snapshot(folder, replace(manifest, checksums={}))
    for table in manifest.tables:
        _read_table(unverified, table, damage)
    for name in manifest.fits.values():
        path = folder / "fits" / name
        _try(folder, f"fits/{name}", damage, lambda path=path: dict(np.load(io.BytesIO(path.read_bytes()))))
    damage.files |= {f"{VERDICTS}/{path.name}": "unreadable" for path in Verdicts(folder).damaged()}
    if isinstance(folder, Path) and (folder / BACKUP).is_dir():
        last_good = backup.read_backup(folder)
        copies = backup.copies_of(last_good) if last_good else {}
        damage.files |= {n: wrong for n, entry in copies.items() if (wrong := damage_to(folder / n, entry))}
        damage.files |= {} if last_good else {f"{BACKUP}/{NAME}": "missing or unreadable"}
    return damage


def _try(folder: Place, name: str, damage: Damage, read: Callable[..., object]) -> bool:
    """Whether a file is whole. A server or a permission that stands in the way is an error, and never damage."""
    if any(known.startswith(name) for known in damage.files):
        return False
    try:
        read()
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # Lance panics on some damage, which is no `Exception`.
        if _NOT_DAMAGE.search(str(error)):
            with storage_errors(folder, "read"):
                raise
        damage.files[name] = "unreadable"
    return name not in damage.files


def _read_table(snapshot: Snapshot, table: str, damage: Damage) -> None:
    folder, path = snapshot.folder, f"{table}.lance"
    if not _try(folder, f"{path}/_versions", damage, lambda: snapshot.dataset(table)):
        damage.tables.add(table)
        return
    dataset = snapshot.dataset(table)
    for fragment in dataset.get_fragments():
        deletions = fragment.metadata.deletion_file
        lost = deletions is not None and f"{path}/{deletions.path(fragment.fragment_id)}" in damage.files
        name = f"{path}/data/{fragment.metadata.files[0].path}"
        if lost or not _try(folder, name, damage, lambda f=fragment: [b.validate(full=True) for b in f.to_batches()]):
            damage.fragments.setdefault(table, []).append(fragment.fragment_id)
    if not _try(
        folder, f"{path}/_indices", damage, lambda: [dataset.prewarm_index(i.name) for i in dataset.describe_indices()]
    ):
        damage.fragments.setdefault(table, [])


def miscounted(snapshot: Snapshot) -> dict[str, set[str]]:
    """For each table, the videos whose rows are not as many as the catalogue says, or in format 1 are absent."""
    records = snapshot.records_of(snapshot.video_rows)
    wrong = {VIDEOS: snapshot.files_of.keys() - records.keys()}
    for table in {*snapshot.manifest.tables, *(build for r in records.values() for build in r.builds)} - set(CATALOG):
        found = snapshot.row_counts(table)
        expected = {video: record.builds[table].rows for video, record in records.items() if table in record.builds}
        if snapshot.manifest.format == FORMAT:
            wrong[table] = {video for video in found.keys() | expected if found.get(video, 0) != expected.get(video, 0)}
        else:
            wrong[table] = found.keys() ^ expected.keys()
    return {table: videos for table, videos in wrong.items() if videos}
