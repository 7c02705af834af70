"""Indexed videos by their content ids, and their thumbnails."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace

from shotseek.channels.thumbnails import THUMBNAILS
from shotseek.copies.preference import Preference
from shotseek.errors import UnknownVideoError
from shotseek.fs.paths import locate
from shotseek.media.pictures import blank_thumbnail
from shotseek.query.request import Request
from shotseek.results import Hit, Moment, Shot, Video
from shotseek.store.catalog import FileRecord, FilesByVideo, VideoRecord
from shotseek.store.reader import Snapshot


def record_of(snapshot: Snapshot, video: str) -> VideoRecord:
    """An indexed video's record. Raises `UnknownVideoError` for any other id."""
    if video not in snapshot.files_of:
        raise UnknownVideoError(f"the library holds no video with the id {video[:40]!r}")
    return snapshot.video(video)


def in_preferred_order(snapshot: Snapshot, files: Sequence[FileRecord]) -> list[FileRecord]:
    """Equal files, the one to link to first: one that is online, and among those the one that `copies` would keep."""
    if len(files) == 1:
        return list(files)
    preference = snapshot.derived("preference", lambda: Preference(snapshot.manifest.preferred))
    return sorted(files, key=lambda file: (not file.is_present(), preference.rank(file.path, file.mtime_ns)))


def video_of(snapshot: Snapshot, video: str) -> Video:
    """A file that has changed since it was indexed is no longer that video."""
    record = record_of(snapshot, video)
    files = in_preferred_order(snapshot, snapshot.files_of[video])
    file = next((file for file in files if file.is_unchanged()), files[0])
    return Video(video, locate(file.path), not file.is_unchanged(), record.info, record.segmentation.shots())


def latest(snapshot: Snapshot, count: int) -> list[Hit]:
    """The most recently changed videos, each whole, shown by its middle key frame."""
    hits = []
    for video in snapshot.files_of.by_age()[:count]:
        segmentation, file = (
            snapshot.video(video).segmentation,
            in_preferred_order(snapshot, snapshot.files_of[video])[0],
        )
        time = (segmentation.key_frames or [0.0])[len(segmentation.key_frames) // 2]
        hits.append(Hit(locate(file.path), 0.0, segmentation.end, time, 0.0, {}, video, offline=not file.is_present()))
    return hits


def passing(snapshot: Snapshot, files: FilesByVideo, request: Request) -> list[Hit]:
    """What a search with only filters lists: the shots or videos that pass, in the order of their files."""
    hits: list[Hit] = []
    for video in files.by_path():
        segmentation, (file, *others) = snapshot.video(video).segmentation, in_preferred_order(snapshot, files[video])
        whole = [Shot(0.0, segmentation.end, segmentation.key_frames)]
        for shot in segmentation.shots() if request.per == "shot" else whole:
            if request.lengths[0] <= shot.end - shot.start <= request.lengths[1]:
                time = (shot.key_frames or [shot.start])[len(shot.key_frames) // 2]
                hit = Hit(locate(file.path), shot.start, shot.end, time, 0.0, {}, video, relevance=1.0)
                hits.append(replace(hit, offline=not file.is_present(), duplicates=[locate(f.path) for f in others]))
        if request.top and len(hits) >= request.top:
            break
    return hits[: request.top]


def thumbnails(snapshot: Snapshot, moments: Sequence[Hit | Moment]) -> list[bytes]:
    """Of the key frame nearest each best moment, and inside its range if there is one."""
    wanted = []
    for moment in moments:
        keys = record_of(snapshot, moment.video).segmentation.key_frames or [0.0]
        time = (moment.start + moment.end) / 2 if moment.time is None else moment.time
        near = keys[max(0, (place := bisect_left(keys, time)) - 1) : place + 1]
        wanted.append((moment.video, min((not moment.start <= k < moment.end, abs(k - time), k) for k in near)[2]))
    # A repair may have dropped some, until the next run.
    return [jpeg or blank_thumbnail() for jpeg in snapshot.values_at(THUMBNAILS, "jpeg", wanted)]
