"""The units of work that an executor runs."""

import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice

import xxhash

from shotseek.channels.pipeline import Description, Reading, describe
from shotseek.channels.protocol import Channel, Segment
from shotseek.errors import AccessError, BadFileError, FileError
from shotseek.fs.paths import Place, check_exists, locate
from shotseek.media.blocks import hash_rest, recording
from shotseek.media.depth import check_depth
from shotseek.media.identity import WHOLE_BYTES, content_ids, sample_id, variant_id
from shotseek.media.probe import Probe, probe
from shotseek.media.reading import Stretch, is_dear
from shotseek.shots.segmentation import Segmentation
from shotseek.store.catalog import FileRecord
from shotseek.workers.device import CPU, Device, attempt, current

_CARRIED_BLOCKS = 48


@contextmanager
def _unchanged(file: FileRecord) -> Iterator[Place]:
    """Whatever was read from a file that changed or vanished meanwhile, a result or a fault, is void."""
    path = locate(file.path)
    try:
        yield path
    finally:
        if not file.is_unchanged():
            check_exists(path)
            raise AccessError(path, "it changed while it was being read")


@dataclass(frozen=True)
class Identity:
    """A file with its content id, what it says of itself, and its depth."""

    file: FileRecord
    probe: Probe | None
    """`None` for a file that has only moved."""
    depth: Place | None = None
    depth_id: str | None = None
    depth_warning: str | None = None
    former_id: str | None = None
    """The content id that format 1 gave these bytes."""
    blocks: Mapping[int, bytes] = field(default_factory=dict)
    """Those that were read to find all this, so that they need not be read again."""
    is_unnamed: bool = False
    """If so, its id is a stand-in until its full pass has hashed it."""


@dataclass(frozen=True)
class FileTask:
    """A task whose failure is one file's."""

    file: FileRecord

    @property
    def subject(self) -> str:
        return self.file.path


@dataclass(frozen=True)
class Identify(FileTask):
    """Find a file's content id and, unless it is one that has moved, what it holds."""

    moved: dict[str, str]
    """Content ids by sample, for the vanished files that had this size and modification time."""
    depth: Place | None
    override: str
    known: FileRecord | None = None
    """Its record, if its bytes have not changed, so far as the file system tells."""
    or_sound: bool = False
    is_quick: bool = False
    """Whether a first pass is wanted, where it pays."""
    twins: Collection[str] | None = ()
    """The samples of other files of this size. With `None` they are not known, and any may be the same."""

    def run(self) -> Identity:
        with _unchanged(self.file) as path:
            if self.file.size <= WHOLE_BYTES:
                with recording(path, self.file.size, {}) as blocks:
                    found = self._identify(path, self._sampled(path), None)
                return replace(found, blocks=dict(blocks.held) if found.probe else {})
            file = self._sampled(path)
            if self.is_quick or self._is_recognised(file):
                return self._identify(path, file, None)
            with recording(path, self.file.size, {}) as blocks:
                probed = probe(path, self.override, or_sound=self.or_sound)
            return replace(
                self._identify(path, file, probed), blocks=dict(islice(blocks.held.items(), _CARRIED_BLOCKS))
            )

    def _sampled(self, path: Place) -> FileRecord:
        if self.known and self.known.stamp == self.file.stamp:
            return self.known._replace(offline=False)
        return self.file._replace(sample=sample_id(path, self.file.size), seen_ns=time.time_ns())

    def _is_recognised(self, file: FileRecord) -> bool:
        return file.sample in self.moved and not self.depth

    def _identify(self, path: Place, file: FileRecord, probed: Probe | None) -> Identity:
        if self._is_recognised(file):
            return Identity(file._replace(video=self.moved[file.sample]), None)
        probed = probed or probe(path, self.override, or_sound=self.or_sound)
        file = file._replace(warning=probed.complaint)
        if file.video and file.hashed:
            return self._with_depth(file, probed)
        may_be_known = self.twins is None or file.sample in self.twins or self.depth or not probed.segments
        if self.file.size > WHOLE_BYTES and not may_be_known:
            stand_in = file.video or xxhash.xxh3_128_hexdigest(repr((file.path, file.stamp, file.stereo)).encode())
            return Identity(file._replace(video=stand_in, hashed=False), probed, is_unnamed=True)
        names = [variant_id(name, probed.info.stereo) for name in content_ids(path)]
        return replace(self._with_depth(file._replace(video=names[0], hashed=True), probed), former_id=names[-1])

    def _with_depth(self, file: FileRecord, probed: Probe) -> Identity:
        try:
            return Identity(file, probed, self.depth, check_depth(self.depth, probed.info) if self.depth else None)
        except BadFileError as error:
            return Identity(file, probed, depth_warning=depth_warning(error))


def prepare(channels: Sequence[Channel]) -> None:
    """Fetch what these channels need, on one machine."""
    for channel in channels:
        channel.prepare()


def depth_warning(error: FileError) -> str:
    """The warning for depth that cannot be used."""
    return f"its depth is not used: {locate(error.path).name}: {error.reason}"


@dataclass(frozen=True)
class Describe(FileTask):
    """Describe one segment, for some channels that take frames or for one with another input."""

    stretch: Stretch
    channels: list[Channel]
    known: Segmentation | None
    how: Reading
    probe: Probe
    beside: Sequence[Place] = ()
    blocks: Mapping[int, bytes] = field(default_factory=dict)
    hashes: bool = False
    """Whether to give the hashes of the blocks that it reads."""
    device: Device = CPU

    def run(self) -> Description:
        with _unchanged(self.file) as path:
            if self.how.is_first_pass:
                return self._describe(path)
            with recording(path, self.file.size, self.blocks) as blocks:
                found = self._describe(path)
                if self.hashes:
                    hash_rest(blocks, range(blocks.count) if len(self.probe.segments) == 1 else self.blocks)
                return replace(found, blocks=blocks.digests if self.hashes else {})

    def _describe(self, path: Place) -> Description:
        channel = self.channels[0]
        if channel.input and self.known:
            segment = Segment(path, self.stretch, self.known, self.probe, self.beside)
            rows, warnings = channel.input.feed(segment, channel.describer())
            return Description(self.known, {channel.build: rows}, warnings=tuple(warnings))

        def work() -> Description:
            dear = is_dear(self.probe.info.width, self.probe.info.height)
            how = replace(self.how, hardware=current().decoder if dear else None)
            return describe(path, self.stretch, self.channels, self.known, how)

        return attempt(self.device, work, lambda found: not found.damaged and bool(found.segmentation.key_frames))


@dataclass(frozen=True)
class HashRest(FileTask):
    """Hash the blocks that no segment read, such as those of other tracks at the end."""

    numbers: Sequence[int]

    def run(self) -> Mapping[int, bytes]:
        with _unchanged(self.file) as path, recording(path, self.file.size, {}) as blocks:
            hash_rest(blocks, self.numbers)
            return blocks.digests
