"""Wire the depth descriptions to frames and rows. A video without depth is described by its greys, and kept apart."""

import cv2
import numpy as np
import pyarrow as pa

from shotseek.arrays import Array
from shotseek.channels.depth import changes
from shotseek.channels.depth.paper import poses
from shotseek.channels.moves.channel import MovesChannel
from shotseek.channels.moves.sequences import Sequences
from shotseek.channels.protocol import Needs
from shotseek.features.clips import RATE, clips, small_size
from shotseek.media.frame import Frame
from shotseek.query import Clip, Part

GREY_PRIOR, DEPTH_PRIOR = 0.03, 1.65
"""In fusion. From `benchmarks/fit_fusion.py`."""
_ROW_MOMENTS = 42


class Depth(MovesChannel):
    """Finds a move by how depth changes around its subject."""

    name = "depth"
    sequences = Sequences(changes.MIRRORED)
    schema = sequences.schema
    descriptor_length = poses.LENGTH
    kinds = ("grey", "depth")
    priors = (GREY_PRIOR, DEPTH_PRIOR)
    parts = frozenset({"clip", "depth"})
    needs = Needs(side=320, rate=60, exact=True, depth=True)

    def is_needed_for(self, part: Part) -> bool:
        return isinstance(part, Clip) and part.depth is not None

    def describer(self) -> "_Describer":
        return _Describer(lean=self.is_lean)


class _Describer:
    def __init__(self, *, lean: bool) -> None:
        self._lean = lean
        self._clips = clips(self._describe)
        self._has_depth = False
        self._rows: list[dict[str, object]] = []
        self._poses: list[tuple[float, bytes]] = []

    def push(self, frame: Frame) -> None:
        self._has_depth = frame.depth is not None
        if frame.depth is None:
            self._clips.push_frame(frame, cv2.cvtColor(frame.rgb(*small_size(frame)), cv2.COLOR_RGB2GRAY))
        else:
            # Averaging would invent depths between near and far, and beside unknown ones.
            self._clips.push_frame(
                frame, cv2.resize(frame.depth, small_size(frame), interpolation=cv2.INTER_NEAREST_EXACT)
            )

    def _describe(self, start: float, clip: Array) -> None:
        values = poses.nearness(clip) if self._has_depth else clip / np.float32(255)
        self._poses += [
            (start + number / RATE, hog.astype(np.float16).tobytes())
            for number, hog in ([] if self._lean else poses.poses(values))
        ]
        amounts, maps = changes.changes(values)
        times = start + np.arange(len(amounts)) * changes.STRIDE / RATE
        for first in range(0, max(len(times), 1), _ROW_MOMENTS):
            part = slice(first, first + _ROW_MOMENTS)
            time = start + first * changes.STRIDE / RATE
            self._rows.append(Depth.sequences.row(time, times[part], amounts[part], maps[part]))

    def finish(self, end: float) -> pa.Table:
        self._clips.finish()
        return Depth.sequences.table(self._rows, int(self._has_depth), self._poses, poses.LENGTH)
