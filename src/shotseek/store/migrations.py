"""From format 1 to format 2, which notes how many rows each build of each video has.

Readers convert the catalogue in memory, and leave the library as it is.
The first writer stores the result, as one commit.
"""

from collections.abc import Mapping

import pyarrow as pa

from shotseek.channels.thumbnails import THUMBNAILS
from shotseek.store.catalog import BUILDS, VIDEO_SCHEMA


def upgraded_videos(videos: pa.Table, counts: Mapping[str, Mapping[str, int]]) -> pa.Table:
    """The table of videos in the current format. `counts` are the rows in each table, by video, as far as known."""
    if videos.schema.field("builds").type == BUILDS:
        return videos
    rows = videos.to_pylist()
    for row in rows:
        row["builds"] = [
            {"name": name, "rows": counts.get(name, {}).get(row["video"], 0), "state": "whole", "source": ""}
            for name in sorted([*row["builds"], THUMBNAILS])
        ]
    return pa.Table.from_pylist(rows, VIDEO_SCHEMA)


def upgraded_files(files: pa.Table) -> pa.Table:
    """The table of files in the current format."""
    return files if "access" in files.column_names else files.append_column("access", pa.repeat("", len(files)))
