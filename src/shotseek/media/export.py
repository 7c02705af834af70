"""Cut a range out of a video, exactly, with its sound."""

import heapq
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from fractions import Fraction
from itertools import chain, repeat, takewhile
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import OutputContainer
from av.video.reformatter import VideoReformatter

from shotseek.arrays import Picture
from shotseek.errors import AccessError, UsageError, access_error
from shotseek.fs.outputs import check_output
from shotseek.fs.paths import Place
from shotseek.media.container import open_video
from shotseek.media.decoder import Decoder
from shotseek.media.frame import Frame
from shotseek.media.packets import Timeline
from shotseek.media.packing import Packing
from shotseek.media.reading import SIDE, Source, Stretch
from shotseek.media.sound import blocks

_H264 = ("libx264", {"crf": "16", "preset": "veryfast"}, "aac")
_VP9 = ("libvpx-vp9", {"crf": "24", "b": "0", "deadline": "realtime", "cpu-used": "6"}, "libopus")
_KINDS = {".mp4": ("mp4", *_H264), ".mov": ("mov", *_H264), ".mkv": ("matroska", *_H264), ".webm": ("webm", *_VP9)}
TICK = Fraction(1, 120_000)
_SAMPLE_RATE = 48_000
_ANY_SIDE = 1 << 16

Packets = Iterator["av.Packet[Any]"]


def export(source: Place, stretch: Stretch, target: Path, *, force: bool = False) -> None:
    """The target appears only when it is whole."""
    if target.suffix.lower() not in _KINDS:
        raise UsageError(f"{target}: the name must end in {', '.join(_KINDS)}")
    check_output(target, force=force, sources=[source])
    container_name, video_codec, options, sound_codec = _KINDS[target.suffix.lower()]
    unfinished = target.with_name(f".shotseek-{os.urandom(4).hex()}.part")
    try:
        with ExitStack() as stack:
            timeline = Timeline(*stack.enter_context(open_video(source)))
            sounds = [track for track in timeline.container.streams.audio if track.codec_context is not None]
            with unfinished.open("xb") as file, av.open(file, "w", container_name) as output:
                streams = [_pictures(timeline, stretch, output, video_codec, options)]
                streams += [sound(source, track, stretch, output, sound_codec) for track in sounds]
                for packet in interleaved(streams):
                    output.mux(packet)
        unfinished.replace(target)
    except OSError as error:
        raise error if isinstance(error, AccessError) else access_error(target, error) from None
    finally:
        unfinished.unlink(missing_ok=True)


def shown(
    timeline: Timeline, stretch: Stretch, side: int = SIDE, packing: Packing | None = None, least_step: float = 1e-3
) -> Iterator[tuple[Frame, float, float]]:
    """Each frame that is on screen during the stretch, and from when until when."""
    decoder = Decoder(timeline, side, exact=True, threads=0, packing=packing)
    decoder.exact_from = stretch.start - 0.5
    held: Frame | None = None
    since = stretch.start
    for frame in takewhile(lambda f: f.time < stretch.end - 1e-4, decoder.frames(timeline.packets(stretch.start))):
        if held and frame.time > since + least_step:
            yield held, since, frame.time
            since = frame.time
        held = frame
    if held is None or timeline.reached <= stretch.start:
        raise UsageError("the video has no frame in that range")
    yield held, since, max(min(stretch.end, timeline.reached), since + 1e-3)


def frame_at(source: Source, time: float) -> Picture:
    """The picture that is on screen at a time, upright and at full size."""
    with open_video(source.path) as opened:
        frames = shown(Timeline(*opened), Stretch(time, time + 2e-3), _ANY_SIDE, Packing.parse(source.stereo))
        return next(frames)[0].picture(_ANY_SIDE)


def interleaved(streams: list[Packets]) -> Iterable["av.Packet[Any]"]:
    """The packets of several streams, in the order of their times."""
    return heapq.merge(*streams, key=lambda packet: (packet.dts or 0) * (packet.time_base or 0))


