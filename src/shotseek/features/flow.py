"""Dense optical flow, with the camera's part told apart from the subject's."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from shotseek.arrays import Array
from shotseek.media.frame import Frame
from shotseek.shots.windows import Windows

RATE = 12.5
_PIXELS = 128 * 96
_WINDOW_SECONDS = 4.0


@dataclass(frozen=True)
class Flow:
    """Between two frames. Speeds are in picture sizes a second, where the size is the root of the area."""

    start: float
    end: float
    grey: Array
    camera: Array
    """How the scene moves in the picture: to the right, down, and growing."""
    subject: Array
    """Height x width x 2: what moves otherwise than the scene."""


@cache
def places(height: int, width: int) -> Array:
    """Each pixel's x and y from the centre, in picture sizes."""
    y, x = np.mgrid[:height, :width]
    return np.dstack([x - (width - 1) / 2, y - (height - 1) / 2]).astype(np.float32) / math.sqrt(height * width)


def scene_motion(field: Array, grey: Array) -> tuple[Array, Array]:
    """The shift and growth that most of the picture follows, and the field that they and a roll account for."""
    grid = places(*grey.shape)
    sample = (slice(2, None, 4), slice(2, None, 4))
    at, moves = (np.ascontiguousarray(v[sample]).view(np.complex64).ravel() for v in (grid, field))
    detail = cv2.blur(np.abs(cv2.Laplacian(grey, cv2.CV_32F)), (7, 7))[sample].ravel()
    # Flow on a plain ground is only a guess, but a figure on one is more likely to move than the camera.
    plain = detail < 0.6
    moves = np.where(plain & (plain.mean() > 0.6), 0, moves)
    # The subject is seldom at the edges.
    prior = (0.25 + np.abs(at) ** 2 * 4) * (0.3 + np.minimum(detail / 4, 1))
    shift, growth = complex(np.median(moves.real), np.median(moves.imag)), 0j
    for _ in range(5):
        errors = np.abs(moves - shift - growth * at)
        weights = prior / (1 + (errors / (np.median(errors) + 1e-3)) ** 2) ** 2
        centre, mean = (weights @ values / weights.sum() for values in (at, moves))
        growth = (weights * (at - centre).conj()) @ (moves - mean) / (weights @ np.abs(at - centre) ** 2 + 1e-9)
        shift = mean - growth * centre
    explained = (shift + growth * grid.view(np.complex64)).astype(np.complex64).view(np.float32)
    return np.array([shift.real, shift.imag, growth.real], np.float32), explained


class FlowMeter:
    """Measures the flow between frames, about 12 times a second."""

    def __init__(self) -> None:
        self._matcher = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._matcher.setFinestScale(0)
        self._matcher.setPatchStride(4)
        self._matcher.setGradientDescentIterations(6)
        self._held: tuple[float, Array] | None = None

    def push(self, frame: Frame) -> Flow | None:
        """The flow up to this frame, if one is due. None runs across a cut."""
        held = None if frame.boundary is not None else self._held
        if held and frame.time - held[0] < 0.8 / RATE:
            return None
        shape = min(max(frame.size[0] / frame.size[1], 1 / 4), 4)
        width, height = round(math.sqrt(_PIXELS * shape)), round(math.sqrt(_PIXELS / shape))
        grey = cv2.cvtColor(frame.rgb(width, height), cv2.COLOR_RGB2GRAY)
        self._held = frame.time, grey
        if held is None or held[1].shape != grey.shape:
            return None
        field = self._matcher.calc(held[1], grey, None)  # type: ignore[call-overload]
        field /= math.sqrt(grey.size) * (frame.time - held[0])
        camera, explained = scene_motion(field, held[1])
        # Where the picture does not change, or changes just as the scene moves, there is no subject.
        pixels = (places(height, width) + explained * (frame.time - held[0])) * math.sqrt(grey.size)
        pixels += np.array([(width - 1) / 2, (height - 1) / 2], np.float32)
        steadied = cv2.remap(grey, pixels, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        changed = cv2.blur(cv2.absdiff(steadied, held[1]).astype(np.float32), (3, 3))
        weight = np.clip((changed - 2 - 2 * np.median(changed[::3, ::3])) / 6, 0, 1)
        return Flow(held[0], frame.time, held[1], camera, (field - explained) * weight[..., None])


class FlowWindows:
    """Hands over the flows of every few seconds of each shot, with the time at which they start."""

    def __init__(self, take: Callable[[float, list[Flow]], None]) -> None:
        self._meter = FlowMeter()
        self._windows = Windows[Flow | None](
            _WINDOW_SECONDS, lambda times, flows: take(times[0], list(filter(None, flows))), no_scraps=True
        )
        self._size: tuple[int, int] | None = None

    def push(self, frame: Frame) -> None:
        """Measure the flow up to this frame, if one is due."""
        flow = self._meter.push(frame)
        if frame.boundary is not None or frame.size != self._size:
            self._windows.push_frame(frame, None)  # A shot of one frame has no flow, but has a window.
        elif flow:
            self._windows.push(flow.start, flow)
        self._size = frame.size

    def finish(self) -> None:
        """Hand over the last window."""
        self._windows.finish()
