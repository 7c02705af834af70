"""What the API takes and gives, beyond the library's own results."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field

from shotseek import limits
from shotseek.channels.protocol import Camera, Method
from shotseek.handoff.formats import Format
from shotseek.results import CopyGroup, Hit, Progress, Status, Video, to_json

MOMENT = r"^([0-9a-f]{32})@(\d{1,9}(?:\.\d{1,9})?)-(\d{1,9}(?:\.\d{1,9})?)$"
MomentText = Annotated[str, Field(pattern=MOMENT, description="An indexed range, as VIDEO@START-END.")]
Seconds = Annotated[float, Field(ge=0, le=1e9)]


class Json(JSONResponse):
    """As the command line writes it, so that a name that is not UTF-8 survives."""

    def render(self, content: Any) -> bytes:
        return to_json(content).encode()


class Search(BaseModel):
    """The options of `shotseek search`. None of them names a file."""

    model_config = ConfigDict(extra="forbid", populate_by_name=True)

    text: str | None = None
    moment: MomentText | None = Field(None, description="An indexed range as the clip, as VIDEO@START-END.")
    like: list[MomentText] = Field([], max_length=12)
    unlike: list[MomentText] = Field([], max_length=12)
    camera: Camera | None = None
    channels: str | None = None
    method: Method = "best"
    top: int = Field(10, ge=1, le=limits.WEB_TOP)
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


class RichSearch(Search):
    start: str | float | None = None
    end: str | float | None = None
    stereo: str | None = None
    sketch: dict[str, Any] | None = None


@dataclass(frozen=True)
class ShownHit(Hit):
    thumbnail: str | None = None
    """A data URL, if it was asked for."""


@dataclass(frozen=True)
class Playable(Video):
    direct: bool
    """Whether a browser should try the file itself."""


class Chosen(BaseModel):
    video: str
    start: Seconds
    end: Seconds
    time: Seconds
    score: float = Field(0, allow_inf_nan=False)
    weak: bool = False


class Selection(BaseModel):
    format: Format
    hits: list[Chosen] = Field(min_length=1, max_length=limits.WEB_TOP)


@dataclass(frozen=True)
class Indexing:
    state: Literal["off", "working", "watching", "paused", "failed"] = "off"
    progress: Progress | None = None
    seconds_left: float | None = None
    message: str | None = None


@dataclass(frozen=True)
class Overview:
    status: Status | None
    watched: list[str]
    indexing: Indexing
    unbuilt: dict[str, float]
    """For each channel that some videos lack, about how many seconds it would take."""
    unread: list[dict[str, str]]
    """The path and reason of each file that could not be reached in the last round."""


@dataclass(frozen=True)
class Copies:
    groups: list[CopyGroup] | None
    """The last answer, if there has been one."""
    working: bool
    outdated: bool


@dataclass(frozen=True)
class Failure:
    detail: str
    channel: str | None = None
    """The channel that would have to be built."""
