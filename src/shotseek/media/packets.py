"""A track's packets, on the clock that a player shows."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, cast

import av
import xxhash
from av.container import InputContainer
from av.video.stream import VideoStream

_JUMP_SECONDS = 10  # FFmpeg's own threshold for a break in the clock.
_SPLICED_FORMATS = {"mpegts", "mpeg"}
_TAIL_BYTES = 4
"""The smallest packets have no more than this of their own."""


def packet_digest(packet: "av.Packet[Any]") -> int:
    """A hash of a packet's last bytes. Containers differ in what they put before those."""
    return xxhash.xxh3_64_intdigest(memoryview(packet)[-_TAIL_BYTES:])


@dataclass(slots=True)
class Timed:
    """A packet, and when it is shown."""

    packet: "av.Packet[VideoStream]"
    time: float
    step: float
    """Seconds since the packet before it, in decoding order."""


class Timeline:
    """Reads packets, mends breaks in a broadcast stream's clock, and notes how far the track plays."""

    def __init__(self, container: InputContainer, track: VideoStream) -> None:
        self.container, self.track = container, track
        self.tick = float(track.time_base or 1)
        self.frame_seconds = 1 / float(track.guessed_rate or track.average_rate or 25)
        self.origin = (container.start_time or 0) / av.time_base
        self.may_splice = container.format.name in _SPLICED_FORMATS
        self.stamped = av.format.Flags.no_timestamps not in av.format.Flags(container.format.flags)
        self.spliced = False
        self.damaged = False
        self.reached = 0.0
        self.sound_digest = 0
        """The sum of `packet_digest` over the sound packets that were heard."""
        self.to_hear = 0
        """How many more packets of the first sound track to take into that."""
        self._ahead: list[av.Packet[VideoStream]] = []

    def seconds(self, stamp: int) -> float:
        """A time stamp as a player shows it."""
        return round(stamp * self.tick - self.origin, 6)

    def first_packet(self) -> memoryview:
        """Must be asked for before `packets`, which still gives it."""
        self._ahead = list(islice(self._demux(), 1))
        return memoryview(self._ahead[0] if self._ahead else b"")

    def packets(self, start: float = 0) -> Iterator[Timed]:
        """From a key packet at or before `start`."""
        # Formats without an index land near the target, not before it.
        for margin in (0, 2, 20, math.inf) if start > 0 and self.stamped else ():
            try:
                target = max(start - margin, 0) + self.origin - (1 if margin >= start else 0)
                self.container.seek(int(target / self.tick), stream=self.track)
            except av.FFmpegError:
                continue
            self._ahead = []
            rest = self._read()
            first = next((timed for timed in rest if timed.packet.is_keyframe), None)
            if first and (first.time <= start or margin >= start):
                return chain([first], rest)
        return self._read()

    def _read(self) -> Iterator[Timed]:
        previous: int | None = None
        shift, self.reached = 0, 0.0
        usual = max(1, round(self.frame_seconds / self.tick))
        for packet in chain(self._ahead, self._demux()):
            stamp = packet.dts if packet.dts is not None else packet.pts
            if stamp is None or not self.stamped:
                stamp = round(self.origin / self.tick) if previous is None else previous + usual
                packet.dts, packet.pts = stamp, None
            elif self.may_splice and previous is not None:
                if not -0.5 < (stamp + shift - previous) * self.tick < _JUMP_SECONDS:
                    shift, self.spliced = previous + usual - stamp, True
                stamp += shift
                packet.dts, packet.pts = stamp, None if packet.pts is None else packet.pts + shift
            step = self.frame_seconds if previous is None else (stamp - previous) * self.tick
            previous = stamp
            time = self.seconds(stamp if packet.pts is None else packet.pts)
            if not packet.is_discard:
                self.reached = max(self.reached, time + ((packet.duration or 0) * self.tick or self.frame_seconds))
            yield Timed(packet, time, step)

    def _demux(self) -> "Iterator[av.Packet[VideoStream]]":
        try:
            heard = self.container.streams.audio[:1] if self.to_hear else ()
            for packet in self.container.demux([self.track, *heard]):
                if packet.stream_index == self.track.index:
                    self.damaged |= packet.is_corrupt and not self.may_splice
                    if packet.size:
                        yield cast("av.Packet[VideoStream]", packet)
                elif self.to_hear and packet.size:
                    self.sound_digest += packet_digest(packet)
                    self.to_hear -= 1
        except (av.InvalidDataError, av.EOFError):
            self.damaged = True
