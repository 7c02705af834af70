"""What a channel is given, and what it answers."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal, Protocol, TypeVar, runtime_checkable

import pyarrow as pa
import xxhash

from shotseek.arrays import Array, Picture
from shotseek.errors import UsageError
from shotseek.media.frame import Frame
from shotseek.media.reading import Needs as Needs
from shotseek.media.sketches import Sketch
from shotseek.media.views import View

Part = Literal["text", "image", "clip", "camera", "depth", "sketch"]
Camera = Literal["pan-left", "pan-right", "tilt-up", "tilt-down", "zoom-in", "zoom-out", "still"]
Method = Literal["best", "paper"]
T = TypeVar("T")
Setting = bool | int | float | str


@dataclass(frozen=True)
class Clip:
    """A query clip, as the channels' own describers saw it."""

    start: float
    end: float
    rows: Mapping[str, pa.Table]


@dataclass(frozen=True)
class Query:
    text: str | None = None
    image: Picture | None = None
    clip: Clip | None = None
    camera: Camera | None = None
    method: Method = "best"
    sketch: Sketch | None = None
    view: View | None = None
    """The image again, with its other eye or its depth."""


@dataclass(frozen=True)
class Span:
    video: str
    start: float
    end: float
    time: float = field(default=0.0, compare=False)
    """Its most promising moment so far."""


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


class Describer(Protocol):
    """Turns the frames of one segment into rows. It may hold some seconds of frames, never a whole shot."""

    def push(self, frame: Frame) -> None: ...

    def finish(self, end: float) -> pa.Table:
        """The rows, given the time at which the segment ends."""


class Matcher(Protocol):
    """One query on one channel."""

    def candidates(self, count: int) -> list[tuple[str, float]]:
        """The video and time of the most promising moments. Fewer than `count` means that there are no more."""

    def score(self, spans: Sequence[Span]) -> list[Evidence | None]:
        """One answer a span, whichever channel proposed it. `None` is no evidence, for or against.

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

    def locate(self, shot: Span, count: int) -> list[Span]: ...


class Channel(ABC):
    name: ClassVar[str]
    version: ClassVar[int] = 1
    """Raise it when old rows cannot be compared with new ones."""
    schema: ClassVar[pa.Schema]
    """It needs a float64 `time`. A fixed-size list named `vector` is indexed for `Rows.nearest`."""
    parts: ClassVar[frozenset[Part]]
    needs: ClassVar[Needs] = Needs()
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
        for key, value in (settings or {}).items():
            if key not in self.settings:
                known = ", ".join(self.settings) or "none"
                raise UsageError(f"the {self.name} channel has no setting {key!r}; it has: {known}")
            self.settings[key] = like(self.settings[key], value, f"{self.name}.{key}")

        self.check()

    def check(self) -> None:  # noqa: B027
        """Raise `UsageError` for a setting that is out of range."""

    @property
    def build_settings(self) -> dict[str, Setting]:
        return {key: self.settings[key] for key in self.build_defaults}

    @property
    def kept_settings(self) -> dict[str, Setting]:
        """Those that a library remembers."""
        return {key: value for key, value in self.settings.items() if key not in self.search_defaults}

    @property
    def build(self) -> str:
        """Names the rows that can be compared with each other."""
        recipe = json.dumps([self.version, self.build_settings], sort_keys=True)
        return f"{self.name}-{xxhash.xxh32_hexdigest(recipe.encode())}"

    def prepare(self) -> None:  # noqa: B027
        """Fetch or check whatever the describers will need. Called once, before any worker describes."""

    @abstractmethod
    def describer(self) -> Describer: ...

    def fit(self, rows: Rows) -> Mapping[str, Array]:
        """Learn from the collection's rows. Called at the end of each run that changed them."""
        return {}

    def weight(self, query: Query) -> float:
        """What it counts for in fusion, where the channels cannot be judged by comparing spans."""
        return 1

    @abstractmethod
    def matcher(self, query: Query, rows: Rows) -> Matcher | None:
        """`None` if the channel has nothing to say about this query. It may raise `NothingToMatchError` to say why."""


def like(default: Setting, value: Setting, name: str) -> Setting:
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
