"""Wire the descriptions of shape, colour and texture to frames, rows and queries."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np
import pyarrow as pa

from shotseek.arrays import Array, unit
from shotseek.channels.columns import Scan, array_of, mean_vectors, rows_in
from shotseek.channels.protocol import Channel, Evidence, Matcher, Needs, Query, Rows, Span
from shotseek.channels.stereo import key_rows, solids
from shotseek.errors import NothingToMatchError
from shotseek.features.distances import squared_distances
from shotseek.features.neighbours import manifold_ranking
from shotseek.media.frame import Frame
from shotseek.media.probe import probe
from shotseek.media.views import View
from shotseek.query import Clip, Image, Part
from shotseek.query.protocol import Setting
from shotseek.shots.tmof import GROUP_SECONDS
from shotseek.shots.windows import Windows

_PROBES = 8
"""The most key frames of a query that are compared."""
FLAT_PRIOR = 0.002
"""In fusion. From `benchmarks/fit_fusion.py`."""
SOLID_PRIOR, _STEADY = 8.0, 0.07
"""For a steady shape, and the variance that halves it. Chosen on rendered solids, where no other channel can tell."""
_LINKED = 400
_SAME_SCENE = 0.12
"""Below this gap in look and relief, two frames show one scene, and the gap counts for more than any shape."""


class Stereo(Channel):
    """Finds things by their shape in depth, and then by colour and texture."""

    name = "stereo"
    cost = 0.1
    schema = key_rows.SCHEMA
    parts = frozenset({"image", "clip"})
    needs = Needs(side=solids.SIDE, exact=True, every_frame=False, depth=True)
    fit_defaults: ClassVar[Mapping[str, Setting]] = {"soft": True}
    search_defaults: ClassVar[Mapping[str, Setting]] = {"exhaustive": False}

    def is_needed_for(self, part: Part) -> bool:
        """No other channel reads a picture's depth."""
        return isinstance(part, Image) and part.depth is not None

    def is_wanted_for(self, part: Part) -> bool:
        if isinstance(part, Image):
            return part.view.has_depth
        return isinstance(part, Clip) and part.path is not None and bool(probe(part.path, part.stereo).info.stereo)

    def describer(self) -> "_Describer":
        return _Describer()

    def fit(self, rows: Rows) -> Mapping[str, Array]:
        from shotseek.channels.stereo.paper.bags import Bags

        soft = bool(self.settings["soft"])
        return Bags(rows, solid=True).fit(soft=soft) | Bags(rows, solid=False).fit(soft=soft)

    def matcher(self, query: Query, rows: Rows) -> Matcher:
        tables = [query.clip.rows[self.name]] if query.clip else []
        if query.image is not None:
            tables.append(pa.Table.from_pylist([key_rows.row([0], [query.view or View(query.image)])], self.schema))
        own = pa.concat_tables(table.select(self.schema.names) for table in tables)
        if not len(own):
            raise NothingToMatchError("the clip has no frame to compare")
        own = own.take(np.arange(0, len(own), -(-len(own) // _PROBES)))
        has_depth = bool(array_of(own, "solid").any())
        solid = has_depth and bool(Scan(rows, ["solid"])["solid"].any())
        details = {"query": "solid" if has_depth else "flat", "by": "shape, " * solid + "colour and texture"}
        if not has_depth:
            details["note"] = "The query has no depth, so the stereo channel answered by colour and texture alone."
        if query.method == "paper":
            from shotseek.channels.stereo.paper.matcher import PaperMatcher  # It imports SciPy.

            return PaperMatcher(own, rows, details, solid=solid, exhaustive=bool(self.settings["exhaustive"]))
        return _Matcher(own, rows, details, solid=solid)


class _Describer:
    def __init__(self) -> None:
        self._rows: list[dict[str, object]] = []
        self._groups: Windows[View] = Windows(
            GROUP_SECONDS, lambda times, views: self._rows.append(key_rows.row(times, views))
        )

    def push(self, frame: Frame) -> None:
        self._groups.push_frame(frame, frame.view(solids.SIDE))

    def finish(self, end: float) -> pa.Table:
        self._groups.finish()
        return pa.Table.from_pylist(self._rows, Stereo.schema)


def _glimpses(lights: Array) -> Array:
    """Each with a little of its level, so that two blank frames are alike."""
    glimpses = lights.reshape(len(lights), key_rows.GLIMPSES, -1)
    return unit(glimpses - 0.99 * glimpses.mean(axis=2, keepdims=True) + 0.01)


def _mean_shape(shapes: Array) -> Array:
    return np.asarray(shapes.sum(axis=0) / max(1, shapes.any(axis=1).sum()))


class _Matcher:
    """Shape leads, colour and texture follow, and the very same scene beats both."""

    def __init__(self, own: pa.Table, rows: Rows, details: Mapping[str, str], *, solid: bool) -> None:
        self._rows, self._details = rows, details
        self._looks, self._reliefs = unit(array_of(own, "vector")), unit(array_of(own, "relief")) * solid
        self._lights = _glimpses(array_of(own, "lights"))[:, key_rows.GLIMPSES // 2]
        self._shapes = (shapes := array_of(own, "shape"))[shapes.any(axis=1) & solid]

    def candidates(self, count: int) -> list[tuple[str, float]]:
        moments = [moment for look in self._looks[::2] for moment in self._rows.nearest(look, count)]
        if len(self._shapes):
            scan = Scan(self._rows, ["shape"])
            gaps = squared_distances(self._shapes, scan["shape"]).min(axis=0)
            moments = scan.best(np.where(scan["shape"].any(axis=1), -gaps, -np.inf), count) + moments
        return moments

    def _gaps(self, held: Mapping[str, Array]) -> tuple[Array, Array]:
        """From each of the query's key frames to each of a span's: in the scene as a whole, and in shape."""
        scenes, reliefs = 1 - self._looks @ unit(held["vector"]).T, unit(held["relief"])
        both = np.outer(self._reliefs.any(axis=1), reliefs.any(axis=1))
        scenes = np.where(both, 0.75 * scenes + 0.25 * (1 - self._reliefs @ reliefs.T), scenes)
        lights = 1 - (_glimpses(held["lights"]) @ self._lights.T).max(axis=1).T
        # The closer the scenes, the more it is the glimpses that tell one take from another.
        scenes = lights + np.minimum(scenes / _SAME_SCENE / 2 + 0.03, 1) * (scenes - lights)
        shapes = np.linalg.norm(self._shapes[:, None] - held["shape"], axis=2)
        return scenes, np.where(held["shape"].any(axis=1), shapes, np.inf)

    def score(self, spans: Sequence[Span]) -> list[Evidence | None]:
        found = rows_in(self._rows, spans, ["vector", "relief", "lights", "shape"])
        held = {number: rows for number, rows in enumerate(found) if rows}
        gaps = {number: self._gaps(rows) for number, rows in held.items()}
        alike = dict.fromkeys(held, 0.0)
        if len(self._shapes):
            alike = {n: float(np.mean(1 / (1 + shapes.min(axis=1) ** 2))) for n, (_, shapes) in gaps.items()}
            best = [number for number in sorted(alike, key=lambda number: -alike[number])[:_LINKED] if alike[number]]
            if len(best) > 24:
                shown = [_mean_shape(held[n]["shape"][gaps[n][1].argmin(axis=1)]) for n in best]
                linked = manifold_ranking(_mean_shape(self._shapes), np.array(shown))
                alike = {n: 0.4 * value for n, value in alike.items()}
                alike |= {n: alike[n] + 0.6 * float(share) for n, share in zip(best, linked, strict=True)}
        evidence: list[Evidence | None] = [None] * len(spans)
        for number, (scenes, shapes) in gaps.items():
            scene = max(float(scenes.min(axis=1).mean()), 0)
            same = 2 * max(0, np.log(_SAME_SCENE / (scene + 1e-4)))
            score = alike[number] + (0.05 if len(self._shapes) else 1) * (1 - scene) + same
            moment = (scenes if same or not alike[number] else shapes).min(axis=0).argmin()
            weak = scene > 0.25 and not (shapes.size and shapes.min() < 0.6)
            evidence[number] = Evidence(float(score), float(held[number]["time"][moment]), weak, details=self._details)
        return evidence

    def trust(self, spans: Sequence[Span]) -> float:
        """A subject whose shape keeps changing is doing something, which other channels judge better."""
        return (
            float(SOLID_PRIOR / (1 + (self._shapes.var(axis=0).sum() / _STEADY) ** 2))
            if len(self._shapes)
            else FLAT_PRIOR
        )

    def likeness(self, spans: Sequence[Span]) -> Array:
        if not len(self._shapes):
            looks = unit(mean_vectors(self._rows, spans, key_rows.LOOK))
            return np.asarray(looks @ looks.T)
        shapes = mean_vectors(self._rows, spans, solids.LENGTH, "shape")
        return np.array([1 / (1 + np.square(shapes - one).sum(axis=1)) for one in shapes])
