"""Retrieval metrics. docs/evaluation.md defines each. Ranks start at 1, and relevance is binary."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import log2
from statistics import fmean, median


@dataclass(frozen=True)
class Outcome:
    """Where one query's relevant items came."""

    ranks: Sequence[int]
    """Rising. A relevant item that was not retrieved has none."""
    relevant: int
    """G: how many the collection holds."""
    collection: int

    def hits(self, k: int) -> int:
        """How many relevant items are among the first k."""
        return sum(rank <= k for rank in self.ranks)


def precision(outcome: Outcome, k: int) -> float:
    """hits(k) / k, even if the list is shorter. An empty set has precision 0."""
    return outcome.hits(k) / k if k else 0.0


def recall(outcome: Outcome, k: int) -> float:
    """hits(k) / G."""
    return outcome.hits(k) / outcome.relevant


def raw_curve(outcome: Outcome) -> list[tuple[float, float]]:
    """(recall, precision) at each relevant item."""
    return [(hits / outcome.relevant, hits / rank) for hits, rank in enumerate(outcome.ranks, 1)]


def interpolated_precision(outcome: Outcome) -> list[float]:
    """At recall 0, 0.1, ... 1: the largest precision at that recall or beyond."""
    points = list(enumerate(outcome.ranks, 1))
    return [
        max((hits / rank for hits, rank in points if 10 * hits >= level * outcome.relevant), default=0.0)
        for level in range(11)
    ]


def mean_curve(outcomes: Sequence[Outcome]) -> list[float]:
    """The mean interpolated precision at each of the 11 levels of recall."""
    return [fmean(level) for level in zip(*map(interpolated_precision, outcomes), strict=True)]


def average_precision(outcome: Outcome, cut: int | None = None) -> float:
    """The sum of the precisions at the relevant items, over G, with or without a cut."""
    return sum(hits / rank for hits, rank in enumerate(outcome.ranks, 1) if not cut or rank <= cut) / outcome.relevant


def first_rank(outcome: Outcome) -> int:
    """The rank of the first relevant item, or one past the collection's end."""
    return outcome.ranks[0] if outcome.ranks else outcome.collection + 1


def nmrr(outcome: Outcome, cut: int) -> float:
    """MPEG-7's normalised modified retrieval rank, in which an item past the cut counts as 1.25 times the cut."""
    found = [rank for rank in outcome.ranks if rank <= cut]
    average = (sum(found) + (outcome.relevant - len(found)) * 1.25 * cut) / outcome.relevant
    best = (1 + outcome.relevant) / 2
    return (average - best) / (1.25 * cut - best)


def anmrr(outcomes: Sequence[Outcome], *, twice_relevant: bool = False) -> float:
    """The cut is min(4G, 2 x the largest G), or 2G with `twice_relevant`."""
    most = max(outcome.relevant for outcome in outcomes)
    return fmean(nmrr(o, 2 * o.relevant if twice_relevant else min(4 * o.relevant, 2 * most)) for o in outcomes)


def e_measure(outcome: Outcome, cut: int = 32) -> float:
    """2 / (1/P + 1/R) on the first `cut` results, or on the whole collection if that is smaller."""
    cut = min(cut, outcome.collection)
    return 2 * outcome.hits(cut) / (cut + outcome.relevant)


def ndcg(outcome: Outcome) -> float:
    """The Princeton Shape Benchmark's: ranks 1 and 2 weigh 1, and rank i weighs 1 / log2(i)."""

    def gain(ranks: Sequence[int]) -> float:
        return sum(1 / log2(max(rank, 2)) for rank in ranks)

    return gain(outcome.ranks) / gain(range(1, outcome.relevant + 1))


def vote(labels: Sequence[str], k: int = 1) -> str:
    """The most frequent of the first k labels. A tie goes to the one that comes first."""
    return Counter(labels[:k]).most_common(1)[0][0]


def by_class(labels: Sequence[str], values: Sequence[float]) -> dict[str, float]:
    """The mean of the values of each label."""
    grouped = defaultdict(list)
    for label, value in zip(labels, values, strict=True):
        grouped[label].append(value)
    return {label: fmean(grouped[label]) for label in sorted(grouped)}


def summarise(outcomes: Sequence[Outcome], labels: Sequence[str], predicted: Sequence[str]) -> dict[str, float]:
    """Every metric over a set of queries, each of which has a relevant item."""
    precisions = [average_precision(outcome) for outcome in outcomes]
    right = [float(label == guess) for label, guess in zip(labels, predicted, strict=True)]
    return {
        "map": fmean(precisions),
        "class_mean_map": fmean(by_class(labels, precisions).values()),
        **{f"r@{k}": fmean(outcome.hits(k) > 0 for outcome in outcomes) for k in (1, 5, 10)},
        **{f"p@{k}": fmean(precision(outcome, k) for outcome in outcomes) for k in (5, 20)},
        **{f"recall@{k}": fmean(recall(outcome, k) for outcome in outcomes) for k in (5, 20)},
        "median_rank": float(median(map(first_rank, outcomes))),
        "anmrr": anmrr(outcomes),
        "anmrr_2g": anmrr(outcomes, twice_relevant=True),
        "e_measure": fmean(map(e_measure, outcomes)),
        "ndcg": fmean(map(ndcg, outcomes)),
        "accuracy": fmean(right),
        "class_mean_accuracy": fmean(by_class(labels, right).values()),
    }
