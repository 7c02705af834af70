"""The `copies` command."""

from typing import Annotated

import typer

from shotseek.cli import options
from shotseek.cli.output import count, print_json, say, say_table, size
from shotseek.notation import clock
from shotseek.results import Member


def copies(
    file: Annotated[str | None, typer.Argument(metavar="[FILE]", help="Only copies of this video.")] = None,
    library: options.LibraryPath = None,
    as_json: options.Json = False,
) -> None:
    """Find duplicates, and footage that is reused inside other videos.

    A file is spare when a file marked keep is online and has all its length, picture and detail, and sound if it has.
    Sound tracks are not compared. Nothing is ever deleted.
    """
    if as_json:
        print_json(options.open_library(library).copies(file))
        return
    groups = options.open_library(library).copy_groups(file)
    for number, group in enumerate(groups, 1):
        spare = any(member.covered_by for member in group.members)
        say(f"Group {number}: {count(len(group.members), 'file')}" + ("" if spare else " that share some footage"))
        keepers = {member.covered_by for member in group.members} - {None}
        say_table([_row(member, best=member.path in keepers, several=len(keepers) > 1) for member in group.members])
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
