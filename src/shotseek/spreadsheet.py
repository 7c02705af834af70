"""CSV in which text stays text."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from shotseek.notation import printable


def _cell(value: object) -> object:
    if not isinstance(value, str | Path):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A cell that a spreadsheet would run as a formula gets a leading apostrophe."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([_cell(value) for value in row] for row in (header, *rows))
    return text.getvalue()
