"""Check a library, and mend it so that all that is whole is kept and the next index run makes the rest again."""

from contextlib import suppress
from pathlib import Path

from shotseek.errors import DamagedLibraryError, EmptyLibraryError, LibraryError
from shotseek.fs.paths import Place
from shotseek.results import CheckReport, Problem
from shotseek.store import backup
from shotseek.store.catalog import VIDEOS
from shotseek.store.cleanup import TABLE
from shotseek.store.damage import Damage, changed_files, find_damage, miscounted
from shotseek.store.locks import Lock
from shotseek.store.manifest import BACKUP, NAME, Manifest, read_manifest
from shotseek.store.reader import Snapshot
from shotseek.store.tables import storage_errors, version_files
from shotseek.store.verdicts import FOLDER as VERDICTS
from shotseek.store.writer import Writer, locked


def check(folder: Place, *, repair: bool) -> CheckReport:
    """Name every damaged file, and with `repair` mend the library. It waits for any writer."""
    with suppress(DamagedLibraryError):
        if read_manifest(folder) is None:
            raise EmptyLibraryError(f"{folder}: there is no library here yet: run shotseek index FOLDER")
    with locked(folder) as lock, storage_errors(folder, "read"):
        try:
            manifest, found = read_manifest(folder) or Manifest(), {}
        except DamagedLibraryError:
            manifest, found = _last_good(folder), {NAME: "missing or unreadable"}
        found |= (damage := find_damage(folder, manifest)).files
        if not damage.files:
            for table, videos in miscounted(Snapshot(folder, manifest)).items():
                found[f"{table}.lance"] = f"wrong for {len(videos):,} of the videos"
        problems = [Problem(folder / name, reason) for name, reason in sorted(found.items())]
        if not (found and repair):
            return CheckReport(problems, repaired=False, redo=0)
        return CheckReport(problems, repaired=True, redo=_repair(folder, lock, _restored(folder, manifest)))


def _last_good(folder: Place) -> Manifest:
    """The backup or, as format 1 has none, the latest version of each table with the default settings."""
    if not isinstance(folder, Path):
        raise LibraryError(f"{folder}: its {NAME} is lost: restore it from the bucket's earlier versions")
    if manifest := backup.read_backup(folder):
        return manifest
    names = [path.stem for path in sorted(folder.iterdir()) if TABLE.fullmatch(path.name)]
    tables = {name: max(versions) for name in names if (versions := version_files(folder, name))}
    channels = {name.rpartition("-")[0] for name in tables} - {""}
    return Manifest(format=1, tables=tables, channels={name: {} for name in sorted(channels)}, unsettled=list(tables))


def _restored(folder: Place, manifest: Manifest) -> Manifest:
    """Put back the files that have second copies. If a vital one is too new to have any, go back to the backup."""
    if not isinstance(folder, Path):
        return manifest
    for candidate in filter(None, (manifest, backup.read_backup(folder))):
        vital = filter(backup.is_vital, changed_files(folder, candidate))
        restored = [backup.restore(folder, name, candidate.checksums[name]) for name in vital]
        if all(restored):
            return candidate
    return manifest


def _repair(folder: Place, lock: Lock, manifest: Manifest) -> int:
    """Returns how many videos lost something."""
    damage = find_damage(folder, manifest)
    lock.publish(manifest)
    writer = Writer(folder, lock, manifest)
    _drop(writer, damage)
    writer.commit()
    wrong = miscounted(writer.snapshot)
    writer.upgrade()
    for file in writer.snapshot.files:
        if file.video in wrong.get(VIDEOS, ()):
            writer.drop_file(file)
    for table, videos in wrong.items():
        writer.drop_rows(table, videos)
        for record in filter(None, map(writer.video, videos)):
            writer.put_video(record.without_build(table), {})
    writer.commit()
    writer.tidy()
    return len(set().union(*wrong.values()))


def _drop(writer: Writer, damage: Damage) -> None:
    manifest = writer.manifest
    for table in damage.tables:
        writer.drop_table(table)
    for table, fragments in damage.fragments.items():
        writer.drop_fragments(table, fragments)
    for build, name in list(manifest.fits.items()):
        if f"fits/{name}" in damage.files:
            writer.put_fit(build, {})
            manifest.unsettled.append(build)
    for name in damage.files:
        if name.startswith((f"{BACKUP}/", f"{VERDICTS}/")):
            with suppress(FileNotFoundError):
                (writer.folder / name).unlink()
