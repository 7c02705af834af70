"""Decode a stretch of video, find its shots, and let channels describe it. For indexing and queries alike."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pyarrow as pa

from shotseek.channels.protocol import Channel, Needs
from shotseek.errors import BadFileError
from shotseek.fs.paths import Place
from shotseek.machine import threads
from shotseek.media.depth import with_depth
from shotseek.media.frame import Frame
from shotseek.media.packing import FLAT
from shotseek.media.probe import Probe, probe
from shotseek.media.reading import CONTEXT_SECONDS, Reading, Stretch
from shotseek.shots.boundaries import mark_boundaries
from shotseek.shots.key_frames import mark_key_frames
from shotseek.shots.layout import Layout, join

_SHORT_SECONDS = 30


@dataclass(frozen=True)
class Description:
    layout: Layout
    rows: dict[str, pa.Table]
    """By build."""
    damaged: bool


def describe(
    path: Place,
    stretch: Stretch,
    channels: Sequence[Channel],
    known: Layout | None = None,
    depth: Place | None = None,
    stereo: str | None = None,
) -> Description:
    """Decode a stretch for these channels. With a `known` layout its shots are replayed, not found again."""
    scheduled = [channel for channel in channels if channel.needs == Needs()]
    rows: dict[str, pa.Table] = {}
    layout, damaged = known, False
    if layout is None:
        # A range that a user asks about is short, and must not be skimmed over.
        reading = Reading(
            path, stretch, Needs() if stretch.snap else Needs(exact=True, every_frame=False), stereo=stereo
        )
        notes = _Notes()
        frames = mark_key_frames(frame for frame in mark_boundaries(reading) if reading.owns(frame.time))
        rows = _feed(reading, notes.take(frames), scheduled)
        end = _end(reading) if notes.keys else 0
        layout = Layout(stretch.start, end, [cut for cut in notes.cuts if cut > stretch.start], notes.keys)
        damaged = reading.damaged
    elif scheduled:
        reading = Reading(path, stretch, stereo=stereo)
        rows = _feed(reading, layout.replay(reading), scheduled)
    found = layout

    def own_pass(needs: Needs) -> dict[str, pa.Table]:
        reading = Reading(path, stretch, needs, context=CONTEXT_SECONDS if stretch.snap else 0, stereo=stereo)
        frames = found.replay(reading)
        if needs.depth and depth:
            frames = with_depth(frames, depth, float(probe(path, FLAT).info.frame_rate))
        return _feed(reading, frames, [channel for channel in channels if channel.needs == needs])

    # Other needs get passes of their own, so that what a channel sees never depends on which others are built.
    others = dict.fromkeys(channel.needs for channel in channels if channel.needs != Needs())
    with ThreadPoolExecutor(threads()) as beside:
        for more in beside.map(own_pass, others):
            rows |= more
    return Description(layout, rows, damaged)


def segments_of(probed: Probe, stretch: Stretch) -> list[Stretch]:
    """The parts in which a range of a query is described. A short one is looked at throughout, and never skimmed."""
    return probed.segments if stretch == Stretch() and probed.info.seconds > _SHORT_SECONDS else [stretch]


def describe_file(path: Place, probed: Probe, channels: Sequence[Channel]) -> Description:
    """Describe all of a file that need not be in a library."""
    parts = segments_of(probed, Stretch())
    return combine(path, [describe(path, part, channels, stereo=probed.info.stereo) for part in parts])


def combine(path: Place, parts: Sequence[Description], known: Layout | None = None) -> Description:
    """One description from those of consecutive segments."""
    layout = known or join([part.layout for part in parts])
    if not layout.key_frames:
        raise BadFileError(path, "none of its frames can be decoded")
    rows = {build: pa.concat_tables([part.rows[build] for part in parts]) for build in parts[0].rows}
    return Description(layout, rows, any(part.damaged for part in parts))


def _end(reading: Reading) -> float:
    return round(min(reading.end, reading.reached), 6)


def _feed(reading: Reading, frames: Iterable[Frame], channels: Sequence[Channel]) -> dict[str, pa.Table]:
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
