"""What a library holds, in sum."""

from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np

from shotseek.results import Problem, Status
from shotseek.store.snapshot import Snapshot


def status(snapshot: Snapshot) -> Status:
    import pyarrow.compute as pc

    files = [file for file in snapshot.files if file.video]
    videos = snapshot.videos.take(np.array([snapshot.video_rows[file.video or ""] for file in files], np.int64))
    warnings = [
        pair for name in ("warning", "depth_warning") for pair in zip(files, videos[name].to_pylist(), strict=True)
    ] + [(file, file.warning) for file in files]
    size = 0
    for path in snapshot.folder.rglob("*"):
        with suppress(OSError):
            size += path.stat().st_size if path.is_file() else 0
    return Status(
        library=snapshot.folder,
        format=snapshot.head.format,
        videos=len(files),
        offline=sum(file.offline for file in files),
        shots=len(files) + len(pc.list_flatten(videos["cuts"])),
        key_frames=len(pc.list_flatten(videos["key_frames"])),
        seconds=round(sum(videos["seconds"].to_pylist()), 3),
        bytes=size,
        channels=list(snapshot.head.channels),
        excludes=snapshot.head.excludes,
        folders=[(Path(folder), count) for folder, count in sorted(Counter(file.volume for file in files).items())],
        failed=[
            Problem(Path(file.path), file.failure)
            for file in sorted(snapshot.files, key=lambda f: f.path)
            if file.failure
        ],
        warnings=sorted((Problem(Path(file.path), text) for file, text in warnings if text), key=lambda p: p.path),
    )
