"""Wire the fingerprint to frames, rows and queries."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from shotseek.arrays import Array
from shotseek.channels.columns import array_of, vector_column
from shotseek.channels.fingerprint import signature as sig
from shotseek.channels.fingerprint.alignment import align
from shotseek.channels.fingerprint.changes import MOVING, NARROW, STILL
from shotseek.channels.fingerprint.geometry import fit_picture
from shotseek.channels.fingerprint.sequence import ThumbnailSequence, pack
from shotseek.channels.protocol import Channel, Clip, Evidence, Query, Rows, Span
from shotseek.media.frame import Frame
from shotseek.media.pictures import resize

_VECTOR = pa.list_(pa.float16(), 64)
_EXAMINED = 5
"""How many of its own candidates, and how many of the likeliest spans, a query is aligned with."""
_VERIFIED = 0.99
"""The relevance of the very footage that was asked for."""
_PROBES = 3
_LEAST_SIGNATURE, _SAME_PICTURE = 0.6, 0.8


class Fingerprint(Channel):
    """Verifies that a span is the very footage of a picture or a clip."""

    name = "fingerprint"
    schema = pa.schema(
        {"time": pa.float64(), "vector": _VECTOR, "offsets": pa.list_(pa.float32()), "pictures": pa.binary()}
    )
    parts = frozenset({"image", "clip"})
    proves = True

    def describer(self) -> "_Describer":
        return _Describer()

    def matcher(self, query: Query, rows: Rows) -> "_Matcher | None":
        return None if query.clip and not len(query.clip.rows[self.name]) else _Matcher(query, rows)


def stored_sequence(rows: Rows, video: str) -> ThumbnailSequence:
    """An indexed video's thumbnail sequence, read as it is needed."""
    return ThumbnailSequence.stored(partial(rows.between, video), 0, rows.seconds(video))


def clip_sequence(clip: Clip) -> ThumbnailSequence:
    """A query clip's thumbnail sequence."""
    return ThumbnailSequence.of(clip.rows[Fingerprint.name], clip.start, clip.end)


class _Describer:
    """One row a second, with the time and signature of its middle picture."""

    def __init__(self) -> None:
        self._held: list[tuple[float, Array]] = []
        self._rows: list[tuple[float, Array, list[float], bytes]] = []

    def push(self, frame: Frame) -> None:
        if self._held and math.floor(frame.time) != math.floor(self._held[0][0]):
            self._close_row()
        self._held.append((frame.time, sig.tiny(frame.glance)))

    def _close_row(self) -> None:
        middle, picture = self._held[len(self._held) // 2]
        times, pictures = zip(*self._held, strict=True)
        self._rows.append((middle, sig.signature(picture), [time - middle for time in times], pack(np.stack(pictures))))
        self._held = []

    def finish(self, end: float) -> pa.Table:
        if self._held:
            self._close_row()
        times, vectors, offsets, pictures = map(list, zip(*self._rows, strict=True)) if self._rows else ([], [], [], [])
        return pa.table([times, vector_column(vectors, _VECTOR), offsets, pictures], schema=Fingerprint.schema)


class _Matcher:
    def __init__(self, query: Query, rows: Rows) -> None:
        self._rows = rows
        self._clip = clip_sequence(query.clip) if query.clip else None
        self._image = None if query.image is None else sig.tiny(resize(query.image, 64, 64))
        probes: list[tuple[float, Array]] = [] if self._image is None else [(0, sig.signature(self._image))]
        if query.clip:
            table = query.clip.rows[Fingerprint.name]
            times, vectors = array_of(table, "time"), array_of(table, "vector")
            probes += [
                (times[i], vectors[i])
                for i in sorted({(2 * n + 1) * len(times) // (2 * _PROBES) for n in range(_PROBES)})
            ]
        self._probes = probes
        self._found = [
            (video, time, at)
            for at, vector in probes
            for video, time in rows.nearest(vector, _EXAMINED, least=_LEAST_SIGNATURE)
        ]
        self._judged: dict[Span, Evidence | None] = {}

    def candidates(self, count: int) -> list[tuple[str, float]]:
        return [(video, time) for video, time, _ in self._found]

    def score(self, spans: Sequence[Span]) -> list[Evidence | None]:
        for place, span in enumerate(spans):
            guesses = [
                (at, time) for video, time, at in self._found if video == span.video and span.start <= time < span.end
            ]
            if span not in self._judged and (guesses or place < _EXAMINED):
                guesses = guesses[:2] or [(self._probes[len(self._probes) // 2][0], span.time)]
                self._judged[span] = self._judge(span, guesses)
        return [self._judged.get(span) for span in spans]

    def _judge(self, span: Span, guesses: list[tuple[float, float]]) -> Evidence | None:
        sequence = stored_sequence(self._rows, span.video)
        found = []
        for at, time in guesses:
            if self._image is not None:
                found.append(_find_picture(self._image, sequence, span, time))
            if self._clip and not any(found):
                found.append(_find_clip(self._clip, sequence, span, at, time))
        return max(filter(None, found), key=lambda evidence: evidence.score, default=None)


def _strength(similarity: float) -> float:
    """0 where pictures begin to look the same, and about 2 where they are. The last hundredths count most."""
    return 0.5 * math.log((1 - _SAME_PICTURE) / (1.004 - similarity))


def _find_picture(picture: Array, sequence: ThumbnailSequence, span: Span, guess: float) -> Evidence | None:
    times, pictures = sequence.between(max(span.start, guess - 15), min(span.end, guess + 15))
    found = fit_picture(picture, pictures, int(np.abs(times - guess).argmin())) if len(times) else None
    if not found or _strength(found[1].similarity) <= 0:
        return None
    return Evidence(_strength(found[1].similarity), float(times[found[0]]), relevance=_VERIFIED)


def _find_clip(
    clip: ThumbnailSequence, sequence: ThumbnailSequence, span: Span, at: float, guess: float
) -> Evidence | None:
    """Its time is where the clip's footage starts in the span."""
    found = align(clip, sequence, at, guess, reach=30)
    if found is None:
        return None
    moving = [p.score for p in found.pieces if p.kind == MOVING or (p.kind == NARROW and p.score > 0.92)]
    pieces = [piece for piece in found.pieces if piece.kind in (MOVING, NARROW, STILL)]
    share = sum(piece.end - piece.start for piece in pieces) / min(clip.end - clip.start, 60)
    still = all(piece.kind == STILL for piece in pieces)
    if not pieces or not (moving or (still and share > 0.9 and _strength(found.fit.similarity) > 0.5)):
        return None
    start, end = (
        max(span.start, float(found.time_map(pieces[0].start))),
        min(span.end, float(found.time_map(pieces[-1].end))),
    )
    if end - start < min(0.4, (clip.end - clip.start) / 2):
        return None
    weight = 0.5 + 0.5 * min(1, (end - start) / (clip.end - clip.start))
    quality = 1 + max(moving) if moving else _strength(found.fit.similarity) / 2
    return Evidence(weight * quality, round(start, 3), relevance=_VERIFIED)
