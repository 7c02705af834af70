"""Cut a range out of a video, exactly, with its sound."""

import heapq
import os
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from fractions import Fraction
from itertools import chain, repeat, takewhile
from pathlib import Path
from typing import Any, Literal

import av
import numpy as np
from av.audio.stream import AudioStream
from av.codec.context import Flags
from av.container import OutputContainer
from av.video.reformatter import VideoReformatter

from shotseek.arrays import Picture
from shotseek.errors import AccessError, UsageError, access_error
from shotseek.fs.outputs import check_output
from shotseek.fs.paths import Place
from shotseek.media.container import has_picture, main_track, open_media, open_video
from shotseek.media.decoder import Decoder
from shotseek.media.frame import Frame
from shotseek.media.packets import Timeline, track_packets
from shotseek.media.packing import Packing
from shotseek.media.probe import probe
from shotseek.media.reading import SIDE, Source, Stretch
from shotseek.media.sound import blocks
from shotseek.media.tags import frame_rate
from shotseek.media.timecode import Timecode
from shotseek.results import VideoInfo

_H264 = ("libx264", {"crf": "16", "preset": "veryfast"}, "aac")
_VP9 = ("libvpx-vp9", {"crf": "24", "b": "0", "deadline": "realtime", "cpu-used": "6"}, "libopus")
_PRORES = ("prores_ks", {"profile": "3"}, "pcm_s24le")
Codec = Literal["h264", "prores", "copy"]
_KINDS = {".mp4": ("mp4", *_H264), ".mov": ("mov", *_H264), ".mkv": ("matroska", *_H264), ".webm": ("webm", *_VP9)}
TICK = Fraction(1, 120_000)
_SAMPLE_RATE = 48_000
_ANY_SIDE = 1 << 16

Packets = Iterator["av.Packet[Any]"]


def export(source: Place, stretch: Stretch, target: Path, *, force: bool = False, codec: Codec | None = None) -> None:
    """The target appears only when it is whole. A `copy` encodes nothing, and so starts at the key packet before."""
    if target.suffix.lower() not in _KINDS:
        raise UsageError(f"{target}: the name must end in {', '.join(_KINDS)}")
    container_name, video_codec, options, sound_codec = _KINDS[target.suffix.lower()]
    if codec == "prores":
        video_codec, options, sound_codec = _PRORES
    if (codec == "prores" and container_name not in ("mov", "matroska")) or (
        codec == "h264" and container_name == "webm"
    ):
        raise UsageError(f"{target}: a file of this kind cannot hold {codec}: name it .mov")
    check_output(target, force=force, sources=[source])
    unfinished = target.with_name(f".shotseek-{os.urandom(4).hex()}.part")
    tags = _tags(probe(source, or_sound=True).info, stretch.start)
    try:
        with (
            open_media(source) as container,
            unfinished.open("xb") as file,
            av.open(file, "w", container_name) as output,
        ):
            sounds = [track for track in container.streams.audio if track.codec_context is not None]
            timeline = Timeline(container, main_track(source, container)) if has_picture(container) else None
            if codec == "copy" and timeline:
                streams = _copied(source, timeline, stretch, output)
            else:
                streams = [_pictures(timeline, stretch, output, video_codec, options)] if timeline else []
                streams += [sound(source, track, stretch, output, sound_codec) for track in sounds]
                output.metadata.update(tags)
            output.metadata.update({name: tags[name] for name in tags.keys() - {"timecode"}})
            for packet in interleaved(streams):
                output.mux(packet)
        unfinished.replace(target)
    except OSError as error:
        raise error if isinstance(error, AccessError) else access_error(target, error) from None
    finally:
        unfinished.unlink(missing_ok=True)


def _tags(info: VideoInfo, start: float) -> dict[str, str]:
    """The date and the timecode of the first frame."""
    tags, code = {}, Timecode.of(info)
    if info.recorded:
        tags["creation_time"] = (info.recorded + timedelta(seconds=start)).isoformat()
    if info.timecode:
        tags["timecode"] = code.text(code.frames(start, start)[0])
    return tags


def _copied(source: Place, timeline: Timeline, stretch: Stretch, output: OutputContainer) -> list[Packets]:
    pictures = takewhile(
        lambda timed: timeline.seconds(timed.packet.dts or 0) < stretch.end, timeline.packets(stretch.start)
    )
    if (first := next(pictures, None)) is None:
        raise UsageError("the video has no frame in that range")
    origin = first.time + timeline.origin

    def moved(packets: Packets, stream: Any) -> Packets:
        for packet in packets:
            shift, stamp = round(origin / (packet.time_base or 1)), packet.dts if packet.pts is None else packet.pts
            packet.pts, packet.dts = (stamp or 0) - shift, None if packet.dts is None else packet.dts - shift
            packet.stream = stream
            yield packet

    def heard(index: int) -> Packets:
        with open_media(source) as own:
            for packet in track_packets(source, own, own.streams[index], first.time):
                time = float((packet.pts or 0) * (packet.time_base or 0)) - timeline.origin
                if time >= stretch.end:
                    return
                yield from [packet] if time >= first.time else []

    tracks: list[Any] = [timeline.track, *timeline.container.streams.audio]
    try:
        streams = [output.add_stream_from_template(track) for track in tracks]
    except ValueError as error:
        raise UsageError(
            f"{source}: its tracks cannot be copied into this kind of file ({error}): name it .mkv"
        ) from error
    sources = [(timed.packet for timed in chain([first], pictures)), *(heard(track.index) for track in tracks[1:])]
    return list(map(moved, sources, streams))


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
    stream: Any = output.add_stream(codec, frame_rate(source), options)
    stream.codec_context.time_base = TICK

    def picture(frame: Frame) -> av.VideoFrame:
        if not stream.codec_context.is_open:
            _adopt_look(stream, frame.decoded, source.sample_aspect_ratio)
        return scaler.reformat(
            _fitted(frame, stream), stream.width, stream.height, stream.pix_fmt, dst_color_range=stream.color_range
        )

    return encoded(stream, shown(timeline, stretch), stretch, picture)


def _fitted(frame: Frame, stream: Any) -> av.VideoFrame:
    """A picture whose shape has changed in mid-stream gets bars."""
    decoded, shape = frame.decoded, float(stream.codec_context.sample_aspect_ratio or 1) * stream.width / stream.height
    own = decoded.width * frame.stored_pixel_shape / decoded.height
    if abs(own / shape - 1) < 0.03:
        return decoded
    width, height = round(stream.width * min(1, own / shape)), round(stream.height * min(1, shape / own))
    left, top = (stream.width - width) // 2, (stream.height - height) // 2
    bars = [(top, stream.height - height - top), (left, stream.width - width - left), (0, 0)]
    return av.VideoFrame.from_ndarray(np.pad(decoded.to_ndarray(width=width, height=height, format="rgb24"), bars))  # type: ignore[arg-type]


def _adopt_look(stream: Any, first: av.VideoFrame, pixel_shape: Fraction | None) -> None:
    """Keep the size, depth, colours and orientation."""
    stream.width, stream.height = first.width, first.height
    chroma = "444" if first.width % 2 or first.height % 2 else "420"
    stream.pix_fmt = f"yuv{chroma}p" + ("10le" if first.format.components[0].bits > 8 else "")
    encoder = stream.codec_context
    if encoder.name == "prores_ks":
        stream.pix_fmt = "yuv422p10le"
    if first.interlaced_frame and first.height % 4 == 0:
        encoder.flags |= Flags.interlaced_dct | Flags.interlaced_me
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
