"""Cut each shot into windows, and describe each as a row."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np
import pyarrow as pa

from shotseek.arrays import Array, Picture
from shotseek.channels.columns import vector_column
from shotseek.channels.sketch import edges, figures, objects
from shotseek.channels.sketch.history import MOMENTS, mhd
from shotseek.features.packing import pack_rows
from shotseek.media.frame import Frame
from shotseek.media.pictures import resize
from shotseek.query.sketches import HEIGHT, WIDTH

SCENE, PLACES = edges.CELLS, int(np.prod(figures.PLACES))
_VECTOR = pa.list_(pa.float16(), SCENE + PLACES + 16)
SCHEMA = pa.schema(
    {
        "time": pa.float64(),
        "start": pa.float64(),
        "end": pa.float64(),
        "vector": _VECTOR,
        "edge_map": pa.list_(pa.uint8(), edges.CELLS * 4),
        "figures": pa.binary(),
        "background": pa.list_(pa.int8(), edges.CELLS),
        "objects": pa.binary(),
        "histories": pa.list_(pa.float32()),
    }
)
_WINDOW, _REACH, _WHOLE, _BACKGROUND_FRAMES = 2.0, 5.0, 10.0, 31
_CROWDED, _STEADY_PIXELS = 0.6, 3
_HALO = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))


def search_vector(scene: Array, places: Array, heading: Array) -> Array:
    """What the index holds for a window."""
    return np.concatenate([scene, places, np.pad(heading, (0, 16 - len(heading)))]).astype(np.float32)


@dataclass(eq=False)
class _Sample:
    time: float
    picture: Picture
    view: Array
    """From the shot's first frame to this one."""

    @cached_property
    def prepared(self) -> Array:
        return edges.prepare(self.picture)

    @cached_property
    def gradients(self) -> tuple[Array, Array]:
        return edges.gradients(self.prepared)


@dataclass(frozen=True)
class _Background:
    picture: Picture
    ehd: Array
    edge_map: Array

    @classmethod
    def of(cls, picture: Picture) -> "_Background":
        prepared = edges.prepare(picture)
        return cls(picture, edges.ehd(edges.gradients(prepared)), edges.edge_map(prepared))


def _spread(samples: list[_Sample], count: int) -> list[_Sample]:
    return [samples[i] for i in np.linspace(0, len(samples) - 1, count).round().astype(int)]


class SlidingWindows:
    """Describes windows that overlap by half, each against the background of the seconds around it."""

    def __init__(self, *, invariant: bool, lean: bool) -> None:
        self._invariant, self._lean = invariant, lean
        self._rows: list[dict[str, Any]] = []
        self._samples: list[_Sample] = []
        self._grey: Array = np.zeros(0)
        self._shot_start = self._next = 0.0
        self._median: tuple[list[_Sample], _Background] | None = None

    def push(self, frame: Frame) -> None:
        """Take the next frame."""
        if frame.boundary is not None:
            self._close_shot(frame.boundary)
        picture = frame.rgb(WIDTH, HEIGHT)
        grey = resize(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), WIDTH // 2, HEIGHT // 2)
        if not self._samples:
            self._shot_start = self._next = frame.time
        view = objects.camera_step(self._grey, grey) @ self._samples[-1].view if self._samples else np.eye(3)
        self._samples.append(_Sample(frame.time, picture, view))
        self._grey = grey
        while frame.time - self._shot_start > _WHOLE and frame.time >= self._next + _WINDOW / 2 + _REACH:
            self._step()
            self._samples = [sample for sample in self._samples if sample.time >= self._next + _WINDOW / 2 - _REACH]

    def _step(self) -> None:
        self._describe(self._next, self._next + _WINDOW)
        self._next += 1

    def _close_shot(self, end: float) -> None:
        if self._samples:
            length = end - self._shot_start
            while self._next + _WINDOW <= end + 1e-3:
                self._step()
            if length <= _WHOLE and abs(length - _WINDOW) > 1e-3:
                self._describe(self._shot_start, end)
        self._samples, self._median = [], None

    def finish(self, end: float) -> pa.Table:
        """The rows, given the time at which the segment ends."""
        self._close_shot(end)
        rows = sorted(self._rows, key=lambda row: row["time"])
        columns = {name: [row[name] for row in rows] for name in SCHEMA.names}
        fixed = {
            name: vector_column(columns[name], SCHEMA.field(name).type) for name in ("vector", "edge_map", "background")
        }
        return pa.table(columns | fixed, schema=SCHEMA)

    def _describe(self, start: float, end: float) -> None:
        centre = (start + end) / 2
        inside = [sample for sample in self._samples if start <= sample.time < end]
        if not inside:
            return
        samples = _spread(inside, MOMENTS)
        near = [sample for sample in self._samples if abs(sample.time - centre) <= _REACH]
        near = _spread(near, min(len(near), _BACKGROUND_FRAMES))
        if self._median is None or self._median[0] != near:
            self._median = near, _Background.of(objects.median([sample.picture for sample in near]))
        background = scene = self._median[1]
        masks = [objects.foreground(sample.picture, background.picture) for sample in samples]
        crowded = np.mean([np.count_nonzero(mask) for mask in masks]) > _CROWDED * WIDTH * HEIGHT
        tracks = followed = [] if crowded else objects.tracks(masks)

        corners = np.array([[0, WIDTH], [0, HEIGHT], [1, 1]])
        drift = np.ptp([sample.view @ corners for sample in near], axis=0).max()
        if crowded or drift > _STEADY_PIXELS:
            scene = _Background.of(samples[MOMENTS // 2].picture)
            background = scene if crowded else background
            followed = objects.tracks(objects.steadied_masks([s.picture for s in samples], [s.view for s in samples]))

        tracks = [] if self._lean else tracks
        seen = np.array([figures.figure(track) for track in followed], np.float16).reshape(-1, MOMENTS, figures.SIZE)
        places = figures.places(followed[-1]) if followed else np.zeros(PLACES)
        heading = figures.heading(seen[0].astype(float)) if followed else np.zeros(0)
        self._rows.append(
            {
                "time": centre,
                "start": start,
                "end": end,
                "vector": search_vector(edges.coarse(scene.edge_map), places, heading),
                "edge_map": np.minimum(scene.edge_map * 255, 255).ravel(),
                "figures": seen.tobytes(),
                "background": background.ehd,
                "objects": pack_rows(
                    np.array([list(map(self._ehd, samples, track)) for track in tracks], np.int8).ravel()
                ),
                "histories": [value for track in tracks for value in mhd(track)],
            }
        )

    def _ehd(self, sample: _Sample, mask: Array | None) -> Array:
        if mask is None:
            return edges.EMPTY
        halo = cv2.dilate(mask, _HALO)
        return (
            edges.stretched_ehd(sample.prepared, halo, masked=True)
            if self._invariant
            else edges.ehd(sample.gradients, halo)
        )
