"""One index run: from the files found to committed builds, the most useful first."""

import heapq
import logging
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from queue import Empty, SimpleQueue
from typing import Any

from shotseek.channels import registry
from shotseek.channels.pipeline import Description
from shotseek.channels.protocol import Channel, Stage
from shotseek.channels.thumbnails import THUMBNAILS
from shotseek.errors import BadFileError, FileError, NotVideoError, access_error
from shotseek.fs.paths import locate
from shotseek.indexing.assemble import Job
from shotseek.indexing.plan import Pass, Planner
from shotseek.indexing.progress import SCOUTS, Tally, scouts_first
from shotseek.indexing.reconcile import Reconciler
from shotseek.indexing.tasks import Describe, HashRest, Identify, Identity, depth_warning, prepare
from shotseek.media.probe import Probe
from shotseek.media.reading import is_dear
from shotseek.results import IndexReport, Problem, Progress
from shotseek.store.catalog import FileRecord
from shotseek.store.pending import PendingSegments
from shotseek.store.writer import Writer
from shotseek.workers.device import CPU, Device
from shotseek.workers.executor import Executor

Task = Identify | Describe | HashRest
_COMMIT_SECONDS = 3.0
_QUEUED_PER_WORKER = 3

log = logging.getLogger(__name__)


@dataclass
class _Video:
    """A video that lacks some builds, and the files that wait for it."""

    identity: Identity
    probe: Probe
    files: list[FileRecord]
    jobs: list[Job] = field(default_factory=list)
    tried: set[tuple[str, str]] = field(default_factory=set)
    """The builds that this run has begun, each with the stamp of its sources."""
    indexed: bool = False
    confirmed: int = 0
    """How many of its files are in the catalogue."""
    cost: float = 1.0
    """That of all the channels that it lacked."""
    seconds_left: float = 0.0
    """Its part of the run's progress that no job has earned yet."""


