"""Decode a stretch of video, find its shots, and let channels describe it. For indexing and queries alike."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pyarrow as pa

from shotseek.channels.protocol import Channel, Needs
from shotseek.errors import BadFileError
from shotseek.fs.paths import Place
from shotseek.media.depth import with_depth
from shotseek.media.frame import Frame
from shotseek.media.packing import FLAT
from shotseek.media.probe import Probe, probe
from shotseek.media.reading import CONTEXT_SECONDS, FrameReader, Stretch
from shotseek.shots.boundaries import mark_boundaries
from shotseek.shots.key_frames import mark_key_frames
from shotseek.shots.segmentation import Segmentation, join
from shotseek.workers.process import threads

_SHORT_SECONDS = 30


@dataclass(frozen=True)
class Description:
    """What one pass over a stretch, or over a whole video, has found."""

    segmentation: Segmentation
    rows: dict[str, pa.Table]
    """By build."""
    damaged: bool = False
    digest: int = 0
    """Of its packets, if the shots were found in this pass."""
    warnings: tuple[str, ...] = ()


def describe(
    path: Place,
    stretch: Stretch,
    channels: Sequence[Channel],
    known: Segmentation | None = None,
    depth: Place | None = None,
    stereo: str | None = None,
) -> Description:
    """Decode a stretch for these channels. With a `known` layout its shots are replayed, not found again."""
    scheduled = [channel for channel in channels if channel.needs == Needs()]
    rows: dict[str, pa.Table] = {}
    segmentation, damaged, digest = known, False, 0
    if segmentation is None:
        # A range that a user asks about is short, and must not be skimmed over.
        reading = FrameReader(
            path, stretch, Needs() if stretch.snap else Needs(exact=True, every_frame=False), stereo=stereo
        )
        notes = _Notes()
        frames = mark_key_frames(frame for frame in mark_boundaries(reading) if reading.owns(frame.time))
        rows = _feed(reading, notes.take(frames), scheduled)
        end = _end(reading) if notes.keys else 0
        segmentation = Segmentation(stretch.start, end, [cut for cut in notes.cuts if cut > stretch.start], notes.keys)
        damaged, digest = reading.damaged, reading.digest
    elif scheduled:
        reading = FrameReader(path, stretch, stereo=stereo)
        rows = _feed(reading, segmentation.replay(reading), scheduled)
    found = segmentation

    def own_pass(needs: Needs) -> dict[str, pa.Table]:
        reading = FrameReader(path, stretch, needs, context=CONTEXT_SECONDS if stretch.snap else 0, stereo=stereo)
        frames = found.replay(reading)
        if needs.depth and depth:
            frames = with_depth(frames, depth, float(probe(path, FLAT).info.frame_rate))
        return _feed(reading, frames, [channel for channel in channels if channel.needs == needs])

    # Other needs get passes of their own, so that what a channel sees never depends on which others are built.
    others = dict.fromkeys(channel.needs for channel in channels if channel.needs != Needs())
    with ThreadPoolExecutor(threads()) as beside:
        for more in beside.map(own_pass, others):
            rows |= more
    return Description(segmentation, rows, damaged, digest)


def segments_of(probed: Probe, stretch: Stretch) -> list[Stretch]:
    """The parts in which a range of a query is described. A short one is looked at throughout, and never skimmed."""
    return probed.segments if stretch == Stretch() and probed.info.seconds > _SHORT_SECONDS else [stretch]


def describe_file(path: Place, probed: Probe, channels: Sequence[Channel]) -> Description:
    """Describe all of a file that need not be in a library."""
    parts = segments_of(probed, Stretch())
    return combine(path, [describe(path, part, channels, stereo=probed.info.stereo) for part in parts])


def combine(path: Place, parts: Sequence[Description], known: Segmentation | None = None) -> Description:
    """One description from those of consecutive segments."""
    segmentation = known or join([part.segmentation for part in parts])
    if not segmentation.key_frames and known is None:
        raise BadFileError(path, "none of its frames can be decoded")
    rows = {build: pa.concat_tables([part.rows[build] for part in parts]) for build in parts[0].rows}
    return Description(
        segmentation,
        rows,
        any(part.damaged for part in parts),
        sum(part.digest for part in parts) % 2**64,
        tuple(dict.fromkeys(w for part in parts for w in part.warnings)),
    )


def _end(reading: FrameReader) -> float:
    return round(min(reading.end, reading.reached), 6)


def _feed(reading: FrameReader, frames: Iterable[Frame], channels: Sequence[Channel]) -> dict[str, pa.Table]:
    describers = {channel.build: channel.describer() for channel in channels}
    for frame in frames:
        if reading.owns(frame.time):
            for describer in describers.values():
                describer.push(frame)
    return {build: describer.finish(_end(reading)) for build, describer in describers.items()}


class _Notes:
    def __init__(self) -> None:
        self.cuts: list[float] = []
        self.keys: list[float] = []

    def take(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        for frame in frames:
            if frame.boundary is not None:
                self.cuts.append(frame.boundary)
            if frame.key:
                self.keys.append(frame.time)
            yield frame
