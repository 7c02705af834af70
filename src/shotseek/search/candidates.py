"""Turn what the channels propose into the spans that all of them will score."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

from shotseek.channels.protocol import Candidate, Span
from shotseek.query.request import Per
from shotseek.search.ranking import Ranker
from shotseek.store.reader import Snapshot

_LOCATED_SHOTS = 30
"""In how many of the best shots a move is looked for moment by moment."""
_LOCATED_PLACES = 20


@dataclass(frozen=True)
class Pool:
    """The spans of one round of a search, in order of video and time."""

    spans: list[Span]
    widened: list[Span]
    """The same, but with its shot in place of each range that a channel proposed, which may hold no key frame."""
    exact: set[Span]
    """Those that a channel proposed or located, which are hits as they are."""
    proposed: set[Span]


def gather(
    snapshot: Snapshot,
    found: Sequence[Sequence[Candidate]],
    scope: Container[str],
    locator: Ranker | None,
    per: Per,
    top: int,
) -> Pool:
    """The spans that hold the channels' candidates, each once."""
    ranked = [(rank, *_moment(each), each) for candidates in found for rank, each in enumerate(candidates)]
    ranked = sorted((entry for entry in ranked if entry[1] in scope), key=lambda entry: entry[:3])
    records = snapshot.records_of(video for _, video, _, _ in ranked)
    located: dict[Span, list[Span]] = {}
    spans: dict[Span, Span] = {}
    proposed: set[Span] = set()
    shots_left = _LOCATED_SHOTS if per == "shot" else 0
    for _, video, time, candidate in ranked:
        segmentation = records[video].segmentation
        start, end = segmentation.passage(time) if per == "shot" else (0.0, segmentation.end)
        around = Span(video, start, end, time)
        if per == "shot" and isinstance(candidate, Span):
            proposed.add(candidate)
            spans.setdefault(candidate, around)
            continue
        shot = Span(video, *segmentation.shot(time))
        if locator and shots_left and shot not in located:
            located[shot] = locator.locate(shot, max(top, _LOCATED_PLACES))
            shots_left -= bool(located[shot])
        for span in located.get(shot) or [around]:
            spans.setdefault(span, span)
    order = sorted(spans, key=lambda span: (span.video, span.start, span.end))
    return Pool(order, [spans[span] for span in order], proposed.union(*located.values()), proposed)


def _moment(candidate: Candidate) -> tuple[str, float]:
    return (candidate.video, candidate.time) if isinstance(candidate, Span) else candidate
