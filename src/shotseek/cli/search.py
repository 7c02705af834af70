"""The `search` command."""

import inspect
import os
from collections.abc import Callable
from typing import Annotated, Any, Literal

import typer

from shotseek.cli import options
from shotseek.cli.export import Delivery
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
    without: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="What must not be seen. Repeatable.")
    ] = None,
    then: Annotated[list[str] | None, typer.Option(metavar="TEXT", help="What comes next. Repeatable.")] = None,
    gap: Annotated[
        str | None, typer.Option(metavar="SECONDS", help="The most time between two steps.  [default: 10]")
    ] = None,
    literal: Annotated[
        bool, typer.Option("--literal", help='Do not read "no", "without" and "then", or trim a screenshot.')
    ] = False,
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
    every: Annotated[bool, typer.Option("--all", help="Every relevant hit, and no other.")] = False,
    min_relevance: options.MinRelevance = None,
    per: Annotated[Literal["shot", "video"], typer.Option(help="One hit a shot, or the best of each video.")] = "shot",
    within: Annotated[
        str | None, typer.Option("--in", metavar="FOLDER", help="Index what is new there, and search only there.")
    ] = None,
    path: Annotated[str | None, typer.Option(metavar="GLOB", help="Only paths that match, as '2024/*.mov'.")] = None,
    after: Annotated[
        str | None, typer.Option(metavar="DATE", help="Only video recorded on or after this date.")
    ] = None,
    before: Annotated[str | None, typer.Option(metavar="DATE", help="Only video recorded before this date.")] = None,
    min_length: Annotated[str | None, typer.Option(metavar="T", help="Only hits that last at least this long.")] = None,
    max_length: Annotated[str | None, typer.Option(metavar="T", help="Only hits that last at most this long.")] = None,
    min_height: Annotated[
        int | None, typer.Option(metavar="PIXELS", help="Only video of at least this size, as 1080.")
    ] = None,
    orientation: Annotated[
        Literal["landscape", "portrait", "square"] | None, typer.Option(help="Only video of this shape.")
    ] = None,
    has_sound: Annotated[
        bool | None, typer.Option("--with-sound/--silent", help="Only video with, or without, sound.")
    ] = None,
    weak: Annotated[bool, typer.Option("--weak", help="Keep weak hits in a timeline, or among clips.")] = False,
    into: Annotated[str | None, typer.Option("--bin", metavar="NAME", help="Also add the hits to this bin.")] = None,
    saved: Annotated[str | None, typer.Option(metavar="NAME", help="Run a saved search.")] = None,
    sheet: Annotated[
        str | None, typer.Option(metavar="FILE", help="Also write a contact sheet: PNG, JPEG or PDF.")
    ] = None,
    kind: options.Format = None,
    output: options.Output = None,
    codec: options.Codec = None,
    handles: options.Handles = "0",
    rate: options.Rate = None,
    title: options.Title = None,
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
    delivery = Delivery(kind, output, force, codec, handles, rate, title)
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
        saved or " ".join(words or ()),
        like=list(map(_example, like or ())),
        unlike=list(map(_example, unlike or ())),
        weights=parse_pairs(weight),
        threshold=threshold,
        channels=channels,
        method=method,
        top=None if every else top,
        min_relevance=min_relevance,
        without=without,
        then=then,
        gap=gap,
        literal=literal,
        min_length=min_length,
        max_length=max_length,
        min_height=min_height,
        orientation=orientation,
        has_sound=has_sound,
        per=per,
        within=within,
        path=path,
        after=after,
        before=before,
        settings=parse_pairs(settings),
        **arguments,
    )
    if saved is not None:
        if saved not in opened.bins.searches():
            raise UsageError(
                f"there is no saved search named {saved!r}; there are: {', '.join(opened.bins.searches()) or 'none'}"
            )
        request = checks.request(**{"top": None if every else top, **opened.bins.searches()[saved]})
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
    if hits.reading:
        complain(f"{hits.reading}. To undo that, add --literal.")
    weak = weak or min_relevance is not None
    if not hits:
        complain("Nothing in the library matches, or passes the filters.")
    elif all(hit.weak for hit in hits):
        complain("These hits are weak: probably nothing here shows what you asked for.")
    for note in dict.fromkeys(
        str(details["note"]) for hit in hits for details in hit.details.values() if "note" in details
    ):
        complain(note)
    if into is not None:
        opened.bins.add(into, [hit for hit in hits if weak or not hit.weak])
    if sheet:
        opened.write_sheet(hits, sheet, force=force)
    delivered = delivery.hand_over(opened, hits, weak=weak) if kind or output else True
    if as_json:
        print_json(hits)
    elif hits and (output or not kind):
        say_table([["score", "start", "end", "best", "file"], *map(_row, hits)])
    raise typer.Exit(SOME_FILES_FAILED if report.failed or not delivered else 0)


def _example(typed: str) -> str | tuple[str, str]:
    file, at, time = typed.rpartition("@")
    return (file, time) if at and not os.path.lexists(typed) and os.path.lexists(os.path.expanduser(file)) else typed  # noqa: PTH111


def _row(hit: Hit) -> list[str]:
    notes = ["weak"] * hit.weak + ["offline"] * hit.offline + [f"also {path}" for path in hit.duplicates[:3]]
    notes += [f"and {len(hit.duplicates) - 3} more"] * (len(hit.duplicates) > 3)
    name = f"{hit.path}  ({', '.join(notes)})" if notes else str(hit.path)
    name += f"  {hit.snippet}" if hit.snippet else ""
    return [f"{hit.score:.2f}", clock(hit.start), clock(hit.end), clock(hit.time), name]


def tag(
    labels: Annotated[list[str], typer.Argument(metavar="LABEL...", help="The names of the classes, in any language.")],
    within: Annotated[
        str | None, typer.Option("--in", metavar="FOLDER", help="Index what is new there, and tag only that.")
    ] = None,
    min_relevance: options.MinRelevance = None,
    library: options.LibraryPath = None,
    as_json: options.Json = False,
) -> None:
    """Give every shot the label that fits it best, or none."""
    opened, report = options.open_library(library), IndexReport()
    if within is not None:
        with showing_progress() as progress:
            report = opened.index(within, progress=progress)
        complain_of(report.failed, report.warnings)
    tags = opened.tag(labels, min_relevance=min_relevance, within=within)
    if as_json:
        print_json(tags)
    else:
        rows = [
            [each.label or "none", f"{each.relevance:.0%}", clock(each.start), clock(each.end), str(each.path)]
            for each in tags
        ]
        say_table([["label", "relevance", "start", "end", "file"], *rows])
    raise typer.Exit(SOME_FILES_FAILED if report.failed else 0)
