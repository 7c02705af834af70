"""Open one file for FFmpeg, in such a way that it can open nothing else."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

import av
from av.codec.hwaccel import HWAccel
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from shotseek import heartbeat, limits
from shotseek.errors import BadFileError, NotVideoError, access_error
from shotseek.fs.paths import Place
from shotseek.media.blocks import open_bytes

# Formats that hold their own media. Playlists, concat lists and image sequences name other files, so are absent.
_FORMATS = (
    "mov,matroska,avi,mpegts,mpeg,mpegvideo,asf,flv,mxf,dv,gif,ogg,rm,wtv,nut,ivf,obu,av1,h264,hevc,vvc,m4v,vc1,"
    "mjpeg,yuv4mpegpipe,dhav,mp3,aac,ac3,flac,wav,aiff,w64,caf,amr"
)
_OPTIONS = {"format_whitelist": _FORMATS, "protocol_whitelist": "none"}
_CAMERA_RAW = {".braw", ".r3d", ".crm", ".ari", ".arx", ".nev"}
_FEW_STILLS = 5
_PLAYLISTS = (b"#EXTM3U", b"ffconcat", b"file ", b"[playlist]", b"v=0")


class _Reader:
    """Keeps a read error from FFmpeg, which would take it for damage or for the file's end."""

    def __init__(self, file: io.RawIOBase, suffix: str) -> None:
        self._file, self.tell = file, file.tell
        self.name = "video" + "".join(filter(str.isascii, suffix))
        self.error: OSError | None = None

    def read(self, size: int) -> bytes:
        try:
            with heartbeat.reading():
                return b"" if self.error else self._file.read(size) or b""
        except OSError as error:
            self.error = error
            return b""

    def seek(self, offset: int, whence: int = 0) -> int:
        try:
            return self._file.seek(offset, whence)
        except OSError:
            return -1


@contextmanager
def open_video(path: Place, hardware: str | None = None) -> Iterator[tuple[InputContainer, VideoStream]]:
    """The container and its main video track, to be decoded by this kind of `hardware` where it can."""
    with open_media(path, hardware) as container:
        yield container, main_track(path, container)


@contextmanager
def open_media(path: Place, hardware: str | None = None) -> Iterator[InputContainer]:
    """A file of video or sound. A read error surfaces as `AccessError`, whatever FFmpeg made of it."""
    if path.suffix.lower() in _CAMERA_RAW:
        raise BadFileError(path, "camera raw footage, which FFmpeg cannot read: index its proxies instead")
    try:
        if isinstance(path, Path) and path.exists() and not path.is_file():
            raise BadFileError(path, "not a regular file")
        file = open_bytes(path)
    except OSError as error:
        raise access_error(path, error) from error
    with file:
        reader = _Reader(file, path.suffix)
        try:
            with _open(path, reader, hardware) as container:
                yield container
        except av.FFmpegError as error:
            if isinstance(error, MemoryError):
                raise
            raise BadFileError(path, f"cannot be decoded ({str(error.strerror).lower()})") from error
        finally:
            if reader.error:
                raise access_error(path, reader.error) from reader.error


def _open(path: Place, reader: _Reader, hardware: str | None) -> InputContainer:
    options = {"max_pixels": str(limits.FRAME_PIXELS)}
    try:
        return av.open(
            cast(IO[bytes], reader),
            "r",
            options=options,
            container_options=_OPTIONS,
            metadata_errors="replace",
            buffer_size=1 << 15,
            hwaccel=HWAccel(hardware, allow_software_fallback=True) if hardware else None,
        )
    except av.FFmpegError as error:
        reader.seek(0)
        raise _diagnose(path, reader.read(4096)) from error


def _diagnose(path: Place, head: bytes) -> BadFileError:
    if not head:
        return BadFileError(path, "the file is empty")
    if head.lstrip(b"\xef\xbb\xbf \r\n").startswith(_PLAYLISTS):
        return BadFileError(path, "a playlist, not a video: the files that it names are not opened")
    if head[:4] == b"RIFF" and head[8:12] == b"WEBP":
        return NotVideoError(path, "a WebP picture, perhaps animated, which is not indexed")
    if head[4:8] == b"ftyp":
        return BadFileError(path, "its index is missing or damaged, as after an unfinished download or recording")
    if path.suffix.lower() in (".ts", ".mts", ".mod") and b"\0" not in head:
        return NotVideoError(path, "source code, not a video")
    return BadFileError(path, "not a video format that FFmpeg can read")


def picture_tracks(container: InputContainer) -> list[VideoStream]:
    """Its video tracks, without cover art."""
    stills = Disposition.attached_pic | Disposition.timed_thumbnails
    return [track for track in container.streams.video if not track.disposition & stills]


def has_picture(container: InputContainer) -> bool:
    """Whether it is a video, and not sound alone."""
    return bool(picture_tracks(container))


def is_moving(track: VideoStream) -> bool:
    """Whether a track is more than a few stills, as far as its header tells."""
    return not 0 < track.frames <= _FEW_STILLS


def main_track(path: Place, container: InputContainer) -> VideoStream:
    """The track that a player shows: the default one, else the largest, and never cover art."""
    tracks = picture_tracks(container)
    if not tracks:
        if not container.streams:
            raise BadFileError(path, "it holds no track that can be read")
        raise NotVideoError(path, "it has no video track")
    known = [track for track in tracks if track.codec_context is not None]
    if not known:
        raise BadFileError(path, "FFmpeg has no decoder for its video; if it is camera raw, index its proxies instead")
    track = max(known, key=_prominence)
    if track.width * track.height > limits.FRAME_PIXELS:
        raise BadFileError(path, f"{track.width}x{track.height} is over the limit of {limits.FRAME_PIXELS:,} pixels")
    return track


def _prominence(track: VideoStream) -> tuple[bool, bool, bool, bool, int]:
    """Cover art is not always marked as such."""
    moving = track.codec_context.name not in ("mjpeg", "png", "bmp", "webp")
    return (
        track.frames != 1,
        is_moving(track),
        moving,
        bool(track.disposition & Disposition.default),
        track.width * track.height,
    )
