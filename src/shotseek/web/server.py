"""Listen, and run the web application until Ctrl-C."""

import html
import ipaddress
import os
import signal
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import quote

import uvicorn

from shotseek import checks, limits
from shotseek.channels import registry
from shotseek.errors import EmptyLibraryError, ShotseekError, UsageError
from shotseek.fs.paths import check_exists
from shotseek.library import Library
from shotseek.web.app import create_app
from shotseek.web.services import Services
from shotseek.web.token import library_token

PORT = 7350


def serve(
    library: Library,
    folders: Sequence[str],
    *,
    host: str,
    port: int | None,
    token: str | None,
    browser: bool,
    remote_folders: bool,
    channels: str,
    workers: int | None,
    announce: Callable[[str], None],
) -> None:
    """Serve a library, and index and watch some folders, until Ctrl-C."""
    names = [registry.create(name).name for name in registry.parse_names(channels)]
    if workers is not None:
        checks.count("workers", workers, limits.WORKERS)
    roots = _checked_roots(library, folders)
    with closing(_listen(host, port)) as listener, closing(Services(library, roots, names, workers)) as services:
        address, port = listener.getsockname()[:2]
        bound = ipaddress.ip_address(address)
        services.may_choose_folders = bound.is_loopback or remote_folders
        token = token or library_token(library.path)
        name = socket.gethostname() if bound.is_unspecified else f"[{host}]" if ":" in host else host
        path = f":{port}/?token={quote(token, safe='')}"
        app = create_app(services, token, name if bound.is_loopback else None)
        # The access log would hold the token and every query.
        config = uvicorn.Config(
            app, log_level="warning", access_log=False, proxy_headers=False, ws="none", timeout_graceful_shutdown=1
        )
        services.start()
        announce(f"http://{name}{path}")
        if browser and (sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & os.environ.keys()):
            own = f"http://{'localhost' if bound.is_unspecified else name}{path}"
            threading.Thread(target=webbrowser.open, args=[_opener(own, services.scratch)], daemon=True).start()
        # The server passes the signal on once it has stopped. This way, the temporary files are still removed.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        uvicorn.Server(config).run([listener])


def _opener(address: str, private: Path) -> str:
    """The address of a private page that leads on to this one, as other accounts can read a browser's arguments."""
    page, target = private / "open.html", html.escape(address)
    page.write_text(
        f'<!doctype html><meta http-equiv="refresh" content="0;url={target}"><a href="{target}">shotseek</a>'
    )
    return page.as_uri()


def _checked_roots(library: Library, folders: Sequence[str]) -> list[str]:
    """A folder may be away, if the library knows it."""
    known: list[str] = []
    with suppress(EmptyLibraryError):
        known = [str(folder) for folder, _ in library.status().folders]
    roots = checks.paths(folders)
    for root in roots:
        if str(root) not in known:
            check_exists(root)
    return list(map(str, roots))


def _listen(host: str, port: int | None) -> socket.socket:
    if not host.strip():
        raise UsageError("the host is empty: give an address, such as 127.0.0.1")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, PORT if port is None else port), family=family)
    except OSError as error:
        if port is None:
            return _listen(host, 0)
        raise ShotseekError(
            f"cannot listen on {host}, port {port}: {error.strerror.partition(' (')[0] if error.strerror else error}"
        ) from error
    # Else each reply on a kept connection waits 40 ms for the client's acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
