"""Describe a file that need not be in the library, with the code that describes indexed videos."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from shotseek import limits
from shotseek.channels.pipeline import Description, combine, describe
from shotseek.channels.protocol import Channel, Clip
from shotseek.errors import UsageError
from shotseek.media.probe import checked_range, probe
from shotseek.media.reading import Needs, Reading, Stretch
from shotseek.notation import clock
from shotseek.shots import zncc
from shotseek.shots.layout import Layout
from shotseek.store.snapshot import Snapshot

Selector = Literal["novelty", "zncc"]


def describe_file(path: Path, channels: Sequence[Channel]) -> Description:
    return combine(path, [describe(path, segment, channels) for segment in probe(path).segments])


def find_shots(path: Path, selector: Selector, k: zncc.Count) -> Layout:
    layout = describe_file(path, []).layout
    if selector == "novelty":
        return layout
    frames = Reading(path, Stretch(), Needs(rate=1000, exact=True, every_frame=False))
    return replace(layout, key_frames=zncc.key_times(layout.replay(frames), k))


def indexed_as(snapshot: Snapshot, path: Path) -> str | None:
    """The content id of a file that has not changed since it was indexed."""
    if not (files := snapshot.files_at.get(str(path))) or not path.is_file():
        return None
    now = path.stat()
    return next((file.video for file in files if file.stamp == (now.st_size, now.st_mtime_ns, now.st_ctime_ns)), None)


def query_clip(
    snapshot: Snapshot, path: Path, start: str | float | None, end: str | float | None, channels: Sequence[Channel]
) -> Clip:
    video = indexed_as(snapshot, path) if start is None and end is None else None
    if video and all(channel.build in snapshot.video(video).builds for channel in channels):
        rows = {c.name: snapshot.rows_of(c.build, [video]).get(video, c.schema.empty_table()) for c in channels}
        return Clip(0.0, snapshot.video(video).info.seconds, rows)

    info = probe(path).info
    stretch = checked_range(path, info, start, end)
    if min(stretch.end, info.seconds) - stretch.start > limits.QUERY_CLIP_SECONDS:
        raise UsageError(
            f"{path}: a query clip may last {limits.QUERY_CLIP_SECONDS // 3600} hours: give a start and an end"
        )
    found = describe_file(path, channels) if stretch == Stretch() else describe(path, stretch, channels)
    if not found.layout.key_frames:
        raise UsageError(f"{path}: no frame begins in the range from {clock(stretch.start)}: make the range longer")
    return Clip(stretch.start, found.layout.end, {channel.name: found.rows[channel.build] for channel in channels})
