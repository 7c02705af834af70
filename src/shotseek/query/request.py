"""One search, with every argument checked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from shotseek.query.protocol import Method, Part, Setting

Per = Literal["shot", "video"]


@dataclass(frozen=True)
class Filters:
    """Which files a search may return."""

    folder: str | None = None
    among: frozenset[str] | None = None
    pattern: str | None = None
    after: datetime | None = None
    before: datetime | None = None


@dataclass(frozen=True)
class Blend:
    """How the user wants the channels of one part fused."""

    weights: Mapping[str, float] = field(default_factory=dict)
    """With any given, the others weigh 1, and none is weighed anew."""
    cluster: bool = False
    """Whether the published fusion also clusters."""


@dataclass(frozen=True)
class Request:
    """What to find, where, and how. Every one of its `parts` must hold."""

    parts: Sequence[Part]
    likes: Sequence[Part] = ()
    unlikes: Sequence[Part] = ()
    channels: Sequence[str] = ()
    """With none, all that are built."""
    settings: Mapping[str, Mapping[str, Setting]] = field(default_factory=dict)
    method: Method = "best"
    blend: Blend = Blend()
    filters: Filters = Filters()
    top: int = 10
    per: Per = "shot"
