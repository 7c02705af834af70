"""How paths are spelled, compared and matched."""

import fnmatch
import os
import re
import unicodedata
from collections.abc import Iterable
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
    return Path(os.path.realpath(os.path.expanduser(text)))  # noqa: PTH111


def local(path: str | os.PathLike[str] | Url) -> Path:
    """For anything but a video or a library."""
    if isinstance(place := resolve(path), Url):
        raise UsageError(f"{place}: only videos and libraries may be at a URL")
    return place


def check_exists(place: Place) -> None:
    try:
        place.stat()
    except OSError as error:
        raise access_error(place, error) from error


def is_url(path: str) -> bool:
    return bool(_URL.match(path))


def as_folder(path: str) -> str:
    """What every path inside it starts with."""
    separator = "/" if is_url(path) else os.sep
    return path.rstrip(separator) + separator


def is_under(path: str, folder: str) -> bool:
    return path == folder or path.startswith(as_folder(folder))


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", text.replace(os.sep, "/"))


class Patterns:
    """A pattern matches a whole path, or any run of its parts, in any letter case. `*` also matches `/`.

    Square brackets match either as a set or as themselves, since names such as `clip [1080p].mp4` are common.
    """

    def __init__(self, patterns: Iterable[str]) -> None:
        whole, partial = [], []
        for typed in patterns:
            pattern = os.path.expanduser(typed)  # noqa: PTH111
            on_disk = os.path.isabs(pattern) or re.match(r"\.\.?[/\\]", pattern)  # noqa: PTH117
            anchored = on_disk or is_url(pattern)
            pattern = _plain(os.path.realpath(pattern) if on_disk else pattern).rstrip("/")
            for reading in {pattern, pattern.replace("[", "[[]")}:
                if anchored:
                    whole.append(fnmatch.translate(f"{reading}/*"))
                else:
                    partial.append(fnmatch.translate(f"*/{reading}/*"))
        self._whole, self._partial = (re.compile("|".join(p), re.IGNORECASE) if p else None for p in (whole, partial))

    def match(self, path: str, below: str = "") -> bool:
        """A pattern that is not a whole path is tried only on the part `below` this folder."""
        return bool(
            (self._whole and self._whole.match(_plain(path) + "/"))
            or (self._partial and self._partial.match("/" + _plain(path.removeprefix(below)) + "/"))
        )
