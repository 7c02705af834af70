"""One streaming decode of one stretch of a video."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass

from shotseek.fs.paths import Place
from shotseek.media.container import open_video
from shotseek.media.decoder import Decoder
from shotseek.media.frame import Frame
from shotseek.media.packets import Timed, Timeline, packet_digest
from shotseek.media.packing import Packing
from shotseek.media.skim import Skimmer

RATE = 8
"""Frames a second in the fixed schedule that shots, key frames and the default channels see."""
SAMPLING_RATE = 0.5
"""Key packets a second that the first pass takes at most."""
SIDE = 480
CONTEXT_SECONDS = 1.5
"""Decoded on both sides of a stretch, so that a transition at its edge is seen whole."""
_SKIM_PIXELS = 1280 * 720
_HELD_SKIPPED = 4
_REORDER = 0.3
"""A key packet is shown up to this long after it is decoded."""
_HEARD_PACKETS = 300
"""Some seconds of sound, which lie within any first segment."""


@dataclass(frozen=True)
class Stretch:
    """A range of a video that is to be decoded."""

    start: float = 0.0
    end: float = math.inf
    snap: bool = False
    """Move each bound to just after the next key packet. Stretches that meet still do, and little is decoded twice."""


@dataclass(frozen=True)
class Needs:
    """What is needed from the decoder. The defaults are the fixed schedule, which costs nothing more."""

    side: int = SIDE
    rate: float = RATE
    exact: bool = False
    """Whether pictures must be decoded in full, and also where little happens."""
    every_frame: bool = True
    """With `exact`: if not, frames that no other refers to may be left out."""
    motion_vectors: bool = False
    depth: bool = False


def is_dear(width: int, height: int) -> bool:
    """Whether decoding video of this size costs so much that a first pass is worth making."""
    return width * height >= _SKIM_PIXELS


def tick(time: float, rate: float) -> int:
    """The number of the step of a schedule in which a time lies. The first frame in each step is taken."""
    return math.floor(time * rate + 1e-3)


class FrameReader:
    """The frames of a stretch and its context.

    `start` and `end` are the stretch's bounds, each settled before the first frame past it is given.
    """

    def __init__(
        self,
        path: Place,
        stretch: Stretch,
        needs: Needs | None = None,
        context: float = CONTEXT_SECONDS,
        stereo: str | None = None,
        hardware: str | None = None,
    ) -> None:
        self.path, self.stretch, self.needs, self.context = path, stretch, needs or Needs(), context
        self._packing, self._hardware = Packing.parse(stereo), hardware
        self.start = math.inf if stretch.snap and stretch.start else stretch.start
        self.end = math.inf if stretch.snap else stretch.end
        self.reached = 0.0
        """The end of the last frame read."""
        self.damaged = False
        self.digest = 0
        """A sum over the stretch's packets, so that those of all a video's stretches add up to one that names it."""

    def owns(self, time: float) -> bool:
        """Whether a time lies in the stretch, and not only in its context."""
        return self.start <= time < self.end

    def __iter__(self) -> Iterator[Frame]:
        with open_video(self.path, self._hardware) as opened:
            timeline = Timeline(*opened)
            timeline.to_hear = 0 if self.stretch.start else _HEARD_PACKETS
            decoder = Decoder(
                timeline,
                self.needs.side,
                exact=self.needs.exact,
                vectors=self.needs.motion_vectors,
                packing=self._packing,
            )
            decoder.exact_from = self.stretch.start - self.context - 0.3 if self.needs.every_frame else math.inf
            packets = self._bounded(timeline)
            codec = timeline.track.codec_context
            frames: Iterator[Frame]
            if codec.codec.intra_only:
                frames = decoder.frames(self._first_of_each_tick(packets))
            elif not self.needs.exact and codec.width * codec.height >= _SKIM_PIXELS and _skimmable(timeline):
                frames = iter(Skimmer(packets, decoder))
            else:
                frames = decoder.frames(packets)
            any_frame = False
            for frame in self._scheduled(frames):
                any_frame = True
                self.reached = frame.time + 1e-3
                yield frame
            self.reached = max(self.reached, timeline.reached) if any_frame else 0
            self.digest += timeline.sound_digest
            self.damaged = timeline.damaged or decoder.errors > 0

    def _bounded(self, timeline: Timeline) -> Iterator[Timed]:
        stretch = self.stretch
        begin = stretch.start if stretch.snap else stretch.start - self.context
        if stretch.snap and begin:
            # Nothing before the next key packet is wanted, so it need not be read.
            keys = timeline.key_times()
            later = keys[bisect_left(keys, begin - _REORDER) :][:2]
            begin = min(later[0] + _REORDER, later[1] - _REORDER) if len(later) == 2 else begin
        for timed in timeline.packets(begin):
            if stretch.snap and timed.packet.is_keyframe:
                if self.start == math.inf and timed.time >= stretch.start:
                    self.start = timed.time + self.context
                if self.end == math.inf and timed.time >= stretch.end:
                    self.end = timed.time + self.context
            if self.start == math.inf:
                if timed.time >= stretch.end + self.context:
                    return
                continue
            if self.start >= self.end:
                return
            self.digest += packet_digest(timed.packet) if self.owns(max(timed.time, 0)) else 0
            yield timed
            if timeline.seconds(timed.packet.dts or 0) >= self.end + self.context:
                return

    def _tick(self, time: float) -> int:
        return tick(time, self.needs.rate)

    def _first_of_each_tick(self, packets: Iterator[Timed]) -> Iterator[Timed]:
        served = None
        for timed in packets:
            if self._tick(timed.time) != served:
                served = self._tick(timed.time)
                yield timed

    def _scheduled(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        served = -1
        skipped: list[Frame] = []
        sampled = -1
        for frame in frames:
            if frame.kind == "I" and is_dear(*frame.size):
                frame.is_sample, sampled = tick(frame.time, SAMPLING_RATE) > sampled, tick(frame.time, SAMPLING_RATE)
            if self._tick(frame.time) > served:
                served, frame.skipped, skipped = self._tick(frame.time), skipped, []
                yield frame
            else:
                skipped = [*skipped[1 - _HELD_SKIPPED :], frame]


@dataclass(frozen=True)
class Source:
    """A file, and its stereo layout."""

    path: Place
    stereo: str | None = None

    def read(self, start: float, end: float, needs: Needs) -> FrameReader:
        """The frames of a range, with no context."""
        return FrameReader(self.path, Stretch(start, end), needs, 0, self.stereo)


def _skimmable(timeline: Timeline) -> bool:
    """Skimming needs each packet's true time, and a whole picture in each key packet."""
    progressive = timeline.track.codec_context.field_order in (0, 1)
    return progressive and timeline.stamped and timeline.container.format.name not in ("avi", "asf", "mpeg", "gif")
