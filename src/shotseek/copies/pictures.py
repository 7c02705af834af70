"""Compare every frame of two video tracks, and tell the noise of compression from a difference in what they show.

The limits lie between what re-encodes of 18 real clips reached (H.264 and HEVC at CRF 23 to 32, at full to half size)
and what edits did. `benchmarks/spare.py` measures both sides. All are in 8-bit levels.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

import cv2
import numpy as np

from shotseek.arrays import Array
from shotseek.media.strict import Planes
from shotseek.notation import clock

SLACK_SECONDS = 0.3
"""How far off the alignment may be. It comes from eight frames a second."""
_MATCHING_WIDTH = 640
_FINE_SIGMA, _COARSE_SIGMA = 0.8, 2.5
"""Detail is the band between these two blurs. What is finer depends much on the scaler that was used."""
_BLOCK = 4
_MEMORY = 0.85
"""Of the running mean of the difference, in which the noise of moving pictures cancels and an overlay does not."""
_NOISE_FLOOR = 2.0
_SPOT_RATIO, _MOST_SPOT = 3.6, 60.0
"""One block's error in one frame: over the frame's usual error, and in all."""
_MOST_STIR = 20.0
"""Where both move, an encoder errs more: by as much as they change, up to this."""
_LASTING_RATIO, _MOST_LASTING = 2.5, 22.0
"""The same for the running mean."""
_MOST_LOST_DETAIL, _DETAIL_MARGIN = 7.0, 1.25
"""Compression takes detail away. So the lesser file may have this much more than the margin, in no block."""
_MOST_COLOUR_SPOT, _MOST_COLOUR, _MOST_LIGHT = 18.0, 4.0, 4.0
_DETAIL_GAINS = (0.9, 1.12)
_NO_SURPLUS, _LEAST_SURPLUS, _MOST_SURPLUS = -0.25, 0.5, 4.5
"""Of detail, originals had 0.6 to 3.9. Files made from the other had under 0.45, or over 5.6 if they were sharpened."""
_UPSCALED = -1.0
"""Of grain, which is finer than detail, upscales had a surplus of -1.3 or less, and originals seldom under -0.1."""
_LEAST_CHANGE = 0.05
"""The mean squared change of blocks from frame to frame, below which nothing moves."""
_LEAST_SHARED_CHANGE = 0.7


@dataclass
class _Band:
    """Sums of products of one signal in the kept track and in the other."""

    kept: float = 0.0
    other: float = 0.0
    shared: float = 0.0

    def add(self, kept: Array, other: Array) -> None:
        self.kept += cv2.norm(kept, cv2.NORM_L2SQR) / kept.size
        self.other += cv2.norm(other, cv2.NORM_L2SQR) / kept.size
        self.shared += float(np.vdot(kept, other)) / kept.size

    @property
    def gain(self) -> float:
        """How strongly the kept track has the other's signal. 1 is in full."""
        return (self.shared + 1e-6) / (self.other + 1e-6)

    @property
    def surplus(self) -> float:
        """The kept track's extra energy, over that of their difference.

        An encoder's error is mostly what it left out. So this is about 1 if the other was made from the kept one, and
        under 0 if the reverse. Far more means that one is a sharpened or a softened version of the other.
        """
        return (self.kept - self.other) / (self.kept + self.other - 2 * self.shared + 1e-6)


