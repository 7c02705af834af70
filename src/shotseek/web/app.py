"""The web application: the page, the routes, and how errors are told."""

import mimetypes
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import Response
from fastapi.staticfiles import StaticFiles
from starlette.requests import ClientDisconnect

from shotseek import errors
from shotseek.notation import printable
from shotseek.query import registry
from shotseek.results import to_json
from shotseek.web import bin_routes, folder_routes, library_routes, media_routes, search_routes
from shotseek.web.guard import Guard
from shotseek.web.schemas import Failure, Json
from shotseek.web.services import Services

_STATUSES = (
    (errors.UnknownVideoError | errors.MissingFileError, 404),
    (errors.NotBuiltError | errors.EmptyLibraryError, 409),
    (errors.UsageError | errors.NothingToMatchError | errors.BadFileError, 400),
    (errors.ShotseekError, 503),
)


def create_app(services: Services, token: str, own_name: str | None) -> FastAPI:
    """The page and the API, behind their guard."""
    # The interactive documentation would load its scripts from another host.
    app = FastAPI(
        title="shotseek",
        version=version("shotseek"),
        docs_url=None,
        redoc_url=None,
        default_response_class=Json,
        responses={"4XX": {"model": Failure}},
    )
    app.state.services = services
    for routes in (search_routes, media_routes, library_routes, folder_routes, bin_routes):
        app.include_router(routes.router, prefix="/api")
    app.add_api_route("/options.js", _options, include_in_schema=False)
    mimetypes.add_type("text/javascript", ".js")  # Windows may have another in its registry.
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    app.add_middleware(Guard, token=token, own_name=own_name)
    app.add_exception_handler(errors.ShotseekError, _failure)
    app.add_exception_handler(ClientDisconnect, lambda request, error: Response(status_code=400))
    app.add_exception_handler(RequestValidationError, _misuse)
    return app


def _options() -> Response:
    """The options of a query's parts, as a module for the page."""
    return Response(
        f"export const OPTIONS = {to_json(list(registry.options().values()))};", media_type="text/javascript"
    )


def _failure(request: Request, error: Exception) -> Response:
    status = next(status for kind, status in _STATUSES if isinstance(error, kind))
    return Json(Failure(printable(str(error)), getattr(error, "channel", None)), status)


def _misuse(request: Request, error: Exception) -> Response:
    assert isinstance(error, RequestValidationError)
    first = error.errors()[0]
    name = ".".join(str(part) for part in first["loc"] if part not in ("query", "body", "path"))
    return Json(Failure(printable(f"{name or 'the request'}: {first['msg']}")), 400)
