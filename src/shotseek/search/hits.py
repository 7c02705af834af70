"""Turn ranked spans into hits, each linked to the best file that holds it."""

from collections.abc import Mapping, Sequence

from shotseek.channels.protocol import Span
from shotseek.fs.paths import locate
from shotseek.media.pictures import Box
from shotseek.results import Hit, Step
from shotseek.search.browse import in_preferred_order
from shotseek.search.conditions import Ranked
from shotseek.search.duplicates import Duplicates
from shotseek.search.ranking import Ranker
from shotseek.store.catalog import FileRecord
from shotseek.store.reader import Snapshot

_PLACES = 3
_SAME_SECONDS = 0.1
"""A duplicate whose length is this close has the same times."""


def make_hits(
    snapshot: Snapshot,
    files: Mapping[str, list[FileRecord]],
    chosen: Sequence[Ranked],
    duplicates: Duplicates,
    locator: Ranker | None,
) -> list[Hit]:
    """The hits in this order. A score is lowered where it would rise down the list."""
    hits: list[Hit] = []
    for ranked in chosen:
        best, *others = _files(snapshot, files, ranked, duplicates)
        start, end = _range(snapshot, ranked, locator)
        video, evidence = best.video or "", ranked.evidence
        hits.append(
            Hit(
                path=locate(best.path),
                start=start,
                end=end
                if ranked.snippet or start >= snapshot.video(video).info.seconds
                else min(end, snapshot.video(video).info.seconds),
                time=round(ranked.time, 6),
                score=min(round(ranked.score, 6), hits[-1].score) if hits else round(ranked.score, 6),
                channels={name: round(item.score, 6) for name, item in evidence.items()},
                video=video,
                weak=ranked.weak,
                offline=not best.is_present(),
                duplicates=[locate(file.path) for file in others],
                weights={name: round(ranked.weights[name], 3) for name in evidence if name in ranked.weights},
                details={name: dict(item.details) for name, item in evidence.items() if item.details},
                relevance=round(ranked.relevance, 4),
                snippet=ranked.snippet,
                steps=[
                    Step(s.span.start, s.span.end, round(s.time, 6), round(s.relevance, 4), s.snippet)
                    for s in ranked.steps
                ],
                box=_box(ranked),
            )
        )
    return hits


def _box(ranked: Ranked) -> Box | None:
    """That of a channel which is as sure of the hit as any."""
    for item in ranked.evidence.values():
        if "width" in item.details and item.chance >= 0.75 * ranked.relevance:
            x, y, width, height = (float(item.details[name]) for name in ("x", "y", "width", "height"))
            return x, y, width, height
    return None


def _files(
    snapshot: Snapshot, files: Mapping[str, list[FileRecord]], ranked: Ranked, duplicates: Duplicates
) -> list[FileRecord]:
    """Every file that holds a hit.

    The first is online, has the same times, and is the fullest and then the original.
    """
    own = snapshot.video(ranked.span.video)
    held = in_preferred_order(
        snapshot, [file for video in (own.video, *duplicates.behind(own.video)) for file in files[video]]
    )

    def demerit(file: FileRecord) -> tuple[bool, bool, bool, int]:
        info = snapshot.video(file.video or "").info
        other = file.video != own.video and (
            bool(ranked.snippet) or abs(info.seconds - own.info.seconds) > _SAME_SECONDS
        )
        return other, not file.is_present(), not info.has_sound, -info.width * info.height

    return sorted(held, key=demerit) if len(held) > 1 else held


def _range(snapshot: Snapshot, ranked: Ranked, locator: Ranker | None) -> tuple[float, float]:
    span, time, segmentation = ranked.span, ranked.time, snapshot.video(ranked.span.video).segmentation
    if ranked.is_exact:
        return max(span.start, 0), span.end
    lead = next(iter(ranked.evidence.values()), None)
    if lead and lead.snippet and "start" in lead.details:
        return float(lead.details["start"]), float(lead.details["end"])
    places = locator.locate(Span(span.video, *segmentation.shot(time)), _PLACES) if locator else []
    return next(((max(p.start, 0), p.end) for p in places if p.start <= time < p.end), None) or segmentation.passage(
        time
    )
