"""Find copies through indexes: each video asks for the moments of earlier ones that look like its own."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from shotseek.arrays import Array
from shotseek.channels.columns import array_of
from shotseek.channels.fingerprint.signature import turned
from shotseek.channels.semantic.channel import WIDTH
from shotseek.copies.verify import Footage, Match, bridged, match
from shotseek.copies.views import backwards, of_whole

_NEIGHBOURS = 10
_LEAST_SIMILARITY = {"fingerprint": 0.7, "semantic": 0.76}
COMPARED = tuple(_LEAST_SIMILARITY)
"""The channels whose vectors propose copies."""
_ENOUGH_COPIES = 6
"""Footage that the index holds this often is not added again. So an intro in 1,000 episodes takes linear time."""
_PERIOD_SECONDS = 5
_SURE_BACKWARDS = 0.8
_REVERSIBLE = 0.7
"""A guess this strong that fails is tried backwards, as reversed footage has the very same pictures."""
_FAILURES_A_PERIOD, _FAILURES_A_PAIR = 6, 2

Tables = Mapping[str, pa.Table]
"""A video's rows, by channel."""


@dataclass(frozen=True)
class _Guess:
    strength: float
    time: float
    other: Footage
    other_time: float


class _Index:
    def __init__(self, channel: str) -> None:
        self._channel = channel
        self._graph: Any = None
        self._moments: list[tuple[Footage, float]] = []

    def add(self, footage: Footage, times: Array, vectors: Array) -> None:
        import faiss

        if self._graph is None:
            self._graph = faiss.IndexHNSWFlat(vectors.shape[1], 16, faiss.METRIC_INNER_PRODUCT)
            faiss.omp_set_num_threads(1)  # More would make the graph differ from run to run.
        self._graph.add(vectors)
        self._moments += [(footage, time) for time in times.tolist()]

    def guesses(self, times: Array, vectors: Array, neighbours: int) -> Iterator[_Guess]:
        if not self._moments or not len(times):
            return
        if self._channel == "fingerprint":
            times, vectors = np.repeat(times, 8), turned(vectors).reshape(-1, vectors.shape[1])
        self._graph.hnsw.efSearch = 4 * neighbours
        similarity, found = self._graph.search(np.ascontiguousarray(vectors, np.float32), neighbours)
        least = _LEAST_SIMILARITY[self._channel]
        for row, column in np.argwhere((similarity >= least) & (found >= 0)):
            yield _Guess(
                (similarity[row, column] - least) / (1 - least), times[row], *self._moments[found[row, column]]
            )


def _distinct(table: pa.Table) -> tuple[Array, Array]:
    """The times and vectors of the rows that are neither blank nor just like the one kept before."""
    times, vectors = array_of(table, "time"), array_of(table, "vector")[:, :WIDTH]
    kept: list[int] = []
    for row in np.flatnonzero(np.linalg.norm(vectors, axis=1) > 0.5).tolist():
        if not kept or vectors[row] @ vectors[kept[-1]] < 0.98 or times[row] - times[kept[-1]] > 10:
            kept.append(row)
    return times[kept], vectors[kept]


class Finder:
    """Indexes videos one by one, and finds the copies of each among those before it."""

    def __init__(self) -> None:
        self._indexes = {channel: _Index(channel) for channel in _LEAST_SIMILARITY}
        self._links: dict[tuple[Footage, Footage], list[Match]] = defaultdict(list)
        self._own: dict[Footage, list[Match]] = defaultdict(list)

    def add(self, footage: Footage, tables: Tables, matches: Sequence[Match] = ()) -> None:
        """Index a video, but for the footage that its `matches` show to be there often enough."""
        for link in (*matches, *(m.swapped() for m in matches)):
            self._links[link.a, link.b].append(link)
            self._own[link.a].append(link)
        for channel, table in tables.items():
            times, vectors = _distinct(table)
            copies = sum(((times >= m.start) & (times <= m.end) for m in matches), np.zeros(len(times), int))
            self._indexes[channel].add(footage, times[copies < _ENOUGH_COPIES], vectors[copies < _ENOUGH_COPIES])

    def links_of(self, footage: Footage) -> list[Match]:
        """All the matches of a video that were added."""
        return self._own[footage]

    def find_all(self, footage: Footage, tables: Tables) -> list[Match]:
        """Ask for ever more neighbours while that brings more copies."""
        matches: dict[Footage, list[Match]] = {}
        neighbours = _NEIGHBOURS
        while len({m.b for m in self.find(footage, tables, neighbours, matches)}) >= neighbours / 4:
            neighbours *= 4
        return [m for known in matches.values() for m in bridged(known)]

    def find(
        self,
        footage: Footage,
        tables: Tables,
        neighbours: int = _NEIGHBOURS,
        matches: dict[Footage, list[Match]] | None = None,
    ) -> list[Match]:
        """The matches with the videos added so far."""
        guesses = [
            g for name, table in tables.items() for g in self._indexes[name].guesses(*_distinct(table), neighbours)
        ]
        matches = {} if matches is None else matches
        tried: set[object] = set()
        failures: Counter[object] = Counter()
        for guess in sorted(
            (guess for guess in guesses if guess.other.video != footage.video), key=lambda guess: -guess.strength
        ):
            known = matches.setdefault(guess.other, [])
            period = bisect(footage.cuts, guess.time), guess.time // _PERIOD_SECONDS
            if (
                failures[period] >= _FAILURES_A_PERIOD
                or failures[period, guess.other] >= (_FAILURES_A_PAIR if guess.strength > 0.5 else 1)
                or any(m.start - 0.5 <= guess.time <= m.end + 0.5 for m in known)
            ):
                continue
            found = self._inferred(guess, matches) or _tried(footage, guess, tried)
            if not found and guess.strength > _REVERSIBLE and (period, guess.other) not in failures:
                view, mirror = backwards(footage)
                tried_backwards = _tried(view, replace(guess, time=mirror - guess.time), set())
                # Many a movement looks like another undone, so slight evidence will not do.
                found = [
                    of_whole(m, footage, mirror)
                    for m in tried_backwards
                    if m.score > _SURE_BACKWARDS and m.end - m.start >= 2
                ]
            found = [m for m in found if not _is_known(m, known)]
            known[:] = [*(m for m in known if not _is_known(m, found)), *found]
            if not found:
                failures[period] += (period, guess.other) not in failures
                failures[period, guess.other] += 1
        return sorted((m for known in matches.values() for m in bridged(known)), key=lambda m: (m.start, m.b.video))

    def _inferred(self, guess: _Guess, matches: Mapping[Footage, list[Match]]) -> list[Match]:
        """A copy of a copy needs no alignment of its own."""
        for between, known in matches.items():
            for first in (m for m in known if m.start <= guess.time <= m.end):
                for onward in self._links.get((between, guess.other), ()):
                    if found := first.then(onward):
                        return [found]
        return []


def _tried(footage: Footage, guess: _Guess, tried: set[object]) -> list[Match]:
    """A key frame of the shorter shot is the likelier to lie inside the copy, so the alignment starts from it."""
    if guess.other.shot_seconds(guess.other_time) < footage.shot_seconds(guess.time) - 0.5:
        return [m.swapped() for m in match(guess.other, footage, guess.other_time, guess.time, tried=tried)]
    return match(footage, guess.other, guess.time, guess.other_time, tried=tried)


def _is_known(new: Match, known: Sequence[Match]) -> bool:
    """Whether a match at least as long covers most of it."""
    length = new.end - new.start
    return any(m.end - m.start >= length and min(m.end, new.end) - max(m.start, new.start) > length / 2 for m in known)
