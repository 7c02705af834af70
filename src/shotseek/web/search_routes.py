"""Search, browse, and export hits."""

import asyncio
import base64
import json
import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import Response
from pydantic import Field, ValidationError
from starlette.datastructures import UploadFile

from shotseek import limits
from shotseek.errors import FileError, UsageError
from shotseek.export.timeline import TITLE
from shotseek.library import Library
from shotseek.notation import parse_pairs
from shotseek.results import Hit, Hits, Moment
from shotseek.search.browse import Order
from shotseek.web import jobs
from shotseek.web.schemas import MOMENT, UPLOADS, Json, RichSearch, Search, Selection, ShownHit
from shotseek.web.services import Services, Shared
from shotseek.workers.executor import Call

router = APIRouter(tags=["search"])

_LISTS = ("like", "unlike", "weight", "set", "without", "then")
_FILTERS = ("within", "path", "after", "before", "min_height", "orientation", "has_sound")
_SCHEMA = RichSearch.model_json_schema()
_FORM = _SCHEMA | {
    "properties": _SCHEMA["properties"] | {name: {"type": "string", "format": "binary"} for name in UPLOADS}
}
_BODY = {"content": {"multipart/form-data": {"schema": _FORM}, "application/json": {"schema": _SCHEMA}}}


def _moment(text: str) -> Moment:
    video, start, end = re.findall(MOMENT, text)[0]
    return Moment(video, float(start), float(end))


def _step(step: str | dict[str, Any]) -> object:
    """A client may never name a file of this machine."""
    if isinstance(step, str):
        return _moment(step) if re.match(MOMENT, step) else step
    for name, value in step.items():
        if (name in UPLOADS and not (name == "sketch" and isinstance(value, dict))) or (
            name == "moment" and not re.match(MOMENT, str(value))
        ):
            raise UsageError(
                f"a step cannot have this {name}: give words, a sketch's JSON, or a moment as VIDEO@START-END"
            )
    return {
        ("clip" if name == "moment" else name): _moment(value) if name == "moment" else value
        for name, value in step.items()
    }


def arguments_of(asked: Search) -> dict[str, Any]:
    """For `Library.search`."""
    return {
        name: value for name, value in asked if name not in ("moment", "weight", "set", "thumbnails", "token", "all")
    } | {
        "top": None if asked.all else asked.top,
        "then": list(map(_step, asked.then)),
        "clip": _moment(asked.moment) if asked.moment else None,
        "like": list(map(_moment, asked.like)),
        "unlike": list(map(_moment, asked.unlike)),
        "weights": parse_pairs(asked.weight),
        "settings": parse_pairs(asked.set),
    }


def _shown(library: Library, hits: Sequence[Hit], thumbnails: int) -> Response:
    pictures = library.thumbnails(hits[:thumbnails]) if thumbnails else []
    urls = ["data:image/jpeg;base64," + base64.b64encode(jpeg).decode() for jpeg in pictures]
    shown = [*(ShownHit(**vars(hit), thumbnail=url) for hit, url in zip(hits, urls, strict=False)), *hits[thumbnails:]]
    told = vars(hits) if isinstance(hits, Hits) else {}
    return Json(shown, headers={f"Shotseek-{name.title()}": json.dumps(value) for name, value in told.items() if value})


@router.get("/search", response_model=list[ShownHit])
async def search(asked: Annotated[Search, Query()], services: Shared) -> Response:
    """The same list as `shotseek search --json`."""
    library, arguments = services.library, arguments_of(asked)
    return await to_thread.run_sync(
        lambda: _shown(library, library.search(**arguments), asked.thumbnails), limiter=services.searches
    )


@router.post("/search", response_model=list[ShownHit], openapi_extra={"requestBody": _BODY})
async def search_by_example(request: Request, services: Shared) -> Response:
    """The same, with uploaded files or a sketch. Options may also be in the address."""
    async with request.form(max_files=len(UPLOADS), max_fields=100, max_part_size=limits.SKETCH_BYTES) as form:
        items = [*request.query_params.multi_items(), *form.multi_items()]
        fields: dict[str, Any] = dict(items) | {name: [v for key, v in items if key == name] for name in _LISTS}
        uploads = {name: fields.pop(name) for name in UPLOADS if isinstance(fields.get(name), UploadFile)}
        try:
            if "json" in request.headers.get("content-type", ""):
                fields |= await request.json()
            if isinstance(fields.get("sketch"), str):
                fields["sketch"] = json.loads(fields["sketch"])
            asked = RichSearch.model_validate(fields)
        except ValidationError as error:
            raise RequestValidationError(error.errors()) from error
        except (ValueError, TypeError, RecursionError) as error:
            raise UsageError(f"the request or its sketch is not a valid JSON object ({error})") from error
        if not uploads:
            return await search(asked, services)
        hits = await _search_uploads(services, arguments_of(asked), uploads)
    return await to_thread.run_sync(_shown, services.library, hits, asked.thumbnails)


async def _search_uploads(services: Services, arguments: dict[str, Any], uploads: dict[str, UploadFile]) -> list[Hit]:
    with tempfile.TemporaryDirectory(dir=services.scratch) as folder:
        files = {part: await to_thread.run_sync(_save, one, Path(folder, part)) for part, one in uploads.items()}
        task = Call(jobs.search, (str(services.library.path), arguments, files), str(next(iter(files.values()))))
        try:
            hits: list[Hit] = await asyncio.wrap_future(services.decoders.submit(task))
        except (FileError, UsageError) as error:
            raise UsageError(re.sub(re.escape(folder + os.sep) + r"\w+.", "", str(error))) from error
        return hits


def _save(upload: UploadFile, folder: Path) -> Path:
    """Its name is kept as far as is safe anywhere, since it may state a stereo layout."""
    folder.mkdir()
    name = re.sub(r"[^\w. ()+-]", "_", re.split(r"[/\\]", upload.filename or "")[-1])[-60:].strip(". ")
    path = folder / re.sub(r"(?i)^(?=(con|prn|aux|nul|com\d|lpt\d)\b|$)", "_", name)
    with path.open("wb") as file:
        shutil.copyfileobj(upload.file, file)
    return path


class _Listing(Search):
    """The filters of a search, and an order."""

    top: int = Field(50, ge=1, le=limits.WEB_TOP)
    sort: Order = "changed"


@router.get("/videos", response_model=list[ShownHit])
def latest(asked: Annotated[_Listing, Query()], services: Shared) -> Response:
    """The videos that pass the filters, each as one hit."""
    filters = {name: getattr(asked, name) for name in _FILTERS}
    return _shown(services.library, services.library.latest(asked.top, order=asked.sort, **filters), asked.thumbnails)


@router.post("/export", response_class=Response)
def export(selection: Selection, services: Shared) -> Response:
    """Some hits, for a spreadsheet or an editing system."""
    videos = {video: services.library.video(video) for video in {hit.video for hit in selection.hits}}
    hits = [
        Hit(videos[hit.video].path, channels={}, offline=videos[hit.video].offline, **dict(hit))
        for hit in selection.hits
    ]
    text = services.cutters.submit(
        Call(jobs.render, (str(services.library.path), hits, selection.format, TITLE))
    ).result()
    name = {"Content-Disposition": f'attachment; filename="hits.{selection.format}"'}
    return Response(text, headers=name, media_type="text/plain")
