"""How much footage a folder holds, before any of it is indexed."""

from contextlib import suppress

import pyarrow as pa

from shotseek.channels import registry
from shotseek.errors import FileError
from shotseek.fs.paths import Place, locate
from shotseek.fs.patterns import Patterns
from shotseek.indexing.scan import scan
from shotseek.media.probe import probe
from shotseek.store.estimate import build_seconds

_OPENED = 12


def survey(folder: Place, workers: int) -> dict[str, object]:
    """Its videos, their seconds, and each channel's time, from a few files of all sizes."""
    files, infos = sorted(scan([folder], Patterns([])).files, key=lambda file: file.size), []
    for file in files[len(files) // (2 * _OPENED) :: 1 + len(files) // _OPENED]:
        with suppress(FileError):
            infos.append(probe(locate(file.path)).info)
    scale = sum(file.size for file in files) / max(1, sum(info.size for info in infos))
    table = pa.table(
        {name: pa.array([getattr(i, name) for i in infos]) for name in ("seconds", "width", "height", "has_sound")}
    )
    times = {}
    for channel in map(registry.create, registry.available()) if infos else ():
        times[channel.name] = scale * build_seconds(
            table.filter(table["has_sound"]) if channel.reads_sound else table, channel, workers
        )
    return {"videos": len(files), "seconds": scale * sum(info.seconds for info in infos), "channels": times}
