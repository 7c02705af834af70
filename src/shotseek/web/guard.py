"""Let in only the user: no other web site, and nobody without the token."""

import re
import secrets
from urllib.parse import quote, unquote, urlencode

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from shotseek import limits

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; "
    "media-src 'self' blob:; connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_LOOPBACK = {"localhost", "127.0.0.1", "[::1]"}


class Guard:
    """`own_name` is the loopback name that the server has. With none it may go by any name."""

    def __init__(self, app: ASGIApp, token: str, own_name: str | None) -> None:
        self._app, self._token = app, token
        self._names = None if own_name is None else _LOOPBACK | {own_name.lower()}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request, received = Request(scope), 0
        is_upload = request.headers.get("content-type", "").startswith("multipart/")
        most = limits.UPLOAD_BYTES if is_upload else limits.SKETCH_BYTES

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            if (received := received + len(message.get("body", b""))) > most:
                raise HTTPException(413, _too_large(most))
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("Cache-Control", "no-cache")
            await send(message)

        answer = self._turn_away(request, most) or self._app
        await answer(scope, counted, with_headers)

    def _turn_away(self, request: Request, most: int) -> Response | None:
        headers, is_page = request.headers, request.method == "GET" and request.scope["path"] == "/"
        host = headers.get("host", "").lower()
        if self._names is not None and re.sub(r":\d+$", "", host) not in self._names:
            return _refusal(403, "this server answers only to localhost")
        foreign = headers.get("origin", f"http://{host}").lower() not in (f"http://{host}", f"https://{host}")
        if foreign or (headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and not is_page):
            return _refusal(403, "other web sites may not use this server")
        # Cookies are shared among a host's ports.
        cookie = "shotseek-" + re.sub(r"\W", "", host)
        given = request.query_params.get("token") or headers.get("authorization", "").removeprefix("Bearer ")
        given = given or unquote(request.cookies.get(cookie, ""))
        if not secrets.compare_digest(given.encode(errors="replace"), self._token.encode(errors="replace")):
            return _refusal(401, "this server needs its token: open the address that shotseek serve printed")
        if is_page and "token" in request.query_params:
            rest = urlencode([item for item in request.query_params.multi_items() if item[0] != "token"])
            response = RedirectResponse(f"/?{rest}" if rest else "/", 303)
            response.set_cookie(cookie, quote(given), 365 * 86400, httponly=True, samesite="lax")
            return response
        return _refusal(413, _too_large(most)) if int(headers.get("content-length", 0)) > most else None


def _too_large(most: int) -> str:
    return f"the request is over the limit of {most // 10**6:,} MB"


def _refusal(status: int, reason: str) -> Response:
    return JSONResponse({"detail": reason}, status)
