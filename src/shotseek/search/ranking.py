"""One part of a query on its channels: propose candidates, and score spans."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from shotseek.arrays import Array
from shotseek.channels.protocol import Candidate, Channel, Comparing, Evidence, Locating, Matcher, Query, Span
from shotseek.errors import NothingToMatchError
from shotseek.query.request import Blend
from shotseek.search import fusion, paper_fusion
from shotseek.store.reader import Snapshot
from shotseek.store.rows import StoredRows

_GRAPH_SPANS = 1000
_TELLING_SHARE = 0.2
"""A channel with less of the weight than this has no say in whether a hit is weak."""


@dataclass(frozen=True)
class Scored:
    """What one part, or a whole query, makes of some spans."""

    scores: Array
    """NaN where no channel has evidence."""
    relevance: Array
    evidence: list[dict[str, Evidence]]
    """For each span, by channel. The channel that counts most comes first."""
    barred: Array
    weights: dict[str, float]
    """Each dense channel's share."""


class Ranker:
    """Holds each channel's matcher for one part."""

    def __init__(
        self,
        snapshot: Snapshot,
        query: Query,
        channels: Mapping[Channel, Collection[str] | None],
        blend: Blend,
    ) -> None:
        """Each channel comes with the videos that it may return, or `None` for all."""
        self._snapshot, self._query, self._blend = snapshot, query, blend
        self._channels = {channel.name: channel for channel in channels}
        self._matchers: dict[str, Matcher] = {}
        refusals = []
        for channel, scope in channels.items():
            try:
                if matcher := channel.matcher(query, StoredRows(snapshot, channel.build, scope)):
                    self._matchers[channel.name] = matcher
            except NothingToMatchError as refusal:
                if channel.is_filter:
                    raise
                refusals.append(refusal)
        if not self._matchers:
            raise (
                refusals[0]
                if refusals
                else NothingToMatchError(f"{', '.join(self._channels)} cannot answer this query")
            )
        self._verifying = [name for name in self._matchers if self._channels[name].proves]
        self._sparse = [name for name in self._matchers if self._channels[name].sparse]
        self._dense = [name for name in self._matchers if name not in (*self._verifying, *self._sparse)]

    @property
    def channel_count(self) -> int:
        """How many channels propose moments by similarity."""
        return len(self._dense) + len(self._verifying)

    @property
    def is_description(self) -> bool:
        """Whether it says in words what kind of footage is wanted."""
        return self._query.text is not None

    @property
    def is_sparse(self) -> bool:
        """Whether only what matches can be a hit."""
        return len(self._sparse) == len(self._matchers)

    @property
    def weight(self) -> float:
        """What the part counts for among others: as much as the user lets its weightiest channel."""
        return max(self._blend.weights.get(name, 1) for name in self._dense or self._matchers)

    @property
    def locates(self) -> bool:
        """Whether a channel can say where in a long shot the query happens."""
        return any(isinstance(matcher, Locating) for matcher in self._matchers.values())

    def candidates(self, count: int) -> list[Sequence[Candidate]]:
        """Each channel's most promising moments or ranges."""
        return [matcher.candidates(count) for matcher in self._matchers.values()]

    def locate(self, shot: Span, count: int) -> list[Span]:
        """Where in a long shot the query happens, by the first channel that can tell."""
        locating = (matcher for matcher in self._matchers.values() if isinstance(matcher, Locating))
        return next(filter(None, (matcher.locate(shot, count) for matcher in locating)), [])

    def score(self, spans: Sequence[Span], widened: Sequence[Span], matchable: Sequence[bool]) -> Scored:
        """Dense channels see the `widened` spans, which hold key frames. Sparse ones see those that are `matchable`."""
        dense = {name: self._matchers[name].score(widened) for name in self._dense}
        scores, weights = self._fuse(widened, dense) if dense else (np.full(len(spans), np.nan), {})
        order = sorted(dense, key=lambda name: -weights[name])
        evidence = [{name: item for name in order if (item := dense[name][i])} for i in range(len(spans))]
        relevance = np.array([_relevance(items, weights) for items in evidence])
        scores = np.where([bool(items) for items in evidence], scores.round(6), np.nan)
        if self._sparse:
            scores, relevance = fusion.with_matches(scores, relevance, self._match(spans, matchable, scores, evidence))
        if self._query.method == "best" or not dense:
            self._verify(widened, scores, relevance, evidence)
        limiting = [name for name in self._matchers if self._channels[name].is_filter]
        barred = [
            any(item.barred for item in items.values())
            or any(name not in items for name in limiting)
            or (self.is_sparse and not items)
            for items in evidence
        ]
        return Scored(scores, relevance, evidence, np.array(barred, bool), weights)

    def _match(
        self, spans: Sequence[Span], matchable: Sequence[bool], scores: Array, evidence: list[dict[str, Evidence]]
    ) -> Array:
        """The chance of each span's best match. Its evidence leads if it is surer than the dense channels are."""
        order, chances = _likeliest_first(scores), np.zeros(len(spans))
        for name in self._sparse:
            places = [place for place in order if matchable[place] or not self._channels[name].has_rows]
            for place, item in zip(places, self._matchers[name].score([spans[i] for i in places]), strict=True):
                if item:
                    leads = all(item.chance >= other.chance for other in evidence[place].values())
                    evidence[place] = {name: item} | evidence[place] if leads else evidence[place] | {name: item}
                    chances[place] = max(chances[place], item.chance * min(1, self._blend.weights.get(name, 1)))
        return chances

    def _verify(
        self, spans: Sequence[Span], scores: Array, relevance: Array, evidence: list[dict[str, Evidence]]
    ) -> None:
        """Proof that a span is the very footage asked for is added on top."""
        order = _likeliest_first(scores)
        for name in self._verifying:
            likeliest = [replace(spans[i], time=best_time(spans[i], evidence[i])) for i in order]
            for place, proof in zip(order, self._matchers[name].score(likeliest), strict=True):
                if proof:
                    scores[place] = np.nan_to_num(scores[place]) + self._blend.weights.get(name, 1) * proof.score
                    relevance[place] = max(relevance[place], proof.chance)
                    evidence[place] = {name: proof} | evidence[place]

    def _fuse(
        self, spans: Sequence[Span], evidence: Mapping[str, list[Evidence | None]]
    ) -> tuple[Array, dict[str, float]]:
        scores = {
            name: np.array([item.score if item else np.nan for item in items]) for name, items in evidence.items()
        }
        given = self._blend.weights
        weights = {name: given.get(name, 1 if given else self._channels[name].weight(self._query)) for name in scores}
        fused = fusion.combine(scores, weights)
        comparing = {name: matcher for name in scores if isinstance(matcher := self._matchers[name], Comparing)}
        if len(scores) == len(comparing) > 1 and not given:
            paper = self._query.method == "paper"
            best = np.sort(np.argsort(-fused, kind="stable")[: _GRAPH_SPANS if paper else fusion.JUDGED])
            among = [spans[i] for i in best]
            graphs = {name: matcher.likeness(among) for name, matcher in comparing.items()}
            if paper:
                order = paper_fusion.fused_order(
                    [(scores[n][best], graphs[n]) for n in scores], cluster=self._blend.cluster
                )
                fused = np.zeros(len(spans))
                fused[best[order]] = 1 - np.arange(len(order)) / len(order)
            else:
                priors = {name: matcher.trust(among) for name, matcher in comparing.items()}
                fused, weights = fusion.by_example(scores, best, graphs, priors)
        return fused, {name: weight / (sum(weights.values()) + 1e-9) for name, weight in weights.items()}


def _likeliest_first(scores: Array) -> list[int]:
    return list(np.argsort(-np.nan_to_num(scores, nan=-np.inf), kind="stable").tolist())


def _relevance(evidence: Mapping[str, Evidence], weights: Mapping[str, float]) -> float:
    """That of the surest of the channels that count."""
    least = min(_TELLING_SHARE, max((weights[name] for name in evidence), default=0))
    return max((item.chance for name, item in evidence.items() if weights[name] >= least), default=0.0)


def best_time(span: Span, evidence: Mapping[str, Evidence]) -> float:
    """The best moment by the channel that counts most, among those that put it inside the span."""
    inside = (item for item in evidence.values() if span.start <= item.time and (item.time <= span.end or item.snippet))
    return next((item.time for item in inside), span.time)
