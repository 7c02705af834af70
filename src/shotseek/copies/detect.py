"""Copies within a library, or of one file."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from shotseek.channels.fingerprint.channel import Fingerprint, stored_sequence
from shotseek.channels.fingerprint.sequence import ThumbnailSequence
from shotseek.channels.pipeline import describe_file
from shotseek.channels.protocol import Channel
from shotseek.copies.candidates import Finder, Tables
from shotseek.copies.files import File, current_file, sight
from shotseek.copies.preference import Preference
from shotseek.copies.verify import Footage, Match
from shotseek.fs.paths import Place
from shotseek.media.identity import content_ids, variant_id
from shotseek.media.probe import probe
from shotseek.media.reading import Source
from shotseek.notation import count
from shotseek.results import VideoInfo
from shotseek.store.reader import Snapshot
from shotseek.store.rows import StoredRows

_BATCH_SECONDS = 3600

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Holding:
    """A video, and the files that hold it: the one to link to first."""

    footage: Footage
    info: VideoInfo
    files: list[File]
    depth: str | None = None
    """The content id of the depth beside it."""


@dataclass(frozen=True)
class Copies:
    """The videos that were compared, and the ranges that they share."""

    holdings: Mapping[str, Holding]
    matches: list[Match]
    of: Place | None
    """The one file whose copies these are, if not the whole library's."""


def find_copies(snapshot: Snapshot, channels: Sequence[Channel], file: Place | None) -> Copies:
    """The ranges whose pictures are the same footage, within the library or between it and a file."""
    preference = Preference(snapshot.manifest.preferred)
    if waiting := snapshot.provisional:
        log.warning(
            "Copies are not yet sought in %s with only a first pass: run shotseek index", count(len(waiting), "video")
        )
    compared = (video for video in snapshot.files_of if video not in waiting and snapshot.video(video).info.width)
    holdings = {video: held for video in compared if (held := _holding(snapshot, video, preference)).files}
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


def stored_footage(snapshot: Snapshot, video: str, source: Source | None = None) -> Footage:
    """An indexed video, ready to be aligned. Without a `source` nothing is decoded."""
    sequence = stored_sequence(StoredRows(snapshot, Fingerprint().build), video)
    return Footage(video, sequence, snapshot.video(video).segmentation.cuts, source)


def _holding(snapshot: Snapshot, video: str, preference: Preference) -> Holding:
    records, record = snapshot.files_of[video], snapshot.video(video)
    files = sorted(
        filter(None, (current_file(each, record.info.stereo, trusting=len(records) == 1) for each in records)),
        key=lambda file: (
            not file.seen or file.seen.is_link,
            file.offline,
            preference.rank(str(file.path), file.mtime_ns),
        ),
    )
    source = next((Source(file.path, record.info.stereo) for file in files if file.seen), None)
    return Holding(stored_footage(snapshot, video, source), record.info, files, record.depth)


def _query(
    snapshot: Snapshot, channels: Sequence[Channel], path: Place, holdings: dict[str, Holding]
) -> tuple[Footage, Tables]:
    """Adds the file to the holdings."""
    seen, probed = sight(path), probe(path, snapshot.manifest.layout_override(str(path)))
    info, source = probed.info, Source(path, probed.info.stereo)
    known = snapshot.indexed_as(path)
    names = [known] if known in holdings else [variant_id(each, info.stereo) for each in content_ids(path)]
    video = next((name for name in names if name in holdings), names[0])
    file = File(path, video, seen.mtime_ns if seen else 0, seen, hashed=video != known)
    if held := holdings.get(video):
        files = [file, *(other for other in held.files if other.path != path)]
        holdings[video] = replace(held, footage=replace(held.footage, source=source), files=files)
        return holdings[video].footage, next(_with_tables(snapshot, channels, [video]))[1]
    found = describe_file(path, probed, channels)
    tables = {channel.name: found.rows[channel.build] for channel in channels}
    footage = Footage(
        video,
        ThumbnailSequence.of(tables[Fingerprint.name], 0, found.segmentation.end),
        found.segmentation.cuts,
        source,
    )
    holdings[video] = Holding(footage, replace(info, seconds=found.segmentation.end), [file])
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
