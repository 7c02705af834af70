"""Wire the statistics to key frames, rows and queries."""

import math
from collections.abc import Mapping, Sequence
from typing import ClassVar

import cv2
import numpy as np
import pyarrow as pa

from shotseek.arrays import Array, Picture, unit
from shotseek.channels.columns import Scan, array_of, is_outgrown, mean_vectors, rows_in, vector_column
from shotseek.channels.protocol import Channel, Evidence, Query, Rows, Span
from shotseek.channels.statistics.paper import clusters
from shotseek.channels.statistics.paper.features import canberra, describe
from shotseek.channels.statistics.paper.regions import SIDE
from shotseek.errors import NothingToMatchError, UsageError
from shotseek.media.frame import Frame
from shotseek.media.pictures import inside_bars, resize
from shotseek.query.protocol import Setting

_FEATURES, _VECTOR = pa.list_(pa.float32(), 42), pa.list_(pa.float16(), 176)
PRIOR = 0.007
"""In fusion. From `benchmarks/fit_fusion.py`."""
_PAPER_THRESHOLD = 1.0
_PROBES = 4
"""The most key frames of a clip that look for candidates of their own."""


def colour_layout(picture: Picture) -> Array:
    """Which colours a picture has, and where. Unlike statistics of 3 x 3 masks, it is not upset by compression."""
    small = resize(picture[inside_bars(picture)], 48, 48)
    histogram = cv2.calcHist([small], [0, 1, 2], None, [4, 4, 4], [0, 256] * 3).ravel()
    luma, red, blue = cv2.split(cv2.cvtColor(small, cv2.COLOR_RGB2YCrCb).astype(np.float32))
    light, tints = resize(luma, 8, 10).ravel(), np.ravel([resize(plane - 128, 4, 4) for plane in (red, blue)])
    return unit(np.concatenate([np.sqrt(histogram) / 48, 0.8 * unit(light - light.mean()), tints / 150]))


class Statistics(Channel):
    """Finds key frames with the same colours and texture."""

    name = "statistics"
    cost = 0.01
    schema = pa.schema({"time": pa.float64(), "features": _FEATURES, "vector": _VECTOR})
    parts = frozenset({"image", "clip"})
    search_defaults: ClassVar[Mapping[str, Setting]] = {"threshold": math.inf, "exhaustive": False, "probes": 3}

    def check(self) -> None:
        if self.is_filter and not 0 <= float(self.settings["threshold"]) <= _FEATURES.list_size:
            raise UsageError(f"a threshold is a distance from 0 to 42, not {self.settings['threshold']}")

    @property
    def is_filter(self) -> bool:
        return self.settings["threshold"] != math.inf

    def describer(self) -> "_Describer":
        return _Describer()

    def fit(self, rows: Rows) -> Mapping[str, Array]:
        """New key frames join the nearest entry until their number has doubled."""
        scan = Scan(rows, ["features"])
        vectors = scan["features"]
        if len(vectors) < clusters.LEAST_ITEMS:
            return {}
        if "entries" in rows.fit and not is_outgrown(rows.fit["fitted"], len(vectors)):
            entries, labels, fitted = rows.fit["entries"], _labels(scan, rows.fit), rows.fit["fitted"]
        else:
            (entries, labels), fitted = clusters.fit_clusters(vectors), np.array(len(vectors))
        return {"entries": entries, "labels": labels.astype(np.uint8), "fitted": fitted, **scan.layout()}

    def matcher(self, query: Query, rows: Rows) -> "_Matcher":
        return _Matcher(query, rows, self.settings)


def _labels(scan: Scan, fit: Mapping[str, Array]) -> Array:
    labels = scan.carried(fit, fit["labels"].astype(int), missing=-1)
    labels[labels < 0] = clusters.nearest_entries(scan["features"][labels < 0], fit["entries"])
    return labels


class _Describer:
    def __init__(self) -> None:
        self._times: list[float] = []
        self._features: list[Array] = []
        self._vectors: list[Array] = []

    def push(self, frame: Frame) -> None:
        if frame.key:
            picture = frame.picture(SIDE)
            self._times.append(frame.time)
            self._features.append(describe(picture))
            self._vectors.append(colour_layout(picture))

    def finish(self, end: float) -> pa.Table:
        columns = [self._times, vector_column(self._features, _FEATURES), vector_column(self._vectors, _VECTOR)]
        table = pa.table(columns, schema=Statistics.schema)
        shown = [bool(features.any()) for features in self._features]
        return table.filter(shown) if any(shown) else table


class _Matcher:
    def __init__(self, query: Query, rows: Rows, settings: Mapping[str, Setting]) -> None:
        self._rows, self._settings, self._paper = rows, settings, query.method == "paper"
        self._threshold = float(settings["threshold"])
        self._within = _PAPER_THRESHOLD if self._threshold == math.inf else self._threshold
        pairs = [] if query.image is None else [(describe(query.image), colour_layout(query.image))]
        if query.clip:
            table = query.clip.rows[Statistics.name]
            pairs += zip(array_of(table, "features"), array_of(table, "vector"), strict=True)
        if not any(features.any() for features, _ in pairs):
            raise NothingToMatchError("the query is one flat grey, so it has no statistics to compare")
        self._features, self._vectors = (np.array(column) for column in zip(*pairs, strict=True))

    def candidates(self, count: int) -> list[tuple[str, float]]:
        probes = slice(None, None, 1 + (len(self._features) - 1) // _PROBES)
        if not self._paper and self._threshold == math.inf:
            return [moment for vector in self._vectors[probes] for moment in self._rows.nearest(vector, count)]
        scan = Scan(self._rows, ["features"])
        fit = {} if self._settings["exhaustive"] else self._rows.fit

        def build() -> clusters.ClusterIndex:
            vectors = scan["features"]
            if "entries" in fit:
                return clusters.ClusterIndex(vectors, fit["entries"], _labels(scan, fit))
            return clusters.ClusterIndex(vectors, np.zeros((1, 42), np.float32), np.zeros(len(vectors), int))

        index = self._rows.derived(f"index {bool(fit)}", build)
        limits = (count, scan.in_scope(), max(self._within, _PAPER_THRESHOLD), int(self._settings["probes"]))
        return [moment for query in self._features[probes] for moment in scan.moments(index.search(query, *limits)[0])]

    def score(self, spans: Sequence[Span]) -> list[Evidence | None]:
        return [self._judge(held) if held else None for held in rows_in(self._rows, spans, ["features", "vector"])]

    def trust(self, spans: Sequence[Span]) -> float:
        return PRIOR

    def likeness(self, spans: Sequence[Span]) -> Array:
        if self._paper:
            features = mean_vectors(self._rows, spans, 42, "features")
            return np.array([-canberra(one, features) for one in features])
        vectors = unit(mean_vectors(self._rows, spans, _VECTOR.list_size))
        return np.asarray(vectors @ vectors.T)

    def _judge(self, held: Mapping[str, Array]) -> Evidence:
        distances = np.array([canberra(query, held["features"]) for query in self._features])
        distance = float(distances.min(axis=1).mean())
        scores = -distances if self._paper else self._vectors @ held["vector"].T - distances / 100
        score = float(scores.max(axis=1).mean())
        within = distance <= self._within
        return Evidence(
            score,
            float(held["time"][scores.max(axis=0).argmax()]),
            weak=not within if self._paper else score < 0.7,
            barred=distance > self._threshold,
            details={"distance": round(distance, 4), "within_threshold": within},
        )
