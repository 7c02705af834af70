"""A timeline: clips and gaps in a row, each in whole frames of its source and of the timeline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

from shotseek.errors import UsageError
from shotseek.fs.paths import Place
from shotseek.media.timecode import USUAL_RATES, Timecode
from shotseek.notation import printable
from shotseek.results import VideoInfo

TITLE = "shotseek hits"


@dataclass(frozen=True)
class Clip:
    """A range of a source, or with no `path` a gap."""

    path: Place | None
    info: VideoInfo
    start: float
    end: float
    speed: float = 1.0
    note: str = ""
    facts: Mapping[str, float] = field(default_factory=dict)
    """What a format that has room for it keeps beside the clip."""

    @cached_property
    def code(self) -> Timecode:
        """Its source's timecode."""
        return Timecode.of(self.info)

    @property
    def name(self) -> str:
        """Its file's name."""
        return printable(self.path.name) if self.path else "Gap"

    @property
    def first(self) -> int:
        """Its first frame, counted from the start of the file."""
        return self.code.frames(self.start, self.end)[0] - self.code.origin

    @property
    def count(self) -> int:
        """How many of its source's frames it has."""
        return self.code.frames(self.start, self.end)[1]

    @property
    def whole(self) -> int:
        """How many its source has."""
        return max(self.code.frames(0, self.info.seconds)[1], self.first + self.count)


class Timeline:
    """Without a `rate`, it takes the usual rate nearest the highest among its sources, so that none loses frames."""

    def __init__(self, clips: Sequence[Clip], rate: str | float | None = None, title: str = TITLE) -> None:
        self.title = printable(" ".join(title.split()))
        fastest = max((clip.code for clip in clips), key=lambda code: code.rate, default=Timecode(Fraction(25)))
        if rate is None:
            multiples = [usual for usual in USUAL_RATES if usual % fastest.rate == 0 or fastest.rate % usual == 0]
            chosen = min(multiples or USUAL_RATES, key=lambda usual: abs(usual - fastest.rate))
        else:
            chosen = _parse_rate(rate)
        self.code = Timecode(chosen, fastest.drop and chosen == fastest.rate)
        self.events: list[tuple[Clip, int, int]] = []
        """Each clip, with the frame of the timeline at which it starts, and its length there."""
        self.length = 0
        for clip in clips:
            length = max(1, round(clip.count * chosen / clip.code.rate / abs(clip.speed)))
            self.events.append((clip, self.length, length))
            self.length += length
        largest = max((clip.info for clip in clips if clip.info.width), key=lambda i: i.width * i.height, default=None)
        self.size = (largest.width, largest.height) if largest else (1920, 1080)


def _parse_rate(typed: str | float) -> Fraction:
    try:
        value = Fraction(str(typed).replace(",", ".").strip())
    except (ValueError, ZeroDivisionError):
        value = Fraction(0)
    if abs((usual := min(USUAL_RATES, key=lambda rate: abs(rate - value))) - value) > Fraction(1, 100):
        names = ", ".join(f"{float(rate):.5g}" for rate in sorted(USUAL_RATES))
        raise UsageError(f"a timeline's rate must be one of {names}, not {typed!r}")
    return usual
