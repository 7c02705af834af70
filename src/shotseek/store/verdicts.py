"""What comparing two videos in full has shown. Videos are named by their content, so a verdict never goes stale."""

import json
import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import xxhash

from shotseek.fs.paths import Place
from shotseek.store.files import UNFINISHED, entries_of, replace_file

FOLDER = "verdicts"
_NAME = re.compile(rf"([0-9a-f]{{32}})-([0-9a-f]{{32}})((?:\.[a-z]+)?\.json)({UNFINISHED})?")


def _digest(content: object) -> str:
    return xxhash.xxh3_64_hexdigest(json.dumps(content).encode())


class Verdicts:
    """One small file for each pair, so that readers can add them without the writer's lock."""

    def __init__(self, library: Place, kind: str = "") -> None:
        """Each `kind` of verdict has a suffix of its own."""
        self._folder, self._suffix = library / FOLDER, f"{kind and '.'}{kind}.json"

    def pairs(self) -> list[tuple[str, str]]:
        """Those that have a verdict of this kind."""
        names = (_NAME.fullmatch(path.name) for path in entries_of(self._folder))
        return [(name[1], name[2]) for name in names if name and name[3] == self._suffix and not name[4]]

    def load(self, first: str, second: str) -> dict[str, Any] | None:
        """A pair's verdict, unless there is none or its file is damaged."""
        return self._read(self._folder / f"{first}-{second}{self._suffix}")

    def save(self, first: str, second: str, verdict: dict[str, Any]) -> None:
        """Remember a verdict, unless the library is read-only."""
        with suppress(OSError):
            replace_file(
                self._folder / f"{first}-{second}{self._suffix}", json.dumps([verdict, _digest(verdict)]).encode()
            )

    def damaged(self) -> list[Place]:
        """The files that cannot be read."""
        return [
            p for p in entries_of(self._folder) if _NAME.fullmatch(p.name) and p.suffix == ".json" and not self._read(p)
        ]

    def keep_only(self, videos: Collection[str]) -> None:
        """Delete the verdicts on all other videos."""
        for path in entries_of(self._folder):
            if (name := _NAME.fullmatch(path.name)) and not (name[1] in videos and name[2] in videos):
                path.unlink()

    @staticmethod
    def _read(path: Place) -> dict[str, Any] | None:
        with suppress(OSError, ValueError, TypeError):
            verdict, digest = json.loads(path.read_bytes())
            return dict(verdict) if digest == _digest(verdict) else None
        return None
