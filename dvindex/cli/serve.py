"""The command that starts the explorer."""

import sys
import webbrowser
from typing import Annotated

from typer import Option

from dvindex.cli.options import OpenIndex
from dvindex.core.errors import import_extra, notes
lazy from dvindex.web.server import run


def serve(
    index: OpenIndex,
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 picks a free one.")] = 8377,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
    all_users: Annotated[bool, Option("--all-users", help="Let in the other users of this computer.")] = False,
) -> None:
    """Explore the index in a browser, from this computer only.

    \b
    dvindex serve corpus.duckdb
    """
    for module in ("starlette", "jinja2", "uvicorn"):
        import_extra(module, "web")

    def announce(url: str) -> None:
        print(url, flush=True)
        notes.info("The explorer is running. Press Ctrl+C to stop it.")
        if sys.stdout.isatty() and not no_browser:
            webbrowser.open(url)

    run(index, port, announce, all_users)
