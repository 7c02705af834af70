"""Bins and saved searches."""

import asyncio
import os
from typing import Annotated, Any, Literal

from anyio import to_thread
from fastapi import APIRouter, Query
from fastapi.responses import FileResponse, Response
from pydantic import BaseModel, Field
from starlette.background import BackgroundTask

from shotseek import limits
from shotseek.export.formats import Format
from shotseek.results import Hit, Moment
from shotseek.web import jobs
from shotseek.web.schemas import Chosen, Json, Search, Seconds
from shotseek.web.search_routes import arguments_of
from shotseek.web.services import Shared
from shotseek.workers.executor import Call

router = APIRouter(tags=["bins"])
Name = Annotated[str, Query(max_length=limits.NAME_CHARACTERS)]


class Change(BaseModel):
    """Hits to add to a bin or to take out, or one to trim or annotate."""

    action: Literal["add", "remove", "change"] = "add"
    hits: list[Chosen] = Field([], max_length=limits.BIN_HITS)
    start: Seconds | None = None
    end: Seconds | None = None
    note: str | None = None


@router.get("/bins")
def bins(services: Shared) -> Response:
    """Each bin with its number of hits, and each saved search with its options."""
    return Json({"bins": services.library.bins.names(), "searches": services.library.bins.searches()})


@router.get("/bin", response_model=list[Hit])
def hits(name: Name, services: Shared) -> Response:
    """A bin's hits."""
    return Json(services.library.bins.hits(name))


@router.post("/bin", response_model=list[Hit])
def change(name: Name, asked: Change, services: Shared) -> Response:
    """Adding makes the bin, if need be."""
    own, moments = services.library.bins, [Moment(hit.video, hit.start, hit.end, hit.time) for hit in asked.hits]
    if asked.action == "add":
        own.add(name, moments, asked.note)
    elif asked.action == "remove":
        own.remove(name, moments)
    for moment in moments if asked.action == "change" else ():
        own.change(name, moment, start=asked.start, end=asked.end, note=asked.note)
    return hits(name, services)


@router.delete("/bin")
def delete(name: Name, services: Shared) -> Response:
    """Delete a bin."""
    services.library.bins.remove(name)
    return bins(services)


@router.get("/bin/export", response_class=Response)
async def export(
    name: Name, kind: Annotated[Format | Literal["zip"], Query(alias="format")], services: Shared
) -> Response:
    """A bin as a list, as a timeline, or as an archive of clips."""
    library, held = services.library, await to_thread.run_sync(services.library.bins.hits, name)
    if kind != "zip":
        text = await asyncio.wrap_future(
            services.cutters.submit(Call(jobs.render, (str(library.path), held, kind, name)))
        )
        return Response(text, media_type="text/plain")
    target = services.scratch / f"{os.urandom(8).hex()}.zip"
    await asyncio.wrap_future(services.cutters.submit(Call(jobs.zip_clips, (str(library.path), held, target))))
    return FileResponse(target, filename="clips.zip", background=BackgroundTask(target.unlink))


@router.post("/searches")
def save(name: Name, asked: Search, services: Shared) -> Response:
    """Save a search by its words and filters."""
    given: dict[str, Any] = {key: value for key, value in arguments_of(asked).items() if key in asked.model_fields_set}
    plain = {key: value for key, value in given.items() if key not in ("like", "unlike")}
    services.library.bins.save_search(
        name, plain | ({"then": asked.then} if asked.then else {}) | ({"top": None} if asked.all else {})
    )
    return bins(services)


@router.delete("/searches")
def forget(name: Name, services: Shared) -> Response:
    """Forget a saved search."""
    services.library.bins.save_search(name, None)
    return bins(services)
