"""Read a label file, as people and spreadsheets save it, or a folder with one sub-folder a label."""

import csv
import io
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from shotseek import limits
from shotseek.errors import BadFileError, access_error
from shotseek.fs.paths import local
from shotseek.fs.patterns import Patterns
from shotseek.indexing.scan import scan
from shotseek.notation import has_stray_bytes, parse_time

_COLUMNS = ("path", "label", "text", "sketch", "group", "split", "start", "end")
_HEADER_LINES = 50


@dataclass(frozen=True)
class Item:
    """One row. With `text` or `sketch` it is a query for its video; otherwise the video is itself a query."""

    path: Path
    label: str
    group: str
    split: str = ""
    text: str = ""
    sketch: Path | None = None
    moment: tuple[float, float] | None = None
    """The range that its text should find, if not just the video."""

    @property
    def query(self) -> Any:
        """Its text, its sketch or its video."""
        return self.text or self.sketch or self.path

    @property
    def part(self) -> str:
        """What its query is."""
        return "text" if self.text else "sketch" if self.sketch else "clip"


def read_labels(source: Path) -> list[Item]:
    """The rows of a label file, or the videos in a folder's sub-folders."""
    items = _from_folder(source) if source.is_dir() else list(dict.fromkeys(_from_csv(source)))
    if not items:
        raise BadFileError(source, "it lists no labelled video")
    seen: dict[Path, Item] = {}
    for item in items:
        if item.part == "clip" and seen.setdefault(item.path, item) != item:
            raise BadFileError(source, f"{item.path.name} is listed twice, with another label, group or split")
    return items


def _from_folder(folder: Path) -> list[Item]:
    paths = [Path(file.path) for file in scan([folder], Patterns([])).files]
    return [Item(local(p), p.relative_to(folder).parts[0], str(p)) for p in sorted(paths) if p.parent != folder]


def _from_csv(source: Path) -> Iterator[Item]:
    try:
        if source.stat().st_size > limits.LABEL_FILE_BYTES or not source.is_file():
            raise BadFileError(source, f"a label file must be a CSV file of at most {limits.LABEL_FILE_BYTES:,} bytes")
        # File names need not be UTF-8.
        content = source.read_bytes().decode("utf-8-sig", "surrogateescape")
    except OSError as error:
        raise access_error(source, error) from error
    lines = io.StringIO(content, newline="").readlines()
    first, delimiter, header = _find_header(source, lines)
    reader = csv.reader(lines[first + 1 :], delimiter=delimiter, skipinitialspace=True)
    spellings: dict[str, str] = {}
    try:
        for cells in reader:
            filled = [cell.strip() for cell in cells if cell.strip()]
            if filled and [cell.casefold() for cell in filled] != list(filter(None, header)):
                yield _item(source, header, cells, spellings)
    except (csv.Error, ValueError) as error:
        raise BadFileError(source, f"line {first + 1 + reader.line_num}: {error}") from error


def _find_header(source: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    if "\0" in "".join(lines[:2]):
        raise BadFileError(source, "not UTF-8 text: save it as CSV UTF-8")
    for number, line in enumerate(lines[:_HEADER_LINES]):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True))
            names = [cell.strip().casefold() for cell in cells]
            if "path" in names and {"label", "text", "sketch"}.intersection(names):
                for name in _COLUMNS:
                    if names.count(name) > 1:
                        raise BadFileError(source, f"line {number + 1}: two columns are named {name}")
                return number, delimiter, names
    raise BadFileError(
        source,
        "no header found: it needs the columns path,label[,group][,split] or path,text[,start,end] or path,sketch",
    )


def _item(source: Path, header: list[str], cells: list[str], spellings: dict[str, str]) -> Item:
    if any(cell.strip() for cell in cells[len(header) :]):
        raise ValueError("it has more cells than the header: put quotes around a cell that holds the separator")
    row = dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))
    kind = next(name for name in ("label", "text", "sketch") if name in row)
    values = {name: unicodedata.normalize("NFKC", " ".join(row.get(name, "").split())) for name in _COLUMNS}
    for name in ("path", kind):
        if not values[name]:
            raise ValueError(f"its {name} is empty")
    if has_stray_bytes(values[kind]):
        raise ValueError("not UTF-8 text: save the file as CSV UTF-8")
    path = _find(source.parent, row["path"])
    if kind == "sketch":
        return Item(path, str(path), str(path), sketch=_find(source.parent, row["sketch"]))
    if kind == "text":
        return Item(path, str(path), str(path), text=values["text"], moment=_moment(values["start"], values["end"]))
    split = values["split"].casefold()
    if "split" in row and split not in ("train", "test"):
        raise ValueError(f"its split must be train or test, not {values['split']!r}")
    label = spellings.setdefault(values["label"].casefold(), values["label"])
    return Item(path, label, values["group"].casefold() or str(path), split)


def _moment(start: str, end: str) -> tuple[float, float] | None:
    if not start and not end:
        return None
    if not start or not end:
        raise ValueError("it has a start or an end, but not both")
    if parse_time(start) > parse_time(end):
        raise ValueError(f"its start, {start}, comes after its end, {end}")
    return parse_time(start), parse_time(end)


def _find(folder: Path, typed: str) -> Path:
    tidy = typed.strip().replace("\\", "/")
    for spelling in (typed, tidy, unicodedata.normalize("NFC", tidy), unicodedata.normalize("NFD", tidy)):
        if (path := local(folder / Path(spelling).expanduser())).is_file():
            return path
    raise ValueError(f"there is no file {folder / tidy}")
