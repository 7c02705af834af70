"""The ways in which a library is changed: index, remove and move."""

import logging
import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from shotseek.channels import registry
from shotseek.channels.protocol import Channel
from shotseek.channels.thumbnails import Thumbnails
from shotseek.errors import MissingFileError, UsageError
from shotseek.fs.paths import Place, check_exists, is_under, locate
from shotseek.fs.patterns import Patterns
from shotseek.indexing.devices import Choice, choose_device
from shotseek.indexing.finalize import finalize
from shotseek.indexing.scan import Roots, observe, scan
from shotseek.indexing.scheduler import Run
from shotseek.query.protocol import Method, Setting
from shotseek.results import IndexReport, Progress
from shotseek.store.catalog import FileRecord, Presence
from shotseek.store.manifest import Manifest, read_manifest
from shotseek.store.pending import PendingSegments
from shotseek.store.writer import Writer, open_writer
from shotseek.workers.device import Device
from shotseek.workers.executor import Executor

_LONG_BYTES = 300_000_000
"""About a minute of work for one core. With more than this for each worker, a first pass is made unasked."""
_READER_SECONDS = 2.0
"""How long `remove` waits for searches that hold what it should erase. Most end well within that."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class IndexOptions:
    """What an index run is asked to do, beyond its folders."""

    channels: Sequence[str] = ()
    settings: Mapping[str, Mapping[str, Setting]] = field(default_factory=dict)
    exclude: Sequence[str] = ()
    include: Sequence[str] = ()
    retry: bool = False
    method: Method = "best"
    quick: bool = False
    """Stop after the first pass."""
    device: Choice = "auto"
    progress: Callable[[Progress], None] | None = None
    is_ready: Callable[[FileRecord], bool] = lambda file: True
    """A new or changed file that is not ready is left for a later run."""
    roots_may_be_absent: bool = False
    stereo: str | None = None
    """A layout for everything under the roots, which is remembered."""


def index(library: Place, roots: Sequence[Place], options: IndexOptions, executor: Executor) -> IndexReport:
    """Bring a library up to date with some folders and files."""
    _check_new_library(library, roots)
    wanted = [registry.create(name) for name in options.channels]
    with open_writer(library) as writer:
        manifest = writer.manifest
        channels = _remember_channels(
            manifest, [each.name for each in wanted if each.has_rows], options.settings, options.method
        )
        manifest.excludes = [
            p for p in dict.fromkeys([*manifest.excludes, *options.exclude]) if p not in options.include
        ]
        for named in map(str, roots) if options.stereo is not None else ():
            manifest.stereo = {
                path: override for path, override in manifest.stereo.items() if not is_under(path, named)
            }
            manifest.stereo |= (
                {named: options.stereo or ""} if manifest.layout_override(named) != options.stereo else {}
            )
        excludes = Patterns(manifest.excludes)
        found = scan(roots, excludes, with_sound=any(channel.reads_sound for channel in channels))
        for root in () if options.roots_may_be_absent else found.absent:
            if not any(is_under(file.path, str(root)) for file in writer.snapshot.files):
                raise MissingFileError(root, "no such file or folder")

        fresh = sum(file.size for file in found.files if file.path not in writer.snapshot.files_at)
        is_long = fresh > _LONG_BYTES * executor.size
        reports, chosen = [], list[Device]()

        def device(work_bytes: int) -> Device:
            chosen[:] = chosen or [choose_device(options.device, executor, work_bytes)]
            return chosen[0]

        for quick in [True] if options.quick else [True, False] if is_long else [False]:
            wanted = [channel for channel in channels if not quick or channel.name in registry.DEFAULTS]
            run = Run(
                writer,
                executor,
                [*wanted, Thumbnails()],
                options.progress,
                retry=options.retry,
                quick=quick,
                device=device,
            )
            run.report.placeholders = len(found.placeholders)
            for path in found.placeholders:
                run.reconciler.leave(path)
            run.report.failed += found.unreadable
            run.report.passed_over += found.passed_over
            run.plan(found.files, options.is_ready)
            run.execute()
            run.reconciler.close(roots, excludes, run.report)
            reports.append(run.report)
            if quick and not options.quick:
                finalize(writer, executor)
                log.info("All is searchable. The full pass now replaces the first, video by video")
        given = Roots(roots)
        PendingSegments(library).keep_only(lambda path: run.reconciler.is_undecided(path) or not given.of(path))
        finalize(writer, executor)
        return replace(_merged(reports), provisional=len(writer.snapshot.provisional))


def _merged(reports: Sequence[IndexReport]) -> IndexReport:
    """One report for both passes. What the first did, the second finds unchanged or does again."""
    first, last = reports[0], reports[-1]
    if first is last:
        return last
    unchanged = min(first.unchanged, last.unchanged)
    recognised = max(first.recognised, last.recognised)
    return replace(
        last,
        indexed=last.indexed + last.unchanged + last.recognised - unchanged - recognised,
        unchanged=unchanged,
        recognised=recognised,
        removed=first.removed + last.removed,
        seconds=max(first.seconds, last.seconds),
        warnings=list(dict.fromkeys([*first.warnings, *last.warnings])),
    )


def _check_new_library(library: Place, roots: Sequence[Place]) -> None:
    """A mistyped folder should not leave an empty library behind."""
    if read_manifest(library) is None:
        for root in roots:
            check_exists(root)


def _remember_channels(
    manifest: Manifest, names: Sequence[str], settings: Mapping[str, Mapping[str, Setting]], method: Method
) -> list[Channel]:
    """The channels that the library builds from now on, with their settings."""
    channels, built = [], dict.fromkeys([*registry.DEFAULTS, *manifest.channels, *names])
    for name in settings.keys() - built:
        raise UsageError(f"a setting of the {name} channel was given, but it is not built: add --channels {name}")
    for name in built:
        if registry.is_available(name):
            asked = {"paper": True} if method == "paper" and registry.create(name).has_paper_rows else {}
            channels.append(
                registry.create(name, {**manifest.channels.get(name, {}), **asked, **settings.get(name, {})})
            )
            if manifest.channels.get(name) != channels[-1].kept_settings:
                manifest.channels[name] = channels[-1].kept_settings
                manifest.unsettled += {channels[-1].build} & manifest.tables.keys()
        else:
            log.warning("The channel %s is no longer installed, so it is not built for new videos", name)
    return channels


def _under(writer: Writer, path: Place) -> list[FileRecord]:
    records = [record for record in writer.snapshot.files if is_under(record.path, str(path))]
    if not records:
        raise UsageError(f"{path}: the library holds no file there")
    return records


def remove(library: Place, paths: Sequence[Place], *, only_offline: bool) -> int:
    """Forget the files at or under some paths, erase their rows, and return how many there were."""
    with open_writer(library) as writer:
        given = Roots(paths)
        PendingSegments(library).keep_only(lambda path: not given.of(path))
        try:
            records = {r for path in paths for r in _under(writer, path) if not (only_offline and r.is_present())}
            for record in records:
                writer.drop_file(record)
        finally:
            _erase(writer)  # A file that was forgotten earlier may still wait for that.
        return len(records)


def _erase(writer: Writer) -> None:
    deadline = time.monotonic() + _READER_SECONDS
    finalize(writer)
    while writer.manifest.unerased and time.monotonic() < deadline:
        time.sleep(_READER_SECONDS / 10)
        writer.tidy(final=True)
    if writer.manifest.unerased:
        log.warning(
            "A running search still has the forgotten rows open, so they are not erased yet: "
            "the next index or remove will do that"
        )


def prefer(library: Place, rules: Sequence[str]) -> None:
    """Replace the rules for which of equal copies to keep."""
    with open_writer(library) as writer:
        writer.manifest.preferred = list(rules)
        finalize(writer)


def _rebased(path: str, old: Place, new: Place) -> str:
    below = path[len(str(old)) :].replace(os.sep, "/").strip("/")
    return str(new / below if below else new)


def move(library: Place, old: Place, new: Place) -> int:
    """Change the paths under one folder to another, and return how many there were."""
    check_exists(new)
    with open_writer(library) as writer:
        records = _under(writer, old)
        moved = []
        for record in records:
            path = _rebased(record.path, old, new)
            volume = _rebased(record.volume, old, new) if is_under(record.volume, str(old)) else str(new)
            target = record._replace(path=path, volume=volume)
            if target.presence() >= Presence.SAME_SIZE:
                now = observe(path, volume, locate(path).stat())
                # A copy has a new change time. A new modification time still makes the next run check every byte.
                target = target._replace(offline=False, hashed=False, inode=now.inode, ctime_ns=now.ctime_ns)
            else:
                target = target._replace(offline=True)
            moved.append(target)
        if all(target.offline for target in moved):
            raise UsageError(f"{new}: none of the library's files from {old} is there")
        for record in records:
            writer.drop_file(record)
        overrides = {str(old): writer.manifest.layout_override(str(old))} | writer.manifest.stereo
        for path, override in overrides.items():
            if is_under(path, str(old)) and override:
                writer.manifest.stereo[_rebased(path, old, new)] = override
        for target in moved:
            writer.put_file(target, new=False)
        finalize(writer)
        return len(moved)
