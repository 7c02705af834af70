"""Times and dates as people type them, and times and names as people read them."""

import math
import re
import unicodedata
from collections.abc import Sequence
from datetime import date, datetime

from shotseek.errors import UsageError

_NUMBER = r"(?:\d+(?:[.,]\d*)?|[.,]\d+)"
_CLOCK = re.compile(rf"(?:(?:(\d+):)?(\d+):)?({_NUMBER})")
_UNITS = re.compile(
    rf"(?:({_NUMBER})h(?:ours?|rs?)?)?(?:({_NUMBER})m(?:in(?:ute)?s?)?)?(?:({_NUMBER})s(?:ec(?:ond)?s?)?)?"
)


def parse_time(typed: str | float) -> float:
    """Seconds, from `90`, `90.5`, `90,5`, `1:30`, `0:01:30.5` or `1m30s`."""
    if not isinstance(typed, str):
        if not math.isfinite(typed) or typed < 0:
            raise UsageError(f"a time must be 0 or more seconds, not {typed}")
        return float(typed)
    text = re.sub(r"\s*([a-z:]+)\s*", r"\1", unicodedata.normalize("NFKC", typed).strip().lower())
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise UsageError(f"the time {typed!r} is ambiguous: write {text.replace(',', '')} or {text.replace(',', '.')}")
    if re.fullmatch(r"\d+:\d+:\d+[:;]\d+", text):
        raise UsageError(f"{typed!r} is a timecode: give the time as a player shows it, [h:]mm:ss[.fff]")
    clock = _CLOCK.fullmatch(text)
    match = clock or _UNITS.fullmatch(text)
    if not match or not text or len(text) > 40:
        raise UsageError(f"{typed!r} is not a time: give seconds or [h:]mm:ss[.fff]")
    hours, minutes, seconds = (float((part or "0").replace(",", ".")) for part in match.groups())
    if clock and ((match[2] and seconds >= 60) or (match[1] and minutes >= 60)):
        raise UsageError(f"{typed!r} is not a time: minutes and seconds run from 0 to 59")
    return hours * 3600 + minutes * 60 + seconds


def parse_date(typed: str | date) -> datetime:
    """The first instant of the day, month or year typed, in local time unless it names a zone."""
    if isinstance(typed, date):
        return (typed if isinstance(typed, datetime) else datetime(typed.year, typed.month, typed.day)).astimezone()
    from dateutil import parser

    text = re.sub(r"[‐-―]", "-", unicodedata.normalize("NFKC", typed).strip())
    text = re.sub(r"^(\d{4}):(\d\d):(\d\d)", r"\1-\2-\3", text)  # As EXIF writes it.
    orders = [False] if re.match(r"\d{4}", text) else [False, True]
    try:
        if not re.search(r"\d{4}", text):
            raise UsageError(f"the date {typed!r} needs a four-digit year, as in 2024-03-31")
        readings = sorted({parser.parse(text, default=datetime(2000, 1, 1), dayfirst=o).astimezone() for o in orders})
    except UsageError:
        raise
    except (ValueError, OverflowError, OSError) as error:
        raise UsageError(f"{typed!r} is not a date: write it as 2024-03-31") from error
    if len(readings) > 1:
        raise UsageError(f"the date {typed!r} is ambiguous: write {readings[0]:%Y-%m-%d} or {readings[1]:%Y-%m-%d}")
    return readings[0]


def parse_pairs(typed: Sequence[str] | None) -> dict[str, str]:
    """From a list of `NAME=VALUE`."""
    for pair in typed or ():
        if "=" not in pair:
            raise UsageError(f"{pair!r} needs the form NAME=VALUE")
    return {name: value for name, _, value in (pair.partition("=") for pair in typed or ())}


def clock(seconds: float) -> str:
    """`m:ss.f`, or `h:mm:ss.f` from one hour on."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{tenths / 10:04.1f}" if hours else f"{minutes}:{tenths / 10:04.1f}"


def has_stray_bytes(text: str) -> bool:
    """Whether it was read from bytes that are not UTF-8."""
    return any("\ud800" <= character <= "\udfff" for character in text)


def printable(text: object) -> str:
    """Spell out control characters and stray bytes, so that a name cannot drive a terminal or break a line."""

    def spell(match: re.Match[str]) -> str:
        code = ord(match[0])
        return f"\\x{code - 0xDC00:02x}" if 0xDC80 <= code <= 0xDCFF else ascii(match[0])[1:-1]

    return re.sub("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]", spell, str(text))


def count(number: int, noun: str) -> str:
    """A number with its noun, in the plural if need be."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    """Seconds in the unit that suits them."""
    return (
        f"{seconds / 3600:.1f} h"
        if seconds >= 3600
        else f"{seconds / 60:.1f} min"
        if seconds >= 60
        else f"{seconds:.1f} s"
    )


def parse_box(typed: str | Sequence[float]) -> tuple[float, float, float, float]:
    """Left, top, width and height as fractions of a picture, from `0.1,0.2,0.5,0.5` or the same in per cent."""
    words = (
        re.split(r"[,;\s]+", unicodedata.normalize("NFKC", typed).strip(" ()[]")) if isinstance(typed, str) else typed
    )
    try:
        x, y, width, height = (
            float(w[:-1]) / 100 if isinstance(w, str) and w.endswith("%") else float(w) for w in words
        )
    except (TypeError, ValueError):
        x = y = width = height = math.nan
    if not (0 <= x < x + width <= 1.001 and 0 <= y < y + height <= 1.001):
        raise UsageError(f"a box is X,Y,W,H in fractions of the picture, as 0.25,0.1,0.5,0.4, not {str(typed)[:60]!r}")
    return x, y, width, height
