"""See part of a video otherwise: the picture inside an inset or on a filmed screen, or the footage played backwards."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
import pyarrow as pa

from shotseek.arrays import Array
from shotseek.channels.fingerprint.sequence import ThumbnailSequence
from shotseek.channels.fingerprint.time_map import TimeMap
from shotseek.channels.protocol import Channel
from shotseek.copies.verify import Footage, Match
from shotseek.errors import FileError
from shotseek.features.local import inner_picture
from shotseek.media.frame import Frame
from shotseek.media.reading import SIDE, Needs, Source

_LONGEST_SECONDS = 300
"""Of a longer shot, only this much is decoded again."""


class _Frames(list[Frame]):
    def owns(self, time: float) -> bool:
        return True


@dataclass(frozen=True)
class _Inside(Source):
    corners: Any = None
    bounds: tuple[float, float] = (0, 0)

    def read(self, start: float, end: float, needs: Needs) -> Any:
        start, end = max(start, self.bounds[0]), min(end, self.bounds[1])
        frames = Source(self.path, self.stereo).read(start, end, replace(needs, side=2 * SIDE)) if start < end else ()
        return _Frames(self._straightened(frame) for frame in frames if start - 1e-3 <= frame.time < end)

    def _straightened(self, frame: Frame) -> Frame:
        picture = frame.picture(2 * SIDE)
        corners = np.array(self.corners * picture.shape[1::-1], np.float32)
        width, height = (max(8, int(np.linalg.norm(corners[0] - corners[other]))) for other in (1, 3))
        target = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
        flat: Any = cv2.warpPerspective(
            picture, cv2.getPerspectiveTransform(corners, target), (width, height), borderMode=cv2.BORDER_REPLICATE
        )
        return Frame.of(flat, frame.time)


@dataclass(frozen=True)
class _Backwards(Source):
    forwards: Any = None
    mirror: float = 0.0

    def read(self, start: float, end: float, needs: Needs) -> Any:
        frames = _Frames()
        for frame in self.forwards.read(max(0, self.mirror - end - 0.05), self.mirror - start + 0.05, needs):
            frame.time = self.mirror - frame.time
            frame.shrink()
            frames += [frame] if start - 0.05 <= frame.time < end else []
        frames.reverse()
        return frames


def inner_views(
    footage: Footage, thumbnails: pa.Table, channels: Sequence[Channel], known: Sequence[Match]
) -> Iterator[tuple[Footage, dict[str, pa.Table]]]:
    """For each shot with no `known` match whose key frames show a picture inside the picture: that picture as footage,
    with its rows.
    """
    times, bounds = thumbnails["time"].to_numpy(), [0, *footage.cuts, footage.seconds]
    for start, end in zip(bounds, bounds[1:], strict=False) if footage.source else ():  # noqa: RUF007
        if any(min(end, each.end) - max(start, each.start) > 0.7 * (end - start) for each in known):
            continue
        keys = range(*times.searchsorted([start, end]))
        pictures = (
            cv2.imdecode(np.frombuffer(thumbnails["jpeg"][n].as_py(), np.uint8), cv2.IMREAD_COLOR_RGB)
            for n in keys[:: 1 + len(keys) // 4]
        )
        found = [
            corners for picture in pictures if picture is not None and (corners := inner_picture(picture)) is not None
        ]
        if footage.source and found and 2 * len(found) >= min(len(keys), 4):
            end = min(end, start + _LONGEST_SECONDS)
            source = _Inside(footage.source.path, footage.source.stereo, max(found, key=_area), (start, end))
            with suppress(FileError):
                tables = _described(
                    source, start, end, times[keys.start + len(keys[:3]) // 2 : keys.stop : 3], channels
                )
                yield (
                    Footage(footage.video, ThumbnailSequence.of(tables["fingerprint"], start, end), [start], source),
                    tables,
                )


def _area(corners: Array) -> float:
    return float(cv2.contourArea(corners.astype(np.float32)))


def _described(
    source: Source, start: float, end: float, keys: Array, channels: Sequence[Channel]
) -> dict[str, pa.Table]:
    describers = {channel.name: channel.describer() for channel in channels}
    for since in np.arange(start, end, 10).tolist():
        for frame in source.read(since, min(end, since + 10), Needs(exact=True, every_frame=False)):
            frame.key, keys = bool(len(keys) and keys[0] <= frame.time + 0.07), keys[keys > frame.time + 0.07]
            for describer in describers.values():
                describer.push(frame)
    return {name: describer.finish(end) for name, describer in describers.items()}


def backwards(footage: Footage) -> tuple[Footage, float]:
    """The footage played backwards, and the sum of each moment's two times."""
    mirror, forwards = footage.sequence.start + footage.sequence.end, footage.source
    source = forwards and _Backwards(forwards.path, forwards.stereo, forwards, mirror)
    cuts = sorted(mirror - cut for cut in footage.cuts)
    return Footage(footage.video, footage.sequence.reversed(), cuts, source), mirror


def of_whole(found: Match, footage: Footage, mirror: float | None = None) -> Match:
    """A match of a view, as one of the footage that it is a view of."""
    found = replace(found, a=footage, is_edited=True)
    if mirror is None:
        return found
    forwards = found.alignment.time_map
    pieces = [replace(p, start=mirror - p.end, end=mirror - p.start) for p in found.alignment.pieces[::-1]]
    alignment = replace(found.alignment, pieces=pieces, time_map=TimeMap(-forwards.speed, float(forwards(mirror))))
    return replace(found, start=mirror - found.end, end=mirror - found.start, alignment=alignment)
