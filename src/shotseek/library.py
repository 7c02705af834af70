"""The `Library`: everything that shotseek does, from Python."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import date
from functools import cache
from pathlib import Path
from threading import Event
from typing import TypeVar, get_args

from threadpoolctl import ThreadpoolController

from shotseek import checks, limits
from shotseek.arrays import Array
from shotseek.channels import registry
from shotseek.channels.columns import array_of
from shotseek.channels.protocol import Camera, Method, Setting
from shotseek.channels.semantic.channel import WIDTH
from shotseek.checks import Feedback, File
from shotseek.copies.detect import Copies, find_copies
from shotseek.copies.groups import group_copies, list_copies, rechecked
from shotseek.copies.lookalikes import without_lookalikes
from shotseek.copies.preference import Preference
from shotseek.copies.spare import Judge
from shotseek.errors import EmptyLibraryError, LibraryError, NotBuiltError, UsageError
from shotseek.fs.outputs import check_output
from shotseek.fs.paths import Place, local, locate, resolve
from shotseek.fs.private import close_own_folders, data_folder
from shotseek.fs.urls import Url
from shotseek.handoff.formats import Format, render
from shotseek.indexing import update
from shotseek.indexing.estimate import build_seconds
from shotseek.indexing.executor import Executor
from shotseek.indexing.pool import Pool, default_workers
from shotseek.indexing.watch import watch
from shotseek.media.export import export
from shotseek.media.packing import parse_claim
from shotseek.media.probe import checked_range, probe
from shotseek.notation import parse_date
from shotseek.results import (
    CheckReport,
    Copy,
    CopyGroup,
    Hit,
    IndexReport,
    Moment,
    Progress,
    Shot,
    Spare,
    Status,
    Video,
    VideoInfo,
)
from shotseek.search import browse
from shotseek.search.clips import Selector, find_shots
from shotseek.search.engine import Per
from shotseek.search.ranking import Blend
from shotseek.search.request import Request, built_channel
from shotseek.search.scope import Filters
from shotseek.shots.zncc import parse_count
from shotseek.store.leases import leased_manifest
from shotseek.store.manifest import read_manifest
from shotseek.store.reader import Snapshot
from shotseek.store.repair import check
from shotseek.store.status import status
from shotseek.store.tables import storage_errors
from shotseek.store.verdicts import Verdicts

T = TypeVar("T")


class Library:
    """One index, in a folder or a bucket: at `path`, else at `SHOTSEEK_LIBRARY`, else in the user's data folder.

    Nothing is read or made until a method is called. Each call sees the library as one commit left it.
    """

    def __init__(self, path: File | None = None) -> None:
        named = path or os.environ.get("SHOTSEEK_LIBRARY")
        self.path = resolve(named or data_folder() / "library")
        close_own_folders(self.path if isinstance(self.path, Path) else None)
        if isinstance(self.path, Url) and not self.path.root.startswith("s3://"):
            raise UsageError(f"{self.path}: a library must be in a folder, or at s3://")
        self._snapshot: Snapshot | None = None

    def index(
        self,
        paths: File | Iterable[File],
        *,
        channels: str | Sequence[str] = (),
        stereo: str | None = None,
        workers: int | None = None,
        ray: str | None = None,
        exclude: str | Sequence[str] = (),
        include: str | Sequence[str] = (),
        retry: bool = False,
        settings: Mapping[str, Setting] | None = None,
        progress: Callable[[Progress], None] | None = None,
    ) -> IndexReport:
        """Bring the library up to date with these folders and files.

        `channels`, `stereo`, `exclude` and `settings` add to what the library remembers. `include` undoes an exclusion.
        `ray` is a cluster's address, or `local`. A file that cannot be read is in the report's `failed`.
        """
        options = replace(
            _options(channels, settings, exclude, stereo, progress), include=checks.many(include), retry=retry
        )
        with closing(_executor(workers, ray)) as executor:
            return update.index(self.path, checks.paths(paths), options, executor)

    def watch(
        self,
        folders: File | Iterable[File],
        *,
        channels: str | Sequence[str] = (),
        stereo: str | None = None,
        workers: int | None = None,
        ray: str | None = None,
        exclude: str | Sequence[str] = (),
        poll: bool = False,
        settings: Mapping[str, Setting] | None = None,
        progress: Callable[[Progress], None] | None = None,
        stop: Event | None = None,
    ) -> Iterator[IndexReport]:
        """Catch up with these folders, then follow them until `stop` is set. Yields a report whenever they change."""
        options = _options(channels, settings, exclude, stereo, progress)
        with closing(_executor(workers, ray)) as executor:
            yield from watch(self.path, checks.paths(folders), options, executor, poll=poll, stop=stop or Event())

    def search(
        self,
        text: str | None = None,
        *,
        image: File | Array | None = None,
        clip: File | Moment | Hit | None = None,
        start: str | float | None = None,
        end: str | float | None = None,
        sketch: File | Mapping[str, object] | None = None,
        depth: File | None = None,
        stereo: str | None = None,
        camera: Camera | None = None,
        like: Feedback | list[Feedback] | None = None,
        unlike: Feedback | list[Feedback] | None = None,
        weights: Mapping[str, float | str] | None = None,
        threshold: float | None = None,
        channels: str | Sequence[str] | None = None,
        method: Method = "best",
        top: int = 10,
        per: Per = "shot",
        within: File | None = None,
        among: Iterable[File] | None = None,
        path: str | None = None,
        after: str | date | None = None,
        before: str | date | None = None,
        settings: Mapping[str, Setting] | None = None,
    ) -> list[Hit]:
        """The `top` best hits for text, an image, a clip (from `start` to `end`), a `camera` move, or several.

        `like` and `unlike` refine it: each is a hit, a picture, a video, or a video and a time, or a list of those.
        `weights` fix what channels count for, which is otherwise judged for each query.
        With a `threshold`, only hits within that distance in the statistics channel are returned.

        The filters apply before ranking: `within` a folder, `among` some files, a `path` pattern, and recorded on or
        `after` one date and `before` another.
        """
        names, tuned = registry.parse_names(channels or ()), registry.parse_settings(settings)
        asked = checks.example(text, image, clip, start, end, depth, camera, sketch, checks.claim(stereo, tuned))
        likes, unlikes = checks.feedback(like), checks.feedback(unlike)
        if not asked.parts and not likes:
            raise UsageError("the query is empty: give some words, an image or a clip")
        if threshold is not None:
            if not 0 <= threshold <= 42 or not asked.parts & {"image", "clip"}:
                raise UsageError("a threshold is a distance from 0 to 42, for a query with an image or a clip")
            tuned.setdefault("statistics", {})["threshold"] = float(threshold)
        if depth and asked.image and not asked.clip and not names:
            tuned.setdefault("stereo", {})  # No other channel reads a picture's depth, so this one must be built.
        checks.choice("method", method, get_args(Method))
        checks.choice("per", per, get_args(Per))
        filters = Filters(
            str(resolve(within)) if within else None,
            None if among is None else frozenset(map(str, checks.paths(among))),
            path,
            parse_date(after) if after else None,
            parse_date(before) if before else None,
        )
        blend = Blend(checks.weights(weights), bool(tuned.pop(registry.FUSION, {}).get("sec")))
        top = checks.count("top", top, limits.TOP)
        return self._read(
            Request(asked, likes, unlikes, names, tuned, method, blend, filters, top, per).run, filled=True
        )

    @staticmethod
    def is_3d(
        *, image: File | None = None, clip: File | None = None, depth: File | None = None, stereo: str | None = None
    ) -> bool:
        """Whether a query is a stereo picture or clip, or a picture with depth: one for the stereo channel."""
        return checks.is_3d(image, clip, depth, parse_claim(stereo))

    def copies(self, file: File | None = None) -> list[Copy]:
        """The copies within the library or, with a `file` that need not be in it, of that file."""
        return self._read(lambda snapshot: list_copies(*_copies(snapshot, file)), filled=True)

    def copy_groups(self, file: File | None = None) -> list[CopyGroup]:
        """The same, grouped by footage, with which files to keep and what deleting the others would free."""
        return self._read(lambda snapshot: group_copies(*_copies(snapshot, file)), filled=True)

    def spares(self, file: File | None = None) -> list[Spare]:
        """The files that are proven to be spare, each with the file to keep for it. Nothing is ever deleted."""
        members = (member for group in rechecked(self.copy_groups(file)) for member in group.members)
        return sorted({Spare(m.path, m.covered_by) for m in members if m.covered_by}, key=lambda spare: spare.path)

    def shots(
        self, file: File, *, key_frames: Selector = "novelty", k: int | str = 5, stereo: str | None = None
    ) -> list[Shot]:
        """The shots and key frames of any video, in the library or not. `k` is for `zncc`: a number, or `elbow`."""
        checks.choice("key_frames", key_frames, get_args(Selector))
        return find_shots(resolve(file), key_frames, parse_count(k), checks.claim(stereo, {}) or "").shots()

    def status(self) -> Status:
        return self._read(lambda snapshot: snapshot.derived("status", lambda: status(snapshot)))

    def videos(self) -> dict[Place, str]:
        """Every indexed file, with its content id."""
        return self._read(lambda snapshot: {locate(file.path): file.video for file in snapshot.files if file.video})

    def info(self, file: File | Hit) -> VideoInfo:
        """What the library knows of an indexed file."""
        return self._read(lambda snapshot: snapshot.video(_video_id(snapshot, file)).info)

    def rows(self, file: File | Hit, channel: str = "semantic") -> dict[str, Array]:
        """A channel's stored rows for an indexed file, one array a column."""

        def read(snapshot: Snapshot) -> dict[str, Array]:
            built, video = built_channel(snapshot, channel, {}), _video_id(snapshot, file)
            table = snapshot.rows_of(built.build, [video]).get(video, built.schema.empty_table())
            return {name: array_of(table, name) for name in built.schema.names}

        return self._read(read)

    def vectors(self, file: File | Hit) -> Array:
        """The semantic unit vectors of an indexed file's key frames, in time order."""
        return self.rows(file)["vector"][:, :WIDTH]

    def video(self, video: str) -> Video:
        """An indexed video by its content id: where it is, and its shots."""
        return self._read(lambda snapshot: browse.video_of(snapshot, video))

    def latest(self, count: int) -> list[Hit]:
        """The videos whose files were changed last, each as one hit."""
        count = checks.count("count", count, limits.TOP)
        return self._read(lambda snapshot: browse.latest(snapshot, count))

    def thumbnails(self, hits: Sequence[Hit | Moment]) -> list[bytes]:
        """JPEGs of the key frames nearest the hits' best moments. They need no video, so offline hits have them."""
        return self._read(lambda snapshot: browse.thumbnails(snapshot, hits))

    def thumbnail(self, hit: Hit | Moment) -> bytes:
        return self.thumbnails([hit])[0]

    def estimates(self) -> dict[str, float]:
        """For each channel, about how many seconds it would take to build for the videos that lack it."""

        def read(snapshot: Snapshot) -> dict[str, float]:
            channels = (registry.create(name, snapshot.manifest.channels.get(name)) for name in registry.available())
            return {channel.name: build_seconds(snapshot, channel, default_workers()) for channel in channels}

        return self._read(lambda snapshot: snapshot.derived("estimates", lambda: read(snapshot)))

    def render(self, hits: Sequence[Hit], kind: Format) -> str:
        """The hits for a spreadsheet (`csv`) or for an editing system (`edl`, `otio`, `xml`)."""
        checks.choice("the format", kind, get_args(Format))
        return render([(hit, self.info(hit)) for hit in hits], kind)

    def write_sheet(self, hits: Sequence[Hit], file: File, *, force: bool = False) -> None:
        """Write a contact sheet of the hits, as PNG, JPEG or PDF. It overwrites only with `force`."""
        from shotseek.handoff.sheet import write_sheet

        check_output(local(file), force=force)
        write_sheet(local(file), hits, self.thumbnails(hits))

    def export(
        self, video: File, start: str | float | None, end: str | float | None, output: File, *, force: bool = False
    ) -> None:
        """Cut a range out of any video into a new MP4, MOV, MKV or WebM file."""
        source = resolve(video)
        export(source, checked_range(source, probe(source).info, start, end), local(output), force=force)

    def remove(self, paths: File | Iterable[File], *, only_offline: bool = False) -> int:
        """Forget the files at or under these paths, and say how many. No video is touched."""
        self._read(lambda snapshot: None)
        return update.remove(self.path, checks.paths(paths), only_offline=only_offline)

    def move(self, old: File, new: File) -> int:
        """Follow a folder or a disk to its new place without reading it again, and say how many files moved."""
        self._read(lambda snapshot: None)
        return update.move(self.path, resolve(old), resolve(new))

    def check(self, *, repair: bool = False) -> CheckReport:
        """Read the whole library and name any damage. A `repair` keeps all that is whole, for `index` to complete."""
        return check(self.path, repair=repair)

    def prefer(self, rules: File | Iterable[File]) -> None:
        """Among equal copies, keep and link to the file under the first of these folders or patterns that has one."""
        self._read(lambda snapshot: None)
        update.prefer(self.path, checks.rules(rules))

    def _read(self, job: Callable[[Snapshot], T], *, filled: bool = False, again: bool = True) -> T:
        with leased_manifest(self.path) as manifest:
            if manifest is None:
                raise EmptyLibraryError(f"{self.path}: there is no library here yet: run shotseek index FOLDER")
            snapshot = self._snapshot
            if snapshot is None or snapshot.manifest != manifest:
                snapshot = self._snapshot = Snapshot(self.path, manifest, snapshot)
            try:
                # Threads only slow down matrices this small, and badly so while an index run has the cores.
                with storage_errors(self.path, "read"), _blas().limit(limits=1, user_api="blas"):
                    if filled and not snapshot.files_of:
                        raise EmptyLibraryError(f"{self.path}: the library is empty: run shotseek index FOLDER")
                    return job(snapshot)
            except (EmptyLibraryError, NotBuiltError):
                raise
            except LibraryError:
                # A reader without a lease can lose a file to clean-up, and what it kept may be of an earlier library.
                self._snapshot, unchanged = None, read_manifest(self.path) == manifest
                if unchanged and not again:
                    raise
        return self._read(job, filled=filled, again=not unchanged)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController()


