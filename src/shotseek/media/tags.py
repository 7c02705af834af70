"""What a file says of when and how it was recorded, wherever it says it."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from fractions import Fraction
from typing import Any

_AVCHD_DATE = re.compile(rb"MDPM.\x18(.{4})\x19(.{4})", re.DOTALL)
"""In H.264 user data, as binary-coded decimals: zone, century, year, month; day, hour, minute, second."""
_DV_DATE = re.compile(rb"\x62.(...)\x63.(...)", re.DOTALL)
"""Two packs of DV's auxiliary data (IEC 61834): day, month, year; second, minute, hour."""
_GROUP_START = re.compile(rb"\x00\x00\x01\xb8(.{4})", re.DOTALL)
_NAME_DATE = re.compile(r"(?<!\d)((?:19[5-9]|20[0-4])\d)([-_. ]?)(0[1-9]|1[0-2])\2([0-3]\d)(?:(?!\d)|(?=\d{6}(?!\d)))")


def frame_rate(track: Any) -> Fraction:
    """A raw stream's own rate, and for uneven stamps their average, where FFmpeg would guess a multiple."""
    stated, guessed, average = track.codec_context.framerate, track.guessed_rate, track.average_rate
    if track.container.format.name in ("h264", "hevc") and stated:
        return Fraction(stated)
    if guessed and average and guessed > max(61, 1.5 * average):
        return Fraction(average)
    return Fraction(guessed or average or 25)


def _decimal(value: int) -> int:
    return int(f"{value:x}")


def date_in_packet(codec: str, packet: bytes) -> datetime | None:
    """As AVCHD and DV camcorders write it."""
    with suppress(ValueError):
        if codec == "h264" and (found := _AVCHD_DATE.search(packet.replace(b"\0\0\3", b"\0\0"))):
            zone, (century, year, month), (day, hour, minute, second) = (
                found[1][0],
                map(_decimal, found[1][1:]),
                map(_decimal, found[2]),
            )
            offset = timedelta(minutes=30 * (zone & 0x1F)) * (-1 if zone & 0x20 else 1)
            return datetime(100 * century + year, month, day, hour, minute, second, tzinfo=timezone(offset))
    for found in _DV_DATE.finditer(packet[240:480]) if codec == "dvvideo" else ():
        with suppress(ValueError):
            masks = zip(found[1] + found[2], (0x3F, 0x1F, 0xFF, 0x7F, 0x7F, 0x3F), strict=True)
            day, month, year, second, minute, hour = (_decimal(byte & mask) for byte, mask in masks)
            moment = datetime(year + (1900 if year >= 70 else 2000), month, day, hour, minute, second)
            return None if moment.year == 1970 else moment.astimezone()
    return None


def timecode_in_packet(codec: str, packet: bytes) -> str | None:
    """MPEG-2's, from the header of its first group of pictures, unless that is zero."""
    if codec != "mpeg2video" or not (found := _GROUP_START.search(packet[:2000])):
        return None
    bits = int.from_bytes(found[1])
    parts = bits >> 26 & 31, bits >> 20 & 63, bits >> 13 & 63, bits >> 7 & 63
    hours, minutes, seconds, frames = parts
    return f"{hours:02}:{minutes:02}:{seconds:02}{';' if bits >> 31 else ':'}{frames:02}" if any(parts) else None


def date_in_name(name: str) -> datetime | None:
    """As phones and messengers name their files: `VID-20090614-WA0001`, `2009-06-14 party`. It is noon, local time."""
    with suppress(ValueError):
        if found := _NAME_DATE.search(name):
            return datetime(int(found[1]), int(found[3]), int(found[4]), 12)
    return None


def local_time(recorded: datetime) -> datetime:
    """What a clock showed where it was recorded. Most files give UTC, and so say nothing of the place."""
    return recorded if recorded.tzinfo == UTC else recorded.replace(tzinfo=None)
