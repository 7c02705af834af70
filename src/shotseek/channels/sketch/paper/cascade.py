"""The paper's cascade: background edges, then object edges, then motion history."""

import logging
import math
from collections.abc import Sequence

import cv2
import numpy as np

from shotseek.arrays import Array
from shotseek.channels.columns import Scan
from shotseek.channels.protocol import Evidence, Rows, Span
from shotseek.channels.sketch import edges, history
from shotseek.features.packing import unpack_rows
from shotseek.query.sketches import Drawing

_WORST = (1.0, 32.0)

log = logging.getLogger(__name__)


def survivors(ranked: Array, distances: Array, share: float, least: int) -> tuple[Array, Array]:
    """Those kept, with any that tie at the cut, and those dropped. Both are in order of distance."""
    ranked = ranked[np.argsort(distances[ranked], kind="stable")]
    keep = min(len(ranked), max(least, math.ceil(share * len(ranked))))
    kept = distances[ranked] <= distances[ranked[keep - 1]] if keep else np.zeros(0, bool)
    return ranked[kept], ranked[~kept]


class Cascade:
    """The score is minus the window's place."""

    def __init__(self, sketch: Drawing, rows: Rows, *, invariant: bool) -> None:
        self._scan = scan = Scan(rows, ["start", "end", "background"])
        self._drawn = [self._describe(poses, invariant) for poses in sketch.objects]
        self._distances = distances = np.full((3, len(scan["time"])), np.nan)
        ranked, dropped = np.flatnonzero(scan.in_scope()), []
        if sketch.background is not None:
            distances[0] = edges.ehd_distance(edges.ehd(edges.gradients(sketch.background)), scan["background"])
            ranked, rest = survivors(ranked, distances[0], 0.5, 100)
            dropped.append(rest)
        if self._drawn and len(ranked):
            table = rows.derived("objects", lambda: rows.everything(["objects", "histories"])).take(ranked)
            distances[1:, ranked] = np.transpose(
                list(map(self._compare, table["objects"].to_pylist(), table["histories"].to_pylist()))
            )
            ranked, rest = survivors(ranked, distances[1], 0.2, 20)
            dropped.append(rest)
            if sketch.is_animated:
                ranked = ranked[np.lexsort([np.nansum(distances[:2, ranked], axis=0), distances[2, ranked].round(6)])]
        self._order = np.concatenate([ranked, *dropped[::-1]])
        self._place = np.full(distances.shape[1], np.inf)
        self._place[self._order] = np.arange(len(self._order))

    @staticmethod
    def _describe(poses: list[Array], invariant: bool) -> tuple[list[Array], Array | None]:
        masks = [history.silhouette(pose) for pose in poses]
        ehds = [
            edges.stretched_ehd(pose, cv2.dilate(mask, np.ones((3, 3), np.uint8)), masked=False)
            if invariant
            else edges.ehd(edges.gradients(pose))
            for pose, mask in zip(poses, masks, strict=True)
        ]
        trends = history.mhd([*history.resample(masks)]) if len(poses) > 1 else None
        if (
            trends is not None
            and not trends.any()
            and np.ptp([history.centroid(mask) for mask in masks], axis=0).max() > 30
        ):
            log.warning("An object is too small for its path to show in the motion history: draw it larger")
        return ehds, trends

    def _compare(self, packed: bytes, histories: list[float]) -> tuple[float, float]:
        if not histories:
            return _WORST
        seen, trends = (
            unpack_rows(packed, 1).view(np.int8).reshape(-1, history.MOMENTS, edges.CELLS),
            np.reshape(histories, (-1, 16)),
        )
        pairs = []
        for ehds, own in self._drawn:
            apart = np.mean([edges.ehd_distance(ehd, seen).min(axis=1) for ehd in ehds], axis=0)
            moved = np.zeros(len(seen)) if own is None else np.abs(trends - own).sum(axis=1)
            pairs.append(min(zip(apart.tolist(), moved.tolist(), strict=True)))
        animated = [moved for (_, moved), (_, own) in zip(pairs, self._drawn, strict=True) if own is not None]
        return float(np.mean([apart for apart, _ in pairs])), float(np.mean(animated or [0]))

    def candidates(self, count: int) -> list[tuple[str, float]]:
        return self._scan.moments(self._order[:count])

    def score(self, spans: Sequence[Span]) -> list[Evidence | None]:
        return [self._judge(rows) if rows.stop > rows.start else None for rows in map(self._scan.inside, spans)]

    def _judge(self, rows: slice) -> Evidence:
        best = rows.start + int(self._place[rows].argmin())
        named = zip(("background", "foreground", "motion"), self._distances[:, best].round(4).tolist(), strict=True)
        details = {name: value for name, value in named if not math.isnan(value)}
        details |= {name: round(float(self._scan[name][best]), 3) for name in ("start", "end")}
        return Evidence(-float(self._place[best]), float(self._scan["time"][best]), details=details)
