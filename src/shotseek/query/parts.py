"""The parts of a query that shotseek itself knows."""

import os
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal, get_args

from shotseek import limits
from shotseek.errors import BadFileError, UsageError
from shotseek.fs.paths import Place, check_exists, local, resolve
from shotseek.fs.urls import Url
from shotseek.notation import has_stray_bytes, parse_box, parse_time
from shotseek.query.protocol import Describing, File, Option, Part, Time
from shotseek.results import Hit, Moment

if TYPE_CHECKING:
    from shotseek.arrays import Array
    from shotseek.media.views import View
    from shotseek.query.sketches import Drawing

Camera = Literal["pan-left", "pan-right", "tilt-up", "tilt-down", "zoom-in", "zoom-out", "still"]
_DEPTH = Option("depth", "file", "The query's depth, if not beside it: a grey video, PNG or folder of PNGs.")
_STEREO = Option(
    "stereo", "text", "The query's layout: sbs, tb, half-sbs or half-tb, with -rl to swap the eyes.", "LAYOUT"
)
_QUOTED = re.compile(r'(?<!\w)["“„«「]\s*([^"“”„«»「」]*\w[^"“”„«»「」]*?)\s*["”“»」]')
_MOMENT_SECONDS = 1.0
"""An example at a time is the video from this long before it to this long after."""


def is_file(given: object) -> bool:
    """Whether something names a file."""
    return isinstance(given, str | os.PathLike | Url)


def _place(name: str, given: Any) -> Place:
    if not is_file(given) or given == "":
        raise UsageError(f"{name} must be a file's path, not {repr(given)[:60]}")
    return resolve(given)


def checked_words(text: object) -> str:
    """Typed words with their spacing and Unicode form evened out."""
    if not isinstance(text, str):
        raise UsageError(f"the query's words must be one string, not a {type(text).__name__}")
    if len(text) > limits.QUERY_CHARACTERS:
        raise UsageError(f"the query has {len(text):,} characters, and the limit is {limits.QUERY_CHARACTERS:,}")
    if has_stray_bytes(text):
        raise UsageError("the query is not UTF-8 text")
    return " ".join(unicodedata.normalize("NFC", text).split())


@dataclass(frozen=True)
class Text(Part):
    """Words for what is wanted, in any language."""

    words: str
    name = "text"
    options = (Option("text", "text", "What to find, in any language."),)

    @classmethod
    def from_options(cls, given: Mapping[str, Any]) -> Sequence[Part]:
        """What stands in quotes is a `Phrase`."""
        typed = checked_words(given.get("text", ""))
        rest = " ".join(_QUOTED.sub(" ", typed).split())
        return [*([cls(rest)] if rest else []), *map(Phrase, _QUOTED.findall(typed))]

    def load(self, describing: Describing) -> str:
        return checked_words(self.words)


@dataclass(frozen=True)
class Words(Part):
    """Words that must occur, and do not describe a picture."""

    words: str

    @classmethod
    def from_options(cls, given: Mapping[str, Any]) -> Sequence[Part]:
        return [cls(words)] if (words := checked_words(given.get(cls.name, ""))) else []


class Said(Words):
    """Words that are spoken, or in the subtitles."""

    name = "said"
    options = (Option("said", "text", "Find where this is said, in speech or subtitles."),)


class Shown(Words):
    """Words that are on screen."""

    name = "shown"
    options = (Option("shown", "text", "Find where this is written on screen."),)


class Phrase(Words):
    """Words in a row: said, shown or in a name."""

    name = "phrase"
    options = ()


