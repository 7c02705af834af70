"""One index run: from the files found to committed videos."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

import xxhash

from shotseek.channels.pipeline import Description, combine
from shotseek.channels.protocol import Channel
from shotseek.errors import BadFileError, FileError, NotVideoError, access_error
from shotseek.fs.paths import locate
from shotseek.indexing.executor import Executor
from shotseek.indexing.reconcile import Reconciler
from shotseek.indexing.tasks import Describe, Identify, Identity, depth_warning, prepare
from shotseek.indexing.variants import Variants
from shotseek.media.probe import Probe, is_cut_short
from shotseek.notation import clock
from shotseek.results import IndexReport, Problem, Progress
from shotseek.store.catalog import FileRecord, VideoRecord
from shotseek.store.pending import PendingSegments
from shotseek.store.writer import Writer

_COMMIT_SECONDS = 3.0
_QUEUED_PER_WORKER = 3
_GUESSED_BYTES_A_SECOND = 1e6


@dataclass
class _Job:
    """A video that is being described, and the files that wait for it."""

    files: list[FileRecord]
    probe: Probe
    identity: Identity
    known: VideoRecord | None
    channels: list[Channel]
    parts: dict[float, Description] = field(default_factory=dict)
    """By the start of their segments."""


class Run:
    def __init__(
        self,
        writer: Writer,
        executor: Executor,
        channels: Sequence[Channel],
        progress: Callable[[Progress], None] | None,
    ) -> None:
        self.report = IndexReport()
        self.reconciler = Reconciler(writer)
        self._writer, self._executor, self._channels, self._progress = writer, executor, channels, progress
        self._before = writer.snapshot
        self._builds = {channel.build for channel in channels}
        self._variants = Variants(writer.snapshot, writer.manifest, channels)
        self._pending = PendingSegments(writer.folder)
        self._unopened: deque[FileRecord] = deque()
        self._segments: deque[Describe] = deque()
        self._jobs: dict[str, _Job] = {}
        self._finished: set[str] = set()
        self._links: dict[tuple[str, ...], list[FileRecord]] = {}
        self._files_done = self._files_total = 0
        self._bytes_unopened = self._bytes_opened = 0
        self._seconds_opened = self._seconds_done = 0.0

    def plan(self, files: Sequence[FileRecord], is_ready: Callable[[FileRecord], bool], *, retry: bool) -> None:
        # The largest go first, so that the run ends on small tasks with every core busy.
        for file in sorted(files, key=lambda file: -file.size):
            try:
                file = self._variants.stamped(file)
            except OSError as error:
                self.reconciler.leave(file.path)
                self.report.failed.append(Problem(locate(file.path), access_error(file.path, error).reason))
                continue
            record = self.reconciler.recall(file)
            if record and (self._is_built(record.video) if record.video else not (retry and record.failure)):
                self.reconciler.confirm(record._replace(offline=False) if record.offline else record)
                self.report.unchanged += bool(record.video)
                if record.failure:
                    self.report.failed.append(Problem(locate(file.path), record.failure))
                continue
            if not self.reconciler.moved_from(file) and not is_ready(file):
                self.reconciler.leave(file.path)
                continue
            self._files_total += 1
            if _link(file) in self._links and not file.inode.endswith(":0"):
                self._links[_link(file)].append(file)
            else:
                self._links[_link(file)] = []
                self._unopened.append(file)
                self._bytes_unopened += file.size

    def execute(self) -> None:
        if not self._unopened:
            return
        self._executor.prepare(partial(prepare, self._channels), [file.path for file in _one_a_volume(self._unopened)])
        running: dict[Future[Any], Identify | Describe] = {}
        finished: SimpleQueue[Future[Any]] = SimpleQueue()
        committed, checked = time.monotonic(), False
        while running or self._segments or self._unopened:
            while len(running) < _QUEUED_PER_WORKER * self._executor.size and (task := self._next_task()):
                running[future := self._executor.submit(task)] = task
                future.add_done_callback(finished.put)
            if not checked:
                self._writer.check_file_system()
                checked = True
            with suppress(Empty):
                future = finished.get(timeout=0.25 * bool(running))
                self._receive(running.pop(future), future.exception() or future.result())
            if time.monotonic() - committed > _COMMIT_SECONDS:
                self._commit()
                committed = time.monotonic()
            self._tell()
        self._commit()

    def _commit(self) -> None:
        self._writer.commit()
        self._pending.clear(self._finished)

    def _is_built(self, video: str) -> bool:
        return video in self._finished or self._builds.issubset(self._before.builds_of.get(video, ()))

    def _next_task(self) -> Identify | Describe | None:
        while self._segments:
            if (task := self._segments.popleft()).file.video in self._jobs:
                return task
        if not self._unopened:
            return None
        file = self._unopened.popleft()
        return self._variants.identify(
            file, [r for r in self.reconciler.moved_from(file) if self._is_built(r.video or "")]
        )

    def _receive(self, task: Identify | Describe, outcome: Any) -> None:
        if isinstance(outcome, Exception) and not isinstance(outcome, FileError):
            raise outcome
        if isinstance(task, Identify):
            self._bytes_unopened -= task.file.size
            if isinstance(outcome, FileError):
                self._fail([task.file], outcome)
            else:
                self._open(self._variants.told_apart(outcome))
            return
        video = task.file.video or ""
        if (job := self._jobs.get(video)) is None:
            return
        if task.depth != job.identity.depth:
            return
        if isinstance(outcome, BadFileError) and task.depth and outcome.path != task.file.path:
            self._start(
                job.files, job.probe, Identity(job.identity.file, job.probe, depth_warning=depth_warning(outcome))
            )
        elif isinstance(outcome, FileError):
            self._fail(self._jobs.pop(video).files, outcome)
        else:
            if len(job.probe.segments) > 1:
                self._pending.save(video, _segment_key(task), task.file.path, outcome)
            self._add_part(video, task, outcome)

    def _open(self, identity: Identity) -> None:
        file, video = identity.file, identity.file.video or ""
        if identity.probe is None or video in self._finished or not self._variants.lacking(identity):
            self.report.recognised += self._confirm([file])
        elif video in self._jobs:
            self._jobs[video].files.append(file)
        else:
            self._bytes_opened += file.size
            self._seconds_opened += identity.probe.info.seconds
            self._start([file], identity.probe, identity)

    def _start(self, files: list[FileRecord], probe: Probe, identity: Identity) -> None:
        video, known = identity.file.video or "", self._variants.known(identity.file.video)
        job = self._jobs[video] = _Job(files, probe, identity, known, self._variants.lacking(identity))
        for stretch in probe.segments:
            task = Describe(
                identity.file, stretch, job.channels, known.layout if known else None, identity.depth, probe.info.stereo
            )
            if len(probe.segments) > 1 and (part := self._pending.load(video, _segment_key(task))):
                self._add_part(video, task, part)
            else:
                self._segments.append(task)

    def _add_part(self, video: str, task: Describe, part: Description) -> None:
        job = self._jobs[video]
        job.parts[task.stretch.start] = part
        self._seconds_done += job.probe.info.seconds / len(job.probe.segments)
        if len(job.parts) < len(job.probe.segments):
            return
        del self._jobs[video]
        try:
            whole = combine(locate(task.file.path), [job.parts[start] for start in sorted(job.parts)], task.known)
        except BadFileError as error:
            self._fail(job.files, error)
            return
        info = replace(job.probe.info, seconds=whole.layout.end)
        record = job.known or VideoRecord(video, info, whole.layout, {}, _warning(job.probe, whole))
        if any(channel.needs.depth for channel in job.channels):
            record = replace(record, depth=job.identity.depth_id, depth_warning=job.identity.depth_warning)
        self._writer.put_video(record, whole.rows)
        self._finished.add(video)
        self.report.indexed += 1
        self.report.recognised += self._confirm(job.files) - 1
        self.report.seconds += record.info.seconds
        for warning in filter(None, (record.warning, record.depth_warning)):
            self.report.warnings += [Problem(locate(file.path), warning) for file in job.files]

    def _with_links(self, files: Sequence[FileRecord]) -> list[FileRecord]:
        """Hard links share the fate of the one name that was read."""
        linked = [
            file._replace(path=link.path, volume=link.volume) for file in files for link in self._links[_link(file)]
        ]
        self._files_done += len(files) + len(linked)
        return [*files, *linked]

    def _confirm(self, files: Sequence[FileRecord]) -> int:
        confirmed = self._with_links(files)
        for file in confirmed:
            self.reconciler.confirm(file)
            self.report.warnings += [Problem(locate(file.path), file.warning)] if file.warning else []
        return len(confirmed)

    def _fail(self, files: Sequence[FileRecord], error: FileError) -> None:
        for file in self._with_links(files):
            if isinstance(error, NotVideoError):
                self.reconciler.confirm(file._replace(video=None))
                continue
            # A video that is in the library stays there when a later channel fails on it.
            if isinstance(error, BadFileError) and file.video not in self._before.video_rows:
                self.reconciler.confirm(file._replace(video=None, failure=error.reason))
            else:
                self.reconciler.leave(file.path)
            self.report.failed.append(Problem(locate(file.path), error.reason))

    def _tell(self) -> None:
        if self._progress:
            rate = self._bytes_opened / self._seconds_opened if self._seconds_opened else _GUESSED_BYTES_A_SECOND
            total = self._seconds_opened + self._bytes_unopened / rate
            self._progress(Progress(self._files_done, self._files_total, self._seconds_done, total))


def _one_a_volume(files: Iterable[FileRecord]) -> list[FileRecord]:
    return list({file.volume: file for file in files}.values())[:20]


def _link(file: FileRecord) -> tuple[str, ...]:
    """Names that share this are one video."""
    return file.inode, file.depth, file.stereo


def _segment_key(task: Describe) -> str:
    return xxhash.xxh3_64_hexdigest(
        repr(
            (task.stretch, [c.build for c in task.channels], bool(task.known), task.depth and task.file.depth)
        ).encode()
    )


def _warning(probe: Probe, whole: Description) -> str | None:
    claimed, played = probe.info.seconds, whole.layout.end
    if is_cut_short(claimed, played, 1 / float(probe.info.frame_rate)):
        return f"it plays only to {clock(played)} of the {clock(claimed)} that it claims, and is indexed that far"
    return "parts of it are damaged or missing; the rest is indexed" if whole.damaged else None
