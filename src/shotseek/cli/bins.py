"""The `bin` command."""

from typing import Annotated

import typer

from shotseek.cli import options
from shotseek.cli.export import Delivery
from shotseek.cli.output import SOME_FILES_FAILED, complain, print_json, say, say_table
from shotseek.errors import UsageError
from shotseek.notation import clock


def bins(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Without one, the bins are listed.")] = None,
    drop: Annotated[list[int] | None, typer.Option(metavar="N", help="Take out the hit of this number.")] = None,
    delete: Annotated[bool, typer.Option("--delete", help="Delete the bin. No video is touched.")] = False,
    kind: options.Format = None,
    output: options.Output = None,
    codec: options.Codec = None,
    handles: options.Handles = "0",
    rate: options.Rate = None,
    force: options.Force = False,
    library: options.LibraryPath = None,
    as_json: options.Json = False,
) -> None:
    """List the bins, or show, prune or export one. `search --bin NAME` and the page fill them."""
    from shotseek.bins import GONE

    opened, delivery = options.open_library(library), Delivery(kind, output, force, codec, handles, rate, name)
    if name is None:
        names = opened.bins.names()
        print_json(names) if as_json else say_table([[str(count), each] for each, count in names.items()])
        return
    hits = opened.bins.hits(name)
    if any(not 1 <= number <= len(hits) for number in drop or ()):
        raise UsageError(f"the bin's hits are numbered from 1 to {len(hits)}")
    if delete or drop:
        opened.bins.remove(name, None if delete else [hits[number - 1] for number in drop or ()])
        say("Done.")
    elif kind or output:
        for number in (number for number, hit in enumerate(hits, 1) if str(hit.path) == GONE):
            complain(f"Left out: hit {number}, whose video is no longer in the library.")
        raise typer.Exit(0 if delivery.hand_over(opened, hits, weak=True) else SOME_FILES_FAILED)
    elif as_json:
        print_json(hits)
    else:
        rows = [
            [str(n), clock(h.start), clock(h.end), f"{h.path}{' (offline)' * h.offline}  {h.note or ''}"]
            for n, h in enumerate(hits, 1)
        ]
        say_table([["hit", "start", "end", "file"], *rows])
