"""Fit the two codebooks on stored rows, and keep each key frame's weights: one with shape, and one without."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa
from scipy import sparse

from shotseek.arrays import Array
from shotseek.channels.columns import Scan, is_outgrown
from shotseek.channels.protocol import Rows
from shotseek.channels.stereo.key_rows import descriptors
from shotseek.channels.stereo.paper import codebook

_SAMPLED_ROWS, _ROWS_AT_ONCE, _VIDEOS_AT_ONCE = 1500, 500, 64
_RAW = ["windows", "parts", "owners"]
_BOOK = ("mean", "deviation", "words", "fitted", "soft")

Book = Mapping[str, Array]


def weigh(table: pa.Table, book: Book) -> sparse.csr_array:
    """Each row's unit vector over a codebook's words."""
    each = [descriptors(row, with_shape=len(book["mean"]) == 128) for row in table.select(_RAW).to_pylist()]
    standard = (np.concatenate(each) - book["mean"]) / book["deviation"]
    counts = np.array(list(map(len, each)))
    return sparse.csr_array(codebook.histograms(standard, counts, book["words"], soft=bool(book["soft"])))


class Bags:
    """`solid` chooses the codebook with shape, which only the rows that have depth are weighed by."""

    def __init__(self, rows: Rows, *, solid: bool) -> None:
        self._rows, self._solid, self._prefix = rows, solid, "solid_" if solid else "flat_"
        self.scan = Scan(rows, ["solid"])
        self.members = self.scan["solid"] | (not solid)
        self.fitted = {k.removeprefix(self._prefix): v for k, v in rows.fit.items() if k.startswith(self._prefix)}

    def _tables(self, chosen: Array) -> Iterator[pa.Table]:
        """The chosen rows, in order, some at a time."""
        scan = self.scan
        places = np.flatnonzero(np.add.reduceat(chosen, scan.firsts)) if len(chosen) else np.zeros(0, int)
        for batch in np.array_split(places, 1 + len(places) // _VIDEOS_AT_ONCE) if len(places) else ():
            held = self._rows.of(scan.videos[batch].tolist())
            wanted = np.concatenate([chosen[scan.firsts[n] :][: scan.counts[n]] for n in batch])
            table = pa.concat_tables(held.values()).select(_RAW).filter(wanted)
            for first in range(0, len(table), _ROWS_AT_ONCE):
                yield table.take(np.arange(first, min(first + _ROWS_AT_ONCE, len(table))))

    def samples(self) -> Array:
        """The shuffled descriptors of all the rows or, in a large library, of some."""
        rng = np.random.default_rng(0)
        chosen = self.members & (rng.random(len(self.members)) < _SAMPLED_ROWS / self.members.sum())
        rows = (row for table in self._tables(chosen) for row in table.to_pylist())
        return rng.permutation(np.concatenate([descriptors(row, with_shape=self._solid) for row in rows]))

    def _book(self, *, soft: bool) -> dict[str, Array]:
        samples = self.samples()
        mean, deviation = samples.mean(axis=0), samples.std(axis=0)
        deviation[deviation < 1e-5] = 1
        kept = codebook.distinct((samples - mean) / deviation)
        leaves = self._rows.spread(codebook.grow, [(kept, seed) for seed in range(codebook.TREES)])
        words = codebook.distinct(np.concatenate(list(leaves)))
        return dict(zip(_BOOK, (mean, deviation, words, self.members.sum(), np.array(soft)), strict=True))

    def fit(self, *, soft: bool) -> dict[str, Array]:
        """A codebook lasts until its rows have doubled."""
        if not self.members.any():
            return {}
        old = self.fitted
        if not old or old["soft"] != soft or is_outgrown(old["fitted"], self.members.sum()):
            self.fitted = self._book(soft=soft)
        weights = self.weights()
        arrays = {"data": weights.data, "indices": weights.indices.astype(np.uint16), "indptr": weights.indptr}
        return {self._prefix + name: values for name, values in (self.fitted | arrays | self.scan.layout()).items()}

    def weights(self) -> sparse.csr_array:
        """A row for each stored one. Those that the fit lacks are weighed now."""
        fit, book = self.fitted, {name: self.fitted[name] for name in _BOOK}
        width, places = len(book["words"]), np.zeros(len(self.members), int)
        blocks: Sequence[sparse.csr_array] = [sparse.csr_array((1, width), dtype=np.float32)]
        if "data" in fit:
            known = sparse.csr_array((fit["data"], fit["indices"], fit["indptr"]), (len(fit["indptr"]) - 1, width))
            places = self.scan.carried(fit, (1 + np.arange(known.shape[0])) * (np.diff(known.indptr) > 0), missing=0)
            blocks = [*blocks, known]
        lacking = self.members & (places == 0)
        places[lacking] = sum(block.shape[0] for block in blocks) + np.arange(lacking.sum())
        fresh = self._rows.spread(weigh, ((table, book) for table in self._tables(lacking)))
        return sparse.vstack([*blocks, *fresh], "csr")[places * self.members]
