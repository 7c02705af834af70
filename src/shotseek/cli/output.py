"""Results go to standard output, and everything else to standard error."""

import logging
import sys
from collections.abc import Sequence

from shotseek.notation import printable
from shotseek.results import Problem, to_json

SOME_FILES_FAILED = 3


def print_json(document: object) -> None:
    print(to_json(document, 2), flush=True)


def say(line: str = "") -> None:
    print(printable(line), flush=True)


def complain(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)


def complain_of(failed: Sequence[Problem], warnings: Sequence[Problem] = ()) -> None:
    for kind, problems in (("warning", warnings), ("failed", failed)):
        for problem in problems:
            complain(f"{kind}: {problem.path}: {problem.reason}")


def say_table(rows: Sequence[Sequence[str]]) -> None:
    """Columns are aligned to the right, but for the last, which may be of any length."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for *cells, last in rows:
        say("  ".join([*(cell.rjust(width) for cell, width in zip(cells, widths, strict=False)), last]).rstrip())


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    return (
        f"{seconds / 3600:.1f} h"
        if seconds >= 3600
        else f"{seconds / 60:.1f} min"
        if seconds >= 60
        else f"{seconds:.1f} s"
    )


def size(byte_count: float) -> str:
    for unit in ("kB", "MB", "GB"):
        byte_count /= 1000
        if byte_count < 1000:
            return f"{byte_count:.1f} {unit}"
    return f"{byte_count / 1000:.2f} TB"


class _Log(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        complain(record.getMessage())


def show_log() -> None:
    log = logging.getLogger("shotseek")
    log.setLevel(logging.INFO)
    log.addHandler(_Log())
    log.propagate = False
