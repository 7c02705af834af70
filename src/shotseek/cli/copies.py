"""The `copies` command."""

import os
import sys
from typing import Annotated

import typer

from shotseek.cli import options
from shotseek.cli.output import complain, print_json, say, say_table, size
from shotseek.notation import clock, count
from shotseek.results import CopyGroup, Member, Spare


def copies(
    file: Annotated[str | None, typer.Argument(metavar="[FILE]", help="Only copies of this video.")] = None,
    spare: Annotated[bool, typer.Option("--spare", help="Print only the files that are proven to be spare.")] = False,
    prefer: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FOLDER", help="Among equal copies, keep those here. Repeatable, and remembered; '' for none."
        ),
    ] = None,
    library: options.LibraryPath = None,
    as_json: options.Json = False,
) -> None:
    """Find duplicates, and footage that is reused inside other videos.

    A file is spare only if another, which is online and undamaged, is proven to hold all its pictures, sound,
    subtitles and tags. Nothing is ever deleted.
    """
    opened = options.open_library(library)
    if prefer is not None:
        opened.prefer(prefer)
    if as_json:
        print_json(opened.spares(file) if spare else opened.copies(file))
    elif spare:
        _print_paths(opened.spares(file))
    else:
        _print_groups(opened.copy_groups(file))


def _print_paths(spares: list[Spare]) -> None:
    """Another program may delete these, so each line is exactly one path."""
    for spare in spares:
        if any(character < " " for character in str(spare.path)):
            complain(f"Left out, as its name has a control character and needs --json: {spare.path}")
        elif sys.stdout.isatty():
            say(str(spare.path))
        else:
            sys.stdout.buffer.write(os.fsencode(f"{spare.path}\n"))


def _print_groups(groups: list[CopyGroup]) -> None:
    for number, group in enumerate(groups, 1):
        keepers = {member.covered_by for member in group.members} - {None}
        say(f"Group {number}: {count(len(group.members), 'file')}" + ("" if keepers else ", none of them spare"))
        say_table([_row(member, best=member.path in keepers, several=len(keepers) > 1) for member in group.members])
        for member in group.members:
            if member.compared_with and member.differences and member.path not in keepers:
                say(f"  Beside {member.compared_with.name}, {member.path.name} {'; '.join(member.differences)}.")
        say()
    freed = sum(member.frees for group in groups for member in group.members)
    say(
        f"{count(len(groups), 'group')}. Deleting the spare files would free {size(freed)}." if groups else "No copies."
    )


def _row(member: Member, *, best: bool, several: bool) -> list[str]:
    info = member.info
    whole = member.end - member.start > info.seconds - 0.5
    notes = ["offline"] * member.offline + ["silent"] * (not info.has_sound)
    notes += [f"held by {member.covered_by.name}"] if member.covered_by and several else []
    return [
        "spare" if member.covered_by else "keep, best" if best else "keep",
        size(info.size),
        f"{info.width}x{info.height}",
        f"{8e-6 * info.size / max(info.seconds, 0.01):.2f} Mb/s",
        f"all {clock(info.seconds)}"
        if whole
        else f"{clock(member.start)}-{clock(member.end)} of {clock(info.seconds)}",
        f"{member.path}  ({', '.join(notes)})" if notes else str(member.path),
    ]
