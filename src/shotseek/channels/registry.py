"""Channels by name: ours, and those that other packages register under the entry point `shotseek.channels`."""

from collections.abc import Mapping, Sequence
from functools import cache
from pkgutil import resolve_name

from shotseek.channels.protocol import Channel, typed_like
from shotseek.errors import UsageError
from shotseek.query.protocol import Setting

_OURS = {
    "semantic": "shotseek.channels.semantic.channel:Semantic",
    "fingerprint": "shotseek.channels.fingerprint.channel:Fingerprint",
    "subtitles": "shotseek.channels.subtitles.channel:Subtitles",
    "names": "shotseek.channels.names.channel:Names",
    "speech": "shotseek.channels.speech.channel:Speech",
    "screen": "shotseek.channels.screen.channel:Screen",
    "regions": "shotseek.channels.regions.channel:Regions",
    "sound": "shotseek.channels.sound.channel:Sound",
    "motion": "shotseek.channels.motion.channel:Motion",
    "statistics": "shotseek.channels.statistics.channel:Statistics",
    "action": "shotseek.channels.action.channel:Action",
    "depth": "shotseek.channels.depth.channel:Depth",
    "sketch": "shotseek.channels.sketch.channel:Sketches",
    "stereo": "shotseek.channels.stereo.channel:Stereo",
}
CLUSTER, SWAP_EYES = "fusion.sec", "stereo.swap"
"""Switches that are named like settings, though no channel reads them. Swapping the eyes changes a file's layout."""
THRESHOLD = "statistics.threshold"
"""The setting that `threshold` is short for."""
DEFAULTS = ("semantic", "fingerprint", "subtitles")


@cache
def available() -> dict[str, str]:
    """Where each channel's class is, by its name."""
    from importlib.metadata import entry_points

    return _OURS | {
        entry.name: entry.value for entry in entry_points(group="shotseek.channels") if entry.name not in _OURS
    }


def is_available(name: str) -> bool:
    """Whether a channel is installed."""
    return name in _OURS or name in available()


def create(name: str, settings: Mapping[str, Setting] | None = None) -> Channel:
    """A channel with these settings. Raises `UsageError` for an unknown name or a wrong setting."""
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
        if f"{channel}.{key}" in (CLUSTER, SWAP_EYES):
            grouped.setdefault(channel, {})[key] = typed_like(False, value, name)
            continue
        grouped.setdefault(channel, {})[key] = create(channel, {key: value}).settings[key]
    return grouped


def take_switch(settings: dict[str, dict[str, Setting]], switch: str) -> Setting | None:
    """Take one of the switches out of parsed settings."""
    group, _, key = switch.partition(".")
    value = settings.get(group, {}).pop(key, None)
    if settings.get(group) == {}:
        del settings[group]
    return value
