"""Find things in order, across shots or inside one."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Container, Sequence
from itertools import pairwise

import numpy as np

from shotseek.arrays import Array, log_odds
from shotseek.channels.protocol import Candidate, Span
from shotseek.search import fusion
from shotseek.search.candidates import Pool
from shotseek.search.conditions import Ranked, rank
from shotseek.search.ranking import Ranker
from shotseek.shots.segmentation import Segmentation
from shotseek.store.reader import Snapshot

_CELLS_A_SIDE = 8
"""So many key frames before and after a candidate are looked at for each other step, if they lie within the gap."""
_SAME_CELL = 4.0
"""What a sequence loses, in deviations, where one key frame has to show two steps, so that their order is unknown."""


def find_sequences(
    snapshot: Snapshot,
    steps: Sequence[Sequence[Ranker]],
    withouts: Sequence[Ranker],
    found: Sequence[Sequence[Sequence[Candidate]]],
    scope: Container[str],
    gap: float,
) -> list[Ranked]:
    """The best chains around each step's candidates, of which no two share a moment. The best comes first."""
    pool = _cells(snapshot, found, scope, gap)
    ranked = [{each.span: each for each in rank(pool, rankers, [], withouts, whole_videos=False)} for rankers in steps]
    merits = np.array([_merits([own.get(span) for span in pool.spans]) for own in ranked])
    times = np.array([[own[span].time if span in own else span.time for span in pool.spans] for own in ranked])
    by_video = defaultdict(list)
    for place, span in enumerate(pool.spans):
        by_video[span.video].append(place)
    chains = []
    for places in by_video.values():
        spans, taken = [pool.spans[place] for place in places], list[tuple[float, float]]()
        for merit, chain in _chains(spans, merits[:, places], times[:, places], gap):
            start, end = spans[chain[0]].start, spans[chain[-1]].end
            if all(end <= since or until <= start for since, until in taken):
                taken.append((start, end))
                chains.append(_joined(snapshot, merit, [own[spans[n]] for own, n in zip(ranked, chain, strict=True)]))
    return sorted(chains, key=lambda chain: -chain.score)


def _merits(ranked: Sequence[Ranked | None]) -> Array:
    """A step's standard scores, with diminishing returns so that one fine step does not excuse a missing one."""
    scores = np.array([each.score if each else np.nan for each in ranked])
    odds = log_odds(np.array([each.relevance if each else 0 for each in ranked]))
    merits = fusion.standardise(scores) + 0.5 * np.minimum(odds, 1).clip(-8)
    return np.where(np.isnan(scores), -np.inf, merits)


def _cell(segmentation: Segmentation, video: str, number: int) -> Span:
    """The part of a shot that is nearer one key frame than any other."""
    keys = segmentation.key_frames
    start, end = segmentation.shot(keys[number])
    start = max(start, (keys[number - 1] + keys[number]) / 2) if number and keys[number - 1] >= start else start
    end = (keys[number] + keys[number + 1]) / 2 if number + 1 < len(keys) and keys[number + 1] < end else end
    return Span(video, round(start, 6), round(end, 6), keys[number])


def _cells(
    snapshot: Snapshot, found: Sequence[Sequence[Sequence[Candidate]]], scope: Container[str], gap: float
) -> Pool:
    numbers, proposed = defaultdict[str, set[int]](set), set[Span]()
    for step, lists in enumerate(found):
        moments = []
        for each in (each for candidates in lists for each in candidates):
            video, time = (each.video, each.time) if isinstance(each, Span) else each
            if video in scope:
                moments.append((video, time))
                proposed |= {each} if isinstance(each, Span) else set()
        records, later = snapshot.records_of(video for video, _ in moments), len(found) - 1 - step
        for video, time in moments:
            keys = records[video].segmentation.key_frames
            at = bisect_left(keys, time)
            first = max(at - step * _CELLS_A_SIDE, bisect_left(keys, time - step * gap) - 2 * step, 0)
            last = min(at + 1 + later * _CELLS_A_SIDE, bisect_right(keys, time + later * gap) + 2 * later, len(keys))
            numbers[video].update(range(min(first, max(at - 1, 0)), last))
    spans = {
        span: Span(span.video, *snapshot.video(span.video).segmentation.passage(span.time), span.time)
        for span in proposed
    }
    for video, own in numbers.items():
        spans |= {(cell := _cell(snapshot.video(video).segmentation, video, number)): cell for number in own}
    order = sorted(spans, key=lambda span: (span.video, span.start, span.end))
    return Pool(order, [spans[span] for span in order], proposed, proposed)


def _chains(spans: Sequence[Span], merits: Array, times: Array, gap: float) -> list[tuple[float, list[int]]]:
    """The best chain that ends at each span, best first, by dynamic programming."""
    starts, ends = np.array([(span.start, span.end) for span in spans]).T
    totals, chains = merits[0], [[place] for place in range(len(spans))]
    for step in range(1, len(merits)):
        follows = (times[step] > times[step - 1][:, None]) & (starts - ends[:, None] <= gap)
        costs = np.where(follows, 0, np.where(np.eye(len(spans), dtype=bool), _SAME_CELL, np.inf))
        options = totals[:, None] - costs
        totals = options.max(axis=0) + merits[step]
        chains = [[*chains[before], place] for place, before in enumerate(options.argmax(axis=0))]
    return [
        (float(totals[n]) / len(merits), chains[n])
        for n in np.argsort(-totals, kind="stable")
        if np.isfinite(totals[n])
    ]


def _joined(snapshot: Snapshot, merit: float, steps: list[Ranked]) -> Ranked:
    first, last = steps[0].span, steps[-1].span
    segmentation = snapshot.video(first.video).segmentation
    start = first.start if steps[0].is_exact else min(first.start, segmentation.passage(first.time)[0])
    end = last.end if steps[-1].is_exact else max(last.end, segmentation.passage(last.time)[1])
    unordered = any(a.span == b.span and a.time == b.time for a, b in pairwise(steps))
    relevance = float(np.prod([step.relevance for step in steps]) ** (1 / len(steps))) * (0.45 if unordered else 1)
    span = Span(first.video, start, max(end, first.end), steps[0].time)
    return Ranked(span, merit, relevance, steps[0].evidence, steps[0].weights, True, steps)
