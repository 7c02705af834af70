"""Follow lines of text through a video, reading each once."""

import math
from dataclasses import dataclass
from itertools import takewhile

import cv2
import numpy as np
import pyarrow as pa
from rapidfuzz import fuzz

from shotseek.arrays import Array, Picture, unit
from shotseek.channels.protocol import Needs, Stage
from shotseek.channels.words.channel import Passages
from shotseek.channels.words.passages import Line, table_of
from shotseek.media.frame import Frame
from shotseek.models import ocr, sentences

_SIDE, _DETECTION_SIDE = 1920, 960
_LOOK_SECONDS = 1.45
"""With frames a quarter of a second apart, whatever shows for two seconds is looked at."""
_LEAST_CHANCE = 0.72
_SAME_LINE = 0.85
"""The correlation of the edges in a line's box above which it still shows the same."""
_SAME_TEXT = 80
_STILL_LEVELS = 24
"""A picture in which no small patch has changed by this many grey levels has no new text."""


class Screen(Passages):
    """Finds titles, signs and slides by what they say."""

    name = "screen"
    parts = frozenset({"text", "shown", "phrase"})
    needs = Needs(side=_SIDE, rate=4)
    cost = 0.1

    @property
    def stage(self) -> Stage:
        return Stage.SCREEN

    def prepare(self) -> None:
        sentences.prepare()

    def describer(self) -> "_Describer":
        return _Describer()


@dataclass
class _Text:
    """A line that is on screen."""

    text: str
    chance: float
    corners: Array
    edges: Array
    box: list[float]
    seen: float
    start: float
    end: float

    def shows_in(self, picture: Picture) -> bool:
        return float(self.edges @ _edges(ocr.cut_out(picture, self.corners))) > _SAME_LINE


def _edges(line: Picture) -> Array:
    """They are the letters' more than the background's, which may move."""
    grey = cv2.cvtColor(line, cv2.COLOR_RGB2GRAY).astype(np.float32)
    return unit((cv2.GaussianBlur(grey, (0, 0), 1) - cv2.GaussianBlur(grey, (0, 0), 3)).ravel())


class _Describer:
    def __init__(self) -> None:
        self._held: list[Frame] = []
        """The frames since the last look, by which a line's start and end are placed."""
        self._pictures: dict[float, Picture] = {}
        self._looked = -math.inf
        self._outline: Array = np.zeros(0)
        self._size: tuple[int, int] | None = None
        self._showing: list[_Text] = []
        self._done: list[_Text] = []

    def _picture(self, frame: Frame) -> Picture:
        if frame.time not in self._pictures:
            self._size = self._size or frame.picture(_SIDE).shape[1::-1]
            self._pictures[frame.time] = frame.rgb(*self._size)
        return self._pictures[frame.time]

    def push(self, frame: Frame) -> None:
        frame.shrink()
        self._held.append(frame)
        if frame.time - self._looked >= _LOOK_SECONDS:
            self._look()

    def _look(self) -> None:
        *between, frame = self._held
        picture = self._picture(frame)
        outline = cv2.resize(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), (160, 90), interpolation=cv2.INTER_AREA)
        if not len(self._outline) or cv2.absdiff(outline, self._outline).max() > _STILL_LEVELS:
            self._outline = outline
            kept = [text for text in self._showing if text.shows_in(picture)]
            gone = [text for text in self._showing if not any(text is each for each in kept)]
            self._showing = kept
            for corners in ocr.detect(picture, min(_DETECTION_SIDE, 2 * max(picture.shape))):
                if not any(_overlap(corners, text.corners) > 0.7 for text in kept):
                    self._read(picture, corners, gone)
            for text in gone:
                showing = list(takewhile(lambda other, text=text: text.shows_in(self._picture(other)), between))  # type: ignore[misc]
                text.end = self._held[len(showing)].time
            self._done += gone
        self._looked, self._held, self._pictures = frame.time, [], {}

    def _read(self, picture: Picture, corners: Array, gone: list[_Text]) -> None:
        line, time = ocr.cut_out(picture, corners), self._held[-1].time
        words, chance = ocr.read(line)
        if chance < _LEAST_CHANCE or sum(map(str.isalnum, words)) < 2:
            return
        low, high = (
            np.clip(bound / picture.shape[1::-1], 0, 1) for bound in (corners.min(axis=0), corners.max(axis=0))
        )
        text = _Text(words, chance, corners, _edges(line), [*low.tolist(), *(high - low).tolist()], time, time, time)
        moved = next((n for n, old in enumerate(gone) if _is_same(old.text, words)), None)
        if moved is None:
            earlier = takewhile(lambda frame: text.shows_in(self._picture(frame)), self._held[-2::-1])
            text.start = min((frame.time for frame in earlier), default=time)
        else:
            old = gone.pop(moved)
            text.start = old.start
            if old.chance >= chance:
                text.text, text.chance, text.box, text.seen = old.text, old.chance, old.box, old.seen
        self._showing.append(text)

    def finish(self, end: float) -> pa.Table:
        if self._held:
            self._look()
        for text in self._showing:
            text.end = max(end, text.seen)
        # In reading order, so that a phrase is found across lines.
        ordered = sorted([*self._done, *self._showing], key=lambda t: (t.seen, round(t.box[1] * 40), t.box[0]))
        return table_of(
            [
                Line(t.start, t.end, t.text, [(0, t.seen), (len(t.text), t.seen)], f"{t.seen:.2f}", box=t.box)
                for t in ordered
            ]
        )


def _is_same(a: str, b: str) -> bool:
    """A line that has moved is read a little differently. One whose numbers have changed is another."""
    return fuzz.ratio(a, b) >= _SAME_TEXT and list(filter(str.isdigit, a)) == list(filter(str.isdigit, b))


def _overlap(a: Array, b: Array) -> float:
    """Their intersection over their union."""
    shared = cv2.intersectConvexConvex(a, b)[0]
    return float(shared / (cv2.contourArea(a) + cv2.contourArea(b) - shared + 1e-9))
