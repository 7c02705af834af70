"""A transcript as plain text, SRT or WebVTT."""

import html
from collections.abc import Sequence
from typing import Literal

from shotseek.notation import clock, printable
from shotseek.results import Line

TranscriptFormat = Literal["txt", "srt", "vtt"]


def render_transcript(lines: Sequence[Line], kind: TranscriptFormat) -> str:
    """Plain text names each line's source, if there are several."""
    if kind == "txt":
        mixed = len({line.source for line in lines}) > 1
        return "".join(f"{clock(line.start)}  {f'[{line.source}] ' * mixed}{printable(line.text)}\n" for line in lines)
    cues, point = [], "," if kind == "srt" else "."
    for number, line in enumerate(lines, 1):
        text = line.text.replace("-->", "→") if kind == "srt" else html.escape(line.text, quote=False)
        cues.append(f"{number}\n{_stamp(line.start, point)} --> {_stamp(line.end, point)}\n{printable(text)}\n\n")
    return "WEBVTT\n\n" * (kind == "vtt") + "".join(cues)


def _stamp(time: float, point: str) -> str:
    seconds, thousandths = divmod(round(time * 1000), 1000)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{point}{thousandths:03}"
