"""One score a span, from every channel's evidence."""

from collections.abc import Mapping, Sequence

import numpy as np

from shotseek.arrays import Array
from shotseek.channels.protocol import Evidence


def _scores(evidence: Sequence[Evidence | None]) -> Array:
    return np.array([np.nan if item is None else item.score for item in evidence])


def fuse(likeness: Mapping[str, Sequence[Evidence | None]], proof: Mapping[str, Sequence[Evidence | None]]) -> Array:
    """Likenesses are averaged on the scale of the first, with missing evidence at its channel's mean. Proof adds on."""
    count = len(next(iter({**likeness, **proof}.values())))
    spoken = [scores for scores in map(_scores, likeness.values()) if not np.isnan(scores).all()]
    fused = np.zeros(count)
    if spoken:
        standard = [np.nan_to_num((s - np.nanmean(s)) / (np.nanstd(s) + 1e-9)) for s in spoken]
        fused += np.nanmean(spoken[0]) + (np.nanstd(spoken[0]) or 1) * np.mean(standard, axis=0)
    for evidence in proof.values():
        fused += np.nan_to_num(_scores(evidence))
    return fused