@dataclass(frozen=True, eq=False)
class Image(Part):
    """A picture, as a file or an RGB array, perhaps in stereo or with depth."""

    picture: "File | Array"
    depth: File | None = None
    stereo: str = ""
    box: str | Sequence[float] | None = None
    """The part of it that is meant: left, top, width and height, as fractions."""
    name = "image"
    options = (
        Option("image", "file", "Find moments like this picture."),
        Option("box", "text", "Use only this part of the picture, in fractions from its top left.", "X,Y,W,H"),
        _DEPTH,
        _STEREO,
    )
    is_example = True

    @classmethod
    def from_options(cls, given: Mapping[str, Any]) -> Sequence[Part]:
        """Depth goes with the clip, if there is one."""
        depth = None if "clip" in given else given.get("depth")
        if "box" in given and "image" not in given:
            raise UsageError("a box is a part of a picture, but no image was given")
        return [cls(given["image"], depth, given.get("stereo", ""), given.get("box"))] if "image" in given else []

    @cached_property
    def view(self) -> "View":
        """The picture, with its other eye or its depth."""
        return self._whole() if self.box is None else self._whole().cropped(parse_box(self.box))

    def _whole(self) -> "View":
        import numpy as np

        from shotseek.media import stills

        depth = None if self.depth is None else local(_place("depth", self.depth))
        if is_file(self.picture):
            return stills.read_view(local(_place("image", self.picture)), self.stereo, depth)
        return stills.with_depth(stills.split_view(stills.from_array(np.asarray(self.picture)), self.stereo), depth)

    def check(self) -> None:
        _ = self.view

    def load(self, describing: Describing) -> "View":
        return self.view


@dataclass(frozen=True)
class Clip(Part):
    """A range of any video, or a hit or a moment of an indexed one, which needs no decoding."""

    video: File | Moment | Hit
    start: Time | None = None
    end: Time | None = None
    depth: File | None = None
    stereo: str = ""
    name = "clip"
    options = (
        Option("clip", "file", "Find moments like this video."),
        Option("start", "time", "Use the clip from here: seconds or [h:]mm:ss."),
        Option("end", "time", "Use the clip up to here."),
        _DEPTH,
        _STEREO,
    )
    is_example = True

    @classmethod
    def from_options(cls, given: Mapping[str, Any]) -> Sequence[Part]:
        if "clip" in given:
            return [
                cls(given["clip"], given.get("start"), given.get("end"), given.get("depth"), given.get("stereo", ""))
            ]
        if given.keys() & {"start", "end"} and "sound" not in given:
            raise UsageError("a start and an end choose a range of a clip, but no clip was given")
        if given.get("stereo") and "image" not in given:
            raise UsageError("a stereo layout describes the query's image or clip, but neither was given")
        return []

    @property
    def path(self) -> Place | None:
        """The file, unless the clip is a hit or a moment."""
        return None if isinstance(self.video, Moment | Hit) else _place("clip", self.video)

    def check(self) -> None:
        from shotseek.media.probe import checked_range, probe

        if path := self.path:
            checked_range(path, probe(path, self.stereo).info, self.start, self.end)

    def load(self, describing: Describing) -> object:
        if not isinstance(self.video, Moment | Hit):
            depth = None if self.depth is None else _place("depth", self.depth)
            return describing.file(_place("clip", self.video), self.start, self.end, depth, self.stereo)
        if (self.start, self.end, self.depth, self.stereo) != (None, None, None, ""):
            raise UsageError(
                "a hit or a moment is compared as it was indexed, so it takes no start, end, depth or layout"
            )
        return describing.moment(Moment(self.video.video, self.video.start, self.video.end))


@dataclass(frozen=True)
class Sound(Part):
    """The sound of a range of a video or of a sound file."""

    file: File
    start: Time | None = None
    end: Time | None = None
    name = "sound"
    options = (Option("sound", "file", "Find where the sound of this video or sound file recurs."),)

    @classmethod
    def from_options(cls, given: Mapping[str, Any]) -> Sequence[Part]:
        bounds = () if "clip" in given else (given.get("start"), given.get("end"))
        return [cls(given["sound"], *bounds)] if "sound" in given else []

    def check(self) -> None:
        self.load(None)

    def load(self, describing: Describing | None) -> "Callable[[int], Array]":
        """A function that gives its samples at any rate."""
        from shotseek.media.probe import checked_range, probe
        from shotseek.media.sound import mono

        probed = probe(path := _place("sound", self.file), or_sound=True)
        stretch = checked_range(path, probed.info, self.start, self.end)
        if not probed.sound_tracks:
            raise BadFileError(path, "it has no sound")
        if min(stretch.end, probed.info.seconds) - stretch.start > limits.QUERY_SOUND_SECONDS:
            raise UsageError(
                f"{path}: a query's sound may last {limits.QUERY_SOUND_SECONDS // 60} minutes: give a start and an end"
            )
        return partial(
            mono,
            path,
            probed.sound_tracks[0],
            stretch.start,
            min(stretch.end, stretch.start + limits.QUERY_SOUND_SECONDS),
        )


