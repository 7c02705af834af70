"""What the library hands back. Times are seconds, as a player shows them."""

import json
from dataclasses import dataclass, field, is_dataclass
from datetime import datetime
from fractions import Fraction
from typing import TYPE_CHECKING, Literal

from shotseek.fs.paths import Place
from shotseek.fs.urls import Url
from shotseek.notation import printable

if TYPE_CHECKING:
    import pyarrow


def to_json(document: object, indent: int | None = None) -> str:
    """Any of these results as JSON."""
    return json.dumps(
        document,
        default=lambda value: vars(value) if is_dataclass(value) and not isinstance(value, Url) else str(value),
        indent=indent,
    )


@dataclass(frozen=True)
class VideoInfo:
    """What a file says about itself. `width` and `height` are as displayed."""

    seconds: float
    size: int
    width: int
    height: int
    codec: str
    frame_rate: Fraction
    has_sound: bool
    recorded: datetime | None
    timecode: str | None
    reel: str | None
    stereo: str | None = None
    """The layout of 3D video, such as `half-sbs`. `width` and `height` are then one eye's."""


@dataclass(frozen=True)
class Shot:
    """A range between two cuts, with the times of its key frames."""

    start: float
    end: float
    key_frames: list[float]


@dataclass(frozen=True)
class Step:
    """Where one step of a sequence was found."""

    start: float
    end: float
    time: float
    relevance: float
    snippet: str | None = None


@dataclass(frozen=True)
class Tag:
    """A shot, and the label that fits it best, if any does."""

    path: Place
    start: float
    end: float
    label: str | None
    relevance: float


@dataclass(frozen=True)
class Hit:
    """A time range in a video. `time` is its best moment."""

    path: Place
    start: float
    end: float
    time: float
    score: float
    channels: dict[str, float]
    video: str
    """The content id: a hash of all the file's bytes."""
    weak: bool = False
    offline: bool = False
    duplicates: list[Place] = field(default_factory=list)
    weights: dict[str, float] = field(default_factory=dict)
    """Each channel's share in the fused score."""
    details: dict[str, dict[str, float | str]] = field(default_factory=dict)
    """What some channels say beyond their scores."""
    relevance: float = 0.0
    """From 0 to 1: about the chance that it is what was asked for. Unlike `score`, it compares across searches."""
    snippet: str | None = None
    """Where words matched: those around them, with the match between « and »."""
    steps: list[Step] = field(default_factory=list)
    """Of a sequence, in order."""
    box: tuple[float, float, float, float] | None = None
    """Where in the picture it is, if a channel can tell: left, top, width and height, as fractions."""
    note: str | None = None
    """The user's own, in a bin."""


class Hits(list[Hit]):
    """A search's hits, best first."""

    notes: tuple[str, ...] = ()
    """What the search could not cover."""
    unbuilt: tuple[str, ...] = ()
    """The channels whose building would cover that."""
    reading: str | None = None
    """How the query was understood, if not literally."""

    def to_arrow(self) -> "pyarrow.Table":
        """One row a hit, for pandas or Parquet."""
        import pyarrow

        kinds = {"path": "string", "video": "string", "snippet": "string", "weak": "bool", "offline": "bool"}
        names = ("path", "video", "start", "end", "time", "score", "relevance", "weak", "offline", "snippet")
        rows = [{name: getattr(hit, name) for name in names} | {"path": printable(hit.path)} for hit in self]
        return pyarrow.Table.from_pylist(rows, pyarrow.schema({name: kinds.get(name, "double") for name in names}))


@dataclass(frozen=True)
class Moment:
    """A range of an indexed video, by its content id. As a query it needs no decoding, nor the file."""

    video: str
    start: float
    end: float
    time: float | None = None


@dataclass(frozen=True)
class Topic:
    """A kind of footage that a library has much of."""

    name: str
    share: float
    example: Hit


@dataclass(frozen=True)
class Line:
    """Some words of a video, and the channel that they are from."""

    start: float
    end: float
    text: str
    source: str


@dataclass(frozen=True)
class Video:
    """An indexed video: where it is, what it says of itself, and its shots."""

    video: str
    path: Place
    offline: bool
    info: VideoInfo
    shots: list[Shot]


