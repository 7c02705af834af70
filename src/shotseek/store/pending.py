"""Finished segments of unfinished videos, so that an interruption costs little even in a long one."""

import io
import json
import zipfile
from contextlib import suppress

import pyarrow as pa

from shotseek.channels.pipeline import Description
from shotseek.paths import Place
from shotseek.shots.layout import Layout
from shotseek.store.files import entries_of, replace_file
from shotseek.store.tables import storage_errors


class PendingSegments:
    def __init__(self, library: Place) -> None:
        self._library, self._folder = library, library / "pending"
        with storage_errors(library, "read"):
            self._found = set(entries_of(self._folder))

    def save(self, video: str, key: str, part: Description) -> None:
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            layout = part.layout
            archive.writestr(
                "layout", json.dumps([layout.start, layout.end, layout.cuts, layout.key_frames, part.damaged])
            )
            for build, rows in part.rows.items():
                with archive.open(build, "w") as member, pa.ipc.new_stream(member, rows.schema) as stream:
                    stream.write_table(rows)
        with storage_errors(self._library, "written"):
            replace_file(path := self._folder / f"{video}-{key}.zip", content.getvalue())
        self._found.add(path)

    def load(self, video: str, key: str) -> Description | None:
        if (path := self._folder / f"{video}-{key}.zip") not in self._found:
            return None
        with storage_errors(self._library, "read"), zipfile.ZipFile(io.BytesIO(path.read_bytes())) as archive:
            start, end, cuts, key_frames, damaged = json.loads(archive.read("layout"))
            rows = {name: pa.ipc.open_stream(archive.read(name)).read_all() for name in archive.namelist()[1:]}
            return Description(Layout(start, end, cuts, key_frames), rows, damaged)

    def clear(self, videos: set[str] | None = None) -> None:
        for path in [path for path in self._found if videos is None or path.name.partition("-")[0] in videos]:
            with storage_errors(self._library, "written"), suppress(FileNotFoundError):
                path.unlink()
            self._found.remove(path)
