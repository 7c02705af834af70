"""Channels by name: ours, and those that other packages register under the entry point `shotseek.channels`."""

from collections.abc import Mapping, Sequence
from functools import cache
from pkgutil import resolve_name

from shotseek.channels.protocol import Channel, Setting, like
from shotseek.errors import UsageError

_OURS = {
    "semantic": "shotseek.channels.semantic.channel:Semantic",
    "fingerprint": "shotseek.channels.fingerprint.channel:Fingerprint",
    "motion": "shotseek.channels.motion.channel:Motion",
    "statistics": "shotseek.channels.statistics.channel:Statistics",
    "action": "shotseek.channels.action.channel:Action",
    "depth": "shotseek.channels.depth.channel:Depth",
    "sketch": "shotseek.channels.sketch.channel:Sketches",
    "stereo": "shotseek.channels.stereo.channel:Stereo",
}
FUSION = "fusion"
"""No channel, but its one setting is named like theirs."""
_SWITCHES = {(FUSION, "sec"), ("stereo", "swap")}
"""Settings that no channel reads. Swapping the eyes changes a file's layout, for every channel."""
DEFAULTS = ("semantic", "fingerprint")


@cache
def available() -> dict[str, str]:
    from importlib.metadata import entry_points

    return _OURS | {
        entry.name: entry.value for entry in entry_points(group="shotseek.channels") if entry.name not in _OURS
    }


def is_available(name: str) -> bool:
    return name in _OURS or name in available()


def create(name: str, settings: Mapping[str, Setting] | None = None) -> Channel:
    target = _OURS.get(name) or available().get(name)
    if target is None:
        raise UsageError(f"there is no channel named {name!r}; choose from: {', '.join(available())}, all")
    channel: Channel = resolve_name(target)(settings)
    return channel


def parse_names(names: str | Sequence[str]) -> list[str]:
    """From a list or from `a,b`, where `all` stands for every channel."""
    typed = (names if isinstance(names, str) else ",".join(names)).lower().replace(",", " ").split()
    return list(dict.fromkeys(name for word in typed for name in (available() if word == "all" else [word])))


def parse_settings(settings: Mapping[str, Setting] | None) -> dict[str, dict[str, Setting]]:
    """From `{"channel.key": value}` to each channel's own settings, checked."""
    grouped: dict[str, dict[str, Setting]] = {}
    for name, value in (settings or {}).items():
        channel, dot, key = name.strip().lower().partition(".")
        if not dot:
            raise UsageError(f"a setting is named CHANNEL.KEY, not {name!r}")
        if (channel, key) in _SWITCHES:
            grouped.setdefault(channel, {})[key] = like(False, value, name)
            continue
        grouped.setdefault(channel, {})[key] = create(channel, {key: value}).settings[key]
    return grouped
