"""How paths are spelled, compared and matched."""

import fnmatch
import os
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

import platformdirs

_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")


def resolve(path: str | os.PathLike[str]) -> Path:
    """The one spelling of a path that the catalogue uses."""
    return Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111


def cache_folder() -> Path:
    return Path(os.environ.get("SHOTSEEK_CACHE") or platformdirs.user_cache_path("shotseek", appauthor=False))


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
            anchored = os.path.isabs(pattern) or re.match(r"\.\.?[/\\]", pattern)  # noqa: PTH117
            pattern = _plain(os.path.realpath(pattern) if anchored else pattern).rstrip("/")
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
