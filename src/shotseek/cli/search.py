"""The `search` command."""

import inspect
import os
import sys
from collections.abc import Callable
from typing import Annotated, Any, Literal

import typer

from shotseek.cli import options
from shotseek.cli.index import summary
from shotseek.cli.output import SOME_FILES_FAILED, complain, complain_of, print_json, say_table
from shotseek.cli.progress import showing_progress
from shotseek.errors import UsageError
from shotseek.fs.outputs import check_output
from shotseek.fs.paths import local, resolve
from shotseek.notation import clock, parse_pairs
from shotseek.query import registry
from shotseek.results import Hit, IndexReport

_PART_OPTIONS = [option for option in registry.options().values() if option.name != "text"]


def _with_parts(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command one option for each that the parts of a query declare, in place of its `**parts`."""
    first, *rest, _ = inspect.signature(command).parameters.values()
    added = []
    for option in _PART_OPTIONS:
        kind = Literal[option.choices] if option.choices else str
        metavar = None if option.choices else option.metavar or {"file": "FILE", "time": "T"}.get(option.kind, "TEXT")
        annotation = Annotated[kind | None, typer.Option(metavar=metavar, help=option.help)]  # type: ignore[valid-type]
        added.append(
            inspect.Parameter(option.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        )
    command.__signature__ = inspect.Signature([first, *added, *rest])  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in (first, *added, *rest)}
    return command


@_with_parts
def search(
    words: Annotated[list[str] | None, typer.Argument(metavar="[TEXT]", help="What to find, in any language.")] = None,
    *,
    like: Annotated[
        list[str] | None, typer.Option(metavar="FILE[@T]", help="More like this picture, video or moment. Repeatable.")
    ] = None,
    unlike: Annotated[list[str] | None, typer.Option(metavar="FILE[@T]", help="Less like this. Repeatable.")] = None,
    weight: Annotated[
        list[str] | None, typer.Option(metavar="CHANNEL=W", help="Fix a channel's weight. The others then weigh 1.")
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
    **parts: str | None,
) -> None:
    """Find moments by words, an image, a clip or a sketch. Of several, each must hold."""
    from shotseek import checks

    if kind and as_json:
        raise UsageError("give --format or --json, not both")
    if sheet:
        given = [
            *(parts[option.name] for option in _PART_OPTIONS if option.kind == "file"),
            *(like or ()),
            *(unlike or ()),
        ]
        check_output(local(sheet), force=force, sources=[resolve(file) for file in given if file])
    opened, report = options.open_library(library), IndexReport()
    arguments: dict[str, Any] = {name: value for name, value in parts.items() if value is not None}
    request = checks.request(
        " ".join(words or ()),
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
        settings=parse_pairs(settings),
        **arguments,
    )
    if within is not None:
        tuned = {f"{name}.{key}": value for name, own in request.settings.items() for key, value in own.items()}
        with showing_progress() as progress:
            report = opened.index(
                within, channels=opened.channels_for(request), method=method, settings=tuned, progress=progress
            )
        complain_of(report.failed, report.warnings)
        if report.indexed:
            complain(f"{summary(report)}.")
    hits = opened.run(request)
    if not hits:
        complain("Nothing in the library matches, or passes the filters.")
    elif all(hit.weak for hit in hits):
        complain("These hits are weak: probably nothing here shows what you asked for.")
    for note in dict.fromkeys(
        str(details["note"]) for hit in hits for details in hit.details.values() if "note" in details
    ):
        complain(note)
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
    name += f"  {hit.snippet}" if hit.snippet else ""
    return [f"{hit.score:.2f}", clock(hit.start), clock(hit.end), clock(hit.time), name]
