"""Choose the constants of fusion by example, and measure them on sets that they were not chosen on.

    python benchmarks/fit_fusion.py LABELS LIBRARY [LABELS LIBRARY]...

Each library holds its labels' videos, at most 150, with all channels. For each set in turn, the constants are fitted
to the other sets. The table is the fused mAP less that of the best channel, over every subset of the channels. The last
line gives the constants that all the sets choose, which are the ones to use.
"""

import sys
from itertools import combinations
from pathlib import Path
from unittest.mock import patch

import numpy as np

from shotseek import Library
from shotseek.channels.semantic import channel as semantic
from shotseek.channels.stereo import channel as stereo
from shotseek.evaluation.labels import read_labels
from shotseek.search import fusion

CHANNELS = ["semantic", "motion", "statistics", "action", "depth", "stereo"]
SUBSETS = np.array([[c in chosen for c in range(6)] for k in range(2, 7) for chosen in combinations(range(6), k)])
NAMES = ["semantic", "variety power", "motion", "statistics", "grey depth", "depth", "flat stereo", "coherence"]
RERANKINGS = [(0, 0), (0.25, 0.2), (0.5, 0.4)]


def average_precision(scores, relevant):
    order = np.argsort(-np.nan_to_num(scores, nan=-1e9), axis=-1, kind="stable")
    found = relevant[order]
    return 100 * (found * found.cumsum(axis=-1) / np.arange(1, len(relevant) + 1)).sum(axis=-1) / relevant.sum()


class Query:
    """What each channel says of one clip."""

    def __init__(self, scores, similarities, priors, relevant, has_depth):
        self.scores, self.similarities, self.relevant = scores, similarities, relevant
        self.standard = np.array([fusion.standardise(scores[name]) for name in CHANNELS])
        self.coherence = np.array(
            [fusion.coherence(scores[n], fusion.standard_graph(similarities[n])) for n in CHANNELS]
        )
        self.alone = np.array([average_precision(scores[name], relevant) for name in CHANNELS])
        self.variety = np.log(priors["semantic"] / semantic.PRIOR) / semantic.VARIETY_POWER
        self.has_depth, self.stereo = has_depth, priors["stereo"]

    def priors(self, x):
        """From the logarithms of the constants. The action channel's is 1."""
        flat = self.stereo == stereo.FLAT_PRIOR
        logs = [
            x[0] + x[1] * self.variety,
            x[2],
            x[3],
            0,
            x[5 if self.has_depth else 4],
            x[6] if flat else np.log(self.stereo),
        ]
        return np.exp(logs)

    def weighted(self, x):
        return average_precision(
            SUBSETS * self.priors(x) * np.exp(x[7] * self.coherence) @ self.standard, self.relevant
        )

    def fused(self, x, reranking):
        priors, found = dict(zip(CHANNELS, self.priors(x), strict=True)), []
        with patch.multiple(fusion, COHERENCE=x[7], EXPANSION=reranking[0], DIFFUSION=reranking[1]):
            for names in (np.array(CHANNELS)[subset] for subset in SUBSETS):
                chosen = ({name: values[name] for name in names} for values in (self.scores, self.similarities, priors))
                scores = fusion.by_example(next(chosen), np.arange(len(self.relevant)), *chosen)[0]
                found.append(average_precision(scores, self.relevant))
        return np.array(found)


def record(labels, library):
    items, videos, queries = read_labels(labels), library.videos(), []
    for item in items:
        others = sorted((other for other in items if other.group != item.group), key=lambda other: videos[other.path])
        with patch.object(fusion, "by_example", wraps=fusion.by_example) as spy:
            hit = library.search(
                clip=item.path, channels=CHANNELS, per="video", top=len(others), among=[o.path for o in others]
            )[0]
        scores, _, similarities, priors = spy.call_args.args
        relevant = np.array([other.label == item.label for other in others])
        if len(scores) == len(CHANNELS) and relevant.any():
            queries.append(
                Query(scores, similarities, priors, relevant, hit.details.get("depth", {}).get("from") == "depth")
            )
    return queries


def gains(queries, precisions):
    return np.mean(precisions, axis=0) - (SUBSETS * np.mean([query.alone for query in queries], axis=0)).max(axis=1)


def cost(found, count):
    """Falling under the best channel costs more than rising above it earns. A small set counts for less."""
    return min(1, count / 50) * ((np.minimum(found, 0) ** 2).mean() - 0.3 * found.mean() - 0.2 * found[-1])


def fit(sets):
    """Coordinate descent from equal weights, and then the best of the re-rankings."""

    def loss(x):
        return sum(cost(gains(qs, [q.weighted(x) for q in qs]), len(qs)) for qs in sets) + 0.01 * (x**2).sum()

    x = np.zeros(len(NAMES))
    least = loss(x)
    for step in (2, 2, 1, 1, 0.5, 0.5):
        for move in (sign * step * axis for axis in np.eye(len(x)) for sign in (1, -1)):
            while (tried := loss(x + move)) < least:
                x, least = x + move, tried
    some = [qs[:: 1 + len(qs) // 30] for qs in sets]
    return x, min(RERANKINGS, key=lambda r: sum(cost(gains(qs, [q.fused(x, r) for q in qs]), len(qs)) for qs in some))


def report(name, queries, x, reranking):
    precisions = [query.fused(x, reranking) for query in queries]
    found = gains(queries, precisions)
    print(
        f"{name}: all channels {np.mean(precisions, axis=0)[-1]:.1f} ({found[-1]:+.1f}), mean {found.mean():+.1f},",
        f"worst {found.min():+.1f}, over 1.5 under in {(found < -1.5).sum()} of {len(found)}",
        flush=True,
    )


def main(arguments):
    sets = {
        labels: record(Path(labels).resolve(), Library(path))
        for labels, path in zip(arguments[::2], arguments[1::2], strict=True)
    }
    for name, queries in sets.items():
        report(f"{name}, left out", queries, *fit([other for other in sets.values() if other is not queries]))
    x, reranking = fit(list(sets.values()))
    for name, queries in sets.items():
        report(f"{name}, fitted on", queries, x, reranking)
    print(
        {name: round(v if name in NAMES[1::6] else np.exp(v), 3) for name, v in zip(NAMES, x.tolist(), strict=True)},
        reranking,
    )


if __name__ == "__main__":
    main(sys.argv[1:])
