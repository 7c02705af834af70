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
_NAME = re.compile(rf"([0-9a-f]{{32}})-([0-9a-f]{{32}})\.json({UNFINISHED})?")


def _digest(content: object) -> str:
    return xxhash.xxh3_64_hexdigest(json.dumps(content).encode())


class Verdicts:
    """One small file for each pair, so that readers can add them without the writer's lock."""

    def __init__(self, library: Place) -> None:
        self._folder = library / FOLDER

    def load(self, first: str, second: str) -> dict[str, Any] | None:
        """A pair's verdict, unless there is none or its file is damaged."""
        return self._read(self._folder / f"{first}-{second}.json")

    def save(self, first: str, second: str, verdict: dict[str, Any]) -> None:
        """Remember a verdict, unless the library is read-only."""
        with suppress(OSError):
            replace_file(self._folder / f"{first}-{second}.json", json.dumps([verdict, _digest(verdict)]).encode())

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
