"""What lies beside a video, with each folder listed once."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

from shotseek.fs.paths import Place

T = TypeVar("T")


class Listing:
    """Remembers the entries of folders, and what is worked out from them."""

    def __init__(self) -> None:
        self._entries: dict[Place, list[Place]] = {}
        self._derived: dict[tuple[Place, object], Any] = {}

    def entries(self, folder: Place) -> list[Place]:
        """What a folder holds, in order. A server that fails is an error, and never an empty folder."""
        if folder not in self._entries:
            entries: list[Place] = []
            with suppress(OSError if isinstance(folder, Path) else FileNotFoundError):
                entries += folder.iterdir()
            self._entries[folder] = sorted(entries, key=str)
        return self._entries[folder]

    def derived(self, folder: Place, make: Callable[["Listing", Place], T]) -> T:
        """Whatever a function makes of a folder, made once."""
        if (folder, make) not in self._derived:
            self._derived[folder, make] = make(self, folder)
        return cast(T, self._derived[folder, make])
