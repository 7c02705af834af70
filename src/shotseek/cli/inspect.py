"""The commands that describe a file or the library."""

import sys
from typing import Annotated, Literal

import typer

from shotseek import limits
from shotseek.cli import options
from shotseek.cli.output import complain, print_json, say, say_table, size
from shotseek.export.transcripts import render_transcript
from shotseek.notation import clock, count, duration
from shotseek.results import CheckReport


def shots(
    file: Annotated[str, typer.Argument(metavar="FILE", help="Any video. It need not be in the library.")],
    key_frames: Annotated[
        Literal["novelty", "zncc", "tmof"],
        typer.Option(help="Choose them by what is new, or as the motion paper (zncc) or the stereo paper (tmof) does."),
    ] = "novelty",
    k: Annotated[
        str, typer.Option("--k", metavar="N|elbow", help="For zncc: clusters in each group of pictures.")
    ] = "5",
    sheet: Annotated[
        str | None, typer.Option(metavar="FILE", help="Also write a storyboard: PNG, JPEG or PDF.")
    ] = None,
    force: options.Force = False,
    stereo: options.Stereo = None,
    library: options.LibraryPath = None,
    as_json: options.Json = False,
) -> None:
    """List the shots and key frames of one video."""
    found = options.open_library(library).shots(file, key_frames=key_frames, k=k, stereo=stereo)
    if sheet:
        options.open_library(library).write_storyboard(file, found, sheet, force=force)
    if as_json:
        print_json(found)
        return
    rows = [[str(n), clock(s.start), clock(s.end), " ".join(map(clock, s.key_frames))] for n, s in enumerate(found, 1)]
    say_table([["shot", "start", "end", "key frames"], *rows])


def list_videos(
    within: Annotated[str | None, typer.Argument(metavar="[FOLDER]", help="Only the videos here.")] = None,
    order: Annotated[Literal["name", "newest", "oldest", "longest", "changed"], typer.Option("--sort")] = "name",
    after: Annotated[str | None, typer.Option(metavar="DATE")] = None,
    before: Annotated[str | None, typer.Option(metavar="DATE")] = None,
    topics: Annotated[bool, typer.Option("--topics", help="List what the library has most of, instead.")] = False,
    library: options.LibraryPath = None,
    as_json: options.Json = False,
) -> None:
    """List the library's videos."""
    opened = options.open_library(library)
    if topics:
        print_json(opened.topics()) if as_json else say_table([[f"{t.share:.0%}", t.name] for t in opened.topics()])
        return
    videos = [
        (hit, opened.info(hit))
        for hit in opened.latest(limits.TOP, order=order, within=within, after=after, before=before)
    ]
    if as_json:
        print_json(
            [{"path": hit.path, "video": hit.video, "offline": hit.offline, **vars(info)} for hit, info in videos]
        )
        return
    rows = [
        [
            clock(info.seconds),
            f"{info.width}x{info.height}",
            str(info.recorded or "")[:10],
            f"{hit.path}{'  (offline)' * hit.offline}",
        ]
        for hit, info in videos
    ]
    say_table([["length", "size", "recorded", "file"], *rows])


def transcript(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A file in the library.")],
    kind: Annotated[Literal["txt", "srt", "vtt"], typer.Option("--format", help="Plain text, or subtitles.")] = "txt",
    source: Annotated[
        str | None, typer.Option(metavar="CHANNEL", help="Only the lines from subtitles, speech or screen.")
    ] = None,
    library: options.LibraryPath = None,
    as_json: options.Json = False,
) -> None:
    """Print what is said and written in one video.

    As SRT or VTT it is of one source, so that lines do not overlap: speech, else subtitles, else the screen.
    """
    lines = options.open_library(library).transcript(file)
    sources = sorted({line.source for line in lines}, key=lambda name: (name == "screen", name))
    source = source or (sources[0] if sources and kind != "txt" and not as_json else None)
    lines = [line for line in lines if source in (None, line.source)]
    if not lines:
        complain(
            f"The library holds no such words of {file}. To add them: shotseek index FILE --channels speech,screen"
        )
    if as_json:
        print_json(lines)
    else:
        sys.stdout.buffer.write(render_transcript(lines, kind).encode())


def status(library: options.LibraryPath = None, as_json: options.Json = False) -> None:
    """Say what the library holds, and which files failed."""
    found = options.open_library(library).status()
    if as_json:
        print_json(found)
        return
    offline = f" ({found.offline:,} offline)" if found.offline else ""
    say(f"Library   {found.library} ({size(found.bytes)}, format {found.format})")
    say(f"Holds     {count(found.videos, 'video')}{offline}, {duration(found.seconds)}")
    say(f"          {count(found.shots, 'shot')}, {count(found.key_frames, 'key frame')}")
    covered = (
        name if n == found.videos else f"{name} ({n:,} of {found.videos:,})" for name, n in found.coverage.items()
    )
    say(f"Channels  {', '.join(covered)}")
    if found.provisional:
        say(
            f"Waiting   {count(found.provisional, 'video')} with only a first pass: run shotseek index for the full one"
        )
    for pattern in found.excludes:
        say(f"Excludes  {pattern}")
    for rule in found.preferred:
        say(f"Prefers   {rule}")
    if not found.erased:
        say("Warning   Forgotten files are not yet erased: the next index or remove will do that")
    for title, problems in (("Warning", found.warnings), ("Failed", found.failed)):
        for problem in problems:
            say(f"{title:9} {problem.path}: {problem.reason}")


def check(
    repair: Annotated[bool, typer.Option("--repair", help="Keep all that is whole, and drop the rest.")] = False,
    library: options.LibraryPath = None,
    as_json: options.Json = False,
) -> None:
    """Read the whole library, and name any damage.

    It exits with 0 if the library is whole or has been repaired, and with 1 if it is damaged. No video is read.
    """
    report = options.open_library(library).check(repair=repair)
    if as_json:
        print_json(report)
    else:
        for problem in report.damage:
            say(f"damaged: {problem.path}: {problem.reason}")
        say(_verdict(report))
    raise typer.Exit(1 if report.damage and not report.repaired else 0)


def _verdict(report: CheckReport) -> str:
    if not report.damage:
        return "The library is whole."
    if not report.repaired:
        return "The library is damaged: run shotseek check --repair"
    if report.redo:
        return f"Repaired. Run shotseek index on your folders, to make what {count(report.redo, 'video')} lost."
    return "Repaired, with no video's rows lost."
