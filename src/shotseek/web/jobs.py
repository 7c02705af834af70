"""What the server has other processes do, as it decodes video."""

import json
import tempfile
import zipfile
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shotseek import limits
from shotseek.errors import BadFileError
from shotseek.export.formats import Format
from shotseek.fs.paths import Place
from shotseek.media import playback
from shotseek.media.reading import Source, Stretch
from shotseek.notation import printable
from shotseek.results import CopyGroup, Hit, Piece

if TYPE_CHECKING:
    from shotseek.library import Library


@cache
def _library(path: str) -> "Library":
    from shotseek.library import Library

    return Library(path)


def search(library: str, query: dict[str, Any], files: dict[str, Path]) -> list[Hit]:
    """A sketch's text is parsed here, and not as a file, whose layers could name other files."""
    if (sketch := files.get("sketch")) and sketch.suffix.lower() not in (".png", ".jpg", ".jpeg", ".webp", ".gif"):
        files = {name: path for name, path in files.items() if name != "sketch"}
        try:
            if sketch.stat().st_size > limits.SKETCH_BYTES:
                raise BadFileError(sketch, f"a sketch may have {limits.SKETCH_BYTES:,} bytes")
            drawn = json.loads(sketch.read_bytes())
        except (json.JSONDecodeError, UnicodeError, RecursionError) as error:
            raise BadFileError(sketch, f"not valid JSON ({error})") from error
        if not isinstance(drawn, dict):
            raise BadFileError(sketch, "a sketch must be an object with background or objects")
        query |= {"sketch": drawn}
    query |= files
    return _library(library).search(**query)


def export(library: str, video: Place, start: float, end: float, target: Path) -> None:
    """Cut a range into a file that is to be downloaded."""
    _library(library).export(video, start, end, target, force=True)


def render(library: str, hits: list[Hit], kind: Format, title: str) -> str:
    """A list or a timeline. Placing its cuts takes decoding."""
    return _library(library).render(hits, kind, weak=True, title=title)


def conform(library: str, file: Place) -> list[Piece]:
    """Trace an edit's pieces."""
    return _library(library).conform(file)


def zip_clips(library: str, hits: list[Hit], target: Path) -> None:
    """Cut hits into an archive, with a note of any that failed."""
    with tempfile.TemporaryDirectory(dir=target.parent) as folder, zipfile.ZipFile(target, "w") as archive:
        written, failed = _library(library).export_all(hits, folder)
        for path in written:
            archive.write(path, path.name)
        if failed:
            archive.writestr(
                "left out.txt", "".join(f"{printable(each.path)}: {printable(each.reason)}\n" for each in failed)
            )


def copy_groups(library: str) -> list[CopyGroup]:
    """Find a library's copies."""
    return _library(library).copy_groups()


def convert(source: Source, stretch: Stretch, side: int, target: Path, cancellation: Path) -> bool:
    """It goes on while the file `wish` exists."""
    return cancellation.exists() and playback.convert(source, stretch, side, target, cancellation.exists)


def warm_up() -> None:
    """Importing this module is the work."""
