"""The library as a whole: what it holds, its indexing, and its copies."""

from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import Response

from shotseek.channels import registry
from shotseek.errors import EmptyLibraryError
from shotseek.fs.paths import is_url, locate
from shotseek.results import Moment, Topic
from shotseek.web.schemas import PATH, Copies, Json, Overview, Pair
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
    held = services.library.videos() if indexer.unread and status else {}
    failed = {problem.path for problem in status.failed} if status else set()
    # What failed for good is in the status, and what has been read since, or is gone, has not failed.
    unread = [
        p
        for p in indexer.unread
        if p.path not in failed and p.path not in held and (p.path.exists() or str(p.path) in indexer.folders)
    ]
    away = [folder for folder in indexer.folders if not is_url(folder) and not locate(folder).exists()]
    return Json(Overview(status, indexer.folders, now, unbuilt, unread, away, services.may_choose_folders))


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
    services.indexer.start([registry.create(name).name])
    return overview(services)


@router.get("/copies", response_model=Copies)
def copies(services: Shared, refresh: bool = False) -> Response:
    """Starts looking if there is no answer yet, or on `refresh`. Ask again while it is `working`."""
    return Json(services.copies(refresh=refresh))


@router.post("/copies/not-a-match", response_model=Copies)
def not_a_match(pair: Pair, services: Shared) -> Response:
    """Never again list two videos as copies of each other."""
    services.library.not_a_match(Moment(pair.a, 0, 0), Moment(pair.b, 0, 0))
    return Json(services.copies(refresh=True))


@router.get("/topics", response_model=list[Topic])
def topics(services: Shared) -> Response:
    """The kinds of footage that the library has most of."""
    return Json(services.library.topics())


@router.get("/tree", response_model=list[tuple[str, int]])
def tree(services: Shared, within: Annotated[str | None, Query(alias="in", pattern=PATH)] = None) -> Response:
    """The library's folders just inside one, each with its number of videos."""
    return Json(services.library.folders(within))
