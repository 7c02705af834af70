"""The catalogue's two tables: files, and the videos that they hold."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from enum import IntEnum
from fractions import Fraction
from typing import Any, Literal, NamedTuple

import pyarrow as pa
import xxhash

from shotseek.errors import access_error
from shotseek.fs.paths import is_url, locate
from shotseek.fs.placeholders import is_placeholder
from shotseek.results import VideoInfo
from shotseek.shots.segmentation import Segmentation

FILES, VIDEOS = "files", "videos"
CATALOG = (FILES, VIDEOS)


class Presence(IntEnum):
    """How what is at a file's path compares with its record, from the least alike up."""

    MISSING = 0
    UNREACHABLE = 1
    """Behind a folder that cannot be read, or in the cloud."""
    OTHER = 2
    SAME_SIZE = 3
    UNCHANGED = 4
    """Only its change time differs, as after a new owner or link."""
    UNTOUCHED = 5


class FileRecord(NamedTuple):
    """One path with one content. A path has several only when disks take turns at it; one at most is then online."""

    path: str
    volume: str
    """The indexed folder or mount point that it came and would go with."""
    size: int
    mtime_ns: int
    ctime_ns: int
    inode: str
    sample: str = ""
    """A hash of a few parts, good only for recognising the file after a move."""
    seen_ns: int = 0
    hashed: bool = False
    """Whether all the bytes of this very file were read, or it was only recognised after a move."""
    video: str | None = None
    failure: str | None = None
    """Why there is no video. With neither, the file is sound, a picture or text."""
    offline: bool = False
    depth: str = ""
    """The stamp of the depth beside it, if a channel reads that."""
    stereo: str = ""
    """What the user and its name say of its stereo layout."""
    warning: str | None = None
    """What is wrong with that layout."""
    access: str = ""
    """Its mode, owner, group and number of links. A change of these explains a new change time."""

    @property
    def id(self) -> str:
        """What names this path with this content."""
        return xxhash.xxh3_128_hexdigest(os.fsencode(self.path) + b"\0" + (self.video or "").encode())

    @property
    def stamp(self) -> tuple[int, int, int]:
        """While this stays the same, so do the bytes. No program can put the change time back."""
        return self.size, self.mtime_ns, self.ctime_ns

    def presence(self) -> Presence:
        """What is at its path now. A server that does not answer is an error, not an absence."""
        try:
            now = locate(self.path).stat()
        except (FileNotFoundError, NotADirectoryError):
            return Presence.MISSING
        except OSError as error:
            if is_url(self.path):
                raise access_error(self.path, error) from error
            return Presence.UNREACHABLE
        if is_placeholder(now):
            return Presence.UNREACHABLE
        if now.st_size != self.size:
            return Presence.OTHER
        if now.st_mtime_ns != self.mtime_ns or (is_url(self.path) and now.st_ctime_ns != self.ctime_ns):
            return Presence.SAME_SIZE
        return Presence.UNTOUCHED if now.st_ctime_ns == self.ctime_ns else Presence.UNCHANGED

    def is_unchanged(self) -> bool:
        """Whether it is there, with the size and modification time that it had."""
        return self.presence() >= Presence.UNCHANGED

    def is_present(self) -> bool:
        """Whether a hit can link to it. Of a URL, as far as the last run knew, as a request would slow every search."""
        if is_url(self.path):
            return not self.offline
        return self.presence() >= (Presence.UNCHANGED if self.offline else Presence.SAME_SIZE)


FILE_SCHEMA = pa.schema(
    {
        "id": pa.string(),
        "path": pa.binary(),
        "volume": pa.binary(),
        "size": pa.int64(),
        "mtime_ns": pa.int64(),
        "ctime_ns": pa.int64(),
        "inode": pa.string(),
        "sample": pa.string(),
        "seen_ns": pa.int64(),
        "hashed": pa.bool_(),
        "video": pa.string(),
        "failure": pa.string(),
        "offline": pa.bool_(),
        "depth": pa.string(),
        "stereo": pa.string(),
        "warning": pa.string(),
        "access": pa.string(),
    }
)


def files_table(records: Iterable[FileRecord]) -> pa.Table:
    """Records of files as rows."""
    rows = [r._asdict() | {"id": r.id, "path": os.fsencode(r.path), "volume": os.fsencode(r.volume)} for r in records]
    return pa.Table.from_pylist(rows, FILE_SCHEMA)


def file_records(table: pa.Table) -> list[FileRecord]:
    """Rows of files as records."""
    paths, volumes, *rest = (table[name].to_pylist() for name in FileRecord._fields)
    return list(map(FileRecord, map(os.fsdecode, paths), map(os.fsdecode, volumes), *rest))


def names_table(files: pa.Table) -> pa.Table:
    """Each video's files, named from the folder that they were found under, itself included."""
    held = files.filter(files["video"].is_valid())
    starts = {volume: len(os.path.dirname(volume)) for volume in held["volume"].unique().to_pylist()}  # noqa: PTH120
    pairs = zip(held["path"].to_pylist(), held["volume"].to_pylist(), strict=True)
    names = [path[starts[volume] :].decode(errors="replace").replace(os.sep, "/").lstrip("/") for path, volume in pairs]
    return pa.table({"video": held["video"], "name": pa.array(names, pa.string())})


