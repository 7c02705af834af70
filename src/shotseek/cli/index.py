"""The commands that change a library."""

import time
from collections import Counter
from typing import Annotated, Literal

import typer

from shotseek.cli import options
from shotseek.cli.output import SOME_FILES_FAILED, complain, complain_of, print_json, say
from shotseek.cli.progress import showing_progress
from shotseek.errors import UsageError
from shotseek.notation import count, duration, parse_pairs
from shotseek.results import IndexReport


def summary(report: IndexReport) -> str:
    """One line on what a run did."""
    others = {
        "unchanged": report.unchanged,
        "recognised without decoding": report.recognised,
        "with only a first pass": report.provisional,
        "removed": report.removed,
        "offline": report.offline,
        "in the cloud and not downloaded": report.placeholders,
        "failed": len(report.failed),
    }
    first = f"Indexed {count(report.indexed, 'video')}" + (f" ({duration(report.seconds)})" if report.indexed else "")
    return ", ".join([first, *(f"{number:,} {state}" for state, number in others.items() if number)])


def index(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Folders, video files or URLs.")],
    channels: options.AddedChannels = "",
    stereo: options.Stereo = None,
    workers: options.Workers = None,
    ray: options.Ray = None,
    exclude: options.Exclude = None,
    include: Annotated[list[str] | None, typer.Option(metavar="GLOB", help="Take back an earlier --exclude.")] = None,
    retry: Annotated[bool, typer.Option("--retry", help="Try again the files that failed before.")] = False,
    quick: Annotated[
        bool, typer.Option("--quick", help="Stop after the first pass, which makes all searchable soon.")
    ] = False,
    device: options.Device = "auto",
    model: Annotated[Literal["base", "large"], typer.Option(hidden=True)] = "base",
    list_skipped: Annotated[bool, typer.Option("--list-skipped", help="Name all that is passed over.")] = False,
    method: Annotated[
        Literal["best", "paper"],
        typer.Option(help="With paper, also store what the published methods need. Remembered."),
    ] = "best",
    settings: options.Settings = None,
    library: options.LibraryPath = None,
    as_json: options.Json = False,
) -> None:
    """Index what is new or changed in some folders.

    It is safe to stop at any moment: the next run carries on. Your videos are only ever read.
    """
    if model != "base":
        raise UsageError("this release has only the base model")
    began = time.monotonic()
    with showing_progress() as progress:
        report = options.open_library(library).index(
            paths,
            channels=channels,
            stereo=stereo,
            workers=workers,
            ray=ray,
            exclude=exclude or (),
            include=include or (),
            retry=retry,
            method=method,
            quick=quick,
            device=device,
            settings=parse_pairs(settings),
            progress=progress,
        )
    complain_of(report.failed, report.warnings)
    if report.failed and not retry:
        complain("A file that is at fault is tried again when it changes, or with --retry.")
    for problem in report.passed_over if list_skipped else ():
        complain(f"passed over: {problem.path}: {problem.reason}")
    reasons = Counter(problem.reason for problem in report.passed_over)
    if reasons and not (list_skipped or as_json):
        complain(
            f"Passed over: {', '.join(f'{n:,} ({reason})' for reason, n in reasons.items())}."
            " --list-skipped names them."
        )
    print_json(vars(report) | {"passed_over": dict(reasons)}) if as_json else say(
        f"{summary(report)}, in {duration(time.monotonic() - began)}."
    )
    raise typer.Exit(SOME_FILES_FAILED if report.failed else 0)


def watch(
    folders: Annotated[list[str], typer.Argument(metavar="FOLDER...")],
    poll: Annotated[bool, typer.Option("--poll", help="Look for changes every few seconds, as a share needs.")] = False,
    channels: options.AddedChannels = "",
    stereo: options.Stereo = None,
    workers: options.Workers = None,
    ray: options.Ray = None,
    exclude: options.Exclude = None,
    device: options.Device = "auto",
    settings: options.Settings = None,
    library: options.LibraryPath = None,
) -> None:
    """Index folders, and follow their changes until Ctrl-C."""
    opened, chosen = options.open_library(library), parse_pairs(settings)
    complain(f"Watching {count(len(folders), 'folder')}. Press Ctrl-C to stop.")
    with showing_progress() as progress:
        for report in opened.watch(
            folders,
            channels=channels,
            stereo=stereo,
            workers=workers,
            ray=ray,
            exclude=exclude or (),
            poll=poll,
            device=device,
            settings=chosen,
            progress=progress,
        ):
            complain_of(report.failed, report.warnings)
            say(f"{time.strftime('%H:%M:%S')}  {summary(report)}.")


def remove(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Folders or files, which need not exist.")],
    offline: Annotated[bool, typer.Option("--offline", help="Forget only those that are not there now.")] = False,
    library: options.LibraryPath = None,
    as_json: options.Json = False,
) -> None:
    """Forget files, thumbnails included. No video is touched."""
    opened = options.open_library(library)
    removed = opened.remove(paths, only_offline=offline)
    if as_json:
        print_json({"removed": removed} | ({} if opened.status().erased else {"erased": False}))
    else:
        say(f"Forgot {count(removed, 'file')}.")


def move(
    old: Annotated[str, typer.Argument(metavar="OLD", help="Where the folder or disk was.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="Where it is now.")],
    library: options.LibraryPath = None,
    as_json: options.Json = False,
) -> None:
    """Follow a folder or a disk to its new place. No video is touched."""
    moved = options.open_library(library).move(old, new)
    print_json({"moved": moved}) if as_json else say(f"Followed {count(moved, 'file')} to {new}.")
