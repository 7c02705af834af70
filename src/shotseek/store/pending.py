"""Finished segments of unfinished videos, so that an interruption costs little even in a long one."""

import io
import json
import re
import zipfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress

import pyarrow as pa

from shotseek.channels.pipeline import Description
from shotseek.fs.paths import Place
from shotseek.shots.segmentation import Segmentation
from shotseek.store.files import UNFINISHED, entries_of, replace_file
from shotseek.store.tables import storage_errors

_NAME = re.compile(rf"[0-9a-f]{{32}}-[0-9a-f]{{16}}\.zip({UNFINISHED})?")


class PendingSegments:
    """One archive for each segment. A damaged one counts as none."""

    def __init__(self, library: Place) -> None:
        self._library, self._folder = library, library / "pending"
        with storage_errors(library, "read"):
            self._found = {path for path in entries_of(self._folder) if _NAME.fullmatch(path.name)}

    def save(self, video: str, key: str, source: str, part: Description) -> None:
        """Keep a segment of the video in the file `source`."""
        content, segmentation = io.BytesIO(), part.segmentation
        with zipfile.ZipFile(content, "w") as archive:
            archive.writestr("source", json.dumps(source))
            archive.writestr(
                "layout",
                json.dumps(
                    [
                        segmentation.start,
                        segmentation.end,
                        segmentation.cuts,
                        segmentation.key_frames,
                        part.damaged,
                        part.digest,
                        part.warnings,
                        {number: digest.hex() for number, digest in part.blocks.items()},
                    ]
                ),
            )
            for build, rows in part.rows.items():
                with archive.open(build, "w") as member, pa.ipc.new_stream(member, rows.schema) as stream:
                    stream.write_table(rows)
        with storage_errors(self._library, "written"):
            replace_file(path := self._folder / f"{video}-{key}.zip", content.getvalue())
        self._found.add(path)

    def load(self, video: str, key: str) -> Description | None:
        """A segment that was kept, if any."""
        if (path := self._folder / f"{video}-{key}.zip") in self._found:
            with _unless_damaged():
                archive = self._open(path)
                start, end, cuts, key_frames, damaged, digest, warnings, blocks = json.loads(archive.read("layout"))
                rows = {name: pa.ipc.open_stream(archive.read(name)).read_all() for name in archive.namelist()[2:]}
                hashes = {int(number): bytes.fromhex(text) for number, text in blocks.items()}
                return Description(
                    Segmentation(start, end, cuts, key_frames), rows, damaged, digest, tuple(warnings), hashes
                )
        return None

    def clear(self, segments: Collection[tuple[str, str]]) -> None:
        """Delete the segments of these videos and keys."""
        self._delete(self._found & {self._folder / f"{video}-{key}.zip" for video, key in segments})

    def keep_only(self, is_wanted: Callable[[str], bool]) -> None:
        """Delete the segments of every file that is not wanted, and any that cannot be read."""
        wanted = set()
        for path in self._found:
            with _unless_damaged():
                if path.suffix == ".zip" and is_wanted(json.loads(self._open(path).read("source"))):
                    wanted.add(path)
        self._delete(self._found - wanted)

    def _open(self, path: Place) -> zipfile.ZipFile:
        with storage_errors(self._library, "read"):
            return zipfile.ZipFile(io.BytesIO(path.read_bytes()))

    def _delete(self, paths: Collection[Place]) -> None:
        for path in paths:
            with storage_errors(self._library, "written"), suppress(FileNotFoundError):
                path.unlink()
            self._found.remove(path)


@contextmanager
def _unless_damaged() -> Iterator[None]:
    with suppress(zipfile.BadZipFile, KeyError, ValueError, EOFError):
        yield
