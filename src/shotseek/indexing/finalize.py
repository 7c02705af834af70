"""What ends each change of a library."""

import os
from functools import partial
from itertools import starmap

from shotseek.channels import registry
from shotseek.channels.thumbnails import THUMBNAILS
from shotseek.fs.paths import is_under
from shotseek.store.catalog import FILES, VIDEOS
from shotseek.store.rows import StoredRows
from shotseek.store.writer import Writer
from shotseek.workers.executor import Executor, spread


def finalize(writer: Writer, executor: Executor | None = None) -> None:
    """Drop videos that no file holds and builds that were replaced, then fit and tidy."""
    writer.commit()
    if not (writer.manifest.unsettled or writer.manifest.unerased):
        writer.back_up()
        return
    snapshot = writer.snapshot
    writer.drop_videos(snapshot.video_rows.keys() - snapshot.files_of.keys())
    _forget_layouts(writer)
    channels = [registry.create(name, s) for name, s in writer.manifest.channels.items() if registry.is_available(name)]
    for channel in channels:
        for table in writer.manifest.tables.keys() - {FILES, VIDEOS, THUMBNAILS, channel.build}:
            replaced = table.rpartition("-")[0] == channel.name
            if replaced and not snapshot.lacking(channel.build):
                writer.drop_table(table)
                for video in snapshot.files_of:
                    writer.put_video(snapshot.video(video).without_build(table), {})
                writer.commit()
                snapshot = writer.snapshot
    writer.commit()
    for channel in channels:
        if channel.build in writer.manifest.unsettled and channel.build in writer.manifest.tables:
            rows = StoredRows(writer.snapshot, channel.build, spread=partial(spread, executor) if executor else starmap)
            writer.put_fit(channel.build, channel.fit(rows))
    writer.tidy(final=True)


def _forget_layouts(writer: Writer) -> None:
    """Drop what the user said of files that the library no longer holds, since it names them."""
    if writer.manifest.unerased:
        for root in list(writer.manifest.stereo):
            if not any(is_under(file.path, root) for file in writer.snapshot.files) and not os.path.isdir(root):  # noqa: PTH112
                del writer.manifest.stereo[root]
