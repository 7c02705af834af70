"""The words inside a video file: its subtitle tracks, its closed captions, its title and its chapters."""

import re
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import Any

import av
from av.container import InputContainer

from shotseek import heartbeat
from shotseek.fs.paths import Place
from shotseek.media.container import open_media, open_video
from shotseek.media.cues import Cue, plain
from shotseek.media.packets import Timeline, track_packets

_CAPTION_DATA = re.compile(rb"GA94\x03(.)", re.DOTALL)
"""What opens ATSC A/53's caption data, in MPEG-2, H.264 and HEVC alike. The low bits count its three-byte groups."""
_CAPTION_CODECS = ("mpeg2video", "h264", "hevc")
_LAST_SECONDS = 4.0
"""How long a cue lasts if nothing says."""


def text_tracks(container: InputContainer) -> list[int]:
    """The indexes of the subtitle tracks that hold text, and not pictures."""
    tracks: Any = container.streams.subtitles
    return [track.index for track in tracks if track.codec_context and not track.codec_context.codec.bitmap_sub]


def headings(container: InputContainer) -> list[Cue]:
    """The file's title, with no length, and its chapters."""
    tags = {name.lower(): value for name, value in container.metadata.items()}
    found = [Cue(0, 0, plain(tags.get("title", "")))]
    for chapter in container.chapters():
        tick = float(chapter["time_base"] or 0)
        found.append(
            Cue(max(0, chapter["start"] * tick), chapter["end"] * tick, plain(chapter["metadata"].get("title", "")))
        )
    return [cue for cue in found if cue.text and not re.fullmatch(r"(?i)(chapter|kapitel)?[\s\d:.]*", cue.text)]


def track_cues(path: Place, index: int) -> list[Cue] | None:
    """The cues of one subtitle track, with their markup, or `None` if it holds pictures or cannot be decoded."""
    with open_media(path) as container:
        stream: Any = container.streams[index]
        if index not in text_tracks(container):
            return None
        origin = (container.start_time or 0) / av.time_base
        packets = (packet for packet in track_packets(path, container, stream) if packet.pts is not None)
        return _decoded(stream.codec_context, ((float(p.pts * stream.time_base) - origin, p) for p in packets))


def has_captions(codec: str, packet: "av.Packet[Any]") -> bool:
    """Whether a video packet carries closed captions."""
    return codec in _CAPTION_CODECS and bool(_CAPTION_DATA.search(memoryview(packet)[:4096]))


def closed_captions(path: Place) -> list[Cue]:
    """The CEA-608 captions in the main video track. They are taken from its packets, so no picture is decoded."""
    found = []
    with open_video(path) as opened:
        for timed in Timeline(*opened).packets():
            heartbeat.beat()
            head = bytes(memoryview(timed.packet)[:4096])
            for data in _CAPTION_DATA.finditer(head):
                found.append((timed.time, head[data.end() + 1 :][: 3 * (data[1][0] & 31)]))

    def packets() -> Iterator[tuple[float, Any]]:
        for time, data in sorted(found, key=lambda entry: entry[0]):
            packet = av.Packet(data)
            packet.pts, packet.time_base = round(max(time, 0) * 1000), Fraction(1, 1000)
            yield time, packet

    return _decoded(av.CodecContext.create("cc_dec", "r"), packets())


def _decoded(codec: Any, packets: Iterator[tuple[float, Any]]) -> list[Cue]:
    """A caption decoder gives a screen's text only when that is replaced, so it is asked for each change instead."""
    rolling, cues = codec.name == "cc_dec", list[Cue]()
    codec.options = {"real_time": "1"} if rolling else {}
    for time, packet in packets:
        with suppress(av.FFmpegError):
            for part in codec.decode(packet) if packet.size else ():
                text = " ".join(bytes(part.ass).split(b",", 8)[-1].decode(errors="replace").split())
                if rolling:
                    _roll(cues, time, text)
                elif text:
                    cues.append(
                        Cue(time, time + (float((packet.duration or 0) * packet.time_base) or _LAST_SECONDS), text)
                    )
    return cues


def _roll(cues: list[Cue], time: float, screen: str) -> None:
    """Add what is new on the screen: a line that grows is one cue, and so is one that moves up."""
    lines = [text for line in screen.split("\\N") if (text := plain(line))]
    if cues and cues[-1].end > time:
        cues[-1] = cues[-1]._replace(end=time)
    shown = [cue.text for cue in cues[-4:]]
    if lines and cues and lines[-1].startswith(cues[-1].text) and cues[-1].end == time:
        cues[-1] = Cue(cues[-1].start, time + _LAST_SECONDS, lines[-1])
    elif new := [line for line in lines if line not in shown] or lines[-1:]:
        cues += [Cue(time, time + _LAST_SECONDS, line) for line in new]
