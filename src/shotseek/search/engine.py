"""From a query to ranked hits."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from shotseek.arrays import Array
from shotseek.channels.protocol import Span
from shotseek.fs.paths import locate
from shotseek.results import Hit
from shotseek.search.browse import in_preferred_order
from shotseek.search.folds import Folds
from shotseek.search.fusion import standardise
from shotseek.search.ranking import Ranked, Ranker
from shotseek.store.catalog import FileRecord
from shotseek.store.reader import Snapshot

Per = Literal["shot", "video"]

_LEAST_CANDIDATES, _CANDIDATES_PER_HIT = 200, 6
_REPEAT_CANDIDATES = 10_000
"""How far to look for other pictures before repeats of one picture fill the list."""
_SAME_PICTURE = 0.93
_DUPLICATE_MARGIN = 0.05
"""How far below the last hit to look for its duplicates."""
_LOCATED_SHOTS = 30


class Search:
    """`feedback` holds examples, each with a weight: above 0 for more like it, and below for less."""

    def __init__(
        self,
        snapshot: Snapshot,
        files: Mapping[str, list[FileRecord]],
        ranker: Ranker,
        feedback: Sequence[tuple[float, Ranker]] = (),
    ) -> None:
        self._snapshot, self._files, self._ranker, self._feedback = snapshot, files, ranker, feedback
        self._folds = Folds(snapshot)
        self._located: set[Span] = set()

    def hits(self, top: int, per: Per) -> list[Hit]:
        count = max(_LEAST_CANDIDATES // min(3, max(1, self._ranker.voices - 1)), _CANDIDATES_PER_HIT * top)
        askers = [self._ranker, *(ranker for weight, ranker in self._feedback if weight > 0)]
        while True:
            found = [moments for ranker in askers for moments in ranker.candidates(count)]
            fresh, repeats = self._sift(self._rank(self._pool(found, per, top)), top)
            enough = len(fresh) >= top or (len(fresh) + len(repeats) >= top and count >= _REPEAT_CANDIDATES)
            if enough or all(len(moments) < count for moments in found):
                break
            count *= 4
        hits: list[Hit] = []
        for ranked in [*fresh, *repeats][:top]:
            hits.append(self._hit(ranked, min(ranked.score, hits[-1].score) if hits else ranked.score, top))
        return hits

    def _pool(self, found: list[list[tuple[str, float]]], per: Per, top: int) -> list[Span]:
        """The spans that hold the channels' candidates, each once."""
        by_rank = sorted(
            (rank, *moment) for moments in found for rank, moment in enumerate(moments) if moment[0] in self._files
        )
        located: dict[Span, list[Span]] = {}
        spans: dict[Span, None] = {}
        shots_left = _LOCATED_SHOTS if per == "shot" and self._ranker.locates else 0
        records = self._snapshot.records_of(video for _, video, _ in by_rank)
        for _, video, time in by_rank:
            layout = records[video].layout
            shot = Span(video, *layout.shot(time))
            if shots_left and shot not in located:
                located[shot] = self._ranker.locate(shot, max(top, 20))
                self._located.update(located[shot])
                shots_left -= bool(located[shot])
            bounds = layout.passage(time) if per == "shot" else (layout.start, layout.end)
            spans |= dict.fromkeys(located.get(shot) or [Span(video, *bounds, time)])
        return sorted(spans, key=lambda span: (span.video, span.start))

    def _rank(self, spans: list[Span]) -> list[Ranked]:
        ranking = self._ranker.rank(spans)
        if not self._feedback or not ranking:
            return ranking
        scores = np.array([ranked.score for ranked in ranking])
        spread = scores.std() or 1
        for weight, ranker in self._feedback:
            likeness = {ranked.span: ranked.score for ranked in ranker.rank(spans)}
            standard = standardise(np.array([likeness.get(ranked.span, np.nan) for ranked in ranking]))
            # Being far from a bad example is no merit.
            scores += spread * weight * (standard if weight > 0 else np.maximum(standard, 0))
        return [replace(ranking[i], score=scores[i]) for i in np.argsort(-scores, kind="stable")]

    def _sift(self, ranking: list[Ranked], top: int) -> tuple[list[Ranked], list[Ranked]]:
        """Fold whole duplicates into the best of them, and set apart repeats of a picture within one video."""
        fresh: list[Ranked] = []
        repeats: list[Ranked] = []
        shown: dict[str, list[Array]] = defaultdict(list)
        for ranked in ranking:
            video, look = ranked.span.video, ranked.look
            if len(fresh) >= top and ranked.score < fresh[-1].score - _DUPLICATE_MARGIN:
                break
            if self._folds.absorbs(video, look, may_lead=len(fresh) < top):
                continue
            # Each time that a move is made, and each move of the camera, is news though the picture is the same.
            news = look is None or ranked.span in self._located or self._ranker.names_a_move
            if not news and shown[video] and (np.array(shown[video]) @ look).max() > _SAME_PICTURE:
                repeats.append(ranked)
            elif len(fresh) < top:
                fresh.append(ranked)
                shown[video] += [] if look is None else [look]
        return fresh, repeats

    def _range(self, ranked: Ranked, top: int) -> tuple[float, float]:
        span, time, layout = ranked.span, ranked.time, self._snapshot.video(ranked.span.video).layout
        if span in self._located:
            return max(span.start, 0), span.end
        places = self._ranker.locate(Span(span.video, *layout.shot(time)), top) if self._ranker.locates else []
        return next(((max(p.start, 0), p.end) for p in places if p.start <= time < p.end), None) or layout.passage(time)

    def _hit(self, ranked: Ranked, score: float, top: int) -> Hit:
        video, evidence, weights = ranked.span.video, ranked.evidence, self._ranker.weights
        files = [(not file.is_present(), file.path) for file in in_preferred_order(self._snapshot, self._files[video])]
        folded = [file.path for other in self._folds.behind(video) for file in self._files[other]]
        start, end = self._range(ranked, min(top, 3))
        return Hit(
            path=locate(files[0][1]),
            start=start,
            end=end,
            time=round(ranked.time, 6),
            score=round(float(score), 6),
            channels={name: round(item.score, 6) for name, item in evidence.items()},
            video=video,
            weak=all(item.weak for name, item in evidence.items() if weights.get(name, 1) >= 0.2),
            offline=files[0][0],
            duplicates=[locate(path) for path in [*(path for _, path in files[1:]), *folded]],
            weights={name: round(weights[name], 3) for name in evidence if name in weights},
            details={name: dict(item.details) for name, item in evidence.items() if item.details},
        )
