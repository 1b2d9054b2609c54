"""Running the explorer on a loopback port."""

import errno
import os
import socket
from collections.abc import Callable
from contextlib import suppress

import uvicorn
from starlette.datastructures import QueryParams

from dvindex.api.index import Index
from dvindex.core.errors import DvindexError, notes, parameter
from dvindex.core.text import Word
from dvindex.store.warm import WarmFile
from dvindex.web.app import create_app
from dvindex.web.corpus import overview_page
from dvindex.web.messages import collected_notes
from dvindex.web.visit import Site, Visit

_LOOPBACK = "127.0.0.1"
_LONGEST_REQUEST = 4 << 20  # bytes. A query travels in the URL, and browsers send none that is longer.


def listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        cause = "another program is using it" if error.errno == errno.EADDRINUSE else error.strerror
        raise DvindexError(
            f"Cannot listen on port {port}: {cause}. "
            f"Give another {parameter('port')}, or {parameter('port', 0)} for any free one."
        ) from error
    # Connections inherit this. Without it a page's body waits for the acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def warm(site: Site) -> None:
    """Ask what a first visitor would."""
    index = site.index
    # The pages themselves explain an empty index or space.
    with collected_notes(), suppress(DvindexError), index.database.reading():
        site.refresh()
        visit = Visit(site, "/", QueryParams())
        overview_page(visit)
        space = visit.space
        for row in index.complete("", 1000)[-1:]:
            index.sketch(Word(row["word"], row["pos"]))
            index.examples(Word(row["word"], row["pos"]))
        for row in space.vocabulary().sort_by("tokens").slice(0, 1).to_pylist():
            word = Word(row["word"], row["pos"])
            space.most_similar(word)
            for cell in space.contexts(word, 1):
                index.examples(word, cell["basis"], space=space.name)


def run(index: Index, port: int, announce: Callable[[str], None], all_users: bool = False) -> None:
    """Serve until interrupted. `announce` gets the URL once requests can be made."""
    index.spaces()  # so that a wrong path fails here, and not on every page
    app = create_app(index, all_users)
    if os.name == "posix":
        app.state.site.index.database.warm = WarmFile(index.path)
    with listen(port) as listener:
        notes.info("Preparing the index for quick answers.")
        warm(app.state.site)
        config = uvicorn.Config(
            app,
            log_level="warning",
            proxy_headers=False,
            timeout_graceful_shutdown=1,
            h11_max_incomplete_event_size=_LONGEST_REQUEST,
        )
        with suppress(KeyboardInterrupt):  # the usual way to stop, and no failure
            announce(f"http://{_LOOPBACK}:{listener.getsockname()[1]}/")
            uvicorn.Server(config).run([listener])
