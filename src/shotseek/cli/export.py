"""The `export` command, and the handing over of hits that other commands share."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

from shotseek.cli import options
from shotseek.cli.output import SOME_FILES_FAILED, complain, complain_of, print_json, say
from shotseek.errors import UsageError, access_error
from shotseek.fs.outputs import check_output
from shotseek.fs.paths import local
from shotseek.notation import count
from shotseek.results import Hit, Range

if TYPE_CHECKING:
    from shotseek.library import Library

_FORMATS = ("csv", "edl", "otio", "xml", "fcpxml")


@dataclass
class Delivery:
    """Where hits go: as text to a file or to standard output, or as clips into a folder."""

    kind: Any
    output: str | None
    force: bool
    codec: Any = None
    handles: str = "0"
    rate: str | None = None
    title: str | None = None

    def __post_init__(self) -> None:
        suffix = local(self.output).suffix.lower().lstrip(".") if self.output else ""
        self.kind = self.kind or (suffix if suffix in _FORMATS else None)
        if self.kind and self.output:
            check_output(local(self.output), force=self.force)
        elif suffix in ("mp4", "mov", "mkv", "webm", "json", "txt"):
            raise UsageError(
                f"{self.output}: name a folder for the clips, or a file that ends in .{', .'.join(_FORMATS)}"
            )

    def write(self, text: str) -> None:
        """Write a list or a timeline."""
        try:
            local(self.output).write_bytes(text.encode()) if self.output else sys.stdout.buffer.write(text.encode())
        except OSError as error:
            raise access_error(self.output or "standard output", error) from error

    def hand_over(self, library: "Library", hits: Sequence[Hit], *, weak: bool) -> bool:
        """Write the hits as was asked, and say whether all went well."""
        if self.kind != "csv" and not weak and (left := sum(hit.weak for hit in hits)):
            complain(f"Left out: {count(left, 'weak hit')}. To keep such hits, add --weak.")
            hits = [hit for hit in hits if not hit.weak]
        if not self.kind:
            return self.cut(library, hits)
        named = {"title": self.title} if self.title else {}
        self.write(library.render(hits, self.kind, weak=True, handles=self.handles, rate=self.rate, **named))
        return True

    def cut(self, library: "Library", ranges: Sequence[Hit | Range]) -> bool:
        """Write clips."""
        written, failed = library.export_all(
            ranges, self.output or ".", force=self.force, codec=self.codec or "h264", handles=self.handles
        )
        complain_of(failed)
        complain(f"Wrote {count(len(written), 'clip')} in {self.output}.")
        return not failed


def export(
    video: Annotated[
        str, typer.Argument(metavar="VIDEO|CSV", help="Any video, or a list with the columns path,start,end.")
    ],
    output: Annotated[
        str,
        typer.Option(
            "--output", "-o", metavar="PATH", help="An MP4, MOV, MKV or WebM file; for a list, a folder or a timeline."
        ),
    ],
    start: Annotated[str | None, typer.Option(metavar="T", help="Seconds or [h:]mm:ss[.fff].")] = None,
    end: Annotated[str | None, typer.Option(metavar="T")] = None,
    codec: options.Codec = None,
    handles: options.Handles = "0",
    rate: options.Rate = None,
    title: options.Title = None,
    force: options.Force = False,
    library: options.LibraryPath = None,
    as_json: options.Json = False,
) -> None:
    """Cut a range out of a video, with its sound, date and timecode. Or cut out every range of a list."""
    from shotseek.export.handoff import read_ranges

    opened = options.open_library(library)
    if video.lower().endswith(".csv"):
        delivery, ranges = Delivery(None, output, force, codec, handles, rate, title), read_ranges(local(video))
        hits = [Hit(each.path, each.start, each.end, each.start, 0, {}, "") for each in ranges]
        done = delivery.hand_over(opened, hits, weak=True)
    else:
        opened.export(video, start, end, output, force=force, codec=codec, handles=handles)
        done = True
    print_json({"path": output}) if as_json else say(f"Wrote {output}.")
    raise typer.Exit(0 if done else SOME_FILES_FAILED)