class FilesByVideo(Mapping[str, list[FileRecord]]):
    """The files that hold each video. Records are made when asked for, as a search needs few of them."""

    def __init__(self, table: pa.Table) -> None:
        self._table = table.filter(table["video"].is_valid()) if table["video"].null_count else table
        videos = self._table["video"].to_pylist()
        self._last = dict(zip(videos, range(len(videos)), strict=True))
        self._earlier: dict[str, list[int]] = defaultdict(list)
        for row in (
            sorted(set(range(len(videos))).difference(self._last.values())) if len(self._last) < len(videos) else ()
        ):
            self._earlier[videos[row]].append(row)

    def __getitem__(self, video: str) -> list[FileRecord]:
        rows = (*self._earlier.get(video, ()), self._last[video])
        return [record for row in rows for record in file_records(self._table.slice(row, 1))]

    def __contains__(self, video: object) -> bool:
        return video in self._last

    def __iter__(self) -> Iterator[str]:
        return iter(self._last)

    def __len__(self) -> int:
        return len(self._last)

    def by_path(self) -> list[str]:
        """In the order of their first paths."""
        return list(dict.fromkeys(self._table.select(["video", "path"]).sort_by("path")["video"].to_pylist()))

    def by_age(self) -> list[str]:
        """The video of the most recently modified file comes first."""
        order = self._table.select(["video", "mtime_ns", "path"]).sort_by(
            [("mtime_ns", "descending"), ("path", "ascending")]
        )
        return list(dict.fromkeys(order["video"].to_pylist()))


class Built(NamedTuple):
    """One build of one video."""

    rows: int
    """How many rows it has in its table, by which a loss is noticed."""
    state: Literal["whole", "lean", "provisional", "failed"] = "whole"
    """`lean` lacks the published method's columns, and `provisional` is from a first pass."""
    source: str = ""
    """Stamps of the files beside the video that it was made from."""
    warning: str | None = None
    """What went wrong, in part or, if it failed, in all."""


@dataclass(frozen=True)
class VideoRecord:
    """One content id, with its shots and the builds that it has."""

    video: str
    info: VideoInfo
    segmentation: Segmentation
    builds: Mapping[str, Built]
    warning: str | None
    depth: str | None = None
    """The content id of the depth that its rows were made from."""
    depth_warning: str | None = None
    packets: str | None = None
    """A hash of its packets that a change of container keeps. Videos from format 1 have none."""

    @property
    def is_provisional(self) -> bool:
        """Whether it has had only a first pass. Its id then stands in for the content id."""
        return any(built.state == "provisional" for built in self.builds.values())

    def without_build(self, build: str) -> "VideoRecord":
        """The same record, lacking one build."""
        return replace(self, builds={name: built for name, built in self.builds.items() if name != build})


BUILDS = pa.list_(
    pa.struct(
        {"name": pa.string(), "rows": pa.int64(), "state": pa.string(), "source": pa.string(), "warning": pa.string()}
    )
)
VIDEO_SCHEMA = pa.schema(
    {
        "video": pa.string(),
        "seconds": pa.float64(),
        "size": pa.int64(),
        "width": pa.int32(),
        "height": pa.int32(),
        "codec": pa.string(),
        "frame_rate": pa.string(),
        "has_sound": pa.bool_(),
        "recorded": pa.string(),
        "timecode": pa.string(),
        "reel": pa.string(),
        "stereo": pa.string(),
        "cuts": pa.list_(pa.float64()),
        "key_frames": pa.list_(pa.float64()),
        "builds": BUILDS,
        "warning": pa.string(),
        "depth": pa.string(),
        "depth_warning": pa.string(),
        "packets": pa.string(),
    }
)


def videos_table(records: Iterable[VideoRecord]) -> pa.Table:
    """Records of videos as rows."""
    rows = [
        vars(record)
        | vars(record.info)
        | vars(record.segmentation)
        | {
            "builds": [{"name": name, **built._asdict()} for name, built in sorted(record.builds.items())],
            "frame_rate": str(record.info.frame_rate),
            "recorded": record.info.recorded and record.info.recorded.isoformat(),
        }
        for record in records
    ]
    return pa.Table.from_pylist(rows, VIDEO_SCHEMA)


def video_record(row: dict[str, Any]) -> VideoRecord:
    """A row of the videos as a record."""
    row |= {
        "frame_rate": Fraction(row["frame_rate"]),
        "recorded": row["recorded"] and datetime.fromisoformat(row["recorded"]),
    }
    info = VideoInfo(**{name: row[name] for name in VideoInfo.__dataclass_fields__})
    segmentation = Segmentation(0.0, info.seconds, row["cuts"], row["key_frames"])
    builds = {entry.pop("name"): Built(**entry) for entry in row["builds"]}
    return VideoRecord(
        row["video"], info, segmentation, builds, row["warning"], row["depth"], row["depth_warning"], row["packets"]
    )
