"""Decode a stretch of video, find its shots, and let channels describe it. For indexing and queries alike."""

import heapq
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby, repeat

import pyarrow as pa

from shotseek.channels.protocol import Channel, Needs
from shotseek.errors import BadFileError
from shotseek.fs.paths import Place
from shotseek.media.depth import with_depth
from shotseek.media.frame import DisplayTransform, Frame
from shotseek.media.packing import FLAT
from shotseek.media.probe import Probe, probe
from shotseek.media.reading import CONTEXT_SECONDS, FrameReader, Stretch, tick
from shotseek.media.sampling import SampleReader
from shotseek.shots.boundaries import mark_boundaries
from shotseek.shots.key_frames import mark_key_frames
from shotseek.shots.segmentation import Segmentation, join
from shotseek.shots.sparse import mark_rough_shots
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
    blocks: Mapping[int, bytes] = field(default_factory=dict)
    """The hashes of the file's blocks that were read, if the pass is to name it."""


@dataclass(frozen=True)
class Reading:
    """How a stretch is to be read."""

    depth: Place | None = None
    stereo: str | None = None
    is_first_pass: bool = False
    hardware: str | None = None
    """The kind of hardware decoder to use for the fixed schedule."""
    earlier: Mapping[str, pa.Table] = field(default_factory=dict)
    """By build, the first pass's rows, which a describer may use again."""


def describe(
    path: Place, stretch: Stretch, channels: Sequence[Channel], known: Segmentation | None, how: Reading
) -> Description:
    """Decode a stretch for these channels. With a `known` segmentation its shots are replayed, not found again."""
    scheduled = [channel for channel in channels if channel.needs == Needs()]
    rows: dict[str, pa.Table] = {}
    segmentation, damaged, digest = known, False, 0
    if segmentation is None:
        # A range that a user asks about is short, and must not be skimmed over.
        needs = Needs() if stretch.snap else Needs(exact=True, every_frame=False)
        reading = (SampleReader if how.is_first_pass else FrameReader)(
            path, stretch, needs, stereo=how.stereo, hardware=how.hardware
        )
        if how.is_first_pass:
            frames = mark_rough_shots(reading)
        else:
            frames = mark_key_frames(frame for frame in mark_boundaries(reading) if reading.owns(frame.time))
        notes = _Notes()
        rows = _feed(reading, [(scheduled, notes.take(frames))], how.earlier)
        end = _end(reading) if notes.keys else 0
        segmentation = Segmentation(stretch.start, end, [cut for cut in notes.cuts if cut > stretch.start], notes.keys)
        damaged, digest = reading.damaged, reading.digest
    elif scheduled:
        reading = FrameReader(path, stretch, stereo=how.stereo)
        rows = _feed(reading, [(scheduled, segmentation.replay(reading))])
    # Channels share a decode only if it gives each the frames that it would get alone.
    groups: dict[tuple[bool, bool], list[Channel]] = defaultdict(list)
    for channel in channels:
        if channel.needs != Needs():
            groups[channel.needs.exact, channel.needs.every_frame].append(channel)
    one_pass = partial(_shared_pass, path, stretch, segmentation, how)
    with ThreadPoolExecutor(threads()) as beside:
        for more in (beside.map if threads() > 1 else map)(one_pass, groups.values()):
            rows |= more
    return Description(segmentation, rows, damaged, digest)


def _shared_pass(
    path: Place, stretch: Stretch, found: Segmentation, how: Reading, channels: Sequence[Channel]
) -> dict[str, pa.Table]:
    wants = [channel.needs for channel in channels]
    most = replace(
        wants[0], rate=max(needs.rate for needs in wants), motion_vectors=any(n.motion_vectors for n in wants)
    )
    reading = FrameReader(path, stretch, most, context=CONTEXT_SECONDS if stretch.snap else 0, stereo=how.stereo)
    frames: Iterable[Frame] = reading
    if how.depth and any(needs.depth for needs in wants):
        frames = with_depth(frames, how.depth, float(probe(path, FLAT).info.frame_rate))
    streams = zip(channels, _fan_out(frames, len(channels)), strict=True)
    return _feed(reading, [([each], found.replay(_own(shared, each.needs))) for each, shared in streams])


def _own(frames: Iterable[Frame], needs: Needs) -> Iterator[Frame]:
    """One channel's frames out of a shared decode."""
    displays: dict[int, DisplayTransform] = {}
    for _, group in groupby(frames, lambda frame: tick(frame.time, needs.rate)):
        first = next(group)
        own = first.fork(displays, needs.side)
        own.depth_map = first.depth_map if needs.depth else None
        yield own


def segments_of(probed: Probe, stretch: Stretch) -> list[Stretch]:
    """The parts in which a range of a query is described. A short one is looked at throughout, and never skimmed."""
    return probed.segments if stretch == Stretch() and probed.info.seconds > _SHORT_SECONDS else [stretch]


def describe_file(path: Place, probed: Probe, channels: Sequence[Channel]) -> Description:
    """Describe all of a file that need not be in a library."""
    parts = segments_of(probed, Stretch())
    return combine(path, [describe(path, part, channels, None, Reading(stereo=probed.info.stereo)) for part in parts])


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


def _feed(
    reading: FrameReader,
    streams: Sequence[tuple[Sequence[Channel], Iterable[Frame]]],
    earlier: Mapping[str, pa.Table] | None = None,
) -> dict[str, pa.Table]:
    """Push each stream of frames to its channels, keeping the streams abreast."""
    describers = {channel.build: channel.describer() for channels, _ in streams for channel in channels}
    for build, rows in (earlier or {}).items():
        describers[build].reuse(rows)
    tagged = [zip(frames, repeat([channel.build for channel in channels])) for channels, frames in streams]
    for frame, builds in heapq.merge(*tagged, key=lambda entry: entry[0].time):
        for build in builds if reading.owns(frame.time) else ():
            describers[build].push(frame)
    return {build: describer.finish(_end(reading)) for build, describer in describers.items()}


def _fan_out(frames: Iterable[Frame], count: int) -> list[Iterator[Frame]]:
    """Like `itertools.tee`, which would hold on to 57 full-size frames at a time."""
    source, queues = iter(frames), [deque[Frame]() for _ in range(count)]

    def follow(own: deque[Frame]) -> Iterator[Frame]:
        while True:
            if not own:
                if (frame := next(source, None)) is None:
                    return
                for queue in queues:
                    queue.append(frame)
            yield own.popleft()

    return list(map(follow, queues))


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
