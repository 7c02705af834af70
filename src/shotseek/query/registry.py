"""The kinds of part: ours, and those that other packages register under the entry point `shotseek.parts`."""

from collections.abc import Mapping
from functools import cache
from importlib.metadata import entry_points
from typing import Any

from shotseek.errors import UsageError
from shotseek.query import parts
from shotseek.query.protocol import Option, Part

_OURS = (
    parts.Text,
    parts.Said,
    parts.Shown,
    parts.Image,
    parts.Clip,
    parts.Sound,
    parts.Sketch,
    parts.DepthClip,
    parts.CameraMove,
)


@cache
def kinds() -> list[type[Part]]:
    """Every kind of part."""
    return [*_OURS, *(entry.load() for entry in entry_points(group="shotseek.parts"))]


def options() -> dict[str, Option]:
    """Every option that makes or shapes a part, by name."""
    return {option.name: option for kind in kinds() for option in kind.options}


def parts_from(given: Mapping[str, Any]) -> list[Part]:
    """The parts that some options make. Those that are `None` count as not given."""
    for name in given.keys() - options().keys():
        raise UsageError(f"a search has no option {name!r}")
    present = {name: value for name, value in given.items() if value is not None}
    return [part for kind in kinds() for part in kind.from_options(present)]
