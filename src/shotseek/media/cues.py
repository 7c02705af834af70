"""Parse subtitles: SRT, WebVTT, ASS, SSA and TTML. Times are read leniently, so that no cue is lost to its spelling."""

import html
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple
from xml.etree import ElementTree

_TIME = r"(?:\d{1,3} ?:)? ?\d{1,2} ?: ?\d{1,2}(?: ?[.,:] ?\d{1,9})?"
_TIMING = re.compile(rf"^[ \t]*(?:\d+[ \t]+)?({_TIME})[ \t]*(?:[-–—]{{1,3}} ?>|→)[ \t]*({_TIME})[^\n]*$", re.MULTILINE)
_NEXT_BLOCK = re.compile(r"\n[ \t]*\n(?:(?:NOTE|STYLE|REGION)\b.*|[^\n]+\n?)\Z", re.DOTALL)
"""In WebVTT, what follows a cue's text: a note, or the next cue's name."""
_NEXT_NUMBER = re.compile(r"\n[ \t]*\d+[ \t]*\n\Z")
_MARKUP = re.compile(
    r"<rt>[^<]{0,200}</rt>|</?(?:[biusvc]|font|ruby|rt|lang|span)(?:[ .][^<>]{0,200})?>|<[\d:.]+>"
    r"|\{(?:\\|[a-z]:)[^{}]{0,500}\}",
    re.IGNORECASE,
)
_BREAK = re.compile(r"<br ?/?>|\\[Nnh]", re.IGNORECASE)
_UNSEEN = re.compile("[\x00-\x08\x0e-\x1f\x7f\u200b\u200e\u200f\u202a-\u202e\ufeff]")


class Cue(NamedTuple):
    """Some words, and when they are said or shown."""

    start: float
    end: float
    text: str


def plain(text: str) -> str:
    """A cue's text on one line, without its markup."""
    return " ".join(_UNSEEN.sub("", html.unescape(_MARKUP.sub("", _BREAK.sub(" ", text)))).split())


def parse(content: bytes) -> list[Cue]:
    """The cues in a file's bytes, in time order.

    Raises `ValueError`, with the cause, if it has none but is not empty.
    """
    import chardet

    try:
        text = content.decode("utf-8") if b"\0" not in content.rstrip(b"\0") else None
    except UnicodeDecodeError:
        text = None
    if text is None:
        text = content.decode(chardet.detect(content)["encoding"] or "latin-1", "replace")
    text = re.sub(r"\r+\n|\r", "\n", text).replace("\ufeff", "").strip("\0 \t\n")
    if re.search(r"<(\w+:)?tt[\s>]", text[:5000]) and not _TIMING.search(text):
        cues = list(_ttml(text))
    elif re.search(r"^\s*(\[Events\]|Dialogue:)", text, re.MULTILINE | re.IGNORECASE) and not _TIMING.search(text):
        cues = list(_substation(text))
    else:
        cues = list(_numbered(text))
        if text and not cues and (not text.startswith("WEBVTT") or "-->" in text):
            raise ValueError("it holds no cue with times that can be read")
    return _unrolled(sorted((cue for cue in cues if cue.text and cue.end >= cue.start), key=lambda cue: cue.start))


def _seconds(typed: str) -> float:
    numbers = re.findall(r"\d+", typed)
    fraction = numbers.pop() if re.search(r"[.,]", typed) or len(numbers) == 4 else "0"
    return round(sum(int(number) * 60**place for place, number in enumerate(numbers[::-1])) + float(f"0.{fraction}"), 3)


def _numbered(text: str) -> Iterator[Cue]:
    """SRT and WebVTT."""
    _, *rest = _TIMING.split(text)
    trailer = _NEXT_BLOCK if text.startswith("WEBVTT") else _NEXT_NUMBER
    for start, end, body in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        kept = trailer.sub("", body) if trailer.sub("", body).strip() or body.startswith("\n\n") else body
        yield Cue(_seconds(start), max(_seconds(start), _seconds(end)), plain(kept))


def _substation(text: str) -> Iterator[Cue]:
    import pysubs2

    with warnings.catch_warnings(action="ignore"):
        try:
            events = pysubs2.SSAFile.from_string(text, "ass" if "v4+" in text.lower() or "v4.00+" in text else "ssa")
        except (pysubs2.exceptions.Pysubs2Error, LookupError, ValueError) as error:
            raise ValueError(f"its events cannot be read ({error})") from error
    for event in events.get_text_events():
        yield Cue(event.start / 1000, event.end / 1000, plain(event.plaintext))


def _ttml(text: str) -> Iterator[Cue]:
    if "<!ENTITY" in text:
        raise ValueError("it defines XML entities, which TTML does not use")
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise ValueError(f"it is not well-formed XML ({error})") from error
    given = {name.rpartition("}")[2]: value for name, value in root.attrib.items()}
    try:
        above, below = map(float, re.split(r"[ :]+", given.get("frameRateMultiplier", "1 1").strip()))
        frame = below / above / float(given.get("frameRate", 30))
        units = {"h": 3600, "m": 60, "s": 1, "ms": 1e-3, "f": frame, "t": 1 / float(given.get("tickRate", 1))}
        yield from _paragraphs(root, 0, None, units)
    except (ZeroDivisionError, RecursionError) as error:
        raise ValueError("its rates or its nesting make no sense") from error


def _paragraphs(
    element: ElementTree.Element, since: float, until: float | None, units: dict[str, float]
) -> Iterator[Cue]:
    begin, end, length = (_ttml_time(element.get(name), units) for name in ("begin", "end", "dur"))
    start = since + (begin or 0)
    until = since + end if end is not None else start + length if length is not None else until
    if _name(element) in ("p", "span") and until is not None:
        for part in element.iter():
            part.text = " " if _name(part) == "br" else part.text
        yield Cue(round(start, 3), round(until, 3), " ".join(_UNSEEN.sub("", "".join(element.itertext())).split()))
    elif _name(element) != "head":
        for child in element:
            yield from _paragraphs(child, start, until, units)


def _name(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def _ttml_time(typed: str | None, units: dict[str, float]) -> float | None:
    if typed is None:
        return None
    if offset := re.fullmatch(r"(\d{1,18}(?:\.\d+)?)(h|m|s|ms|f|t)?", typed.strip()):
        return float(offset[1]) * units[offset[2] or "s"]
    if frames := re.fullmatch(r"(\d{1,3}:\d\d:\d\d):(\d\d)(\.\d+)?", typed.strip()):
        return _seconds(frames[1]) + int(frames[2]) * units["f"]
    with suppress(TypeError):
        return _seconds(re.fullmatch(_TIME, typed.strip())[0])  # type: ignore[index]
    raise ValueError(f"{typed[:40]!r} is not a time")


def _unrolled(cues: list[Cue]) -> list[Cue]:
    """Captions that roll up, and those that video sites make, show each line again above the next. It is kept once."""
    kept: list[Cue] = []
    for cue in cues:
        last = kept[-1] if kept and cue.start - kept[-1].end < 0.05 else None
        if last and cue.text == last.text and (cue.end - cue.start < 0.05 or cue.start == last.start):
            kept[-1] = last._replace(end=max(last.end, cue.end))
        elif last and last.text.count(" ") >= 2 and cue.text.startswith(f"{last.text} "):
            kept.append(cue._replace(text=cue.text[len(last.text) + 1 :]))
        else:
            kept.append(cue)
    return kept
