"""The cues of subtitle tracks inside a video."""

import re
from typing import Any, NamedTuple

import av

from shotseek.fs.paths import Place
from shotseek.media.container import open_video


class Cue(NamedTuple):
    """Some words, and when they are said or shown."""

    start: float
    end: float
    text: str


def track_cues(path: Place, index: int) -> list[Cue] | None:
    """The cues of one subtitle track, or `None` if it holds pictures or cannot be decoded."""
    with open_video(path) as (container, _):
        stream: Any = container.streams[index]
        if stream.codec_context is None or not stream.codec_context.codec.text_sub:
            return None
        origin, cues = (container.start_time or 0) / av.time_base, []
        for packet in container.demux(stream):
            if packet.size and packet.pts is not None:
                start = float(packet.pts * packet.time_base) - origin
                end = start + float((packet.duration or 0) * packet.time_base)
                cues += [Cue(start, end, text) for part in packet.decode() if (text := _plain(part.dialogue))]
        return cues


def _plain(dialogue: bytes) -> str:
    return re.sub(r"\s+", " ", dialogue.decode(errors="replace")).strip()
