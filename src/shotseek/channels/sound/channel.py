"""Find where a sound recurs."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import ClassVar

import numpy as np
import pyarrow as pa

from shotseek.arrays import Array, logistic
from shotseek.channels.protocol import Channel, Evidence, Input, Query, Rows, Segment, Span
from shotseek.errors import NothingToMatchError
from shotseek.features import landmarks
from shotseek.media.probe import Probe
from shotseek.media.reading import Stretch
from shotseek.media.sound import mono
from shotseek.query.protocol import Part

_SEGMENT_SECONDS, _OVERLAP_SECONDS = 300, 2
LEAST_PEAKS, _PLACES = 7, 20
"""Peaks that agree on one offset. Unrelated sound reaches 4 or 5. A video gives so many places at most."""


class Samples(Input):
    """The first sound track."""

    is_sound = True

    def stretches(self, probed: Probe, beside: Sequence[object]) -> list[Stretch]:
        bounds = [*range(0, max(1, int(probed.info.seconds) - 10), _SEGMENT_SECONDS), math.inf]
        return [Stretch(start, end) for start, end in pairwise(bounds)] if probed.sound_tracks else []

    def feed(self, segment: Segment, describer: Callable[[Array], tuple[Array, Array]]) -> tuple[pa.Table, list[str]]:
        start, end = segment.stretch.start, segment.stretch.end
        times, hashes = describer(
            mono(segment.path, segment.probe.sound_tracks[0], start, end + _OVERLAP_SECONDS, landmarks.RATE)
        )
        own = times < end - start
        return pa.table([start + times[own], hashes[own]], schema=Sound.schema).sort_by("time"), []


class Sound(Channel):
    """Finds the very sound of a clip or a sound file."""

    name = "sound"
    schema = pa.schema({"time": pa.float64(), "hash": pa.int32()})
    indexes: ClassVar = {"hash": "hash"}
    parts = frozenset({"sound"})
    input = Samples()
    sparse = True
    cost = 0.002

    def is_needed_for(self, part: Part) -> bool:
        return part.name == "sound"

    def describer(self) -> Callable[[Array], tuple[Array, Array]]:
        return landmarks.landmarks

    def matcher(self, query: Query, rows: Rows) -> "_Matcher":
        samples = query.value(landmarks.RATE)
        times, hashes = landmarks.landmarks(samples)
        if not len(times):
            raise NothingToMatchError("the query has no sound to compare")
        return _Matcher(list(recurrences(rows, times, hashes)), len(samples) / landmarks.RATE)


def recurrences(rows: Rows, times: Array, hashes: Array) -> Iterator[tuple[str, float, Array]]:
    """Each place at which some landmarks recur: its video, its offset, and the landmarks' own times that agree."""
    times, hashes = landmarks.loosened(times, hashes)
    if not rows.count():
        return
    found = rows.equal_to("hash", np.unique(hashes).tolist(), ["time", "hash"]).sort_by("video")
    first = 0
    for group in found["video"].value_counts().to_pylist():
        own, first = found.slice(first, group["counts"]), first + group["counts"]
        if len(own) < LEAST_PEAKS:
            continue
        asked, held = landmarks.pairs(hashes, own["hash"].to_numpy())
        at, offsets = times[asked], own["time"].to_numpy()[held] - times[asked]
        for _ in range(_PLACES):
            offset, agreeing = landmarks.best_offset(at, offsets)
            if len(agreeing) < LEAST_PEAKS:
                break
            yield group["values"], offset, agreeing
            elsewhere = np.abs(offsets - offset) > max(1, np.ptp(agreeing))
            at, offsets = at[elsewhere], offsets[elsewhere]


class _Matcher:
    def __init__(self, found: list[tuple[str, float, Array]], seconds: float) -> None:
        self._found = {}
        for video, offset, times in sorted(found, key=lambda each: -len(each[2])):
            start = 0 if times[0] < _OVERLAP_SECONDS else times[0]
            end = seconds if seconds - times[-1] < _OVERLAP_SECONDS else times[-1] + 0.5
            span = Span(
                video, round(max(0, offset + start), 3), round(offset + end, 3), round(max(0, offset + start), 3)
            )
            chance = float(logistic(np.array(len(times) - LEAST_PEAKS - 0.5))) * (1 - 0.1 / math.log(len(times)))
            self._found[span] = Evidence(len(times), span.time, details={"offset": round(offset, 3)}, relevance=chance)

    def candidates(self, count: int) -> list[Span]:
        return list(self._found)[:count]

    def score(self, spans: Sequence[Span]) -> list[Evidence | None]:
        def inside(span: Span) -> Evidence | None:
            return next(
                (
                    item
                    for at, item in self._found.items()
                    if at.video == span.video and span.start <= at.time < span.end
                ),
                None,
            )

        return [self._found.get(span) or inside(span) for span in spans]
