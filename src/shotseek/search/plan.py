"""The one answer to which channels a request needs, and how much of the library they cover."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from shotseek.channels import registry
from shotseek.channels.protocol import Channel
from shotseek.errors import NotBuiltError, UsageError
from shotseek.query.protocol import Part, Setting
from shotseek.query.request import Request
from shotseek.store.reader import Snapshot


@dataclass(frozen=True)
class Plan:
    """The names of the channels for one part."""

    needed: list[str]
    """It cannot be answered without these."""
    useful: list[str]
    """These answer too, as far as they are built."""


def plan(request: Request, part: Part, known: Collection[str]) -> Plan:
    """Choose a part's channels among those that the user named, or else among those that a library knows."""
    able = {name: channel for name in registry.available() if part.name in (channel := registry.create(name)).parts}
    if not able:
        raise UsageError(f"no channel can search by {part.name}")
    # A picture among the examples of a search by motion is still a picture.
    if request.channels and (part in request.parts or able.keys() & set(request.channels)):
        if not (named := [name for name in request.channels if name in able]):
            raise UsageError(
                f"{', '.join(request.channels)} cannot search by {part.name}; these can: {', '.join(able)}"
            )
        # `all` asks for whatever is built.
        return Plan([], named) if set(request.channels) == set(registry.available()) else Plan(named, [])
    needed = [name for name, channel in able.items() if name in request.settings or channel.is_needed_for(part)]
    rowless = [name for name, channel in able.items() if not channel.has_rows]
    useful = [name for name in (*known, *rowless) if name in able and name not in needed]
    return Plan(needed if needed or useful else [next(iter(able))], useful)


def check_settings(request: Request) -> None:
    """Raise for a setting of a channel that has no say in this search."""
    parts = {part.name for part in request.every_part}
    for name in request.settings:
        if request.channels and name not in request.channels:
            raise UsageError(f"a setting of the {name} channel was given, but that channel is not among those chosen")
        if not parts & (taken := registry.create(name).parts):
            raise UsageError(
                f"a setting of the {name} channel was given, but that searches only by {' or '.join(sorted(taken))}"
            )


def channels_to_build(request: Request) -> list[str]:
    """What a search that indexes first should build, beside the default channels."""
    check_settings(request)
    names = list(request.channels)
    for part in request.every_part:
        part.check()
        names += plan(request, part, registry.DEFAULTS).needed
        names += [
            name for name in registry.available() if not request.channels and registry.create(name).is_wanted_for(part)
        ]
    return list(dict.fromkeys(names))


def built_channel(snapshot: Snapshot, name: str, settings: Mapping[str, Setting] | None = None) -> Channel:
    """A channel with the library's settings and these. Raises `NotBuiltError` if the library has no such rows."""
    settings = settings or {}
    channel = registry.create(name, {**snapshot.manifest.channels.get(name, {}), **settings})
    if channel.has_rows and channel.build not in snapshot.manifest.tables:
        changed = "".join(f" --set {name}.{key}={settings[key]}" for key in settings.keys() & channel.build_defaults)
        other = not changed and any(table.rpartition("-")[0] == name for table in snapshot.manifest.tables)
        raise NotBuiltError(name, changed + " (its rows here are from another model or version)" * other)
    return channel


def channels_for(snapshot: Snapshot, request: Request, part: Part) -> list[Channel]:
    """The built channels that answer for one part."""
    chosen, channels, unbuilt = plan(request, part, snapshot.manifest.channels), [], []
    for name in (*chosen.useful, *chosen.needed):
        paper = {"paper": True} if request.method == "paper" and registry.create(name).has_paper_rows else {}
        try:
            channels.append(built_channel(snapshot, name, {**request.settings.get(name, {}), **paper}))
        except NotBuiltError as error:
            if name in chosen.needed or name in registry.DEFAULTS[:1]:
                raise
            unbuilt.append(error)
    if not channels:
        raise unbuilt[0]
    return channels


def uncovered(snapshot: Snapshot, request: Request, channel: Channel, scope: Collection[str]) -> set[str]:
    """The videos in scope for which a channel has no rows that this request can use."""
    if not channel.has_rows:
        return set()
    paper = request.method == "paper" and channel.has_paper_rows
    return {
        video
        for video in (snapshot.lacking(channel.build, ("whole",)) if paper else snapshot.lacking(channel.build))
        if video in scope
    }