@dataclass(frozen=True)
class Range:
    """A range of one file."""

    path: Place
    start: float
    end: float


@dataclass(frozen=True)
class Copy:
    """Two ranges that are the same footage."""

    a: Range
    b: Range
    score: float
    kind: Literal["identical", "whole", "partial", "event"]
    """`identical` is the same bytes, and `whole` is all of both videos. An `event` is no copy: two cameras heard it."""
    spare: Place | None = None
    """The one of the two files that is spare beside the other, if either is."""
    differences: tuple[str, ...] = ()
    """If neither file is spare at all, what each has that the other lacks."""
    sound: Literal["same", "different", "absent"] | None = None
    """`absent` if either has none there, and `None` if a file is offline."""
    speed: float = 1.0
    """The seconds of `b` that pass in a second of `a`. Backwards, it is negative."""


@dataclass(frozen=True)
class Piece:
    """A range of an edit, and where it came from, if that is in the library."""

    start: float
    end: float
    source: Range | None = None
    speed: float = 1.0
    source_in: str | None = None
    source_out: str | None = None
    reel: str | None = None


@dataclass(frozen=True)
class Member:
    """One file in a group of copies, and the range of it that the group shares."""

    path: Place
    start: float
    end: float
    info: VideoInfo
    offline: bool
    covered_by: Place | None
    """The file to keep in place of this one: it is proven to hold everything that this one does."""
    frees: int
    """The bytes that deleting it would free."""
    video: str
    differences: tuple[str, ...]
    """Why it is not spare beside `compared_with`."""
    compared_with: Place | None
    stamp: str
    """Of the file as it was when this advice was given."""


@dataclass(frozen=True)
class Spare:
    """A file that could be deleted with nothing lost, for as long as `kept` stays."""

    path: Place
    kept: Place


@dataclass(frozen=True)
class CopyGroup:
    """Files that share one piece of footage. The best comes first."""

    members: list[Member]
    copies: list[Copy]
    """The ranges that match, between pairs of its members."""


@dataclass(frozen=True)
class Problem:
    """A file, and what is the matter with it."""

    path: Place
    reason: str


@dataclass(frozen=True)
class Progress:
    """How far an index run has come. The total is estimated from file sizes until every file has been opened."""

    files_done: int
    files_total: int
    seconds_done: float
    seconds_total: float
    share: float = 0.0
    """Of the work, in which large pictures count for more."""
    is_first_pass: bool = False

    def seconds_left(self, elapsed: float) -> float | None:
        """About how long the rest will take, at the pace so far."""
        return (1 / self.share - 1) * elapsed if self.share and elapsed else None


@dataclass
class IndexReport:
    """What one index run did. The counts are of files."""

    indexed: int = 0
    unchanged: int = 0
    recognised: int = 0
    """Moved, renamed or copied files, which needed no decoding."""
    removed: int = 0
    offline: int = 0
    provisional: int = 0
    """Those in the library that have had only a first pass."""
    placeholders: int = 0
    """Files that a cloud service has not downloaded, which were passed over."""
    seconds: float = 0.0
    """The length of the video that was decoded."""
    failed: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    passed_over: list[Problem] = field(default_factory=list)
    """The files and folders that were not looked into, each with the reason."""


@dataclass(frozen=True)
class Status:
    """What a library holds. The counts are of files."""

    library: Place
    format: int
    videos: int
    offline: int
    shots: int
    key_frames: int
    seconds: float
    bytes: int
    channels: list[str]
    provisional: int
    """Those that have had only a first pass."""
    coverage: dict[str, int]
    """For each channel, the number of files that have it."""
    excludes: list[str]
    preferred: list[str]
    erased: bool
    """False while something of a forgotten file is still in the library, because a reader has it open."""
    folders: list[tuple[Place, int]]
    """Where the videos are, with how many are in each."""
    failed: list[Problem]
    warnings: list[Problem]


@dataclass(frozen=True)
class CheckReport:
    """What `check` found, and what a repair did about it."""

    damage: list[Problem]
    repaired: bool
    redo: int
    """How many videos lost something in the repair, which the next index run makes again."""
