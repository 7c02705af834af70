"""Check the arguments of the `Library`'s methods, and bring them to the forms that the layers below take."""

import math
import os
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import get_args

import numpy as np

from shotseek import limits
from shotseek.arrays import Array
from shotseek.channels import registry
from shotseek.channels.protocol import Camera, Setting
from shotseek.errors import BadFileError, UsageError
from shotseek.fs.paths import Place, local, resolve
from shotseek.fs.urls import Url
from shotseek.media.packing import parse_claim
from shotseek.media.probe import checked_range, probe
from shotseek.media.sketches import parse_sketch, read_sketch
from shotseek.media.views import View
from shotseek.notation import has_stray_bytes, parse_time
from shotseek.results import Hit, Moment
from shotseek.search.request import Example

File = str | os.PathLike[str] | Url
Feedback = File | Moment | Hit | tuple[File, str | float]

_MOMENT_SECONDS = 1.0
"""An example at a time is the video from this long before it to this long after."""


def many(items: str | Sequence[str]) -> list[str]:
    return [items] if isinstance(items, str) else list(items)


def paths(given: File | Iterable[File]) -> list[Place]:
    listed = [given] if isinstance(given, str | os.PathLike | Url) else list(given)
    if "" in listed:
        raise UsageError("a path is empty")
    return [resolve(path) for path in listed]


def count(name: str, value: int, most: int) -> int:
    if not isinstance(value, int | np.integer) or not 1 <= value <= most:
        raise UsageError(f"{name} must be a whole number from 1 to {most:,}, not {value!r}")
    return value


def choice(name: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise UsageError(f"{name} must be {' or '.join(choices)}, not {value!r}")


def _checked_text(text: str | None) -> str | None:
    if text and len(text) > limits.QUERY_CHARACTERS:
        raise UsageError(f"the query has {len(text):,} characters, and the limit is {limits.QUERY_CHARACTERS:,}")
    if has_stray_bytes(text or ""):
        raise UsageError("the query is not UTF-8 text")
    return " ".join(unicodedata.normalize("NFC", text or "").split()) or None


def _picture(image: File | Array, claim: str = "", depth: Path | None = None) -> View:
    from shotseek.media import stills

    if isinstance(image, str | os.PathLike | Url):
        return stills.read_view(local(image), claim, depth)
    return stills.with_depth(stills.split_view(stills.from_array(np.asarray(image)), claim), depth)


def claim(stereo: str | None, settings: dict[str, dict[str, Setting]]) -> str | None:
    """What the user says of a layout, if anything. The switch for the eyes is taken out of the settings."""
    swap = settings.get("stereo", {}).pop("swap", None)
    if settings.get("stereo") == {}:
        del settings["stereo"]
    return None if (stereo, swap) == (None, None) else parse_claim(stereo, swap=bool(swap))


def _moment(given: Moment | Hit) -> Moment:
    return Moment(given.video, given.start, given.end)


def example(
    text: str | None,
    image: File | Array | None,
    clip: File | Moment | Hit | None,
    start: str | float | None,
    end: str | float | None,
    depth: File | None,
    camera: Camera | None,
    sketch: File | Mapping[str, object] | None,
    stereo: str | None,
) -> Example:
    """Depth goes with the clip or, if there is none, with the image."""
    if stereo and image is None and clip is None:
        raise UsageError("a stereo layout describes the query's image or clip, but neither was given")
    if isinstance(clip, Moment | Hit) and (start, end, depth, stereo) != (None,) * 4:
        raise UsageError("a hit or a moment is compared as it was indexed, so it takes no start, end, depth or layout")
    if clip is None and (start, end) != (None, None):
        raise UsageError("a start and an end choose a range of a clip, but no clip was given")
    if camera is not None:
        choice("camera", camera, get_args(Camera))
    drawn = None
    if sketch is not None:
        drawn = read_sketch(local(sketch)) if isinstance(sketch, str | os.PathLike | Url) else parse_sketch(sketch)
    depth_path = None if depth is None else paths(depth)[0]
    return Example(
        _checked_text(text),
        None if image is None else _picture(image, stereo or "", None if clip or not depth else local(depth)),
        _moment(clip) if isinstance(clip, Moment | Hit) else None if clip is None else paths(clip)[0],
        start,
        end,
        depth_path if clip or image is None else None,
        camera,
        drawn,
        stereo or "",
    )


def is_3d(image: File | None, clip: File | None, depth: File | None, claim: str) -> bool:
    if clip is not None:
        return probe(resolve(clip), claim).info.stereo is not None
    from shotseek.media import stills

    return image is not None and (depth is not None or stills.seems_3d(local(image), claim))


def feedback(given: Feedback | list[Feedback] | None) -> list[Example]:
    examples = []
    for entry in given if isinstance(given, list) else [given] if given else []:
        if isinstance(entry, Moment | Hit):
            examples.append(Example(clip=_moment(entry)))
        elif isinstance(entry, tuple):
            path, time = resolve(entry[0]), parse_time(entry[1])
            info = probe(path).info
            checked_range(path, info, time, None)
            end = time + _MOMENT_SECONDS
            examples.append(
                Example(clip=path, start=max(0, time - _MOMENT_SECONDS), end=end if end < info.seconds else None)
            )
        else:
            examples.append(Example(clip=resolve(entry)))
            with suppress(BadFileError, UsageError):
                examples[-1] = Example(image=_picture(entry))
    return examples


def weights(given: Mapping[str, float | str] | None) -> dict[str, float]:
    checked = {}
    for name, value in (given or {}).items():
        weight = math.nan
        with suppress(ValueError):
            weight = float(value)
        if not 0 <= weight < math.inf:
            raise UsageError(f"the weight of {name} must be a number, 0 or more, not {value!r}")
        checked[registry.create(name.strip().lower()).name] = weight
    return checked


def rules(given: File | Iterable[File]) -> list[str]:
    """Patterns, in which a folder that exists is given its whole path."""
    listed = [str(given)] if isinstance(given, str | os.PathLike | Url) else list(map(str, given))
    return [str(resolve(rule)) if Path(rule).expanduser().is_dir() else rule for rule in listed if rule.strip()]
