"""One score a span, from every channel's evidence."""

from collections.abc import Mapping, Sequence

import numpy as np

from shotseek.arrays import Array
from shotseek.channels.protocol import Evidence


def _scores(evidence: Sequence[Evidence | None]) -> Array:
    return np.array([np.nan if item is None else item.score for item in evidence])


def fuse(evidence: Mapping[str, Sequence[Evidence | None]], count: int) -> Array:
    """Channels are averaged on the scale of the first, with missing evidence at its channel's mean."""
    spoken = [scores for scores in map(_scores, evidence.values()) if not np.isnan(scores).all()]
    if not spoken:
        return np.zeros(count)
    standard = [np.nan_to_num((s - np.nanmean(s)) / (np.nanstd(s) + 1e-9)) for s in spoken]
    return np.asarray(np.nanmean(spoken[0]) + (np.nanstd(spoken[0]) or 1) * np.mean(standard, axis=0)).round(6)
