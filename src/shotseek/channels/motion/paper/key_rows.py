"""Turn a stream of frames into one row of five numbers a key frame."""

from dataclasses import dataclass, replace

import cv2

from shotseek.arrays import Array
from shotseek.channels.motion.paper import signature
from shotseek.media.frame import BlockMotion, Frame
from shotseek.shots.zncc import Count, Grouper

_SIDE = 320


@dataclass
class _Candidate:
    time: float
    height: int
    grey: Array
    motion: BlockMotion | None
    before: "_Candidate | None" = None


class KeyRows:
    """Chooses the paper's key frames from a stream, and measures each."""

    def __init__(self, k: Count, *, estimated: bool) -> None:
        self.rows: list[tuple[float, ...]] = []
        """The time, D, C, I, alpha, beta, and 1 if the vectors were the codec's."""
        self._grouper, self._estimated = Grouper[_Candidate](k), estimated
        self._last: _Candidate | None = None

    def push(self, frame: Frame) -> None:
        """Must come before anything else asks the frame for a picture."""
        if not self._grouper.wants(frame):
            return
        motion = None if self._estimated else frame.block_motion()
        grey = cv2.cvtColor(frame.picture(_SIDE), cv2.COLOR_RGB2GRAY)
        before = replace(self._last, before=None) if self._last and self._last.grey.shape == grey.shape else None
        self._last = _Candidate(frame.time, frame.size[1], grey, motion, before)
        self._close(self._grouper.add(frame, self._last), self._last)

    def finish(self) -> None:
        """Close the last group of pictures."""
        self._close(self._grouper.flush(), None)

    def _close(self, finished: tuple[list[_Candidate], list[int]] | None, following: _Candidate | None) -> None:
        if finished is None:
            return
        group, keys = finished
        if len(group) == 1:
            alone = group[0] if group[0].before or following is None else following
            self.rows.append((group[0].time, *_numbers(alone)))
            return
        # An I-frame has no vectors, so it borrows the numbers of the P-frame after it.
        numbers = {index: _numbers(group[index]) for index in {max(key, 1) for key in keys}}
        self.rows += [(group[key].time, *numbers[max(key, 1)]) for key in keys]


def _numbers(candidate: _Candidate) -> tuple[float, ...]:
    before = candidate.before
    if before is None:
        return (*signature.NO_MOTION, 0)
    coded = False
    if candidate.motion and before.motion:
        blocks, shifts, vectors = candidate.motion.vectors()
        luma, previous, height = candidate.motion.luma(), before.motion.luma(), candidate.height
        coded = bool(len(blocks)) and luma.shape == previous.shape
    if not coded:
        luma, previous, height = candidate.grey, before.grey, len(before.grey)
        blocks, shifts = signature.estimate(luma, previous)
        vectors = shifts * [-1, 1]
    speeds = vectors / height / max(candidate.time - before.time, 1e-3)
    shape = signature.residual_shape(signature.residuals(luma, previous, blocks, shifts))
    return (*signature.dominant(speeds, blocks[:, 2] * blocks[:, 3]), *shape, coded)
