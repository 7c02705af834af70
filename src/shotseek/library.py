"""The `Library`: everything that shotseek does, from Python."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from threading import Event
from typing import Any, TypeVar, get_args

import numpy as np
import pyarrow as pa
from threadpoolctl import ThreadpoolController

from shotseek import checks, limits
from shotseek.arrays import Array
from shotseek.bins import GONE, Bins
from shotseek.channels import registry
from shotseek.channels.columns import array_of
from shotseek.channels.semantic.channel import WIDTH, embed, embed_text
from shotseek.copies.candidates import COMPARED
from shotseek.copies.detect import Copies
from shotseek.copies.groups import group_copies, list_copies, rechecked
from shotseek.copies.report import Among, conform, dismiss, judged_copies, same_events
from shotseek.copies.spare import Judge
from shotseek.errors import (
    EmptyLibraryError,
    FileError,
    LibraryError,
    MissingFileError,
    NotBuiltError,
    UsageError,
    access_error,
)
from shotseek.export.formats import Format, render, render_conform, with_timecodes
from shotseek.export.handoff import clip_name, exact_range, for_timeline
from shotseek.export.timeline import TITLE
from shotseek.fs.outputs import check_output
from shotseek.fs.paths import Place, local, locate, resolve
from shotseek.fs.private import close_own_folders, data_folder
from shotseek.fs.urls import Url
from shotseek.indexing import update
from shotseek.indexing.devices import Choice
from shotseek.indexing.watch import watch
from shotseek.media.export import Codec, export, frame_at
from shotseek.media.packing import parse_override
from shotseek.media.pictures import encode_thumbnail
from shotseek.media.probe import checked_range, probe
from shotseek.media.reading import Source, Stretch
from shotseek.notation import parse_time
from shotseek.query import Image
from shotseek.query.parts import checked_words
from shotseek.query.protocol import File, Method, Setting, Time
from shotseek.query.request import Request
from shotseek.results import (
    CheckReport,
    Copy,
    CopyGroup,
    Hit,
    Hits,
    IndexReport,
    Line,
    Moment,
    Piece,
    Problem,
    Progress,
    Range,
    Shot,
    Spare,
    Status,
    Tag,
    Topic,
    Video,
    VideoInfo,
)
from shotseek.search import browse
from shotseek.search.filters import files_in_scope
from shotseek.search.interpret import interpreted
from shotseek.search.plan import built_channel, channels_to_build
from shotseek.search.run import Search
from shotseek.search.shots import Selector, find_shots
from shotseek.search.tags import shot_table, tag
from shotseek.search.topics import topics
from shotseek.search.transcript import transcript
from shotseek.shots.zncc import parse_count
from shotseek.store.estimate import build_seconds, unbuilt
from shotseek.store.leases import leased_manifest
from shotseek.store.manifest import read_manifest
from shotseek.store.reader import Snapshot
from shotseek.store.repair import check
from shotseek.store.status import status
from shotseek.store.tables import check_processor, storage_errors
from shotseek.workers.executor import Executor
from shotseek.workers.pool import Pool, default_workers

T = TypeVar("T")

log = logging.getLogger(__name__)
notes_log = logging.getLogger("shotseek.notes")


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
        check_processor()
        self._snapshot: Snapshot | None = None
        self._told: set[str] = set()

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
        method: Method = "best",
        quick: bool = False,
        device: Choice = "auto",
        settings: Mapping[str, Setting] | None = None,
        progress: Callable[[Progress], None] | None = None,
    ) -> IndexReport:
        """Bring the library up to date with these folders and files.

        `channels`, `stereo`, `exclude` and `settings` add to what the library remembers. `include` undoes an exclusion.
        With the `method` `paper`, channels also store what their published methods need.
        `quick` stops after the first pass, and `device` is `auto`, `cpu` or `gpu`.
        `ray` is a cluster's address, or `local`. A file that cannot be read is in the report's `failed`.
        """
        checks.choice("method", method, get_args(Method))
        options = replace(
            _options(channels, settings, exclude, stereo, device, progress),
            include=checks.many(include),
            retry=retry,
            method=method,
            quick=quick,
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
        device: Choice = "auto",
        settings: Mapping[str, Setting] | None = None,
        progress: Callable[[Progress], None] | None = None,
        stop: Event | None = None,
    ) -> Iterator[IndexReport]:
        """Catch up with these folders, then follow them until `stop` is set. Yields a report whenever they change."""
        options = _options(channels, settings, exclude, stereo, device, progress)
        with closing(_executor(workers, ray)) as executor:
            yield from watch(self.path, checks.paths(folders), options, executor, poll=poll, stop=stop or Event())

    def search(self, text: str | None = None, **arguments: Any) -> Hits:
        """The best hits for words, an `image`, a `clip`, a `sketch`, `depth` or a `camera` move, or for several.

        docs/reference.md lists the arguments, which `checks.request` takes. The result's `notes` say what the search
        could not cover, and are logged once.
        """
        return self.run(checks.request(text, **arguments))

    def run(self, request: Request) -> Hits:
        """The hits for a request. A published method's descriptors are built when it is first asked for."""
        if request.method == "paper" and (lean := self._read(lambda s: Search(s, request).lean_files(), filled=True)):
            log.info("Building the published methods' descriptors for %d files, once", len(lean))
            self.index(lean, method="paper")
        hits = self._read(
            lambda snapshot: interpreted(request, lambda each: Search(snapshot, each).hits()), filled=True
        )
        for note in hits.notes:
            if note not in self._told:
                notes_log.warning("%s", note)
        self._told = set(hits.notes)
        return hits

    def search_many(self, queries: Iterable[str | Mapping[str, Any]], **shared: Any) -> list[Hits]:
        """The hits for each of some texts, or of some dicts of `search`'s arguments.

        All are checked before any runs.
        """
        given = ({"text": query} if isinstance(query, str) else query for query in queries)
        requests = [checks.request(**{**shared, **arguments}) for arguments in given]
        with ThreadPoolExecutor(default_workers()) as beside:
            return [*map(self.run, requests[:1]), *beside.map(self.run, requests[1:])]

    @staticmethod
    def embed(*, texts: str | Sequence[str] = (), images: Sequence[File | Array] = ()) -> Array:
        """A unit vector for each text and then for each picture, to compare with `vectors` or to search by."""
        found = [embed_text(checked_words(text)) for text in checks.many(texts)]
        return np.reshape([*found, *(embed(Image(image).view.picture) for image in images)], (-1, WIDTH))

    def tag(self, labels: str | Sequence[str], *, min_relevance: float | None = None, **filters: Any) -> list[Tag]:
        """For every shot that passes `search`'s filters, the label that fits it best, or none."""
        names = list(dict.fromkeys(filter(None, map(checked_words, checks.many(labels)))))
        checks.count("the number of labels", len(names), limits.LABELS)
        scope = checks.request(names[0], min_relevance=min_relevance, **filters).filters
        return self._read(
            lambda snapshot: tag(snapshot, files_in_scope(snapshot, scope), names, min_relevance), filled=True
        )

    def shot_table(self) -> "pa.Table":
        """Every shot with its vector, as an Arrow table, which pandas and Parquet take as it is."""
        return self._read(lambda snapshot: shot_table(snapshot, snapshot.files_of))

    def frame(self, hit: Hit | Moment) -> Array:
        """The RGB picture at a hit's best moment, at full size."""
        video = self.video(hit.video)
        if video.offline:
            raise MissingFileError(video.path, "it is offline, or has changed since it was indexed")
        time = (hit.start + hit.end) / 2 if hit.time is None else hit.time
        return frame_at(Source(video.path, video.info.stereo), min(time, video.info.seconds - 1e-3))

    @staticmethod
    def channels_for(request: Request) -> list[str]:
        """The channels to build for a request, whose files and arguments are checked on the way."""
        return channels_to_build(request)

    @staticmethod
    def is_3d(
        *, image: File | None = None, clip: File | None = None, depth: File | None = None, stereo: str | None = None
    ) -> bool:
        """Whether a query is a stereo picture or clip, or a picture with depth."""
        if clip is not None:
            return probe(resolve(clip), parse_override(stereo)).info.stereo is not None
        return image is not None and Image(image, depth, parse_override(stereo)).view.has_depth

    def copies(self, file: File | None = None, *, between: Sequence[File] = (), only_new: bool = False) -> list[Copy]:
        """The copies within the library or, with a `file` that need not be in it, of that file.

        `between` two folders, only those with a side in each. `only_new` keeps those of videos not compared before.
        """

        def read(snapshot: Snapshot) -> list[Copy]:
            found, judge = _copies(snapshot, file, between, only_new)
            return [*list_copies(found, judge), *same_events(snapshot, found)]

        return self._read(read, filled=True)

    def copy_groups(
        self, file: File | None = None, *, between: Sequence[File] = (), only_new: bool = False
    ) -> list[CopyGroup]:
        """The same, grouped by footage, with which files to keep and what deleting the others would free."""
        return self._read(lambda snapshot: group_copies(*_copies(snapshot, file, between, only_new)), filled=True)

    def not_a_match(self, a: File | Hit | Moment, b: File | Hit | Moment, *, undo: bool = False) -> None:
        """Never again list these two videos as copies of each other, or call one spare for the other."""
        dismiss(self.path, self._read(lambda snapshot: [_video_id(snapshot, each) for each in (a, b)]), undo=undo)

    def conform(self, file: File) -> list[Piece]:
        """An edit from start to end: each range with its source in the library, or with none."""
        return self._conform(file)[0]

    def render_conform(self, file: File, kind: Format) -> str:
        """The same as CSV, or as a timeline that rebuilds the edit from its sources."""
        checks.choice("the format", kind, get_args(Format))
        return render_conform(*self._conform(file), resolve(file), kind)

    def _conform(self, file: File) -> tuple[list[Piece], dict[Place, VideoInfo]]:
        found = self._read(lambda snapshot: _copies(snapshot, file)[0], filled=True)
        infos = {each.path: held.info for held in found.holdings.values() for each in held.files}
        return [with_timecodes(piece, infos) for piece in conform(found)], infos

    def spares(self, file: File | None = None, *, between: Sequence[File] = ()) -> list[Spare]:
        """The files that are proven to be spare, each with the file to keep for it. Nothing is ever deleted."""
        members = (member for group in rechecked(self.copy_groups(file, between=between)) for member in group.members)
        return sorted({Spare(m.path, m.covered_by) for m in members if m.covered_by}, key=lambda spare: spare.path)

    def shots(
        self, file: File, *, key_frames: Selector = "novelty", k: int | str = 5, stereo: str | None = None
    ) -> list[Shot]:
        """The shots and key frames of any video, in the library or not. `k` is for `zncc`: a number, or `elbow`."""
        checks.choice("key_frames", key_frames, get_args(Selector))
        return find_shots(resolve(file), key_frames, parse_count(k), checks.layout_override(stereo, {}) or "").shots()

    def transcript(self, file: File | Hit | Moment) -> list[Line]:
        """All the words that the library holds of a file, in time order, each with its source."""
        return self._read(lambda snapshot: transcript(snapshot, _video_id(snapshot, file)))

    def status(self) -> Status:
        """What the library holds."""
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
            built, video = built_channel(snapshot, channel), _video_id(snapshot, file)
            table = snapshot.rows_of(built.build, [video]).get(video, built.schema.empty_table())
            return {name: array_of(table, name) for name in built.schema.names}

        return self._read(read)

    def vectors(self, file: File | Hit) -> Array:
        """The semantic unit vectors of an indexed file's key frames, in time order."""
        return self.rows(file)["vector"][:, :WIDTH]

    def video(self, video: str) -> Video:
        """An indexed video by its content id: where it is, and its shots."""
        return self._read(lambda snapshot: browse.video_of(snapshot, video))

    def latest(self, count: int, *, order: browse.Order = "changed", **filters: Any) -> list[Hit]:
        """The videos that pass `search`'s filters, each as one hit. By default, those changed last come first."""
        checks.choice("order", order, get_args(browse.Order))
        request = checks.request("any", top=count, **filters)
        return self._read(
            lambda snapshot: browse.listed(snapshot, files_in_scope(snapshot, request.filters), order, count)
        )

    def folders(self, within: File | None = None) -> list[tuple[Place, int]]:
        """The folders just inside one, or else the indexed ones, each with its number of videos."""
        return self._read(lambda snapshot: browse.folders_in(snapshot, resolve(within) if within else None))

    def topics(self) -> list[Topic]:
        """The kinds of footage that the library has most of."""
        return self._read(lambda snapshot: snapshot.derived("topics", lambda: topics(snapshot)), filled=True)

    @property
    def bins(self) -> Bins:
        """The user's lists of hits, and saved searches."""
        return Bins(self.path, self._read)

    def thumbnails(self, hits: Sequence[Hit | Moment]) -> list[bytes]:
        """JPEGs of the key frames nearest the hits' best moments. They need no video, so offline hits have them."""
        return self._read(lambda snapshot: browse.thumbnails(snapshot, hits))

    def thumbnail(self, hit: Hit | Moment) -> bytes:
        """The JPEG of one hit."""
        return self.thumbnails([hit])[0]

    def estimates(self) -> dict[str, float]:
        """For each channel, about how many seconds it would take to build for the videos that lack it."""

        def read(snapshot: Snapshot) -> dict[str, float]:
            channels = (registry.create(name, snapshot.manifest.channels.get(name)) for name in registry.available())
            return {
                channel.name: build_seconds(unbuilt(snapshot, channel), channel, default_workers())
                for channel in channels
                if channel.has_rows
            }

        return self._read(lambda snapshot: snapshot.derived("estimates", lambda: read(snapshot)))

    def render(
        self,
        hits: Sequence[Hit],
        kind: Format,
        *,
        weak: bool = False,
        handles: Time = 0,
        rate: str | float | None = None,
        title: str = TITLE,
    ) -> str:
        """The hits for a spreadsheet (`csv`), or as a timeline (`edl`, `otio`, `xml`, `fcpxml`).

        A timeline is cut to the frame, with `handles` of so many seconds, and has `weak` hits only if asked.
        """
        checks.choice("the format", kind, get_args(Format))
        hits = [hit for hit in hits if (weak or kind == "csv" or not hit.weak) and str(hit.path) != GONE]
        records = self._read(lambda snapshot: [snapshot.video(_video_id(snapshot, hit)) for hit in hits])
        hits = hits if kind == "csv" else for_timeline(hits, records, parse_time(handles))
        return render([(hit, record.info) for hit, record in zip(hits, records, strict=True)], kind, rate, title)

    def write_sheet(self, hits: Sequence[Hit], file: File, *, force: bool = False) -> None:
        """Write a contact sheet of the hits, as PNG, JPEG or PDF. It overwrites only with `force`."""
        from shotseek.export.sheet import write_sheet

        check_output(local(file), force=force)
        write_sheet(local(file), hits, self.thumbnails(hits))

    def write_storyboard(self, video: File, shots: Sequence[Shot], file: File, *, force: bool = False) -> None:
        """Write a contact sheet of some shots of any video."""
        from shotseek.export.sheet import write_sheet

        check_output(local(file), force=force, sources=[path := resolve(video)])
        source = Source(path, probe(path).info.stereo)
        hits = [
            Hit(path, s.start, s.end, (s.key_frames or [s.start])[len(s.key_frames) // 2], 0, {}, "") for s in shots
        ]
        write_sheet(local(file), hits, [encode_thumbnail(frame_at(source, hit.time)) for hit in hits])

    def export(
        self,
        video: File,
        start: Time | None,
        end: Time | None,
        output: File,
        *,
        force: bool = False,
        codec: Codec | None = None,
        handles: Time = 0,
    ) -> None:
        """Cut a range out of any video into a new MP4, MOV, MKV or WebM file. A hit's cuts are placed to the frame."""
        checks.choice("the codec", codec or "h264", get_args(Codec))
        source, extra = resolve(video), parse_time(handles)
        stretch = checked_range(source, probe(source, or_sound=True).info, start, end)
        since, until = max(0.0, stretch.start - extra), stretch.end + extra
        with suppress(LibraryError, UsageError):
            record = self._read(
                lambda snapshot: snapshot.video(snapshot.indexed_as(source) or _video_id(snapshot, source))
            )
            since, until = exact_range(source, record, stretch.start, stretch.end, extra)
        export(source, Stretch(since, until), local(output), force=force, codec=codec)

    def export_all(
        self,
        hits: Sequence[Hit | Range],
        folder: File,
        *,
        force: bool = False,
        codec: Codec = "h264",
        handles: Time = 0,
    ) -> tuple[list[Path], list[Problem]]:
        """Cut each hit into a numbered file in a folder.

        One that fails, or is offline, does not hold back the others.
        """
        written, failed, suffix = [], [], {"prores": ".mov", "copy": ".mkv"}.get(codec, ".mp4")
        try:
            local(folder).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise access_error(folder, error) from error
        for number, hit in enumerate(hits, 1):
            own = hit.path.suffix.lower() if codec == "copy" and hit.path.suffix.lower() in (".mp4", ".mov") else suffix
            try:
                if isinstance(hit, Hit) and hit.offline:
                    raise MissingFileError(hit.path, "it is offline, or has changed since it was indexed")
                target = local(folder) / clip_name(number, hit.path, hit.start, own)
                self.export(hit.path, hit.start, hit.end, target, force=force, codec=codec, handles=handles)
                written.append(target)
            except (FileError, UsageError) as error:
                failed.append(Problem(hit.path, str(error).removeprefix(f"{hit.path}: ")))
        return written, failed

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
    device: Choice,
    progress: Callable[[Progress], None] | None,
) -> update.IndexOptions:
    checks.choice("device", device, get_args(Choice))
    tuned = registry.parse_settings(settings)
    override = checks.layout_override(stereo, tuned)
    return update.IndexOptions(
        registry.parse_names(channels), tuned, checks.many(exclude), device=device, progress=progress, stereo=override
    )


def _executor(workers: int | None, ray: str | None) -> Executor:
    workers = None if workers is None else checks.count("workers", workers, limits.WORKERS)
    if ray is None:
        return Pool(workers or default_workers())
    from shotseek.workers.cluster import Cluster

    return Cluster(ray, workers)


def _copies(
    snapshot: Snapshot, file: File | None, between: Sequence[File] = (), only_new: bool = False
) -> tuple[Copies, Judge]:
    if len(between) not in (0, 2):
        raise UsageError("between takes two folders")
    among = Among(None if file is None else resolve(file), checks.paths(between), only_new)
    return judged_copies(snapshot, [built_channel(snapshot, name) for name in COMPARED], among)


def _video_id(snapshot: Snapshot, file: File | Hit | Moment) -> str:
    if isinstance(file, Moment):
        return browse.record_of(snapshot, file.video).video
    if isinstance(file, Hit) and file.video in snapshot.video_rows:
        return file.video
    path = file.path if isinstance(file, Hit) else resolve(file)
    for record in sorted(snapshot.files_at.get(str(path), ()), key=lambda record: record.offline):
        if record.video:
            return record.video
    raise UsageError(f"{path}: the library does not hold this file")
