"""Hits and conform reports as CSV or as a timeline."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Literal

from shotseek.export.edl import edl
from shotseek.export.otio import otio
from shotseek.export.timeline import TITLE, Clip, Timeline
from shotseek.export.xml import fcpxml, xmeml
from shotseek.fs.paths import Place
from shotseek.media.timecode import Timecode
from shotseek.results import Hit, Piece, VideoInfo
from shotseek.spreadsheet import csv_text

Format = Literal["csv", "edl", "otio", "xml", "fcpxml"]
Sources = Sequence[tuple[Hit, VideoInfo]]
_WRITERS: dict[str, Callable[[Timeline], str]] = {"edl": edl, "otio": otio, "xml": xmeml, "fcpxml": fcpxml}


def render(sources: Sources, kind: Format, rate: str | float | None = None, title: str = TITLE) -> str:
    """The hits as text in one of the formats."""
    if kind == "csv":
        return _csv(sources)
    clips = [
        Clip(h.path, info, h.start, h.end, 1, h.note or "", {"score": h.score, "time": h.time}) for h, info in sources
    ]
    return _WRITERS[kind](Timeline(clips, rate, title))


def with_timecodes(piece: Piece, infos: Mapping[Place, VideoInfo]) -> Piece:
    """A piece of an edit, with its source's timecodes and reel."""
    if piece.source is None:
        return piece
    code = Timecode.of(info := infos[piece.source.path])
    first, count = code.frames(piece.source.start, piece.source.end)
    return replace(piece, source_in=code.text(first), source_out=code.text(first + count), reel=info.reel)


def render_conform(pieces: Sequence[Piece], infos: Mapping[Place, VideoInfo], edit: Place, kind: Format) -> str:
    """An edit rebuilt from its sources at its own rate, with gaps where it has none."""
    if kind == "csv":
        names = ["start", "end", "source", "source_start", "source_end", "speed", "source_in", "source_out", "reel"]
        return csv_text(
            names,
            [
                [
                    p.start,
                    p.end,
                    p.source.path,
                    p.source.start,
                    p.source.end,
                    p.speed,
                    p.source_in,
                    p.source_out,
                    p.reel,
                ]
                if p.source
                else [p.start, p.end, *[None] * 7]
                for p in pieces
            ],
        )
    clips = [
        Clip(
            p.source.path,
            infos[p.source.path],
            p.source.start,
            p.source.start + (until - p.start) * abs(p.speed),
            p.speed,
        )
        if p.source
        else Clip(None, infos[edit], p.start, until)
        for p, until in zip(pieces, [*(later.start for later in pieces[1:]), infos[edit].seconds], strict=True)
    ]
    rate = Timeline([Clip(edit, infos[edit], 0, 1)]).code.rate
    return _WRITERS[kind](Timeline(clips, float(rate), edit.stem))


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
                hit.note,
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
            "note",
        ],
        rows,
    )
