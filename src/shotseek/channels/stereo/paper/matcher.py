"""Compare key frames by their weights over the codebook."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from shotseek.arrays import Array, unit
from shotseek.channels.protocol import Evidence, Rows, Span
from shotseek.channels.stereo.paper.bags import Bags, weigh
from shotseek.channels.stereo.paper.inverted import InvertedIndex
from shotseek.errors import NothingToMatchError


class PaperMatcher:
    """The score is minus the distance between the closest of the query's key frames and the span's."""

    def __init__(self, own: pa.Table, rows: Rows, details: Mapping[str, str], *, solid: bool, exhaustive: bool) -> None:

        bags = Bags(rows, solid=solid)
        if not bags.fitted:
            raise NothingToMatchError("the stereo channel's codebook is not fitted yet: let shotseek index finish")
        self._scan, self._members, self._details = bags.scan, bags.members, details
        self._index = rows.derived(f"index {solid}", lambda: InvertedIndex(bags.weights()))
        measure = self._index.brute_force if exhaustive else self._index.distances
        self._distances = np.min([measure(query) for query in weigh(own, bags.fitted).toarray()], axis=0)

    def candidates(self, count: int) -> list[tuple[str, float]]:
        return self._scan.best(np.where(self._members, -self._distances, -2), count)

    def score(self, spans: Sequence[Span]) -> list[Evidence | None]:
        return [self._judge(self._scan.inside(span)) for span in spans]

    def _judge(self, rows: slice) -> Evidence | None:
        if rows.start == rows.stop:
            return None
        best = rows.start + int(self._distances[rows].argmin())
        distance = float(self._distances[best])
        return Evidence(-distance, float(self._scan["time"][best]), distance > 1.2, details=self._details)

    def trust(self, spans: Sequence[Span]) -> float:
        return 1

    def likeness(self, spans: Sequence[Span]) -> Array:
        pooled = unit(np.array([self._index.histograms[self._scan.inside(span)].sum(axis=0) for span in spans]))
        return np.asarray(pooled @ pooled.T)
