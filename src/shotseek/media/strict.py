"""Decode one track in full, and raise `BadFileError` at the first sign of damage, which players conceal."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import av
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from shotseek import heartbeat, limits
from shotseek.arrays import Array
from shotseek.errors import BadFileError
from shotseek.fs.paths import Place
from shotseek.media.container import open_video
from shotseek.media.frame import DisplayTransform
from shotseek.media.hdr import HDR_TRANSFERS
from shotseek.media.packets import Timeline
from shotseek.media.probe import claimed_seconds, is_cut_short
from shotseek.notation import clock

_STRICT = {"err_detect": "crccheck+explode", "max_pixels": str(limits.FRAME_PIXELS)}
_EXTRAS = {
    "A53_CC": "closed captions",
    "STEREO3D": "a stereo layout",
    "SPHERICAL": "a 360-degree projection",
    "ICC_PROFILE": "a colour profile",
    "MASTERING_DISPLAY_METADATA": "HDR metadata",
    "CONTENT_LIGHT_LEVEL": "HDR metadata",
    "DYNAMIC_HDR_PLUS": "HDR10+",
    "DYNAMIC_HDR_VIVID": "HDR Vivid",
    "DOVI_METADATA": "Dolby Vision",
}
_WIDE_PRIMARIES = (9, 10, 11, 12)
"""BT.2020, XYZ and the two P3s, as numbered in ITU-T H.273."""


@dataclass(frozen=True)
class PictureFormat:
    """How a video track's pictures are stored. The sizes are of the upright picture."""

    width: int
    height: int
    aspect: float
    """Width over height, as displayed."""
    turn: tuple[bool, int, int]
    bits: int
    colour_share: float
    """How many colour samples there are for each pixel: 0.25 in 4:2:0, and 0 in grey."""
    extras: frozenset[str]
    """What else a copy could lose, in words."""


@dataclass(frozen=True)
class Planes:
    """One upright picture as 8-bit Y, U and V in video range, the last two at half the size."""

    time: float
    luma: Array
    chroma: Array
    captions: bytes


def _decoded(path: Place, index: int, options: dict[str, str]) -> Iterator[tuple[float, Any, Any]]:
    """Each frame of a track, with its time and its stream."""
    with open_video(path) as (container, _):
        stream: Any = container.streams[index]
        if stream.codec_context is None:
            raise BadFileError(path, "one of its tracks cannot be decoded")
        codec, origin, time = stream.codec_context, (container.start_time or 0) / av.time_base, 0.0
        codec.options, codec.thread_type = _STRICT | options, "AUTO"
        timeline = Timeline(container, stream) if stream.type == "video" else None
        packets = (timed.packet for timed in timeline.packets()) if timeline else container.demux(stream)
        try:
            for packet in _then_flush(packets):
                heartbeat.beat()
                if packet is not None and packet.is_corrupt:
                    raise _damaged(path, time)
                for frame in codec.decode(packet):
                    stamp = frame.best_effort_timestamp if timeline else frame.pts
                    step = timeline.frame_seconds if timeline else frame.samples / frame.sample_rate
                    time = time + step if stamp is None else float(stamp * stream.time_base) - origin
                    if frame.is_corrupt:
                        raise _damaged(path, time)
                    yield time, frame, stream
        except av.FFmpegError as error:
            raise _damaged(path, time) from error
        if timeline and (
            timeline.damaged or is_cut_short(claimed_seconds(timeline), timeline.reached, timeline.frame_seconds)
        ):
            raise _damaged(path, time)


def _then_flush(packets: Iterator[Any]) -> Iterator[Any]:
    yield from (packet for packet in packets if packet.size)
    yield None


def _damaged(path: Place, time: float) -> BadFileError:
    return BadFileError(path, f"damaged or cut short at {clock(max(time, 0))}")


def check_track(path: Place, index: int) -> None:
    """Decode a track only to find damage. That lies in the bit stream, so the deblocking filter is left out."""
    for _ in _decoded(path, index, {"skip_loop_filter": "all"}):
        pass


def _display(frame: av.VideoFrame, stream: Any) -> DisplayTransform:
    shape = stream.sample_aspect_ratio or stream.codec_context.sample_aspect_ratio or 1
    return DisplayTransform(frame, float(shape), 0, has_vectors=False)


def picture_format(path: Place, index: int) -> PictureFormat:
    """The format of a video track's first frame."""
    for _, frame, stream in _decoded(path, index, {}):
        display, parts = _display(frame, stream), frame.format.components
        width, height = (frame.height, frame.width) if display.transposed else (frame.width, frame.height)
        extras = {words for name, words in _EXTRAS.items() if frame.side_data.get(name)}
        extras |= {"HDR"} if frame.color_trc in HDR_TRANSFERS else set()
        extras |= {"a wide colour gamut"} if frame.color_primaries in _WIDE_PRIMARIES else set()
        extras |= {"interlaced fields"} if frame.interlaced_frame else set()
        share = parts[1].width * parts[1].height / (frame.width * frame.height) if len(parts) > 2 else 0
        shown, turn = display.display_size(frame), (display.transposed, display.flips[0].step, display.flips[1].step)
        return PictureFormat(
            width, height, shown[0] / shown[1], turn, parts[0].bits, round(share, 1), frozenset(extras)
        )
    raise BadFileError(path, "one of its tracks has no picture")


def pictures(path: Place, index: int, width: int, height: int) -> Iterator[Planes]:
    """Every frame of a video track at this upright size, which must be even."""
    scaler, display, size = VideoReformatter(), None, None
    for time, frame, stream in _decoded(path, index, {}):
        display, size = display or _display(frame, stream), size or (frame.width, frame.height)
        if size != (frame.width, frame.height):
            raise BadFileError(path, f"its size changes at {clock(time)}")
        across, down = (height, width) if display.transposed else (width, height)
        scaled = scaler.reformat(
            frame, across, down, "yuv420p", interpolation="LANCZOS", dst_color_range=ColorRange.MPEG
        )
        values = scaled.to_ndarray()
        luma, chroma = values[:down], np.dstack(list(values[down:].reshape(2, down // 2, across // 2)))
        luma, chroma = (
            np.ascontiguousarray((p.swapaxes(0, 1) if display.transposed else p)[display.flips]) for p in (luma, chroma)
        )
        yield Planes(time, luma, chroma, bytes(frame.side_data.get("A53_CC") or b""))


def samples(path: Place, index: int, channel_layout: str, rate: int) -> Iterator[tuple[float, Array]]:
    """A sound track in blocks of channels x samples, each with the time of the packet that it ends in."""
    resampler = av.AudioResampler("fltp", channel_layout, rate)
    for time, frame, _ in _decoded(path, index, {}):
        try:
            yield from ((time, part.to_ndarray()) for part in resampler.resample(frame))
        except ValueError as error:
            raise BadFileError(path, f"its sound format changes at {clock(max(time, 0))}") from error
