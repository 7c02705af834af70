"""Hits as CSV, as an EDL, or as a timeline in OpenTimelineIO's or Final Cut Pro 7's format."""

import re
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, Literal

from shotseek.errors import import_extra
from shotseek.export.timecode import Timecode
from shotseek.notation import printable
from shotseek.results import Hit, VideoInfo
from shotseek.spreadsheet import csv_text

Format = Literal["csv", "edl", "otio", "xml"]
Sources = Sequence[tuple[Hit, VideoInfo]]

_TITLE = "shotseek hits"


def render(sources: Sources, kind: Format) -> str:
    """The hits as text in one of the formats."""
    if kind == "csv":
        return _csv(sources)
    if kind == "edl":
        return _edl(sources)
    otio = import_extra("opentimelineio", "timeline")
    if kind == "xml":
        import_extra("otio_fcp_adapter", "timeline")
    return str(otio.adapters.write_to_string(_timeline(otio, sources), "fcp_xml" if kind == "xml" else "otio_json"))


def _csv(sources: Sources) -> str:
    rows = []
    for hit, info in sources:
        code = Timecode.of(info)
        first, count = code.frames(hit.start, hit.end)
        marks = [code.text(first), code.text(first + count)]
        rows.append(
            [
                hit.path,
                hit.start,
                hit.end,
                hit.time,
                hit.score,
                hit.weak,
                hit.offline,
                *marks,
                info.reel,
                hit.relevance,
                hit.snippet,
            ]
        )
    return csv_text(
        [
            "path",
            "start",
            "end",
            "time",
            "score",
            "weak",
            "offline",
            "source_in",
            "source_out",
            "reel",
            "relevance",
            "snippet",
        ],
        rows,
    )


def _record_timecode(sources: Sources) -> Timecode:
    """The timeline takes the highest rate among its sources, so that none loses frames."""
    fastest = max(
        (Timecode.of(info) for _, info in sources), key=lambda code: code.rate, default=Timecode(Fraction(25))
    )
    return Timecode(fastest.rate, fastest.drop)


def _edl(sources: Sources) -> str:
    """CMX 3600. OpenTimelineIO's writer knows one rate only, and takes all 29.97 for drop-frame."""
    record = _record_timecode(sources)
    lines, position, drop = [f"TITLE: {_TITLE}", _mode(record)], 0, record.drop
    for number, (hit, info) in enumerate(sources, 1):
        code = Timecode.of(info)
        first, count = code.frames(hit.start, hit.end)
        length = round(count * record.rate / code.rate)
        marks = [code.text(first), code.text(first + count), record.text(position), record.text(position + length)]
        lines += ["", *[_mode(code)] * (code.drop != drop)]
        reel = re.sub(r"[^A-Za-z0-9_-]", "_", info.reel or "AX")[:32]
        lines.append(f"{number:03}  {reel:8} {'B' if info.has_sound else 'V':5} C        {' '.join(marks)}")
        lines += [f"* FROM CLIP NAME: {printable(hit.path.name)}", f"* SOURCE FILE: {printable(hit.path)}"]
        position, drop = position + length, code.drop
    return "\n".join(lines) + "\n"


def _mode(code: Timecode) -> str:
    return "FCM: DROP FRAME" if code.drop else "FCM: NON-DROP FRAME"


def _timeline(otio: Any, sources: Sources) -> Any:
    time, span = otio.opentime.RationalTime, otio.opentime.TimeRange
    rate = float(_record_timecode(sources).rate)
    picture, sound = otio.schema.Track(name="V1"), otio.schema.Track(name="A1", kind=otio.schema.TrackKind.Audio)
    for hit, info in sources:
        code, name = Timecode.of(info), printable(hit.path.name)
        used, whole = (
            span(*(time(frames, float(code.rate)) for frames in code.frames(*bounds)))
            for bounds in ((hit.start, hit.end), (0, info.seconds))
        )
        timecode: dict[str, Any] = {"displayformat": "DF" if code.drop else "NDF"}
        timecode["rate"] = {"timebase": str(round(code.rate)), "ntsc": str(code.rate.denominator == 1001).upper()}
        timecode |= {"reel": {"name": printable(info.reel)}} if info.reel else {}
        media = otio.schema.ExternalReference(hit.path.as_uri(), whole, {"fcp_xml": {"timecode": timecode}})
        media.name = name
        clip = otio.schema.Clip(name, media, used, {"shotseek": {"score": hit.score, "time": hit.time}})
        picture.append(clip)
        sound.append(clip.clone() if info.has_sound else otio.schema.Gap(source_range=span(duration=used.duration)))
    tracks = [picture, sound] if any(info.has_sound for _, info in sources) else [picture]
    return otio.schema.Timeline(_TITLE, tracks, time(0, rate))
