"""Wire the action descriptions to frames and rows."""

import cv2
import numpy as np
import pyarrow as pa

from shotseek.arrays import Array
from shotseek.channels.action.paper import cuboids
from shotseek.channels.moves.channel import MovesChannel
from shotseek.channels.moves.sequences import Sequences
from shotseek.channels.protocol import Needs
from shotseek.features import movement
from shotseek.features.clips import RATE, clips, small_size
from shotseek.features.flow import Flow, FlowWindows
from shotseek.media.frame import Frame


class Action(MovesChannel):
    """Finds a move by the optical flow and the edges around its subject."""

    name = "action"
    cost = 0.04
    sequences = Sequences(movement.MIRRORED)
    schema = sequences.schema
    descriptor_length = cuboids.LENGTH
    parts = frozenset({"clip"})
    needs = Needs(side=320, rate=60, exact=True)

    def describer(self) -> "_Describer":
        return _Describer(lean=self.is_lean)


class _Describer:
    def __init__(self, *, lean: bool) -> None:
        self._lean = lean
        self._clips, self._windows = clips(self._find_points), FlowWindows(self._follow)
        self._rows: list[dict[str, object]] = []
        self._points: list[tuple[float, bytes]] = []

    def push(self, frame: Frame) -> None:
        if not self._lean:
            self._clips.push_frame(frame, cv2.cvtColor(frame.rgb(*small_size(frame)), cv2.COLOR_RGB2GRAY))
        self._windows.push(frame)

    def _find_points(self, start: float, clip: Array) -> None:
        smoothed = cuboids.smooth(clip / np.float32(255))
        points = cuboids.interest_points(cuboids.response(smoothed))
        descriptors = cuboids.sift(smoothed, points).astype(np.float16)
        self._points += [
            (start + t / RATE, values.tobytes()) for t, values in zip(points[:, 0], descriptors, strict=True)
        ]

    def _follow(self, time: float, flows: list[Flow]) -> None:
        moved = movement.follow(flows)
        self._rows.append(Action.sequences.row(time, moved.times, moved.amount, moved.histograms))

    def finish(self, end: float) -> pa.Table:
        self._clips.finish()
        self._windows.finish()
        return Action.sequences.table(self._rows, 0, self._points, cuboids.LENGTH)
