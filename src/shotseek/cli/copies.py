"""The `copies` command."""

import os
import sys
from typing import Annotated

import typer

from shotseek.cli import options
from shotseek.cli.export import Delivery
from shotseek.cli.output import complain, print_json, say, say_table, size
from shotseek.errors import UsageError
from shotseek.notation import clock, count
from shotseek.results import CopyGroup, Member, Piece, Spare


def copies(
    file: Annotated[
        str | None, typer.Argument(metavar="[FILE]", help="Say where each range of this video came from.")
    ] = None,
    spare: Annotated[bool, typer.Option("--spare", help="Print only the files that are proven to be spare.")] = False,
    prefer: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FOLDER", help="Among equal copies, keep those here. Repeatable, and remembered; '' for none."
        ),
    ] = None,
    between: Annotated[
        tuple[str, str] | None, typer.Option(metavar="FOLDER FOLDER", help="Only copies with a side in each.")
    ] = None,
    new: Annotated[bool, typer.Option("--new", help="Only copies of videos that no earlier run has compared.")] = False,
    not_a_match: Annotated[
        tuple[str, str] | None, typer.Option(metavar="FILE FILE", help="Never again pair these two.")
    ] = None,
    kind: options.Format = None,
    output: options.Output = None,
    force: options.Force = False,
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
    delivery, folders = Delivery(kind, output, force), between or ()
    if not_a_match:
        opened.not_a_match(*not_a_match)
        complain("They will not be paired again.")
    elif kind or output:
        if not (file and delivery.kind):
            raise UsageError("a conform report needs a FILE, and a --format or an output that ends in one")
        delivery.write(opened.render_conform(file, delivery.kind))
    elif as_json:
        print_json(
            opened.spares(file, between=folders) if spare else opened.copies(file, between=folders, only_new=new)
        )
    elif spare:
        _print_paths(opened.spares(file, between=folders))
    elif file:
        say_table(
            [["start", "end", "source in", "source out", "speed", "reel", "source"], *map(_piece, opened.conform(file))]
        )
        say("For its duplicates, and what is spare, add --json or --spare.")
    else:
        _print_groups(opened.copy_groups(between=folders, only_new=new))
        for copy in opened.copies(between=folders) if "sound" in opened.status().channels else ():
            if copy.kind == "event":
                say(f"One event: {copy.a.path} at {clock(copy.a.start)} is {copy.b.path} at {clock(copy.b.start)}")


def _piece(piece: Piece) -> list[str]:
    facts = (
        [piece.source_in, piece.source_out, f"{piece.speed:g}x", piece.reel, str(piece.source.path)]
        if piece.source
        else ["", "", "", "", "no source"]
    )
    return [clock(piece.start), clock(piece.end), *(fact or "" for fact in facts)]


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
