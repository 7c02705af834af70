"""A timeline in Apple's two formats: xmeml, for Premiere and Resolve, and FCPXML, for Final Cut Pro and Resolve."""

from fractions import Fraction
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from shotseek.export.timeline import Clip, Timeline
from shotseek.media.timecode import Timecode
from shotseek.notation import printable

_CHANNELS = (1, 2)


def _add(parent: Element, children: dict[str, Any]) -> Element:
    for name, value in children.items():
        child = SubElement(parent, name)
        if isinstance(value, dict):
            _add(child, value)
        else:
            child.text = str(value).upper() if isinstance(value, bool) else str(value)
    return parent


def _document(root: Element) -> str:
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE {root.tag}>\n{ElementTree.tostring(root, "unicode")}\n'


def _rate(code: Timecode) -> dict[str, Any]:
    return {"timebase": round(code.rate), "ntsc": code.rate.denominator == 1001}


def _timecode(code: Timecode) -> dict[str, Any]:
    return {
        "rate": _rate(code),
        "string": code.text(code.origin),
        "frame": code.origin,
        "displayformat": "DF" if code.drop else "NDF",
    }


def _picture(code: Timecode, width: int, height: int) -> dict[str, Any]:
    look = {"width": width, "height": height, "pixelaspectratio": "square", "fielddominance": "none"}
    return {"samplecharacteristics": {"rate": _rate(code), **look}}


def xmeml(timeline: Timeline) -> str:
    """Each clip's sound is two clip items, linked with its picture.

    A file is described once, and then named by its id.
    """
    root, sound = Element("xmeml", version="4"), {"samplecharacteristics": {"depth": 16, "samplerate": 48000}}
    head = {"name": timeline.title, "duration": timeline.length, "rate": _rate(timeline.code)}
    media = SubElement(
        _add(SubElement(root, "sequence", id="sequence-1"), head | {"timecode": _timecode(timeline.code)}), "media"
    )
    video = _add(SubElement(media, "video"), {"format": _picture(timeline.code, *timeline.size)})
    tracks, files = {("video", 1): SubElement(video, "track")}, dict[object, str]()
    if any(clip.path and clip.info.has_sound for clip, _, _ in timeline.events):
        audio = _add(SubElement(media, "audio"), {"format": sound})
        tracks |= {("audio", channel): SubElement(audio, "track") for channel in _CHANNELS}
    for number, (clip, position, length) in enumerate(timeline.events, 1):
        if clip.path is None:
            continue
        own = [key for key in tracks if (clip.info.width if key[0] == "video" else clip.info.has_sound)]
        links = {(kind, n): (f"clipitem-{number}-{kind}{n}", len(tracks[kind, n]) + 1) for kind, n in own}
        # A clip item counts in the timeline's frames, whatever its file's rate.
        scale = timeline.code.rate / clip.code.rate / Fraction(abs(clip.speed))
        first = round((clip.first if clip.speed > 0 else clip.whole - clip.first - clip.count) * scale)
        times = {"start": position, "end": position + length, "in": first, "out": first + length}
        for kind, channel in own:
            item = SubElement(tracks[kind, channel], "clipitem", id=links[kind, channel][0])
            _add(
                item,
                {
                    "name": clip.name,
                    "enabled": True,
                    "duration": max(first + length, round(clip.whole * scale)),
                    "rate": _rate(timeline.code),
                    **times,
                },
            )
            file = SubElement(item, "file", id=files.get(clip.path, f"file-{number}"))
            if clip.path not in files:
                files[clip.path] = f"file-{number}"
                held = {"video": _picture(clip.code, clip.info.width, clip.info.height)} if clip.info.width else {}
                held |= {"audio": sound | {"channelcount": 2}} if clip.info.has_sound else {}
                code = _timecode(clip.code) | ({"reel": {"name": printable(clip.info.reel)}} if clip.info.reel else {})
                facts = {"rate": _rate(clip.code), "duration": clip.whole, "timecode": code, "media": held}
                _add(
                    file,
                    {
                        "name": clip.name,
                        "pathurl": clip.path.as_uri().replace("file:///", "file://localhost/"),
                        **facts,
                    },
                )
            _add(item, {"sourcetrack": {"mediatype": kind, "trackindex": channel}})
            _add(item, {"comments": {"mastercomment1": printable(clip.note)}} if clip.note else {})
            if clip.speed != 1:
                _remap(item, clip)
            for (other, index), (name, place) in links.items() if len(links) > 1 else ():
                _add(item, {"link": {"linkclipref": name, "mediatype": other, "trackindex": index, "clipindex": place}})
    return _document(root)


