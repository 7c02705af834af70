"""What a part of a query is. The command line, the HTTP API and the page all derive their options from this."""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Protocol

from shotseek.fs.paths import Place
from shotseek.fs.urls import Url
from shotseek.results import Moment

File = str | os.PathLike[str] | Url
Time = str | float
Method = Literal["best", "paper"]
Setting = bool | int | float | str


@dataclass(frozen=True)
class Option:
    """One thing that a user can give: `--NAME` in a terminal, `NAME=` in Python, and a field over HTTP."""

    name: str
    kind: Literal["text", "file", "time"]
    help: str
    metavar: str = ""
    choices: tuple[str, ...] = ()


class Describing(Protocol):
    """Describes footage with the channels that will answer for it, as indexing would."""

    def file(self, path: Place, start: Time | None, end: Time | None, depth: Place | None, override: str) -> object:
        """A range of any video."""

    def moment(self, moment: Moment) -> object:
        """A range of an indexed video, from its stored rows."""

    def depth(self, depth: Place) -> object:
        """Depth with no colour."""


class Part(ABC):
    """One condition of a query. Subclasses are frozen dataclasses, registered under `shotseek.parts`."""

    name: ClassVar[str]
    """What a channel lists in its `parts` to be given this."""
    options: ClassVar[tuple[Option, ...]]
    is_example: ClassVar[bool] = False
    """Whether it is footage like that which is wanted, and so may be that very footage."""

    @classmethod
    @abstractmethod
    def from_options(cls, given: Mapping[str, Any]) -> Sequence["Part"]:
        """The parts of this kind that the given options make, if any."""

    def load(self, describing: Describing) -> Any:
        """What matchers get as `Query.value`. Files are read here, and not before."""
        return self

    def check(self) -> None:
        """Raise for a file that is missing or unusable, before any long work is begun for this query."""
        return

    @property
    def is_move(self) -> bool:
        """Whether it asks for a movement, so that two hits with one picture are not repeats of each other."""
        return False
