"""Turn packets into frames with true times, going on past damage."""

import math
from collections.abc import Generator, Iterable, Iterator
from typing import Any, cast

import av
from av.video.codeccontext import VideoCodecContext

from shotseek import heartbeat, limits
from shotseek.media.frame import DisplayTransform, Frame
from shotseek.media.packets import Timed, Timeline
from shotseek.media.packing import Packing

_SKIPPABLE_STEP = 1 / 19
"""From this frame rate up, frames that no other refers to can be left out."""
_WITH_VECTORS = ("h264", "mpeg4", "mpeg2video", "mpeg1video")
_VECTOR_PIXELS = 2048 * 1152
"""Vectors are of use only beside their full-size frames, and a group of larger ones would fill the memory."""
_LARGE_PIXELS = 1600 * 900
"""From this size up, the deblocking filter makes no visible difference to a shrunk picture."""


class Decoder:
    """Decodes one video track. Unless `exact`, it leaves out what a small picture does not need."""

    def __init__(
        self,
        timeline: Timeline,
        side: int,
        *,
        exact: bool,
        threads: int = 1,
        vectors: bool = False,
        packing: Packing | None = None,
    ) -> None:
        self.timeline, self.side, self.exact, self.packing = timeline, side, exact, packing
        self.display: DisplayTransform | None = None
        self.errors = 0
        self.exact_from = -math.inf
        """Frames before this time serve only to reach those after it."""
        self._last: float | None = None
        self._codec: VideoCodecContext = timeline.track.codec_context
        self._codec.thread_count, self._codec.thread_type = threads, "AUTO"
        if threads == 1 and self._codec.width * self._codec.height > _VECTOR_PIXELS:
            # One such picture takes so long that a core which has run out of tasks should help with its rows.
            self._codec.thread_count, self._codec.thread_type = 2, "SLICE"
        self._codec.options = {"max_pixels": str(limits.FRAME_PIXELS)}
        self._vectors = vectors and not packing and self._codec.name in _WITH_VECTORS
        self._vectors &= self._codec.width * self._codec.height <= _VECTOR_PIXELS
        if self._vectors:
            self._codec.options["flags2"] = "+export_mvs"
        large = self._codec.width * self._codec.height >= _LARGE_PIXELS
        if not exact and large and self._codec.name in ("h264", "hevc"):
            self._codec.options["skip_loop_filter"] = "all"

    def frames(self, packets: Iterable[Timed]) -> Generator[Frame, None, None]:
        """Decode a run of packets that starts at a key packet. One run must end before the next begins."""
        self._last, latest = None, 0.0
        if self._codec.is_open:
            self._codec.flush_buffers()
        for timed in packets:
            skippable = timed.step < _SKIPPABLE_STEP and not (self.exact and timed.time > self.exact_from)
            self._codec.skip_frame = cast(Any, "NONREF" if skippable else "DEFAULT")
            latest = timed.time
            yield from self._decode(timed.packet, latest)
        yield from self._decode(None, latest)

    def _decode(self, packet: "av.Packet[av.VideoStream] | None", packet_time: float) -> Iterator[Frame]:
        heartbeat.beat()
        try:
            pictures = self._codec.decode(packet)
        except av.FFmpegError as error:
            if isinstance(error, MemoryError):
                raise
            # Packets ahead of the first key packet are refused in any stream that was cut from a longer one.
            self.errors += self._last is not None
            return
        for decoded in pictures:
            if self.display is None:
                shape = self.timeline.track.sample_aspect_ratio or self._codec.sample_aspect_ratio or 1
                self.display = DisplayTransform(
                    decoded, float(shape), self.side, has_vectors=self._vectors, packing=self.packing
                )
            stamp = decoded.best_effort_timestamp
            stamp = decoded.dts if self.timeline.is_in_decoding_order else stamp
            time = packet_time if stamp is None else self.timeline.seconds(stamp)
            if self.timeline.is_in_decoding_order and stamp is not None:
                # The frame bears the time of the packet that let it out of the decoder.
                time = round(time - self._codec.reorder_depth * self.timeline.frame_seconds, 6)
            if self._last is not None and time <= self._last:
                time = round(self._last + min(self.timeline.frame_seconds, 1e-3 if stamp is not None else 1), 6)
            self._last = time
            yield Frame(decoded, max(time, 0), self.display)