@dataclass
class PictureComparison:
    """Whether a kept track shows all that another does. `push` each frame of the other, with its partner."""

    difference: str | None = None
    exact: bool = True
    _frames: int = 0
    _detail: _Band = field(default_factory=_Band)
    _grain: _Band = field(default_factory=_Band)
    _change: _Band = field(default_factory=_Band)
    _lasting: Array | float = 0.0
    _before: tuple[Array, Array] | None = None

    @property
    def moves(self) -> bool:
        """Whether the two change, and alike. If not, they could be two recordings of one quiet view."""
        return self._change.other > _LEAST_CHANGE * self._frames and self._change.gain > _LEAST_SHARED_CHANGE

    @property
    def parent(self) -> Literal["kept", "other", "unclear"]:
        """Which of the two the other was made from."""
        middle, fine = self._detail.surplus, self._grain.surplus
        filtered = middle > _MOST_SURPLUS
        softened = fine < _UPSCALED or (fine < _NO_SURPLUS and not _LEAST_SURPLUS < middle < _MOST_SURPLUS)
        if middle < _NO_SURPLUS or softened or (filtered and fine > 2 * _MOST_SURPLUS):
            return "other"
        return "unclear" if filtered or middle < _LEAST_SURPLUS or fine < _NO_SURPLUS else "kept"

    def push(self, kept: Planes, other: Planes) -> None:
        """Sets `difference` if these two frames differ by more than compression explains."""
        self._frames += 1
        self.exact &= np.array_equal(kept.luma, other.luma) and np.array_equal(kept.chroma, other.chroma)
        lumas = [planes.luma.astype(np.float32) for planes in (kept, other)]
        smooth = [cv2.GaussianBlur(luma, (0, 0), _FINE_SIGMA) for luma in lumas]
        details = [
            fine - cv2.GaussianBlur(luma, (0, 0), _COARSE_SIGMA) for fine, luma in zip(smooth, lumas, strict=True)
        ]
        self._detail.add(*details)
        self._grain.add(lumas[0] - smooth[0], lumas[1] - smooth[1])
        now = _means(lumas[0]), _means(lumas[1])
        changes = [after - before for before, after in zip(self._before or now, now, strict=True)]
        self._change.add(*changes)
        self._before = now
        stir = np.minimum(*(cv2.dilate(np.abs(change), np.ones((3, 3), np.uint8)) for change in changes))
        if what := self._what_differs(smooth[0] - smooth[1], details, stir, kept, other):
            self.difference = f"{what} at {clock(max(other.time, 0))}"

    def finish(self) -> None:
        """Sets `difference` if the tracks differ as a whole."""
        if not self.difference and not _DETAIL_GAINS[0] < self._detail.gain < _DETAIL_GAINS[1]:
            self.difference = "has other sharpness or contrast"

    def _what_differs(self, error: Array, details: list[Array], stir: Array, kept: Planes, other: Planes) -> str | None:
        self._lasting = lasting = _MEMORY * self._lasting + (1 - _MEMORY) * error
        strengths = [_rms(detail) for detail in details]
        busy = strengths[1] >= np.quantile(strengths[1], 0.9)
        lost = _rms(strengths[1], 2) - _DETAIL_MARGIN * _rms(strengths[0], 2)
        colour = _means(kept.chroma.astype(np.float32) - other.chroma)
        if (
            _stands_out(_rms(error), busy, _SPOT_RATIO, _MOST_SPOT, np.minimum(stir, _MOST_STIR))
            or _stands_out(_rms(lasting), busy, _LASTING_RATIO, _MOST_LASTING)
            or lost.max() > _MOST_LOST_DETAIL
        ):
            return "shows something else"
        if np.abs(colour).max() > _MOST_COLOUR_SPOT or np.sqrt(np.mean(colour**2)) > _MOST_COLOUR:
            return "has other colours"
        if np.sqrt(np.mean(_means(error, 4 * _BLOCK) ** 2)) > _MOST_LIGHT:
            return "has other brightness"
        if other.captions and other.captions != kept.captions:
            return "has other closed captions"
        return None


def _means(values: Array, block: int = _BLOCK) -> Array:
    height, width = (max(1, round(length / block)) for length in values.shape[:2])
    return cv2.resize(values, (width, height), interpolation=cv2.INTER_AREA)


def _rms(values: Array, block: int = _BLOCK) -> Array:
    return np.asarray(np.sqrt(_means(values * values, block)))


def _stands_out(errors: Array, busy: Array, ratio: float, most: float, excused: Array | float = 0) -> bool:
    """Whether one block's error is far above the usual, which is taken where there is detail to lose."""
    if (worst := (errors - excused).max()) <= ratio * _NOISE_FLOOR:
        return False
    usual = max(np.quantile(errors[busy], 0.9), np.quantile(errors, 0.99))
    return bool(worst > min(ratio * (usual + _NOISE_FLOOR), most))


def partners(kept: Iterator[Planes], others: Iterable[Planes], offset: float) -> Iterator[tuple[Planes, Planes]]:
    """Pair each of the other track's frames with the most alike that the kept one shows `offset` seconds later."""
    near: deque[tuple[Planes, Array]] = deque()
    following = next(kept, None)
    for other in others:
        while following and (not near or following.time <= other.time + offset + SLACK_SECONDS):
            near.append((following, _reduced(following)))
            following = next(kept, None)
        while len(near) > 1 and near[1][0].time < other.time + offset - SLACK_SECONDS:
            near.popleft()
        wanted = _reduced(other)
        yield min(near, key=lambda held: (cv2.norm(held[1], wanted), abs(held[0].time - other.time - offset)))[0], other


def _reduced(planes: Planes) -> Array:
    return _means(planes.luma, 1 + planes.luma.shape[1] // (2 * _MATCHING_WIDTH))
