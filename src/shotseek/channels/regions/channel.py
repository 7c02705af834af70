"""Embed overlapping tiles of each key frame, and keep small pictures in which to find a patch exactly."""

import math
from collections.abc import Sequence
from itertools import product

import cv2
import numpy as np
import pyarrow as pa

from shotseek.arrays import Array, Picture, logistic
from shotseek.channels.columns import rows_in, vector_column
from shotseek.channels.protocol import Channel, Evidence, Query, Rows, Span, Stage
from shotseek.channels.semantic import scoring
from shotseek.channels.semantic.channel import VECTOR, WIDTH, embed, embed_text, probe, with_hubness
from shotseek.features.local import Patch
from shotseek.media.frame import Frame
from shotseek.media.pictures import Box, crop
from shotseek.media.reading import SIDE
from shotseek.models.siglip2 import model
from shotseek.models.siglip2.towers import GRID

TILES: list[Box] = [(x, y, 0.5, 0.5) for y, x in product((0, 0.25, 0.5), repeat=2)]
_TILE_ROWS = 8
"""Of patches, for a wide tile. Two fewer than for a whole frame save a fifth of the time."""
_SMALL_SIDE, _SMALL_RATE = 160, 2
_EXAMINED, _FRAMES = 24, 6
"""In so many of the likeliest spans, and so many frames of each, a picture is sought pixel by pixel."""
_SHARES = 0.1 * 1.16 ** np.arange(15)
_FINE = np.array([0.93, 0.965, 1, 1.035, 1.07])
_FOUND, _FOUND_SLOPE = 0.42, 0.04
"""`Patch.find`'s figure at which a place is right as often as not. From `benchmarks/parts.py`."""
_TILE_DOUBT = 0.8
"""Nine tiles have nine chances to seem to show a thing."""


class Regions(Channel):
    """Finds a crop, a logo or a small thing named in words, and gives its box."""

    name = "regions"
    schema = pa.schema({"time": pa.float64(), "tile": pa.int8(), "vector": VECTOR, "pictures": pa.binary()})
    """A key frame has a row for each tile. Its first holds the small pictures of its shot that lie nearest it."""
    parts = frozenset({"text", "image"})
    cost = 0.18

    @property
    def model(self) -> str | None:
        return model.other_weights()

    @property
    def stage(self) -> Stage:
        return Stage.REST

    def weight(self, query: Query) -> float:
        return 0.3 if query.text else 4

    def describer(self) -> "_Describer":
        return _Describer()

    def matcher(self, query: Query, rows: Rows) -> "_Matcher":
        return _Matcher(query, rows)


_PICTURES = pa.schema({"time": pa.float64(), "jpeg": pa.binary()})


class _Describer:
    def __init__(self) -> None:
        self._keys: dict[float, Array] = {}
        self._shots: list[list[tuple[float, bytes]]] = [[]]
        self._served = -1

    def push(self, frame: Frame) -> None:
        if frame.boundary is not None:
            self._shots.append([])
        if frame.key:
            picture = frame.picture(SIDE)
            rows = _TILE_ROWS if picture.shape[1] > picture.shape[0] else GRID
            self._keys[frame.time] = np.array(
                [vector for vector, _ in model.see([(crop(picture, box), rows) for box in TILES])]
            )
        if frame.key or math.floor(frame.time * _SMALL_RATE) > self._served:
            self._served = math.floor(frame.time * _SMALL_RATE)
            jpeg = cv2.imencode(".jpg", frame.picture(_SMALL_SIDE), [cv2.IMWRITE_JPEG_QUALITY, 70])[1]
            self._shots[-1].append((frame.time, jpeg.tobytes()))

    def finish(self, end: float) -> pa.Table:
        kept: dict[float, list[tuple[float, bytes]]] = {time: [] for time in self._keys}
        for shot in self._shots:
            keys = np.array([time for time, _ in shot if time in kept])
            for time, jpeg in shot if len(keys) else ():
                kept[keys[np.abs(keys - time).argmin()]].append((time, jpeg))
        packed = [_pack(kept[time]) if not tile else b"" for time in kept for tile in range(len(TILES))]
        vectors = with_hubness(np.reshape(list(self._keys.values()), (-1, WIDTH)))
        times, tiles = np.repeat(list(kept), len(TILES)).astype(float), [*range(len(TILES))] * len(kept)
        return pa.table([times, tiles, vector_column(vectors, VECTOR), packed], schema=Regions.schema)


