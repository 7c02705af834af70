"""What ends each change of a library."""

from functools import partial
from itertools import starmap

from shotseek.channels import registry
from shotseek.channels.pipeline import THUMBNAILS
from shotseek.indexing.executor import Executor, spread
from shotseek.store.records import FILES, VIDEOS
from shotseek.store.rows import StoredRows
from shotseek.store.writer import Writer


def settle(writer: Writer, executor: Executor | None = None, *, purge: bool = False) -> None:
    """Drop videos that no file holds and builds that were replaced, then fit and tidy."""
    writer.commit()
    if not writer.head.unsettled:
        return
    snapshot = writer.snapshot
    writer.drop_videos(snapshot.video_rows.keys() - snapshot.files_of.keys())
    channels = [registry.create(name, s) for name, s in writer.head.channels.items() if registry.is_available(name)]
    for channel in channels:
        for table in writer.head.tables.keys() - {FILES, VIDEOS, THUMBNAILS, channel.build}:
            replaced = table.rpartition("-")[0] == channel.name
            if replaced and all(channel.build in snapshot.builds_of[video] for video in snapshot.files_of):
                writer.drop_table(table)
                for video in snapshot.files_of:
                    writer.put_video(snapshot.video(video).without_build(table), {}, new=False)
                writer.commit()
                snapshot = writer.snapshot
    writer.commit()
    for channel in channels:
        if channel.build in writer.head.unsettled:
            rows = StoredRows(writer.snapshot, channel.build, spread=partial(spread, executor) if executor else starmap)
            writer.put_fit(channel.build, channel.fit(rows))
    writer.tidy(purge=purge)
    writer.settle()
