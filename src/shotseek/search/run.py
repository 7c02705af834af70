"""Run a request: plan, gather candidates, rank them, and choose the hits."""

from collections.abc import Collection, Sequence

from shotseek import limits
from shotseek.channels.protocol import Candidate, Channel, Query
from shotseek.errors import NotBuiltError
from shotseek.fs.paths import Place, locate
from shotseek.query import Clip
from shotseek.query.protocol import Part
from shotseek.query.request import Request
from shotseek.results import Hit, Hits
from shotseek.search import coverage, plan
from shotseek.search.browse import passing
from shotseek.search.candidates import gather
from shotseek.search.clips import ClipDescriber
from shotseek.search.conditions import rank
from shotseek.search.diversify import diversify
from shotseek.search.duplicates import Duplicates
from shotseek.search.filters import files_in_scope
from shotseek.search.hits import make_hits
from shotseek.search.ranking import Ranker
from shotseek.search.sequence import find_sequences
from shotseek.store.reader import Snapshot

_LIKE_WEIGHT, _UNLIKE_WEIGHT = 1.5, -1.5
_LEAST_CANDIDATES, _CANDIDATES_PER_HIT = 200, 6
_CONDITION_CANDIDATES = 3
"""What meets several conditions may be the best for none, so each part then proposes this many times more."""
_SEQUENCE_SHARE = 4
"""Each candidate for a step brings its neighbours, so there are this many times fewer."""
_REPEAT_CANDIDATES = 10_000
"""How far to look for other pictures before repeats of one picture fill the list."""


