"""Show how far indexing has come: a live bar on a terminal, and now and then a line in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from shotseek.cli.output import complain, size
from shotseek.models.download import reporting
from shotseek.notation import duration
from shotseek.results import Progress

_LOG_SECONDS = 10


def describe(progress: Progress, elapsed: float) -> str:
    """One line on how far a run has come."""
    total = max(progress.seconds_total, progress.seconds_done)
    text = "First pass: " * progress.is_first_pass + f"{progress.files_done:,}/{progress.files_total:,} files, "
    text += f"{duration(progress.seconds_done)} of {duration(total)}"
    if (left := progress.seconds_left(elapsed)) is not None:
        text += f", {progress.seconds_done / elapsed:.1f}x real time, {duration(left)} left"
    return text


@contextmanager
def showing_progress() -> Iterator[Callable[[Progress], None]]:
    """A callback that shows progress until the block ends."""
    began = logged = downloaded = 0.0
    bar: Any = None

    def show(progress: Progress) -> None:
        nonlocal began, logged, bar
        now = time.monotonic()
        if not began:
            began = logged = now
            if sys.stderr.isatty():
                bar = stack.enter_context(_bar())
        if bar:
            text = describe(progress, now - began)
            bar.update(bar.task_ids[0], description=text, completed=progress.share, total=1)
        elif now - logged >= _LOG_SECONDS:
            logged = now
            complain(describe(progress, now - began))
        if progress.files_done == progress.files_total:
            stack.close()
            began, bar = 0.0, None

    def show_download(name: str, done: int, total: int) -> None:
        nonlocal downloaded
        if time.monotonic() - downloaded > (_LOG_SECONDS if not sys.stderr.isatty() else 0.3):
            downloaded = time.monotonic()
            print(
                f"{name}: {size(done)} of {size(total)}  ", end="\r" if sys.stderr.isatty() else "\n", file=sys.stderr
            )

    with ExitStack() as stack, reporting(show_download):
        yield show


def _bar() -> Any:
    from rich import console, progress

    columns = (progress.SpinnerColumn(), progress.BarColumn(bar_width=16), progress.TextColumn("{task.description}"))
    bar = progress.Progress(
        *columns, console=console.Console(stderr=True), transient=True, refresh_per_second=4, redirect_stdout=False
    )
    bar.add_task("")
    return bar
