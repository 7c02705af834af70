"""One search, with every argument checked."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from shotseek.query.protocol import Method, Part, Setting

Per = Literal["shot", "video"]
Orientation = Literal["landscape", "portrait", "square"]
GAP_SECONDS = 10.0


@dataclass(frozen=True)
class Filters:
    """Which files a search may return."""

    folder: str | None = None
    among: frozenset[str] | None = None
    pattern: str | None = None
    after: datetime | None = None
    before: datetime | None = None
    min_height: int | None = None
    """Of the picture's shorter side, so that upright full HD has 1080 too."""
    orientation: Orientation | None = None
    has_sound: bool | None = None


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
    top: int | None = 10
    """With `None`, all that are relevant."""
    per: Per = "shot"
    withouts: Sequence[Part] = ()
    then: Sequence[Sequence[Part]] = ()
    """The parts of each further step of a sequence."""
    gap: float = GAP_SECONDS
    min_relevance: float = 0.0
    lengths: tuple[float, float] = (0.0, math.inf)
    """The least and the most that a hit may last."""
    is_literal: bool = False
    """Whether its text and its picture are to be taken just as they are."""

    @property
    def every_part(self) -> list[Part]:
        """Those of all its steps and examples."""
        return [*self.parts, *self.likes, *self.unlikes, *self.withouts, *(part for step in self.then for part in step)]
