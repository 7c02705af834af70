"""Turn packets into frames with true times, going on past damage."""

from collections.abc import Iterable, Iterator

import av
from av.video.codeccontext import VideoCodecContext

from shotseek import limits, pulse
from shotseek.media.frame import Frame, Lens
from shotseek.media.packets import Timed, Timeline

_SKIPPABLE_STEP = 1 / 19
"""From this frame rate up, frames that no other refers to can be left out. Leaving out any other corrupts the rest."""
_LARGE_PIXELS = 1600 * 900
"""From this size up, the deblocking filter makes no visible difference to a shrunk picture."""


class Decoder:
    def __init__(self, timeline: Timeline, side: int, *, exact: bool) -> None:
        self.timeline, self.side, self.exact = timeline, side, exact
        self.lens: Lens | None = None
        self.errors = 0
        self._last: float | None = None
        self._codec: VideoCodecContext = timeline.track.codec_context
        self._codec.thread_count = 1
        self._codec.options = {"max_pixels": str(limits.FRAME_PIXELS)}
        if (
            not exact
            and self._codec.name in ("h264", "hevc")
            and self._codec.width * self._codec.height >= _LARGE_PIXELS
        ):
            self._codec.options["skip_loop_filter"] = "all"

    def frames(self, packets: Iterable[Timed]) -> Iterator[Frame]:
        """Decode a run of packets to its end, which leaves the decoder ready for a run from any key packet."""
        self._last, latest = None, 0.0
        for timed in packets:
            if not self.exact:
                self._codec.skip_frame = "NONREF" if timed.step < _SKIPPABLE_STEP else "DEFAULT"
            latest = timed.time
            yield from self._decode(timed.packet, latest)
        yield from self._decode(None, latest)
        self._codec.flush_buffers()

    def _decode(self, packet: "av.Packet[av.VideoStream] | None", packet_time: float) -> Iterator[Frame]:
        pulse.beat()
        try:
            pictures = self._codec.decode(packet)
        except av.FFmpegError as error:
            if isinstance(error, MemoryError):
                raise
            # Packets ahead of the first key packet are refused in any stream that was cut from a longer one.
            self.errors += self._last is not None
            return
        for decoded in pictures:
            if self.lens is None:
                shape = self.timeline.track.sample_aspect_ratio or self._codec.sample_aspect_ratio or 1
                self.lens = Lens(decoded, float(shape), self.side)
            stamp = decoded.best_effort_timestamp
            time = packet_time if stamp is None else self.timeline.seconds(stamp)
            if self._last is not None and time <= self._last:
                time = round(self._last + min(self.timeline.frame_seconds, 1e-3 if stamp is not None else 1), 6)
            self._last = time
            yield Frame(decoded, max(time, 0), self.lens)