@dataclass(frozen=True)
class DepthClip(Part):
    """A recording of depth, with no colour."""

    depth: File
    name = "depth"
    options = (_DEPTH,)
    is_example = True

    @classmethod
    def from_options(cls, given: Mapping[str, Any]) -> Sequence[Part]:
        return [cls(given["depth"])] if "depth" in given and not given.keys() & {"image", "clip"} else []

    def check(self) -> None:
        check_exists(_place("depth", self.depth))

    def load(self, describing: Describing) -> object:
        return describing.depth(_place("depth", self.depth))


@dataclass(frozen=True, eq=False)
class Sketch(Part):
    """A drawing or an animated sketch, as a file or as the content of its JSON."""

    source: File | Mapping[str, object]
    name = "sketch"
    options = (Option("sketch", "file", "Find what this drawing or animated sketch (JSON) shows."),)
    is_example = True

    @classmethod
    def from_options(cls, given: Mapping[str, Any]) -> Sequence[Part]:
        return [cls(given["sketch"])] if "sketch" in given else []

    @cached_property
    def drawing(self) -> "Drawing":
        """Its layers, drawn."""
        from shotseek.query.sketches import parse_sketch, read_sketch

        return read_sketch(local(_place("sketch", self.source))) if is_file(self.source) else parse_sketch(self.source)

    def check(self) -> None:
        _ = self.drawing

    def load(self, describing: Describing) -> "Drawing":
        return self.drawing

    @property
    def is_move(self) -> bool:
        return self.drawing.is_animated


@dataclass(frozen=True)
class CameraMove(Part):
    """What the camera does."""

    move: Camera
    name = "camera"
    options = (Option("camera", "text", "Find shots in which the camera does this.", choices=get_args(Camera)),)

    def __post_init__(self) -> None:
        if self.move not in get_args(Camera):
            raise UsageError(f"camera must be {' or '.join(get_args(Camera))}, not {self.move!r}")

    @classmethod
    def from_options(cls, given: Mapping[str, Any]) -> Sequence[Part]:
        return [cls(given["camera"])] if "camera" in given else []

    def load(self, describing: Describing) -> str:
        return self.move

    @property
    def is_move(self) -> bool:
        return True


@dataclass(frozen=True, eq=False)
class Vector(Part):
    """A vector in the picture model's space, such as `Library.embed` gives, or a sum of some."""

    values: "Array"
    name = "vector"
    options = ()

    @classmethod
    def from_options(cls, given: Mapping[str, Any]) -> Sequence[Part]:
        return []

    def load(self, describing: Describing) -> "Array":
        return self.values


def examples(given: object) -> list[Part]:
    """The parts for `like` or `unlike`: a part, hit, picture or video, a video and a time, or several of those."""
    if given is None:
        return []
    if isinstance(given, Part):
        return [given]
    if isinstance(given, Moment | Hit):
        return [Clip(given)]
    if isinstance(given, tuple) and len(given) == 2 and is_file(given[0]) and _is_time(given[1]):
        return [_around(resolve(given[0]), parse_time(given[1]))]
    if isinstance(given, list | tuple):
        return [part for each in given for part in examples(each)]
    if hasattr(given, "__array_interface__"):
        return [Image(given)]  # type: ignore[arg-type]
    path = _place("an example", given)
    with suppress(BadFileError, UsageError):
        (image := Image(path)).check()
        return [image]
    return [Clip(path)]


def _is_time(given: object) -> bool:
    return isinstance(given, int | float) or (isinstance(given, str) and not resolve(given).is_file())


def _around(path: Place, time: float) -> Clip:
    from shotseek.media.probe import checked_range, probe

    info, end = probe(path).info, time + _MOMENT_SECONDS
    checked_range(path, info, time, None)
    return Clip(path, max(0, time - _MOMENT_SECONDS), end if end < info.seconds else None)
