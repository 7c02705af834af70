"""From a query to ranked hits."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from shotseek.arrays import Array
from shotseek.channels.protocol import Channel, Evidence, Matcher, Query, Span
from shotseek.errors import NothingToMatchError, UsageError
from shotseek.results import Hit
from shotseek.search.folds import Folds
from shotseek.search.fusion import fuse
from shotseek.store.records import FileRecord
from shotseek.store.snapshot import Snapshot, StoredRows

Per = Literal["shot", "video"]

_LEAST_CANDIDATES, _CANDIDATES_PER_HIT = 200, 6
_REPEAT_CANDIDATES = 10_000
"""How far to look for other pictures before repeats of one picture fill the list."""
_SAME_PICTURE = 0.93
_DUPLICATE_MARGIN = 0.05
"""How far below the last hit to look for its duplicates."""


@dataclass(frozen=True)
class _Ranked:
    span: Span
    score: float
    evidence: dict[str, Evidence]
    """Proof first."""

    @property
    def time(self) -> float:
        return next((item.time for item in self.evidence.values()), self.span.time)

    @property
    def look(self) -> Array | None:
        return next((item.look for item in self.evidence.values() if item.look is not None), None)


class Search:
    def __init__(
        self, snapshot: Snapshot, query: Query, channels: Sequence[Channel], files: Mapping[str, list[FileRecord]]
    ) -> None:
        self._snapshot, self._files = snapshot, files
        scope = None if len(files) == len(snapshot.video_rows) else files.keys()
        self._matchers: dict[str, Matcher] = {}
        self._folds = Folds(snapshot)
        self._proving = {channel.name for channel in channels if channel.proves}
        refusals = []
        for channel in channels:
            try:
                if matcher := channel.matcher(query, StoredRows(snapshot, channel.build, scope)):
                    self._matchers[channel.name] = matcher
            except NothingToMatchError as refusal:
                refusals.append(refusal)
        if refusals and not self._matchers:
            raise refusals[0]
        if not self._matchers:
            raise UsageError(f"{' and '.join(channel.name for channel in channels)} cannot answer this query")

    def hits(self, top: int, per: Per) -> list[Hit]:
        count = max(_LEAST_CANDIDATES, _CANDIDATES_PER_HIT * top)
        while True:
            found = [matcher.candidates(count) for matcher in self._matchers.values()]
            spans = {
                self._span(video, time, per) for moments in found for video, time in moments if video in self._files
            }
            fresh, repeats = self._sift(self._rank(sorted(spans, key=lambda s: (s.video, s.start))), top)
            enough = len(fresh) >= top or (len(fresh) + len(repeats) >= top and count >= _REPEAT_CANDIDATES)
            if enough or all(len(moments) < count for moments in found):
                break
            count *= 4
        hits: list[Hit] = []
        for ranked in [*fresh, *repeats][:top]:
            hits.append(self._hit(ranked, min(ranked.score, hits[-1].score) if hits else ranked.score))
        return hits

    def _span(self, video: str, time: float, per: Per) -> Span:
        layout = self._snapshot.video(video).layout
        start, end = layout.passage(time) if per == "shot" else (layout.start, layout.end)
        return Span(video, start, end, time)

    def _rank(self, spans: list[Span]) -> list[_Ranked]:
        evidence = {name: matcher.score(spans) for name, matcher in self._matchers.items() if name not in self._proving}
        scores = fuse(evidence, len(spans))
        ranking = [
            _Ranked(spans[i], scores[i], {name: item for name, items in evidence.items() if (item := items[i])})
            for i in np.argsort(-scores, kind="stable")
        ]
        for name in sorted(self._proving & self._matchers.keys()):
            proofs = self._matchers[name].score([replace(ranked.span, time=ranked.time) for ranked in ranking])
            ranking = [
                _Ranked(ranked.span, ranked.score + proof.score, {name: proof} | ranked.evidence) if proof else ranked
                for ranked, proof in zip(ranking, proofs, strict=True)
            ]
        ranking = [ranked for ranked in ranking if not any(item.barred for item in ranked.evidence.values())]
        return sorted(ranking, key=lambda ranked: -ranked.score)

    def _sift(self, ranking: list[_Ranked], top: int) -> tuple[list[_Ranked], list[_Ranked]]:
        """Fold whole duplicates into the best of them, and set apart repeats of a picture within one video."""
        fresh: list[_Ranked] = []
        repeats: list[_Ranked] = []
        shown: dict[str, list[Array]] = defaultdict(list)
        for ranked in ranking:
            video, look = ranked.span.video, ranked.look
            if len(fresh) >= top and ranked.score < fresh[-1].score - _DUPLICATE_MARGIN:
                break
            if self._folds.absorbs(video, look, may_lead=len(fresh) < top):
                continue
            if look is not None and shown[video] and (np.array(shown[video]) @ look).max() > _SAME_PICTURE:
                repeats.append(ranked)
            elif len(fresh) < top:
                fresh.append(ranked)
                shown[video] += [] if look is None else [look]
        return fresh, repeats

    def _hit(self, ranked: _Ranked, score: float) -> Hit:
        span, evidence, time = ranked.span, ranked.evidence.values(), round(ranked.time, 6)
        start, end = self._snapshot.video(span.video).layout.passage(time)
        files = sorted((not file.is_present(), file.path) for file in self._files[span.video])
        folded = [file.path for video in self._folds.behind(span.video) for file in self._files[video]]
        return Hit(
            path=Path(files[0][1]),
            start=start,
            end=end,
            time=time,
            score=round(float(score), 6),
            channels={name: round(item.score, 6) for name, item in ranked.evidence.items()},
            details={name: dict(item.details) for name, item in ranked.evidence.items() if item.details},
            video=span.video,
            weak=all(item.weak for item in evidence),
            offline=files[0][0],
            duplicates=[Path(path) for path in [*(path for _, path in files[1:]), *folded]],
        )
