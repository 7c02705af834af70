"""A timeline as a CMX 3600 edit decision list."""

import re

from shotseek.export.timeline import Clip, Timeline
from shotseek.media.timecode import Timecode
from shotseek.notation import printable


def edl(timeline: Timeline) -> str:
    """An EDL has one rate, so the timecode of a source at another is converted to the timeline's."""
    record = timeline.code
    lines, drop = [f"TITLE: {timeline.title[:70]}", _mode(record)], record.drop
    for number, (clip, position, length) in enumerate(timeline.events, 1):
        code, first = _source(clip, record) if clip.path else (record, 0)
        first += round((length - 1) * abs(clip.speed)) * (clip.speed < 0)
        marks = [code.text(first), code.text(first + length), record.text(position), record.text(position + length)]
        reel = re.sub(r"[^A-Za-z0-9_-]", "_", clip.info.reel or "AX")[:32] if clip.path else "BL"
        tracks = "V" if not (clip.path and clip.info.has_sound) else "AA/V" if clip.info.width else "AA"
        lines += [
            "",
            *[_mode(code)] * (code.drop != drop),
            f"{number:03}  {reel:8} {tracks:5} C        {' '.join(marks)}",
        ]
        if clip.speed != 1:
            lines.append(f"M2   {reel:8}       {clip.speed * round(record.rate):05.1f}    {code.text(first)}")
        if clip.path:
            lines += [f"* FROM CLIP NAME: {clip.name}", f"* SOURCE FILE: {printable(clip.path)}"]
        lines += [f"* COMMENT: {printable(clip.note)}"] if clip.note else []
        drop = code.drop
    return "\n".join(lines) + "\n"


def _source(clip: Clip, record: Timecode) -> tuple[Timecode, int]:
    """How a clip's source is counted, and its first frame. The hours, minutes and seconds are the source's own."""
    own, first = clip.code, clip.code.origin + clip.first
    if round(own.rate) == round(record.rate):
        return own, first
    if own.rate.denominator == 2:
        return record, round(first * record.rate / own.rate)
    hours, minutes, seconds, frames = map(int, re.split("[:;]", own.text(first)))
    base = round(record.rate)
    return Timecode(record.rate), ((hours * 60 + minutes) * 60 + seconds) * base + frames * base // round(own.rate)


def _mode(code: Timecode) -> str:
    return "FCM: DROP FRAME" if code.drop else "FCM: NON-DROP FRAME"
