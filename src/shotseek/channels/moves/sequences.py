"""Match a move, moment by moment, wherever it lies in a recording. The `action` and `depth` channels share this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import pyarrow as pa

from shotseek.arrays import Array, unit
from shotseek.channels.columns import array_of, vector_column
from shotseek.channels.protocol import Evidence, Rows, Span
from shotseek.features import words
from shotseek.features.subsequences import in_context, in_order

LEAST_AMOUNT = 2e-4
_STRIDE = 2
_LEVELS = 100
_MOST_MOMENTS = 120
_WHOLE = 2.5
"""A span up to this many times the query's length is compared whole."""
_MIRROR_COST, _ORDER_SHARE = 0.01, 0.5
_FIT_VIDEOS = 1000


@dataclass(frozen=True)
class Moments:
    """Some consecutive moments: when each is, how much moves in it, and its unit vector."""

    times: Array
    amounts: Array
    vectors: Array


class Sequences:
    """Rows of a few seconds each: their moments, the paper's descriptors, and a vector to find them by."""

    def __init__(self, mirrored: Array) -> None:
        self.mirrored, self.size = mirrored, len(mirrored)
        self._vector = pa.list_(pa.float16(), self.size)
        self.schema = pa.schema(
            {
                "time": pa.float64(),
                "kind": pa.int8(),
                "vector": self._vector,
                "moment_times": pa.list_(pa.float64()),
                "amounts": pa.list_(pa.float32()),
                "moments": pa.binary(),
                "count": pa.int32(),
                "descriptors": pa.binary(),
            }
        )

    def row(self, time: float, times: Array, amounts: Array, histograms: Array) -> dict[str, object]:
        """`histograms` are by moment and group. Each group counts the same."""
        vectors = unit(np.sqrt(histograms)).reshape(len(times), self.size) / np.sqrt(histograms.shape[1])
        return {
            "time": time,
            "vector": np.sqrt(amounts) @ vectors / (np.sqrt(amounts).sum() + 1e-9),
            "moment_times": times[::_STRIDE].tolist(),
            "amounts": amounts[::_STRIDE].tolist(),
            "moments": words.pack(vectors[::_STRIDE] ** 2, _LEVELS),
        }

    def table(
        self, rows: list[dict[str, object]], kind: int, found: list[tuple[float, bytes]], length: int
    ) -> pa.Table:
        """`found` are the paper's descriptors as float16 bytes, each of which joins the row of its time."""
        starts = np.array([row["time"] for row in rows])
        places = np.maximum(starts.searchsorted([time for time, _ in found], "right") - 1, 0)
        descriptors = np.frombuffer(b"".join(values for _, values in found), np.float16).reshape(-1, length)
        held = [descriptors[places == place].astype(np.float32) for place in range(len(rows))]
        columns = {name: [row.get(name) for row in rows] for name in self.schema.names}
        columns |= {
            "kind": [kind] * len(rows),
            "count": list(map(len, held)),
            "descriptors": list(map(words.pack, held)),
        }
        return pa.table(
            columns | {"vector": vector_column(np.array(columns["vector"]), self._vector)}, schema=self.schema
        )

    def fit(self, rows: Rows) -> dict[str, Array]:
        """What the library's moves of each kind have in common."""
        sums, counts = np.zeros((2, self.size), np.float32), np.ones((2, 1), np.float32)
        for table in rows.of(rows.videos()[:_FIT_VIDEOS]).values():
            sums[table["kind"][0].as_py()] += array_of(table, "vector").mean(axis=0)
            counts[table["kind"][0].as_py()] += 1
        return {"centres": (sums + sums[:, self.mirrored]) / 2 / counts}

    def moments(self, table: pa.Table, centre: Array) -> Moments:
        """The moments of some rows, less what the library's have in common."""
        times, amounts = (table[name].combine_chunks().flatten().to_numpy() for name in ("moment_times", "amounts"))
        vectors = np.sqrt(np.concatenate([words.unpack(p, self.size, _LEVELS) for p in table["moments"].to_pylist()]))
        return Moments(times, amounts, unit(vectors - centre) * np.minimum(1, amounts / LEAST_AMOUNT)[:, None])


