"""From a library to its copies, as the user has narrowed them."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace

from shotseek.channels.protocol import Channel
from shotseek.copies.detect import Copies, find_copies
from shotseek.copies.heard import events
from shotseek.copies.lookalikes import without_lookalikes
from shotseek.copies.preference import Preference
from shotseek.copies.spare import Judge
from shotseek.copies.verify import Match
from shotseek.fs.paths import Place, is_under
from shotseek.results import Copy, Piece, Range
from shotseek.store.reader import Snapshot
from shotseek.store.verdicts import Verdicts
from shotseek.store.work import Work

_LEAST_GAP = 0.3


@dataclass(frozen=True)
class Among:
    """Which copies are wanted."""

    file: Place | None = None
    between: Sequence[Place] = ()
    """Two folders, one for each side."""
    only_new: bool = False


def dismiss(library: Place, videos: Sequence[str], *, undo: bool) -> None:
    """Mark a pair of videos "not a match", for good."""
    with Work(library, "not-a-match").editing() as pairs:
        pairs.pop(key := " ".join(sorted(videos)), None)
        pairs |= {} if undo else {key: True}


def _is_wanted(copies: Copies, among: Among, dismissed: Container[str], a: str, b: str) -> bool:
    def lies(video: str, folder: Place) -> bool:
        return any(is_under(str(file.path), str(folder)) for file in copies.holdings[video].files)

    across = not among.between or any(
        lies(x, among.between[0]) and lies(y, among.between[1]) for x, y in ((a, b), (b, a))
    )
    is_new = not among.only_new or a in copies.new or b in copies.new
    return across and is_new and " ".join(sorted((a, b))) not in dismissed


def judged_copies(snapshot: Snapshot, channels: Sequence[Channel], among: Among) -> tuple[Copies, Judge]:
    """The copies, and what proves files among them spare."""
    found, dismissed = find_copies(snapshot, channels, among.file), Work(snapshot.folder, "not-a-match").read()
    matches = [m for m in found.matches if _is_wanted(found, among, dismissed, m.a.video, m.b.video)]
    matched = {footage.video for m in matches for footage in (m.a, m.b)}
    holdings = {
        v: held
        for v, held in found.holdings.items()
        if v in matched or among.file or _is_wanted(found, among, dismissed, v, v)
    }
    found = replace(found, matches=matches, holdings=holdings)
    judge = Judge(found, Verdicts(snapshot.folder), Preference(snapshot.manifest.preferred))
    return without_lookalikes(found, judge), judge


def same_events(snapshot: Snapshot, copies: Copies) -> list[Copy]:
    """Videos that are no copies of each other, but heard the same."""
    held, dismissed = copies.holdings, Work(snapshot.folder, "not-a-match").read()
    copied = {" ".join(sorted((m.a.video, m.b.video))) for m in copies.matches} | dismissed.keys()
    own = [
        video
        for video in sorted(held)
        if video in snapshot.video_rows and copies.of in (None, held[video].files[0].path)
    ]
    return [
        Copy(
            Range(held[a].files[0].path, round(start, 3), round(end, 3)),
            Range(held[b].files[0].path, round(start + offset, 3), round(end + offset, 3)),
            0.9,
            "event",
            sound="same",
        )
        for a, b, start, end, offset in events(snapshot, own)
        if b in held and " ".join(sorted((a, b))) not in copied
    ]


def conform(copies: Copies) -> list[Piece]:
    """One file from start to end: each range with its best source, or with none."""
    own = next(held for held in copies.holdings.values() if held.files[0].path == copies.of)
    seconds, pieces = own.info.seconds, list[Piece]()

    def merit(match: Match) -> tuple[bool, int, int, float]:
        """Another version of the whole edit tells least. Of equal ranges, the fullest picture is nearest the camera."""
        info = copies.holdings[match.b.video].info
        return not match.is_whole, round(match.end - match.start), info.width * info.height, match.score

    for match in sorted(copies.matches, key=merit, reverse=True):
        for start, end in _free(pieces, match.start, match.end):
            since, until = replace(match, start=start, end=end).b_range
            source = Range(copies.holdings[match.b.video].files[0].path, round(since, 3), round(until, 3))
            pieces.append(Piece(round(start, 3), round(end, 3), source, round(match.alignment.time_map.speed, 3)))
    pieces += [Piece(round(start, 3), round(end, 3)) for start, end in _free(pieces, 0, seconds)]
    return sorted(pieces, key=lambda piece: piece.start)


def _free(pieces: Sequence[Piece], start: float, end: float) -> list[tuple[float, float]]:
    free = []
    for piece in sorted(pieces, key=lambda piece: piece.start):
        free.append((start, min(end, piece.start)))
        start = max(start, piece.end)
    return [(since, until) for since, until in (*free, (start, end)) if until - since > _LEAST_GAP]
