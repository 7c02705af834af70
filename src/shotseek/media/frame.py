"""A decoded frame, turned on demand into upright RGB."""

from copy import copy
from fractions import Fraction
from functools import cached_property
from typing import Any

import av
import av.filter
import numpy as np
from av.video.reformatter import VideoReformatter

from shotseek.arrays import Array, Picture
from shotseek.media import disparity
from shotseek.media.hdr import HDR_TRANSFERS, tone_map
from shotseek.media.packing import Packing
from shotseek.media.pictures import fitted_size
from shotseek.media.views import View

GLANCE_SIDE = 64
_BT709, _UNSPECIFIED, _BT2020 = 1, 2, 9
"""Colour matrices, as numbered in ITU-T H.273. Players take untagged HD as BT.709."""
_UNKNOWN_TO_SCALER = (3, 8, *range(10, 18))
"""FFmpeg's scaler refuses these, such as YCgCo and ICtCp.

The nearest usual matrix gets their light right, if not their hues.
"""


def _flattened(pixels: Array) -> Picture:
    """Over white, or over black if what is there is itself nearly white."""
    alpha = pixels[..., 3:].astype(np.float32) / 255
    is_light = (pixels[..., :3] * alpha).sum() > 3 * 200 * alpha.sum()
    return np.asarray(np.rint(pixels[..., :3] * alpha + (1 - alpha) * (0 if is_light else 255)), np.uint8)


class DisplayTransform:
    """How one track's frames are shown: pixel shape, turns, mirroring and eyes. It keeps one scaler per job."""

    def __init__(
        self, first: av.VideoFrame, pixel_shape: float, side: int, *, has_vectors: bool, packing: Packing | None = None
    ) -> None:
        self.has_vectors, self.packing = has_vectors, packing
        self._has_alpha = any(part.is_alpha for part in first.format.components) and not first.format.has_palette
        self._is_hd = (first.width >= 1280 or first.height > 576) and first.format.name.startswith(("yuv4", "nv", "p0"))
        matrix = first.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist() if matrix else (1, 0, 0, 0, 1)
        self.transposed = abs(b) > abs(a)
        across, down = (c, b) if self.transposed else (a, d)
        self.flips = (slice(None, None, -1 if down < 0 else 1), slice(None, None, -1 if across < 0 else 1))
        self.pixel_shape, self.side = pixel_shape, side * (2 if packing else 1)
        self._scalers: dict[tuple[int, int, str | None], VideoReformatter] = {}
        self._fielders: dict[tuple[int, int, str], av.filter.Graph] = {}

    def at_side(self, side: int) -> "DisplayTransform":
        """The same, for frames that are shrunk to another size."""
        other = copy(self)
        other.side, other._scalers, other._fielders = side * (2 if self.packing else 1), {}, {}
        return other

    def display_size(self, frame: av.VideoFrame) -> tuple[int, int]:
        """A frame's upright width and height, of one eye."""
        width = max(1, round(frame.width * self.pixel_shape))
        size = (frame.height, width) if self.transposed else (width, frame.height)
        return self.packing.eye_size(*size) if self.packing else size

    def shrink(self, frame: av.VideoFrame) -> av.VideoFrame:
        """One field of an interlaced frame, and no more pixels than are needed, so that buffers stay small."""
        scale = self.side / max(frame.width, frame.height)
        width, height = (max(2, round(length * scale / 2) * 2) for length in (frame.width, frame.height))
        if frame.interlaced_frame and frame.height > 4:
            frame = self._field(frame)
        # Up to full HD, the averaging of the next step hides what this quicker way lets through.
        method = "FAST_BILINEAR" if scale >= 0.25 else "AREA"
        return self.scale(frame, width, min(height, frame.height), None, method) if scale < 0.75 else frame

    def _field(self, frame: av.VideoFrame) -> av.VideoFrame:
        key = (frame.width, frame.height, frame.format.name)
        if key not in self._fielders:
            graph = self._fielders[key] = av.filter.Graph()
            graph.threads = 1
            source = graph.add_buffer(
                width=frame.width, height=frame.height, format=frame.format, time_base=Fraction(1)
            )
            graph.link_nodes(source, graph.add("field"), graph.add("buffersink")).configure()
        self._fielders[key].vpush(frame)
        return self._fielders[key].vpull()

    def eyes(self, frame: av.VideoFrame, width: int, height: int) -> tuple[Picture, Picture | None]:
        """The picture or, of stereo video, the left eye and the right."""
        if not self.packing:
            return self._rgb(frame, width, height), None
        left, right = self.packing.eyes(self._rgb(frame, *self.packing.both_size(width, height)))
        return np.ascontiguousarray(left), right

    def _rgb(self, frame: av.VideoFrame, width: int, height: int) -> Picture:
        if self.transposed:
            width, height = height, width
        hdr = frame.color_trc in HDR_TRANSFERS
        method = "AREA" if width <= frame.width else "BICUBIC"
        layout = "rgb48le" if hdr else "rgba" if self._has_alpha else "rgb24"
        pixels = self.scale(frame, width, height, layout, method).to_ndarray()
        if hdr:
            pixels = tone_map(pixels, frame.color_trc)
        elif self._has_alpha:
            pixels = _flattened(pixels)
        return np.ascontiguousarray((pixels.swapaxes(0, 1) if self.transposed else pixels)[self.flips])

    def scale(self, frame: av.VideoFrame, width: int, height: int, layout: str | None, method: str) -> av.VideoFrame:
        """A frame at another size, and perhaps in another pixel format."""
        key = (width, height, layout)
        if frame.colorspace in _UNKNOWN_TO_SCALER or (frame.colorspace == _UNSPECIFIED and self._is_hd):
            frame.colorspace = _BT2020 if frame.colorspace in (10, 14) else _BT709
        if key not in self._scalers:
            self._scalers[key] = VideoReformatter()
        return self._scalers[key].reformat(frame, width, height, layout, interpolation=method, threads=1)


