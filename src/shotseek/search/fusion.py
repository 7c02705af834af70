"""One score a span, from every channel's evidence, weighing the channels anew for each query and without labels."""

from collections.abc import Mapping

import numpy as np

from shotseek.arrays import Array

JUDGED = 150
"""Channels are judged, and spans re-ranked, within this many of the best, whatever the size of the library."""


LEAST_JUDGED = 12
_NEIGHBOURHOOD, _SUPPORT, _EXPANSION, _DIFFUSION = 6, 0.7, 0.5, 0.4


def standardise(scores: Array) -> Array:
    """Missing evidence, NaN, is neutral: it lands on the channel's mean."""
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


def standard_graph(likeness: Array) -> Array:
    """Each span's likeness to the others, in standard scores of its own row."""
    others = ~np.eye(len(likeness), dtype=bool)
    centred = (likeness - likeness.mean(axis=1, keepdims=True, where=others)) * others
    return np.asarray(centred / (centred.std(axis=1, keepdims=True, where=others) + 1e-9))


def weigh(scores: Mapping[str, Array], graphs: Mapping[str, Array], trust: Mapping[str, float]) -> dict[str, float]:
    """A channel counts the more, the more its best spans are like each other, and the more the others like them too."""
    standard = {name: standardise(values) for name, values in scores.items()}
    weights: dict[str, float] = {}
    for name, own in standard.items():
        best = np.argsort(-own, kind="stable")[:_NEIGHBOURHOOD]
        coherence = graphs[name][np.ix_(best, best)].sum() / (len(best) * (len(best) - 1))
        support = np.mean([values[best].mean() for other, values in standard.items() if other != name])
        weights[name] = trust[name] * float(np.exp(coherence + _SUPPORT * support)) * bool(own.any())
    return weights


def spread(scores: Array, graph: Array) -> Array:
    """Lift what is like the best few, and then what has neighbours that score well. The scale is kept."""
    nearness = graph + np.diag(graph.max(axis=1))
    lifted = standardise(scores) + _EXPANSION * standardise(
        nearness[np.argsort(-scores, kind="stable")[:3]].mean(axis=0)
    )
    np.fill_diagonal(nearness, -np.inf)
    lifted += _DIFFUSION * lifted[np.argsort(-nearness, axis=1, kind="stable")[:, :2]].mean(axis=1)
    return np.asarray(scores.mean() + scores.std() * standardise(lifted))
