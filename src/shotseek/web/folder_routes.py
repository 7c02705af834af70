"""Choose, exclude and forget folders. These name files of this machine, so by default only its own browser may."""

import os
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, HTTPException, Query
from fastapi.responses import Response
from pydantic import BaseModel, Field

from shotseek.channels import registry
from shotseek.errors import UsageError, access_error
from shotseek.fs.paths import check_exists, local
from shotseek.indexing.survey import survey
from shotseek.web.library_routes import overview
from shotseek.web.schemas import PATH, Json, Overview
from shotseek.web.services import Shared
from shotseek.workers.executor import Call
from shotseek.workers.pool import default_workers

_LISTED = 2000
FolderPath = Annotated[str, Query(pattern=PATH, max_length=4096)]


def _allowed(services: Shared) -> None:
    if not services.may_choose_folders:
        raise HTTPException(
            403, "folders can be chosen only where the server listens on this machine alone, or with --remote-folders"
        )


router = APIRouter(prefix="/folders", tags=["folders"], dependencies=[Depends(_allowed)])


class Choice(BaseModel):
    """A folder, and what to do with it."""

    path: str = Field(min_length=1, max_length=4096, pattern=PATH)
    action: Literal["add", "exclude", "include", "forget"] = "add"
    channels: list[str] = []


@router.get("")
def folders(path: FolderPath = "~") -> Response:
    """A folder of this machine, its parent, and the folders in it."""
    folder, names = local(path), []
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                with suppress(OSError):
                    names += [entry.name] if entry.is_dir() and not entry.name.startswith(".") else []
    except OSError as error:
        raise access_error(folder, error) from error
    inside = [folder / name for name in islice(sorted(names, key=str.casefold), _LISTED)]
    return Json({"path": folder, "parent": folder.parent if folder != folder.parent else None, "folders": inside})


@router.get("/estimate")
def estimate(path: FolderPath, services: Shared) -> Response:
    """About how many videos and seconds a folder holds, and how long each channel would take."""
    return Json(services.cutters.submit(Call(survey, (local(path), default_workers()))).result())


@router.post("", response_model=Overview)
def choose(choice: Choice, services: Shared) -> Response:
    """An added folder is indexed and watched, now and whenever the library is served."""
    path, watched = str(local(choice.path)), services.indexer.folders
    channels = [registry.create(name).name for name in choice.channels]
    if choice.action == "add":
        check_exists(local(path))
        if not Path(path).is_dir():
            raise UsageError(f"{path}: not a folder")
    if choice.action in ("add", "forget"):
        watched[:] = [*(folder for folder in watched if folder != path), *[path] * (choice.action == "add")]
        with services.folders.editing() as remembered:
            remembered.pop(path, None)
            remembered |= {path: {}} if choice.action == "add" else {}
    services.indexer.start(channels, chores=[] if choice.action == "add" else [(choice.action, path)])
    return overview(services)
