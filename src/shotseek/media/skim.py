"""Decode large video with frequent key packets, as cameras write it, only where its key packets show a change."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from shotseek.media.decoder import Decoder
from shotseek.media.frame import Frame
from shotseek.media.likeness import colour_change, difference, unexplained
from shotseek.media.packets import Timed

LONGEST_GROUP_SECONDS = 1.1
"""Anything on screen for two seconds is then seen at least once."""
_HELD_PACKETS = 300


class Skimmer:
    """Gives each quiet group of pictures as its first frame alone, and every other group in full."""

    def __init__(self, packets: Iterator[Timed], decoder: Decoder, scout: Decoder) -> None:
        self._packets, self._decoder, self._scout = packets, decoder, scout
        self._group: list[Timed] = []
        self._next = next(packets, None)
        self._seen: tuple[Timed, Frame | None] | None = None
        self._opening: Frame | None = None
        self._previous_seconds = 0.0

    def __iter__(self) -> Iterator[Frame]:
        self._advance()
        last = -1.0
        while self._group:
            if self._opening:
                frames = iter([self._opening])
                self._advance()
            else:
                frames = self._decoder.frames(self._busy_run())
            for frame in frames:
                if frame.time > last:
                    last = frame.time
                    yield frame

    def _busy_run(self) -> Iterator[Timed]:
        first = self._group[0]
        yield from (timed for timed in self._group if timed.time >= first.time or not first.packet.is_keyframe)
        self._advance()
        while self._group and not self._opening:
            yield from self._group
            self._advance()
        # In an open group, the last pictures before a key packet are stored after it.
        leading = [timed for timed in self._group if timed.time < self._group[0].time]
        if leading:
            yield from chain(self._group[:1], leading)

    def _advance(self) -> None:
        """Load the next group, and set `_opening` to its first frame if the rest need not be decoded."""
        self._group, self._opening = [], None
        while self._next and len(self._group) < _HELD_PACKETS and not (self._group and self._next.packet.is_keyframe):
            self._group.append(self._next)
            self._next = next(self._packets, None)
        if not self._group or not self._next or not self._next.packet.is_keyframe:
            return
        seconds = self._next.time - self._group[0].time
        # An encoder ends a group early at a cut.
        regular, self._previous_seconds = seconds > self._previous_seconds - 0.01, seconds
        if regular and seconds <= LONGEST_GROUP_SECONDS and len(self._group) > 5 and self._group[0].packet.is_keyframe:
            opening, closing = self._peek(self._group[0]), self._peek(self._next)
            if opening and closing and _quiet(opening, closing, [timed.packet.size for timed in self._group]):
                self._opening = opening

    def _peek(self, key: Timed) -> Frame | None:
        if self._seen is None or self._seen[0] is not key:
            self._seen = key, next(iter(list(self._scout.frames([key]))), None)
        return self._seen[1]


def _quiet(opening: Frame, closing: Frame, sizes: list[int]) -> bool:
    """Whether both ends show one scene, and no packet between is as large as a new picture would make it."""
    rest = np.sort(sizes[1:])
    if rest[-1] > 0.5 * sizes[0] and rest[-1] > 3 * rest[-max(3, len(rest) // 6)]:
        return False
    a, b = opening.glance, closing.glance
    return difference(a, b) < 4 or unexplained(a, b) + colour_change(a, b) < 0.7
