"""Wire the model to frames, rows and queries."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache, partial
from itertools import chain, zip_longest

import numpy as np
import pyarrow as pa

from shotseek.arrays import Array, Picture, unit
from shotseek.channels.columns import array_of, mean_vectors, rows_in, vector_column
from shotseek.channels.protocol import Channel, Evidence, Query, Rows, Span
from shotseek.channels.semantic import scoring
from shotseek.channels.semantic.calibration import calibration
from shotseek.channels.semantic.drawings import see_drawing
from shotseek.errors import UsageError
from shotseek.media.frame import Frame
from shotseek.media.pictures import inside_bars
from shotseek.media.reading import SIDE
from shotseek.models.siglip2 import model
from shotseek.models.siglip2.towers import BATCH, GRID, LAYOUT

WIDTH = 768
VECTOR = pa.list_(pa.float16(), WIDTH + 8)
"""The model's vector, then its hubness, so that the index ranks as `scoring.by_text` does. Zeros fill the last byte."""
_LAYOUT = pa.list_(pa.uint8(), LAYOUT // 8)
"""The sign of each value. It tells poses apart for a drawing, whose vector says little more than what it shows."""
_WIDE, _WIDE_ROWS = 1.15, 10
"""A picture this wide needs only this many rows of patches, in place of 14."""
PRIOR, VARIETY_POWER = 1.0, 5.0
"""In fusion. From `benchmarks/fit_fusion.py`."""
_FULL_VARIETY = 0.28
"""The summed variance of the vectors of mixed footage. One camera's is about a third of that."""
_FIT_VIDEOS = 500
_PICTURE_SIDE = 0.3
"""Pictures lie at a cosine of over 0.4 to their mean, and texts at under 0.2."""
_FRAMES_A_PROBE, _PROBES = 4, 4
"""The most parts of a clip that look for candidates of their own."""


def see_all(pictures: Sequence[Picture]) -> list[tuple[Array, Array]]:
    """Each picture's embedding and its patch layout, without any black bars."""
    trimmed = [picture[inside_bars(picture)] for picture in pictures]
    return model.see([(each, _WIDE_ROWS if each.shape[1] >= _WIDE * each.shape[0] else GRID) for each in trimmed])


def see(picture: Picture) -> tuple[Array, Array]:
    """The same for one."""
    return see_all([picture])[0]


def embed(picture: Picture) -> Array:
    """A picture's embedding."""
    return see(picture)[0]


def with_hubness(vectors: Array) -> Array:
    """Embeddings as the table holds them."""
    return np.column_stack([vectors, scoring.hubness(vectors, model.phrase_vectors()), np.zeros((len(vectors), 7))])


def stored(vectors: Array) -> pa.Array:
    """The same as a column."""
    return vector_column(with_hubness(vectors), VECTOR)


def vectors_of(table: pa.Table) -> Array:
    """The embeddings in some rows."""
    return array_of(table, "vector")[:, :WIDTH]


def probe(vector: Array, hubness_share: float = 0) -> Array:
    """What the stored vectors are searched with."""
    return np.concatenate([vector, [-hubness_share], np.zeros(7)], dtype=np.float32)


@lru_cache(maxsize=256)
def embed_text(text: str) -> Array:
    """The words alone, and less strongly as the model's training captions would put them."""
    # So few tokens gain little from more threads, so the two run side by side.
    with ThreadPoolExecutor(2) as threads:
        alone, captioned = threads.map(model.text_tower().embed, [text, f"this is a video of {text}."])
    return unit(2 * alone + captioned)


class Semantic(Channel):
    """Finds what words, a picture, a clip or a drawing show, by the model's embeddings."""

    name = "semantic"
    schema = pa.schema({"time": pa.float64(), "vector": VECTOR, "layout": _LAYOUT})
    parts = frozenset({"text", "image", "clip", "sketch", "vector"})
    reuses_rows = True

    @property
    def model(self) -> str | None:
        return model.other_weights()

    def prepare(self) -> None:
        model.converted_folder()

    def describer(self) -> "_Describer":
        return _Describer()

    def fit(self, rows: Rows) -> Mapping[str, Array]:
        tables = rows.of(rows.videos()[:_FIT_VIDEOS]).values()
        return {"centre": scoring.centre(list(map(vectors_of, tables)))} if tables else {}

    def matcher(self, query: Query, rows: Rows) -> "_Matcher | None":
        centre = rows.fit.get("centre", np.zeros(WIDTH, np.float32))
        given = _checked(query.value) if query.part == "vector" else None
        if given is not None and given @ unit(calibration().mean) > _PICTURE_SIDE:
            return _Matcher(
                rows, centre, [probe(unit(given - centre))], partial(scoring.by_clip, given[None], centre=centre)
            )
        if query.text or given is not None:
            text = embed_text(query.text or "") if given is None else given
            judge = partial(scoring.by_text, text)
            return _Matcher(rows, centre, [probe(text, scoring.HUBNESS_SHARE)], judge)
        if query.image is not None:
            image, layout = see(query.image)
            judge = partial(scoring.by_image, image, layout, centre=centre)
            return _Matcher(rows, centre, [probe(unit(image - centre))], judge, with_layouts=True)
        if query.clip and len(clip := vectors_of(query.clip.rows[self.name])):
            pieces = np.array_split(clip, min(_PROBES, 1 + len(clip) // _FRAMES_A_PROBE))
            probes = [probe(unit(piece.mean(axis=0) - centre)) for piece in pieces]
            return _Matcher(rows, centre, probes, partial(scoring.by_clip, clip, centre=centre))
        # A figure that is drawn to show a movement is seldom a likeness of anything.
        if query.sketch and not query.sketch.is_animated and query.method == "best":
            drawing, layout = see_drawing(query.sketch.picture())
            judge = partial(scoring.by_drawing, drawing, layout, centre=centre)
            return _Matcher(rows, centre, [probe(drawing)], judge, with_layouts=True)
        return None


def _checked(vector: object) -> Array:
    with suppress(TypeError, ValueError):
        values = np.asarray(vector, np.float32)
        if values.shape == (WIDTH,) and np.isfinite(values).all() and values.any():
            return unit(values)
    raise UsageError(f"a vector must be {WIDTH} finite numbers, not all zero")


class _Describer:
    """A GPU takes pictures in batches, so they wait until there are enough."""

    def __init__(self) -> None:
        self._rows: dict[float, tuple[Array, Array]] = {}
        self._earlier: dict[float, tuple[Array, Array]] = {}
        self._waiting: dict[float, Picture] = {}

    def reuse(self, rows: pa.Table) -> None:
        vectors, layouts = array_of(rows, "vector"), array_of(rows, "layout")
        self._earlier = dict(zip(rows["time"].to_pylist(), zip(vectors, layouts, strict=True), strict=True))

    def push(self, frame: Frame) -> None:
        if frame.key and frame.is_sample and frame.time in self._earlier:
            self._rows[frame.time] = self._earlier[frame.time]
        elif frame.key:
            self._waiting[frame.time] = frame.picture(SIDE)
            if len(self._waiting) >= BATCH:
                self._embed()

    def _embed(self) -> None:
        for time, (vector, layout) in zip(self._waiting, see_all(list(self._waiting.values())), strict=True):
            self._rows[time] = with_hubness(vector[None])[0], np.packbits(layout > 0)
        self._waiting = {}

    def finish(self, end: float) -> pa.Table:
        self._embed()
        times = sorted(self._rows)
        vectors, layouts = ([self._rows[time][part] for time in times] for part in (0, 1))
        return pa.table(
            [times, vector_column(vectors, VECTOR), vector_column(layouts, _LAYOUT)], schema=Semantic.schema
        )


class _Matcher:
    """`judge` scores the groups of key-frame vectors that lie in some spans."""

    def __init__(
        self,
        rows: Rows,
        centre: Array,
        probes: list[Array],
        judge: Callable[..., scoring.Verdict],
        *,
        with_layouts: bool = False,
    ) -> None:
        self._rows, self._centre, self._probes, self._judge, self._with_layouts = (
            rows,
            centre,
            probes,
            judge,
            with_layouts,
        )

    def candidates(self, count: int) -> list[tuple[str, float]]:
        found = zip_longest(*(self._rows.nearest(each, count) for each in self._probes))
        return [moment for moment in chain.from_iterable(found) if moment]

    def _pooled(self, spans: Sequence[Span]) -> Array:
        return unit(mean_vectors(self._rows, spans, VECTOR.list_size)[:, :WIDTH])

    def trust(self, spans: Sequence[Span]) -> float:
        """Among spans that all look much the same, such as one camera's, looks tell only who and where, not what."""
        pooled = self._pooled(spans)
        variety = pooled[pooled.any(axis=1)].var(axis=0, ddof=1).sum() if pooled.any(axis=1).sum() > 1 else 0
        return float(PRIOR * np.clip(variety / _FULL_VARIETY, 0.1, 1) ** VARIETY_POWER)

    def likeness(self, spans: Sequence[Span]) -> Array:
        pooled = self._pooled(spans)
        centred = calibration().whitened(pooled - self._centre)
        return np.asarray(centred @ centred.T)

    def score(self, spans: Sequence[Span]) -> list[Evidence | None]:
        found = rows_in(self._rows, spans, ["vector", "layout"] if self._with_layouts else ["vector"])
        held = {number: rows for number, rows in enumerate(found) if rows}
        evidence: list[Evidence | None] = [None] * len(spans)
        if not held:
            return evidence
        groups = [rows["vector"][:, :WIDTH] for rows in held.values()]
        verdict = (
            self._judge(groups, [rows["layout"] for rows in held.values()])
            if self._with_layouts
            else self._judge(groups)
        )
        for place, (number, rows) in enumerate(held.items()):
            best, relevance = int(verdict.frames[place].argmax()), float(verdict.relevance[place])
            evidence[number] = Evidence(
                float(verdict.scores[place]), float(rows["time"][best]), look=groups[place][best], relevance=relevance
            )
        return evidence
