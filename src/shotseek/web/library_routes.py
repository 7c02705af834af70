"""The library as a whole: what it holds, its indexing, and its copies."""

from contextlib import suppress

from fastapi import APIRouter
from fastapi.responses import Response

from shotseek.channels import registry
from shotseek.errors import EmptyLibraryError
from shotseek.web.schemas import Copies, Json, Overview
from shotseek.web.services import Shared

router = APIRouter(tags=["library"])


@router.get("/library", response_model=Overview)
def overview(services: Shared) -> Response:
    """What the library holds, and how its indexing goes."""
    indexer, status, unbuilt = services.indexer, None, {}
    now = indexer.now
    with suppress(EmptyLibraryError):
        status = services.library.status()
        unbuilt = {name: seconds for name, seconds in services.library.estimates().items() if seconds}
    return Json(Overview(status, indexer.folders, now, unbuilt, indexer.unread))


@router.post("/library/pause", response_model=Overview)
def pause(services: Shared) -> Response:
    """Stop indexing. Nothing is lost."""
    services.indexer.pause()
    return overview(services)


@router.post("/library/resume", response_model=Overview)
def resume(services: Shared, retry: bool = False) -> Response:
    """With `retry`, the files that failed are tried again."""
    services.indexer.start(retry=retry)
    return overview(services)


@router.post("/library/channels/{name}", response_model=Overview)
def build(name: str, services: Shared) -> Response:
    """Build a channel for every video."""
    services.indexer.start(registry.create(name).name)
    return overview(services)


@router.get("/copies", response_model=Copies)
def copies(services: Shared, refresh: bool = False) -> Response:
    """Starts looking if there is no answer yet, or on `refresh`. Ask again while it is `working`."""
    return Json(services.copies(refresh=refresh))
