"""The `serve` command."""

from typing import Annotated

import typer

from shotseek.cli import options
from shotseek.cli.output import complain, say


def serve(
    folders: Annotated[list[str] | None, typer.Argument(metavar="[FOLDER...]", help="To index and watch.")] = None,
    host: Annotated[str, typer.Option(metavar="H", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int | None, typer.Option(metavar="P", min=0, max=65535, help="By default 7350, if free.")] = None,
    token: Annotated[
        str | None,
        typer.Option(metavar="T", envvar="SHOTSEEK_TOKEN", help="Else SHOTSEEK_TOKEN, else the library's own."),
    ] = None,
    browser: Annotated[bool, typer.Option("--browser/--no-browser", help="Open the page.")] = True,
    remote_folders: Annotated[
        bool, typer.Option("--remote-folders", help="Let the page choose folders also when others can reach it.")
    ] = False,
    channels: options.AddedChannels = "",
    workers: options.Workers = None,
    library: options.LibraryPath = None,
) -> None:
    """Search in a web page, while these folders are indexed and watched."""
    from shotseek.web.server import serve

    def announce(address: str) -> None:
        say(f"shotseek is at {address}")
        complain("Press Ctrl-C to stop.")

    serve(
        options.open_library(library),
        folders or [],
        host=host,
        port=port,
        token=token,
        browser=browser,
        remote_folders=remote_folders,
        channels=channels,
        workers=workers,
        announce=announce,
    )
