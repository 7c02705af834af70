"""Patterns that match paths, as users type them."""

import fnmatch
import os
import re
import unicodedata
from collections.abc import Iterable

from shotseek.fs.paths import is_url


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
