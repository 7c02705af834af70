"""The `export` command."""

from typing import Annotated

import typer

from shotseek.cli import options
from shotseek.cli.output import print_json, say


def export(
    video: Annotated[str, typer.Argument(metavar="VIDEO", help="Any video. It need not be in the library.")],
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="FILE", help="An MP4, MOV, MKV or WebM file to make.")
    ],
    start: Annotated[str | None, typer.Option(metavar="T", help="Seconds or [h:]mm:ss[.fff].")] = None,
    end: Annotated[str | None, typer.Option(metavar="T")] = None,
    force: options.Force = False,
    library: options.LibraryPath = None,
    as_json: options.Json = False,
) -> None:
    """Cut a range out of a video, with its sound, exactly at the times given."""
    options.open_library(library).export(video, start, end, output, force=force)
    print_json({"path": output}) if as_json else say(f"Wrote {output}.")
