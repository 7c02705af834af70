"""A track's packets, on the clock that a player shows."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any, cast

import av
import xxhash
from av.container import InputContainer
from av.stream import Discard
from av.video.stream import VideoStream

from shotseek import heartbeat
from shotseek.fs.paths import Place
from shotseek.media import clock
from shotseek.media.container import main_track
from shotseek.media.tags import frame_rate

_NEAR_SECONDS = 3
"""The packets of other tracks lie within this of the picture's in the file."""
_HELD_PACKETS = 200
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
        self.frame_seconds = 1 / float(frame_rate(track))
        self.origin = (container.start_time or 0) / av.time_base
        self.is_broken = clock.is_broken(container, track)
        self.stamped = av.format.Flags.no_timestamps not in av.format.Flags(container.format.flags)
        in_avi = container.format.name == "avi" and track.codec_context.name in ("h264", "hevc")
        self.is_in_decoding_order = in_avi or not self.stamped
        """Whether the file holds no times of showing, so that those on its packets are guesses."""
        self._shifts = [0]
        """What was added to the stamps after each break, in ticks."""
        self._beside: Any = None
        self._passed: deque[av.Packet[Any]] = deque()
        self.damaged = False
        self.reached = 0.0
        self.sound_digest = 0
        """The sum of `packet_digest` over the sound packets that were heard."""
        self.to_hear = 0
        """How many more packets of the first sound track to take into that."""

    def seconds(self, stamp: int) -> float:
        """A time stamp as a player shows it."""
        return round(stamp * self.tick - self.origin, 6)

    def packets(self, start: float = 0) -> Iterator[Timed]:
        """From a key packet at or before `start`."""
        if self.is_broken and start > 0:
            return _from_key_before(self._read(), start)
        # Formats without an index land near the target, not before it.
        # Some reach their first packet only from before it, and AVI refuses such a time.
        targets = [*(start - margin for margin in (0, 2, 20) if margin < start), -1, 0]
        for target in targets if start > 0 and self.stamped else ():
            try:
                self.container.seek(int((target + self.origin) / self.tick), stream=self.track)
            except av.FFmpegError:
                continue
            rest = self._read()
            first = next((timed for timed in rest if timed.packet.is_keyframe), None)
            if first and (first.time <= start or target <= 0):
                return chain([first], rest)
        return self._read()

    def key_times(self) -> list[float]:
        """Those of the key packets in the file's index, if it has one for all its length.

        They may be decoding times.
        """
        name = self.container.format.name
        if name.startswith("matroska"):
            with suppress(av.FFmpegError):
                self.container.seek(0)  # Its index is read at the first seek.
        entries = self.track.index_entries if name.startswith(("mov", "matroska")) else ()
        return [self.seconds(entry.timestamp) for entry in entries if entry.is_keyframe]

    def beside(self, stream: Any) -> "Iterator[av.Packet[Any]]":
        """Another track's packets from the start, with the breaks in their clock closed as the picture's are.

        Sound runs ahead of its picture or behind, so a packet that fits no side of the last break waits.
        """
        self._beside, step, last = stream, self.tick / float(stream.time_base), 0.0
        for timed in chain(self._read(), [None]):
            now = timed.time if timed else self.reached
            while self._passed:
                packet = self._passed[0]
                if packet.pts is not None:
                    time = float(packet.pts * stream.time_base) - self.origin
                    fitting = [
                        shift for shift in self._shifts[-2:] if abs(time + shift * self.tick - now) < _NEAR_SECONDS
                    ]
                    fitting = [shift for shift in fitting if time + shift * self.tick > last - clock.REORDER_SECONDS]
                    if not fitting and timed and len(self._passed) < _HELD_PACKETS:
                        break
                    shift = min(fitting or self._shifts[-1:], key=lambda shift: abs(time + shift * self.tick - last))
                    packet.pts = packet.dts = packet.pts + round(shift * step)
                    last = time + shift * self.tick
                yield self._passed.popleft()

    def _read(self) -> Iterator[Timed]:
        previous: int | None = None
        shift, self.reached = 0, 0.0
        usual = max(1, round(self.frame_seconds / self.tick))
        for packet in self._demux():
            stamp = packet.dts if packet.dts is not None else packet.pts
            if stamp is None or not self.stamped:
                stamp = round(self.origin / self.tick) if previous is None else previous + usual
                packet.dts, packet.pts, packet.duration = stamp, None, usual
            elif self.is_broken and previous is not None:
                if not -clock.REORDER_SECONDS < (stamp + shift - previous) * self.tick < clock.JUMP_SECONDS:
                    shift = previous + usual - stamp
                    self._shifts.append(shift)
                stamp += shift
                packet.dts, packet.pts = stamp, None if packet.pts is None else packet.pts + shift
            step = self.frame_seconds if previous is None else (stamp - previous) * self.tick
            previous = stamp
            time = self.seconds(stamp if packet.pts is None else packet.pts)
            if not packet.is_discard:
                begin = self.seconds(stamp) if self.is_in_decoding_order else time
                self.reached = max(self.reached, begin + ((packet.duration or 0) * self.tick or self.frame_seconds))
            yield Timed(packet, time, step)

    def _demux(self) -> "Iterator[av.Packet[VideoStream]]":
        try:
            heard = self.container.streams.audio[:1] if self.to_hear else ()
            for packet in self.container.demux([self.track, *([self._beside] if self._beside else heard)]):
                if packet.stream_index == self.track.index:
                    self.damaged |= packet.is_corrupt and not clock.may_break(self.container)
                    if packet.size:
                        yield cast("av.Packet[VideoStream]", packet)
                elif self._beside and packet.size:
                    self._passed.append(packet)
                elif self.to_hear and packet.size:
                    self.sound_digest += packet_digest(packet)
                    self.to_hear -= 1
        except (av.InvalidDataError, av.EOFError):
            self.damaged = True


def _from_key_before(packets: Iterator[Timed], start: float) -> Iterator[Timed]:
    group: list[Timed] = []
    for timed in packets:
        heartbeat.beat()
        group = [timed] if timed.packet.is_keyframe and timed.time <= start else [*group, timed]
        if timed.time > start:
            break
    return chain(group, packets)


def track_packets(path: Place, container: InputContainer, stream: Any, start: float = 0) -> "Iterator[av.Packet[Any]]":
    """The packets of a track of sound or subtitles from some time before `start`, on the picture's clock."""
    if clock.may_break(container) and container.streams.video:
        timeline = Timeline(container, main_track(path, container))
        if timeline.is_broken:
            yield from timeline.beside(stream)
            return
    if start > _NEAR_SECONDS:
        with suppress(av.FFmpegError):
            container.seek(round((start - _NEAR_SECONDS) * av.time_base) + (container.start_time or 0))
    for other in container.streams:
        other.discard = Discard.default if other is stream else Discard.all
    with suppress(av.InvalidDataError, av.EOFError):
        yield from (packet for packet in container.demux(stream) if packet.size)
