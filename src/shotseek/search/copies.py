"""Copies within a library, or of one file."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations

from shotseek.channels.fingerprint.channel import Fingerprint
from shotseek.channels.fingerprint.trace import Trace
from shotseek.channels.protocol import Channel
from shotseek.errors import AccessError
from shotseek.media.identity import content_id, variant_id
from shotseek.media.probe import probe
from shotseek.media.reading import Source
from shotseek.paths import Place, locate
from shotseek.results import Copy, Range, VideoInfo
from shotseek.search.clips import describe_file, indexed_as
from shotseek.search.finder import Finder, Tables
from shotseek.search.folds import stored_footage
from shotseek.search.matching import Footage, Match
from shotseek.store.records import FileRecord
from shotseek.store.snapshot import Snapshot

_BATCH_SECONDS = 3600
_ALL_PAIRS = 4
"""More identical files than this are each paired with the first alone."""


@dataclass(frozen=True)
class Holding:
    """A video, and the files that hold it: those that are online first."""

    footage: Footage
    info: VideoInfo
    files: list[tuple[Place, bool]]
    """Each with whether it is offline."""


@dataclass(frozen=True)
class Copies:
    holdings: Mapping[str, Holding]
    matches: list[Match]
    of: Place | None

    def pairs(self) -> list[Copy]:
        copies = []
        for holding in self.holdings.values():
            ranges = [Range(path, 0.0, holding.info.seconds) for path, _ in holding.files]
            if self.of:
                twins = [(own, other) for own in ranges if own.path == self.of for other in ranges if other != own]
            else:
                twins = (
                    list(combinations(ranges, 2)) if len(ranges) <= _ALL_PAIRS else [(ranges[0], r) for r in ranges[1:]]
                )
            copies += [Copy(a, b, 1.0, "identical") for a, b in twins]
        for match in self.matches:
            a = Range(self.of or self.holdings[match.a.video].files[0][0], round(match.start, 3), round(match.end, 3))
            start, end = (round(time, 3) for time in match.b_range)
            others = self.holdings[match.b.video].files[: None if self.of else 1]
            score = round(min(match.score, 0.999), 3)
            copies += [
                Copy(a, Range(p, start, end), score, "whole" if match.is_whole else "partial") for p, _ in others
            ]
        return sorted(copies, key=lambda copy: (copy.a.path, copy.a.start, -copy.score, copy.b.path))


def find_copies(snapshot: Snapshot, channels: Sequence[Channel], file: Place | None) -> Copies:
    holdings = {video: held for video in snapshot.files_of if (held := _holding(snapshot, video)).files}
    query = _query(snapshot, channels, file, holdings) if file else None
    # Sources tend to be longer than what is cut from them, so they enter the index first.
    order = sorted(holdings.keys() - {query[0].video if query else ""}, key=lambda v: (-holdings[v].info.seconds, v))
    finder, matches = Finder(), []
    for video, tables in _with_tables(snapshot, channels, order):
        footage = holdings[video].footage
        found = [] if query else finder.find(footage, tables)
        finder.add(footage, tables, found)
        matches += found
    return Copies(holdings, finder.find_all(*query) if query else matches, file)


def _holding(snapshot: Snapshot, video: str) -> Holding:
    records = snapshot.files_of[video]
    stereo = snapshot.video(video).info.stereo
    states = sorted(
        (state, file.path) for file in records if (state := _is_offline(file, stereo, len(records) > 1)) is not None
    )
    files = [(locate(path), offline) for offline, path in states]
    footage = replace(
        stored_footage(snapshot, video),
        source=next((Source(path, stereo) for path, offline in files if not offline), None),
    )
    return Holding(footage, snapshot.video(video).info, files)


def _is_offline(file: FileRecord, stereo: str | None, has_twin: bool) -> bool | None:
    """`None` for a file that has been edited since it was indexed, of which nothing is known."""
    with suppress(OSError, AccessError):
        now = locate(file.path).stat()
        if (now.st_size, now.st_mtime_ns, now.st_ctime_ns) == file.stamp and (file.hashed or not has_twin):
            return False
        if now.st_size == file.size and variant_id(content_id(locate(file.path)), stereo) == file.video:
            return False
        return True if file.offline else None
    return True


def _query(
    snapshot: Snapshot, channels: Sequence[Channel], file: Place, holdings: dict[str, Holding]
) -> tuple[Footage, Tables]:
    """Adds the file to the holdings."""
    probed = probe(file, snapshot.head.claim_of(str(file)))
    info, source = probed.info, Source(file, probed.info.stereo)
    video = indexed_as(snapshot, file) or variant_id(content_id(file), info.stereo)
    if held := holdings.get(video):
        files = [(file, False), *(entry for entry in held.files if entry[0] != file)]
        holdings[video] = Holding(replace(held.footage, source=source), held.info, files)
        return holdings[video].footage, next(_with_tables(snapshot, channels, [video]))[1]
    found = describe_file(file, probed, channels)
    tables = {channel.name: found.rows[channel.build] for channel in channels}
    footage = Footage(video, Trace.of(tables[Fingerprint.name], 0, found.layout.end), found.layout.cuts, source)
    holdings[video] = Holding(footage, replace(info, seconds=found.layout.end), [(file, False)])
    return footage, tables


def _with_tables(
    snapshot: Snapshot, channels: Sequence[Channel], videos: Sequence[str]
) -> Iterator[tuple[str, Tables]]:
    """Rows are read an hour of video at a time."""
    batch: list[str] = []
    seconds = 0.0
    for number, video in enumerate(videos, 1):
        batch.append(video)
        seconds += snapshot.video(video).info.seconds
        if seconds >= _BATCH_SECONDS or number == len(videos):
            rows = {channel.name: snapshot.rows_of(channel.build, batch) for channel in channels}
            yield from ((one, {name: of[one] for name, of in rows.items() if one in of}) for one in batch)
            batch, seconds = [], 0.0
