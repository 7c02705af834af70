"""Understand "no", "without" and "then" in a plain English query."""

import re
from typing import NamedTuple

_THEN = re.compile(r"(?i)[,;]?\s+(?:and\s+)?(?:then|followed\s+by)\s+")
_WITHOUT = re.compile(
    r"(?i)[,;]?\s+(?:(?:but|and)\s+)?without\s+|(?:[,;]?\s+(?:with|but|and)\s+|[,;]\s*)no\s+"
    r"|(?<!\ba)(?<!\bthe)(?<!\bis)(?<!\bare)(?<!\bof)(?<!\bsays)(?<!\bsaying)\s+no\s+(?!\d|longer\b|more\b)"
)
_ALTERNATIVES = re.compile(r"(?i),\s*(?:(?:or|and|nor)\s+)?|\s+(?:or|nor|and)\s+")
_FILLER = re.compile(
    r"(?i)^(?:first|any)\s+|\s+(?:in\s+(?:it|sight|frame|view|the\s+(?:frame|shot|picture))|around|visible)$"
)


class Reading(NamedTuple):
    """What is wanted, step by step, and what is not."""

    steps: list[str]
    without: list[str]

    def __str__(self) -> str:
        return ", then ".join(f"“{step}”" for step in self.steps) + "".join(f", without “{w}”" for w in self.without)


def read(text: str) -> Reading | None:
    """How a text reads, unless it is to be taken as it stands."""
    steps, without = [], []
    for step in _THEN.split(text) if not set('"“«') & set(text) else [""]:
        wanted, *unwanted = _WITHOUT.split(step)
        steps.append(_FILLER.sub("", wanted))
        without += [_FILLER.sub("", each) for part in unwanted for each in _ALTERNATIVES.split(part) if each]
    return Reading(steps, without) if all(steps) and (len(steps) > 1 or without) else None
