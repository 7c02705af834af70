"""Indexed videos by their content ids, and their thumbnails."""

import os
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from shotseek.channels.thumbnails import THUMBNAILS
from shotseek.copies.preference import Preference
from shotseek.errors import UnknownVideoError
from shotseek.fs.paths import Place, as_folder, locate
from shotseek.media.pictures import blank_thumbnail
from shotseek.query.request import Request
from shotseek.results import Hit, Moment, Shot, Video
from shotseek.search.filters import dates
from shotseek.store.catalog import FileRecord, FilesByVideo, VideoRecord
from shotseek.store.reader import Snapshot

Order = Literal["changed", "newest", "oldest", "name", "longest"]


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


def hit_of(snapshot: Snapshot, moment: Moment) -> Hit:
    """A range of an indexed video, as a hit that no query found."""
    file, *others = in_preferred_order(snapshot, snapshot.files_of[moment.video])
    time = moment.start if moment.time is None else moment.time
    hit = Hit(locate(file.path), moment.start, moment.end, time, 0.0, {}, moment.video, relevance=1.0)
    return replace(hit, offline=not file.is_present(), duplicates=[locate(other.path) for other in others])


def listed(snapshot: Snapshot, files: FilesByVideo, order: Order, count: int) -> list[Hit]:
    """Videos, each whole, shown by its middle key frame."""
    hits = []
    for video in _in_order(snapshot, files, order)[:count]:
        segmentation, file = snapshot.video(video).segmentation, in_preferred_order(snapshot, files[video])[0]
        time = (segmentation.key_frames or [0.0])[len(segmentation.key_frames) // 2]
        hits.append(Hit(locate(file.path), 0.0, segmentation.end, time, 0.0, {}, video, offline=not file.is_present()))
    return hits


def _in_order(snapshot: Snapshot, files: FilesByVideo, order: Order) -> list[str]:
    if order in ("changed", "name"):
        return files.by_age() if order == "changed" else files.by_path()
    if order == "longest":
        ranked = snapshot.videos.select(["video", "seconds"]).sort_by(
            [("seconds", "descending"), ("video", "ascending")]
        )
        return [video for video in ranked["video"].to_pylist() if video in files]
    dated = snapshot.derived("dated", lambda: _by_date(snapshot))
    return [video for video in (dated if order == "oldest" else dated[::-1]) if video in files]


def _by_date(snapshot: Snapshot) -> list[str]:
    files = snapshot.file_table.filter(snapshot.file_table["video"].is_valid())
    return list(dict.fromkeys(files["video"].take(np.argsort(dates(snapshot, files), kind="stable")).to_pylist()))


def folders_in(snapshot: Snapshot, folder: Place | None) -> list[tuple[Place, int]]:
    """The folders just inside one, or else the indexed ones, each with the number of files at any depth."""

    def count() -> Counter[tuple[str, str]]:
        return Counter((file.volume, os.path.dirname(file.path)) for file in snapshot.files if file.video)  # noqa: PTH120

    found, prefix = Counter[str](), as_folder(str(folder))
    for (volume, parent), files in snapshot.derived("parents", count).items():
        if folder is None:
            found[volume] += files
        elif parent.startswith(prefix):
            found[prefix + re.split(r"[/\\]" if os.name == "nt" else "/", parent[len(prefix) :])[0]] += files
    return [(locate(path), files) for path, files in sorted(found.items())]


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
