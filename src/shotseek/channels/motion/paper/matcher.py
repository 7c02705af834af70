"""Compare ranges by the Bounded Coordinate Systems of their key frames."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from shotseek.arrays import Array
from shotseek.channels.columns import Scan
from shotseek.channels.motion.paper import bounded
from shotseek.channels.protocol import Evidence, Rows, Span
from shotseek.errors import NothingToMatchError

KEY_ROW = 7
NO_MOTION = "nothing moves in the clip, so there is no motion to compare"


def key_rows_of(table: pa.Table) -> Array:
    """Time, D, C, I, alpha, beta, and whether the vectors were the codec's."""
    return np.asarray(table["key_rows"].combine_chunks().flatten().to_numpy()).reshape(-1, KEY_ROW)


class PaperMatcher:
    """The score is minus the distance between two coordinate systems."""

    def __init__(self, own: pa.Table, rows: Rows, dims: int) -> None:
        self._rows, self._dims = rows, dims
        keys = key_rows_of(own)
        if not keys[:, 1].any():
            raise NothingToMatchError(NO_MOTION)
        self._system = self._system_of(keys)

    def _system_of(self, keys: Array) -> Array:
        return bounded.coordinate_system(bounded.project(keys[:, 1:6], self._rows.fit, self._dims))

    def candidates(self, count: int) -> list[tuple[str, float]]:
        """The nearest whole videos, and the nearest windows, which stand for their shots."""
        scan = Scan(self._rows, [])

        def systems() -> tuple[Array, Array]:
            table = self._rows.everything(["key_rows"])
            windows = [np.reshape(rows, (-1, KEY_ROW)) for rows in table["key_rows"].to_pylist()]
            videos = [np.concatenate(windows[a : a + n]) for a, n in zip(scan.firsts, scan.counts, strict=True)]
            far = np.full_like(self._system, 1e9)
            small, whole = (
                np.array([self._system_of(k) if len(k) else far for k in part]) for part in (windows, videos)
            )
            return small, whole

        windows, videos = self._rows.derived(f"systems {self._dims}", systems)
        whole = np.full(len(windows), -np.inf)
        whole[scan.firsts] = -bounded.distance(self._system, videos)
        return [*scan.best(whole, count), *scan.best(-bounded.distance(self._system, windows), count)]

    def score(self, spans: Sequence[Span]) -> list[Evidence | None]:
        return [self._judge(keys) for keys in self._keys(spans)]

    def trust(self, spans: Sequence[Span]) -> float:
        return 1

    def likeness(self, spans: Sequence[Span]) -> Array:
        systems = np.array([self._system_of(keys) if len(keys) else 0 * self._system for keys in self._keys(spans)])
        return np.array([-bounded.distance(system, systems) for system in systems])

    def _keys(self, spans: Sequence[Span]) -> list[Array]:
        stored = {video: key_rows_of(table) for video, table in self._rows.of([span.video for span in spans]).items()}
        held = (stored.get(span.video, np.zeros((0, KEY_ROW))) for span in spans)
        return [
            keys[(keys[:, 0] >= span.start) & (keys[:, 0] < span.end)] for keys, span in zip(held, spans, strict=True)
        ]

    def _judge(self, keys: Array) -> Evidence | None:
        if not len(keys):
            return None
        distance = float(bounded.distance(self._system, self._system_of(keys)))
        points = bounded.project(keys[:, 1:6], self._rows.fit, self._dims)
        time = float(keys[np.linalg.norm(points - self._system[0], axis=1).argmin(), 0])
        return Evidence(-distance, time, details={"vectors": "codec" if keys[:, 6].mean() >= 0.5 else "estimated"})
