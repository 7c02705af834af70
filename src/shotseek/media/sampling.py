"""The first pass's reading: key packets, and the few others that are large enough to hold a new picture."""

import math
from collections.abc import Iterator
from itertools import pairwise
from statistics import median
from typing import Any

from av.stream import Discard

from shotseek.media.container import open_video
from shotseek.media.decoder import Decoder
from shotseek.media.frame import Frame
from shotseek.media.packets import Timed, Timeline
from shotseek.media.reading import SAMPLING_RATE, FrameReader, tick

_LONG_GROUP_SECONDS = 3.0
_BURST, _OF_KEY = 5, 0.6
"""A packet this many times its neighbours' size, and this share of its key packet's, is mostly a picture of its own."""
_MOST_BURSTS = 3


class SampleReader(FrameReader):
    """A frame in every two seconds at most. Where a file has an index, nothing else of it is read."""

    def __iter__(self) -> Iterator[Frame]:
        self.start, self.end = self.stretch.start, self.stretch.end
        self._early: set[float] = set()
        with open_video(self.path, self._hardware) as opened:
            timeline = Timeline(*opened)
            decoder = Decoder(timeline, self.needs.side, exact=False, packing=self._packing)
            for packets in self._groups(timeline):
                for frame in list(decoder.frames(packets)):
                    self.reached = max(self.reached, frame.time + timeline.frame_seconds)
                    frame.may_follow_cut = frame.kind != "I" or packets[0].time in self._early
                    yield frame
            if self.reached:
                self.reached = max(self.reached, timeline.reached)

    def _groups(self, timeline: Timeline) -> Iterator[list[Timed]]:
        """Each key packet, with any later ones of its group that are worth decoding."""
        if timeline.container.format.name.startswith("mov") and len(timeline.track.index_entries):
            yield from self._by_index(timeline)
            return
        keys = timeline.key_times()
        for time in _thinned(keys, self.stretch.start, self.stretch.end) if len(keys) > 1 else ():
            yield from ([timed] for timed in [next(timeline.packets(time + 1e-3), None)] if timed)
        served = -1
        for timed in timeline.packets(self.stretch.start) if len(keys) <= 1 else ():
            if timed.time >= self.stretch.end:
                return
            if timed.packet.is_keyframe and self.owns(max(0, timed.time)) and tick(timed.time, SAMPLING_RATE) > served:
                served = tick(timed.time, SAMPLING_RATE)
                yield [timed]

    def _by_index(self, timeline: Timeline) -> Iterator[list[Timed]]:
        """MP4 lists the size of every packet."""
        entries: Any = timeline.track.index_entries
        for stream in timeline.container.streams:
            stream.discard = Discard.default if stream is timeline.track else Discard.all
        keys = [number for number, entry in enumerate(entries) if entry.is_keyframe]
        first = _packet(timeline, entries[keys[0]].timestamp) if keys else None
        delay = first.time - timeline.seconds(entries[keys[0]].timestamp) if first else 0
        times = [max(0, timeline.seconds(entries[key].timestamp) + delay) for key in keys]
        # An encoder ends a group early at a cut.
        longest = max((after - before for before, after in pairwise(times)), default=0)
        early = {after for before, after in pairwise(times) if after - before < 0.95 * longest}
        wanted = set(_thinned(times, self.stretch.start, self.stretch.end))
        for time, (key, following) in zip(times, pairwise([*keys, len(entries)]), strict=True):
            if time in wanted:
                numbers = [key]
                if (following - key) * timeline.frame_seconds > _LONG_GROUP_SECONDS:
                    numbers += [key + place for place in _bursts([entries[n].size for n in range(key, following)])]
                found = (
                    first if n == keys[0] else _packet(timeline, entries[n].timestamp + round(delay / timeline.tick))
                    for n in numbers
                )
                if packets := list(filter(None, found)):
                    self._early |= {packets[0].time} if time in early else set()
                    yield packets


def _thinned(times: list[float], start: float, end: float) -> list[float]:
    """The first in each step of the schedule, and any that opens a long group."""
    steps = [-1, *(tick(time, SAMPLING_RATE) for time in times)]
    gaps = [after - time for time, after in pairwise([*times, math.inf])]
    return [
        time
        for time, (before, step), gap in zip(times, pairwise(steps), gaps, strict=True)
        if start <= max(0, time) < end and (step > before or _LONG_GROUP_SECONDS < gap < math.inf)
    ]


def _packet(timeline: Timeline, stamp: int) -> Timed | None:
    timeline.container.seek(stamp, stream=timeline.track, any_frame=True)
    packet = next(timeline.container.demux(timeline.track), None)
    if packet is None or packet.pts is None:
        return None
    return Timed(packet, timeline.seconds(packet.pts), timeline.frame_seconds)


def _bursts(sizes: list[int]) -> list[int]:
    """The places in a group at which the encoder met a cut, but began no new group."""
    found = [
        place
        for place in range(2, len(sizes))
        if sizes[place] > _OF_KEY * sizes[0]
        and sizes[place] > _BURST * median(sorted(sizes[max(1, place - 12) : place])[-4:])
    ]
    return sorted(sorted(found, key=lambda place: -sizes[place])[:_MOST_BURSTS])
