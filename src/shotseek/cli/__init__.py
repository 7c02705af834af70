"""The `shotseek` command. It parses, calls the library and presents."""

import os
import sys
from contextlib import suppress

import typer

from shotseek.cli import bins, copies, evaluate, export, index, inspect, search, serve
from shotseek.cli.output import complain, show_log
from shotseek.errors import ShotseekError, UsageError

app = typer.Typer(
    help="Find the right moment in folders of video, by words, an image or a clip.\n\n"
    'Start with: shotseek search "a dog on a beach" --in ~/Videos\n\n'
    "Exit status: 0 done, 1 failed, 2 wrong usage, 3 done but some files could not be read.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in (
    index.index,
    search.search,
    search.tag,
    serve.serve,
    copies.copies,
    evaluate.classify,
    inspect.transcript,
    inspect.shots,
    inspect.status,
    inspect.check,
    export.export,
    index.watch,
    index.remove,
    index.move,
):
    app.command()(command)
app.command("list")(inspect.list_videos)
app.command("bin")(bins.bins)
app.command("eval")(evaluate.evaluate)


def main() -> None:
    """Run the command, and exit with its status."""
    for stream in (sys.stdout, sys.stderr):
        # On Windows a pipe would get the old code page, which lacks most names.
        stream.reconfigure(encoding="utf-8" if os.name == "nt" else None, errors="backslashreplace")  # type: ignore[union-attr]
    show_log()
    status = 0
    try:
        app(prog_name="shotseek", windows_expand_args=False)
    except SystemExit as ending:
        status = int(ending.code or 0)
    except ShotseekError as error:
        if os.environ.get("SHOTSEEK_DEBUG"):
            raise
        complain(f"error: {error}")
        status = 2 if isinstance(error, UsageError) else 1
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(status)  # Taking the native libraries down in order would add a tenth of a second.
