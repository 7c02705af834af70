"""A track's sound as samples, on the picture's clock."""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import av
import numpy as np
from av.container import InputContainer

from shotseek import heartbeat
from shotseek.arrays import Array
from shotseek.fs.paths import Place
from shotseek.media.container import open_media
from shotseek.media.packets import track_packets

_SLACK_SECONDS = 0.02
"""Containers round their time stamps, so only a larger gap or overlap is acted on."""
_CANCELLED = 0.01
"""Channels whose mean has less than this share of their power are wired in opposite phase."""


def sound_tracks(container: InputContainer) -> list[int]:
    """The indexes of the tracks of sound that can be decoded."""
    return [track.index for track in container.streams.audio if track.codec_context is not None]


def blocks(path: Place, index: int, start: float, end: float, rate: int, layout: str) -> Iterator[Array]:
    """A range of one track as consecutive blocks, a row a channel. A gap is silence. It stops where the track does."""
    written, wanted = 0, (end - start) * rate
    for time, samples in _decoded(path, index, start, rate, layout):
        at = written if time is None else round((time - start) * rate)
        at = written if written and abs(at - written) < _SLACK_SECONDS * rate else int(min(at, wanted))
        for gap in range(at - written, 0, -rate):
            yield np.zeros((len(samples), min(gap, rate)), np.float32)
        kept = samples[:, max(0, written - at) :]
        written = max(written, at)
        if (kept := kept[:, : round(min(wanted - written, kept.shape[1]))]).size:
            written += kept.shape[1]
            yield kept
        if written >= wanted - 1:
            return


def _decoded(path: Place, index: int, start: float, rate: int, layout: str) -> Iterator[tuple[float | None, Array]]:
    with open_media(path) as container:
        track: Any = container.streams[index]
        origin, form, resampler = (container.start_time or 0) / av.time_base, None, av.AudioResampler()
        for packet in chain(track_packets(path, container, track, start), [None]):
            heartbeat.beat()
            with suppress(av.InvalidDataError, av.error.PatchWelcomeError, av.error.PermissionError):
                for frame in track.codec_context.decode(packet):
                    # A broadcast changes its layout between programmes.
                    if form != (now := (frame.format.name, frame.layout.name, frame.sample_rate)):
                        form, resampler = now, av.AudioResampler("fltp", layout, rate)
                    time = None if frame.pts is None else float(frame.pts * track.time_base) - origin
                    for part in resampler.resample(frame):
                        yield time, part.to_ndarray()
                        time = None


def mono(path: Place, index: int, start: float, end: float = math.inf, rate: int = 16_000) -> Array:
    """A range of one track, mixed to one channel."""
    both = np.hstack([np.zeros((2, 0), np.float32), *blocks(path, index, start, end, rate, "stereo")])
    both = np.nan_to_num(both, posinf=0, neginf=0)
    mixed = both.mean(axis=0)
    return np.asarray(both[0] if mixed @ mixed < _CANCELLED * (both[0] @ both[0]) else mixed)
