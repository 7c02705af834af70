"""The user's own work, such as bins and "not a match".

It cannot be indexed again, so it is kept apart from the tables.
"""

import json
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from shotseek.errors import LibraryError
from shotseek.fs.paths import Place
from shotseek.store.files import replace_file
from shotseek.store.tables import storage_errors


class Work:
    """One JSON document in the library's `work` folder, with a second copy. No repair or migration touches them."""

    def __init__(self, library: Place, name: str) -> None:
        self._library, self._copies = library, [library / "work" / f"{name}{suffix}.json" for suffix in ("", ".copy")]

    def read(self) -> dict[str, Any]:
        """The document, which is empty at first."""
        damaged = False
        with storage_errors(self._library, "read"):
            for path in self._copies:
                with suppress(FileNotFoundError):
                    try:
                        return dict(json.loads(path.read_bytes()))
                    except (ValueError, TypeError):
                        damaged = True
        if damaged:
            raise LibraryError(f"{self._copies[0]}: it is damaged, and so is its copy: mend it, or move both away")
        return {}

    @contextmanager
    def editing(self) -> Iterator[dict[str, Any]]:
        """The document, which is written when the block ends. It does not wait for an index run."""
        with storage_errors(self._library, "written"), self._lock():
            yield (document := self.read())
            for path in self._copies:
                replace_file(path, json.dumps(document, indent=1).encode())

    def _lock(self) -> AbstractContextManager[object]:
        from filelock import FileLock

        if not isinstance(folder := self._copies[0].parent, Path):
            return nullcontext()
        folder.mkdir(exist_ok=True)
        return FileLock(folder / "lock")
