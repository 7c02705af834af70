"""Wire the sketch descriptions to frames, rows and queries."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np

from shotseek.arrays import Array
from shotseek.channels.columns import rows_in
from shotseek.channels.protocol import Channel, Evidence, Needs, Query, Rows, Span
from shotseek.channels.sketch import edges, figures, history, windows
from shotseek.channels.sketch.paper.cascade import Cascade
from shotseek.query import Part
from shotseek.query.protocol import Setting
from shotseek.query.sketches import Drawing

_SCENE_WEIGHT, _OUTLINE_WEIGHT, _PLACES_WEIGHT = 2.0, 1.0, 0.5
_FIGURE_WEIGHTS = np.array([0.4, 0.6, 0.1, 0.3, 0.6])


class Sketches(Channel):
    """Finds shots by drawn outlines, and by how drawn figures move."""

    name = "sketch"
    cost = 0.055
    schema = windows.SCHEMA
    parts = frozenset({"sketch"})
    has_paper_rows = True
    needs = Needs(exact=True, every_frame=False)
    build_defaults: ClassVar[Mapping[str, Setting]] = {"invariant": False}

    def describer(self) -> windows.SlidingWindows:
        return windows.SlidingWindows(invariant=bool(self.settings["invariant"]), lean=self.is_lean)

    def is_needed_for(self, part: Part) -> bool:
        return part.name in self.parts

    def weight(self, query: Query) -> float:
        """What a still drawing shows says more than where its lines lie."""
        return 1 if query.sketch and query.sketch.is_animated else 0.4

    def matcher(self, query: Query, rows: Rows) -> "_Matcher | Cascade | None":
        if query.sketch is None:
            return None
        if query.method == "paper":
            return Cascade(query.sketch, rows, invariant=bool(self.settings["invariant"]))
        return _Matcher(query.sketch, rows)


def _shifted(strokes: Array) -> Array:
    """The map where it was drawn and, counting a little less, a cell away in each direction."""
    padded = np.pad(strokes, [(1, 1), (1, 1), (0, 0)])
    shifts = [(y, x, 0.95 ** np.hypot(y - 1, x - 1)) for y, x in np.ndindex(3, 3)]
    return np.array(
        [edges.contrasted(padded[y : y + edges.ROWS, x : x + edges.COLUMNS]) * weight for y, x, weight in shifts],
        np.float32,
    )


class _Matcher:
    """Scores all parts together, so that a poor background cannot throw out the right shot."""

    def __init__(self, sketch: Drawing, rows: Rows) -> None:
        self._rows = rows
        tracks = [
            history.resample([history.silhouette(pose) for pose in poses]) for poses in sketch.objects if len(poses) > 1
        ]
        self._figures = [figures.figure([*track]) for track in tracks]
        fixed = [poses[0] for poses in sketch.objects if len(poses) == 1] + [sketch.background] * (
            sketch.background is not None
        )
        scene = edges.stroke_map(np.min(np.array(fixed), axis=0)) if fixed else np.zeros(edges.MAP_SHAPE, np.float32)
        self._scene = _shifted(scene)
        # Whatever keeps its place melts into the background, so its outline is looked for there.
        outlines = np.zeros(edges.MAP_SHAPE, np.float32)
        for poses, figure in zip((poses for poses in sketch.objects if len(poses) > 1), self._figures, strict=True):
            outlines += np.median([edges.stroke_map(pose) for pose in poses], axis=0) * figures.heading(figure)[-1]
        self._outlines = _shifted(outlines) * min(1, 2 * outlines.max())
        self._places = figures.places([*np.max(tracks, axis=0)]) if tracks else np.zeros(windows.PLACES, np.float32)
        headings = [figures.heading(figure) for figure in self._figures] or [np.zeros(0)]
        coarse = edges.coarse(scene)
        self._probes = [
            windows.search_vector(_SCENE_WEIGHT * coarse, self._places, heading) for heading in headings[:3]
        ]
        self._probes += [windows.search_vector(0 * coarse, 0.3 * self._places, headings[0])] * bool(tracks)
        self._most = _SCENE_WEIGHT * bool(fixed) + (_PLACES_WEIGHT + _FIGURE_WEIGHTS.sum()) * bool(tracks)

    def candidates(self, count: int) -> list[tuple[str, float]]:
        return [moment for probe in self._probes for moment in self._rows.nearest(probe, count)]

    def score(self, spans: Sequence[Span]) -> list[Evidence | None]:
        held = rows_in(self._rows, spans, ["start", "end", "vector", "edge_map", "figures"])
        filled = [columns for columns in held if columns]
        if not filled:
            return [None] * len(spans)
        terms = self._terms({name: np.concatenate([columns[name] for columns in filled]) for name in filled[0]})
        scores = terms @ [_SCENE_WEIGHT, _OUTLINE_WEIGHT, _PLACES_WEIGHT, *_FIGURE_WEIGHTS] / self._most
        parts = iter(np.split(scores, np.cumsum([len(columns["time"]) for columns in filled])))
        return [_judge(columns, next(parts)) if columns else None for columns in held]

    def _terms(self, held: Mapping[str, Array]) -> Array:
        """For each window: the background, still outlines, places, and the figures' five likenesses."""
        maps = edges.contrasted(held["edge_map"].reshape(-1, *edges.MAP_SHAPE))
        places = held["vector"][:, windows.SCENE : windows.SCENE + windows.PLACES] @ self._places
        seen = (
            np.frombuffer(b"".join(held["figures"]), np.float16)
            .reshape(-1, history.MOMENTS, figures.SIZE)
            .astype(np.float32)
        )
        owners = np.repeat(
            np.arange(len(maps)), [len(each) // (2 * history.MOMENTS * figures.SIZE) for each in held["figures"]]
        )
        objects = np.zeros((len(maps), len(_FIGURE_WEIGHTS)))
        for drawn in self._figures:
            alike, best = figures.likeness(drawn, seen), np.zeros_like(objects)
            order = np.argsort(alike @ _FIGURE_WEIGHTS, kind="stable")
            best[owners[order]] = alike[order]
            objects += best / len(self._figures)
        return np.column_stack(
            [(maps @ self._scene.T).max(axis=1), (maps @ self._outlines.T).max(axis=1), places, objects]
        )


def _judge(held: Mapping[str, Array], scores: Array) -> Evidence:
    best = int(scores.argmax())
    details = {name: round(float(held[name][best]), 3) for name in ("start", "end")}
    return Evidence(float(scores[best]), float(held["time"][best]), float(scores[best]) < 0.2, details=details)
