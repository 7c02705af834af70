"""Wire the motion descriptions to frames, rows and queries."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np
import pyarrow as pa

from shotseek.arrays import Array, unit
from shotseek.channels.columns import Scan, array_of, mean_vectors, rows_in, vector_column
from shotseek.channels.motion import camera
from shotseek.channels.motion.paper import bounded
from shotseek.channels.motion.paper.key_rows import KeyRows
from shotseek.channels.motion.paper.matcher import KEY_ROW, NO_MOTION, PaperMatcher, key_rows_of
from shotseek.channels.protocol import Channel, Evidence, Needs, Query, Rows, Span
from shotseek.errors import NothingToMatchError, UsageError
from shotseek.features import movement
from shotseek.features.flow import Flow, FlowWindows
from shotseek.media.frame import Frame
from shotseek.query.protocol import Setting
from shotseek.shots.zncc import parse_count

_VECTOR, _CAMERA = pa.list_(pa.float16(), movement.SUMMARY_SIZE), pa.list_(pa.float32(), 4)
PRIOR = 0.6
"""In fusion. From `benchmarks/fit_fusion.py`."""
_FIT_VIDEOS = 2000
_LEAST_AMOUNT = 2e-4
_MIRROR_COST = 0.02


class Motion(Channel):
    """Finds shots by how the camera and the subject move."""

    name = "motion"
    schema = pa.schema(
        {
            "time": pa.float64(),
            "seconds": pa.float32(),
            "camera": _CAMERA,
            "amount": pa.float32(),
            "vector": _VECTOR,
            "key_rows": pa.list_(pa.float64()),
        }
    )
    parts = frozenset({"clip", "camera"})
    has_paper_rows = True
    needs = Needs(side=320, rate=1000, exact=True, every_frame=False, motion_vectors=True)
    build_defaults: ClassVar[Mapping[str, Setting]] = {"k": "5", "estimated": False}
    search_defaults: ClassVar[Mapping[str, Setting]] = {"dims": 2}

    def check(self) -> None:
        parse_count(str(self.settings["k"]))
        if not 1 <= int(self.settings["dims"]) <= 5:
            raise UsageError(f"motion.dims must be from 1 to 5, not {self.settings['dims']}")

    def describer(self) -> "_Describer":
        key_rows = KeyRows(parse_count(str(self.settings["k"])), estimated=bool(self.settings["estimated"]))
        return _Describer(key_rows, lean=self.is_lean)

    def fit(self, rows: Rows) -> Mapping[str, Array]:
        tables = rows.of(rows.videos()[:_FIT_VIDEOS]).values()
        if not tables:
            return {}
        centre = sum(array_of(table, "vector").mean(axis=0) for table in tables) / (len(tables) + 1)
        pca = bounded.fit_pca(key_rows_of(rows.everything(["key_rows"]))[:, 1:6])
        return {"centre": (centre + np.asarray(centre)[movement.SUMMARY_MIRRORED]) / 2, **pca}

    def matcher(self, query: Query, rows: Rows) -> "_Matcher | PaperMatcher":
        if query.method == "paper" and query.clip:
            return PaperMatcher(query.clip.rows[self.name], rows, int(self.settings["dims"]))
        return _Matcher(query, rows)


class _Describer:
    """One row for every few seconds of a shot. It also holds the paper's rows for the key frames in those seconds."""

    def __init__(self, key_rows: KeyRows, *, lean: bool) -> None:
        self._lean = lean
        self._key_rows, self._windows = key_rows, FlowWindows(self._describe)
        self._rows: list[tuple[float, float, Array, float, Array]] = []

    def push(self, frame: Frame) -> None:
        if not self._lean:
            self._key_rows.push(frame)
        self._windows.push(frame)

    def _describe(self, time: float, flows: list[Flow]) -> None:
        if not flows:
            self._rows.append((time, 0, np.zeros(4), 0, np.zeros(movement.SUMMARY_SIZE)))
            return
        moves, lengths = np.array([flow.camera for flow in flows]), np.array([flow.end - flow.start for flow in flows])
        move = lengths @ moves / lengths.sum()
        shake = np.median(camera.speed(moves - move))
        followed = movement.follow(flows)
        self._rows.append(
            (time, lengths.sum(), np.append(move, shake), followed.amount.mean(), movement.summarise(followed))
        )

    def finish(self, end: float) -> pa.Table:
        self._key_rows.finish()
        self._windows.finish()
        if not self._rows:
            return Motion.schema.empty_table()
        times, seconds, moves, amounts, vectors = map(list, zip(*self._rows, strict=True))
        keys = np.array(self._key_rows.rows, float).reshape(-1, KEY_ROW)
        held = [part.ravel() for part in np.split(keys, keys[:, 0].searchsorted(times[1:]))]
        columns = [times, np.float32(seconds), vector_column(moves, _CAMERA), np.float32(amounts)]  # type: ignore[arg-type]
        return pa.table([*columns, vector_column(vectors, _VECTOR), held], schema=Motion.schema)


