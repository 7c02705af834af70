"""Options that several commands share."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

if TYPE_CHECKING:
    from shotseek.library import Library

LibraryPath = Annotated[
    str | None,
    typer.Option(
        "--library", metavar="PATH", help="A folder or s3:// URL. Else SHOTSEEK_LIBRARY, else one in your data folder."
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Force = Annotated[bool, typer.Option("--force", help="Overwrite what is to be written, if it exists.")]
Device = Annotated[
    Literal["auto", "cpu", "gpu"], typer.Option(help="Where to decode and run the model. Auto takes the quicker.")
]
MinRelevance = Annotated[
    float | None, typer.Option(metavar="P", help="Only what has at least this relevance, from 0 to 1.")
]
Workers = Annotated[int | None, typer.Option(metavar="N", help="Worker processes. By default one a core.")]
Ray = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Work on this Ray cluster: HOST:PORT, auto, or local for a private one."),
]
Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="CHANNEL.KEY=VALUE", help="A channel's parameter.")
]
AddedChannels = Annotated[
    str, typer.Option("--channels", metavar="LIST", help="Channels to build as well, or all. Remembered.")
]
ChosenChannels = Annotated[
    str | None, typer.Option("--channels", metavar="LIST", help="Use only these channels, or all.")
]
Method = Annotated[
    Literal["best", "paper"], typer.Option(help="Score in the best way we know, or as a channel's paper does.")
]
Depth = Annotated[
    str | None,
    typer.Option(metavar="FILE", help="The query's depth, if not beside it: a grey video, PNG or folder of PNGs."),
]
Stereo = Annotated[
    str | None,
    typer.Option(
        metavar="LAYOUT",
        help="sbs, tb, half-sbs or half-tb, with -rl if the right eye is first; none for 2D; auto to ask the file.",
    ),
]
Exclude = Annotated[
    list[str] | None, typer.Option(metavar="GLOB", help="Pass over these files or folders. Remembered.")
]


def open_library(path: str | None) -> "Library":
    """The library that `--library` or the environment names."""
    # Imported here, so that `--help` and usage errors answer at once.
    from shotseek.library import Library

    return Library(path)


Format = Annotated[
    Literal["csv", "edl", "otio", "xml", "fcpxml"] | None,
    typer.Option(
        "--format", help="For a spreadsheet, or as a timeline for Premiere (xml), Final Cut (fcpxml) or Resolve."
    ),
]
Codec = Annotated[
    Literal["h264", "prores", "copy"] | None, typer.Option(help="For clips. A copy starts at a key packet.")
]
Handles = Annotated[str, typer.Option(metavar="SECONDS", help="Add this much before and after each clip.")]
Rate = Annotated[str | None, typer.Option(metavar="FPS", help="The timeline's frame rate.")]
Title = Annotated[str | None, typer.Option(metavar="TEXT", help="The timeline's name.")]
Output = Annotated[
    str | None,
    typer.Option("--output", "-o", metavar="PATH", help="A file for the list or timeline, or a folder for clips."),
]
