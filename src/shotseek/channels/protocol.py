"""What a channel is given, and what it answers."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, ClassVar, Literal, Protocol, TypeVar, cast, runtime_checkable

import pyarrow as pa
import xxhash

from shotseek.arrays import Array, Picture
from shotseek.errors import UsageError
from shotseek.fs.listing import Listing
from shotseek.fs.paths import Place
from shotseek.media.frame import Frame
from shotseek.media.probe import Probe
from shotseek.media.reading import Needs as Needs
from shotseek.media.reading import Stretch
from shotseek.media.views import View
from shotseek.query.parts import Camera
from shotseek.query.protocol import Method, Part, Setting
from shotseek.query.sketches import Drawing
from shotseek.shots.segmentation import Segmentation

T = TypeVar("T")
Index = Literal["vector", "text", "hash"]
"""For `Rows.nearest`, `Rows.containing` and `Rows.equal_to`."""
RELEVANT = 0.5
"""The relevance below which a hit is weak."""
_PLAIN_RELEVANCE = {True: 0.25, False: 0.75}
"""For evidence that says only whether it is weak."""


@dataclass(frozen=True)
class Clip:
    """A query clip, as the channels' own describers saw it."""

    start: float
    end: float
    rows: Mapping[str, pa.Table]


@dataclass(frozen=True)
class Query:
    """One part of a query, loaded. The properties give its `value` if it is of their kind, and otherwise `None`."""

    part: str
    value: Any
    method: Method = "best"

    def _as(self, *parts: str) -> Any:
        return self.value if self.part in parts else None

    @property
    def text(self) -> str | None:
        """Words."""
        return cast(str | None, self._as("text"))

    @property
    def view(self) -> View | None:
        """An image, with its other eye or its depth."""
        return cast(View | None, self._as("image"))

    @property
    def image(self) -> Picture | None:
        """An image's picture."""
        return self.view.picture if self.view else None

    @property
    def clip(self) -> Clip | None:
        """A clip or a recording of depth, described."""
        return cast(Clip | None, self._as("clip", "depth"))

    @property
    def camera(self) -> Camera | None:
        """The name of a camera move."""
        return cast(Camera | None, self._as("camera"))

    @property
    def sketch(self) -> Drawing | None:
        """A sketch's layers."""
        return cast(Drawing | None, self._as("sketch"))


@dataclass(frozen=True)
class Span:
    """A range of an indexed video that is a candidate for a hit."""

    video: str
    start: float
    end: float
    time: float = field(default=0.0, compare=False)
    """Its most promising moment so far."""


Candidate = tuple[str, float] | Span
"""A video and a time, which stand for the shot there, or a range that is a hit as it is."""


@dataclass(frozen=True)
class Evidence:
    """What a channel says of one span. A higher score is better."""

    score: float
    time: float
    weak: bool = False
    look: Array | None = field(default=None, compare=False)
    """A unit vector for the best moment's picture, by which repeats of one picture are told."""
    barred: bool = False
    """Whether the span falls outside a limit that the user set, and so must not be returned."""
    details: Mapping[str, float | str] = field(default_factory=dict)
    relevance: float | None = None
    """The chance that the span is what was asked for, if the channel can tell. It then stands in for `weak`."""
    snippet: str | None = None
    """The words that matched, between « and », among those around them."""

    @property
    def chance(self) -> float:
        """Its relevance, or a rough one from `weak`."""
        return _PLAIN_RELEVANCE[bool(self.weak)] if self.relevance is None else self.relevance


