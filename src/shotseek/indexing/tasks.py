"""The units of work that an executor runs."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from shotseek.channels.pipeline import Description, describe
from shotseek.channels.protocol import Channel, Segment
from shotseek.errors import AccessError, BadFileError, FileError
from shotseek.fs.paths import Place, check_exists, locate
from shotseek.media.depth import check_depth
from shotseek.media.identity import content_id, sample_id, variant_id
from shotseek.media.probe import Probe, probe
from shotseek.media.reading import Stretch
from shotseek.shots.segmentation import Segmentation
from shotseek.store.catalog import FileRecord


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
    """Its record, if it has not changed since all of it was hashed."""
    or_sound: bool = False

    def run(self) -> Identity:
        with _unchanged(self.file) as path:
            if self.known:
                return self._with_depth(
                    self.known._replace(offline=False), probe(path, self.override, or_sound=self.or_sound)
                )
            file = self.file._replace(sample=sample_id(path, self.file.size), seen_ns=time.time_ns())
            if file.sample in self.moved and not self.depth:
                return Identity(file._replace(video=self.moved[file.sample]), None)
            probed = probe(path, self.override, or_sound=self.or_sound)
            video = variant_id(content_id(path), probed.info.stereo)
            return self._with_depth(file._replace(video=video, hashed=True, warning=probed.complaint), probed)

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
    depth: Place | None
    probe: Probe
    beside: Sequence[Place] = ()

    def run(self) -> Description:
        with _unchanged(self.file) as path:
            channel = self.channels[0]
            if channel.input and self.known:
                segment = Segment(path, self.stretch, self.known, self.probe, self.beside)
                rows, warnings = channel.input.feed(segment, channel.describer())
                return Description(self.known, {channel.build: rows}, warnings=tuple(warnings))
            return describe(path, self.stretch, self.channels, self.known, self.depth, self.probe.info.stereo)