def _pack(pictures: list[tuple[float, bytes]]) -> bytes:
    return bytes(pa.record_batch(list(map(list, zip(*pictures, strict=True))), schema=_PICTURES).serialize())


def _unpack(packed: bytes) -> list[tuple[float, bytes]]:
    return list(zip(*pa.ipc.read_record_batch(pa.py_buffer(packed), _PICTURES).to_pydict().values(), strict=True))


def _details(box: Box) -> dict[str, float | str]:
    return {name: round(float(value), 4) for name, value in zip(("x", "y", "width", "height"), box, strict=True)}


class _Matcher:
    def __init__(self, query: Query, rows: Rows) -> None:
        self._rows, self._patch = rows, None if query.image is None else Patch(query.image)
        self._vector = embed_text(query.text or "") if query.image is None else embed(query.image)
        self._probe = probe(self._vector, scoring.HUBNESS_SHARE * (query.image is None))

    def candidates(self, count: int) -> list[tuple[str, float]]:
        return self._rows.nearest(self._probe, count)

    def score(self, spans: Sequence[Span]) -> list[Evidence | None]:
        held = {n: rows for n, rows in enumerate(rows_in(self._rows, spans, ["tile", "vector"])) if rows}
        best = {number: int((rows["vector"] @ self._probe).argmax()) for number, rows in held.items()}
        evidence: list[Evidence | None] = [None] * len(spans)
        if not held:
            return evidence
        vectors = np.array([held[number]["vector"][row, :WIDTH] for number, row in best.items()])
        if self._patch:
            scores = vectors @ self._vector
            relevance = _TILE_DOUBT * logistic((scores - 0.86) / 0.03)
        else:
            verdict = scoring.by_text(self._vector, list(vectors[:, None]))
            scores, relevance = verdict.scores, _TILE_DOUBT * verdict.relevance
        examined = np.argsort(-scores, kind="stable")[: _EXAMINED if self._patch else 0]
        for place, (number, row) in enumerate(best.items()):
            score, chance = float(scores[place]), float(relevance[place])
            time, box = float(held[number]["time"][row]), TILES[int(held[number]["tile"][row])]
            if self._patch and place in examined:
                sure, *where = self._seek(self._patch, spans[number], time)
                found = float(logistic(np.array((sure - _FOUND) / _FOUND_SLOPE)))
                score, chance = score + max(0, sure - 0.2), max(chance, 0.99 * found)
                time, box = where if found > 0.5 else (time, box)  # type: ignore[assignment]
            evidence[number] = Evidence(score, time, details=_details(box), relevance=chance)
        return evidence

    def _seek(self, patch: Patch, span: Span, near: float) -> tuple[float, float, Box]:
        """A few frames at all sizes, and then all near the best at about its size."""
        table, _ = self._rows.inside([Span(span.video, span.start, span.end, near)], ["pictures"], 5 * len(TILES))
        small = sorted(each for packed in table["pictures"].to_pylist() if packed for each in _unpack(packed))
        if not small:
            return 0, near, TILES[0]

        def tried(place: int, shares: Array) -> tuple[float, Box, int]:
            picture: Picture = cv2.imdecode(np.frombuffer(small[place][1], np.uint8), cv2.IMREAD_COLOR)  # type: ignore[assignment]
            return *patch.find(picture, shares), place

        step = -(-len(small) // _FRAMES)
        best = max(tried(place, _SHARES) for place in range(step // 2, len(small), step))
        around = range(max(0, best[2] - step), min(len(small), best[2] + step + 1))
        sure, box, place = max(tried(place, best[1][2] * _FINE) for place in around)
        return sure, small[place][0], box
