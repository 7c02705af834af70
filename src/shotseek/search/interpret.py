"""Take a query as its user probably meant it, and say so."""

from collections.abc import Callable
from dataclasses import replace

from shotseek import limits
from shotseek.channels.protocol import RELEVANT
from shotseek.features.local import picture_on_page
from shotseek.query.parts import Image, Text
from shotseek.query.reading import read
from shotseek.query.request import Request
from shotseek.results import Hits

_QUOTATION = 0.85
"""A line that is said or shown, and matches the whole text this surely, is what was meant."""


def interpreted(request: Request, search: Callable[[Request], Hits]) -> Hits:
    """The hits for the likelier of a request's literal reading and another, if it has one."""
    hits = search(request)
    for place, part in enumerate(() if request.is_literal else request.parts):
        others = [*request.parts[:place], *request.parts[place + 1 :]]
        if isinstance(part, Text) and (reading := read(part.words)):
            if any(hit.snippet and hit.relevance > _QUOTATION and hit.snippet.count("«") == 1 for hit in hits[:1]):
                break
            first, *then = map(Text, reading.steps[: limits.STEPS])
            meant = replace(
                request,
                parts=[first, *others],
                then=[*([step] for step in then), *request.then],
                withouts=[*request.withouts, *map(Text, reading.without[: limits.STEPS])],
            )
            return _told(search(meant), f"Read as {reading}")
        if (
            isinstance(part, Image)
            and part.box is None
            and not part.view.has_depth
            and (box := picture_on_page(part.view.picture))
        ):
            trimmed = search(replace(request, parts=[Image(part.view.picture, box=box), *others]))
            if trimmed and (not hits or _sureness(trimmed) > _sureness(hits)):
                return _told(trimmed, f"Trimmed to the picture at {','.join(f'{value:.2f}' for value in box)}")
    return hits


def _sureness(hits: Hits) -> tuple[bool, float]:
    return hits[0].relevance >= RELEVANT, hits[0].score


def _told(hits: Hits, reading: str) -> Hits:
    hits.reading = reading
    return hits
