"""Copies within a library, or of one file."""

import logging
import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa

from shotseek.channels.fingerprint.channel import Fingerprint, stored_sequence
from shotseek.channels.fingerprint.sequence import ThumbnailSequence
from shotseek.channels.pipeline import describe_file
from shotseek.channels.protocol import Channel
from shotseek.channels.thumbnails import THUMBNAILS, Thumbnails
from shotseek.copies.candidates import Finder, Tables
from shotseek.copies.files import File, current_file, sight
from shotseek.copies.heard import compare_sound
from shotseek.copies.preference import Preference
from shotseek.copies.remembered import recall, remember
from shotseek.copies.verify import Footage, Match
from shotseek.copies.views import inner_views, of_whole
from shotseek.fs.paths import Place
from shotseek.media.identity import content_ids, variant_id
from shotseek.media.probe import probe
from shotseek.media.reading import Source
from shotseek.notation import count
from shotseek.results import VideoInfo
from shotseek.store.reader import Snapshot
from shotseek.store.rows import StoredRows
from shotseek.store.verdicts import Verdicts

_BATCH_SECONDS, _TELLING_SECONDS = 3600, 10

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
    new: Collection[str] = ()
    """The videos that no earlier run had compared."""


def find_copies(snapshot: Snapshot, channels: Sequence[Channel], file: Place | None) -> Copies:
    """The ranges whose pictures are the same footage, within the library or between it and a file."""
    preference = Preference(snapshot.manifest.preferred)
    if waiting := snapshot.provisional:
        log.warning(
            "Copies are not yet sought in %s with only a first pass: run shotseek index", count(len(waiting), "video")
        )
    compared = (video for video in snapshot.files_of if video not in waiting and snapshot.video(video).info.width)
    holdings = {video: held for video in compared if (held := _holding(snapshot, video, preference)).files}
    store, indexed = Verdicts(snapshot.folder, "matches"), set(holdings)
    query = _query(snapshot, channels, file, holdings) if file else None
    footage = {video: held.footage for video, held in holdings.items()}
    done = recall(store, footage)
    # Sources tend to be longer than what is cut from them, so they enter the index first.
    order = sorted(indexed, key=lambda video: (video not in done, -holdings[video].info.seconds, video))
    finder, new = Finder(), [video for video in order if video not in done]
    if query:
        for video, tables in _with_tables(snapshot, channels, [video for video in order if video != query[0].video]):
            finder.add(footage[video], tables)
        thumbnails = query[1].get(THUMBNAILS) or snapshot.rows_of(THUMBNAILS, [query[0].video]).get(query[0].video)
        matches = finder.find_all(query[0], {channel.name: query[1][channel.name] for channel in channels})
        matches += _of_insets(finder, query[0], thumbnails, channels, matches)
        return Copies(holdings, [_with_sound(found, holdings) for found in matches], file)
    told = time.monotonic()
    for video, tables in _with_tables(snapshot, channels, order if new else ()):
        if video not in done:
            done[video] = finder.find(footage[video], tables)
            if time.monotonic() - told > _TELLING_SECONDS:
                told = time.monotonic()
                log.info("Compared %s of %s", f"{len(done):,}", count(len(order), "video"))
        finder.add(footage[video], tables, done[video])
    # An inset's source may be any video, so these wait until the index is full.
    for video in new:
        known = [*done[video], *finder.links_of(footage[video])]
        done[video] += _of_insets(
            finder, footage[video], snapshot.rows_of(THUMBNAILS, [video]).get(video), channels, known
        )
        done[video] = [_with_sound(found, holdings) for found in done[video]]
        if footage[video].source:
            remember(store, video, done[video])
    return Copies(holdings, _each_once([found for video in sorted(done) for found in done[video]]), None, new)


def _of_insets(
    finder: Finder, footage: Footage, thumbnails: pa.Table | None, channels: Sequence[Channel], known: Sequence[Match]
) -> list[Match]:
    """The matches of the pictures that are set inside a video's shots."""
    if thumbnails is None or any(found.is_whole for found in known):
        return []
    views = inner_views(footage, thumbnails, channels, known)
    found = (of_whole(each, footage) for view, tables in views for each in finder.find(view, tables))
    return [each for each in found if not any(_is_same(each, other) for other in known)]


def _is_same(found: Match, other: Match) -> bool:
    same_pair = (found.a.video, found.b.video) == (other.a.video, other.b.video)
    return same_pair and min(found.end, other.end) - max(found.start, other.start) > (found.end - found.start) / 2


def _each_once(matches: list[Match]) -> list[Match]:
    """Two videos that were both compared again may each have found the other."""
    kept: dict[tuple[str, str], list[Match]] = defaultdict(list)
    for found in matches:
        if not any(_is_same(found.swapped(), other) for other in kept.get((found.b.video, found.a.video), ())):
            kept[found.a.video, found.b.video].append(found)
    return [found for own in kept.values() for found in own]


def _with_sound(found: Match, holdings: Mapping[str, Holding]) -> Match:
    """The same match, with whether its sound is the same too."""
    if not (holdings[found.a.video].info.has_sound and holdings[found.b.video].info.has_sound):
        return replace(found, sound="absent")
    return replace(found, sound=compare_sound(found))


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
    found = describe_file(path, probed, described := [*channels, Thumbnails()])
    tables = {channel.name: found.rows[channel.build] for channel in described}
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