def _options(
    channels: str | Sequence[str],
    settings: Mapping[str, Setting] | None,
    exclude: str | Sequence[str],
    stereo: str | None,
    progress: Callable[[Progress], None] | None,
) -> update.IndexOptions:
    tuned = registry.parse_settings(settings)
    claim = checks.claim(stereo, tuned)
    return update.IndexOptions(
        registry.parse_names(channels), tuned, checks.many(exclude), progress=progress, stereo=claim
    )


def _executor(workers: int | None, ray: str | None) -> Executor:
    workers = None if workers is None else checks.count("workers", workers, limits.WORKERS)
    if ray is None:
        return Pool(workers or default_workers())
    from shotseek.indexing.cluster import Cluster

    return Cluster(ray, workers)


def _copies(snapshot: Snapshot, file: File | None) -> tuple[Copies, Judge]:
    channels = [built_channel(snapshot, name, {}) for name in registry.DEFAULTS]
    found = find_copies(snapshot, channels, None if file is None else resolve(file))
    judge = Judge(found, Verdicts(snapshot.folder), Preference(snapshot.manifest.preferred))
    return without_lookalikes(found, judge), judge


def _video_id(snapshot: Snapshot, file: File | Hit) -> str:
    if isinstance(file, Hit) and file.video in snapshot.video_rows:
        return file.video
    path = file.path if isinstance(file, Hit) else resolve(file)
    for record in sorted(snapshot.files_at.get(str(path), ()), key=lambda record: record.offline):
        if record.video:
            return record.video
    raise UsageError(f"{path}: the library does not hold this file")