class Search:
    """One request on one commit of a library."""

    def __init__(self, snapshot: Snapshot, request: Request) -> None:
        plan.check_settings(request)
        self._snapshot, self._request = snapshot, request
        self._files = files_in_scope(snapshot, request.filters)
        self._notes: dict[str, str] = {}
        """By the channel that each is about."""

    def hits(self) -> Hits:
        """The best hits, with notes on what the search could not cover."""
        request = self._request
        if not request.every_part:
            return Hits(passing(self._snapshot, self._files, request))
        parts, likes = (request.parts, request.likes) if request.parts else (request.likes[:1], request.likes[1:])
        # Words beside an example ask for something other than the example itself.
        verifies = all(part.is_example for part in request.parts) and (bool(request.parts) or not _is_stored(parts[0]))
        rankers = [self._ranker(part, verifies=verifies) for part in parts]
        feedback = [
            (weight / len(examples) ** 0.5, self._ranker(example, verifies=False))
            for weight, examples in ((_LIKE_WEIGHT, likes), (_UNLIKE_WEIGHT, request.unlikes))
            for example in examples
        ]
        steps = [rankers, *([self._ranker(part, verifies=part.is_example) for part in step] for step in request.then)]
        withouts = [self._ranker(part, verifies=False, by_pictures=True) for part in request.withouts]
        of_moves = any(part.is_move for part in parts)
        hits = Hits(self._find(steps, feedback, withouts, of_moves=of_moves) if self._files else [])
        for part in parts if not request.channels else ():
            self._notes |= coverage.unbuilt_notes(self._snapshot, part, self._scope_of_files())
        hits.notes = (*self._notes.values(), *coverage.provisional_notes(self._snapshot, self._files))
        hits.unbuilt = tuple(self._notes)
        return hits

    def lean_files(self) -> list[Place]:
        """The online files whose rows lack what a published method needs for this request."""
        request, lean = self._request, set[str]()
        for part in request.every_part:
            for channel in plan.channels_for(self._snapshot, request, part):
                lean |= plan.uncovered(self._snapshot, request, channel, self._files) - self._snapshot.lacking(
                    channel.build
                )
        return [locate(file.path) for video in sorted(lean) for file in self._files[video] if file.is_present()]

    def _ranker(self, part: Part, *, verifies: bool, by_pictures: bool = False) -> Ranker:
        snapshot, request = self._snapshot, self._request
        try:
            channels = plan.channels_for(snapshot, request, part)
        except NotBuiltError:
            part.check()  # Nobody should build a channel for a query that is itself at fault.
            raise
        channels = [channel for channel in channels if verifies or not channel.proves] or channels
        channels = [channel for channel in channels if not (by_pictures and channel.sparse)] or channels
        query = Query(part.name, part.load(ClipDescriber(snapshot, channels)), request.method)
        return Ranker(snapshot, query, {channel: self._scope(channel) for channel in channels}, request.blend)

    def _scope(self, channel: Channel) -> Collection[str] | None:
        lacking = plan.uncovered(self._snapshot, self._request, channel, self._files)
        if lacking and not (channel.finds and not self._request.channels):
            covered = f"{len(self._files) - len(lacking):,} of the {len(self._files):,} videos here"
            self._notes[channel.name] = (
                f"The {channel.name} channel covers only {covered}: run shotseek index on the others."
            )
        if lacking and self._request.method == "paper":
            return self._files.keys() - lacking
        return self._scope_of_files()

    def _scope_of_files(self) -> Collection[str] | None:
        return None if len(self._files) == len(self._snapshot.video_rows) else self._files.keys()

    def _find(
        self, steps: list[list[Ranker]], feedback: list[tuple[float, Ranker]], withouts: list[Ranker], *, of_moves: bool
    ) -> list[Hit]:
        """Ask for ever more candidates, until there are enough hits or no more to be had."""
        request, rankers, top = self._request, steps[0], self._request.top or limits.TOP
        locator = next((ranker for ranker in rankers if ranker.locates and len(steps) == 1), None)
        least = _LEAST_CANDIDATES // min(3, max(1, rankers[0].channel_count - 1))
        count = max(least, _CANDIDATES_PER_HIT * (request.top or 0))
        count *= _CONDITION_CANDIDATES if len(rankers) > 1 or withouts else 1
        count //= _SEQUENCE_SHARE if len(steps) > 1 else 1
        while True:
            found = [_candidates(own, feedback if own is rankers else [], count) for own in steps]
            if len(steps) > 1:
                ranking = find_sequences(self._snapshot, steps, withouts, found, self._files, request.gap)
                ranking = list({r.span.video: r for r in ranking[::-1]}.values()) if request.per == "video" else ranking
                ranking.sort(key=lambda ranked: -ranked.score)
            else:
                pool = gather(
                    self._snapshot, found[0], self._files, locator, request.per, request.top or _LEAST_CANDIDATES
                )
                ranking = rank(pool, rankers, feedback, withouts, whole_videos=request.per == "video")
            # Once most of the candidates are under the bar, more of them would be too.
            relevant = [ranked for ranked in ranking if ranked.relevance >= request.min_relevance]
            is_drained = len(relevant) < len(ranking) / 3 or all(len(each) < count for own in found for each in own)
            kept = [r for r in relevant if request.lengths[0] <= r.span.end - r.span.start <= request.lengths[1]]
            duplicates = Duplicates(self._snapshot)
            chosen = diversify(kept, top, duplicates, of_moves=of_moves)
            hits, out_of_good = chosen.in_order(), any(ranked.weak for ranked in chosen.novel)
            enough = len(chosen.novel) >= top or (len(hits) >= top and (out_of_good or count >= _REPEAT_CANDIDATES))
            if enough or is_drained or count >= limits.TOP * _CANDIDATES_PER_HIT:
                return make_hits(self._snapshot, self._files, hits[:top], duplicates, locator)
            count *= 4


def _candidates(rankers: list[Ranker], feedback: list[tuple[float, Ranker]], count: int) -> list[Sequence[Candidate]]:
    """Only what a sparse part matches can be a hit, so beside one the other parts need propose nothing."""
    proposing = [ranker for ranker in rankers if ranker.is_sparse] or [*rankers, *(r for w, r in feedback if w > 0)]
    return [candidates for ranker in proposing for candidates in ranker.candidates(count)]


def _is_stored(part: Part) -> bool:
    """Whether an example is a hit, whose user wants more like it and not it again."""
    return isinstance(part, Clip) and part.path is None
