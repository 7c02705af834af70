"""Bags of words: a dictionary fitted by k-means on stored descriptors, and each row's histogram over it."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa

from shotseek.arrays import Array
from shotseek.channels.columns import Scan, is_outgrown
from shotseek.channels.protocol import Evidence, Rows, Span
from shotseek.features.words import k_means, nearest_words, unpack

_SAMPLES = 100_000
_VIDEOS_AT_ONCE = 64


def count_words(table: pa.Table, fit: Mapping[str, Array], length: int, size: int) -> Array:
    """Each row's count of each word of its kind's dictionary."""
    counts = np.zeros((len(table), size), int)
    for number, row in enumerate(table.select(["kind", "descriptors"]).to_pylist()):
        if (words := fit.get(f"words{row['kind']}")) is not None:
            counts[number] = np.bincount(nearest_words(unpack(row["descriptors"], length), words)[0], minlength=size)
    return counts


class Bag:
    """The descriptors in a channel's `descriptors` column. Each `kind` of row has a dictionary of its own."""

    def __init__(self, rows: Rows, length: int, words: int) -> None:
        self._rows, self._length, self._words = rows, length, words

    def _tables(self, videos: Sequence[str]) -> Iterator[pa.Table]:
        for first in range(0, len(videos), _VIDEOS_AT_ONCE):
            tables = self._rows.of(videos[first : first + _VIDEOS_AT_ONCE]).values()
            yield pa.concat_tables(tables).select(["kind", "descriptors"])

    def fit(self) -> dict[str, Array]:
        """The dictionaries last until the rows of some kind have doubled."""
        scan, old = Scan(self._rows, ["kind", "count"]), self._rows.fit
        counts = np.bincount(scan["kind"], scan["count"], 2)
        if old.get("size") == self._words and not is_outgrown(old["fitted"], counts):
            fit = {name: old[name] for name in old if name.startswith("words") or name in ("size", "fitted")}
            return fit | {"codes": self._codes(scan, old), **scan.layout()}
        fit = {"size": np.array(self._words), "fitted": counts}
        rng, samples = np.random.default_rng(0), ([], [])  # type: ignore[var-annotated]
        for row in (row for table in self._tables(scan.videos.tolist()) for row in table.to_pylist()):
            kind, descriptors = row["kind"], unpack(row["descriptors"], self._length)
            samples[kind].append(descriptors[rng.random(len(descriptors)) < _SAMPLES / max(counts[kind], 1)])
        kinds = np.flatnonzero(counts).tolist()
        found = self._rows.spread(k_means, [(np.concatenate(samples[kind])[:_SAMPLES], self._words) for kind in kinds])
        fit |= {f"words{kind}": words for kind, words in zip(kinds, found, strict=True)}
        return fit | {"codes": self._codes(scan, fit), **scan.layout()}

    def _codes(self, scan: Scan, fit: Mapping[str, Array]) -> Array:
        """Each row's count of each word."""
        codes = np.zeros((len(scan["time"]), self._words), np.uint16)
        if "codes" in fit:
            codes = scan.carried(fit, fit["codes"], missing=0)
        if len(codes):
            stale = np.add.reduceat(codes.sum(axis=1) != scan["count"], scan.firsts) > 0
            words = {name: values for name, values in fit.items() if name.startswith("words")}
            calls = ((table, words, self._length, self._words) for table in self._tables(scan.videos[stale].tolist()))
            codes[np.repeat(stale, scan.counts)] = np.concatenate([codes[:0], *self._rows.spread(count_words, calls)])
        return codes

    def matcher(self, own: pa.Table, details: Mapping[str, float | str]) -> "BagMatcher":
        """A matcher for a query with these rows."""
        fit, scan = self._rows.fit, Scan(self._rows, ["kind", "count"])
        kind = own["kind"][0].as_py()
        counts = count_words(own, fit, self._length, self._words).sum(axis=0)
        codes = self._rows.derived("codes", lambda: self._codes(scan, fit))
        return BagMatcher(counts, scan, codes, scan["kind"] == kind, details)


def _shares(counts: Array) -> Array:
    return np.asarray(counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1), np.float32)


class BagMatcher:
    """The score is minus the L1 distance between histograms that sum to 1."""

    def __init__(
        self, counts: Array, scan: Scan, codes: Array, comparable: Array, details: Mapping[str, float | str]
    ) -> None:
        self._query, self._scan, self._codes, self._comparable, self._details = (
            _shares(counts),
            scan,
            codes,
            comparable,
            details,
        )

    def candidates(self, count: int) -> list[tuple[str, float]]:
        return self._scan.best(-np.abs(_shares(self._codes) - self._query).sum(axis=1) - 3 * ~self._comparable, count)

    def _histograms(self, spans: Sequence[Span]) -> Array:
        inside = [self._scan.inside(span) for span in spans]
        return _shares(np.array([self._codes[rows][self._comparable[rows]].sum(axis=0) for rows in inside]))

    def score(self, spans: Sequence[Span]) -> list[Evidence | None]:
        return [
            Evidence(-float(np.abs(shares - self._query).sum()), span.time, details=self._details)
            if shares.any()
            else None
            for span, shares in zip(spans, self._histograms(spans) if spans else (), strict=True)
        ]

    def trust(self, spans: Sequence[Span]) -> float:
        return 1

    def likeness(self, spans: Sequence[Span]) -> Array:
        histograms = self._histograms(spans)
        return np.array([-np.abs(histograms - one).sum(axis=1) for one in histograms])