class _Matcher:
    def __init__(self, query: Query, rows: Rows) -> None:
        self._rows, self._named = rows, query.camera
        self._centre = rows.fit.get("centre", np.zeros(movement.SUMMARY_SIZE, np.float32))
        self._windows = 0
        if query.clip and not len(query.clip.rows[Motion.name]):
            raise NothingToMatchError(NO_MOTION)
        if query.clip:
            own = {
                name: array_of(query.clip.rows[Motion.name], name) for name in ("seconds", "camera", "amount", "vector")
            }
            weights = (own["seconds"] + 1e-6) / (own["seconds"] + 1e-6).sum()
            self._move, amount = weights @ own["camera"], float(weights @ own["amount"])
            sweep = max(0, float(camera.speed(self._move)) - camera.STILL_SPEED / 2)
            if amount > _LEAST_AMOUNT or sweep > 0:
                self._windows = len(weights)
                subject = unit(_pooled(own["vector"], own["seconds"] * own["amount"]) - self._centre)
                self._subjects = np.array([subject, (1 - _MIRROR_COST) * subject[movement.SUMMARY_MIRRORED]])
                # The camera counts for as much as it accounts for what moves.
                self._camera_share = 0.05 + 0.95 * sweep / (sweep + 4 * amount + 1e-4)
            else:
                raise NothingToMatchError(NO_MOTION)

    def candidates(self, count: int) -> list[tuple[str, float]]:
        found = []
        if self._named or self._camera_share > 0.2:
            scan = Scan(self._rows, ["camera", "seconds"])
            found += scan.best(self._camera_scores(scan["camera"], scan["seconds"]), count)
        for subject in self._subjects if self._windows else ():
            found += self._rows.nearest(subject, count)
        return found

    def _camera_scores(self, moves: Array, seconds: Array) -> Array:
        scores = camera.resemblance(moves, self._named) if self._named else camera.likeness(self._move, moves)
        return np.asarray(scores * np.minimum(1, seconds / 0.6))

    def score(self, spans: Sequence[Span]) -> list[Evidence | None]:
        held = rows_in(self._rows, spans, ["seconds", "camera", "amount", "vector"])
        return [self._judge(columns) if columns else None for columns in held]

    def trust(self, spans: Sequence[Span]) -> float:
        return PRIOR

    def likeness(self, spans: Sequence[Span]) -> Array:
        pooled = unit(mean_vectors(self._rows, spans, movement.SUMMARY_SIZE) - self._centre)
        return np.asarray(np.maximum(pooled @ pooled.T, pooled @ pooled[:, movement.SUMMARY_MIRRORED].T))

    def _judge(self, held: Mapping[str, Array]) -> Evidence:
        """By the run of windows, as long as the query, that matches best."""
        length = min(max(self._windows, 2 if self._named else 1), len(held["time"]))
        seconds = _runs(held["seconds"], length)
        moves = _runs(held["camera"] * held["seconds"][:, None], length) / (seconds[:, None] + 1e-6)
        scores = self._camera_scores(moves, seconds)
        if self._windows:
            weights = np.sqrt(held["seconds"] * held["amount"])[:, None] + 1e-9
            pooled = _runs(held["vector"] * weights, length) / _runs(weights, length)
            subject = (unit(pooled - self._centre) @ self._subjects.T).max(axis=1)
            subject *= np.minimum(1, _runs(held["amount"], length) / length / _LEAST_AMOUNT)
            scores = self._camera_share * scores + (1 - self._camera_share) * subject
        best = int(scores.argmax())
        score = float(scores[best])
        weak = camera.name_of(moves[best]) != self._named if self._named else score < 0.3
        return Evidence(score, float(held["time"][best]), weak, details={"camera": camera.name_of(moves[best])})


def _pooled(vectors: Array, weights: Array) -> Array:
    return np.asarray(np.average(vectors, axis=0, weights=np.sqrt(weights) + 1e-9))


def _runs(values: Array, length: int) -> Array:
    """The sum of each run of consecutive rows."""
    return np.asarray(np.lib.stride_tricks.sliding_window_view(values, length, axis=0).sum(axis=-1))
