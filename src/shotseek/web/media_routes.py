"""Indexed videos, by id: their shots, thumbnails, bytes, converted ranges and clips."""

import asyncio
import os
import re
from collections.abc import AsyncGenerator, Iterator
from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Header, Query
from fastapi.responses import FileResponse, Response, StreamingResponse
from starlette.background import BackgroundTask

from shotseek import limits
from shotseek.errors import MissingFileError, UsageError, access_error
from shotseek.media.playback import direct_type
from shotseek.media.reading import Stretch
from shotseek.notation import printable
from shotseek.results import Line, Moment, Piece, Video
from shotseek.web import jobs
from shotseek.web.conversions import LONGEST_SECONDS
from shotseek.web.schemas import Json, Playable, Seconds
from shotseek.web.services import Services, Shared
from shotseek.workers.executor import Call

router = APIRouter(prefix="/videos/{video}", tags=["videos"])

_FOREVER = {"Cache-Control": "private, max-age=31536000, immutable"}
_BLOCK = 1 << 18


def _online(services: Services, video: str) -> Video:
    found = services.library.video(video)
    if found.offline:
        raise MissingFileError(found.path, "it is offline, or has changed since it was indexed")
    return found


def _stretch(video: Video, start: float, end: float, longest: float) -> Stretch:
    if not 0 < (end := min(end, video.info.seconds)) - start <= longest:
        raise UsageError(f"the range must lie inside the video, and last at most {longest:,} seconds")
    return Stretch(start, end)


@router.get("", response_model=Playable)
def describe(video: str, services: Shared) -> Response:
    """A video's path, properties and shots."""
    found = services.library.video(video)
    return Json(Playable(**vars(found), direct=bool(direct_type(found.path, found.info))))


@router.get("/transcript", response_model=list[Line])
def transcript(video: str, services: Shared) -> Response:
    """What is said and written in it."""
    return Json(services.library.transcript(Moment(video, 0, 0)))


@router.get("/conform", response_model=list[Piece])
async def conform(video: str, services: Shared) -> Response:
    """Where each range of it came from."""
    found = await to_thread.run_sync(_online, services, video)
    return Json(
        await asyncio.wrap_future(services.cutters.submit(Call(jobs.conform, (str(services.library.path), found.path))))
    )


@router.get("/thumbnail", response_class=Response)
def thumbnail(video: str, services: Shared, time: Seconds = 0, start: Seconds = 0, end: Seconds = 1e9) -> Response:
    """The key frame nearest a time, and inside a range if there is one."""
    jpeg = services.library.thumbnail(Moment(video, start, end, time))
    return Response(jpeg, headers=_FOREVER, media_type="image/jpeg")


@router.get("/file", response_class=Response)
def file(video: str, services: Shared, wanted: Annotated[str, Header(alias="range")] = "") -> Response:
    """The file's own bytes, or one range of them."""
    found = _online(services, video)
    size, first, last = found.info.size, 0, found.info.size - 1
    headers = {"Accept-Ranges": "bytes"}
    if asked := re.fullmatch(r"bytes=(\d{1,18})?-(\d{1,18})?", wanted):
        first = int(asked[1]) if asked[1] else max(0, size - int(asked[2] or 0))
        last = min(last, int(asked[2])) if asked[1] and asked[2] else last
        if first > last:
            return Response(status_code=416, headers={"Content-Range": f"bytes */{size}"})
        headers["Content-Range"] = f"bytes {first}-{last}/{size}"
    try:
        source = found.path.open("rb")
    except OSError as error:
        raise access_error(found.path, error) from error

    def blocks() -> Iterator[bytes]:
        with source:
            source.seek(first)
            while block := source.read(min(_BLOCK, last + 1 - source.tell())):
                yield block

    headers["Content-Length"] = str(last + 1 - first)
    kind = direct_type(found.path, found.info) or "application/octet-stream"
    return StreamingResponse(blocks(), 206 if asked else 200, headers, kind)


@router.get("/piece", response_class=Response)
async def piece(
    video: str, start: Seconds, end: Seconds, services: Shared, side: Annotated[int, Query(ge=64, le=1920)] = 1280
) -> Response:
    """Up to 20 seconds as fragmented MP4, sent while it is being converted."""
    found = await to_thread.run_sync(_online, services, video)
    blocks = services.conversions.stream(found, _stretch(found, start, end, LONGEST_SECONDS), side)
    opening = await anext(blocks)

    async def whole() -> AsyncGenerator[bytes, None]:
        yield opening
        async for block in blocks:
            yield block

    body = whole()
    return StreamingResponse(body, media_type="video/mp4", background=BackgroundTask(_close, body, blocks))


async def _close(*streams: AsyncGenerator[bytes, None]) -> None:
    """Also after the client has left."""
    for stream in streams:
        await stream.aclose()


@router.get("/clip", response_class=Response)
async def clip(video: str, start: Seconds, end: Seconds, services: Shared) -> Response:
    """A range as an MP4 file to keep, as `shotseek export` cuts it."""
    found = await to_thread.run_sync(_online, services, video)
    stretch, target = (
        _stretch(found, start, end, limits.DOWNLOAD_SECONDS),
        services.scratch / f"{os.urandom(8).hex()}.mp4",
    )
    arguments = str(services.library.path), found.path, stretch.start, stretch.end, target
    await asyncio.wrap_future(services.cutters.submit(Call(jobs.export, arguments, str(found.path))))
    name = f"{printable(found.path.stem)} {stretch.start:.1f}-{stretch.end:.1f}.mp4"
    return FileResponse(target, filename=name, background=BackgroundTask(target.unlink))
