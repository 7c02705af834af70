"""Group copies by the footage that they share, and work out which files could go."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from shotseek.paths import Place
from shotseek.results import CopyGroup, Member
from shotseek.search.copies import Copies, Holding
from shotseek.search.keeping import serves_for
from shotseek.search.matching import Match, match
from shotseek.urls import Url

_KEEPERS_TRIED = 4


@dataclass(eq=False)
class _Part:
    """A range of one video that is in a copy."""

    holding: Holding
    start: float
    end: float
    linked: list["_Part"] = field(default_factory=list)


def group_copies(copies: Copies) -> list[CopyGroup]:
    """Groups that would free the most come first."""
    direct: dict[tuple[str, str], list[Match]] = defaultdict(list)
    for found in copies.matches:
        direct[found.a.video, found.b.video].append(found)
        direct[found.b.video, found.a.video].append(found.swapped())
    groups = list(_connected(_parts(copies)))
    keeper: dict[str, Holding] = {}

    for parts in groups:
        _choose(parts, direct, keeper)
    frees = _freed(copies, keeper)

    result, pairs = [], defaultdict(list)
    for copy in copies.pairs():
        pairs[copy.a.path].append(copy)
    for parts in groups:
        members = []
        for part in parts:
            holding = part.holding
            best, best_offline = _final(holding, keeper).files[0]
            for path, offline in holding.files:
                covered_by = None if path == best or best_offline else best
                times = round(part.start, 3), round(part.end, 3)
                members.append(
                    Member(path, *times, holding.info, offline, covered_by, frees.pop(path, 0), holding.footage.video)
                )
        members.sort(key=lambda member: member.covered_by is not None)
        among = {member.path for member in members}
        inside = (
            c for m in members for c in pairs[m.path] if c.b.path in among and c.a.start < m.end and m.start < c.a.end
        )
        result.append(CopyGroup(members, list(dict.fromkeys(inside))))
    return sorted(result, key=lambda group: (-sum(m.frees for m in group.members), group.members[0].path))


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
        if len(holding.files) > 1 and copies.of in (None, holding.files[0][0]):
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
            yield sorted(group, key=_promise, reverse=True)


def _promise(part: _Part) -> tuple[bool, bool, int, int, float]:
    """A first guess at the order of merit."""
    info = part.holding.info
    return not part.holding.files[0][1], info.has_sound, round(info.seconds), info.width * info.height, info.size


def _choose(parts: list[_Part], direct: dict[tuple[str, str], list[Match]], keeper: dict[str, Holding]) -> None:
    """Note in `keeper` each video that another serves for."""

    def serves(better: _Part, lesser: _Part) -> bool:
        a, b = better.holding, lesser.holding
        if a is b or a.files[0][1] or not b.footage.is_covered(lesser.start, lesser.end) or _final(a, keeper) is b:
            return False
        time_a, time_b = ((part.start + part.end) / 2 for part in (better, lesser))
        links = direct.get((a.footage.video, b.footage.video)) or match(a.footage, b.footage, time_a, time_b)
        return any(serves_for(a.info, b.info, link) for link in links)

    standing: list[_Part] = []
    for part in parts:
        video = part.holding.footage.video
        if video in keeper:
            continue
        if better := next((other for other in standing[:_KEEPERS_TRIED] if serves(other, part)), None):
            keeper[video] = better.holding
            continue
        for other in standing[:_KEEPERS_TRIED]:
            if serves(part, other):
                keeper[other.holding.footage.video] = part.holding
                standing.remove(other)
        standing.append(part)


def _final(holding: Holding, keeper: dict[str, Holding]) -> Holding:
    while holding.footage.video in keeper:
        holding = keeper[holding.footage.video]
    return holding


def _freed(copies: Copies, keeper: dict[str, Holding]) -> dict[Place, int]:
    """Bytes are freed only when every name of a file goes, and a symbolic link holds none."""
    frees: dict[Place, int] = {}
    for video, holding in copies.holdings.items():
        spare = [path for path, offline in holding.files[0 if video in keeper else 1 :] if not offline]
        names: Counter[tuple[int, int]] = Counter()
        needed = _final(holding, keeper).files[0][0]
        for path in spare:
            if isinstance(path, Url):
                frees[path] = holding.info.size
            elif not path.is_symlink() and (isinstance(needed, Url) or not path.samefile(needed)):
                status = path.stat()
                names[status.st_dev, status.st_ino] += 1
                if names[status.st_dev, status.st_ino] == status.st_nlink:
                    frees[path] = status.st_size
    return frees
