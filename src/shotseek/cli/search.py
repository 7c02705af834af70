"""The `search` command."""

import os
import sys
from typing import Annotated, Literal

import typer

from shotseek.cli import options
from shotseek.cli.index import summary
from shotseek.cli.output import SOME_FILES_FAILED, complain, complain_of, print_json, say_table
from shotseek.cli.progress import showing_progress
from shotseek.errors import UsageError
from shotseek.fs.outputs import check_output
from shotseek.fs.paths import local, resolve
from shotseek.notation import clock, parse_pairs
from shotseek.results import Hit, IndexReport


def search(
    words: Annotated[list[str] | None, typer.Argument(metavar="[TEXT]", help="What to find, in any language.")] = None,
    image: Annotated[str | None, typer.Option(metavar="FILE", help="Find moments like this picture.")] = None,
    clip: Annotated[str | None, typer.Option(metavar="FILE", help="Find moments like this video.")] = None,
    start: Annotated[
        str | None, typer.Option(metavar="T", help="Use the clip from here: seconds or [h:]mm:ss.")
    ] = None,
    end: Annotated[str | None, typer.Option(metavar="T", help="Use the clip up to here.")] = None,
    sketch: Annotated[
        str | None, typer.Option(metavar="FILE", help="Find what this drawing or animated sketch (JSON) shows.")
    ] = None,
    depth: options.Depth = None,
    stereo: options.Stereo = None,
    like: Annotated[
        list[str] | None, typer.Option(metavar="FILE[@T]", help="More like this picture, video or moment. Repeatable.")
    ] = None,
    unlike: Annotated[list[str] | None, typer.Option(metavar="FILE[@T]", help="Less like this. Repeatable.")] = None,
    weight: Annotated[
        list[str] | None, typer.Option(metavar="CHANNEL=W", help="Fix a channel's weight. The others then weigh 1.")
    ] = None,
    camera: Annotated[
        Literal["pan-left", "pan-right", "tilt-up", "tilt-down", "zoom-in", "zoom-out", "still"] | None,
        typer.Option(help="Find shots in which the camera does this. Needs the motion channel."),
    ] = None,
    threshold: Annotated[
        float | None,
        typer.Option(metavar="D", help="Only hits within this distance, 0 to 42, in the statistics channel."),
    ] = None,
    top: Annotated[int, typer.Option(metavar="K", help="How many hits.")] = 10,
    per: Annotated[Literal["shot", "video"], typer.Option(help="One hit a shot, or the best of each video.")] = "shot",
    within: Annotated[
        str | None, typer.Option("--in", metavar="FOLDER", help="Index what is new there, and search only there.")
    ] = None,
    path: Annotated[str | None, typer.Option(metavar="GLOB", help="Only paths that match, as '2024/*.mov'.")] = None,
    after: Annotated[
        str | None, typer.Option(metavar="DATE", help="Only video recorded on or after this date.")
    ] = None,
    before: Annotated[str | None, typer.Option(metavar="DATE", help="Only video recorded before this date.")] = None,
    sheet: Annotated[
        str | None, typer.Option(metavar="FILE", help="Also write a contact sheet: PNG, JPEG or PDF.")
    ] = None,
    kind: Annotated[
        Literal["csv", "edl", "otio", "xml"] | None,
        typer.Option("--format", help="Print the hits for a spreadsheet, or as a timeline for Resolve or Premiere."),
    ] = None,
    force: options.Force = False,
    channels: options.ChosenChannels = None,
    method: options.Method = "best",
    settings: options.Settings = None,
    library: options.LibraryPath = None,
    as_json: options.Json = False,
) -> None:
    """Find moments by words, an image or a clip, or by words together with either."""
    text = " ".join(words or ())
    if not (text.strip() or image or clip or camera or depth or like or sketch):
        raise UsageError("the query is empty: give some words, --image or --clip")
    if kind and as_json:
        raise UsageError("give --format or --json, not both")
    if sheet:
        given = [image, sketch, depth, *(like or ()), *(unlike or ())]
        check_output(local(sheet), force=force, sources=[resolve(file) for file in given if file])
    opened, chosen = options.open_library(library), parse_pairs(settings)
    report = IndexReport()
    if within is not None:
        needed = [
            channels or "",
            *["motion"] * bool(camera),
            *["depth"] * bool(depth and (clip or not image)),
            *["stereo"] * opened.is_3d(image=image, clip=clip, depth=depth, stereo=stereo),
            *["sketch"] * bool(sketch),
            *["statistics"] * (threshold is not None),
        ]
        for_index = {name: value for name, value in chosen.items() if name.strip().lower() != "stereo.swap"}
        with showing_progress() as progress:
            report = opened.index(within, channels=needed, settings=for_index, progress=progress)
        complain_of(report.failed, report.warnings)
        if report.indexed:
            complain(f"{summary(report)}.")
    hits = opened.search(
        text,
        image=image,
        clip=clip,
        start=start,
        end=end,
        sketch=sketch,
        depth=depth,
        stereo=stereo,
        camera=camera,
        like=list(map(_example, like or ())),
        unlike=list(map(_example, unlike or ())),
        weights=parse_pairs(weight),
        threshold=threshold,
        channels=channels,
        method=method,
        top=top,
        per=per,
        within=within,
        path=path,
        after=after,
        before=before,
        settings=chosen,
    )
    if not hits:
        complain("Nothing in the library passes the filters.")
    elif all(hit.weak for hit in hits):
        complain("These hits are weak: probably nothing here shows what you asked for.")
    if any(hit.details.get("stereo", {}).get("query") == "flat" for hit in hits):
        complain("The query has no depth, so the stereo channel answered by colour and texture alone.")
    if sheet:
        opened.write_sheet(hits, sheet, force=force)
    if as_json:
        print_json(hits)
    elif kind:
        sys.stdout.buffer.write(opened.render(hits, kind).encode("utf-8"))
    elif hits:
        say_table([["score", "start", "end", "best", "file"], *map(_row, hits)])
    raise typer.Exit(SOME_FILES_FAILED if report.failed else 0)


def _example(typed: str) -> str | tuple[str, str]:
    file, at, time = typed.rpartition("@")
    return (file, time) if at and not os.path.lexists(typed) and os.path.lexists(os.path.expanduser(file)) else typed  # noqa: PTH111


def _row(hit: Hit) -> list[str]:
    notes = ["weak"] * hit.weak + ["offline"] * hit.offline + [f"also {path}" for path in hit.duplicates[:3]]
    notes += [f"and {len(hit.duplicates) - 3} more"] * (len(hit.duplicates) > 3)
    name = f"{hit.path}  ({', '.join(notes)})" if notes else str(hit.path)
    return [f"{hit.score:.2f}", clock(hit.start), clock(hit.end), clock(hit.time), name]
