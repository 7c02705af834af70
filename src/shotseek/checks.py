"""Check the arguments of the `Library`'s methods, and bring them to the forms that the layers below take."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any, get_args

import numpy as np

from shotseek import limits
from shotseek.arrays import Array
from shotseek.channels import registry
from shotseek.channels.protocol import RELEVANT
from shotseek.errors import UsageError
from shotseek.fs.paths import Place, resolve
from shotseek.fs.urls import Url
from shotseek.media.names import SOUND_NAME
from shotseek.media.packing import parse_override
from shotseek.notation import parse_date, parse_time
from shotseek.query.parts import Text, Vector, checked_words, examples, is_file
from shotseek.query.protocol import File, Method, Part, Setting
from shotseek.query.registry import parts_from
from shotseek.query.request import GAP_SECONDS, Blend, Filters, Orientation, Per, Request


def many(items: str | Sequence[str]) -> list[str]:
    """One string or several, as a list."""
    return [items] if isinstance(items, str) else list(items)


def paths(given: File | Iterable[File]) -> list[Place]:
    """One path or several, each in the catalogue's spelling."""
    listed = [given] if isinstance(given, str | os.PathLike | Url) else list(given)
    if "" in listed:
        raise UsageError("a path is empty")
    return [resolve(path) for path in listed]


def count(name: str, value: int, most: int) -> int:
    """The value, if it is a whole number from 1 to `most`."""
    if not isinstance(value, int | np.integer) or not 1 <= value <= most:
        raise UsageError(f"{name} must be a whole number from 1 to {most:,}, not {value!r}")
    return value


def choice(name: str, value: str, choices: Sequence[str]) -> None:
    """Raise unless the value is one of the choices."""
    if value not in choices:
        raise UsageError(f"{name} must be {' or '.join(choices)}, not {value!r}")


def layout_override(stereo: str | None, settings: dict[str, dict[str, Setting]]) -> str | None:
    """What the user says of a stereo layout, if anything. The switch for the eyes is taken out of the settings."""
    swap = registry.take_switch(settings, registry.SWAP_EYES)
    return None if (stereo, swap) == (None, None) else parse_override(stereo, swap=bool(swap))


def request(
    text: str | None = None,
    *,
    parts: Iterable[Part] = (),
    vector: Array | None = None,
    like: object = None,
    unlike: object = None,
    weights: Mapping[str, float | str] | None = None,
    threshold: float | None = None,
    channels: str | Sequence[str] | None = None,
    method: Method = "best",
    top: int | None = 10,
    min_relevance: float | None = None,
    without: str | Sequence[str] | None = None,
    then: object = None,
    gap: float | str | None = None,
    literal: bool = False,
    min_length: float | str | None = None,
    max_length: float | str | None = None,
    min_height: int | None = None,
    orientation: Orientation | None = None,
    has_sound: bool | None = None,
    per: Per = "shot",
    within: File | None = None,
    among: Iterable[File] | None = None,
    path: str | None = None,
    after: str | date | None = None,
    before: str | date | None = None,
    settings: Mapping[str, Setting] | None = None,
    **options: Any,
) -> Request:
    """The request that the arguments of `Library.search` make."""
    names = [registry.create(name).name for name in registry.parse_names(channels or ())]
    tuned = registry.parse_settings(
        {**(settings or {}), **({} if threshold is None else {registry.THRESHOLD: threshold})}
    )
    options |= {"text": text, "stereo": layout_override(options.get("stereo"), tuned)}
    if is_file(clip := options.get("clip")) and (names == ["sound"] or SOUND_NAME.fullmatch(resolve(clip).name)):  # type: ignore[arg-type]
        options["sound"] = options.pop("clip")
    asked, likes = [*parts_from(options), *parts, *([] if vector is None else [Vector(vector)])], examples(like)
    if not all(isinstance(part, Part) for part in asked):
        raise UsageError("parts must be those of shotseek.query, such as Text('a dog')")
    if orientation is not None:
        choice("orientation", orientation, get_args(Orientation))
    choice("method", method, get_args(Method))
    choice("per", per, get_args(Per))
    filters = Filters(
        str(resolve(within)) if within else None,
        None if among is None else frozenset(map(str, paths(among))),
        path,
        parse_date(after) if after else None,
        parse_date(before) if before else None,
        None if min_height is None else count("min_height", min_height, 100_000),
        orientation,
        None if has_sound is None else bool(has_sound),
    )
    lengths = parse_time(min_length or 0), math.inf if max_length is None else parse_time(max_length)
    steps, withouts = _steps(then), [Text(words) for each in many(without or ()) if (words := checked_words(each))]
    if not asked and not likes and (steps or withouts or unlike or (filters, lengths) == (Filters(), (0, math.inf))):
        raise UsageError("the query is empty: give some words, an image or a clip")
    if min_relevance is not None and not (isinstance(min_relevance, int | float) and 0 <= min_relevance <= 1):
        raise UsageError(f"min_relevance must be from 0 to 1, not {min_relevance!r}")
    if len(withouts) > limits.STEPS:
        raise UsageError(f"a search may be without {limits.STEPS} things at most")
    blend = Blend(_weights(weights), bool(registry.take_switch(tuned, registry.CLUSTER)))
    return Request(
        asked,
        likes,
        examples(unlike),
        names,
        tuned,
        method,
        blend,
        filters,
        None if top is None else count("top", top, limits.TOP),
        per,
        withouts,
        steps,
        GAP_SECONDS if gap is None else parse_time(gap),
        (RELEVANT if top is None else 0) if min_relevance is None else min_relevance,
        lengths,
        literal,
    )


def _steps(then: object) -> list[list[Part]]:
    """Each is words, a part, an example, a list of parts, or the options of a search, such as `{"said": "hello"}`."""

    def parts(step: object) -> list[Part]:
        if isinstance(step, str | Mapping):
            return parts_from({"text": step} if isinstance(step, str) else step)
        return examples(step)

    steps = list(map(parts, () if then is None else then if isinstance(then, list | tuple) else [then]))
    if not all(steps) or len(steps) >= limits.STEPS:
        raise UsageError(f"a sequence has up to {limits.STEPS} steps, and none may be empty")
    return steps


def _weights(given: Mapping[str, float | str] | None) -> dict[str, float]:
    checked = {}
    for name, value in (given or {}).items():
        weight = math.nan
        with suppress(ValueError):
            weight = float(value)
        if not 0 <= weight < math.inf:
            raise UsageError(f"the weight of {name} must be a number, 0 or more, not {value!r}")
        checked[registry.create(name.strip().lower()).name] = weight
    return checked


def rules(given: File | Iterable[File]) -> list[str]:
    """Patterns, in which a folder that exists is given its whole path."""
    listed = [str(given)] if isinstance(given, str | os.PathLike | Url) else list(map(str, given))
    return [str(resolve(rule)) if Path(rule).expanduser().is_dir() else rule for rule in listed if rule.strip()]
