"""How paths are spelled and compared."""

import os
import re
from pathlib import Path

from shotseek.errors import UsageError, access_error
from shotseek.fs.urls import Url

_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")


Place = Path | Url
"""Where a video or a library is."""


def locate(path: str) -> Place:
    """From the catalogue's spelling."""
    return Url(path) if is_url(path) else Path(path)


def resolve(path: str | os.PathLike[str] | Url) -> Place:
    """The one spelling of a path that the catalogue uses."""
    text = str(path) if isinstance(path, Url) else os.fspath(path)
    if text.lower().startswith("file://"):
        from urllib.request import url2pathname

        text = url2pathname(text[len("file://") :].removeprefix("localhost"))
    if is_url(text.lstrip()):
        return Url.parse(text)
    return Path(real_path(os.path.expanduser(text)))  # noqa: PTH111


def local(path: str | os.PathLike[str] | Url) -> Path:
    """For anything but a video or a library."""
    if isinstance(place := resolve(path), Url):
        raise UsageError(f"{place}: only videos and libraries may be at a URL")
    return place


def check_exists(place: Place) -> None:
    """Raise `AccessError` unless something is there."""
    try:
        place.stat()
    except OSError as error:
        raise access_error(place, error) from error


def is_url(path: str) -> bool:
    """Whether a path starts with a scheme."""
    return bool(_URL.match(path))


def as_folder(path: str) -> str:
    """What every path inside it starts with."""
    separator = "/" if is_url(path) else os.sep
    return path.rstrip(separator) + separator


def is_under(path: str, folder: str) -> bool:
    """Whether a path is a folder or lies inside it."""
    return path == folder or path.startswith(as_folder(folder))


def real_path(path: str | os.PathLike[str]) -> str:
    """With every link followed, where the drive can tell. Some of Windows' cannot, or not for a long path."""
    try:
        return os.path.realpath(path)
    except OSError:
        return os.path.abspath(path)  # noqa: PTH100
