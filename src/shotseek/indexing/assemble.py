"""One pass over one video: its tasks, and how their results become a record and rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import pyarrow as pa
import xxhash

from shotseek.channels.pipeline import Description, Reading, combine
from shotseek.channels.protocol import Channel
from shotseek.fs.paths import locate
from shotseek.indexing.plan import Pass
from shotseek.indexing.tasks import Describe, Identity
from shotseek.media.blocks import BLOCK
from shotseek.media.identity import id_of_blocks, variant_id
from shotseek.media.probe import Probe, is_cut_short
from shotseek.media.reading import Stretch
from shotseek.notation import clock
from shotseek.shots.segmentation import Segmentation
from shotseek.store.catalog import Built, VideoRecord
from shotseek.store.writer import Writer
from shotseek.workers.device import CPU, Device

_SNAP_SECONDS = 15


@dataclass(eq=False)
class Job:
    """A pass that is under way."""

    identity: Identity
    probe: Probe
    planned: Pass
    known: VideoRecord | None
    """The video's record, if its shots have been found."""
    is_first_pass: bool = False
    device: Device = CPU
    earlier: Mapping[str, pa.Table] = field(default_factory=dict)
    """The first pass's rows."""
    parts: dict[float, Description] = field(default_factory=dict)
    """The finished segments, by their starts."""
    blocks: dict[int, bytes] = field(default_factory=dict)
    """The hashes of the file's blocks, if this pass is to name it."""

    def __post_init__(self) -> None:
        channels, beside = list(self.planned.channels), self.planned.sources.files
        measured = replace(self.probe, info=self.known.info) if self.known else self.probe
        stretches = channels[0].input.stretches(measured, beside) if channels[0].input else self.probe.segments
        segmentation = self.known.segmentation if self.known else None
        depth = self.identity.depth if any(channel.needs.depth for channel in channels) else None
        how = Reading(depth, self.probe.info.stereo, self.is_first_pass)
        self.tasks = [
            Describe(
                self.identity.file,
                stretch,
                channels,
                segmentation,
                replace(how, earlier={build: _near(rows, stretch) for build, rows in self.earlier.items()}),
                self.probe,
                beside,
                self.identity.blocks,
                self.names_video,
                self.device,
            )
            for stretch in stretches
        ]

    @property
    def video(self) -> str:
        """Its content id, or what stands in for that."""
        return self.identity.file.video or ""

    @property
    def names_video(self) -> bool:
        """Whether the content id comes of this pass."""
        return self.identity.is_unnamed and self.known is None and not self.is_first_pass

    def unhashed(self) -> list[int]:
        """The blocks that the content id still waits for."""
        count = -(-self.identity.file.size // BLOCK) if self.names_video else 0
        return [number for number in range(count) if number not in self.blocks]

    def content_id(self) -> str:
        """Once every block has been hashed."""
        count = -(-self.identity.file.size // BLOCK)
        return variant_id(id_of_blocks(self.blocks[number] for number in range(count)), self.probe.info.stereo)

    def key_of(self, task: Describe) -> str:
        """The name under which a finished segment is kept, which changes with all that shapes it."""
        builds = [(channel.build, channel.is_lean) for channel in task.channels]
        recipe = (
            task.stretch,
            builds,
            bool(task.known),
            task.how.depth and task.file.depth,
            self.is_first_pass,
            self.planned.sources.stamp,
        )
        return xxhash.xxh3_64_hexdigest(repr(recipe).encode())

    def store(self, writer: Writer) -> list[str]:
        """Put the finished pass in the library, and return its warnings. Raises if no frame could be decoded."""
        channels, record, warnings = self.planned.channels, self.known and writer.video(self.video), []
        if not self.parts:
            segmentation = record.segmentation if record else Segmentation(0.0, self.probe.info.seconds, [], [])
            whole = Description(segmentation, {c.build: c.schema.empty_table() for c in channels})
        else:
            parts = [self.parts[start] for start in sorted(self.parts)]
            whole = combine(locate(self.identity.file.path), parts, record.segmentation if record else None)
        if record is None:
            if self.is_first_pass:
                end = max(whole.segmentation.end, self.probe.info.seconds)
                whole = replace(whole, segmentation=replace(whole.segmentation, end=end))
            info = replace(self.probe.info, seconds=whole.segmentation.end)
            record = VideoRecord(
                self.video,
                info,
                whole.segmentation,
                {},
                self._damage(whole),
                packets=f"{whole.digest:016x}" if whole.digest else None,
            )
            warnings.append(record.warning)
        if any(channel.needs.depth for channel in channels):
            record = replace(record, depth=self.identity.depth_id, depth_warning=self.identity.depth_warning)
            warnings.append(record.depth_warning)
        warning = "; ".join(whole.warnings) or None
        builds = {c.build: Built(0, self._state(c), self.planned.sources.stamp, warning) for c in channels}
        writer.put_video(replace(record, builds={**record.builds, **builds}), whole.rows)
        return [*filter(None, warnings), *whole.warnings]

    def _state(self, channel: Channel) -> Literal["whole", "lean", "provisional"]:
        return "provisional" if self.is_first_pass else "lean" if channel.is_lean and self.parts else "whole"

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


def _near(rows: pa.Table, stretch: Stretch) -> pa.Table:
    """A segment's bounds move on to a key packet, so it may need rows from a little later."""
    times = rows["time"].to_numpy()
    return rows.filter((times >= stretch.start) & (times < stretch.end + _SNAP_SECONDS))
