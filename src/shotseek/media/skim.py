"""Decode large video with frequent key packets, as cameras write it, only where its key packets show a change."""

from collections.abc import Iterator
from contextlib import closing
from itertools import chain

from shotseek.media.decoder import Decoder
from shotseek.media.differences import colour_change, difference, unexplained
from shotseek.media.frame import Frame
from shotseek.media.packets import Timed

LONGEST_GROUP_SECONDS = 1.1
"""Anything on screen for two seconds is then seen at least once."""
_GROUP_PACKETS = range(6, 300)
SAME_SCENE, _SURELY_SAME, _ARRIVED = 0.85, 0.6, 0.4
_BURST = 3


class Skimmer:
    """Gives each short group of pictures only until it shows the scene of the next. Mostly, that is its first frame."""

    def __init__(self, packets: Iterator[Timed], decoder: Decoder) -> None:
        self._packets, self._decoder = packets, decoder
        self._next = next(packets, None)
        self._arrived = False

    def __iter__(self) -> Iterator[Frame]:
        opening: Frame | None = None
        usual, was_quiet = 0.0, False
        while self._next:
            rest = self._group()
            group = [timed for _, timed in zip(range(_GROUP_PACKETS.stop), rest, strict=False)]
            key, following = group[0], self._next
            seconds = (following.time if following else max(timed.time for timed in group)) - key.time
            short = key.packet.is_keyframe and len(group) in _GROUP_PACKETS and seconds <= LONGEST_GROUP_SECONDS
            ending = self._peek(following) if short and following else None
            # An encoder ends a group early at a cut, and spends many bytes on a picture that is new.
            burst, excess = _burst(group) if short else (0, 0)
            plain = short and excess < _BURST and (not following or seconds > usual - 0.01)
            opening = (opening or self._peek(key)) if plain else None
            if opening and ending:
                was_quiet = change(opening, ending) < (SAME_SCENE if excess < _BURST / 2 else _SURELY_SAME)
            else:
                was_quiet = was_quiet and bool(opening) and not following
            if opening and was_quiet:
                opening.continues, self._arrived = self._arrived, True
                yield opening
            else:
                yield from self._until(chain(group, rest), ending, burst if excess >= _BURST else 0)
            opening, usual = ending, seconds

    def _group(self) -> Iterator[Timed]:
        """From one key packet up to the next, without pictures that are shown before it and need the group before."""
        key = timed = self._next
        while key and timed and (timed is key or not timed.packet.is_keyframe):
            self._next = next(self._packets, None)
            if timed.time >= key.time or not key.packet.is_keyframe:
                yield timed
            timed = self._next

    def _until(self, packets: Iterator[Timed], ending: Frame | None, not_before: float) -> Iterator[Frame]:
        """After a cut, the ending's scene is enough. Without one, a transition may be under way until it is close."""
        before: Frame | None = None
        close_enough = _ARRIVED
        with closing(self._decoder.frames(packets)) as frames:
            for frame in frames:
                frame.continues, self._arrived = self._arrived, False
                yield frame
                if ending and before and frame.time >= not_before:
                    if change(frame, ending) < close_enough:
                        self._arrived = True
                        return
                    if difference(before.glance, frame.glance) > 10 and change(before, frame) > SAME_SCENE:
                        close_enough = SAME_SCENE
                before = frame

    def _peek(self, key: Timed) -> Frame | None:
        return next(iter(list(self._decoder.frames([key]))), None)


def _burst(group: list[Timed]) -> tuple[float, float]:
    """The time of the largest packet after the key packet, and how many times larger it is than its like."""
    ranked = sorted(group[1:], key=lambda timed: -timed.packet.size)
    usual = max(ranked[max(2, len(ranked) // 6)].packet.size, group[0].packet.size / 6)
    return ranked[0].time, ranked[0].packet.size / usual


def change(a: Frame, b: Frame) -> float:
    """How unlike two frames' scenes are: 0 for one picture, and over 1 across a cut."""
    if difference(a.glance, b.glance) < 3:
        return 0
    return unexplained(a.glance, b.glance) + colour_change(a.glance, b.glance)
