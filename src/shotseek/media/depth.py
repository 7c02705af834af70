"""Depth that lies beside a video: `NAME.depth.EXT`, a grey video, or `NAME.depth/`, a folder of 16-bit PNG frames."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import av
import cv2
import numpy as np
import xxhash

from shotseek.arrays import Array
from shotseek.errors import BadFileError, access_error
from shotseek.fs.listing import Listing
from shotseek.fs.paths import Place
from shotseek.media.container import open_video
from shotseek.media.decoder import Decoder
from shotseek.media.frame import DisplayTransform, Frame
from shotseek.media.identity import file_hash
from shotseek.media.packets import Timeline
from shotseek.media.packing import FLAT
from shotseek.media.probe import probe
from shotseek.notation import clock
from shotseek.results import VideoInfo

_NAME = re.compile(r"(?is)([^.].*)\.depth(\.(avi|mkv|mov|mp4|m4v|nut|webm|ts|y4m))?")
FOLDER_RATE = 30
"""For a folder of frames with no video beside it."""


def _depths_in(listing: Listing, folder: Place) -> dict[str, Place]:
    return {name[1]: path for path in listing.entries(folder) if (name := _NAME.fullmatch(path.name))}


def depth_beside(video: Place, listing: Listing) -> Place | None:
    """The depth that belongs to a video, if any."""
    return listing.derived(video.parent, _depths_in).get(video.stem)


def _files(depth: Place) -> list[Place]:
    """A folder's frames in the order of their numbers, padded with zeros or not."""
    if not depth.is_dir():
        return [depth]
    frames = (path for path in depth.iterdir() if path.suffix.lower() == ".png" and not path.name.startswith("."))
    return sorted(frames, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(24), path.name))


def depth_stamp(depth: Place | None) -> str:
    """It changes whenever the depth does."""
    with suppress(OSError if isinstance(depth, Path) else FileNotFoundError):
        if depth:
            stamps = [(s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in (path.stat() for path in _files(depth))]
            return xxhash.xxh3_64_hexdigest(repr(stamps).encode())
    return ""


def check_depth(depth: Place, video: VideoInfo | None) -> str:
    """The depth's content id, if it can be read and its length fits the video."""
    try:
        files = _files(depth)
    except OSError as error:
        raise access_error(depth, error) from error
    if not files:
        raise BadFileError(depth, "it holds no PNG frames")
    if depth.is_dir():
        _read_png(files[0])
    seconds = (
        len(files) / float(video.frame_rate if video else FOLDER_RATE)
        if depth.is_dir()
        else probe(depth, FLAT).info.seconds
    )
    if video and seconds and video.seconds and abs(seconds - video.seconds) > min(max(0.3, 0.1 * video.seconds), 5):
        raise BadFileError(depth, f"it lasts {clock(seconds)}, which does not fit its video's {clock(video.seconds)}")
    return xxhash.xxh3_128_hexdigest("".join(map(file_hash, files)).encode())


def _read_png(path: Place) -> Array:
    try:
        content = np.frombuffer(path.read_bytes(), np.uint8)
    except OSError as error:
        raise access_error(path, error) from error
    values = cv2.imdecode(content, cv2.IMREAD_ANYDEPTH) if content.size else None
    if values is None:
        raise BadFileError(path, "not a PNG picture")
    return values


def depth_maps(depth: Place, rate: float, start: float = 0) -> Iterator[tuple[float, Array]]:
    """Times and upright maps at full precision, in which larger is farther and 0 is unknown. `rate` is for a folder."""
    if depth.is_dir():
        for number, path in enumerate(_files(depth)):
            if (number + 1) / rate >= start:
                yield number / rate, _read_png(path)
        return
    with open_video(depth) as opened:
        timeline = Timeline(*opened)
        for frame in Decoder(timeline, 16384, exact=True).frames(timeline.packets(start)):
            yield frame.time, frame.levels()


def with_depth(frames: Iterable[Frame], depth: Place, rate: float) -> Iterator[Frame]:
    """Give each frame the map nearest it in time."""
    maps: Iterator[tuple[float, Array]] | None = None
    current = following = None
    for frame in frames:
        if maps is None:
            maps = depth_maps(depth, rate, frame.time)
            current, following = next(maps, None), next(maps, None)
        while current and following and following[0] - frame.time < frame.time - current[0]:
            current, following = following, next(maps, None)
        frame.depth_map = current[1] if current else None
        yield frame


def depth_alone(depth: Place) -> Iterator[Frame]:
    """Frames that have depth and a blank picture."""
    for time, values in depth_maps(depth, FOLDER_RATE):
        blank = av.VideoFrame.from_ndarray(np.zeros(values.shape, np.uint8), "gray")
        frame = Frame(blank, time, DisplayTransform(blank, 1, 160, has_vectors=False))
        frame.depth_map = values
        yield frame