class BlockMotion:
    """A codec's own prediction of a frame from an earlier one. It holds the full-size frame until it is dropped."""

    def __init__(self, decoded: av.VideoFrame, display: DisplayTransform) -> None:
        self._decoded, self._display = decoded, display

    def luma(self) -> Array:
        """At full size, as stored."""
        return self._display.scale(
            self._decoded, self._decoded.width, self._decoded.height, "gray", "POINT"
        ).to_ndarray()

    def vectors(self) -> tuple[Array, Array, Array]:
        """Each block's left, top, width and height; the shift to where it came from; and its upright movement.

        The first two are in `luma`. The last is in displayed pixels, with x to the right and y up.
        """
        exported: Any = self._decoded.side_data.get("MOTION_VECTORS")
        if exported is None:
            return np.zeros((0, 4), int), np.zeros((0, 2)), np.zeros((0, 2))
        entries, display = exported.to_ndarray(), self._display
        past = entries["source"] < 0
        sizes, centres, moves = (
            np.column_stack([entries[name][past] for name in names]).astype(int)
            for names in (("w", "h"), ("dst_x", "dst_y"), ("motion_x", "motion_y"))
        )
        shifts = moves / entries["motion_scale"][past, None]
        shown = (-shifts * [display.pixel_shape, 1])[:, :: -1 if display.transposed else 1]
        return np.hstack([centres - sizes // 2, sizes]), shifts, shown * [display.flips[1].step, -display.flips[0].step]


class Frame:
    """What channels are pushed. Of stereo video, its pictures are the left eye's."""

    def __init__(self, decoded: av.VideoFrame, time: float, display: DisplayTransform) -> None:
        self.time = time
        self.size = display.display_size(decoded)
        """Width and height, as displayed."""
        self.kind = {1: "I", 3: "B", 7: "B"}.get(decoded.pict_type, "P" if decoded.pict_type else "I")
        self.depth_map: Array | None = None
        """From the depth file, if depth was asked for."""
        self.key = False
        """Whether this is a key frame of its shot."""
        self.is_sample = False
        """Whether the first pass saw it too. If it becomes a key frame, that work is used again."""
        self.may_follow_cut = False
        """In the first pass: whether the encoder, by how it coded this frame, seems to have met a cut here."""
        self.boundary: float | None = None
        """On the first frame of a new shot, the time at which that shot starts."""
        self.continues = False
        """Whether frames before this one were left undecoded because it shows the same scene."""
        self.skipped: list[Frame] = []
        """Frames just before this one that were decoded but are off the schedule."""
        self.decoded = decoded
        """FFmpeg's frame, for this package alone. It is shrunk once a picture has been asked for."""
        self._display, self._shrunk = display, False

    @classmethod
    def of(cls, picture: Picture, time: float) -> "Frame":
        """A frame that shows a picture as it is."""
        decoded = av.VideoFrame.from_ndarray(picture)
        return cls(decoded, time, DisplayTransform(decoded, 1, max(picture.shape), has_vectors=False))

    def fork(self, displays: dict[int, DisplayTransform], side: int) -> "Frame":
        """The same frame for another reader, which keeps its own `displays` and wants another size."""
        if id(self._display) not in displays:
            displays[id(self._display)] = self._display.at_side(side)
        return Frame(self.decoded, self.time, displays[id(self._display)])

    def block_motion(self) -> BlockMotion | None:
        """`None` unless vectors were asked for and the codec exports them. Ask before asking for any picture."""
        return BlockMotion(self.decoded, self._display) if self._display.has_vectors and not self._shrunk else None

    def shrink(self) -> None:
        """Let go of the full-size frame."""
        if not self._shrunk:
            self.decoded, self._shrunk = self._display.shrink(self.decoded), True

    def rgb(self, width: int, height: int) -> Picture:
        """The whole picture, squashed to this size."""
        self.shrink()
        return self._display.eyes(self.decoded, width, height)[0]

    def levels(self) -> Array:
        """The greys at full size and precision, upright."""
        deep = self.decoded.format.components[0].bits > 8
        display, (width, height) = self._display, (self.decoded.width, self.decoded.height)
        values = display.scale(self.decoded, width, height, "gray16le" if deep else "gray", "POINT").to_ndarray()
        return np.ascontiguousarray((values.T if display.transposed else values)[display.flips])

    def picture(self, side: int) -> Picture:
        """The picture in its true shape, with a longer side of at most `side`."""
        return self.view(side).picture

    def view(self, side: int) -> View:
        """The same, with its other eye or its depth map."""
        self.shrink()
        return View(
            *self._display.eyes(self.decoded, *fitted_size(*self.size, min(side, max(self.size)))), self.depth_map
        )

    @cached_property
    def depth(self) -> Array | None:
        """From the depth file, else from the two eyes. Larger is farther, and 0 is unknown."""
        if self.depth_map is None and self._display.packing:
            return self.view(disparity.SIDE).depth(disparity.SIDE)
        return self.depth_map

    def stated_packing(self) -> Packing | None:
        """What Matroska's stereo mode, MP4's stereo box or H.264's frame packing says. Ask before any picture."""
        stated = self.decoded.side_data.get("STEREO3D")
        kind, flags = np.frombuffer(bytes(stated)[:8], np.int32).tolist() if stated else (0, 0)
        return Packing(kind == 1, None, bool(flags & 1)) if kind in (1, 2) else None

    @property
    def stored_pixel_shape(self) -> float:
        """Before any turn."""
        return self._display.pixel_shape

    @property
    def pixel_shape(self) -> float:
        """As displayed."""
        return 1 / self._display.pixel_shape if self._display.transposed else self._display.pixel_shape

    @cached_property
    def glance(self) -> Array:
        """The picture squashed to 64 x 64."""
        return self.rgb(GLANCE_SIDE, GLANCE_SIDE)
