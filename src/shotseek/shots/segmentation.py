"""Where a video's shots and key frames lie."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from shotseek.media.frame import Frame
from shotseek.results import Shot
from shotseek.shots.boundaries import SHORTEST_SHOT

LONGEST_HIT_SECONDS = 20.0
_PASSAGE_MARGIN = 5.0


@dataclass(frozen=True)
class Segmentation:
    """The cuts and key frames of a video, or of a segment."""

    start: float
    end: float
    cuts: list[float]
    key_frames: list[float]

    def shots(self) -> list[Shot]:
        """Every shot, in order."""
        return [Shot(start, end, self._keys(start, end)) for start, end in pairwise([self.start, *self.cuts, self.end])]

    def _keys(self, start: float, end: float) -> list[float]:
        return self.key_frames[bisect_left(self.key_frames, start) : bisect_left(self.key_frames, end)]

    def shot(self, time: float) -> tuple[float, float]:
        """The start and end of the shot at a time."""
        index = bisect_right(self.cuts, time)
        return self.cuts[index - 1] if index else self.start, self.cuts[index] if index < len(self.cuts) else self.end

    def passage(self, time: float) -> tuple[float, float]:
        """The range of a hit at this time: its shot, or in a long shot the part that its key frames stand for."""
        start, end = self.shot(time)
        for before, after in pairwise(self._keys(start, end)) if end - start > LONGEST_HIT_SECONDS else ():
            split = max((before + after) / 2, after - _PASSAGE_MARGIN)
            if min(split - start, end - split) >= _PASSAGE_MARGIN:
                if time < round(split, 3):
                    return start, round(split, 3)
                start = round(split, 3)
        return start, end

    def replay(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        """Mark frames with these shots and key frames, in place of finding them again."""
        before: float | None = None
        for frame in frames:
            since, now = frame.time - 1e-3 if before is None else before, frame.time + 1e-6
            cuts = self.cuts[bisect_right(self.cuts, since) : bisect_right(self.cuts, now)]
            frame.boundary = cuts[-1] if cuts else None
            frame.key = bisect_right(self.key_frames, since) < bisect_right(self.key_frames, now)
            frame.skipped, before = [], now
            yield frame


def join(parts: Sequence[Segmentation]) -> Segmentation:
    """One layout from those of consecutive segments. A shot runs on across a seam, and every shot has a key frame."""
    start, end = parts[0].start, max(part.end for part in parts)
    keys = [time for part in parts for time in part.key_frames]
    cuts: list[float] = []
    for cut in (time for part in parts for time in part.cuts):
        since = cuts[-1] if cuts else start
        keyed = bisect_left(keys, since) < bisect_left(keys, cut) < len(keys)
        if keyed and cut - since >= SHORTEST_SHOT - 1e-6 and end - cut >= SHORTEST_SHOT / 2:
            cuts.append(cut)
    return Segmentation(start, end, cuts, keys)
