"""Rank spans by all the parts of a query at once, and by the examples that refine it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shotseek.arrays import Array
from shotseek.channels.protocol import RELEVANT, Evidence, Span
from shotseek.search import fusion
from shotseek.search.candidates import Pool
from shotseek.search.ranking import Ranker, Scored, best_time

_UNWANTED, _SUSPECTED = 4.0, 0.4
"""In deviations of the score: what a span loses for surely showing what is not wanted, and for each one of likeness."""
_USABLE_SECONDS, _TOO_SHORT = 0.8, 2.0
"""A shorter shot is of little use to an editor, and loses up to so many deviations."""


@dataclass(frozen=True)
class Ranked:
    """A span that may become a hit."""

    span: Span
    score: float
    relevance: float
    evidence: dict[str, Evidence]
    """The channel that counts most comes first."""
    weights: dict[str, float]
    is_exact: bool
    """Whether the span is the hit's range, and not only where to look for it."""
    steps: Sequence["Ranked"] = ()

    @property
    def time(self) -> float:
        """Its best moment."""
        return best_time(self.span, self.evidence)

    @property
    def weak(self) -> bool:
        """Whether it is probably not what was asked for."""
        return self.relevance < RELEVANT

    @property
    def embedding(self) -> Array | None:
        """A unit vector for the picture of its best moment."""
        return next((item.look for item in self.evidence.values() if item.look is not None), None)

    @property
    def snippet(self) -> str | None:
        """The words that matched, if any did."""
        return next((item.snippet for item in self.evidence.values() if item.snippet), None)


def rank(
    pool: Pool,
    parts: Sequence[Ranker],
    feedback: Sequence[tuple[float, Ranker]],
    withouts: Sequence[Ranker],
    *,
    whole_videos: bool,
) -> list[Ranked]:
    """The spans that no part bars, best first. Each example has a weight: above 0 for more like it, below for less."""
    if not pool.spans:
        return []
    # Words belong to their passage. A shot that merely holds them is no second hit for them.
    matchable = [whole_videos or span in pool.proposed for span in pool.spans]
    each = [part.score(pool.spans, pool.widened, matchable) for part in parts]
    scored = each[0] if len(each) == 1 else _all_of(each, parts)
    kept = np.flatnonzero(~scored.barred)
    scores = np.nan_to_num(scored.scores[kept], nan=np.nanmin(scored.scores, initial=0))
    spread = (scores.std() if len(scores) else 0) or 1
    for weight, example in feedback:
        standard = fusion.standardise(example.score(pool.spans, pool.widened, matchable).scores[kept])
        # Being far from a bad example is no merit.
        scores += spread * weight * (standard if weight > 0 else np.maximum(standard, 0))
    relevance = scored.relevance.copy()
    for without in withouts:
        unwanted = without.score(pool.spans, pool.widened, matchable)
        # What is there but small gets a low chance, so its score counts too.
        suspicion = np.maximum(fusion.standardise(unwanted.scores[kept]), 0)
        scores -= spread * (_UNWANTED * unwanted.relevance[kept] ** 0.5 + _SUSPECTED * suspicion)
        relevance *= 1 - unwanted.relevance
    if not whole_videos and all(part.is_description for part in parts):
        lengths = np.array([pool.spans[i].end - pool.spans[i].start for i in kept])
        is_shot = np.array([pool.spans[i] not in pool.exact for i in kept], bool)
        scores -= spread * is_shot * np.maximum(0, 1 - lengths / _USABLE_SECONDS) * _TOO_SHORT
    return [
        Ranked(
            pool.spans[i],
            float(score),
            float(relevance[i]),
            scored.evidence[i],
            scored.weights,
            pool.spans[i] in pool.exact,
        )
        for i, score in sorted(zip(kept.tolist(), scores.tolist(), strict=True), key=lambda entry: -entry[1])
    ]


def _all_of(each: Sequence[Scored], parts: Sequence[Ranker]) -> Scored:
    """Each part counts the same, however many channels it has. The relevance is the geometric mean of theirs."""
    barred = np.any([scored.barred for scored in each], axis=0)
    shares = np.array([part.weight for part in parts]) + 1e-9
    shares /= shares.sum()
    weights: dict[str, float] = {}
    evidence: list[dict[str, Evidence]] = [{} for _ in barred]
    # Words say most exactly when.
    for number in sorted(range(len(parts)), key=lambda number: (not parts[number].is_sparse, -shares[number])):
        for name, weight in each[number].weights.items():
            weights[name] = weights.get(name, 0) + float(shares[number]) * weight
        for merged, own in zip(evidence, each[number].evidence, strict=True):
            merged |= {name: item for name, item in own.items() if name not in merged}
    scores = np.full(len(barred), np.nan)
    if not barred.all():
        scores[~barred] = fusion.all_of([scored.scores[~barred] for scored in each], shares.tolist())
    relevance = np.prod([scored.relevance**share for scored, share in zip(each, shares, strict=True)], axis=0)
    return Scored(scores, relevance, evidence, barred, weights)
