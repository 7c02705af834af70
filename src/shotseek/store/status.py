"""What a library holds, in sum."""

from collections import Counter

import numpy as np

from shotseek.channels import registry
from shotseek.fs.paths import locate
from shotseek.results import Problem, Status
from shotseek.store.catalog import FileRecord
from shotseek.store.files import size_of
from shotseek.store.reader import Snapshot


def status(snapshot: Snapshot) -> Status:
    """The sums and problems of one commit."""
    import pyarrow.compute as pc

    snapshot.verify()
    files = [file for file in snapshot.files if file.video]
    videos = snapshot.videos.take(np.array([snapshot.video_rows[file.video or ""] for file in files], np.int64))
    warnings = [
        pair for name in ("warning", "depth_warning") for pair in zip(files, videos[name].to_pylist(), strict=True)
    ] + [(file, file.warning) for file in files]
    failed = [(file, file.failure) for file in snapshot.files]
    coverage = {}
    for name, settings in snapshot.manifest.channels.items():
        built = snapshot.built(registry.create(name, settings).build) if registry.is_available(name) else {}
        owned = [(file, built[file.video]) for file in files if file.video in built]
        coverage[name] = sum(each.state != "failed" for _, each in owned)
        failed += [(file, each.warning) for file, each in owned if each.state == "failed"]
        warnings += [(file, each.warning) for file, each in owned if each.state != "failed"]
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
        provisional=sum(file.video in snapshot.provisional for file in files),
        coverage=coverage,
        excludes=snapshot.manifest.excludes,
        preferred=snapshot.manifest.preferred,
        erased=not snapshot.manifest.unerased,
        folders=[(locate(folder), count) for folder, count in sorted(Counter(file.volume for file in files).items())],
        failed=_problems(failed),
        warnings=_problems(warnings),
    )


def _problems(reasons: list[tuple[FileRecord, str | None]]) -> list[Problem]:
    return sorted((Problem(locate(file.path), reason) for file, reason in reasons if reason), key=lambda p: p.path)
