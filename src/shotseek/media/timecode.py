"""SMPTE timecode, with and without dropped frame numbers."""

import re
from dataclasses import dataclass
from fractions import Fraction

from shotseek.results import VideoInfo

USUAL_RATES = [*map(Fraction, (24, 25, 30, 48, 50, 60)), *(Fraction(n * 1000, 1001) for n in (24, 30, 48, 60))]
_HIGH_RATES = [Fraction(100), Fraction(120), Fraction(120_000, 1001), Fraction(240)]


@dataclass(frozen=True)
class Timecode:
    """One way to number frames, and the number of a source's first frame."""

    rate: Fraction
    drop: bool = False
    origin: int = 0

    @classmethod
    def of(cls, info: VideoInfo) -> "Timecode":
        """A video's own timecode, or one from zero at its rate."""
        # A phone's variable rate averages near a usual one, and editing systems take it for that.
        usual = min([*USUAL_RATES, *_HIGH_RATES], key=lambda rate: abs(rate - info.frame_rate))
        rate = (
            usual
            if abs(usual - info.frame_rate) < usual / 30
            else max(info.frame_rate.limit_denominator(2), Fraction(1))
        )
        parts = re.fullmatch(r"(\d+):(\d+):(\d+)([:;.,])(\d+)", info.timecode or "")
        if not parts:
            return cls(rate)
        counting = cls(rate, parts[4] != ":" and round(rate) % 30 == 0)
        minutes = int(parts[1]) * 60 + int(parts[2])
        numbered = (minutes * 60 + int(parts[3])) * round(rate) + int(parts[5])
        return cls(rate, counting.drop, numbered - counting._dropped * (minutes - minutes // 10))

    @property
    def _dropped(self) -> int:
        """How many numbers each minute but the tenth leaves out."""
        return round(self.rate) // 15 if self.drop else 0

    def frames(self, start: float, end: float) -> tuple[int, int]:
        """The number of a range's first frame, and its count of frames."""
        first = round(start * self.rate)
        return self.origin + first, max(1, round(end * self.rate) - first)

    def text(self, frame: int) -> str:
        """A frame's number as `hh:mm:ss:ff`, with a semicolon for drop-frame."""
        base, dropped = round(self.rate), self._dropped
        tens, rest = divmod(frame, 600 * base - 9 * dropped)
        frame += dropped * (9 * tens + max(0, rest - dropped) // (60 * base - dropped))
        seconds, frames = divmod(frame, base)
        return (
            f"{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{';' if self.drop else ':'}{frames:02}"
        )
