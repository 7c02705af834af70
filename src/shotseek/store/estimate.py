"""How long a channel would take to build."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa

from shotseek.channels.protocol import Channel
from shotseek.store.reader import Snapshot

_DECODED_PIXELS = 1920 * 1080 * 30 * 6
"""A second, by one core."""


def unbuilt(snapshot: Snapshot, channel: Channel, scope: Collection[str] | None = None) -> pa.Table:
    """The rows of the videos that lack a channel, and have what it reads."""
    is_silent = channel.reads_sound and not snapshot.videos["has_sound"].to_numpy().any()
    lacking = snapshot.lacking(channel.build) if channel.has_rows and not is_silent else set()
    rows = [snapshot.video_rows[video] for video in lacking if scope is None or video in scope]
    videos = snapshot.videos.select(["seconds", "width", "height", "has_sound"]).take(np.array(rows, np.int64))
    return videos.filter(videos["has_sound"]) if channel.reads_sound else videos


def build_seconds(videos: pa.Table, channel: Channel, workers: int) -> float:
    """From the videos' length and size, at the pace of the machine in docs/figures.md."""
    seconds, width, height = (videos[name].to_numpy().astype(float) for name in ("seconds", "width", "height"))
    decoding = 30 * width * height / _DECODED_PIXELS / (1 if channel.needs.exact else 2) * (channel.input is None)
    return float(seconds @ (decoding + channel.cost) + 0.03 * len(videos)) / workers
