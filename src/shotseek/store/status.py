"""What a library holds, in sum."""

from collections import Counter

import numpy as np

from shotseek.fs.paths import locate
from shotseek.results import Problem, Status
from shotseek.store.files import size_of
from shotseek.store.reader import Snapshot


def status(snapshot: Snapshot) -> Status:
    import pyarrow.compute as pc

    snapshot.verify()
    files = [file for file in snapshot.files if file.video]
    videos = snapshot.videos.take(np.array([snapshot.video_rows[file.video or ""] for file in files], np.int64))
    warnings = [
        pair for name in ("warning", "depth_warning") for pair in zip(files, videos[name].to_pylist(), strict=True)
    ] + [(file, file.warning) for file in files]
    return Status(
        library=snapshot.folder,
        format=snapshot.manifest.format,
        videos=len(files),
        offline=sum(file.offline for file in files),
        shots=len(files) + len(pc.list_flatten(videos["cuts"])),
        key_frames=len(pc.list_flatten(videos["key_frames"])),
        seconds=round(sum(videos["seconds"].to_pylist()), 3),
        bytes=size_of(snapshot.folder),
        channels=list(snapshot.manifest.channels),
        excludes=snapshot.manifest.excludes,
        preferred=snapshot.manifest.preferred,
        erased=not snapshot.manifest.unerased,
        folders=[(locate(folder), count) for folder, count in sorted(Counter(file.volume for file in files).items())],
        failed=[
            Problem(locate(file.path), file.failure)
            for file in sorted(snapshot.files, key=lambda f: f.path)
            if file.failure
        ],
        warnings=sorted((Problem(locate(file.path), text) for file, text in warnings if text), key=lambda p: p.path),
    )
