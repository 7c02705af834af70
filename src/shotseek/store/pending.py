"""Finished segments of unfinished videos, so that an interruption costs little even in a long one."""

import io
import json
import zipfile
from contextlib import suppress
from pathlib import Path

import pyarrow as pa

from shotseek.channels.pipeline import Description
from shotseek.shots.layout import Layout
from shotseek.store.head import replace_file
from shotseek.store.tables import storage_errors


class PendingSegments:
    def __init__(self, library: Path) -> None:
        self._library, self._folder = library, library / "pending"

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
            replace_file(self._folder / f"{video}-{key}.zip", content.getvalue())

    def load(self, video: str, key: str) -> Description | None:
        with suppress(FileNotFoundError), zipfile.ZipFile(self._folder / f"{video}-{key}.zip") as archive:
            start, end, cuts, key_frames, damaged = json.loads(archive.read("layout"))
            rows = {name: pa.ipc.open_stream(archive.read(name)).read_all() for name in archive.namelist()[1:]}
            return Description(Layout(start, end, cuts, key_frames), rows, damaged)
        return None

    def clear(self, videos: set[str] | None = None) -> None:
        for path in self._folder.glob("*"):
            if videos is None or path.name.partition("-")[0] in videos:
                path.unlink()
