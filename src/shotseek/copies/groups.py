"""Group copies by the footage that they share, with the advice on each file."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

import xxhash

from shotseek.copies.detect import Copies, Holding
from shotseek.copies.files import File, Sighting, link_count, sight
from shotseek.copies.spare import Advice, Judge
from shotseek.fs.paths import Place
from shotseek.results import Copy, CopyGroup, Member, Range

_ALL_PAIRS = 4
"""More identical files than this are each paired with the first alone."""
_OWN_FOOTAGE = "has footage of its own"


@dataclass(eq=False)
class _Part:
    """A range of one video that is in a copy."""

    holding: Holding
    start: float
    end: float
    linked: list["_Part"] = field(default_factory=list)


def group_copies(copies: Copies, judge: Judge) -> list[CopyGroup]:
    """Groups that would free the most come first, and in each the files that are kept for others."""
    groups = list(_connected(_parts(copies)))
    advice = _advice(groups, judge)
    frees, pairs = _freed(advice), defaultdict(list)
    for copy in _pairs(copies, advice, judge):
        pairs[copy.a.path].append(copy)
    keepers = {each.other.path for each in advice.values() if each.is_spare}
    result = []
    for parts in groups:
        members = [
            _member(part, file, advice.get(file), frees.pop(file, 0)) for part in parts for file in part.holding.files
        ]
        members.sort(key=lambda member: (member.covered_by is not None, member.path not in keepers))
        among = {member.path for member in members}
        inside = (
            c for m in members for c in pairs[m.path] if c.b.path in among and c.a.start < m.end and m.start < c.a.end
        )
        result.append(CopyGroup(members, list(dict.fromkeys(inside))))
    return sorted(result, key=lambda group: (-sum(m.frees for m in group.members), group.members[0].path))


def list_copies(copies: Copies, judge: Judge) -> list[Copy]:
    """The pairs of ranges, each with which file is spare or how the two differ."""
    return _pairs(copies, _advice(list(_connected(_parts(copies))), judge), judge)


def rechecked(groups: Sequence[CopyGroup]) -> list[CopyGroup]:
    """The same groups, without the advice that rests on a file that has changed or gone since it was given."""
    members = [member for group in groups for member in group.members]
    keepers = {member.covered_by for member in members}
    advised = (member for member in members if member.covered_by or member.path in keepers)
    changed = {member.path for member in advised if _stamp(sight(member.path)) != member.stamp}

    def member_now(member: Member) -> Member:
        if not member.covered_by or not {member.path, member.covered_by} & changed:
            return member
        whose = "has" if member.path in changed else "is not proven: the other file has"
        return replace(member, covered_by=None, frees=0, differences=(f"{whose} changed or gone since",))

    def copy_now(copy: Copy) -> Copy:
        return replace(copy, spare=None) if {copy.a.path, copy.b.path} & changed else copy

    return [CopyGroup(list(map(member_now, group.members)), list(map(copy_now, group.copies))) for group in groups]


def _stamp(seen: Sighting | None) -> str:
    return xxhash.xxh3_64_hexdigest(repr(seen).encode()) if seen else ""


def _advice(groups: list[list[_Part]], judge: Judge) -> dict[File, Advice]:
    """Groups that share a video are judged together, so that what one keeps is never spare in another."""
    families: dict[str, set[str]] = {}
    holdings = {part.holding.footage.video: part.holding for parts in groups for part in parts}
    for parts in groups:
        family = set[str]().union(*(families.get(video, {video}) for video in (p.holding.footage.video for p in parts)))
        families |= dict.fromkeys(family, family)
    advice: dict[File, Advice] = {}
    for family in {id(family): family for family in families.values()}.values():
        advice |= judge.advise(file for video in family for file in holdings[video].files)
    return advice


def _member(part: _Part, file: File, advice: Advice | None, frees: int) -> Member:
    return Member(
        path=file.path,
        start=round(part.start, 3),
        end=round(part.end, 3),
        info=part.holding.info,
        offline=file.offline,
        covered_by=advice.other.path if advice and advice.is_spare else None,
        frees=frees,
        video=file.video,
        differences=tuple(advice.differences) if advice else (_OWN_FOOTAGE,),
        compared_with=advice.other.path if advice else None,
        stamp=_stamp(file.seen),
    )


def _pairs(copies: Copies, advice: Mapping[File, Advice], judge: Judge) -> list[Copy]:
    def judged(a: File, b: File, copy: Copy) -> Copy:
        spares = [file for file in (a, b) if file in advice and advice[file].is_spare]
        if spares:
            held = (file.path for file in spares if advice[file].other in (a, b))
            return replace(copy, spare=next(held, None))
        differences = (
            f"{file.path.name} {difference}"
            for kept, file in ((b, a), (a, b))
            for difference in (judge.differences(kept, file) if file in advice else [_OWN_FOOTAGE])
        )
        return replace(copy, differences=tuple(differences))

    found = []
    for holding in copies.holdings.values():
        for a, b in _twins(holding.files, copies.of):
            ranges = (Range(file.path, 0.0, holding.info.seconds) for file in (a, b))
            found.append(
                judged(
                    a,
                    b,
                    Copy(
                        next(ranges),
                        next(ranges),
                        1.0,
                        "identical",
                        sound="same" if holding.info.has_sound else "absent",
                    ),
                )
            )
    for match in copies.matches:
        a, (start, end) = copies.holdings[match.a.video].files[0], match.b_range
        own = Range(a.path, round(match.start, 3), round(match.end, 3))
        for b in copies.holdings[match.b.video].files[: None if copies.of else 1]:
            theirs = Range(b.path, round(start, 3), round(end, 3))
            score = round(min(match.score, 0.999), 3)
            found.append(
                judged(
                    a,
                    b,
                    Copy(
                        own,
                        theirs,
                        score,
                        "whole" if match.is_whole else "partial",
                        sound=match.sound,
                        speed=round(match.alignment.time_map.speed, 3),
                    ),
                )
            )
    return sorted(found, key=lambda copy: (copy.a.path, copy.a.start, -copy.score, copy.b.path))


def _twins(files: list[File], of: Place | None) -> list[tuple[File, File]]:
    if of and files[0].path != of:
        return []
    return list(combinations(files, 2)) if len(files) <= _ALL_PAIRS and not of else [(files[0], f) for f in files[1:]]


def _parts(copies: Copies) -> list[_Part]:
    parts: dict[str, list[_Part]] = defaultdict(list)

    def part(video: str, start: float, end: float) -> _Part:
        for known in parts[video]:
            if min(end, known.end) - max(start, known.start) > 0.5 * max(end - start, known.end - known.start):
                known.start, known.end = min(start, known.start), max(end, known.end)
                return known
        parts[video].append(_Part(copies.holdings[video], start, end))
        return parts[video][-1]

    for video, holding in copies.holdings.items():
        if len(holding.files) > 1 and copies.of in (None, holding.files[0].path):
            part(video, 0, holding.info.seconds)
    for found in copies.matches:
        a, b = part(found.a.video, found.start, found.end), part(found.b.video, *found.b_range)
        a.linked.append(b)
        b.linked.append(a)
    return [part for video in sorted(parts) for part in parts[video]]


def _connected(parts: list[_Part]) -> Iterator[list[_Part]]:
    seen: set[_Part] = set()
    for first in parts:
        if first not in seen:
            seen.add(first)
            group = [first]
            for part in group:
                group += [other for other in dict.fromkeys(part.linked) if other not in seen]
                seen.update(part.linked)
            yield sorted(group, key=lambda part: (-part.holding.info.seconds, part.holding.files[0].path))


def _freed(advice: Mapping[File, Advice]) -> dict[File, int]:
    """Bytes are freed only when every hard link to a file goes."""
    names: dict[tuple[str, str], set[str]] = defaultdict(set)
    frees = {}
    for file, each in advice.items():
        if (
            each.is_spare
            and (seen := file.seen)
            and seen.real not in (known := names[seen.device, seen.inode or seen.real])
        ):
            known.add(seen.real)
            frees[file] = seen.size if len(known) == link_count(file.path) else 0
    return frees
