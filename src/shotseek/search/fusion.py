"""Two levels of fusion. Within a part of the query, channels are alternatives. Across parts, each is a condition."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from shotseek.arrays import Array, log_odds
from shotseek.features.neighbours import nearest_neighbours

JUDGED = 150
"""Channels are judged, and spans re-ranked, within this many of the best, whatever the size of the library."""
LEAST_JUDGED = 12
_NEIGHBOURHOOD = 6
COHERENCE, EXPANSION, DIFFUSION = 1.0, 0.25, 0.2
"""From `benchmarks/fit_fusion.py`, as are the channels' priors."""
_SCORE_A_LOG_ODD = 0.05
"""How fast a score goes on rising or falling with the odds, beyond the range of the dense channels' scores."""


def standardise(scores: Array) -> Array:
    """Standard scores. Missing evidence, NaN, is neutral: it lands on the mean."""
    if np.isnan(scores).all():
        return np.zeros(len(scores))
    return np.asarray(np.nan_to_num((scores - np.nanmean(scores)) / (np.nanstd(scores) + 1e-9)))


def combine(scores: Mapping[str, Array], weights: Mapping[str, float]) -> Array:
    """The weighted mean of the standard scores that each span has, on the scale of the first channel."""
    spoken = {name: values for name, values in scores.items() if not np.isnan(values).all()}
    if not spoken:
        return np.zeros(len(next(iter(scores.values()), ())))
    lead = next(iter(spoken.values()))
    shares = np.array([(weights[name] + 1e-9) * ~np.isnan(values) for name, values in spoken.items()])
    standard = (shares * [standardise(values) for values in spoken.values()]).sum(axis=0) / (shares.sum(axis=0) + 1e-30)
    return np.asarray(np.nanmean(lead) + (np.nanstd(lead) or 1) * standard)


def standard_graph(similarity: Array) -> Array:
    """Each span's similarity to the others, in standard scores of its own row."""
    others = ~np.eye(len(similarity), dtype=bool)
    centred = (similarity - similarity.mean(axis=1, keepdims=True, where=others)) * others
    return np.asarray(centred / (centred.std(axis=1, keepdims=True, where=others) + 1e-9))


def coherence(scores: Array, graph: Array) -> float:
    """How much like each other a channel's best spans are, in its own standard graph."""
    best = np.argsort(-standardise(scores), kind="stable")[:_NEIGHBOURHOOD]
    return float(graph[np.ix_(best, best)].sum() / (len(best) * (len(best) - 1)))


def weigh(scores: Mapping[str, Array], graphs: Mapping[str, Array], priors: Mapping[str, float]) -> dict[str, float]:
    """Each channel's prior weight, raised by its coherence. One that scores all spans alike gets none.

    Whether other channels agree with it is no guide: those that see only who and where agree with each other.
    """
    return {
        name: priors[name] * math.exp(COHERENCE * coherence(own, graphs[name])) * bool(standardise(own).any())
        for name, own in scores.items()
    }


def diffuse(scores: Array, graph: Array) -> Array:
    """Query expansion, then diffusion: lift what is like the best few, and what has neighbours that score well."""
    nearness = graph + np.diag(graph.max(axis=1))
    expanded = nearness[np.argsort(-scores, kind="stable")[:3]].mean(axis=0)
    lifted = standardise(scores) + EXPANSION * standardise(expanded)
    lifted += DIFFUSION * lifted[nearest_neighbours(graph, 2)].mean(axis=1)
    return np.asarray(scores.mean() + scores.std() * standardise(lifted))


def by_example(
    scores: Mapping[str, Array], best: Array, similarities: Mapping[str, Array], priors: Mapping[str, float]
) -> tuple[Array, dict[str, float]]:
    """Fuse channels that can also compare the `best` spans with each other. Returns the scores and the weights."""
    if len(best) < LEAST_JUDGED:
        return combine(scores, priors), dict(priors)
    graphs = {name: standard_graph(values) for name, values in similarities.items()}
    weights = weigh({name: values[best] for name, values in scores.items()}, graphs, priors)
    fused = combine(scores, weights)
    fused[best] = diffuse(fused[best], np.sum([weights[name] * graphs[name] for name in scores], axis=0))
    return fused, weights


def with_matches(scores: Array, relevance: Array, matches: Array) -> tuple[Array, Array]:
    """Scores and relevance after sparse channels' `matches`, which are chances, with 0 for none.

    A span with a match gets the score that the dense channels give to spans as relevant as it now is. So one exact
    match can win alone, and a poor one moves nothing.
    """
    both = 1 - (1 - np.nan_to_num(relevance)) * (1 - matches)
    known = ~np.isnan(scores)
    if not known.any():
        return np.where(matches > 0, both, np.nan), both
    levels, odds, wanted = np.sort(scores[known]), np.sort(log_odds(relevance[known])), log_odds(both)
    earned = np.interp(wanted, odds, levels) + _SCORE_A_LOG_ODD * (wanted - wanted.clip(odds[0], odds[-1]))
    return np.where(matches > 0, np.fmax(scores, earned), scores), both


def all_of(scores: Sequence[Array], weights: Sequence[float]) -> Array:
    """The weighted soft minimum of the parts' standard scores, on the first one's scale.

    NaN is a part's worst score.
    """
    standard = [
        standardise(np.where(np.isnan(each), np.nanmin(each, initial=np.inf), each))
        if not np.isnan(each).all()
        else np.zeros(len(each))
        for each in scores
    ]
    softest = -np.log(np.average(np.exp(-np.array(standard)), axis=0, weights=np.add(weights, 1e-9)))
    lead = np.nan_to_num(scores[0])
    return np.asarray(lead.mean() + (lead.std() or 1) * softest)
