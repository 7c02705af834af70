"""Convert a range of any video to what every browser plays: fragmented MP4, with H.264 and AAC."""

from collections.abc import Callable
from itertools import takewhile
from pathlib import Path
from typing import Any

import av
from av.container import OutputContainer
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from shotseek.fs.paths import Place
from shotseek.media.container import open_video
from shotseek.media.export import TICK, Packets, encoded, interleaved, shown, sound
from shotseek.media.packets import Timeline
from shotseek.media.packing import Packing
from shotseek.media.reading import Source, Stretch
from shotseek.results import VideoInfo

_MOST_RATE = 30
_SOUND_TYPES = {
    ".mp3": "audio/mpeg",
    ".wav": "audio/wav",
    ".flac": "audio/flac",
    ".m4a": "audio/mp4",
    ".aac": "audio/aac",
}
_SOUND_TYPES |= dict.fromkeys((".ogg", ".oga", ".opus"), "audio/ogg")
_FRAGMENTS = {"movflags": "empty_moov+default_base_moof+frag_keyframe", "frag_duration": "200000", "flush_packets": "1"}
_QUICK = {"crf": "24", "preset": "ultrafast", "tune": "zerolatency", "g": "30"}


def direct_type(path: Place, info: VideoInfo) -> str | None:
    """The media type of a file that browsers play as it is. QuickTime's sound is often PCM, which they drop."""
    suffix = path.suffix.lower()
    if not info.width:
        return _SOUND_TYPES.get(suffix)
    if info.stereo or info.codec not in ("h264", "vp8", "vp9", "av1") or (suffix == ".mov" and info.has_sound):
        return None
    return {".mp4": "video/mp4", ".m4v": "video/mp4", ".mov": "video/mp4", ".webm": "video/webm"}.get(suffix)


def convert(source: Source, stretch: Stretch, side: int, target: Path, is_wanted: Callable[[], bool]) -> bool:
    """The target can be played as it grows. It always has sound, if only silence. Says whether it got to the end."""
    with (
        open_video(source.path) as opened,
        target.open("ab", buffering=0) as file,
        av.open(file, "w", "mp4", _FRAGMENTS) as output,
    ):
        timeline = Timeline(*opened)
        track = next((track for track in timeline.container.streams.audio if track.codec_context is not None), None)
        streams = [
            _pictures(timeline, Packing.parse(source.stereo), stretch, side, output),
            sound(source.path, track, stretch, output, "aac", fill=True),
        ]
        for packet in takewhile(lambda _: is_wanted(), interleaved(streams)):
            output.mux(packet)
    return is_wanted()


def _pictures(
    timeline: Timeline, packing: Packing | None, stretch: Stretch, side: int, output: OutputContainer
) -> Packets:
    """Upright, in their true shape, of one eye, and tone-mapped, as the channels see them."""
    stream: Any = output.add_stream("libx264", _MOST_RATE, _QUICK)
    stream.codec_context.time_base = TICK
    scaler, first = VideoReformatter(), True

    def picture(frame: Any) -> av.VideoFrame:
        nonlocal first
        if first:
            scale, first = min(1, side / max(frame.size)), False
            stream.width, stream.height = (max(2, round(length * scale / 2) * 2) for length in frame.size)
            stream.codec_context.colorspace = 1
        rgb = av.VideoFrame.from_ndarray(frame.rgb(stream.width, stream.height))
        return scaler.reformat(rgb, format="yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG)

    return encoded(stream, shown(timeline, stretch, side, packing, 0.8 / _MOST_RATE), stretch, picture)