class Rows(Protocol):
    """A channel's stored rows, read-only. Each has a `video` column beside the channel's own."""

    @property
    def fit(self) -> Mapping[str, Array]:
        """What `Channel.fit` returned."""

    @property
    def is_whole(self) -> bool:
        """Whether every video of the library is in scope."""

    def everything(self, columns: Sequence[str]) -> pa.Table:
        """`video`, `time` and these columns of every row, in scope or not, sorted. For small columns only."""

    def derived(self, key: str, make: Callable[[], T]) -> T:
        """Whatever `make` returns, kept until the library changes. It must not depend on the scope."""

    def spread(self, function: Callable[..., T], calls: Iterable[tuple[object, ...]]) -> Iterator[T]:
        """Like `itertools.starmap`, but on the workers during a fit. The function must be importable."""

    def videos(self) -> Sequence[str]:
        """The content ids in scope, sorted."""

    def of(self, videos: Sequence[str]) -> Mapping[str, pa.Table]:
        """The rows of each of these videos that has any, in time order."""

    def between(self, video: str, start: float, end: float) -> pa.Table | None:
        """A video's rows from one time up to another, without reading the rest of a long one."""

    def inside(self, spans: Sequence[Span], columns: Sequence[str], most: int) -> tuple[pa.Table, list[int]]:
        """Each span's rows in turn, and how many each has. Of more than `most`, those around its time are given."""

    def seconds(self, video: str) -> float:
        """A video's length."""

    def nearest(self, vector: Array, count: int, least: float = -1e9) -> list[tuple[str, float]]:
        """The video and time of the rows in scope whose `vector` has the largest dot product with this one.

        In a large library the order is approximate, and more than `count` may be given to make up for that.
        """

    def nearest_rows(self, vector: Array, count: int, columns: Sequence[str]) -> pa.Table:
        """`video` and these columns of the same rows."""

    def count(self) -> int:
        """How many rows are in scope."""

    def distinct(self, column: str) -> list[Any]:
        """The values of a small column, in scope or not."""

    def names(self) -> pa.Table:
        """`video` and `name` of every file, in scope or not. A name is the path from the folder that was indexed."""

    def containing(self, column: str, terms: Sequence[str], count: int, columns: Sequence[str]) -> pa.Table:
        """`video` and these columns of the rows in scope that best match some terms, by BM25."""

    def equal_to(self, column: str, values: Sequence[int], columns: Sequence[str]) -> pa.Table:
        """`video` and these columns of the rows in scope that hold one of some whole numbers."""


class Describer(Protocol):
    """Turns the frames of one segment into rows. It may hold some seconds of frames, never a whole shot."""

    def push(self, frame: Frame) -> None:
        """Take the next frame."""

    def finish(self, end: float) -> pa.Table:
        """The rows, given the time at which the segment ends."""


@dataclass(frozen=True)
class Segment:
    """What an input is asked to read."""

    path: Place
    stretch: Stretch
    segmentation: Segmentation
    probe: Probe
    beside: Sequence[Place]
    """The files that `Input.beside` found."""


class Input(ABC):
    """Something other than frames that channels describe, such as sound. A channel names its own."""

    is_sound: ClassVar[bool] = False
    """If so, files of sound alone are indexed too, and silent videos lack nothing."""

    def beside(self, video: Place, listing: Listing) -> list[Place]:
        """The files next to a video that it reads. When they change, the channel's rows are made again."""
        return []

    def stretches(self, probed: Probe, beside: Sequence[Place]) -> list[Stretch]:
        """The segments that are each one task. With none, the video has no rows."""
        return [Stretch()]

    @abstractmethod
    def feed(self, segment: Segment, describer: Any) -> tuple[pa.Table, list[str]]:
        """Push one segment to a describer, and return its rows and any warnings."""


class Matcher(Protocol):
    """One part of a query on one channel."""

    def candidates(self, count: int) -> Sequence[Candidate]:
        """The most promising moments or ranges. Fewer than `count` means that there are no more."""

    def score(self, spans: Sequence[Span]) -> list[Evidence | None]:
        """One answer a span, whichever channel proposed it. `None` is no evidence, for or against.

        From a `sparse` channel, it means that the channel looked and found nothing.

        A channel that `proves` is given the likeliest spans first, and may examine only some.
        """


@runtime_checkable
class Comparing(Protocol):
    """A matcher that can also compare spans with each other, which fusion uses to judge it and to re-rank."""

    def likeness(self, spans: Sequence[Span]) -> Array:
        """A square matrix, in which higher is more alike."""

    def trust(self, spans: Sequence[Span]) -> float:
        """What the channel should count for among these spans, before its answer is judged. 1 is usual."""


@runtime_checkable
class Locating(Protocol):
    """A matcher that can say just where, in a long shot, the query happens."""

    def locate(self, shot: Span, count: int) -> list[Span]:
        """Up to `count` ranges inside a shot, the best first."""


class Stage(IntEnum):
    """The order in which a run builds channels, the most useful first."""

    PICTURES = 1
    SUBTITLES = 2
    SPEECH = 3
    SCREEN = 4
    REST = 5