class SequenceMatcher:
    """Scores a span by how well its moments match the query's, in any order and in order."""

    def __init__(
        self,
        sequences: Sequences,
        own: pa.Table,
        rows: Rows,
        details: Mapping[str, float | str],
        priors: Sequence[float],
    ) -> None:
        self._sequences, self._rows, self._details = sequences, rows, details
        self._kind = own["kind"][0].as_py()
        self._prior: float = priors[self._kind]
        self._centre = rows.fit["centres"][self._kind] if rows.fit else np.zeros(sequences.size, np.float32)
        query = sequences.moments(own, self._centre)
        self.moves = len(query.times) > 0 and query.amounts.max() > LEAST_AMOUNT
        self._length = len(query.times)
        kept = slice(None, None, 1 + self._length // _MOST_MOMENTS)
        self._weights = np.sqrt(query.amounts[kept]) / (np.sqrt(query.amounts[kept]).sum() + 1e-9)
        self._views = np.array([query.vectors[kept], query.vectors[kept][:, sequences.mirrored] * (1 - _MIRROR_COST)])
        self._stored: dict[str, Moments | None] = {}

    def candidates(self, count: int) -> list[tuple[str, float]]:
        return [found for view in self._views for found in self._rows.nearest(unit(self._weights @ view), count)]

    def _moments(self, span: Span) -> Moments | None:
        if span.video not in self._stored:
            table = self._rows.of([span.video]).get(span.video)
            comparable = table is not None and table["kind"][0].as_py() == self._kind
            self._stored[span.video] = self._sequences.moments(table, self._centre) if comparable else None
        if (held := self._stored[span.video]) is None:
            return None
        inside = slice(*held.times.searchsorted([span.start, span.end]))
        return (
            Moments(held.times[inside], held.amounts[inside], held.vectors[inside])
            if inside.stop > inside.start
            else None
        )

    def _profile(self, held: Moments) -> tuple[Array, int]:
        """The score of each run of moments as long as the query, or of them all if they are few, and that length."""
        likeness, weights = in_context(self._views @ held.vectors.T), np.sqrt(held.amounts) + 1e-9
        count = len(held.times)
        length = count if count <= _WHOLE * self._length else self._length
        kernel, runs = np.ones((1, length), np.uint8), count - length + 1
        forward = np.array([self._weights @ cv2.dilate(view, kernel, anchor=(0, 0))[:, :runs] for view in likeness])
        backward = [np.convolve(view.max(axis=0) * weights, kernel[0], "valid") for view in likeness]
        scores = (forward + np.array(backward) / np.convolve(weights, kernel[0], "valid")) / 2
        ordered = cv2.dilate(
            in_order(likeness, self._weights), kernel[:, : (length + 1) // 2] if runs > 1 else kernel, anchor=(0, 0)
        )
        ordered = ordered[:, length // 2 :][:, :runs] if runs > 1 else ordered[:, :1]
        return ((1 - _ORDER_SHARE) * scores + _ORDER_SHARE * ordered).max(axis=0), length

    def locate(self, shot: Span, count: int) -> list[Span]:
        """The best ranges of the query's length that do not overlap, if the shot is far longer than it."""
        held = self._moments(shot)
        if held is None or len(held.times) <= _WHOLE * self._length:
            return []
        scores, length = self._profile(held)
        found: list[Span] = []
        while len(found) < count and np.isfinite(scores.max()):
            best = int(scores.argmax())
            start = float(held.times[best])
            end = min(shot.end, float(held.times[min(best + length, len(held.times) - 1)]))
            found.append(Span(shot.video, round(start - 1e-3, 3), round(end, 3), (start + end) / 2))
            scores[max(0, best - length + 1) : best + length] = -np.inf
        return found

    def score(self, spans: Sequence[Span]) -> list[Evidence | None]:
        self._rows.of([span.video for span in spans])
        return [self._judge(held) if (held := self._moments(span)) else None for span in spans]

    def _judge(self, held: Moments) -> Evidence:
        scores, length = self._profile(held)
        best = int(scores.argmax())
        time = float(held.times[best + int(held.amounts[best : best + length].argmax())])
        return Evidence(float(scores[best]), time, float(scores[best]) < 0.3, details=self._details)

    def trust(self, spans: Sequence[Span]) -> float:
        return self._prior

    def likeness(self, spans: Sequence[Span]) -> Array:
        pooled = np.zeros((len(spans), self._sequences.size), np.float32)
        for row, held in zip(pooled, map(self._moments, spans), strict=True):
            row += unit(np.sqrt(held.amounts) @ held.vectors) if held else 0
        return np.asarray(np.maximum(pooled @ pooled.T, pooled @ pooled[:, self._sequences.mirrored].T))
