"""One query on its channels: propose moments, and score spans."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from shotseek.arrays import Array
from shotseek.channels.protocol import Channel, Comparing, Evidence, Locating, Matcher, Query, Span
from shotseek.errors import NothingToMatchError
from shotseek.search import fusion, graphs
from shotseek.store.reader import Snapshot
from shotseek.store.rows import StoredRows

_GRAPH_SPANS = 1000


@dataclass(frozen=True)
class Ranked:
    span: Span
    score: float
    evidence: dict[str, Evidence]
    """The channel that counts most comes first."""

    @property
    def time(self) -> float:
        return next((item.time for item in self.evidence.values()), self.span.time)

    @property
    def look(self) -> Array | None:
        return next((item.look for item in self.evidence.values() if item.look is not None), None)


@dataclass(frozen=True)
class Blend:
    """How the user wants channels fused."""

    weights: Mapping[str, float] = field(default_factory=dict)
    """With any given, the others weigh 1, and none is weighed anew."""
    cluster: bool = False


class Ranker:
    def __init__(
        self, snapshot: Snapshot, query: Query, channels: Sequence[Channel], scope: Collection[str] | None, blend: Blend
    ) -> None:
        self._query, self._blend = query, blend
        self._channels = {channel.name: channel for channel in channels}
        self._matchers: dict[str, Matcher] = {}
        self.weights: dict[str, float] = {}
        """Each channel's share in the last ranking."""
        refusals = []
        for channel in channels:
            try:
                if matcher := channel.matcher(query, StoredRows(snapshot, channel.build, scope)):
                    self._matchers[channel.name] = matcher
            except NothingToMatchError as refusal:
                refusals.append(refusal)
        if not self._matchers:
            raise (
                refusals[0]
                if refusals
                else NothingToMatchError(f"{', '.join(self._channels)} cannot answer this query")
            )

    def candidates(self, count: int) -> list[list[tuple[str, float]]]:
        return [matcher.candidates(count) for matcher in self._matchers.values()]

    def locate(self, shot: Span, count: int) -> list[Span]:
        """Where in a long shot the query happens, by the first channel that can tell."""
        locating = (matcher for matcher in self._matchers.values() if isinstance(matcher, Locating))
        return next(filter(None, (matcher.locate(shot, count) for matcher in locating)), [])

    @property
    def voices(self) -> int:
        """How many channels propose moments."""
        return len(self._matchers)

    @property
    def locates(self) -> bool:
        return any(isinstance(matcher, Locating) for matcher in self._matchers.values())

    @property
    def names_a_move(self) -> bool:
        return self._query.camera is not None or bool(self._query.sketch and self._query.sketch.is_animated)

    def rank(self, spans: list[Span]) -> list[Ranked]:
        """Likenesses are fused. Proof that a span is the very footage asked for is added on top."""
        proving = [name for name in self._matchers if self._channels[name].proves]
        evidence = {name: matcher.score(spans) for name, matcher in self._matchers.items() if name not in proving}
        scores = self._fuse(spans, evidence).round(6) if evidence and spans else np.zeros(len(spans))
        order = sorted(evidence, key=lambda name: -self.weights.get(name, 0))
        ranking = [
            Ranked(spans[i], scores[i], {name: item for name in order if (item := evidence[name][i])})
            for i in np.argsort(-scores, kind="stable")
        ]
        for name in proving if self._query.method == "best" or not evidence else ():
            proofs = self._matchers[name].score([replace(ranked.span, time=ranked.time) for ranked in ranking])
            weight = self._blend.weights.get(name, 1)
            ranking = [
                Ranked(ranked.span, ranked.score + weight * proof.score, {name: proof} | ranked.evidence)
                if proof
                else ranked
                for ranked, proof in zip(ranking, proofs, strict=True)
            ]
        ranking = [ranked for ranked in ranking if not any(item.barred for item in ranked.evidence.values())]
        return sorted(ranking, key=lambda ranked: -ranked.score)

    def _fuse(self, spans: list[Span], evidence: Mapping[str, list[Evidence | None]]) -> Array:
        scores = {
            name: np.array([item.score if item else np.nan for item in items]) for name, items in evidence.items()
        }
        given = self._blend.weights
        weights = {name: given.get(name, 1 if given else self._channels[name].weight(self._query)) for name in scores}
        fused = fusion.combine(scores, weights)
        comparing = {name: matcher for name in scores if isinstance(matcher := self._matchers[name], Comparing)}
        # Words and a named move are conditions that must both hold, so neither may be weighed away.
        by_example = not (self._query.text or self._query.camera)
        if by_example and len(scores) == len(comparing) > 1 and not self._blend.weights:
            paper = self._query.method == "paper"
            best = np.sort(np.argsort(-fused, kind="stable")[: _GRAPH_SPANS if paper else fusion.JUDGED])
            likeness = {name: matcher.likeness([spans[i] for i in best]) for name, matcher in comparing.items()}
            if paper:
                order = graphs.fused_order(
                    [(scores[n][best], likeness[n]) for n in scores], cluster=self._blend.cluster
                )
                fused = np.zeros(len(spans))
                fused[best[order]] = 1 - np.arange(len(order)) / len(order)
            else:
                weights = {name: matcher.trust([spans[i] for i in best]) for name, matcher in comparing.items()}
                if judged := len(best) >= fusion.LEAST_JUDGED:
                    likeness = {name: fusion.standard_graph(values) for name, values in likeness.items()}
                    weights = fusion.weigh({name: values[best] for name, values in scores.items()}, likeness, weights)
                fused = fusion.combine(scores, weights)
                if judged:
                    fused[best] = fusion.spread(fused[best], np.sum([weights[n] * likeness[n] for n in scores], axis=0))
        self.weights = {name: weight / (sum(weights.values()) + 1e-9) for name, weight in weights.items()}
        return fused
