"""Make hits ready for an editor: cut to the frame, with handles, as timelines or as files."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from shotseek import limits
from shotseek.errors import BadFileError, UsageError, access_error
from shotseek.fs.paths import Place, resolve
from shotseek.media.cuts import exact_cut, first_picture
from shotseek.media.reading import Source
from shotseek.notation import parse_time, printable
from shotseek.results import Hit, Range
from shotseek.store.catalog import VideoRecord

_AT_CUT = 0.002


def exact_range(path: Place, record: VideoRecord, start: float, end: float, handles: float = 0) -> tuple[float, float]:
    """Ends that lie at a stored cut move to its very frame. Handles stop at the file's ends."""
    source, cuts = Source(path, record.info.stereo), record.segmentation.cuts
    since, until = (exact_cut(source, t) if any(abs(t - cut) < _AT_CUT for cut in cuts) else t for t in (start, end))
    since, until = (since, until) if since < until else (start, end)
    return max(0.0, since - handles), max(until, min(record.info.seconds, until + handles))


def for_timeline(hits: Sequence[Hit], records: Sequence[VideoRecord], handles: float) -> list[Hit]:
    """The hits with exact ranges, in the time of an editing system. Those that are offline keep their own."""
    first, ready = cache(first_picture), []
    for hit, record in zip(hits, records, strict=True):
        start, end = exact_range(hit.path, record, hit.start, hit.end, handles)
        origin = first(Source(hit.path))
        ready.append(replace(hit, start=max(0.0, start - origin), end=end - origin))
    return ready


def clip_name(number: int, path: Place, start: float, suffix: str) -> str:
    """A name that sorts in the order of the hits, and that any disk takes."""
    stem = re.sub(r'[<>:"/\\|?*]', "_", printable(path.stem))[:60]
    return f"{number:03} {stem} {start:.1f}{suffix}"


def read_ranges(file: Path) -> list[Range]:
    """From a CSV file with the columns path, start and end, such as a search's after a spreadsheet has pruned it."""
    try:
        if file.stat().st_size > limits.LABEL_FILE_BYTES:
            raise BadFileError(file, f"a list of hits may have {limits.LABEL_FILE_BYTES:,} bytes")
        text = file.read_bytes().decode("utf-8-sig", "surrogateescape")
    except OSError as error:
        raise access_error(file, error) from error
    if "\0" in text:
        raise BadFileError(file, "not UTF-8 text: save it as CSV UTF-8")
    lines = [line for line in io.StringIO(text, newline="") if line.strip()]
    lines = lines[next((n for n, line in enumerate(lines[:50]) if "path" in line.lower()), 0) :]
    reader = csv.reader(lines, delimiter=max(",;\t", key="".join(lines[:1]).count), skipinitialspace=True)
    try:
        header = [name.strip().lower() for name in next(reader, [])]
        if not {"path", "start", "end"} <= set(header):
            raise BadFileError(file, "it needs the columns path, start and end")
        rows = (dict(zip(header, cells, strict=False)) for cells in reader if any(map(str.strip, cells)))
        return [
            Range(
                _found(file, row["path"]),
                *(parse_time(row.get(name, "").replace(",", ".")) for name in ("start", "end")),
            )
            for row in rows
        ]
    except (csv.Error, UsageError, KeyError) as error:
        raise BadFileError(file, f"row {reader.line_num}: {error}") from error


def _found(file: Path, typed: str) -> Place:
    return resolve(typed.strip() if "://" in typed else file.parent / typed.strip())
