"""Wire the model to frames, rows and queries."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import chain, zip_longest

import numpy as np
import pyarrow as pa

from shotseek.arrays import Array, Picture, unit
from shotseek.channels.columns import array_of, mean_vectors, rows_in, vector_column
from shotseek.channels.protocol import Channel, Evidence, Query, Rows, Span
from shotseek.channels.semantic import model, scoring
from shotseek.channels.semantic.drawings import see_drawing
from shotseek.channels.semantic.towers import GRID, LAYOUT
from shotseek.media.frame import Frame
from shotseek.media.pictures import inside_bars
from shotseek.media.reading import SIDE

WIDTH = 768
_VECTOR = pa.list_(pa.float16(), WIDTH + 8)
"""The model's vector, then its rivalry, so that the index ranks as `scoring.by_text` does. Zeros fill the last byte."""
_LAYOUT = pa.list_(pa.uint8(), LAYOUT // 8)
"""The sign of each value. It tells poses apart for a drawing, whose vector says little more than what it shows."""
_WIDE, _WIDE_ROWS = 1.15, 10
"""A picture this wide needs only this many rows of patches, in place of 14."""
_FIT_VIDEOS = 500
_PROBES = 4
"""The most parts of a clip that look for candidates of their own."""


def see(picture: Picture) -> tuple[Array, Array]:
    picture = picture[inside_bars(picture)]
    return model.vision_tower().see(picture, _WIDE_ROWS if picture.shape[1] >= _WIDE * picture.shape[0] else GRID)


def embed(picture: Picture) -> Array:
    return see(picture)[0]


def stored(vectors: Array) -> pa.Array:
    rivalry = scoring.rivalry(vectors, model.phrase_vectors())
    return vector_column(np.column_stack([vectors, rivalry, np.zeros((len(vectors), 7))]), _VECTOR)


def vectors_of(table: pa.Table) -> Array:
    return array_of(table, "vector")[:, :WIDTH]


def _probe(vector: Array, rival_share: float = 0) -> Array:
    return np.concatenate([vector, [-rival_share], np.zeros(7)], dtype=np.float32)


@lru_cache(maxsize=256)
def embed_text(text: str) -> Array:
    """The words alone, and less strongly as the model's training captions would put them."""
    # So few tokens gain little from more threads, so the two run side by side.
    with ThreadPoolExecutor(2) as threads:
        alone, captioned = threads.map(model.text_tower().embed, [text, f"this is a video of {text}."])
    return unit(2 * alone + captioned)


class Semantic(Channel):
    name = "semantic"
    schema = pa.schema({"time": pa.float64(), "vector": _VECTOR, "layout": _LAYOUT})
    parts = frozenset({"text", "image", "clip", "sketch"})

    def prepare(self) -> None:
        model.converted_folder()

    def describer(self) -> "_Describer":
        return _Describer()

    def fit(self, rows: Rows) -> Mapping[str, Array]:
        tables = rows.of(rows.videos()[:_FIT_VIDEOS]).values()
        return {"centre": scoring.centre(list(map(vectors_of, tables)))} if tables else {}

    def matcher(self, query: Query, rows: Rows) -> "_Matcher | None":
        # A figure that is drawn to show a movement is seldom a likeness of anything.
        drawn = query.sketch and not query.sketch.is_animated and query.method == "best"
        if query.text or query.image is not None or query.clip:
            return _Matcher(query, rows)
        return _Matcher(query, rows, see_drawing(query.sketch.picture())) if query.sketch and drawn else None


class _Describer:
    def __init__(self) -> None:
        self._times: list[float] = []
        self._vectors: list[Array] = []
        self._layouts: list[Array] = []

    def push(self, frame: Frame) -> None:
        if frame.key:
            self._times.append(frame.time)
            vector, layout = see(frame.picture(SIDE))
            self._vectors.append(vector)
            self._layouts.append(np.packbits(layout > 0))

    def finish(self, end: float) -> pa.Table:
        return pa.table(
            [self._times, stored(np.reshape(self._vectors, (-1, WIDTH))), vector_column(self._layouts, _LAYOUT)],
            schema=Semantic.schema,
        )


class _Matcher:
    def __init__(self, query: Query, rows: Rows, drawing: tuple[Array, Array] | None = None) -> None:
        self._rows, self._drawing = rows, drawing
        self._centre = rows.fit.get("centre", np.zeros(WIDTH, np.float32))
        self._text = embed_text(query.text) if query.text else None
        self._image = None if query.image is None else embed(query.image)
        self._clip = vectors_of(query.clip.rows[Semantic.name]) if query.clip else None

    def candidates(self, count: int) -> list[tuple[str, float]]:
        probes = [] if self._image is None else [self._image]
        if self._clip is not None:
            probes += [part.mean(axis=0) for part in np.array_split(self._clip, min(_PROBES, 1 + len(self._clip) // 4))]
        probes = [unit(probe - self._centre) for probe in probes]
        probes += [] if self._drawing is None else [self._drawing[0]]
        probes = list(map(_probe, probes))
        if self._text is not None:
            text = _probe(self._text, scoring.RIVAL_SHARE)
            probes = [text, *(unit(scoring.TEXT_SCALE * text + probe) for probe in probes)]
        found = zip_longest(*(self._rows.nearest(probe, count) for probe in probes))
        return [moment for moment in chain.from_iterable(found) if moment]

    def _pooled(self, spans: Sequence[Span]) -> Array:
        return unit(mean_vectors(self._rows, spans, _VECTOR.list_size)[:, :WIDTH])

    def trust(self, spans: Sequence[Span]) -> float:
        """Among spans that all look much the same, such as one camera's, looks tell only who and where, not what."""
        pooled = self._pooled(spans)
        variety = pooled[pooled.any(axis=1)].var(axis=0, ddof=1).sum() if pooled.any(axis=1).sum() > 1 else 0
        return float(2.7 * np.clip(variety / 0.28, 0.1, 1) ** 5)

    def likeness(self, spans: Sequence[Span]) -> Array:
        pooled = self._pooled(spans)
        centred = unit(pooled - self._centre)
        return np.asarray(centred @ centred.T)

    def score(self, spans: Sequence[Span]) -> list[Evidence | None]:
        found = rows_in(self._rows, spans, ["vector", "layout"] if self._drawing else ["vector"])
        held = {number: (rows["time"], rows["vector"][:, :WIDTH]) for number, rows in enumerate(found) if rows}
        if not held:
            return [None] * len(spans)

        groups = [vectors for _, vectors in held.values()]
        verdicts = []
        if self._text is not None:
            verdicts.append(scoring.by_text(self._text, groups, model.phrase_vectors(), model.blank_vectors()))
        if self._image is not None:
            verdicts.append(scoring.by_image(self._image, groups, self._centre))
        if self._clip is not None:
            verdicts.append(scoring.by_clip(self._clip, groups, self._centre))
        if self._drawing is not None:
            layouts = [rows["layout"] for rows in found if rows]
            verdicts.append(scoring.by_drawing(*self._drawing, groups, layouts, self._centre))
        evidence: list[Evidence | None] = [None] * len(spans)
        for place, (number, (times, vectors)) in enumerate(held.items()):
            best = int(np.argmax(sum(verdict.frames[place] for verdict in verdicts)))
            score = sum(float(verdict.scores[place]) for verdict in verdicts) / len(verdicts)
            weak = all(verdict.weak[place] for verdict in verdicts)
            evidence[number] = Evidence(score, float(times[best]), weak, vectors[best])
        return evidence