def _remap(item: Element, clip: Clip) -> None:
    kind = {"name": "Time Remap", "effectid": "timeremap", "effectcategory": "motion", "effecttype": "motion"}
    effect = _add(SubElement(SubElement(item, "filter"), "effect"), kind | {"mediatype": "video"})
    for name, value in (("variablespeed", 0), ("speed", round(100 * abs(clip.speed), 2)), ("reverse", clip.speed < 0)):
        _add(effect, {"parameter": {"parameterid": name, "name": name, "value": value}})


def _seconds(frames: int, code: Timecode) -> str:
    return f"{frames / code.rate}s"


def fcpxml(timeline: Timeline) -> str:
    """Version 1.9. Times are exact fractions of a second, and a clip's start counts from its source's timecode."""
    root, record = Element("fcpxml", version="1.9"), timeline.code
    resources, ids = SubElement(root, "resources"), dict[object, str]()

    def resource(key: object, tag: str, **attributes: str) -> tuple[str, Element | None]:
        if key in ids:
            return ids[key], None
        ids[key] = f"r{len(ids) + 1}"
        return ids[key], SubElement(resources, tag, {"id": ids[key], **attributes})

    def form(code: Timecode, width: int, height: int) -> str:
        return resource(
            (code.rate, width, height), "format", frameDuration=_seconds(1, code), width=str(width), height=str(height)
        )[0]

    event = SubElement(SubElement(root, "library"), "event", name=timeline.title)
    settings = {"format": form(record, *timeline.size), "duration": _seconds(timeline.length, record), "tcStart": "0s"}
    sequence = SubElement(
        SubElement(event, "project", name=timeline.title), "sequence", settings, tcFormat="DF" if record.drop else "NDF"
    )
    spine = SubElement(sequence, "spine")
    for clip, position, length in timeline.events:
        place, code = (
            {"name": clip.name, "offset": _seconds(position, record), "duration": _seconds(length, record)},
            clip.code,
        )
        if clip.path is None:
            SubElement(spine, "gap", place)
            continue
        held = {"hasVideo": "1", "format": form(code, clip.info.width, clip.info.height)} if clip.info.width else {}
        held |= {"hasAudio": "1", "audioSources": "1", "audioChannels": "2"} if clip.info.has_sound else {}
        name, asset = resource(
            clip.path,
            "asset",
            name=clip.name,
            start=_seconds(code.origin, code),
            duration=_seconds(clip.whole, code),
            **held,
        )
        if asset is not None:
            SubElement(asset, "media-rep", kind="original-media", src=clip.path.as_uri())
        first = code.origin + clip.first
        item = SubElement(
            spine, "asset-clip", place, ref=name, start=_seconds(first, code), tcFormat="DF" if code.drop else "NDF"
        )
        _add(item, {"note": printable(clip.note)} if clip.note else {})
        if clip.speed != 1:
            points, values = SubElement(item, "timeMap"), [first, first + clip.count][:: 1 if clip.speed > 0 else -1]
            for time, value in zip((first / code.rate, first / code.rate + length / record.rate), values, strict=True):
                SubElement(points, "timept", time=f"{time}s", value=_seconds(value, code), interp="linear")
    return _document(root)