def encoded(
    stream: Any,
    frames: Iterator[tuple[Frame, float, float]],
    stretch: Stretch,
    picture: Callable[[Frame], av.VideoFrame],
) -> Packets:
    """Encode frames, each for as long as it was on screen."""
    lengths: dict[int | None, int] = {}

    def timed(packets: "list[av.Packet[Any]]") -> Packets:
        for packet in packets:
            packet.duration = lengths.pop(packet.pts, 0)
            yield packet

    for frame, since, until in frames:
        ready = picture(frame)
        ready.pts, ready.time_base = round((since - stretch.start) / TICK), TICK
        ready.pict_type = av.video.frame.PictureType.NONE
        lengths[ready.pts] = round((until - since) / TICK)
        yield from timed(stream.encode(ready))
    yield from timed(stream.encode(None))


def _pictures(
    timeline: Timeline, stretch: Stretch, output: OutputContainer, codec: str, options: dict[str, str]
) -> Packets:
    source, scaler = timeline.track, VideoReformatter()
    stream: Any = output.add_stream(codec, source.guessed_rate or 25, options)
    stream.codec_context.time_base = TICK

    def picture(frame: Frame) -> av.VideoFrame:
        if not stream.codec_context.is_open:
            _adopt_look(stream, frame.decoded, source.sample_aspect_ratio)
        return scaler.reformat(
            frame.decoded, stream.width, stream.height, stream.pix_fmt, dst_color_range=stream.color_range
        )

    return encoded(stream, shown(timeline, stretch), stretch, picture)


def _adopt_look(stream: Any, first: av.VideoFrame, pixel_shape: Fraction | None) -> None:
    """Keep the size, depth, colours and orientation."""
    stream.width, stream.height = first.width, first.height
    chroma = "444" if first.width % 2 or first.height % 2 else "420"
    stream.pix_fmt = f"yuv{chroma}p" + ("10le" if first.format.components[0].bits > 8 else "")
    encoder = stream.codec_context
    encoder.thread_type, encoder.sample_aspect_ratio = "FRAME", pixel_shape or Fraction(1)
    encoder.color_range = first.color_range
    if not first.format.is_rgb and not first.format.has_palette:
        encoder.colorspace, encoder.color_trc, encoder.color_primaries = (
            first.colorspace,
            first.color_trc,
            first.color_primaries,
        )
    if matrix := first.side_data.get("DISPLAYMATRIX"):
        stream.set_display_matrix(np.frombuffer(bytes(matrix), np.int32).tolist())


def sound(
    path: Place, track: AudioStream | None, stretch: Stretch, output: OutputContainer, codec: str, *, fill: bool = False
) -> Packets:
    """With `fill`, it is in stereo and lasts to the stretch's end, whatever the track."""
    layout = "stereo" if fill or not track else {1: "mono", 6: "5.1"}.get(track.codec_context.channels, "stereo")
    stream: Any = output.add_stream(codec, _SAMPLE_RATE, {"aac_coder": "fast"} if fill else {}, layout=layout)
    stream.bit_rate = 96_000 * av.AudioLayout(layout).nb_channels
    wanted = (stretch.end - stretch.start) * _SAMPLE_RATE

    def packets() -> Packets:
        written = 0
        heard = blocks(path, track.index, stretch.start, stretch.end, _SAMPLE_RATE, layout) if track else ()
        for samples in chain(heard, repeat(np.zeros((2, 4096), np.float32)) if fill else ()):
            if written >= wanted - 1:
                break
            kept = np.ascontiguousarray(samples[:, : round(min(wanted - written, samples.shape[1]))])
            piece = av.AudioFrame.from_ndarray(kept, "fltp", layout)
            piece.sample_rate, piece.pts, piece.time_base = _SAMPLE_RATE, written, Fraction(1, _SAMPLE_RATE)
            written += piece.samples
            yield from stream.encode(piece)
        yield from stream.encode(None)

    return packets()
