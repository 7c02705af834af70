"""Say what users expect a search to cover, and it does not."""

from collections.abc import Collection
from functools import partial

from shotseek.channels import registry
from shotseek.notation import count, duration
from shotseek.query.protocol import Part
from shotseek.store.estimate import build_seconds, unbuilt
from shotseek.store.reader import Snapshot
from shotseek.workers.pool import default_workers


def unbuilt_notes(snapshot: Snapshot, part: Part, scope: Collection[str] | None) -> dict[str, str]:
    """By channel: how many videos in scope lack it, how to build it, and how long that takes."""
    notes = {}
    for name in registry.available():
        channel = registry.create(name, snapshot.manifest.channels.get(name))
        if channel.finds and part.name in channel.parts:
            key = name, None if scope is None else frozenset(scope)
            if len(videos := snapshot.recent(key, partial(unbuilt, snapshot, channel, scope))):
                time = duration(build_seconds(videos, channel, default_workers()))
                notes[name] = (
                    f"{channel.finds} is not searched in {count(len(videos), 'video')} here. Indexing it takes about "
                    f"{time}: shotseek index FOLDER --channels {name}"
                )
    return notes


def provisional_notes(snapshot: Snapshot, scope: Collection[str]) -> list[str]:
    """How many videos in scope have had only a first pass, if any."""
    waiting = sum(video in scope for video in snapshot.provisional)
    note = f"Only a first pass has been made of {count(waiting, 'video')} here: brief events may be missed."
    return [note] if waiting else []
