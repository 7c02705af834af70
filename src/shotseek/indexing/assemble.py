"""One pass over one video: its tasks, and how their results become a record and rows."""

from dataclasses import dataclass, field, replace

import xxhash

from shotseek.channels.pipeline import Description, combine
from shotseek.fs.paths import locate
from shotseek.indexing.plan import Pass
from shotseek.indexing.tasks import Describe, Identity
from shotseek.media.probe import Probe, is_cut_short
from shotseek.notation import clock
from shotseek.shots.segmentation import Segmentation
from shotseek.store.catalog import Built, VideoRecord
from shotseek.store.writer import Writer


@dataclass(eq=False)
class Job:
    """A pass that is under way."""

    identity: Identity
    probe: Probe
    planned: Pass
    known: VideoRecord | None
    """The video's record, if its shots have been found."""
    parts: dict[float, Description] = field(default_factory=dict)
    """The finished segments, by their starts."""

    def __post_init__(self) -> None:
        channels, beside = list(self.planned.channels), self.planned.sources.files
        measured = replace(self.probe, info=self.known.info) if self.known else self.probe
        stretches = channels[0].input.stretches(measured, beside) if channels[0].input else self.probe.segments
        segmentation = self.known.segmentation if self.known else None
        depth = self.identity.depth if any(channel.needs.depth for channel in channels) else None
        self.tasks = [
            Describe(self.identity.file, stretch, channels, segmentation, depth, self.probe, beside)
            for stretch in stretches
        ]

    @property
    def video(self) -> str:
        """Its content id."""
        return self.identity.file.video or ""

    def key_of(self, task: Describe) -> str:
        """The name under which a finished segment is kept, which changes with all that shapes it."""
        builds = [(channel.build, channel.is_lean) for channel in task.channels]
        recipe = task.stretch, builds, bool(task.known), task.depth and task.file.depth, self.planned.sources.stamp
        return xxhash.xxh3_64_hexdigest(repr(recipe).encode())

    def store(self, writer: Writer) -> list[str]:
        """Put the finished pass in the library, and return its warnings. Raises if no frame could be decoded."""
        channels, record, warnings = self.planned.channels, writer.video(self.video), []
        if not self.parts:
            segmentation = record.segmentation if record else Segmentation(0.0, self.probe.info.seconds, [], [])
            whole = Description(segmentation, {c.build: c.schema.empty_table() for c in channels})
        else:
            parts = [self.parts[start] for start in sorted(self.parts)]
            whole = combine(locate(self.identity.file.path), parts, record.segmentation if record else None)
        if record is None:
            info = replace(self.probe.info, seconds=whole.segmentation.end)
            record = VideoRecord(
                self.video,
                info,
                whole.segmentation,
                {},
                self._damage(whole),
                packets=f"{whole.digest:016x}" if self.parts else None,
            )
            warnings.append(record.warning)
        if any(channel.needs.depth for channel in channels):
            record = replace(record, depth=self.identity.depth_id, depth_warning=self.identity.depth_warning)
            warnings.append(record.depth_warning)
        warning = "; ".join(whole.warnings) or None
        builds = {
            c.build: Built(0, "lean" if c.is_lean and self.parts else "whole", self.planned.sources.stamp, warning)
            for c in channels
        }
        writer.put_video(replace(record, builds={**record.builds, **builds}), whole.rows)
        return [*filter(None, warnings), *whole.warnings]

    def store_failure(self, writer: Writer, reason: str) -> None:
        """Note that the pass cannot be made, so that it is not tried at every run."""
        if record := writer.video(self.video):
            failed = {
                channel.build: Built(0, "failed", self.planned.sources.stamp, reason)
                for channel in self.planned.channels
            }
            rows = {channel.build: channel.schema.empty_table() for channel in self.planned.channels}
            writer.put_video(replace(record, builds={**record.builds, **failed}), rows)

    def _damage(self, whole: Description) -> str | None:
        claimed, played = self.probe.info.seconds, whole.segmentation.end
        if is_cut_short(claimed, played, 1 / float(self.probe.info.frame_rate)):
            return f"it plays only to {clock(played)} of the {clock(claimed)} that it claims, and is indexed that far"
        return "parts of it are damaged or missing; the rest is indexed" if whole.damaged else None
