"""Results go to standard output, and everything else to standard error."""

import logging
import os
import sys
from collections.abc import Sequence

from shotseek.notation import printable
from shotseek.results import Problem, to_json

SOME_FILES_FAILED = 3


def print_json(document: object) -> None:
    """Print a result as JSON."""
    print(to_json(document, 2), flush=True)


def say(line: str = "") -> None:
    """Print a line of the result."""
    print(printable(line), flush=True)


def complain(line: str) -> None:
    """Print a line that is no part of the result."""
    print(printable(line), file=sys.stderr, flush=True)


def complain_of(failed: Sequence[Problem], warnings: Sequence[Problem] = ()) -> None:
    """Print a line for each file that failed or has a warning."""
    for kind, problems in (("warning", warnings), ("failed", failed)):
        for problem in problems:
            complain(f"{kind}: {problem.path}: {problem.reason}")


def say_table(rows: Sequence[Sequence[str]]) -> None:
    """Columns are aligned to the right, but for the last, which may be of any length."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for *cells, last in rows:
        say("  ".join([*(cell.rjust(width) for cell, width in zip(cells, widths, strict=False)), last]).rstrip())


def size(byte_count: float) -> str:
    """Bytes in the unit that suits them."""
    for unit in ("kB", "MB", "GB"):
        byte_count /= 1000
        if byte_count < 1000:
            return f"{byte_count:.1f} {unit}"
    return f"{byte_count / 1000:.2f} TB"


class _Log(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        for line in record.getMessage().splitlines() if record.levelno == logging.DEBUG else [record.getMessage()]:
            complain(line)


def show_log() -> None:
    """Print what the library logs."""
    log = logging.getLogger("shotseek")
    log.setLevel(logging.DEBUG if os.environ.get("SHOTSEEK_DEBUG") else logging.INFO)
    log.addHandler(_Log())
    log.propagate = False
