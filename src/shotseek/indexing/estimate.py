"""How long a channel would take to build."""

import numpy as np

from shotseek.channels.protocol import Channel
from shotseek.store.reader import Snapshot

_DECODED_PIXELS = 1920 * 1080 * 30 * 6
"""A second, by one core."""


def build_seconds(snapshot: Snapshot, channel: Channel, workers: int) -> float:
    """From the length and size of the videos that lack it, at the pace of the machine in docs/figures.md."""
    built = snapshot.built(channel.build)
    lacking = [video not in built for video in snapshot.video_rows]
    videos = snapshot.videos.filter(np.array(lacking, bool))
    seconds, width, height = (videos[name].to_numpy().astype(float) for name in ("seconds", "width", "height"))
    decoding = 30 * width * height / _DECODED_PIXELS / (1 if channel.needs.exact else 2)
    return float(seconds @ (decoding + channel.cost) + 0.03 * len(videos)) / workers
