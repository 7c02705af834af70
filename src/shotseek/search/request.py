"""Turn what a user asked for into queries on built channels, and run them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from shotseek.channels import registry
from shotseek.channels.protocol import Camera, Channel, Method, Query, Setting
from shotseek.errors import NotBuiltError, UsageError
from shotseek.fs.paths import Place
from shotseek.media.sketches import Sketch
from shotseek.media.views import View
from shotseek.results import Hit, Moment
from shotseek.search.clips import query_clip, query_depth, stored_clip
from shotseek.search.engine import Per, Search
from shotseek.search.ranking import Blend, Ranker
from shotseek.search.scope import Filters, files_in_scope
from shotseek.store.reader import Snapshot

_LIKE_WEIGHT, _UNLIKE_WEIGHT = 1.5, -1.5


@dataclass(frozen=True)
class Example:
    """The parts of one query."""

    text: str | None = None
    image: View | None = None
    clip: Place | Moment | None = None
    start: str | float | None = None
    end: str | float | None = None
    depth: Place | None = None
    camera: Camera | None = None
    sketch: Sketch | None = None
    claim: str = ""
    """Of the clip's stereo layout."""

    @property
    def parts(self) -> set[str]:
        return {
            name for name in ("text", "image", "clip", "depth", "camera", "sketch") if getattr(self, name) is not None
        }


@dataclass(frozen=True)
class Request:
    asked: Example
    likes: Sequence[Example]
    unlikes: Sequence[Example]
    channels: Sequence[str]
    settings: Mapping[str, Mapping[str, Setting]]
    method: Method
    blend: Blend
    filters: Filters
    top: int
    per: Per

    def run(self, snapshot: Snapshot) -> list[Hit]:
        files = files_in_scope(snapshot, self.filters)
        scope = None if len(files) == len(snapshot.video_rows) else files.keys()

        def ranker(example: Example, names: Sequence[str], *, proof: bool = True) -> Ranker:
            channels = [c for c in _answering(snapshot, names, example.parts, self.settings) if proof or not c.proves]
            clip = None
            taking = [channel for channel in channels if "clip" in channel.parts]
            if isinstance(example.clip, Moment):
                clip = stored_clip(snapshot, example.clip, taking)
            elif example.clip:
                clip = query_clip(
                    snapshot, example.clip, example.start, example.end, taking, example.depth, example.claim
                )
            elif example.depth:
                clip = query_depth(example.depth, [channel for channel in channels if "depth" in channel.parts])
            query = Query(
                example.text,
                example.image.picture if example.image else None,
                clip,
                example.camera,
                self.method,
                example.sketch,
                example.image,
            )
            return Ranker(snapshot, query, channels, scope, self.blend)

        asked, *likes = [self.asked, *self.likes] if self.asked.parts else self.likes
        main = ranker(asked, self.channels, proof=bool(self.asked.parts) or not isinstance(asked.clip, Moment))
        feedback = [
            (weight / len(examples) ** 0.5, ranker(example, self.channels if example.clip else (), proof=False))
            for weight, examples in ((_LIKE_WEIGHT, likes), (_UNLIKE_WEIGHT, self.unlikes))
            for example in examples
        ]
        return Search(snapshot, files, main, feedback).hits(self.top, self.per) if files else []


def built_channel(snapshot: Snapshot, name: str, settings: Mapping[str, Setting]) -> Channel:
    channel = registry.create(name, {**snapshot.manifest.channels.get(name, {}), **settings})
    if channel.build not in snapshot.manifest.tables:
        changed = "".join(f" --set {name}.{key}={settings[key]}" for key in settings.keys() & channel.build_defaults)
        raise NotBuiltError(name, changed)
    return channel


def _answering(
    snapshot: Snapshot,
    named: Sequence[str],
    parts: set[str],
    settings: Mapping[str, Mapping[str, Setting]],
) -> list[Channel]:
    """The channels asked for, or else all that are built, as far as they take the query's parts."""
    channels = []
    if "sketch" in parts and not named:
        built_channel(snapshot, "sketch", settings.get("sketch", {}))
    for name in settings.keys() - set(named) if named else ():
        raise UsageError(f"a setting of the {name} channel was given, but that channel is not among those chosen")
    for name in named or dict.fromkeys([*filter(registry.is_available, snapshot.manifest.channels), *settings]):
        if registry.create(name).parts & parts:
            with suppress(*(() if named or name in settings else (NotBuiltError,))):
                channels.append(built_channel(snapshot, name, settings.get(name, {})))
    for part in sorted(parts):
        if not any(part in channel.parts for channel in channels):
            able = [name for name in registry.available() if part in registry.create(name).parts]
            if not named:
                built_channel(snapshot, able[0], {})
            raise UsageError(f"{', '.join(named)} cannot search by {part}; these can: {', '.join(able)}")
    return channels