class Channel(ABC):
    """One way to describe video as rows, and to compare a query with them."""

    name: ClassVar[str]
    version: ClassVar[int] = 1
    """Raise it when old rows cannot be compared with new ones."""
    schema: ClassVar[pa.Schema]
    """It needs a float64 `time`. With `start` and `end` a row has a range of its own, and otherwise its shot's."""
    indexes: ClassVar[Mapping[str, Index]] = {"vector": "vector"}
    """The columns to index, if the schema has them, each with its kind of index."""
    parts: ClassVar[frozenset[str]]
    """The names of the parts of a query that it takes."""
    input: ClassVar["Input | None"] = None
    """What its describer is pushed, if not frames."""
    needs: ClassVar[Needs] = Needs()
    """The size and rate of the frames that it is pushed."""
    sparse: ClassVar[bool] = False
    """Whether it has evidence only for what matches, as a search of words does. Its evidence must have a relevance."""
    has_rows: ClassVar[bool] = True
    """If not, it answers from the catalogue: it needs no building, and its evidence is of whole videos."""
    finds: ClassVar[str] = ""
    """What users expect any search by its parts to cover. Where it is not built, a search says that it does not."""
    reuses_rows: ClassVar[bool] = False
    """Whether its describer has `reuse(rows)`, which is given the first pass's rows before the full pass's frames."""
    has_paper_rows: ClassVar[bool] = False
    """Whether its published method needs columns of its own, which are filled only under the setting `paper`."""
    cost: ClassVar[float] = 0.03
    """About how long one core takes to describe a second of video, without the decoding."""
    proves: ClassVar[bool] = False
    """Whether its evidence shows that a span is the very footage asked for, which outranks any likeness."""
    build_defaults: ClassVar[Mapping[str, Setting]] = {}
    """Settings that shape the rows."""
    fit_defaults: ClassVar[Mapping[str, Setting]] = {}
    """Settings that shape the fit. Changing one needs no decoding."""
    search_defaults: ClassVar[Mapping[str, Setting]] = {}

    def __init__(self, settings: Mapping[str, Setting] | None = None) -> None:
        self.settings = {**self.build_defaults, **self.fit_defaults, **self.search_defaults}
        self.settings |= {"paper": False} if self.has_paper_rows else {}
        for key, value in (settings or {}).items():
            if key not in self.settings:
                known = ", ".join(self.settings) or "none"
                raise UsageError(f"the {self.name} channel has no setting {key!r}; it has: {known}")
            self.settings[key] = typed_like(self.settings[key], value, f"{self.name}.{key}")

        self.check()

    def check(self) -> None:  # noqa: B027
        """Raise `UsageError` for a setting that is out of range."""

    @property
    def build_settings(self) -> dict[str, Setting]:
        """The settings that shape the rows."""
        return {key: self.settings[key] for key in self.build_defaults}

    @property
    def kept_settings(self) -> dict[str, Setting]:
        """Those that a library remembers."""
        return {key: value for key, value in self.settings.items() if key not in self.search_defaults}

    @property
    def model(self) -> str | None:
        """What identifies the weights that make its rows, if they are not those of its `version`."""
        return None

    @property
    def stage(self) -> Stage:
        """When it is built."""
        return Stage.PICTURES if self.input is None and self.needs == Needs() else Stage.REST

    @property
    def reads_sound(self) -> bool:
        """Whether its input is sound."""
        return self.input is not None and self.input.is_sound

    @property
    def is_lean(self) -> bool:
        """Whether it leaves out the columns of its published method."""
        return self.has_paper_rows and not self.settings["paper"]

    @property
    def is_filter(self) -> bool:
        """Whether its settings bar spans, so that one which it has not measured is barred too."""
        return False

    def is_needed_for(self, part: Part) -> bool:
        """Whether this part would be answered wrongly without it, though other channels take the part too."""
        return False

    def is_wanted_for(self, part: Part) -> bool:
        """Whether it is worth building for this part, where a search indexes first."""
        return self.is_needed_for(part)

    @property
    def build(self) -> str:
        """The name of the table of rows that can be compared with each other."""
        recipe = json.dumps([self.version, self.build_settings, *filter(None, [self.model])], sort_keys=True)
        return f"{self.name}-{xxhash.xxh32_hexdigest(recipe.encode())}"

    def prepare(self) -> None:  # noqa: B027
        """Fetch or check whatever the describers will need. Called once, before any worker describes."""

    @abstractmethod
    def describer(self) -> Any:
        """A new `Describer`, or whatever its own `input` pushes to."""

    def fit(self, rows: Rows) -> Mapping[str, Array]:
        """Learn from the collection's rows. Called at the end of each run that changed them."""
        return {}

    def weight(self, query: Query) -> float:
        """What it counts for in fusion, where the channels cannot be judged by comparing spans."""
        return 1

    @abstractmethod
    def matcher(self, query: Query, rows: Rows) -> Matcher | None:
        """`None` if the channel has nothing to say about this query. It may raise `NothingToMatchError` to say why."""


def typed_like(default: Setting, value: Setting, name: str) -> Setting:
    """The value, perhaps typed as text, in the type of the default."""
    text = str(value).strip().lower()
    try:
        if isinstance(default, bool):
            return {
                "true": True,
                "yes": True,
                "on": True,
                "1": True,
                "false": False,
                "no": False,
                "off": False,
                "0": False,
            }[text]
        return type(default)(text)
    except (KeyError, ValueError):
        raise UsageError(f"{name} must be like its default, {default}, not {value!r}") from None
