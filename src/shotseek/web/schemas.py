"""What the API takes and gives, beyond the library's own results."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field, create_model

from shotseek import limits
from shotseek.export.formats import Format
from shotseek.query import Option, registry
from shotseek.query.protocol import Method
from shotseek.query.request import Orientation
from shotseek.results import CopyGroup, Hit, Problem, Progress, Status, Video, to_json

MOMENT = r"^([0-9a-f]{32})@(\d{1,9}(?:\.\d{1,9})?)-(\d{1,9}(?:\.\d{1,9})?)$"
PATH = r"^[^\x00]*$"
MomentText = Annotated[str, Field(pattern=MOMENT, description="An indexed range, as VIDEO@START-END.")]
Seconds = Annotated[float, Field(ge=0, le=1e9)]


class Json(JSONResponse):
    """As the command line writes it, so that a name that is not UTF-8 survives."""

    def render(self, content: Any) -> bytes:
        return to_json(content).encode()


class _Search(BaseModel):
    """The options of `shotseek search` that are no part of the query."""

    model_config = ConfigDict(extra="forbid", populate_by_name=True)

    moment: MomentText | None = Field(None, description="An indexed range as the clip, as VIDEO@START-END.")
    like: list[MomentText] = Field([], max_length=12)
    unlike: list[MomentText] = Field([], max_length=12)
    channels: str | None = None
    method: Method = "best"
    top: int = Field(10, ge=1, le=limits.WEB_TOP)
    all: bool = Field(False, description="Every relevant hit and no other, in place of `top`.")
    min_relevance: float | None = None
    without: list[str] = []
    then: list[str] = []
    gap: float | None = None
    literal: bool = False
    min_length: float | None = None
    max_length: float | None = None
    min_height: int | None = None
    orientation: Orientation | None = None
    has_sound: bool | None = None
    per: Literal["shot", "video"] = "shot"
    within: str | None = Field(
        None, alias="in", pattern=r"^[^\x00]*$", description="Only this folder. Nothing is indexed."
    )
    path: str | None = Field(None, max_length=500, pattern=r"^[^\x00]*$")
    after: str | None = Field(None, max_length=100)
    before: str | None = Field(None, max_length=100)
    threshold: float | None = None
    weight: list[str] = Field([], description="CHANNEL=W")
    set: list[str] = Field([], description="CHANNEL.KEY=VALUE")
    thumbnails: int = Field(0, ge=0, le=200, description="How many of the first hits also carry their thumbnail.")
    token: str | None = Field(None, description="In place of the Authorization header.")


def _field(option: Option) -> Any:
    kind = Literal[option.choices] if option.choices else str | float if option.kind == "time" else str
    return kind | None, Field(None, description=option.help)


UPLOADS = tuple(name for name, option in registry.options().items() if option.kind == "file")
"""These are sent as files, and never named."""
if TYPE_CHECKING:
    Search = _Search
else:
    Search = create_model(
        "Search", __base__=_Search, **{name: _field(o) for name, o in registry.options().items() if name not in UPLOADS}
    )


class RichSearch(Search):
    """A search in a request's body, which may also hold a sketch."""

    sketch: dict[str, Any] | None = None
    then: list[str | dict[str, Any]] = Field(
        [], description="Words, or a step's own options, such as `said` or `moment`."
    )  # type: ignore[assignment]
    box: str | list[float] | None = None


@dataclass(frozen=True)
class ShownHit(Hit):
    """A hit, perhaps with its thumbnail."""

    thumbnail: str | None = None
    """A data URL, if it was asked for."""


@dataclass(frozen=True)
class Playable(Video):
    """A video, and how to play it."""

    direct: bool
    """Whether a browser should try the file itself."""


class Chosen(BaseModel):
    """A hit that is to be exported."""

    video: str
    start: Seconds
    end: Seconds
    time: Seconds
    score: float = Field(0, allow_inf_nan=False)
    weak: bool = False
    relevance: float = Field(0, ge=0, le=1)
    snippet: str | None = Field(None, max_length=5000)
    note: str | None = Field(None, max_length=limits.NOTE_CHARACTERS)


class Selection(BaseModel):
    """Some hits, and the format to export them in."""

    format: Format
    hits: list[Chosen] = Field(min_length=1, max_length=limits.WEB_TOP)


@dataclass(frozen=True)
class Indexing:
    """What the indexing process is doing."""

    state: Literal["off", "working", "watching", "paused", "failed"] = "off"
    progress: Progress | None = None
    seconds_left: float | None = None
    message: str | None = None


@dataclass(frozen=True)
class Overview:
    """The library's status, and the server's."""

    status: Status | None
    watched: list[str]
    indexing: Indexing
    unbuilt: dict[str, float]
    """For each channel that some videos lack, about how many seconds it would take."""
    unread: list[Problem]
    """The path and reason of each file that could not be reached in the last round."""
    away: list[str]
    """The watched folders that are not there now."""
    may_choose_folders: bool


class Pair(BaseModel):
    """Two videos, by their content ids."""

    a: str
    b: str


@dataclass(frozen=True)
class Copies:
    """The groups of copies, and whether they are still being sought."""

    groups: list[CopyGroup] | None
    """The last answer, if there has been one."""
    working: bool
    outdated: bool


@dataclass(frozen=True)
class Failure:
    """Why a request was refused."""

    detail: str
    channel: str | None = None
    """The channel that would have to be built."""
