"""A timeline in OpenTimelineIO's JSON."""

import json
from typing import Any

from shotseek.export.timeline import Clip, Timeline

Json = dict[str, Any]


def _time(frames: float, rate: float) -> Json:
    return {"OTIO_SCHEMA": "RationalTime.1", "rate": rate, "value": float(frames)}


def _range(first: float, count: float, rate: float) -> Json:
    return {"OTIO_SCHEMA": "TimeRange.1", "start_time": _time(first, rate), "duration": _time(count, rate)}


def _item(clip: Clip, *, is_there: bool) -> Json:
    rate, count = float(clip.code.rate), round(clip.count / abs(clip.speed))
    if clip.path is None or not is_there:
        return {"OTIO_SCHEMA": "Gap.1", "name": "", "source_range": _range(0, count, rate)}
    media = {
        "name": clip.name,
        "target_url": clip.path.as_uri(),
        "available_range": _range(clip.code.origin, clip.whole, rate),
    }
    warp = {"OTIO_SCHEMA": "LinearTimeWarp.1", "name": "", "effect_name": "LinearTimeWarp", "time_scalar": clip.speed}
    return {
        "OTIO_SCHEMA": "Clip.1",
        "name": clip.name,
        "source_range": _range(clip.code.origin + clip.first, count, rate),
        "media_reference": {"OTIO_SCHEMA": "ExternalReference.1", **media},
        "effects": [warp] * (clip.speed != 1),
        "metadata": {"shotseek": {"note": clip.note, "reel": clip.info.reel, **clip.facts}},
    }


def otio(timeline: Timeline) -> str:
    """One track of picture, and one of sound if any clip has that."""
    clips = [clip for clip, _, _ in timeline.events]
    tracks = {("V1", "Video"): [_item(clip, is_there=bool(clip.info.width)) for clip in clips]}
    if any(clip.path and clip.info.has_sound for clip in clips):
        tracks["A1", "Audio"] = [_item(clip, is_there=clip.info.has_sound) for clip in clips]
    children = [
        {"OTIO_SCHEMA": "Track.1", "name": name, "kind": kind, "children": items}
        for (name, kind), items in tracks.items()
    ]
    head = {
        "OTIO_SCHEMA": "Timeline.1",
        "name": timeline.title,
        "global_start_time": _time(0, float(timeline.code.rate)),
    }
    return (
        json.dumps(head | {"tracks": {"OTIO_SCHEMA": "Stack.1", "name": "tracks", "children": children}}, indent=2)
        + "\n"
    )