class Run:
    """Feeds an executor with tasks, and the writer with their results."""

    def __init__(
        self,
        writer: Writer,
        executor: Executor,
        channels: Sequence[Channel],
        progress: Callable[[Progress], None] | None,
        *,
        retry: bool,
        quick: bool,
        device: Callable[[int], Device],
    ) -> None:
        """A `quick` run gives a first pass to video that is dear to decode. `device` chooses one for so many bytes."""
        self._quick, self._choose_device, self._device = quick, device, CPU
        self.report = IndexReport()
        self.reconciler = Reconciler(writer)
        self._writer, self._executor, self._channels, self._progress = writer, executor, channels, progress
        self._retry, self._planner = retry, Planner(writer, channels, retry=retry, quick=quick)
        self._pending, self._tally = PendingSegments(writer.folder), Tally(quick)
        self._unopened: deque[FileRecord] = deque()
        self._queue: list[tuple[Stage, int, Job, Describe | HashRest]] = []
        self._arrival, self._opened = count(), 0
        self._videos: dict[str, _Video] = {}
        self._stored: list[tuple[str, str]] = []
        """The pending segments of passes that the next commit will hold."""
        self._links: dict[tuple[str, ...], list[FileRecord]] = {}
        self._prepared = Stage.PICTURES

    def plan(self, files: Sequence[FileRecord], is_ready: Callable[[FileRecord], bool]) -> None:
        """Sort the files that were found into those that are done and those to open."""
        # The largest go first, so that the run ends on small tasks with every core busy.
        for file in sorted(files, key=lambda file: -file.size):
            try:
                file = self._planner.stamped(file)
                if self._is_done(file):
                    continue
            except OSError as error:
                self.reconciler.leave(file.path)
                self._report(self.report.failed, [file], access_error(file.path, error).reason)
                continue
            if not (self.reconciler.moved_from(file) or self.reconciler.recall(file) or is_ready(file)):
                self.reconciler.leave(file.path)
                continue
            self._tally.files_total += 1
            if _link(file) in self._links and not file.inode.endswith(":0"):
                self._links[_link(file)].append(file)
            else:
                self._links[_link(file)] = []
                self._unopened.append(file)
                self._tally.expect(file)

    def _is_done(self, file: FileRecord) -> bool:
        record = self.reconciler.recall(file)
        if not record or (record.video and not self._planner.is_built(record.video, file.path)):
            return False
        if not record.video and (self._retry if record.failure else self._planner.takes_sound):
            return False
        self.reconciler.confirm(record._replace(offline=False) if record.offline else record)
        self.report.unchanged += bool(record.video)
        for reason in self._planner.failures(record.video) if record.video else filter(None, [record.failure]):
            self._report(self.report.failed, [file], reason)
        return True

    def execute(self) -> None:
        """Do all the work, committing every few seconds."""
        if not self._unopened:
            return
        self._prepare(Stage.PICTURES, _one_a_volume(self._unopened))
        self._device = self._choose_device(sum(file.size for file in self._unopened))
        self._unopened = deque(scouts_first(list(self._unopened)))
        running: dict[Future[Any], tuple[Job | None, Task]] = {}
        finished: SimpleQueue[Future[Any]] = SimpleQueue()
        committed, checked = time.monotonic(), False
        while running or self._queue or self._unopened:
            while len(running) < _QUEUED_PER_WORKER * self._executor.size and (
                entry := self._next_task(running.values())
            ):
                running[future := self._executor.submit(entry[1])] = entry
                future.add_done_callback(finished.put)
            if not checked:
                self._writer.check_file_system()
                checked = True
            with suppress(Empty):
                future = finished.get(timeout=0.25 * bool(running))
                self._receive(*running.pop(future), future.exception() or future.result())
            if time.monotonic() - committed > _COMMIT_SECONDS:
                self._commit()
                committed = time.monotonic()
            if self._progress:
                self._progress(self._tally.progress())
        self._commit()

    def _commit(self) -> None:
        self._writer.commit()
        self._pending.clear(self._stored)
        self._stored = []

    def _prepare(self, stage: Stage, files: Iterable[FileRecord] = ()) -> None:
        """Fetch the models of the channels up to a stage."""
        due = [channel for channel in self._channels if channel.stage <= stage]
        self._executor.prepare(partial(prepare, due), [file.path for file in files])
        self._prepared = stage

    def _next_task(self, running: Iterable[tuple[Job | None, object]]) -> tuple[Job | None, Task] | None:
        scouting = self._unopened and self._opened < SCOUTS
        while self._queue and not scouting and (self._queue[0][0] == Stage.PICTURES or not self._unopened):
            stage, _, job, task = self._queue[0]
            if stage > self._prepared:
                # A model's download may be long, or fail. What comes before it is first made searchable.
                if any(each is None or each.planned.stage == Stage.PICTURES for each, _ in running):
                    return None
                self._commit()
                self._prepare(stage)
            heapq.heappop(self._queue)
            if self._is_running(job):
                return job, task
        if not self._unopened:
            return None
        file, self._opened = self._unopened.popleft(), self._opened + 1
        return None, self._planner.identify(file, self.reconciler.recall(file), self.reconciler.moved_from(file))

    def _is_running(self, job: Job) -> bool:
        return job.video in self._videos and job in self._videos[job.video].jobs

    def _receive(self, job: Job | None, task: Task, outcome: Any) -> None:
        if isinstance(outcome, Exception):
            for traceback in getattr(outcome, "__notes__", ()):
                log.debug("%s", traceback)
            if not isinstance(outcome, FileError):
                raise outcome
        if job is None or isinstance(task, Identify):
            self._tally.opened(task.file, None if isinstance(outcome, FileError) else outcome.probe)
            if isinstance(outcome, FileError):
                self._fail_files([task.file], outcome)
            else:
                self._open(self._planner.named(outcome))
        elif self._is_running(job) and isinstance(outcome, FileError):
            self._fail_job(job, task, outcome)
        elif self._is_running(job) and isinstance(task, HashRest):
            job.blocks |= outcome
            self._advance(job.video)
        elif self._is_running(job) and isinstance(task, Describe):
            if len(job.tasks) > 1:
                self._pending.save(job.video, job.key_of(task), task.file.path, outcome)
            self._add_part(job, task, outcome)
            self._advance(job.video)

    def _open(self, identity: Identity) -> None:
        file, video = identity.file, identity.file.video or ""
        if video in self._videos:
            self._videos[video].files.append(file)
        elif identity.probe is None or not (passes := self._planner.passes(identity)):
            self.report.recognised += self._confirm([file])
            self._tally.files_done += len(self._with_links([file]))
        else:
            self._tally.begun(identity.probe)
            cost = sum(channel.cost for planned in passes for channel in planned.channels) or 1
            self._videos[video] = _Video(
                identity, identity.probe, [file], cost=cost, seconds_left=identity.probe.info.seconds
            )
            self._advance(video)

    def _advance(self, name: str) -> None:
        """Store a video's finished passes, and begin those that are due. The others wait for its shots to be found."""
        video = self._videos[name]
        while name in self._videos:
            if job := next(
                (job for job in video.jobs if len(job.parts) == len(job.tasks) and not job.unhashed()), None
            ):
                self._store(video, job)
                name = video.identity.file.video or ""
            elif not video.jobs and (passes := self._untried(video)):
                for planned in passes if self._planner.record(name) else passes[:1]:
                    self._begin(video, planned)
            elif not video.jobs:
                self._confirm_files(video)
                self._close(video)
            else:
                return

    def _untried(self, video: _Video) -> list[Pass]:
        def untried(planned: Pass) -> Pass:
            return replace(
                planned,
                channels=tuple(c for c in planned.channels if (c.build, planned.sources.stamp) not in video.tried),
            )

        return [planned for planned in map(untried, self._planner.passes(video.identity)) if planned.channels]

    def _begin(self, video: _Video, planned: Pass, *, may_be_first: bool = True) -> None:
        name, info = video.identity.file.video or "", video.probe.info
        known = self._planner.record(name)
        is_first = (
            may_be_first
            and self._quick
            and not known
            and video.identity.is_unnamed
            and is_dear(info.width, info.height)
        )
        earlier = {} if known else self._planner.first_rows(name, planned)
        job = Job(video.identity, video.probe, planned, known, is_first, self._device, earlier)
        video.jobs.append(job)
        video.tried |= {(channel.build, planned.sources.stamp) for channel in planned.channels}
        for task in job.tasks:
            if len(job.tasks) > 1 and (part := self._pending.load(job.video, job.key_of(task))):
                self._add_part(job, task, part)
            else:
                heapq.heappush(self._queue, (planned.stage, next(self._arrival), job, task))

    def _add_part(self, job: Job, task: Describe, part: Description) -> None:
        job.parts[task.stretch.start] = part
        job.blocks |= part.blocks
        if len(job.parts) == len(job.tasks) and (rest := job.unhashed()):
            heapq.heappush(self._queue, (job.planned.stage, -next(self._arrival), job, HashRest(task.file, rest)))
        video = self._videos[job.video]
        share = sum(channel.cost for channel in job.planned.channels) / video.cost
        earned = min(video.seconds_left, video.probe.info.seconds * share / len(job.tasks))
        video.seconds_left -= earned
        self._tally.done(video.probe, earned)

    def _store(self, video: _Video, job: Job) -> None:
        video.jobs.remove(job)
        self._stored += [(job.video, job.key_of(task)) for task in job.tasks]
        if job.names_video and not self._name(video, job):
            return
        try:
            warnings = job.store(self._writer)
        except BadFileError as error:
            if job.is_first_pass:
                self._begin(video, job.planned, may_be_first=False)
                return
            self._fail_files(video.files, error)
            del self._videos[job.video]
            return
        for warning in warnings:
            self._report(self.report.warnings, video.files, warning)
        if (job.tasks or job.known is None) and not video.indexed:
            video.indexed = True
            self.report.indexed += 1
            self.report.seconds += (self._writer.video(job.video) or job.probe).info.seconds
        if job.known is None:
            self._confirm_files(video)

    def _name(self, video: _Video, job: Job) -> bool:
        """Put the content id in place of its stand-in.

        Says whether the pass is still wanted, as another may have done it.
        """
        name = job.content_id()
        del self._videos[job.video]
        video.files = [file._replace(video=name, hashed=True) for file in video.files]
        job.identity = video.identity = self._planner.named(
            replace(video.identity, file=video.files[0], is_unnamed=False)
        )
        if name in self._videos or self._writer.video(name):
            self._tally.done(video.probe, video.seconds_left)
            self._open(video.identity)
            video.identity = replace(video.identity, file=video.files[0]._replace(video=None))
            return False
        self._videos[name] = video
        return True

    def _confirm_files(self, video: _Video) -> None:
        """A new video's files are entered at once.

        Those of a known one wait, lest a kill leave stale rows unnoticed.
        """
        first = not video.confirmed
        entered, video.confirmed = self._confirm(video.files[video.confirmed :]), len(video.files)
        if first and not video.indexed and self.reconciler.recall(video.files[0]):
            self.report.unchanged += 1
            entered -= 1
        self.report.recognised += entered - (first and video.indexed)

    def _close(self, video: _Video) -> None:
        self._tally.files_done += len(self._with_links(video.files))
        self._tally.done(video.probe, video.seconds_left)
        del self._videos[video.identity.file.video or ""]

    def _fail_job(self, job: Job, task: Describe | HashRest, error: FileError) -> None:
        """No channel is failed for the fault of another that shared its pass."""
        video, channels = self._videos[job.video], job.planned.channels
        video.jobs.remove(job)
        basic = tuple(channel for channel in channels if channel.name in (*registry.DEFAULTS, THUMBNAILS))
        if (
            isinstance(error, BadFileError)
            and isinstance(task, Describe)
            and task.how.depth
            and error.path != task.file.path
        ):
            video.identity = Identity(video.identity.file, video.probe, depth_warning=depth_warning(error))
            self._begin(video, job.planned)
        elif job.is_first_pass and isinstance(error, BadFileError):
            self._begin(video, job.planned, may_be_first=False)
        elif job.known is None and basic == channels:
            self._fail_files(video.files, error)
            del self._videos[job.video]
            return
        elif job.known is None:
            video.tried.clear()
            self._begin(video, replace(job.planned, channels=basic))
        elif len(channels) > 1:
            for channel in channels:
                self._begin(video, replace(job.planned, channels=(channel,)))
        else:
            reason = f"its {channels[0].name} channel is not built: {error.reason}"
            self._report(self.report.failed, video.files, reason)
            if isinstance(error, BadFileError):
                job.store_failure(self._writer, reason)
            else:
                for file in video.files:
                    self.reconciler.leave(file.path)
                video.confirmed = len(video.files)
        self._advance(job.video)

    def _with_links(self, files: Sequence[FileRecord]) -> list[FileRecord]:
        """Hard links share the fate of the one name that was read."""
        linked = (
            file._replace(path=link.path, volume=link.volume) for file in files for link in self._links[_link(file)]
        )
        return [*files, *linked]

    def _confirm(self, files: Sequence[FileRecord]) -> int:
        confirmed = self._with_links(files)
        for file in confirmed:
            self.reconciler.confirm(file)
            if file.warning:
                self._report(self.report.warnings, [file], file.warning)
        return len(confirmed)

    def _fail_files(self, files: Sequence[FileRecord], error: FileError) -> None:
        for file in self._with_links(files):
            self._tally.files_done += 1
            if isinstance(error, NotVideoError):
                self.reconciler.confirm(file._replace(video=None))
                self._report(self.report.passed_over, [file], error.reason)
                continue
            if isinstance(error, BadFileError):
                self.reconciler.confirm(file._replace(video=None, failure=error.reason))
            else:
                self.reconciler.leave(file.path)
            self._report(self.report.failed, [file], error.reason)

    @staticmethod
    def _report(problems: list[Problem], files: Iterable[FileRecord], reason: str) -> None:
        problems += [Problem(locate(file.path), reason) for file in files]


def _one_a_volume(files: Iterable[FileRecord]) -> list[FileRecord]:
    return list({file.volume: file for file in files}.values())[:20]


def _link(file: FileRecord) -> tuple[str, ...]:
    """Names that share this are one video."""
    return file.inode, file.depth, file.stereo
